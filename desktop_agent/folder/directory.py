"""Access to a tree of files that never follows a link and never blocks on a pipe.

Where the system allows, each step is taken from an open descriptor, so code that swaps a
directory for a link at the wrong moment gains nothing. Windows has to look, then step.
"""

import errno
import os
import re
import stat
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Self

from desktop_agent.folder.obstacles import is_drive_gone
from desktop_agent.folder.windows.change_time import with_change_time
from desktop_agent.long_paths import extended
from desktop_agent.storage import WINDOWS, patiently

if sys.platform == "win32":
    from desktop_agent.folder.windows import handles

HAS_DESCRIPTORS = os.open in os.supports_dir_fd
MAX_DEPTH = 100

_NO_FOLLOW = getattr(os, "O_NOFOLLOW", 0)
_BINARY = getattr(os, "O_BINARY", 0)
_AS_DIRECTORY = os.O_RDONLY | getattr(os, "O_DIRECTORY", 0) | _NO_FOLLOW
_AS_FILE = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | _NO_FOLLOW
_AS_NEW_FILE = os.O_RDWR | os.O_CREAT | os.O_EXCL | _BINARY
# Set in the tag of links and junctions, and not in that of cloud files.
_NAME_SURROGATE = 0x20000000
_NOT_ON_WINDOWS = (
    r'(?is).*[<>:"\\|?*\x00-\x1f].*|.*[. ]|(con|prn|aux|nul|(com|lpt)[1-9¹²³]) *(\..*)?'
)

Stats = dict[str, os.stat_result]


def is_link(status: os.stat_result) -> bool:
    return stat.S_ISLNK(status.st_mode) or (
        WINDOWS and bool(getattr(status, "st_reparse_tag", 0) & _NAME_SURROGATE)
    )


def is_directory(status: os.stat_result) -> bool:
    return stat.S_ISDIR(status.st_mode) and not is_link(status)


def ancestors(path: str) -> Iterator[str]:
    """The folders that hold `path`, nearest first."""
    while path := path.rpartition("/")[0]:
        yield path


