"""A good run becomes a script that repeats without a model."""

import json
from pathlib import Path

import pytest

from desktop_agent.cancel import Cancel, no_progress
from desktop_agent.events import Answered, Compared, Noted, StepStarted
from desktop_agent.problems import Problem
from desktop_agent.settings import RunLimits
from tests.presets import sales
from tests.scripted import answer, code, fenced


def last_line(done):
    return json.loads(done.stdout.splitlines()[-1])


def test_a_run_with_a_failed_step_repeats_on_other_figures_and_stops_at_a_renamed_column(
    ask, cli, service, model, folder, tmp_path, monkeypatch
):
    monkeypatch.setattr(sales, "READ", 'sales = read_table("sales *")')
    sales.write_year(folder)
    run = ask(*sales.replies()).run
    asked, before = len(model.requests), sorted(folder.iterdir())

    saved = cli("preset", "save", run, "Pack", "--script")
    assert saved.returncode == 0, saved.stderr
    preset = service.presets.get("pack")
    assert preset.is_verified
    assert "Turnover" not in preset.code
    assert "pandas" in preset.record.packages
    assert len(service.tasks()) == 1
    assert sorted(folder.iterdir()) == before

    sales.write_year(other := tmp_path / "Next year", scale=3, year=2026)
    done = cli("preset", "run", "Pack", "--folder", other, "--json", PYTHONPROFILEIMPORTTIME="1")
    summary = last_line(done)
    assert (done.returncode, summary["outcome"], summary["unverified"]) == (0, "completed", [])
    assert "Total: 3001.50" in summary["answer"]
    assert "1,000.50" not in summary["answer"]
    assert Path(summary["charts"][0]).is_file()
    assert "litellm" not in done.stderr
    assert "PySide6" not in done.stderr
    assert "The total of “Revenue” is unusual" in json.dumps(
        [json.loads(line) for line in done.stdout.splitlines()], ensure_ascii=False
    )
    service.changes.apply(summary["run"])
    merged = (other / "merged.xlsx").read_bytes()

    sales.write_month(other, "2026-04", 1, 2, heading="Sales")
    done = cli("preset", "run", "Pack", "--folder", other, "--apply", "all", "--json")
    summary = last_line(done)
    assert (done.returncode, summary["outcome"], summary["charts"]) == (1, "failed", [])
    assert "sales 2026-04.csv: it has no column “Revenue”, but has “Sales”" in summary["reason"]
    assert (other / "merged.xlsx").read_bytes() == merged
    assert len(model.requests) == asked


def test_a_script_leaves_out_its_own_output_and_shows_what_changed(
    ask, save_script, service, folder, happened
):
    sales.write_year(folder)
    save_script(ask(*sales.replies()))
    sales.write_month(folder, "2025-04", 110, 200)

    summary = service.presets.run("Pack")

    assert "Total: 1310.50" in summary.answer
    assert summary.waiting == ["merged.xlsx"]
    assert [change.kind for change in service.changes.get(summary.run).changes] == ["changed"]
    compared = "\n".join(event.text for event in happened(summary, Compared))
    assert "North, Revenue: 480, was 370" in compared
    assert "merged.xlsx: 8 rows, was 6" in compared
    [receipt] = [event.receipt for event in happened(summary, Answered)]
    assert (len(receipt.reads), receipt.unopened, receipt.warnings) == (4, (), ())

    # A file of another name is checked as it is read, and the output that was set aside is back.
    (folder / "extra.csv").write_text("Region,Units,Sales\nNorth,1,5\n")
    (folder / "sales 2025-04.csv").unlink()
    summary = service.presets.run("Pack", apply="all")
    assert summary.outcome == "failed"
    assert "extra.csv: it has no column “Revenue”" in summary.reason
    assert "deleted" not in [change.kind for change in service.changes.get(summary.run).changes]


def test_the_type_that_the_script_itself_read_counts_and_so_does_no_input(
    ask, save_script, service, folder, tmp_path
):
    sales.write_month(folder, "2025-01", 1, 2)
    total = "import glob\nprint(sum(pd.read_csv(f)['Revenue'].count() for f in glob.glob('sa*')))"
    save_script(ask(code(total), answer("Done.")))

    # To `read_table` these are still numbers.
    sales.write_month(folder, "2025-02", '"1,358.06"', 2)
    reason = service.presets.run("Pack").reason
    assert "sales 2025-02.csv: its column “Revenue” holds text in place of numbers" in reason

    (other := tmp_path / "other").mkdir()
    (other / "staff.csv").write_text("Name\nA\n")
    summary = service.presets.run("Pack", other)
    assert (summary.outcome, "found no input" in summary.reason) == ("failed", True)


