"""What a sandbox works in: a copy of the folder or, on request, the folder itself."""

import stat
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from desktop_agent.cancel import Cancel, Progress, no_progress
from desktop_agent.events import FileChange
from desktop_agent.folder.directory import Directory
from desktop_agent.folder.listing import Survey, as_listing
from desktop_agent.folder.records import EVERYTHING, ChangeSet, Listing, Selection
from desktop_agent.folder.versions import Stamp, digest
from desktop_agent.problems import Problem
from desktop_agent.settings import Places

# How much of a step's output is hashed. Past it, a step would wait on its largest file.
_HASHED_BYTES = 32 << 20


class TaskFolder(Protocol):
    """The folder that a task's code works in."""

    @property
    def path(self) -> Path:
        """What the sandbox mounts as its current directory. It never changes."""

    def refresh(
        self,
        selection: Selection = EVERYTHING,
        progress: Progress = no_progress,
        cancel: Cancel | None = None,
        task: str = "",
    ) -> Listing:
        """Bring it up to date before a run, with the waiting changes of `task` laid over it."""

    def step_changes(self) -> tuple[FileChange, ...]:
        """What happened to files since the last call, or the last refresh."""

    def stage(self, run: str, task: str) -> ChangeSet:
        """Record a run's changes for review, however it ended."""

    def close(self) -> None: ...


class DirectFolder:
    """The real folder. Code can reach all of it: what is left out is only not listed."""

    def __init__(self, folder: Path, places: Places) -> None:
        self.path = folder.resolve()
        self._places = places
        self._last: Survey | None = None

    def refresh(
        self,
        selection: Selection = EVERYTHING,
        progress: Progress = no_progress,
        cancel: Cancel | None = None,
        task: str = "",
    ) -> Listing:
        progress("Looking through the folder", None)
        cancel = cancel or Cancel()
        survey = self._last = Survey(self.path, self._places, EVERYTHING, cancel)
        if selection != EVERYTHING:
            survey = Survey(self.path, self._places, selection, cancel)
        return as_listing(survey.found, survey.left_out)

    def step_changes(self) -> tuple[FileChange, ...]:
        last = self._last
        # Two scans that were cut short cannot be compared.
        if last and not last.cut_short:
            with suppress(OSError, Problem), Directory.open(self.path) as root:
                self._last = Survey(self.path, self._places, EVERYTHING, Cancel())
                if not self._last.cut_short:
                    return file_changes(root, last.found, self._last.found)
        return ()

    def stage(self, run: str, task: str) -> ChangeSet:
        return ChangeSet(run, task, str(self.path))

    def close(self) -> None:
        self._last = None


def differing(before: Mapping[str, object], after: Mapping[str, object]) -> set[str]:
    if before == after:
        return set()
    changed = {path for path, stamp in after.items() if before.get(path) != stamp}
    return changed | (before.keys() - after.keys())


def file_changes(
    root: Directory, before: Mapping[str, Stamp], after: Mapping[str, Stamp]
) -> tuple[FileChange, ...]:
    changes = []
    allowance = _HASHED_BYTES
    for path in sorted(differing(before, after)):
        old, new = _size_of_file(before.get(path)), _size_of_file(after.get(path))
        if new is not None:
            sha256 = None
            if new <= allowance:
                allowance -= new
                with suppress(OSError), root.beside(path) as (directory, name):
                    sha256 = digest(directory, name, new)
            changes.append(FileChange(path, "created" if old is None else "changed", new, sha256))
        elif old is not None:
            changes.append(FileChange(path, "deleted", old, None))
    return tuple(changes)


def _size_of_file(stamp: Stamp | None) -> int | None:
    return stamp[1] if stamp and stat.S_ISREG(stamp[0]) else None
