"""The paths in a job, for a sandbox that mounts nothing and finds files where they really are."""

import os
import shutil
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import asdict, replace

from desktop_agent.engines.contract import FOLDER, Mount
from desktop_agent.long_paths import extended
from desktop_agent.problems import Problem
from desktop_agent_sandbox.protocol.tables import DATA_SUFFIXES

T = TypeVar("T")

# The reader of tables consults the nearest files on what one leaves open, such as its dates' order.
NEIGHBOURS, NEIGHBOUR_BYTES = 24, 8 << 20


class Relocation:
    """With `copies`, the sandbox is given no read-only folder, but copies of what a job names."""

    def __init__(self, mounts: Sequence[Mount], copies: Path | None) -> None:
        self._originals = {mount.target: mount.source for mount in mounts}
        self._copied: set[Path] = set()
        self._needed: set[Path] = set()
        self.mounts = [
            mount if mount.writable or not copies else replace(mount, source=copies / str(number))
            for number, mount in enumerate(mounts)
        ]
        for mount in self.mounts:
            if mount.source != self._originals[mount.target]:
                mount.source.mkdir(parents=True)

    def of(self, job: T) -> T:
        """The job with real paths. Raises `Problem` if a file cannot be copied."""
        self._needed = set()
        moved: T = self._moved(job)
        for copy in self._copied - self._needed:
            with suppress(OSError):
                os.unlink(extended(copy))
                self._copied.remove(copy)
        return moved

    def _moved(self, value: Any) -> Any:
        match value:
            case str():
                return self._path(value)
            case list() | tuple():
                return type(value)(map(self._moved, value))
            case dict():
                return {key: self._moved(item) for key, item in value.items()}
            case Struct():
                return replace(value, **self._moved(asdict(value)))
        return value

    def _path(self, text: str) -> str:
        """Any text may be a path: under a mount's target, or relative to the folder."""
        is_relative = not text.startswith("/")
        for mount in self.mounts:
            if text.startswith(f"{mount.target}/") or (is_relative and mount.target == FOLDER):
                inside = text if is_relative else text.removeprefix(f"{mount.target}/")
                original, given = self._originals[mount.target] / inside, mount.source / inside
                if original != given and os.path.isfile(extended(original)):
                    self._copy(original, given)
                    for name in _beside(original) if is_relative else ():
                        with suppress(Problem):
                            self._copy(original.with_name(name), given.with_name(name))
                return text if is_relative else str(given)
        return text

    def _copy(self, original: Path, copy: Path) -> None:
        if copy in self._needed:
            return
        try:
            status = os.stat(extended(original))
            os.makedirs(extended(copy.parent), exist_ok=True)
            self._copied.add(copy)
            if _version(copy) != (status.st_size, status.st_mtime_ns):
                shutil.copyfile(extended(original), extended(copy))
                os.utime(extended(copy), ns=(status.st_atime_ns, status.st_mtime_ns))
            self._needed.add(copy)
        except OSError as error:
            raise Problem(
                f"{original.name} could not be copied for viewing: {error.strerror}.",
                "Close it in any program that has it open, and check that the disk has room.",
            ) from error


def _version(file: Path) -> tuple[int, int] | None:
    with suppress(FileNotFoundError):
        status = os.stat(extended(file))
        return status.st_size, status.st_mtime_ns
    return None


def _beside(file: Path) -> list[str]:
    """The names of the files that reading this one can take in: its journal and its neighbours."""
    suffixes = DATA_SUFFIXES | {file.suffix.lower()}
    with suppress(OSError), os.scandir(extended(file.parent)) as entries:
        files = {entry.name: entry for entry in entries if entry.is_file(follow_symlinks=False)}
        names = sorted(name for name in files if os.path.splitext(name)[1].lower() in suffixes)
        at = bisect_left(names, file.name)
        near = names[max(at - NEIGHBOURS, 0) : at + NEIGHBOURS + 1]
        small = [name for name in near if files[name].stat().st_size < NEIGHBOUR_BYTES]
        return [*small, *files.keys() & {f"{file.name}-wal", f"{file.name}.wal"}]
    return []
