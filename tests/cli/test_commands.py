"""The command line, as a script or a person at a terminal meets it."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.scripted import answer, code, stall


@pytest.fixture
def options(model, folder):
    return ["--folder", folder, "--model", model.choice.name, "--api-base", model.url]


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_a_run_is_reviewed_applied_and_undone_from_later_processes(cli, options, model, folder):
    (folder / "plan.csv").write_text("item,cost\ntea,2\n")
    (folder / "old.txt").write_text("to be archived")
    step = """import os
cost = read_table('plan.csv').cost.sum()
open('plan.csv', 'w').write('item,cost\\ntea,3\\n'); open('notes.txt', 'w').write('hi')
os.renames('old.txt', 'archive/old.txt')
plt.bar(['a'], [1]); print(cost / 3)"""
    model.say(code(step), answer("A third is 0.67, not 987.65."))

    done = cli("run", "Edit the plan", *options, "--json")

    *events, last = lines(done)
    assert done.returncode == 0
    assert (events[0]["event"], events[-1]["event"]) == ("RunStarted", "RunEnded")
    assert (last["outcome"], last["unverified"]) == ("completed", ["987.65"])
    assert [Path(chart).read_bytes()[:4] for chart in last["charts"]] == [b"\x89PNG"]
    run = last["run"]
    assert lines(cli("show", run, "--json")) == lines(done)
    # The made-up figure is a warning, so even the new file waits.
    assert sorted(path.name for path in folder.iterdir()) == ["old.txt", "plan.csv"]
    assert all(
        part in cli("history").stdout for part in (run, "Edit the plan", "waiting for review")
    )

    (folder / "plan.csv").write_text("item,cost\ntea,9\n")
    review = cli("changes", run).stdout
    assert all(
        part in review for part in ("old.txt -> archive/old.txt", "conflict", "cost): 9 -> 3")
    )
    refused = cli("apply", run)
    assert (refused.returncode, "plan.csv" in refused.stdout) == (1, True)
    assert cli("apply", run, "--force").returncode == 0
    assert (folder / "plan.csv").read_text() == "item,cost\ntea,3\n"
    assert cli("undo", run).returncode == 0
    assert sorted(path.name for path in folder.iterdir()) == ["old.txt", "plan.csv"]
    assert (folder / "plan.csv").read_text() == "item,cost\ntea,9\n"


def test_odd_text_survives_a_narrow_code_page_and_cannot_drive_the_terminal(cli, options, model):
    step = "import os; print('Łódź ✓ 雪 \\x1b]0;title\\x07', flush=True); os.write(1, b'\\xff');"
    model.say(code(step), answer("Łódź ✓ 雪"))

    done = cli("run", "Print", *options, PYTHONIOENCODING="cp1252")

    assert (done.returncode, "\x1b" in done.stdout) == (0, False)
    run = lines(cli("history", "--json"))[0][0]["runs"][0]
    (result,) = [e["result"] for e in lines(cli("show", run, "--json")) if "result" in e]
    assert result["stdout"] == "Łódź ✓ 雪 \x1b]0;title\x07\n\ufffd"


@pytest.mark.parametrize(
    ("end", "outcome"), [(signal.SIGKILL, "interrupted"), (signal.SIGINT, "stopped")]
)
def test_a_run_that_is_cut_off_keeps_its_steps_and_can_be_continued(
    cli, options, model, folder, end, outcome
):
    model.say(code("plt.plot([1, 2]); open('a.txt', 'w').close()"), code("print('two')"))
    model.say(code("import time; time.sleep(600)") if end == signal.SIGKILL else stall())
    command = [sys.executable, "-m", "desktop_agent", "run", "Go", *map(str, options), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as app:
        events = map(json.loads, app.stdout)
        if end == signal.SIGKILL:
            run = next(e["run"] for e in events if e.get("step") == 3)
        else:
            run = next(events)["run"]
            assert model.stalled.wait(120)
        app.send_signal(end)
        app.stdout.read()
    assert app.returncode != 0

    *events, last = lines(cli("show", run, "--json"))
    assert (last["outcome"], len(last["charts"])) == (outcome, 1)
    assert [e["step"] for e in events if e["event"] == "StepFinished"] == [1, 2]

    model.say(answer("Carried on."))
    assert lines(cli("run", "Go on", "--continue", run, "--json"))[-1]["answer"] == "Carried on."
    assert "two" in model.everything_sent()
    assert not list(folder.iterdir())


def test_direct_warns_and_changes_the_real_folder(cli, options, model, folder):
    (folder / "a.txt").write_text("old")
    model.say(code("open('a.txt', 'w').write('new')"), answer("Done."))
    done = cli("run", "Edit", *options, "--direct", "--json")
    assert "no undo" in done.stderr
    assert (folder / "a.txt").read_text() == "new"
    assert "no undo" in cli("undo", lines(done)[-1]["run"]).stderr


def test_with_no_engine_the_run_fails_with_the_fix_and_asks_no_model(cli, options, model, tmp_path):
    done = cli(
        "run",
        "Go",
        *options,
        "--engine",
        "docker",
        "--json",
        DOCKER_HOST=f"unix://{tmp_path}/none.sock",
    )
    last = lines(done)[-1]
    assert (done.returncode, last["outcome"], model.requests) == (1, "failed", [])
    assert "Docker" in last["reason"]
    assert last["remedies"]


def test_a_model_that_is_not_there_fails_before_the_sandbox_starts(cli, folder, tmp_path):
    cache = {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    done = cli("run", "Go", "--folder", folder, "--model", "built-in", "--json", **cache)
    _, ended, last = lines(done)
    assert (done.returncode, last["outcome"], ended["environment"]) == (1, "failed", None)
    assert "desktop-agent model download" in last["remedies"][0]
    assert done.stderr == ""


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["Go", "--model", "m"], "No folder"),
        (["Go", "--folder", "nowhere", "--model", "m"], "does not exist"),
        (["Go", "--folder", Path.home(), "--model", "m"], "--direct"),
        (["Go", "--folder", Path(__file__).parent], "No model"),
        (
            ["Go", "--folder", Path(__file__).parent, "--model", "m", "--api-base", "here:80"],
            "in full",
        ),
        (["Go", "--continue", "nothing"], "no run"),
        ([" ", "--folder", "."], "empty"),
    ],
)
def test_a_wrong_call_exits_with_2_and_says_why(cli, arguments, said):
    done = cli("run", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert said in done.stderr


def test_inspect_shows_what_read_table_sees(cli, folder):
    (folder / "a.csv").write_bytes(
        "item;price\nCrème;3,50\nThé;2,25\nTotal;5,75\n".encode("cp1252")
    )
    (folder / "empty.csv").touch()

    good, bad = lines(cli("inspect", folder, "--json"))[0]["files"]

    (table,) = good["tables"]
    assert (good["path"], good["error"], table["sheet"], table["rows"]) == ("a.csv", None, None, 2)
    assert table["columns"] == [
        {"name": "item", "type": "text"},
        {"name": "price", "type": "number"},
    ]
    assert any("total" in note for note in table["notes"])
    assert (bad["tables"], "empty" in bad["error"]) == ([], True)
    assert cli("inspect", folder / "a.csv", "--csv").stdout == "item,price\nCrème,3.5\nThé,2.25\n"


def test_setup_and_doctor_say_that_the_sandbox_works(cli):
    assert "ready" in cli("setup").stdout
    done = cli("doctor")
    assert (done.returncode, "Docker" in done.stdout) == (0, True)
