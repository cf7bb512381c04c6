"""A request can be done again, from where the task stood before it."""

import json

import pytest
from msgspec.structs import replace

from desktop_agent.cancel import Cancel
from desktop_agent.events import Chart, Compacted, Noted, Subject
from desktop_agent.problems import Problem
from desktop_agent.runs.task import Opening
from tests.happened import events, results
from tests.scripted import ScriptedModel, answer, code

DONE = answer("Done.")


@pytest.fixture
def again(service, model):
    """Do a run's request again. Gives the new task, and its run's summary."""

    def again(former, *replies, undo=True, by=model, **settings):
        by.say(*replies)
        chosen = replace(service.settings, model=by.choice, **settings)
        selection = service.open_task(service.task_of(former.run)).selection
        launch = service.branches.launch(former.run, "Do it otherwise", chosen, selection, undo)
        return launch.task, launch.run(lambda _: None, Cancel())

    return again


def append(name, line):
    return code(f"with open({name!r}, 'a') as file: file.write({line!r} + '\\n')")


def test_variables_go_back_and_no_earlier_step_runs_twice(ask, again, task, service, model, folder):
    (folder / "sales.csv").write_text("region,total\nNorth,7\nSouth,5\n")
    first = (
        "import random, math as m\nsales = read_table('sales.csv')\nsame = sales\n"
        "luck = random.random()\nrate = 2\n"
        "def scaled(by=1): return m.ceil(sales.total.sum() * rate)\n"
        "with open('diary.txt', 'a') as diary: diary.write('ran')\n"
        "sales.plot.bar(); print(luck)"
    )
    ask(code(first), DONE)
    second = ask(code("sales['total'] = 0; luck = None; later = 1"), DONE, request="Blank it")
    luck = results(task)[0].stdout.strip()
    task.close()
    model.requests.clear()

    look = (
        "rate = 3; print(luck, scaled(), same is sales, 'later' in dir(), open('diary.txt').read())"
    )
    branch, summary = again(second, code(look), DONE)

    assert results(branch)[-1].stdout == f"{luck} 36 True False ran\n"
    assert "Blank it" not in model.everything_sent()
    assert "if you need them: diary." in model.everything_sent()
    assert [(each.id, each.status) for each in service.tasks()] == [
        (branch.id, ""),
        (task.id, "earlier version"),
    ]
    assert len(results(task)) == 2

    # The branch needs nothing of the former task, even to go back once more.
    service.delete_task(task.id)
    third, _ = again(summary, code("print(luck, rate)"), DONE)
    assert results(third)[-1].stdout == f"{luck} 2\n"
    (chart,) = [each for each in results(third)[0].displays if isinstance(each, Chart)]
    assert service.blob(chart.blob).is_file()


def test_waiting_changes_go_back_and_the_former_task_keeps_its_own(ask, again, service, folder):
    for name in ("a.txt", "b.txt", "c.txt"):
        (folder / name).write_text("old\n")
    ask(append("a.txt", "first"), append("b.txt", "first"), DONE)
    second = ask(append("a.txt", "second"), append("c.txt", "second"), DONE)
    service.changes.discard(second.run, ["b.txt"])

    _, summary = again(second, append("a.txt", "other"), DONE)

    assert summary.waiting == ["a.txt", "b.txt"]
    assert [c.path for c in service.changes.get(second.run).changes if c.state == "waiting"] == [
        "a.txt",
        "c.txt",
    ]
    service.delete_task(service.task_of(second.run))
    assert service.changes.apply(summary.run).kept == ()
    assert [(folder / name).read_text() for name in ("a.txt", "b.txt", "c.txt")] == [
        "old\nfirst\nother\n",
        "old\nfirst\n",
        "old\n",
    ]


def test_what_was_applied_since_is_undone_and_earlier_work_stays(ask, again, service, folder):
    for name in ("book.txt", "notes.txt"):
        (folder / name).write_text("old\n")
    ask(append("notes.txt", "first"), DONE)
    second = ask(append("book.txt", "October"), DONE, apply="all")
    ask(append("book.txt", "November"), append("new.txt", "x"), DONE, apply="all")
    assert service.branches.point(second.run).applied == ("book.txt", "new.txt")

    branch, _ = again(second, append("book.txt", "October"), DONE, apply="all")

    assert (folder / "book.txt").read_text() == "old\nOctober\n"
    assert not (folder / "new.txt").exists()
    assert (folder / "notes.txt").read_text() == "old\nfirst\n"
    assert Noted("Undone first, from the earlier version: book.txt, new.txt.") in events(
        branch, Noted
    )
    service.changes.undo(branch.log[0].run)
    assert (folder / "notes.txt").read_text() == "old\n"