def test_a_follow_up_is_verified_on_the_inputs_as_they_were(
    ask, save_script, service, model, folder
):
    sales.write_month(folder, "2025-01", 1, 2)
    (folder / "tally.txt").write_text("10")
    first = """import glob, os
sales = pd.concat(map(read_table, glob.glob("*.csv")))
tally = int(open("tally.txt").read()) + sales["Revenue"].sum()
sales["Nothing"]"""
    ask(
        code(first),
        code("_ = open('tally.txt', 'w').write(str(tally))"),
        code("mkdir archive && mv *.csv archive/", language="bash"),
        answer("Done."),
        apply="all",
    )
    chart = "print(tally)\nos.mkdir('charts')\nplt.plot([1, tally]); plt.savefig('charts/t.svg')"
    follow_up = ask(code(chart), answer("13."), apply="all", limits=RunLimits(max_steps=7))
    sales.write_month(folder, "2025-02", 1, 3)
    asked = len(model.requests)

    preset = save_script(follow_up)

    assert preset.is_verified
    assert len(model.requests) == asked
    assert (preset.permissions.apply, preset.limits.max_steps) == ("all", 7)
    assert service.presets.run("Pack").outcome == "completed"
    assert (folder / "tally.txt").read_text() == "17"
    assert len(list((folder / "archive").iterdir())) == 2


def test_a_run_whose_input_was_edited_is_not_saved(ask, save_script, service, model, folder):
    sales.write_month(folder, "2025-01", 1, 2)
    summary = ask(code("print(read_table('sales 2025-01.csv')['Revenue'].sum())"), answer("3."))
    sales.write_month(folder, "2025-01", 5, 6)

    with pytest.raises(Problem, match=r"cannot be verified.*sales 2025-01\.csv"):
        save_script(summary)

    assert len(model.requests) == 2
    with pytest.raises(Problem, match="no preset"):
        service.presets.get("Pack")


def test_a_rewrite_is_saved_only_if_it_gives_the_same(ask, save_script, service, model, folder):
    sales.write_month(folder, "2025-01", 11, 22)
    read = "sales = read_table('sales 2025-01.csv')\n"
    summary = ask(
        code(read + "import time; print(time.time_ns())"),
        code("print(sales['Revenue'].sum())"),
        answer("It is 33."),
    )
    model.say(fenced(read + "print(sales['Units'].sum())"), fenced("print(33)"), answer("Sorry."))
    with pytest.raises(Problem, match="not saved"):
        save_script(summary)
    assert "a figure of the answer is not printed: 33" in model.last_told(-2)
    assert "no input file is read" in model.last_told()
    assert service.tasks()[0].outcome == "failed"


def test_a_description_becomes_a_script_that_takes_values(service, cli, model, folder, happened):
    sales.write_month(folder, "all", 11, 22)
    text = "Total the revenue of {region}"
    cli("preset", "describe", "Pack", text, "--folder", folder, "--parameter", "region=North")
    total = "s = read_table('sales all.csv')\nprint({0}, s[s.Region == {0}].Revenue.sum())"
    model.say(
        code(total.format("'North'")), answer("11."), fenced(total.format("params['region']"))
    )

    first = service.presets.run("Pack")
    assert (first.answer, first.reason) == ("11.", "")
    assert "Total the revenue of North" in model.last_told(0)

    hostile = "'); open('x.txt', 'w') #\n\"{region}\\"
    assert "South 22" in service.presets.run("Pack", values={"region": "South"}).answer
    summary = service.presets.run("Pack", values={"region": hostile})
    assert "'); open('x.txt', 'w') #" in summary.answer
    assert happened(summary, StepStarted)[-1].code == total.format("params['region']")
    assert not (folder / "x.txt").exists()
    assert happened(summary, Noted) == []
    assert len(model.requests) == 3

    file = service.presets.file("Pack")
    file.write_text(file.read_text().replace("Total the revenue", "Count the units"))
    assert not service.presets.get("Pack").runs_script


def test_repair_shows_a_diff_keeps_the_former_script_and_sends_no_value(
    ask, save_script, service, cli, model, folder
):
    sales.write_month(folder, "2025-01", 71234, 2)
    script = "import glob\ns = pd.concat(read_table(f){} for f in glob.glob('*.csv'))\n"
    script += "print(s['Revenue'].sum())"
    former = save_script(ask(code(script.format("")), answer("See above."), privacy="structure"))
    sales.write_month(folder, "2025-02", 85678, 4, heading="Sales")
    mended = fenced(script.format(".rename(columns={'Sales': 'Revenue'})"))

    model.say(fenced("raise ValueError(read_table('sales 2025-02.csv').to_string())"), mended)
    done = cli("preset", "repair", "Pack")
    assert "+s = pd.concat(read_table(f).rename(" in done.stdout
    assert (done.returncode, service.presets.get("Pack")) == (1, former)

    model.say(mended)
    assert cli("preset", "repair", "Pack", "--yes").returncode == 0
    with pytest.raises(Problem, match="no completed run"):
        service.presets.verify("Pack", no_progress, Cancel())
    assert "156918" in service.presets.run("Pack").answer
    assert not service.presets.get("Pack").is_verified
    service.presets.verify("Pack", no_progress, Cancel())
    assert service.presets.get("Pack").is_verified
    [kept] = service.presets.file("Pack").with_name("former").glob("*.yaml")
    assert service.presets.read(kept) == former
    sent = model.everything_sent()
    assert "Sales" in model.last_told()
    assert not any(value in sent for value in ("71234", "85678", "North"))
    assert "Repair “Pack”" in [task.title for task in service.tasks()]
