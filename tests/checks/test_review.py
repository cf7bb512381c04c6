"""What becomes of a doubt: the model hears of it once, and the person of what stays open."""

import json

import pytest

from desktop_agent.service.export import export_task
from desktop_agent.settings import RunLimits
from tests.scripted import answer, code, refusal

SAVE = code("t = read_table('a.csv'); t.to_csv('copy.csv', index=False); print(t.amount.sum())")
RIGHT, WRONG = answer("The total is 6,150."), answer("The total is 48,250.")


@pytest.fixture(autouse=True)
def amounts(folder):
    (folder / "a.csv").write_text("item,amount\nx,1100\ny,5050\n")


def test_a_sound_run_is_not_questioned_and_its_new_file_is_applied(ask, model, folder):
    run = ask(SAVE, RIGHT)

    assert (run.warnings, run.waiting, len(model.requests)) == ([], [], 2)
    assert (folder / "copy.csv").exists()


def test_a_doubt_that_the_model_mends_leaves_no_warning(ask, model, folder):
    run = ask(SAVE, WRONG, RIGHT)

    assert "48,250" in model.last_told()
    assert (run.answer, run.warnings) == (RIGHT.text, [])
    assert (folder / "copy.csv").exists()


def test_an_open_doubt_is_a_warning_everywhere_and_holds_new_files_back(
    ask, model, service, task, folder
):
    run = ask(SAVE, WRONG, WRONG, RIGHT)

    assert len(model.requests) == 3
    (warning,) = run.warnings
    assert "48,250" in warning
    assert (run.outcome, run.waiting) == ("completed", ["copy.csv"])
    assert not (folder / "copy.csv").exists()
    assert service.tasks()[0].status == "1 warning · waiting for review"
    for format in ("html", "ipynb", "py"):
        assert "Warning" in export_task(service, task.id, format).decode()


def test_apply_all_is_obeyed_despite_a_warning(ask, folder):
    assert ask(SAVE, WRONG, WRONG, apply="all").warnings
    assert (folder / "copy.csv").exists()


@pytest.mark.parametrize(
    ("then", "limits"),
    [(refusal(400, "No"), RunLimits()), (code("1"), RunLimits(max_steps=1))],
    ids=["the model fails", "no step is left"],
)
def test_the_first_answer_stands_if_the_model_gets_no_further(ask, then, limits):
    run = ask(SAVE, WRONG, then, limits=limits)

    assert (run.outcome, run.answer, len(run.warnings)) == ("completed", WRONG.text, 1)


def test_an_answer_that_the_model_takes_back_is_not_shown(ask):
    run = ask(SAVE, WRONG, answer("CANNOT CONTINUE: I made that figure up."))

    assert (run.outcome, run.answer) == ("interrupted", "")


def test_the_command_line_gives_a_warning_above_the_answer(cli, model, folder):
    model.say(SAVE, WRONG, WRONG)
    chosen = ["--model", model.choice.name, "--api-base", model.url]
    summary = json.loads(
        cli("run", "Total", "--folder", folder, *chosen, "--json").stdout.splitlines()[-1]
    )

    shown = cli("show", summary["run"]).stdout
    assert shown.index(summary["warnings"][0]) < shown.index(WRONG.text)
