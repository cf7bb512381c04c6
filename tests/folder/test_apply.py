import errno
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from desktop_agent.folder import ChangeStore, Report
from desktop_agent.problems import Problem
from tests.folder.bench import Bench, contents, exactly, in_new_process, write
from tests.marks import WINDOWS, needs_links, needs_unix


def sort_then_delete(bench):
    (bench.work / "sorted").mkdir()
    for name in ("a.csv", "b.csv"):
        (bench.work / name).rename(bench.work / "sorted" / name)
    shutil.rmtree(bench.work / "sorted")
    return bench.stage()


def test_deletes_wait_and_can_be_rejected(start):
    bench = start({"a.csv": "1", "b.csv": "2"})
    original = exactly(bench.folder)
    assert sort_then_delete(bench) == dict.fromkeys(["a.csv", "b.csv"], ("deleted", "waiting"))
    assert bench.store.apply_plain_new("run") == Report()
    assert bench.store.statuses() == {"task": "waiting"}

    bench.store.discard("run")
    assert bench.store.apply("run") == Report()
    assert exactly(bench.folder) == original
    assert bench.store.statuses() == {}


def test_deletes_can_be_undone_after_a_restart_and_applied_again(start):
    bench = start({"a.csv": "1", "b.csv": "2"})
    original = exactly(bench.folder)
    sort_then_delete(bench)
    assert bench.store.apply("run") == Report(("a.csv", "b.csv"))
    assert contents(bench.folder) == {}

    bench.reopen()
    assert bench.store.undo("run") == Report(("a.csv", "b.csv"))
    assert exactly(bench.folder) == original
    assert bench.store.statuses() == {"task": "undone"}
    assert bench.store.apply("run", ["a.csv"]) == Report(("a.csv",))


@pytest.mark.parametrize("during_the_run", [True, False])
def test_an_overwrite_of_the_persons_edit_needs_force(start, during_the_run):
    bench = start({"plan.csv": "old"})
    write(bench.work, {"plan.csv": "the task's", "notes.txt": "notes"})
    if during_the_run:
        write(bench.folder, {"plan.csv": "own"})
    bench.stage()
    if not during_the_run:
        assert not bench.change("plan.csv").conflict
        write(bench.folder, {"plan.csv": "own"})

    assert bench.store.apply_plain_new("run") == Report(("notes.txt",))
    assert bench.change("plan.csv").conflict
    assert [kept.path for kept in bench.store.apply("run").kept] == ["plan.csv"]
    assert contents(bench.folder) == {"plan.csv": "own", "notes.txt": "notes"}

    assert bench.store.apply("run", force=True) == Report(("plan.csv",))
    assert contents(bench.folder)["plan.csv"] == "the task's"
    bench.store.undo("run")
    assert contents(bench.folder) == {"plan.csv": "own"}


def test_a_file_that_was_only_touched_is_no_conflict_and_no_change(start):
    bench = start({"a.csv": "1", "b.csv": "2"})
    write(bench.work, {"a.csv": "9", "b.csv": "2"})
    assert bench.stage() == {"a.csv": ("changed", "waiting")}
    write(bench.folder, {"a.csv": "1"})
    assert bench.store.apply("run") == Report(("a.csv",))


@pytest.mark.parametrize(
    ("name", "lock"),
    [
        ("rota.xlsx", "~$rota.xlsx"),
        ("rota.ods", ".~lock.rota.ods#"),
        ("quarterly.docx", "~$arterly.docx"),
    ],
)
def test_an_open_document_is_left_whole_until_it_is_closed(start, name, lock):
    bench = start({name: "old", lock: "owner"})
    listing = bench.refresh()
    assert ([entry.path for entry in listing.files], listing.left_out) == ([name], ())
    assert contents(bench.work) == {name: "old"}
    write(bench.work, {name: "new"})
    bench.stage()

    (kept,) = bench.store.apply("run", force=True).kept
    assert "Close it" in kept.fix
    assert contents(bench.folder) == {name: "old", lock: "owner"}
    (bench.folder / lock).unlink()
    assert bench.store.apply("run") == Report((name,))


def test_only_plain_new_files_are_applied_unasked(start):
    bench = start({"a.csv": "1", "b": "2", "taken.csv": "3"})
    (bench.folder / "late.csv").write_text("own")
    waits = [".env", ".git/hooks/x", "go.BAT", "x.desktop", "tool", "late.csv", "b/inside.csv"]
    (bench.work / "b").unlink()
    write(bench.work, {**{name: name for name in waits}, "out/result.csv": "r"})
    (bench.work / "tool").chmod(0o755)
    if not WINDOWS:
        (bench.work / "link").symlink_to("taken.csv")
        waits.append("link")
    (bench.work / "a.csv").rename(bench.work / "out/a.csv")
    before = contents(bench.folder)
    bench.stage()

    assert bench.store.apply_plain_new("run").done == ("out/result.csv",)
    assert contents(bench.folder) == {**before, "out": None, "out/result.csv": "r"}
    assert all(bench.change(name).reason for name in [*waits, "out/a.csv"])


