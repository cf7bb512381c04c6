"""A folder, a task on it, and ways to look at both."""

import multiprocessing
import os
import stat
import threading
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from desktop_agent.folder import ChangeStore, Selection, WorkingCopy
from desktop_agent.settings import Places


def write(root, files):
    """Text makes a file, and None a folder."""
    for name, text in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            path.mkdir(exist_ok=True)
        else:
            path.write_text(text)


def contents(root):
    """As `write` takes them, with a link as its target."""

    def content(path):
        if path.is_symlink():
            return Path(os.readlink(path))
        return None if path.is_dir() else path.read_text()

    return {path.relative_to(root).as_posix(): content(path) for path in root.rglob("*")}


def exactly(root):
    """The contents with modes, and with the times of all but folders."""
    found = {}
    for name, content in contents(root).items():
        status = (root / name).lstat()
        modified = None if stat.S_ISDIR(status.st_mode) else status.st_mtime_ns
        found[name] = content, status.st_mode, modified
    return found


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


class Bench:
    def __init__(self, home, files, name="folder", **options):
        self.folder = home / name
        self.folder.mkdir(parents=True, exist_ok=True)
        write(self.folder, files)
        self.places = Places(home / "app", home / "app", home / "cache")
        self.store = ChangeStore(self.places)
        self.task = "task"
        self._options = options
        self.copy = WorkingCopy(self.folder, self.places, **options)

    @property
    def work(self):
        return self.copy.path

    def refresh(self, **selection):
        return self.copy.refresh(Selection(**selection), task=self.task)

    def stage(self, run="run"):
        self.copy.stage(run, self.task)
        return self.listed(run)

    def listed(self, run="run"):
        return {change.path: (change.kind, change.state) for change in self.store.get(run).changes}

    def change(self, path, run="run"):
        return next(change for change in self.store.get(run).changes if change.path == path)

    def close(self):
        """Close the copy, and wait until it is gone."""
        self.copy.close()
        for thread in threading.enumerate():
            if thread.name == "dispose":
                thread.join()

    def reopen(self):
        self.copy.close()
        self.copy = WorkingCopy(self.folder, self.places, **self._options)
        self.store = ChangeStore(self.places)
        return self.refresh()
