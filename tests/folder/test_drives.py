"""Excel, OneDrive, network drives, long paths, and drives that ignore capitals."""

import errno
import os
import shutil
import stat
from contextlib import closing
from pathlib import Path

import pytest

from desktop_agent import storage
from desktop_agent.folder import Report, directory, listing, working_copy
from desktop_agent.folder.directory import Directory
from desktop_agent.long_paths import extended
from tests.folder.bench import contents, write
from tests.marks import needs_links, only_on_linux, only_on_windows, wine_lacks


def windows_error(number, code):
    error = OSError(number, "As Windows puts it")
    error.winerror = code
    return error


def failing(monkeypatch, call, name, errors):
    """Makes a call of `os` raise these errors in turn, when it is about that name."""
    real, errors = getattr(os, call), iter(errors)

    def fail(*arguments, **options):
        if any(str(each).endswith(name) for each in arguments) and (error := next(errors, None)):
            raise error
        return real(*arguments, **options)

    monkeypatch.setattr(os, call, fail)


def held(file, sharing):
    """As Excel holds a file in OneDrive: to read, write and delete it."""
    import win32file

    return closing(win32file.CreateFile(str(file), 0xC0010000, sharing, None, 3, 0, None))


@only_on_windows
def test_a_file_that_excel_has_open_is_read_and_nothing_is_lost_until_it_is_closed(start):
    bench = start({"sales.csv": "1", "old.csv": "2"}, refresh=False)
    with held(bench.folder / "sales.csv", sharing=1):
        assert bench.refresh().left_out == ()
        write(bench.work, {"sales.csv": (bench.work / "sales.csv").read_text() + "2"})
        (bench.work / "old.csv").unlink()
        bench.stage()
        assert "sales.csv is open in Excel" in bench.change("sales.csv").reason
        assert bench.store.apply("run").done == ()
    assert contents(bench.folder) == {"sales.csv": "1", "old.csv": "2"}
    assert bench.store.apply("run").kept == ()
    assert contents(bench.folder) == {"sales.csv": "12"}


@only_on_windows
def test_a_file_that_its_program_lets_nobody_read_is_named(start):
    bench = start({"books.accdb": "1"}, refresh=False)
    with held(bench.folder / "books.accdb", sharing=0):
        (left_out,) = bench.refresh().left_out
    assert left_out.reason == "locked by a program that has it open"
    assert bench.refresh().left_out == ()


def test_a_virus_scanners_look_does_not_stop_apply(start, monkeypatch):
    bench = start({"a.csv": "1"})
    write(bench.work, {"a.csv": "2"})
    bench.stage()
    monkeypatch.setattr(directory, "WINDOWS", True)
    monkeypatch.setattr(storage, "WINDOWS", True)
    failing(monkeypatch, "replace", "a.csv", [windows_error(errno.EACCES, 32)] * 3)
    assert bench.store.apply("run") == Report(("a.csv",))


def test_a_read_only_file_that_cannot_be_replaced_stays_read_only(start, monkeypatch):
    bench = start({"a.csv": "1"})
    write(bench.work, {"a.csv": "2"})
    bench.stage()
    (bench.folder / "a.csv").chmod(0o444)
    monkeypatch.setattr(directory, "WINDOWS", True)
    failing(monkeypatch, "replace", "a.csv", [windows_error(errno.EACCES, 5)] * 100)
    assert bench.store.apply("run", force=True).done == ()
    assert not (bench.folder / "a.csv").stat().st_mode & stat.S_IWRITE


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        ("lstat", windows_error(errno.ENOENT, 53), "drive cannot be reached"),
        ("unlink", OSError(errno.ESTALE, "Stale"), "drive cannot be reached"),
        ("unlink", windows_error(errno.EINVAL, 362), "OneDrive"),
    ],
)
def test_a_delete_that_a_drive_or_onedrive_fails_still_waits(start, call, error, cause):
    bench = start({"a.csv": "1"})
    (bench.work / "a.csv").unlink()
    bench.stage()
    with pytest.MonkeyPatch.context() as patch:
        failing(patch, call, "a.csv", [error] * 100)
        (kept,) = bench.store.apply("run").kept
    assert cause in kept.reason
    assert bench.store.apply("run") == Report(("a.csv",))
    assert contents(bench.folder) == {}


def test_a_drive_that_goes_during_apply_is_not_taken_for_an_empty_one(start, monkeypatch):
    monkeypatch.setattr(directory, "HAS_DESCRIPTORS", False)
    bench = start({"a.csv": "1", "b.csv": "2"})
    for file in bench.work.iterdir():
        file.unlink()
    bench.stage()
    away, unlink = bench.folder.with_name("away"), Directory.unlink

    def then_unplug(self, name):
        unlink(self, name)
        if name == "a.csv":
            bench.folder.rename(away)

    with monkeypatch.context() as patch:
        patch.setattr(Directory, "unlink", then_unplug)
        report = bench.store.apply("run")
    assert [kept.reason for kept in report.kept] == ["Its drive cannot be reached."] * 2
    away.rename(bench.folder)
    assert bench.store.apply("run") == Report(("a.csv", "b.csv"))
    assert contents(bench.folder) == {}
    bench.store.undo("run")
    assert contents(bench.folder) == {"a.csv": "1", "b.csv": "2"}