def test_a_move_is_shown_as_one_and_moves_the_file_itself(start):
    bench = start({"in/jan.csv": "same", "in/feb.csv": "same"})
    inode = (bench.folder / "in/jan.csv").stat().st_ino
    (bench.work / "in").rename(bench.work / "out")
    bench.stage()
    assert [(c.kind, c.source, c.path) for c in bench.store.get("run").changes] == [
        ("moved", "in/feb.csv", "out/feb.csv"),
        ("moved", "in/jan.csv", "out/jan.csv"),
    ]
    assert bench.store.apply("run", ["out/jan.csv"]) == Report(("out/jan.csv",))
    assert (bench.folder / "out/jan.csv").stat().st_ino == inode

    bench.store.discard("run")
    assert set(contents(bench.folder)) == {"in", "in/feb.csv", "out", "out/jan.csv"}
    assert bench.store.statuses() == {}


def test_a_forced_move_gives_back_the_file_that_it_replaced(start):
    bench = start({"a": "1"})
    (bench.work / "a").rename(bench.work / "b")
    bench.stage()
    write(bench.folder, {"b": "own"})
    original = exactly(bench.folder)
    assert bench.store.apply("run").kept
    bench.store.apply("run", force=True)
    assert contents(bench.folder) == {"b": "1"}
    bench.store.undo("run")
    assert exactly(bench.folder) == original


def test_undo_keeps_a_later_edit_and_says_where_the_original_is(start):
    bench = start({"a.csv": "first"})
    write(bench.work, {"a.csv": "second", "out/b.csv": "b", "gone/c.csv": "c"})
    bench.stage()
    bench.store.apply("run")
    write(bench.folder, {"a.csv": "third", "out/own.csv": "own"})

    (kept,) = bench.store.undo("run").kept
    original = bench.store.versions("run", "a.csv")[0]
    assert (kept.path, original.read_text()) == ("a.csv", "first")
    assert str(original) in kept.fix
    assert contents(bench.folder) == {"a.csv": "third", "out": None, "out/own.csv": "own"}


def test_undo_gives_a_deleted_folder_its_mode_and_time(start):
    bench = start({"old/a": "1"})
    (bench.folder / "old").chmod(0o750)
    os.utime(bench.folder / "old", (1e9, 1e9))
    shutil.rmtree(bench.work / "old")
    bench.stage()
    bench.store.apply("run")
    assert contents(bench.folder) == {}
    bench.store.undo("run")
    status = (bench.folder / "old").stat()
    assert (status.st_mode & 0o777, status.st_mtime) == (0o777 if WINDOWS else 0o750, 1e9)


def test_undo_removes_a_folder_that_apply_had_to_make_again(start):
    bench = start({"out": None})
    write(bench.work, {"out/a": "1"})
    bench.stage()
    (bench.folder / "out").rmdir()
    assert bench.store.apply("run") == Report(("out/a",))
    bench.store.undo("run")
    assert contents(bench.folder) == {}


def test_an_overwrite_keeps_the_mode_and_asks_about_a_read_only_file(start):
    bench = start({"shared": "1", "final": "2"}, refresh=False)
    (bench.folder / "shared").chmod(0o664)
    (bench.folder / "final").chmod(0o444)
    bench.refresh()
    for name in ("shared", "final"):
        (bench.work / name).chmod(0o600)
        (bench.work / name).write_text("new")
    bench.stage()
    assert [kept.path for kept in bench.store.apply("run").kept] == ["final"]
    bench.store.apply("run", force=True)
    modes = {name: mode & 0o777 for name, (_, mode, _) in exactly(bench.folder).items()}
    assert modes == {"shared": 0o666 if WINDOWS else 0o664, "final": 0o444}


@needs_links
def test_apply_never_goes_through_a_link(start, tmp_path):
    write(tmp_path, {"outside/a.csv": "private"})
    bench = start({"data/a.csv": "private"}, refresh=False)
    (bench.folder / "door").symlink_to(tmp_path / "outside")
    bench.refresh()
    write(bench.work, {"door/a.csv": "x", "door/b.csv": "x", "data/a.csv": "x", "data/b.csv": "x"})
    (bench.work / "up").symlink_to("../outside")
    bench.stage()
    shutil.rmtree(bench.folder / "data")
    (bench.folder / "data").symlink_to(tmp_path / "outside")
    before = contents(bench.folder)

    assert bench.store.apply("run", force=True).done == ()
    assert contents(tmp_path / "outside") == {"a.csv": "private"}
    assert contents(bench.folder) == before


