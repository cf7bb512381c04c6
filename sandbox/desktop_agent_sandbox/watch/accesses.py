"""Asking Linux which files were read, which covers DuckDB, other native code and child processes.

inotify needs a watch on each folder, not on each file, and the watches last from step to step.
Without it, or past its limits, fewer reads are seen and nothing fails.
"""

import ctypes
import os
import re
import struct
import sys
import weakref
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_ACCESS = 0x1
_MOVED_TO = 0x80
_CREATE = 0x100
_OVERFLOW = 0x4000
_IS_FOLDER = 0x40000000
_EVENT = struct.Struct("iIII")

# Watches come from an allowance that the person's other programs share.
_MAX_FOLDERS = 4000
CODE_SUFFIXES = (".py", ".pyc", ".sh")
_COMPARED_BYTES = 65536


class _Queue:
    """One kind of event, for paths that are given relative to the root."""

    def __init__(self, root: Path, mask: int) -> None:
        self.paths: dict[int, str] = {}
        self._root = root
        self._mask = mask
        self._descriptor = -1
        if sys.platform == "linux":
            self._libc = ctypes.CDLL(None)
            self._descriptor = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        if self._descriptor >= 0:
            # A user may have only so many queues. At exit the system closes them itself.
            weakref.finalize(self, os.close, self._descriptor).atexit = False

    def watch(self, path: str) -> bool:
        if self._descriptor < 0:
            return False
        name = os.fsencode(self._root / path)
        number: int = self._libc.inotify_add_watch(self._descriptor, name, self._mask)
        if number >= 0:
            self.paths[number] = path
        return number >= 0

    def drain(self) -> bytes:
        chunks = []
        with suppress(OSError):
            while chunk := os.read(self._descriptor, 65536):
                chunks.append(chunk)
        return b"".join(chunks)

    def events(self) -> Iterator[tuple[int, str]]:
        data, offset = self.drain(), 0
        while offset < len(data):
            number, mask, _, length = _EVENT.unpack_from(data, offset)
            offset += _EVENT.size + length
            name = os.fsdecode(data[offset - length : offset].rstrip(b"\0"))
            yield mask, "/".join(filter(None, (self.paths.get(number), name)))


class Accesses:
    def __init__(self, root: Path) -> None:
        self._root = root
        # Apart, so that the host's reads between steps can be thrown away unparsed.
        self._reads = _Queue(root, _ACCESS)
        self._arrivals = _Queue(root, _CREATE | _MOVED_TO)
        self._watch_tree("")
        for path in _mounted_inside(root):
            self._reads.watch(path)

    def reset(self) -> None:
        self._new_files()
        self._reads.drain()

    def files_read(self) -> list[str]:
        """Since `reset`, leaving out code, the step's own new files, and what it only copied."""
        new = self._new_files()
        read = dict.fromkeys(
            path
            for mask, path in self._reads.events()
            if mask == _ACCESS and path not in new and not path.endswith(CODE_SUFFIXES)
        )
        by_size = defaultdict(list)
        for path in new if read else ():
            by_size[self._size(path)].append(path)
        starts = {
            (size, self._start(path))
            for size in (by_size.keys() & map(self._size, read) if new else ())
            for path in by_size[size]
        }
        return [
            os.fsencode(path).decode(errors="replace")
            for path in read
            if not starts or (self._size(path), self._start(path)) not in starts
        ]

    def _new_files(self) -> set[str]:
        """Also starts to watch the folders that have arrived."""
        new: set[str] = set()
        for mask, path in self._arrivals.events():
            if mask & _OVERFLOW:
                self._watch_tree("")
            elif mask & _IS_FOLDER:
                files = self._watch_tree(path)
                new.update(files if mask & _CREATE else ())
            elif mask & _CREATE:
                new.add(path)
        return new

    def _watch_tree(self, top: str) -> list[str]:
        """Watches the shallowest folders first, and returns the files in them."""
        files: list[str] = []
        waiting = deque([top])
        while waiting and len(self._reads.paths) < _MAX_FOLDERS:
            folder = waiting.popleft()
            if self._arrivals.watch(folder) and self._reads.watch(folder):
                prefix = folder and folder + "/"
                with suppress(OSError), os.scandir(self._root / folder) as entries:
                    for entry in entries:
                        kind = waiting if entry.is_dir(follow_symlinks=False) else files
                        kind.append(prefix + entry.name)
        return files

    def _size(self, path: str) -> int:
        try:
            return (self._root / path).stat().st_size
        except OSError:
            return -1

    def _start(self, path: str) -> int | None:
        with suppress(OSError):
            # Opening a named pipe would wait for ever.
            if (self._root / path).is_file():
                with open(self._root / path, "rb") as file:
                    return hash(file.read(_COMPARED_BYTES))
        return None


def _mounted_inside(root: Path) -> list[str]:
    """Very large files are mounted one by one, and their folder's watch does not cover them."""
    try:
        mounts = Path("/proc/self/mounts").read_bytes().splitlines()
    except OSError:
        return []
    prefix = os.path.join(os.path.realpath(root), "")
    points = (
        os.fsdecode(re.sub(rb"\\(\d{3})", lambda code: bytes([int(code[1], 8)]), line.split()[1]))
        for line in mounts
    )
    return [point.removeprefix(prefix) for point in points if point.startswith(prefix)]
