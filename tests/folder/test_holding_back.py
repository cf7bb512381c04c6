"""Nothing is removed while a file that may replace it is missing, and doubtful files wait."""

import errno
import os

import pytest

from desktop_agent.folder import Report, directory, versions
from desktop_agent.folder.windows import change_time
from tests.folder.bench import contents, write
from tests.marks import WINDOWS

SOURCES = {"a.csv": "1", "b.csv": "2", "index.txt": "a, b", "old": "a file"}


def merged(start):
    bench = start(SOURCES)
    for name in ("a.csv", "b.csv", "old"):
        (bench.work / name).unlink()
    write(bench.work, {"merged.csv": "12", "index.txt": "merged", "old/note.txt": "a folder"})
    bench.stage()
    return bench


def fill_the_disk(bench, patch):
    replace = os.replace

    def refuse(source, target, **options):
        if str(target).endswith("merged.csv"):
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(source, target, **options)

    patch.setattr(os, "replace", refuse)


@pytest.mark.parametrize(
    "obstacle",
    [
        fill_the_disk,
        lambda bench, _: write(bench.folder, {"merged.csv": "own"}),
        lambda bench, _: write(bench.folder, {"~$merged.csv": "Excel"}),
        lambda bench, _: bench.store.versions("run", "merged.csv")[1].rename(bench.work / "gone"),
    ],
    ids=["full disk", "conflict", "locked", "content lost"],
)
@pytest.mark.parametrize("act", ["apply", "apply_completed"])
def test_nothing_is_removed_if_a_new_file_cannot_be_written(start, monkeypatch, obstacle, act):
    bench = merged(start)
    obstacle(bench, monkeypatch)
    before = contents(bench.folder)

    report = getattr(bench.store, act)("run")
    assert (report.done, contents(bench.folder)) == ((), before)
    assert report.kept[0].reason == "It stays as it is, because merged.csv could not be written."


def test_all_is_applied_once_the_new_file_can_be_written(start, monkeypatch):
    bench = merged(start)
    with monkeypatch.context() as patch:
        fill_the_disk(bench, patch)
        assert bench.store.apply("run", force=True).done == ()
    assert bench.store.apply("run").kept == ()
    assert contents(bench.folder) == contents(bench.work)


def test_choosing_only_the_delete_does_not_get_round_it_but_discarding_does(start):
    bench = merged(start)
    write(bench.folder, {"merged.csv": "own"})
    assert bench.store.apply("run", ["a.csv"]).done == ()
    bench.store.discard("run", ["merged.csv"])
    assert bench.store.apply("run", ["a.csv"]) == Report(("a.csv",))


def test_a_file_that_could_not_be_kept_from_the_copy_holds_back_deletes(start, monkeypatch):
    with monkeypatch.context() as patch:
        bench = start(SOURCES)
        (bench.work / "a.csv").unlink()
        write(bench.work, {"merged.csv": "12"})
        patch.setattr("shutil.disk_usage", lambda _: type("Usage", (), {"free": 0}))
        bench.stage()
    assert bench.store.apply_completed("run").done == ()
    assert contents(bench.folder) == SOURCES


def test_a_source_stays_if_the_file_that_it_was_added_to_is_open(start):
    bench = start({"all.xlsx": "1", "new.csv": "2", "~$all.xlsx": "Excel"})
    write(bench.work, {"all.xlsx": "12"})
    (bench.work / "new.csv").unlink()
    bench.stage()
    assert bench.store.apply("run").done == ()


def test_an_incomplete_file_can_be_applied_but_removes_nothing_with_it(start):
    bench = merged(start)
    bench.store.hold("run", {"merged.csv": "It may be incomplete."}, "")
    assert bench.store.apply_completed("run").done == ()
    assert bench.store.apply("run").done == ("merged.csv",)
    assert bench.store.apply("run").kept == ()


def test_a_doubted_file_waits_with_its_reason_until_it_is_written_again(start):
    bench = start({})
    write(bench.work, {"a.csv": "1", "b.csv": "2"})
    bench.stage("first")
    bench.store.hold("first", {}, "A warning.")
    bench.refresh()
    write(bench.work, {"b.csv": "2"})
    bench.stage()
    assert bench.store.apply_plain_new("run").done == ("b.csv",)
    assert bench.change("a.csv").reason == "A warning."


def test_only_harmless_kinds_are_applied_unasked(start):
    bench = start({})
    kinds = "library-ms searchConnector-ms theme rdp xlsm inetloc html svg py csv.lnk unheard-of"
    waits = [f"a.{kind}" for kind in kinds.split()] + ["a", "b.app/c.txt"]
    waits += ["a.csv "] * (not WINDOWS)
    harmless = ("a.CSV", "a.docx", "a.png", "v1.2/a.xlsx")
    write(bench.work, {name: name for name in [*waits, *harmless]})
    bench.stage()
    assert bench.store.apply_plain_new("run").done == harmless
    assert all(bench.change(name).reason != "It is new." for name in waits)


def edit_unseen(file, text):
    status = file.stat()
    file.write_text(text)
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(directory, "WINDOWS", True)
    monkeypatch.setattr(versions, "WINDOWS", True)


def test_on_windows_an_edit_that_keeps_size_and_time_is_seen(start, windows):
    bench = start({"a.csv": "1", "b.csv": "2"})
    edit_unseen(bench.folder / "a.csv", "3")
    bench.refresh()
    assert contents(bench.work)["a.csv"] == "3"
    edit_unseen(bench.work / "b.csv", "4")
    assert bench.stage() == {"b.csv": ("changed", "waiting")}


def test_on_a_drive_with_no_change_times_apply_compares_the_content(start, windows, monkeypatch):
    monkeypatch.setattr(change_time, "_change_time", lambda path: 0)
    bench = start({"a.csv": "1"})
    write(bench.work, {"a.csv": "the task's"})
    bench.stage()
    edit_unseen(bench.folder / "a.csv", "3")
    assert bench.store.apply("run").done == ()
    assert contents(bench.folder) == {"a.csv": "3"}
