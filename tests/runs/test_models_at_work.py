"""The loop with particular kinds of model: small, seeing, checked, and real."""

import openpyxl
import pytest
from msgspec.structs import replace

from desktop_agent.cancel import Cancel
from desktop_agent.events import ModelAsked, ModelReplied, RunEnded, StepStarted
from desktop_agent.settings import ModelChoice, RunLimits
from tests.happened import events, results
from tests.scripted import Reply, answer, code, fenced


def test_a_small_model_gets_a_short_prompt_a_loaded_table_and_hints(ask, task, model, folder):
    (folder / "cars.csv").write_text("Model,Fuel use\nA,1.111\nB,2.226\n")

    run = ask(
        fenced("df['fuel'].mean()"),
        fenced("mean = statistics.mean(df['fuel_use'])"),
        answer("The mean is 1.67."),
        request="What is the mean fuel use?",
        model=replace(model.choice, small="on"),
    )

    assert (run.answer, run.unverified) == ("The mean is 1.67.", [])
    assert len(str(model.requests[0]["messages"])) < 600
    assert "tools" not in model.requests[0]
    assert "nearest is 'Fuel use'" in model.last_told(1)
    assert "mean: 1.67" in model.last_told(2)

    run = ask(
        fenced("print('renamed')"),
        fenced("print('all renamed')"),
        request="Rename the files to upper case",
        model=replace(model.choice, small="on"),
    )

    assert run.outcome == "interrupted"
    assert "changed no file" in run.reason


@pytest.mark.parametrize("has_a_gap", [False, True])
def test_a_small_models_edit_reaches_its_own_cell_or_none(ask, model, folder, has_a_gap):
    book = openpyxl.Workbook()
    gap = [()] if has_a_gap else []
    for row in [("Budget",), (), ("Item", "Cost"), ("Power", 120), *gap, ("Rent", 900)]:
        book.active.append(row)
    book.active.append(("Total", "=SUM(B4:B5)"))
    book.save(folder / "budget.xlsx")
    edit = fenced("df.loc[df['Item'] == 'Rent', 'Cost'] = 950\ndf.to_excel('budget.xlsx')")

    run = ask(
        *([edit] * 3 if has_a_gap else [edit, answer("Rent is 950.")]),
        request="In budget.xlsx, change the cost of Rent to 950.",
        model=replace(model.choice, small="on"),
        apply="all",
    )

    costs = [cell.value for cell in openpyxl.load_workbook(folder / "budget.xlsx").active["B"]]
    assert costs[3:] == [120, *([None, 900] if has_a_gap else [950]), "=SUM(B4:B5)"]
    assert (run.outcome == "completed") is not has_a_gap


def test_a_small_model_is_not_asked_to_word_an_output_that_it_has_not_got(ask, model, folder):
    (folder / "a.csv").write_text("n\n1\n")
    small = replace(model.choice, small="on")
    run = ask(fenced("df.to_csv('b.csv')"), request="Save it as b.csv", model=small)
    assert (run.answer, len(model.requests)) == ("The step above shows the result.", 1)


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
