"""The loop with particular kinds of model: seeing, checked, and real."""

from msgspec.structs import replace

from desktop_agent.cancel import Cancel
from desktop_agent.events import ModelAsked, ModelReplied, RunEnded, StepStarted
from desktop_agent.settings import ModelChoice, RunLimits
from tests.happened import events, results
from tests.scripted import Reply, answer, code


def test_a_call_written_as_text_runs_once_and_its_markup_is_not_the_answer(ask, task):
    call = '<tool_call>{"name": "Python", "arguments": {"code": "print(6*7)"}}</tool_call>'
    assert ask(Reply(call), answer("42")).answer == "42"
    assert [result.stdout for result in results(task)] == ["42\n"]


def test_a_model_that_takes_images_sees_its_chart_unless_values_are_private(ask, model):
    seeing = replace(model.choice, name="openai/gpt-4o")
    ask(code("plt.plot([1, 2])"), answer("Rising."), model=seeing)
    assert model.last_told()[1]["image_url"]["url"].startswith("data:image/png;base64,iVBOR")

    model.requests.clear()
    ask(code("plt.plot([2, 1])"), answer("See the chart."), model=seeing, privacy="structure")
    assert "image_url" not in model.everything_sent()


def test_a_failed_check_goes_back_to_the_model(service, task, model):
    model.say(code("total = 5"), answer("It is 5."), code("total = 6"), answer("It is 6."))
    checks = ("assert total == 6, 'wrong total'", "assert '6' in answer_text")

    run = task.run("Add", service.settings, task.selection, lambda _: None, Cancel(), checks)

    assert (run.outcome, run.answer) == ("completed", "It is 6.")
    assert "wrong total" in model.last_told(2)


def test_a_real_model_is_driven_through_the_loop(gguf, ask, task, folder):
    (folder / "sales.csv").write_text("region,revenue\nNorth,7\nSouth,5\n")

    run = ask(
        request="What is the total revenue? Answer as Total: <amount>",
        model=ModelChoice(str(gguf)),
        limits=RunLimits(step_retries=1),
    )

    assert run.outcome in ("completed", "limit"), run.reason
    assert isinstance(task.log[-1].event, RunEnded)
    assert events(task, ModelAsked)
    assert events(task, ModelReplied)[0].usage.reply_tokens > 0
    assert "df = read_table('sales.csv')" in events(task, StepStarted)[0].code
    assert len(results(task)) == len(events(task, StepStarted))
