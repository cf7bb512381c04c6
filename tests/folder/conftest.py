import ctypes
import os
import sys

import pytest

from desktop_agent.folder import directory
from desktop_agent.folder.directory import Directory
from tests.folder.bench import Bench
from tests.marks import WINE


@pytest.fixture(autouse=WINE)
def times_that_leave_flags_alone(monkeypatch):
    """Wine, unlike Windows, clears a file's read-only and hidden flags as it sets its time."""
    utime = os.utime

    def set_time(path, *arguments, **options):
        flags = os.stat(path).st_file_attributes
        utime(path, *arguments, **options)
        ctypes.windll.kernel32.SetFileAttributesW(str(path), flags)

    monkeypatch.setattr(os, "utime", set_time)


@pytest.fixture(params=["by descriptor"] * directory.HAS_DESCRIPTORS + ["by path"])
def start(request, tmp_path, monkeypatch):
    """Makes a folder and its working copy. Windows goes by path, so each test runs both ways."""
    monkeypatch.setattr(directory, "HAS_DESCRIPTORS", request.param == "by descriptor")
    benches = []

    def start(files, task="task", refresh=True, **options):
        bench = Bench(tmp_path, files, **options)
        bench.task = task
        benches.append(bench)
        if refresh:
            bench.refresh()
        return bench

    yield start
    for bench in benches:
        bench.close()


@pytest.fixture
def ignoring_case(monkeypatch):
    """Makes each name under a folder lead to what has it in any case, as on Windows and macOS."""
    at, real_enter, rename = Directory.at, Directory.enter, Directory.rename

    def start(folder):
        def find(self, name):
            names = self.names() if self.path.startswith(str(folder)) else []
            return at(self, next((n for n in names if n.lower() == name.lower()), name))

        def enter(self, name):
            return real_enter(self, os.path.basename(find(self, name)))

        def respell(self, name, target, new_name):
            rename(self, name, target, new_name)
            if name.lower() == new_name.lower():
                paths = find(target, name), at(target, new_name)
                os.rename(*paths, src_dir_fd=target.fd, dst_dir_fd=target.fd)

        if sys.platform == "linux":
            for name, stand_in in {"at": find, "enter": enter, "rename": respell}.items():
                monkeypatch.setattr(Directory, name, stand_in)

    return start
