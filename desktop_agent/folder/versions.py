"""What is at a path at one moment, and how to compare and copy it."""

import errno
import hashlib
import os
import stat
import sys
import time
from collections.abc import Callable, Iterable
from typing import Literal

from msgspec import Struct

from desktop_agent.folder.directory import Directory, is_link
from desktop_agent.folder.obstacles import is_drive_gone
from desktop_agent.folder.special_files import is_placeholder
from desktop_agent.storage import WINDOWS

Stamp = tuple[int, int, int, int, int]
"""Mode, size, modification time, change time and inode: if these are equal, so is the content.

The change time is 0 on a drive that keeps none, and then the rest prove nothing.
"""

DIRECTORY: Stamp = (stat.S_IFDIR, 0, 0, 0, 0)
_SECOND = 1_000_000_000
_CHUNK = 1 << 20
_KERNEL_CHUNK = 32 << 20


def stamp_of(status: os.stat_result) -> Stamp:
    mode = status.st_mode
    if WINDOWS and (is_link(status) or not stat.S_ISDIR(mode)):
        # Its calls disagree about the inode. A rename moves the change time, which does as well.
        mode = stat.S_IFLNK if is_link(status) else mode & ~0o111
        return mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns, 0
    if stat.S_ISDIR(mode):
        return DIRECTORY
    return mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def settle(stamps: Iterable[Stamp]) -> None:
    """Wait until a further write to any of these files would be given a later time."""
    now = time.time_ns()
    newest = max((t for stamp in stamps if (t := stamp[3] or stamp[2]) <= now), default=0)
    # FAT counts in steps of two seconds, and the others in ticks of the system's clock.
    tick = 2 * _SECOND if newest % _SECOND == 0 else _SECOND // 60
    time.sleep(max(newest + tick - now, 0) / _SECOND)


class Version(Struct, frozen=True, omit_defaults=True):
    """What is at a path at one moment."""

    # "other" is whatever must not be touched: a device, a pipe, a cloud placeholder.
    kind: Literal["file", "directory", "link", "other"]
    stamp: Stamp
    # A file's SHA-256 or a link's target. Empty where it is not known.
    content: str = ""
    mode: int = 0
    modified_ns: int = 0
    owner: tuple[int, int] = (-1, -1)
    # Where the bytes are kept, under the task's part of the store.
    kept: str = ""
    # Its access list, tags and the like. Only a backup has them.
    attributes: dict[str, bytes] | None = None

    @property
    def size(self) -> int:
        return self.stamp[1]

    @property
    def executable(self) -> bool:
        return self.kind == "file" and bool(self.mode & 0o100)

    @classmethod
    def unread(cls, stamp: Stamp) -> "Version":
        mode = stamp[0]
        kind: Literal["file", "directory", "link", "other"] = "other"
        if stat.S_ISREG(mode):
            kind = "file"
        elif stat.S_ISDIR(mode):
            kind = "directory"
        elif stat.S_ISLNK(mode):
            kind = "link"
        return cls(kind, stamp, mode=stat.S_IMODE(mode), modified_ns=stamp[2])


def is_folder(version: Version | None) -> bool:
    return version is not None and version.kind == "directory"


def same(one: Version | None, other: Version | None) -> bool:
    if one is None or other is None:
        return one is other
    if one.kind != other.kind or one.kind == "other":
        return False
    if one.content and other.content:
        return one.content == other.content and one.executable == other.executable
    return one.stamp == other.stamp


def look(root: Directory, path: str, *like: Version | None, read: bool = False) -> Version | None:
    """What is at `path` now. A file is read only if asked, or to tell it from one in `like`."""
    try:
        with root.beside(path) as (directory, name):
            if status := directory.status(name):
                return _describe(directory, name, status, [v for v in like if v], read)
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP) or is_drive_gone(error):
            raise
    root.check_reachable()
    return None


def _describe(
    directory: Directory, name: str, status: os.stat_result, like: list[Version], read: bool
) -> Version:
    stamp = stamp_of(status)
    kind, content = Version.unread(stamp).kind, ""
    if kind == "link":
        content = directory.link_target(name)
    elif kind == "file" and is_placeholder(directory, name, status):
        kind = "other"
    elif kind == "file":
        if stamp[3]:
            content = next((v.content for v in like if v.stamp == stamp and v.content), "")
        if not content and (read or any(v.content and v.size == stamp[1] for v in like)):
            content = digest(directory, name, stamp[1])
    mode = stat.S_IMODE(status.st_mode if kind == "directory" else stamp[0])
    return Version(kind, stamp, content, mode, status.st_mtime_ns, (status.st_uid, status.st_gid))


def digest(directory: Directory, name: str, size: int) -> str:
    fd, _ = directory.open_file(name)
    try:
        return pour_and_digest(fd, None, size)
    finally:
        os.close(fd)


def pour_and_digest(source: int, target: int | None, size: int) -> str:
    """The SHA-256 of the very bytes that were passed on. A file that grows is cut at `size`."""
    sha256 = hashlib.sha256()
    while size > 0 and (chunk := os.read(source, min(size, _CHUNK))):
        sha256.update(chunk)
        size -= len(chunk)
        if target is not None:
            _write(target, chunk)
    return sha256.hexdigest()


def pour(source: int, target: int, size: int, advance: Callable[[int], object]) -> None:
    """Copy as fast as the system can: Btrfs and XFS share the blocks in place of copying them."""
    if sys.platform == "linux":
        try:
            while size > 0 and (n := os.copy_file_range(source, target, min(size, _KERNEL_CHUNK))):
                size -= n
                advance(n)
        except (OSError, AttributeError):
            # It refuses between some file systems. The plain way goes on from where it stopped.
            pass
    while size > 0 and (chunk := os.read(source, min(size, _CHUNK))):
        _write(target, chunk)
        size -= len(chunk)
        advance(len(chunk))


def _write(fd: int, chunk: bytes) -> None:
    rest = memoryview(chunk)
    while rest:
        rest = rest[os.write(fd, rest) :]
