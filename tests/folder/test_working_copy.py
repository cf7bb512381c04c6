import hashlib
import os
import shutil
import sqlite3
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest

from desktop_agent.cancel import Cancel, Cancelled
from desktop_agent.events import FileChange
from desktop_agent.folder import DirectFolder, Report, WorkingCopy
from tests.folder.bench import Bench, contents, in_new_process, write
from tests.marks import needs_links, needs_modes

NOBODY = 65534


def identities(root):
    return {path: (path.stat().st_ino, path.stat().st_ctime_ns) for path in root.rglob("*")}


def goes(path):
    deadline = time.monotonic() + 30
    while path.exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    return not path.exists()


def test_any_name_makes_the_round_trip(start):
    odd = ["año 1.csv", "100% & more.csv"]
    if sys.platform == "linux":
        odd += [os.fsdecode(b"caf\xe9.csv"), 'a\n"b\\.csv']
    bench = start(dict.fromkeys(odd, "1"), name="Büro 資料, Q1 (new)")
    assert contents(bench.work) == contents(bench.folder)
    write(bench.work, dict.fromkeys([*odd, "résumé.csv"], "2"))
    bench.stage()
    assert bench.store.apply_plain_new("run") == Report(("résumé.csv",))
    bench.store.apply("run")
    assert contents(bench.folder) == dict.fromkeys([*odd, "résumé.csv"], "2")


def test_refresh_copies_only_what_the_person_changed(start):
    bench = start({"same": "1", "d/saved": "2", "sly": "3", "gone/a": "4", "becomes": "5"})
    first = identities(bench.work)
    bench.refresh()
    assert identities(bench.work) == first

    modified = (bench.folder / "sly").stat().st_mtime_ns
    shutil.rmtree(bench.folder / "gone")
    (bench.folder / "becomes").unlink()
    write(bench.folder, {"d/saved": "again", "sly": "9", "new/a": "6", "becomes/a": "7"})
    os.utime(bench.folder / "sly", ns=(modified, modified))
    bench.refresh()
    assert contents(bench.work) == contents(bench.folder)
    assert identities(bench.work)[bench.work / "same"] == first[bench.work / "same"]
    assert (bench.copy.step_changes(), bench.stage()) == ((), {})


def test_a_database_that_code_has_open_survives_being_applied(start):
    bench = start({})
    database = sqlite3.connect(bench.work / "work.db", isolation_level=None)
    database.execute("create table t (x)")
    bench.stage()
    bench.store.apply_plain_new("run")
    bench.refresh()
    database.execute("insert into t values (1)")
    database.close()
    assert bench.stage("next") == {"work.db": ("changed", "waiting")}
    assert bench.store.apply("next") == Report(("work.db",))


def test_a_stopped_copy_is_finished_by_the_next_refresh(start):
    bench = start({f"d{n}/a": str(n) for n in range(5)}, refresh=False)
    cancel = Cancel()
    with pytest.raises(Cancelled):
        bench.copy.refresh(progress=lambda _, done: done and cancel.set(), cancel=cancel)
    assert bench.stage() == {}
    bench.refresh()
    assert contents(bench.work) == contents(bench.folder)


def test_refresh_loses_neither_side_of_a_conflict(start):
    bench = start({"a": "old"})
    write(bench.work, {"a": "the task's"})
    bench.stage()
    write(bench.folder, {"a": "own"})
    assert bench.refresh().conflicts == ("a",)
    assert (contents(bench.work), contents(bench.folder)) == ({"a": "the task's"}, {"a": "own"})
    bench.store.discard("run")
    assert bench.refresh().conflicts == ()
    assert contents(bench.work) == {"a": "own"}


