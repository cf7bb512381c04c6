"""Schedules, how far each has got, and the notices that wait to be seen. One file for each."""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Literal, TypeVar

import msgspec
from filelock import FileLock, Timeout
from msgspec import Struct

from desktop_agent.presets.schedules.timing import When
from desktop_agent.problems import Problem
from desktop_agent.settings import ApplyChoice

FORMAT_VERSION = 1

SchedulerName = Literal["systemd", "cron", "launchd", "schtasks"]
# The size and the modification time of each file, by its path.
Snapshot = dict[str, tuple[int, int]]


class _Stored(Struct, frozen=True, kw_only=True):
    version: int = FORMAT_VERSION


class Schedule(_Stored, frozen=True):
    # Random, so that nothing the person typed reaches the system's scheduler.
    id: str
    preset: str
    when: When
    folder: str
    # The preset's parameters, where they differ from its defaults.
    values: dict[str, str]
    apply: ApplyChoice
    scheduler: SchedulerName
    environment: dict[str, str]


class State(_Stored, frozen=True):
    # Whatever was due until this moment has run, or is recorded as missed.
    settled: datetime
    # The files that are no longer new, and the others as the last look found them.
    known: Snapshot = {}
    arriving: Snapshot = {}
    unchanged_since: datetime | None = None
    # Why the folder cannot be watched, once that has been reported.
    trouble: str = ""
    # The run under way. If no process holds the schedule, it was cut off.
    running: str = ""


class Notice(_Stored, frozen=True):
    """Something about an unattended run that the person has not seen yet."""

    run: str
    preset: str
    kind: Literal["failed", "missed", "waiting"]
    time: datetime
    reason: str

    @property
    def title(self) -> str:
        what = {"failed": "failed", "missed": "was missed", "waiting": "needs your review"}
        return f"“{self.preset}” {what[self.kind]}"


S = TypeVar("S", bound=_Stored)


class Store:
    def __init__(self, root: Path) -> None:
        self._root = root

    def file(self, schedule: Schedule) -> Path:
        return self._root / f"{schedule.id}.json"

    def schedules(self) -> tuple[list[Schedule], list[Problem]]:
        """A file that cannot be read hides no other."""
        found, problems = [], []
        for file in self._root.glob("*.json"):
            try:
                found.append(read(file, Schedule))
            except Problem as problem:
                problems.append(problem)
        return sorted(filter(None, found), key=lambda each: each.preset.casefold()), problems

    def save(self, schedule: Schedule) -> None:
        _write(self.file(schedule), schedule)

    def delete(self, schedule: Schedule) -> None:
        for file in (self.file(schedule), self._state_file(schedule)):
            with _storage(file):
                file.unlink(missing_ok=True)
        # Windows keeps a lock's file while a run holds it.
        with suppress(OSError):
            self._lock_file(schedule).unlink()

    def state(self, schedule: Schedule) -> State | None:
        """None if it has been lost or damaged."""
        with suppress(Problem):
            return read(self._state_file(schedule), State)
        return None

    def save_state(self, schedule: Schedule, state: State) -> None:
        if self.file(schedule).exists():
            _write(self._state_file(schedule), state)

    @contextmanager
    def holding(self, schedule: Schedule) -> Iterator[bool]:
        """Only the holder may change a schedule's state. False if another process holds it."""
        lock = FileLock(self._lock_file(schedule), timeout=0)
        with _storage(self._root), suppress(Timeout):
            lock.acquire()
        try:
            yield lock.is_locked
        finally:
            lock.release()

    def notices(self) -> list[Notice]:
        found = []
        for file in (self._root / "notices").glob("*.json"):
            with suppress(Problem):
                found.append(read(file, Notice))
        return sorted(filter(None, found), key=lambda notice: notice.time, reverse=True)

    def add_notice(self, notice: Notice) -> None:
        _write(self._notice_file(notice), notice)

    def drop_notice(self, notice: Notice) -> None:
        with _storage(file := self._notice_file(notice)):
            file.unlink(missing_ok=True)

    def _state_file(self, schedule: Schedule) -> Path:
        return self._root / "state" / f"{schedule.id}.json"

    def _lock_file(self, schedule: Schedule) -> Path:
        return self._state_file(schedule).with_suffix(".lock")

    def _notice_file(self, notice: Notice) -> Path:
        return self._root / "notices" / f"{notice.run}.json"


def read(file: Path, kind: type[S]) -> S | None:
    try:
        fields = json.loads(file.read_bytes())
        if msgspec.convert(fields, _Stored).version > FORMAT_VERSION:
            raise Problem(f"{file} comes from a newer Desktop Agent.", "Update the app.")
        return msgspec.convert(fields, kind)
    except FileNotFoundError:
        return None
    except (OSError, ValueError) as error:
        raise Problem(
            f"The schedule in {file} cannot be read: {error}.",
            "Delete that file, and schedule the preset again.",
        ) from error


def _write(file: Path, record: _Stored) -> None:
    draft = file.with_suffix(f".{os.getpid()}-{threading.get_ident()}.tmp")
    with _storage(file):
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # The standard encoder takes the lone surrogates of odd file names; msgspec's does not.
        draft.write_text(json.dumps(msgspec.to_builtins(record), indent=2), "ascii")
        draft.replace(file)


@contextmanager
def _storage(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Problem(
            f"{path} cannot be written: {error.strerror}.",
            "Check that the disk has room and that you may write there.",
        ) from error