def test_what_any_other_version_applied_is_undone_too(ask, again, folder):
    (folder / "book.txt").write_text("old\n")
    first = ask(append("book.txt", "October"), DONE, apply="all")
    _, second = again(first, DONE, undo=False)

    again(second, append("book.txt", "October"), DONE, apply="all")
    assert (folder / "book.txt").read_text() == "old\nOctober\n"
    again(first, DONE)
    assert (folder / "book.txt").read_text() == "old\n"


def test_a_file_edited_since_is_never_undone_and_the_model_hears_what_stays(
    ask, again, service, model, folder
):
    (folder / "book.txt").write_text("old\n")
    first = ask(append("book.txt", "October"), DONE, apply="all")
    (folder / "book.txt").write_text("old\nOctober\nmy own line\n")

    with pytest.raises(Problem, match=r"book\.txt was left as it is"):
        again(first)
    assert len(service.tasks()) == 1

    # So long that the conversation has to be shortened.
    lengthy = [code(f"print('word ' * {words})") for words in range(2000, 2008)]
    branch, _ = again(first, *lengthy, DONE, undo=False)
    assert events(branch, Compacted)
    assert (folder / "book.txt").read_text() == "old\nOctober\nmy own line\n"
    assert "already made or changed these in the folder: book.txt" in str(model.requests[-1])


def test_another_model_gets_no_value_where_the_request_was_private(ask, again, folder):
    (folder / "staff.csv").write_text("name,pay\nZqbcd,734521\n")
    ask(code("staff = read_table('staff.csv'); staff"), answer("Zqbcd earns 734521."))
    leak = "globals()[staff.name[0]] = open('staff.csv')"
    ask(code(leak), DONE, privacy="structure")
    named = "staff.to_csv(f'{staff.name[0]}.csv')"
    private = ask(code(named), DONE, privacy="structure", apply="all")
    other = ScriptedModel()

    try:
        _, summary = again(private, code("print(staff)"), DONE, by=other, undo=False)
    finally:
        other.close()

    assert summary.outcome == "completed"
    assert "1 new file" in other.everything_sent()
    assert "Zqbcd" not in other.everything_sent()
    assert "734521" not in other.everything_sent()


@pytest.mark.parametrize("privacy", ["full", "structure"])
def test_a_follow_up_can_be_about_cells_or_a_chart(privacy, ask, task, service, model, folder):
    (folder / "staff.csv").write_text("name,pay\nAnn,1\nZqbcd,734521\nBob,3\n")
    shows = (
        "staff = read_table('staff.csv')\ndisplay(staff)\n"
        "display(staff.assign(**{staff.name[1]: 0}))\n"
        "staff.plot.bar(x='name', title=staff.name[1])"
    )
    ask(code(shows, "Show the pay"), DONE, privacy=privacy)
    settings, told = replace(service.settings, privacy=privacy), []

    for subject in (Subject(1, 1, "Zqbcd", (1, 2), (1, 2)), Subject(1, 2, "Zqbcd")):
        model.say(DONE)
        task.run("Why?", settings, task.selection, print, Cancel(), opening=Opening(subject))
        told.append(model.last_told())

    assert "table: number 2 of those that the step “Show the pay” showed" in told[0]
    assert "Rows, by position from 0: 1 to 2." in told[0]
    assert "chart that the analyst chose: number 1" in told[1]
    if privacy == "full":
        assert "name,pay,Zqbcd\nZqbcd,734521,0\nBob,3,0" in told[0]
        assert "“Zqbcd”" in told[1]
    else:
        assert "Zqbcd" not in model.everything_sent()
        assert "734521" not in model.everything_sent()


def test_a_table_made_with_full_data_is_no_subject_in_structure_mode(ask, task, service, model):
    ask(code("pd.DataFrame({'a': [1]})", "Show Zqbcd's pay"), DONE)
    model.requests.clear()
    settings, opening = replace(service.settings, privacy="structure"), Opening(Subject(1, 0, "A"))

    summary = task.run("Why?", settings, task.selection, print, Cancel(), opening=opening)

    assert (summary.outcome, model.requests) == ("failed", [])
    assert "only structure" in summary.reason


def test_the_command_line_asks_what_becomes_of_applied_changes(ask, cli, model, folder):
    first = ask(append("new.txt", "x"), DONE)

    refused = cli("run", "Otherwise", "--instead-of", first.run)
    model.say(DONE)
    done = cli("run", "Otherwise", "--instead-of", first.run, "--applied", "undo", "--json")

    assert (refused.returncode, done.returncode) == (2, 0)
    assert "new.txt" in refused.stderr
    assert json.loads(done.stdout.splitlines()[0])["replaces"] == first.run
    assert not (folder / "new.txt").exists()