@pytest.mark.parametrize("later_process", [False, True])
def test_a_follow_up_sees_and_carries_what_still_waits(start, later_process):
    bench = start({"a": "1", "b": "2", "c": "3"})
    write(bench.work, {"a": "edited", "half.csv": "from a stopped run", "draft.csv": "one"})
    (bench.work / "b").unlink()
    (bench.work / "c").rename(bench.work / "d")
    left = contents(bench.work)
    bench.stage("first")
    bench.reopen() if later_process else bench.refresh()
    assert contents(bench.work) == left

    write(bench.work, {"draft.csv": "two"})
    (bench.work / "d").rename(bench.work / "e")
    assert set(bench.stage("second")) == {"a", "b", "draft.csv", "e", "half.csv"}
    assert bench.change("e", "second").source == "c"
    first = bench.store.apply("first", ["a", "draft.csv"])
    assert (first.done, [kept.path for kept in first.kept]) == (("a",), ["draft.csv"])
    assert bench.change("a", "second").state == "applied"
    assert bench.store.apply_plain_new("second") == Report(("draft.csv",))
    bench.store.apply("second")
    assert contents(bench.folder) == contents(bench.work)


def test_applying_everything_unasked_spares_what_a_stopped_run_left(start):
    bench = start({"a": "1", "b": "1", "c": "1"})
    for run, name in {"completed": "a", "stopped": "b", "follow-up": "c"}.items():
        bench.refresh()
        write(bench.work, {name: "2"})
        bench.stage(run)
    assert bench.store.apply_completed("follow-up", ["completed"]) == Report(("a", "c"))
    assert contents(bench.folder) == {"a": "2", "b": "1", "c": "2"}


def test_applying_during_a_follow_up_makes_no_conflict(start):
    bench = start({"a": "1"})
    write(bench.work, {"a": "2"})
    bench.stage("first")
    bench.refresh()
    bench.store.apply("first")
    write(bench.work, {"a": "3"})
    bench.stage("second")
    assert bench.store.apply("second") == Report(("a",))
    bench.store.undo("second")
    bench.store.undo("first")
    bench.refresh()
    assert contents(bench.folder) == contents(bench.work) == {"a": "1"}


def test_what_is_written_between_runs_is_kept_but_not_applied_unasked(start):
    bench = start({})
    bench.stage("first")
    write(bench.work, {"late.csv": "1"})
    bench.refresh()
    assert bench.stage("second") == {"late.csv": ("new", "waiting")}
    assert bench.store.apply_plain_new("second") == Report()


@pytest.mark.parametrize("direct", [False, True])
def test_each_step_reports_its_own_files(start, direct):
    bench = start({"a": "1", "b": "22"})
    files = DirectFolder(bench.folder, bench.places) if direct else bench.copy
    assert [entry.path for entry in files.refresh().files] == ["a", "b"]
    write(files.path, {"a": "x", "d/c": "x"})
    (files.path / "b").unlink()
    sha256 = hashlib.sha256(b"x").hexdigest()
    assert files.step_changes() == (
        FileChange("a", "changed", 1, sha256),
        FileChange("b", "deleted", 2, None),
        FileChange("d/c", "created", 1, sha256),
    )
    assert files.step_changes() == ()
    assert len(files.stage("run", "task").changes) == (0 if direct else 3)


@needs_links
def test_pipes_links_litter_and_absurd_sizes_do_no_harm(start, tmp_path):
    write(tmp_path, {"outside/secret": "private"})
    bench = start({})
    os.mkfifo(bench.work / "pipe")
    (bench.work / "door").symlink_to(tmp_path / "outside")
    write(bench.work, {"__pycache__/m.pyc": "x", "a.db-shm": "x", "a.db-wal": "", "vast": ""})
    os.truncate(bench.work / "vast", 8 << 40)
    assert bench.copy.step_changes() == (FileChange("vast", "created", 8 << 40, None),)
    assert set(bench.stage()) == {"door", "vast"}
    assert bench.store.apply("run").done == ()
    assert bench.store.disk_used() == 0
    bench.close()
    assert not bench.work.exists()
    assert contents(tmp_path / "outside") == {"secret": "private"}


