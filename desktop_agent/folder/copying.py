"""Puts files, links and folders into a working copy."""

import errno
import os
import stat
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import ExitStack

from msgspec import Struct

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.folder.directory import Directory
from desktop_agent.folder.obstacles import why_not_copied
from desktop_agent.folder.versions import DIRECTORY, Stamp, pour, stamp_of

# An empty file with this time holds the place of one that is mounted, wherever code moves it.
STAND_IN: Stamp = (stat.S_IFREG | 0o444, 0, 320_000_000 * 10**9, 0, 0)
# What making a file costs, in the bytes that could be copied in that time.
_FILE_WEIGHT = 100_000
_OPEN_FOLDERS = 16
_OUT_OF_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Original(Struct, frozen=True):
    """What to make a path from: a file under `root`, a link's `target`, or the stamp alone."""

    stamp: Stamp
    root: Directory | None = None
    path: str = ""
    target: str = ""


class Filling:
    """One pass of copying into a working copy, which reports progress and can be stopped."""

    def __init__(
        self, copy: Directory, owner: tuple[int, int] | None, progress: Progress, cancel: Cancel
    ) -> None:
        self._copy = copy
        self._owner = owner
        self._progress = progress
        self._cancel = cancel
        self._done = self._total = 0
        self._told = 0.0
        self._opened = ExitStack()
        self._folders: dict[tuple[Directory, str], Directory] = {}

    def fill(
        self, sources: Mapping[str, Original], placed: Callable[[str, Stamp], object]
    ) -> dict[str, str]:
        """Make each path, and return why any could not be made. Raises if the disk is full."""
        self._total = sum(source.stamp[1] + _FILE_WEIGHT for source in sources.values())
        by_folder = defaultdict(list)
        for path in sources:
            by_folder[path.rpartition("/")[0]].append(path)
        failed: dict[str, str] = {}
        with self._opened:
            for folder in sorted(by_folder):
                if folder in failed:
                    # They would land in the folder whose name differs only in capitals.
                    failed |= dict.fromkeys(by_folder[folder], failed[folder])
                    continue
                for path in by_folder[folder]:
                    self._advance(_FILE_WEIGHT)
                    try:
                        placed(path, self._make(path, sources[path]))
                    except OSError as error:
                        if error.errno in _OUT_OF_ROOM:
                            raise
                        failed[path] = why_not_copied(error)
        return failed

    def _beside(self, root: Directory, path: str) -> tuple[Directory, str]:
        """The directory that holds `path`, opened once for all its files, and the name there."""
        folder, _, name = path.rpartition("/")
        if (root, folder) not in self._folders:
            self._folders[root, folder] = self._opened.enter_context(root.reach(folder))
        return self._folders[root, folder], name

    def _make(self, path: str, source: Original) -> Stamp:
        if len(self._folders) > _OPEN_FOLDERS:
            self._opened.close()
            self._folders.clear()
        directory, name = self._beside(self._copy, path)
        mode = source.stamp[0]
        if stat.S_ISREG(mode):
            return self._make_file(directory, name, source)
        if source.stamp == DIRECTORY:
            os.mkdir(directory.at(name), dir_fd=directory.fd)
        else:
            target = source.target
            if source.root:
                origin, link = self._beside(source.root, source.path)
                target = origin.link_target(link)
            os.symlink(target, directory.at(name), dir_fd=directory.fd)
        if self._owner:
            directory.set_owner(name, *self._owner)
        return stamp_of(directory.lstat(name))

    def _make_file(self, directory: Directory, name: str, source: Original) -> Stamp:
        reader, size = -1, 0
        if source.root:
            origin, original = self._beside(source.root, source.path)
            reader, status = origin.open_file(original)
            size = status.st_size
        try:
            writer = directory.create_file(name, source.stamp[0] & 0o777 | 0o400)
            try:
                return self._pour(reader, writer, size, source, directory, name)
            except BaseException:
                # Half a file would pass for something that the task had made.
                directory.unlink(name)
                raise
        finally:
            if source.root:
                os.close(reader)

    def _pour(
        self, reader: int, writer: int, size: int, source: Original, directory: Directory, name: str
    ) -> Stamp:
        """Fill `writer`, and close it."""
        modified = source.stamp[2]
        try:
            pour(reader, writer, size, self._advance)
            if sys.platform != "win32":
                os.utime(writer, ns=(modified, modified))
                if self._owner:
                    os.fchown(writer, *self._owner)
                return stamp_of(os.fstat(writer))
        finally:
            os.close(writer)
        directory.set_time(name, modified)
        return stamp_of(directory.lstat(name))

    def _advance(self, weight: int) -> None:
        self._done += weight
        if (now := time.monotonic()) - self._told > 0.05:
            self._told = now
            self._progress("Making a working copy", min(self._done / self._total, 1.0))
            self._cancel.check()