class Directory:
    """An open directory. In one that is `ours`, permissions that lock us out are put back."""

    def __init__(self, path: str, fd: int | None, ours: bool) -> None:
        self.path = path
        self.fd = fd
        self._extended = extended(path)
        self._ours = ours

    @classmethod
    def open(cls, root: Path | str, ours: bool = False) -> Self:
        if ours and not os.access(root, os.R_OK | os.W_OK | os.X_OK):
            os.chmod(root, 0o755)
        if not HAS_DESCRIPTORS:
            os.scandir(extended(root)).close()
        return cls(str(root), os.open(root, _AS_DIRECTORY) if HAS_DESCRIPTORS else None, ours)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        if self.fd is not None:
            os.close(self.fd)

    def at(self, name: str) -> str:
        """What to call `name` in a system call that is given `dir_fd=self.fd`."""
        if name == ".." or (WINDOWS and re.fullmatch(_NOT_ON_WINDOWS, name)):
            raise OSError(errno.EINVAL, "This system does not allow that name", name)
        return name if self.fd is not None else self._path_of(name)

    def _path_of(self, name: str) -> str:
        return os.path.join(self._extended, name)

    def lstat(self, name: str) -> os.stat_result:
        return self._completed(name, os.lstat(self.at(name), dir_fd=self.fd))

    def _completed(self, name: str, status: os.stat_result) -> os.stat_result:
        return with_change_time(status, self._path_of(name)) if WINDOWS else status

    def status(self, name: str) -> os.stat_result | None:
        try:
            return self.lstat(name)
        except FileNotFoundError as error:
            if is_drive_gone(error):
                raise
            return None

    def check_reachable(self) -> None:
        """Raise if its drive has gone, since everything on it then seems to be missing."""
        if self.fd is None and not os.path.isdir(self._extended):
            raise OSError(errno.ENODEV, "Its drive cannot be reached", self.path)

    def enter(self, name: str) -> "Directory":
        path = os.path.join(self.path, name)
        if self._ours or self.fd is None:
            status = os.lstat(self.at(name), dir_fd=self.fd)
            if not is_directory(status):
                raise NotADirectoryError(errno.ENOTDIR, "Not a folder", name)
            if self._ours and status.st_mode & 0o700 != 0o700:
                self.set_mode(name, 0o755)
        fd = None if self.fd is None else os.open(self.at(name), _AS_DIRECTORY, dir_fd=self.fd)
        return Directory(path, fd, self._ours)

    def reach(self, path: str, make: bool = False) -> "Directory":
        """Open the directory at a relative path, which may be empty."""
        here = Directory(self.path, None if self.fd is None else os.dup(self.fd), self._ours)
        for name in filter(None, path.split("/")):
            with here as parent:
                if make and parent.status(name) is None:
                    os.mkdir(parent.at(name), dir_fd=parent.fd)
                    if self._ours:
                        parent.set_mode(name, 0o755)
                here = parent.enter(name)
        return here

    @contextmanager
    def beside(self, path: str, make: bool = False) -> Iterator[tuple["Directory", str]]:
        """The directory that holds `path`, and its name there."""
        parent, _, name = path.rpartition("/")
        with self.reach(parent, make) as directory:
            yield directory, name

    def names(self) -> list[str]:
        return os.listdir(self._extended if self.fd is None else self.fd)

    def entries(self, most: int | None = None) -> Stats:
        found = {}
        with os.scandir(self._extended if self.fd is None else self.fd) as listing:
            for entry in islice(listing, most):
                try:
                    status = entry.stat(follow_symlinks=False)
                    found[entry.name] = self._completed(entry.name, status)
                except FileNotFoundError:
                    continue
        return found

    def walk(
        self, most: int, unreadable: Callable[[str], object], prefix: str = ""
    ) -> Iterator[tuple[str, "Directory", Stats]]:
        """Each directory's path with a final slash, itself, and up to `most` of its entries.

        Remove an entry to keep the walk out of it.
        """
        entries = self.entries(most)
        yield prefix, self, entries
        for name in [name for name, status in entries.items() if stat.S_ISDIR(status.st_mode)]:
            if is_link(entries[name]):
                continue
            try:
                if prefix.count("/") >= MAX_DEPTH:
                    raise OSError(errno.ENAMETOOLONG, "Nested too deeply")
                with self.enter(name) as child:
                    yield from child.walk(most, unreadable, f"{prefix}{name}/")
            except OSError:
                unreadable(prefix + name)

    def open_file(self, name: str) -> tuple[int, os.stat_result]:
        if self.fd is None and is_link(os.lstat(self.at(name))):
            raise OSError(errno.ELOOP, "Not an ordinary file", name)
        try:
            fd = self._open_to_read(name)
        except PermissionError:
            if not self._ours:
                raise
            self.set_mode(name, os.lstat(self.at(name), dir_fd=self.fd).st_mode & 0o777 | 0o400)
            fd = self._open_to_read(name)
        status = os.fstat(fd)
        if not stat.S_ISREG(status.st_mode):
            os.close(fd)
            raise OSError(errno.EINVAL, "Not an ordinary file", name)
        return fd, status

    def _open_to_read(self, name: str) -> int:
        if sys.platform == "win32":
            return handles.open_to_read(self.at(name))
        return os.open(self.at(name), _AS_FILE, dir_fd=self.fd)

    def check_replaceable(self, name: str) -> None:
        """Raise if Windows would refuse, as it does while Excel has the file open."""
        if sys.platform == "win32":
            with handles.opened(self.at(name), handles.DELETE):
                pass

    def create_file(self, name: str, mode: int) -> int:
        return os.open(self.at(name), _AS_NEW_FILE, mode, dir_fd=self.fd)

    def link_target(self, name: str) -> str:
        try:
            return os.readlink(self.at(name), dir_fd=self.fd)
        except ValueError as error:
            # Windows has kinds of link that Python cannot read, such as WSL's.
            raise OSError(errno.EINVAL, "It is a link that cannot be read", name) from error

    def set_mode(self, name: str, mode: int) -> None:
        # Some file systems have no modes.
        with suppress(OSError):
            if sys.platform == "linux":
                # Older C libraries cannot be told not to follow a link.
                fd = os.open(self.at(name), os.O_PATH | _NO_FOLLOW, dir_fd=self.fd)
                try:
                    if not is_link(os.fstat(fd)):
                        os.chmod(f"/proc/self/fd/{fd}", mode)
                finally:
                    os.close(fd)
            else:
                os.chmod(self.at(name), mode, dir_fd=self.fd, follow_symlinks=self.fd is None)

    def set_time(self, name: str, modified_ns: int) -> None:
        with suppress(OSError):
            times = (modified_ns, modified_ns)
            os.utime(self.at(name), ns=times, dir_fd=self.fd, follow_symlinks=self.fd is None)

    def set_owner(self, name: str, user: int, group: int) -> None:
        if sys.platform != "win32":
            # Anyone but root can give a file only to a group of their own.
            for attempt in (user, -1):
                with suppress(OSError):
                    os.chown(self.at(name), attempt, group, dir_fd=self.fd, follow_symlinks=False)
                    return

    def rename(self, name: str, target: "Directory", new_name: str) -> None:
        paths = self.at(name), target.at(new_name)
        target._remove(
            new_name, lambda: os.replace(*paths, src_dir_fd=self.fd, dst_dir_fd=target.fd)
        )

    def unlink(self, name: str) -> None:
        self._remove(name, lambda: os.unlink(self.at(name), dir_fd=self.fd))

    def rmdir(self, name: str) -> None:
        self._remove(name, lambda: os.rmdir(self.at(name), dir_fd=self.fd))

    def _remove(self, name: str, act: Callable[[], None]) -> None:
        """Windows removes nothing that is read-only, as OneDrive's folders are."""
        try:
            act()
        except PermissionError:
            if not WINDOWS:
                raise
            status = self.status(name)
            with ExitStack() as on_failure:
                if status and not is_link(status) and not status.st_mode & stat.S_IWRITE:
                    self.set_mode(name, status.st_mode | stat.S_IWRITE)
                    on_failure.callback(self.set_mode, name, status.st_mode)
                patiently(act)
                on_failure.pop_all()

    def flush(self) -> None:
        if self.fd is not None:
            # Network drives may refuse, and then nothing more can be done.
            with suppress(OSError):
                os.fsync(self.fd)

    def erase(self, name: str, check: Callable[[], object] = lambda: None) -> None:
        """Delete `name` and all in it. `check` is called often, and may raise to give up."""
        status = self.status(name)
        if status is None:
            return
        if not is_directory(status):
            self.unlink(name)
            return
        with self.enter(name) as top:
            # Subfolders are hoisted, not descended into, so no depth is too great.
            while entries := top.entries():
                for child, status in entries.items():
                    check()
                    if is_directory(status):
                        with top.enter(child) as inner:
                            inner._empty_into(top, check)
                        top.rmdir(child)
                    else:
                        top.unlink(child)
        self.rmdir(name)

    def _empty_into(self, top: "Directory", check: Callable[[], object]) -> None:
        for name, status in self.entries().items():
            check()
            if is_directory(status):
                self.set_mode(name, 0o700)
                self.rename(name, top, uuid.uuid4().hex)
            else:
                self.unlink(name)
