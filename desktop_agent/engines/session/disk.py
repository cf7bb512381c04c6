"""The disk limit, held without quotas, which need root."""

import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

# Never less than this is left free for everything else on the computer.
RESERVE_BYTES = 500 << 20
# File systems date files by a coarser clock.
CLOCK_SLACK_SECONDS = 0.02


class DiskWatch:
    """A watch on how much a sandbox has written.

    Free space is cheap to read, but other programs change it too. So it only raises a suspicion,
    which a count of the files that changed since the first step then settles.
    """

    def __init__(self, limit_bytes: int) -> None:
        self._limit = limit_bytes
        self._folders: Sequence[Path] = ()
        self._since: float | None = None
        self._counted = 0
        self._suspected = 0
        self._free: list[int] = []
        self._next_count = 0.0

    def begin_step(self, folders: Sequence[Path]) -> None:
        self._since = self._since or time.time() - CLOCK_SLACK_SECONDS
        self._folders = folders
        self._free = self._free_bytes()
        # What an earlier step wrote before it could be ended is not held against this one.
        if self._counted > self._limit or min(self._free) < RESERVE_BYTES:
            self._counted, self._suspected = self._count(), 0

    def is_exceeded(self) -> bool:
        """Whether the sandbox is past its limit and has grown. It may always read and delete."""
        before, self._free = self._free, self._free_bytes()
        taken = max(old - new for old, new in zip(before, self._free, strict=True))
        self._suspected += max(taken, 0)
        no_room = min(self._free) < RESERVE_BYTES
        suspicious = self._suspected and (no_room or self._counted + self._suspected > self._limit)
        if not suspicious or time.monotonic() < self._next_count:
            return False
        started, earlier = time.monotonic(), self._counted
        self._counted, self._suspected = self._count(), 0
        # Counting a large folder must not take all of the time.
        self._next_count = time.monotonic() + 2 * (time.monotonic() - started)
        return self._counted > earlier and (no_room or self._counted > self._limit)

    def _count(self) -> int:
        return sum(size for folder in self._folders for size in self._changed_sizes(folder))

    def _free_bytes(self) -> list[int]:
        free = []
        for folder in self._folders:
            try:
                free.append(shutil.disk_usage(folder).free)
            except OSError:
                free.append(RESERVE_BYTES)
        return free

    def _changed_sizes(self, top: Path) -> Iterator[int]:
        folders = [str(top)]
        while folders:
            with suppress(OSError), os.scandir(folders.pop()) as entries:
                for entry in entries:
                    with suppress(OSError):
                        status = entry.stat(follow_symlinks=False)
                        if entry.is_dir(follow_symlinks=False):
                            folders.append(entry.path)
                        if max(status.st_ctime, status.st_mtime) >= (self._since or 0):
                            blocks = getattr(status, "st_blocks", None)
                            yield status.st_size if blocks is None else blocks * 512
