import runpy
import sys
from pathlib import Path

from msgspec.structs import replace

from tests.scripted import Reply, answer
from tests.web_mocks import MockWeb

EXAMPLES = Path(__file__).parents[2] / "examples"
RESULTS = {"add": 8, "sub": -2, "mul": 15, "truediv": 0.6, "floordiv": 0, "mod": 3, "pow": 243}
SEVEN_CALLS = Reply(calls=[("calculate", {"operation": name, "a": 3, "b": 5}) for name in RESULTS])


def lines(**changed):
    return answer("\n".join(f"{name}: {value}" for name, value in (RESULTS | changed).items()))


def test_a_wrong_result_goes_back_to_the_model_which_corrects_it(service, model, capsys):
    model.say(SEVEN_CALLS, lines(pow=125), lines())

    runpy.run_path(EXAMPLES / "calculate/arithmetic.py", run_name="__main__")

    assert [tool["function"]["name"] for tool in model.requests[0]["tools"]] == ["calculate"]
    told = [m["content"] for m in model.requests[1]["messages"] if m["role"] == "tool"]
    assert [float(text.split()[-1]) for text in told] == list(RESULTS.values())
    assert "The line for pow is missing or wrong" in model.last_told()
    assert capsys.readouterr().out.endswith("pow: 243\n")


def test_the_task_runs_as_an_inspect_evaluation_with_a_message_limit(
    service, model, tmp_path, monkeypatch
):
    import inspect_ai

    monkeypatch.chdir(EXAMPLES / "calculate")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))

    def score(**options):
        (log,) = inspect_ai.eval(
            "evaluation.py", model=None, display="none", log_dir=str(tmp_path / "logs"), **options
        )
        assert log.status == "success", log.error
        return log.samples[0].scores["operations_right"].value

    model.say(SEVEN_CALLS, lines(), SEVEN_CALLS, lines(add=9), lines())
    assert score() == 1
    assert score(message_limit=2) == 0
    assert len(model.replies) == 1


def test_a_main_agent_hands_a_question_to_a_web_agent_and_cites_its_sources(
    service, model, capsys, monkeypatch, request
):
    web = MockWeb()
    request.addfinalizer(web.close)
    page = web.page("/vat", "Rates of VAT", "<p>The standard rate is 24%.</p>")
    service.save_settings(replace(service.settings, web=web.settings))
    model.say(
        Reply(calls=[("researcher", {"task": "Find the rate", "caption": "Ask the researcher"})]),
        Reply(calls=[("web_search", {"query": "rate of VAT", "caption": "Search"})]),
        Reply(calls=[("read_page", {"url": page, "caption": "Read"})]),
        answer(f"It is 24% ([source]({page}))."),
        answer(f"The rate is 24%, says [the tax office]({page})."),
    )
    monkeypatch.setattr(sys, "argv", ["research.py", "What is the rate of VAT?"])

    runpy.run_path(EXAMPLES / "research.py", run_name="__main__")

    assert "The standard rate is 24%" in model.last_told(3)
    assert model.last_told(4).endswith(f"It is 24% ([source]({page})).")
    assert capsys.readouterr().out.strip().splitlines() == [
        "Ask the researcher",
        "    Search",
        "    Read",
        f"The rate is 24%, says [the tax office]({page}).",
        f"Source: Rates of VAT, {page}",
    ]