def test_staging_copes_with_code_that_is_still_writing(start):
    bench = start({"a": "1"})
    stop = threading.Event()

    def churn():
        while not stop.is_set():
            with suppress(OSError):
                write(bench.work, {"busy/deep/file": "x" * 10_000})
                shutil.rmtree(bench.work / "busy")

    writer = threading.Thread(target=churn)
    writer.start()
    try:
        for run in range(10):
            bench.copy.step_changes()
            bench.stage(str(run))
            bench.refresh()
    finally:
        stop.set()
        writer.join()
    shutil.rmtree(bench.work / "busy", ignore_errors=True)
    assert bench.stage() == {}


def test_the_largest_files_are_left_in_place_and_cannot_be_changed(start):
    bench = start({"data/large": "x" * 100, "small": "x" * 10}, budget=50)
    listing = bench.refresh()
    assert listing.read_only == ("data/large",)
    assert [entry.size for entry in listing.files] == [100, 10]
    assert contents(bench.work)["data/large"] == ""

    (bench.work / "data").rename(bench.work / "moved")
    assert "moved/large" not in bench.stage()
    bench.store.apply("run", force=True)
    assert contents(bench.folder)["data/large"] == "x" * 100
    assert bench.refresh().read_only == ("data/large",)
    assert contents(bench.work)["data/large"] == ""


@needs_modes
def test_the_copy_is_the_guests_and_applied_files_are_the_persons(start):
    person = os.getuid(), os.getgid()
    guest, colleague = ((NOBODY, NOBODY), (1234, 1234)) if person[0] == 0 else (person, person)
    bench = start({"d/theirs": "1"}, refresh=False, owner=guest)
    os.chown(bench.folder / "d/theirs", *colleague)
    bench.refresh()

    def owner(path):
        return path.stat().st_uid, path.stat().st_gid

    assert {owner(path) for path in (bench.work, *bench.work.rglob("*"))} == {guest}
    write(bench.work, {"out/result.csv": "2", "d/theirs": "3"})
    os.chown(bench.work / "out/result.csv", *guest)
    bench.stage()
    bench.store.apply("run")
    assert owner(bench.folder / "out") == owner(bench.folder / "out/result.csv") == person
    assert owner(bench.folder / "d/theirs") == colleague
    bench.store.undo("run")
    assert owner(bench.folder / "d/theirs") == colleague


def as_an_ordinary_user(home):
    if os.getuid() == 0:
        os.chown(home, NOBODY, NOBODY)
        os.setgid(NOBODY)
        os.setuid(NOBODY)
    bench = Bench(home, {"d/a": "1", "private": "2", "shut/b": "3"})
    for name in ("private", "shut"):
        (bench.folder / name).chmod(0)
    assert [each.path for each in bench.refresh().left_out] == ["private", "shut"]
    (bench.folder / "shut").chmod(0o700)

    write(bench.work, {"out/result.csv": "4"})
    for name in ("out/result.csv", "out", "d", "."):
        (bench.work / name).chmod(0)
    assert [change.path for change in bench.copy.step_changes()] == ["out/result.csv"]
    assert bench.stage() == {"out/result.csv": ("new", "waiting")}
    bench.store.apply_plain_new("run")
    assert os.access(bench.folder / "out/result.csv", os.R_OK | os.W_OK)

    os.chdir(bench.work)
    for _ in range(1100):
        os.mkdir("deep")
        os.chdir("deep")
    os.chdir(home)
    (bench.work / "deep/deep").chmod(0)
    assert bench.stage("deep").keys() == {"/".join(["deep"] * 101)}
    bench.close()
    assert not bench.work.exists()


@needs_modes
def test_an_ordinary_user_is_never_locked_out_of_the_copy():
    with tempfile.TemporaryDirectory() as home:
        in_new_process(as_an_ordinary_user, Path(home))


def abandon_a_copy(folder, places):
    copy = WorkingCopy(folder, places)
    copy.refresh()
    return copy.path


def test_launch_sweeps_dead_copies_and_spares_live_ones(tmp_path):
    bench = Bench(tmp_path, {"a": "1"})
    bench.refresh()
    dead = in_new_process(abandon_a_copy, bench.folder, bench.places)
    assert dead.exists()
    assert bench.store.recover() == []
    assert goes(dead)
    assert contents(bench.work) == {"a": "1"}
    bench.copy.close()
