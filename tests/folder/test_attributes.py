"""A file keeps its access list, its tags and the mark of a download, through Apply and Undo."""

import errno
import os
import shutil
import stat
import struct
import subprocess
import sys
from pathlib import Path

import pytest

from desktop_agent.folder import Report, attributes
from tests.folder.bench import contents, write
from tests.marks import WINDOWS, only_on_linux, only_on_windows, wine_lacks

ZONE = "[ZoneTransfer]\nZoneId=3\n"
ACCESS, DEFAULT = "system.posix_acl_access", "system.posix_acl_default"


def told(*command):
    return subprocess.check_output(command, text=True)


def linux_list(path):
    """For the owner, one other user, the group, the mask and the rest."""
    entries = [
        (1, 7 if path.is_dir() else 6, -1),
        (2, 4, 1234),
        (4, 0, -1),
        (16, 4, -1),
        (32, 0, -1),
    ]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def mark(path, tag="Red"):
    """By the system's own means."""
    if WINDOWS:
        Path(f"{path}:Zone.Identifier").write_text(ZONE + tag)
        told("icacls", path, "/inheritance:r", "/grant:r", f"{os.getlogin()}:F", "*S-1-5-32-546:R")
    elif sys.platform == "darwin":
        told("xattr", "-w", "com.apple.quarantine", "0081;00000000;Safari;", path)
        told("xattr", "-w", "com.apple.metadata:_kMDItemUserTags", tag, path)
        told("chmod", "+a", "everyone deny chown", path)
    else:
        os.setxattr(path, "user.xdg.tags", tag.encode())
        os.setxattr(path, ACCESS, linux_list(path))


def marks(path):
    if WINDOWS:
        return Path(f"{path}:Zone.Identifier").read_text(), told("icacls", path)
    if sys.platform == "darwin":
        return told("xattr", "-l", path), told("ls", "-led", path).splitlines()[1:]
    return {key: os.getxattr(path, key) for key in os.listxattr(path)}


@wine_lacks("access lists or streams")
def test_what_is_overwritten_or_deleted_and_brought_back_keeps_its_marks(start):
    bench = start({"pay.csv": "1", "staff/old.csv": "2"})
    paths = [bench.folder / name for name in ("pay.csv", "staff/old.csv", "staff")]
    for path in paths:
        mark(path)
    before = [marks(path) for path in paths]
    bench.refresh()
    write(bench.work, {"pay.csv": "3"})
    shutil.rmtree(bench.work / "staff")
    bench.stage()

    assert bench.store.apply("run").kept == ()
    assert (contents(bench.folder), marks(paths[0])) == ({"pay.csv": "3"}, before[0])
    bench.reopen()
    assert bench.store.undo("run").kept == ()
    assert [marks(path) for path in paths] == before


@wine_lacks("access lists or streams")
def test_undo_keeps_what_the_person_marked_after_apply(start):
    bench = start({"pay.csv": "1"})
    write(bench.work, {"pay.csv": "2"})
    bench.stage()
    bench.store.apply("run")
    mark(bench.folder / "pay.csv", "Final")
    marked = marks(bench.folder / "pay.csv")

    assert bench.store.undo("run") == Report(("pay.csv",))
    assert marks(bench.folder / "pay.csv") == marked


@only_on_linux
def test_an_overwritten_file_is_not_opened_to_those_whom_its_folder_admits(start):
    bench = start({"pay.csv": "1"})
    os.setxattr(bench.folder, DEFAULT, linux_list(bench.folder))
    write(bench.work, {"pay.csv": "2", "new.csv": "3"})
    bench.stage()
    bench.store.apply("run")
    assert (marks(bench.folder / "pay.csv"), *marks(bench.folder / "new.csv")) == ({}, ACCESS)


@only_on_linux
def test_a_file_whose_access_list_cannot_be_kept_is_left_as_it_is(start, monkeypatch):
    def refuse(*arguments):
        raise OSError(errno.EPERM, "Not here")

    bench = start({"pay.csv": "1", "tagged.csv": "2"}, refresh=False)
    mark(bench.folder / "pay.csv")
    os.setxattr(bench.folder / "tagged.csv", "user.xdg.tags", b"Red")
    bench.refresh()
    write(bench.work, {"pay.csv": "3", "tagged.csv": "4"})
    bench.stage()
    monkeypatch.setattr(attributes.unix, "setxattr", refuse)

    (kept,) = bench.store.apply("run").kept
    assert "who may open it" in kept.reason
    assert contents(bench.folder) == {"pay.csv": "1", "tagged.csv": "4"}


@only_on_windows
def test_a_hidden_file_stays_hidden(start):
    bench = start({"changed.csv": "1", "deleted.csv": "2"}, refresh=False)
    files = list(bench.folder.iterdir())
    for file in files:
        told("attrib", "+h", file)
    bench.refresh()
    write(bench.work, {"changed.csv": "3"})
    (bench.work / "deleted.csv").unlink()
    bench.stage()
    assert bench.store.apply("run").kept == bench.store.undo("run").kept == ()
    assert all(file.stat().st_file_attributes & stat.FILE_ATTRIBUTE_HIDDEN for file in files)


@only_on_windows
@pytest.mark.parametrize(
    ("entries", "is_own"),
    [
        ("D:AI(A;ID;FA;;;SY)(A;ID;FR;;;BU)", False),
        ("D:AI(A;ID;FA;;;SY)(A;;FR;;;BU)", True),
        ("D:PAI", True),
    ],
)
def test_a_files_own_access_list_is_told_from_an_inherited_one(entries, is_own):
    import win32security

    descriptor = win32security.ConvertStringSecurityDescriptorToSecurityDescriptor(entries, 1)
    assert attributes.windows.is_its_own(bytes(memoryview(descriptor))) is is_own
