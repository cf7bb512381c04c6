import inspect

import pytest

import desktop_agent
from desktop_agent import Agent, Problem, Result, Run, run, tool
from tests.scripted import Reply, answer, code, stall


def test_the_public_names_are_these():
    names = ["Agent", "Folder", "Problem", "Result", "Run", "run", "tool"]
    assert desktop_agent.__all__ == names
    assert all(getattr(desktop_agent, name) for name in names)


def signature(function):
    """Without its types, which may be spelt in other ways."""
    parameters = inspect.signature(function).parameters.values()
    return str(inspect.Signature([each.replace(annotation=each.empty) for each in parameters]))


def test_the_released_signatures_are_these():
    """Programs rely on them. Add to them, at the end and with a default, and change nothing."""
    assert signature(run) == (
        "(request, folder=None, *, model='', api_base='', tools=None, checks=(), apply=None, "
        "privacy=None, max_steps=None, max_messages=None, max_cost=None, allow_install=False, "
        "allow_network=False, ask=None, connections=(), allow_secret=False)"
    )
    assert signature(Agent) == (
        "(name, description, instructions='', tools=None, model='', api_base='', preset='')"
    )
    assert signature(Result) == (
        "(run, outcome, answer, charts, unverified, reason, remedies, waiting, warnings=<factory>)"
    )
    assert signature(tool) == "(function=None, /, *, network=False)"
    assert signature(Problem) == "(cause, fix='', details='')"
    assert vars(Problem("Why.", "How.")) == {"cause": "Why.", "fix": "How.", "details": ""}
    methods = {name: signature(f) for name, f in vars(Run).items() if not name.startswith("_")}
    assert methods == {"result": "(self)", "stop": "(self)"}


def test_a_program_answers_questions_checks_the_work_and_reads_the_events(service, model, folder):
    model.say(
        Reply(calls=[("ask", {"question": "Which year?", "choices": ["2024", "2025"]})]),
        answer("Nothing yet."),
        code("year = 2025\nopen('year.txt', 'w').write('done')"),
        answer("It is 2025."),
    )

    task = run(
        "Note the year",
        folder,
        checks=[lambda text: "2025" in text, "assert year == 2025"],
        ask=lambda question, choices: choices[1],
    )

    kinds = [event["event"] for event in task]
    assert (kinds[0], kinds[-1]) == ("RunStarted", "RunEnded")
    assert model.last_told(1).endswith("2025")
    assert "The answer is not right" in model.last_told(2)
    assert (task.result().outcome, task.result().answer) == ("completed", "It is 2025.")
    assert (folder / "year.txt").read_text() == "done"
    assert service.tasks()[0].title == "Note the year"


def test_leaving_the_block_stops_the_run(service, model, folder):
    model.say(stall())
    with run("Think", folder) as task:
        assert model.stalled.wait(60)
    assert task.result().outcome == "stopped"


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        ({"tools": ["pyhton"]}, "There is no tool “pyhton”"),
        ({"tools": [7]}, "7 is not a tool"),
        ({"tools": ["absent.yaml"]}, "absent.yaml cannot be read"),
        ({"checks": "assert True"}, "each take a list"),
        ({"max_steps": 0}, "max_steps"),
        ({"privacy": "secret"}, "privacy"),
    ],
)
def test_a_wrong_call_is_refused_before_anything_runs(service, model, folder, arguments, fault):
    with pytest.raises(Problem, match=fault):
        run("Do it", folder, **arguments)
    assert service.tasks() == []
