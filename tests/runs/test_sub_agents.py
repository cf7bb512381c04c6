import json
import threading

import pytest

from desktop_agent.cancel import Cancel
from desktop_agent.events import Noted
from desktop_agent.history.transcript import Step, transcript
from desktop_agent.presets.format import Parameter, Preset
from desktop_agent.problems import Problem
from desktop_agent.runs.available_tools import find_sources
from desktop_agent.settings import RunLimits, Settings
from tests.happened import events
from tests.scripted import Reply, answer, code, stall


@pytest.fixture
def define(places):
    def define(name, **fields):
        (places.config / "agents").mkdir(parents=True, exist_ok=True)
        document = {"name": name, "description": "Helps.", **fields}
        (places.config / "agents" / f"{name}.yaml").write_text(json.dumps(document, indent=1))

    return define


def hand(name, task="Do your part"):
    return Reply(calls=[(name, {"task": task})])


def offered(request):
    return [tool["function"]["name"] for tool in request.get("tools", ())]


def test_an_agent_has_its_own_conversation_and_shares_the_budget_and_stop(
    ask, task, model, folder, define
):
    (folder / "pay.csv").write_text("name,pay\nAda,7311\nBo,100\n")
    define("adder", instructions="Add with care.", tools=["python"])
    total = code("total = read_table('pay.csv').pay.sum()\nprint(total)")

    run = ask(
        hand("adder", "Sum the pay"),
        total,
        answer("It is 7411, or 9999."),
        code("print(total + 1)"),
        answer("7411, 7412 and 9999."),
        request="The parent's words",
    )

    child, parent = json.dumps(model.requests[2]), json.dumps(model.requests[4])
    assert offered(model.requests[1]) == ["python"]
    assert all(text in child for text in ("Add with care.", "Sum the pay", "pay.csv"))
    assert "The parent's words" not in child
    assert "It is 7411" in parent
    assert "pay.sum()" not in parent
    # Its steps are evidence, and its words are not.
    assert run.unverified == ["9999"]
    steps = [item for item in transcript(task.log) if isinstance(item.content, Step)]
    assert [(item.content.number, item.within) for item in steps] == [(1, 0), (2, 1), (3, 0)]

    steps = code("print(1)"), code("print(2)"), code("print(3)")
    run = ask(hand("adder"), *steps, code("print(4)"), limits=RunLimits(max_steps=2))
    assert (run.outcome, model.replies) == ("limit", [])

    cancel = Cancel()
    threading.Thread(target=lambda: (model.stalled.wait(60), cancel.set())).start()
    assert ask(hand("adder"), stall(), cancel=cancel).outcome == "stopped"

    before = len(model.requests)
    ask(hand("adder"), total, answer("Summed."), answer("Done."), privacy="structure")
    private = json.dumps(model.requests[before:])
    assert "Summed." in private
    assert not any(value in private for value in ("7411", "7311", "Ada"))


def test_depth_is_limited_and_another_model_elsewhere_needs_the_network(ask, task, model, define):
    define("again", tools=["again", "bash"])
    define("faraway", model="openai/large", api_base="https://models.invalid/v1")

    ask(*(hand("again", f"Level {n}") for n in range(3)), *[answer("Done.")] * 4)

    assert ["again" in offered(request) for request in model.requests[:4]] == [True] * 3 + [False]
    assert "faraway" not in offered(model.requests[0])
    assert any("“faraway” is not offered" in note.text for note in events(task, Noted))


def test_a_preset_is_a_tool_whose_arguments_are_its_parameters(ask, service, model, define):
    factor = (Parameter("factor", "number"),)
    service.presets.add(
        Preset("Times", "script", "", factor, code="print(1234 * params['factor'])")
    )
    service.presets.add(Preset("Greet", text="Greet {who}", parameters=(Parameter("who"),)))
    define("times", preset="Times")
    define("greet", preset="Greet")
    times = Reply(calls=[("times", {"factor": 2})])

    run = ask(times, Reply(calls=[("greet", {"who": "Ada"})]), answer("Hello."), answer("2468."))

    assert "2468" in model.last_told(1)
    assert model.last_told(2).endswith("Task: Greet Ada")
    assert (run.answer, run.unverified) == ("2468.", [])

    ask(times, answer("Done."), privacy="structure")
    assert "2468" not in json.dumps(model.requests[-1])


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ({"preset": "Absent"}, "line 4: There is no preset"),
        ({"api_base": "http://localhost:1"}, "line 4: An address is given, but no model"),
        ({"tool": ["python"]}, "line 4"),
    ],
)
def test_a_broken_agent_is_named_with_its_line_and_hides_no_other(places, define, fields, fault):
    define("broken", **fields)
    define("sound")

    *_, broken, sound = find_sources(places, Settings())

    assert isinstance(broken, Problem)
    assert f"broken.yaml, {fault}" in broken.cause
    assert sound.name == "sound"