@needs_links
def test_a_link_that_windows_cannot_read_is_left_out(start, monkeypatch):
    bench = start({"a.csv": "1"}, refresh=False)
    (bench.folder / "from WSL").symlink_to("a.csv")
    failing(monkeypatch, "readlink", "from WSL", [ValueError("not a symbolic link")] * 100)
    assert [each.path for each in bench.refresh().left_out] == ["from WSL"]


def test_a_deep_folder_works_and_a_file_too_deep_for_code_is_named(start, monkeypatch):
    bench = start({}, refresh=False)
    bench.folder = bench.folder / "OneDrive".ljust(230 - len(str(bench.folder)), "x")
    real, long, too_long = Path(extended(bench.folder)), "a" * 100, "b" * 101
    write(real, {long: "1", too_long: "2"})
    monkeypatch.setattr(working_copy, "longest_path", lambda: len(str(bench.work / long)))
    (left_out,) = bench.reopen().left_out
    assert (left_out.path, left_out.reason) == (too_long, listing.TOO_LONG)

    write(bench.work, {long: "3"})
    bench.stage()
    assert bench.store.apply("run") == Report((long,))
    assert contents(real) == {long: "3", too_long: "2"}
    assert bench.store.undo("run") == Report((long,))
    assert contents(real) == {long: "1", too_long: "2"}


@only_on_windows
def test_a_shared_folder_has_a_long_form_too():
    assert extended("//server/finance/2025") == r"\\?\UNC\server\finance\2025"
    assert extended(extended("C:/a/../b")) == r"\\?\C:\b"


@wine_lacks("renaming that changes only capitals")
def test_a_file_that_is_respelt_and_edited_is_one_change(start, ignoring_case):
    bench = start({"a.csv": "old"})
    ignoring_case(bench.folder)
    (bench.work / "a.csv").unlink()
    write(bench.work, {"A.csv": "edited"})
    assert bench.stage() == {"A.csv": ("changed", "waiting")}
    assert [file.read_text() for file in bench.store.versions("run", "A.csv")] == ["old", "edited"]
    bench.reopen()
    assert contents(bench.work) == {"A.csv": "edited"}

    assert bench.store.apply("run") == Report(("A.csv",))
    assert contents(bench.folder) == {"A.csv": "edited"}
    assert bench.store.undo("run") == Report(("A.csv",))
    assert contents(bench.folder) == {"a.csv": "old"}


@wine_lacks("renaming that changes only capitals")
@pytest.mark.parametrize("ignores_case", [True, False])
def test_a_folder_that_is_respelt_is_renamed_and_never_lost(start, ignoring_case, ignores_case):
    bench = start({"empty": None, "data/a.csv": "1", "data/in/b.csv": "2"})
    before = contents(bench.folder)
    if ignores_case:
        ignoring_case(bench.folder)
    for name in ("empty", "data"):
        (bench.work / name).rename(bench.work / name.title())
    write(bench.work, {"Data/a.csv": "edited", "Data/new.csv": "3"})
    after = contents(bench.work)
    bench.stage()
    bench.reopen()
    assert contents(bench.work) == after

    assert bench.store.apply("run").kept == ()
    assert (contents(bench.folder), bench.store.statuses()) == (after, {})
    assert bench.store.undo("run").kept == ()
    assert contents(bench.folder) == before


@only_on_linux
def test_of_two_new_names_that_the_drive_takes_for_one_the_second_waits(start, ignoring_case):
    bench = start({})
    ignoring_case(bench.folder)
    write(bench.work, {"ACME.csv": "1", "Acme.csv": "2"})
    bench.stage()
    (kept,) = bench.store.apply_plain_new("run").kept
    assert kept.reason == bench.change("Acme.csv").reason
    assert kept.reason == "The folder has ACME.csv, and its drive takes that for the same name."
    assert contents(bench.folder) == {"ACME.csv": "1"}


@only_on_linux
def test_names_that_the_working_copy_takes_for_one_are_not_mixed(start, ignoring_case):
    files = {"Data/a.csv": "1", "data/b.csv": "2"}
    bench = start(files, refresh=False)
    ignoring_case(bench.work)
    found = bench.refresh()
    (given,) = (entry.path for entry in found.files)
    assert contents(bench.work) == {given[:4]: None, given: files[given]}
    assert {"capitals" in each.reason for each in found.left_out} == {True}

    shutil.rmtree(bench.work / given[:4])
    assert bench.stage() == {given: ("deleted", "waiting")}
