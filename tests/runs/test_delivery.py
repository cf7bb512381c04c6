"""What a run leaves behind is applied unasked only if nothing casts doubt on it."""

import pytest

from desktop_agent.events import Noted
from tests.scripted import answer, code

HALF = "f = open('report.csv', 'w'); f.write('n\\n1\\n'); f.flush()\n"
KILLED = HALF + "import os; os.kill(os.getpid(), 9)"


def reason(service, run, path):
    return next(c.reason for c in service.changes.get(run.run).changes if c.path == path)


@pytest.mark.parametrize("apply", ["new", "all"])
def test_what_a_killed_step_left_behind_waits(ask, service, folder, happened, apply):
    run = ask(code(KILLED), code("open('notes.txt', 'w').write('x')"), answer("Done."), apply=apply)

    assert (run.outcome, run.waiting) == ("completed", ["report.csv"])
    assert [file.name for file in folder.iterdir()] == ["notes.txt"]
    assert reason(service, run, "report.csv").startswith("It may be incomplete: step 1 wrote it")
    assert any(note.text.startswith("report.csv was not applied") for note in happened(run, Noted))


def test_it_is_applied_if_a_later_step_writes_it_again_but_not_if_it_is_renamed(ask, folder):
    run = ask(
        code(HALF + "open('draft.csv', 'w').write('half'); 1 / 0"),
        code(HALF + "import os; os.rename('draft.csv', 'final.csv')"),
        answer("Done."),
    )
    assert run.waiting == ["final.csv"]
    assert (folder / "report.csv").exists()


def test_sources_stay_when_the_merged_file_did_not_fit(ask, service, folder):
    for name in "ab":
        (folder / f"{name}.csv").write_text(f"n\n{name}\n")
    merge = "head -c 3 a.csv > merged.csv; cat b.csv > /dev/full; rm a.csv b.csv"
    run = ask(code(merge, language="bash"), answer("Merged."), apply="all")

    assert run.waiting == ["a.csv", "b.csv", "merged.csv"]
    assert service.changes.apply(run.run).done == ("merged.csv",)
    assert (folder / "a.csv").exists()


def test_a_file_held_for_a_warning_says_why_and_no_follow_up_sweeps_it_in(ask, folder, cli):
    for name in ("march.csv", "march (1).csv"):
        (folder / name).write_text("k,n\na,5\nb,7\n")
    merge = "import glob; pd.concat(map(read_table, glob.glob('march*'))).to_csv('all.csv')"
    first = ask(code(merge), answer("Merged."), answer("Merged."))
    second = ask(code("open('notes.txt', 'w').write('x')"), answer("Noted."))

    assert (second.warnings, second.waiting) == ([], ["all.csv"])
    assert f"has a warning: {first.warnings[0]}" in cli("changes", second.run).stdout
    third = ask(code("read_table('march.csv').to_csv('all.csv')"), answer("Mended."))
    assert (third.warnings, third.waiting) == ([], [])