def apply_with_little_room(places):
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
    return ChangeStore(places).apply("run")


@needs_unix("limit on the size of a process's files")
def test_a_file_that_does_not_fit_is_left_whole_for_a_retry(tmp_path):
    bench = Bench(tmp_path, {"large": "old", "no room to back up": "x" * 100_000})
    bench.refresh()
    write(bench.work, {"large": "x" * 100_000, "no room to back up": "new", "small": "new"})
    bench.stage()
    before = contents(bench.folder)

    report = in_new_process(apply_with_little_room, bench.places)
    assert [kept.reason for kept in report.kept] == ["It does not fit on the disk."] * 2
    assert contents(bench.folder) == {**before, "small": "new"}
    assert bench.store.apply("run").kept == ()
    assert contents(bench.folder) == contents(bench.work)
    bench.copy.close()


def test_a_file_that_windows_has_locked_is_named(start, monkeypatch):
    bench = start({"a.csv": "old"})
    write(bench.work, {"a.csv": "new"})
    bench.stage()
    replace = os.replace

    def refuse(source, target, **options):
        if str(target).endswith("a.csv"):
            error = PermissionError(errno.EACCES, "In use")
            error.winerror = 32
            raise error
        replace(source, target, **options)

    monkeypatch.setattr(os, "replace", refuse)
    assert bench.store.apply("run").kept[0].reason == "It is open in another program."
    assert contents(bench.folder) == {"a.csv": "old"}


def test_damaged_content_is_never_applied(start):
    bench = start({"a": "old"})
    write(bench.work, {"a": "new"})
    bench.stage()
    stored = bench.store.versions("run", "a")[1]
    stored.chmod(0o644)
    stored.write_text("ne")
    assert "damaged" in bench.store.apply("run").kept[0].reason
    assert contents(bench.folder) == {"a": "old"}


def test_of_two_tasks_that_overwrite_one_file_at_once_only_one_wins(start):
    benches = {task: start({"a": "old"}, task, refresh=False) for task in ("one", "two")}
    for task, bench in benches.items():
        bench.refresh()
        write(bench.work, {"a": task})
        bench.stage(task)
    with ThreadPoolExecutor() as pool:
        reports = pool.map(lambda run: ChangeStore(bench.places).apply(run), benches)
    (winner,) = (run for run, report in zip(benches, reports, strict=True) if report.done)
    assert contents(bench.folder) == {"a": winner}

    bench.store.undo(winner)
    (loser,) = benches.keys() - {winner}
    assert bench.store.apply(loser) == Report(("a",))


def test_versions_are_readable_under_their_own_names(start):
    bench = start({"d/a.csv": "old"})
    write(bench.work, {"d/a.csv": "new"})
    bench.stage()
    for act in (bench.store.get, bench.store.apply, bench.store.undo):
        act("run")
        before, after = bench.store.versions("run", "d/a.csv")
        assert (before.read_text(), after.read_text()) == ("old", "new")
        assert after.name == "a.csv"
        assert after.is_relative_to(bench.store.root)


def test_freeing_space_gives_up_undo_but_never_what_waits(start):
    bench = start({"a": "1111", "b": "22"})
    write(bench.work, {"a": "333", "b": "4"})
    bench.stage()
    bench.store.apply("run", ["a"])
    bench.store.prune(days=30)
    assert bench.store.disk_used() == 8

    bench.store.free()
    assert bench.store.disk_used() == 1
    assert "no longer kept" in bench.store.undo("run").kept[0].reason
    assert bench.store.apply("run") == Report(("b",))
    bench.store.forget_task("task")
    assert (bench.store.disk_used(), bench.listed()) == (0, {})
    assert contents(bench.folder) == {"a": "333", "b": "4"}


def test_a_missing_folder_or_a_wrong_path_is_explained(start):
    bench = start({})
    write(bench.work, {"a": "1"})
    bench.folder.rmdir()
    assert bench.stage() == {"a": ("new", "waiting")}
    assert [kept.path for kept in bench.store.apply("run", ["typo"]).kept] == ["typo"]
    with pytest.raises(Problem, match="does not exist"):
        bench.store.apply("run")


@pytest.mark.parametrize(
    ("damage", "notice"),
    [
        (lambda text: "{", "cannot be read"),
        (lambda text: text[:-20], "cannot be read"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "newer"),
    ],
)
def test_a_ledger_that_cannot_be_read_is_named_and_never_overwritten(start, damage, notice):
    bench = start({})
    write(bench.work, {"a": "1"})
    bench.stage()
    (ledger,) = bench.places.data.rglob("*.jsonl")
    damaged = damage(ledger.read_text())
    ledger.write_text(damaged)

    bench.store.free()
    with pytest.raises(Problem, match=notice):
        bench.stage("next")
    assert (ledger.read_text(), bench.store.disk_used()) == (damaged, 1)
