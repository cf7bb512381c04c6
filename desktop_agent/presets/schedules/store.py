"""Schedules, how far each has got, and the notices that wait to be seen. One file for each."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from msgspec import field

from desktop_agent.presets.format import Preset
from desktop_agent.presets.schedules.timing import When, describe
from desktop_agent.presets.store import same_name
from desktop_agent.problems import Problem
from desktop_agent.settings import ApplyChoice
from desktop_agent.storage import Damaged, Stored, load_record, save_record, writing
from desktop_agent_sandbox.protocol.text import counted

SchedulerName = Literal["systemd", "cron", "launchd", "schtasks"]
# The size and the modification time of each file, by its path.
Snapshot = dict[str, tuple[int, int]]


class Schedule(Stored, frozen=True):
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


class State(Stored, frozen=True):
    # Whatever was due until this moment has run, or is recorded as missed.
    settled: datetime
    # The files that are no longer new, and the others as the last look found them.
    known: Snapshot = field(default_factory=dict)
    arriving: Snapshot = field(default_factory=dict)
    unchanged_since: datetime | None = None
    # Why the folder cannot be watched, once that has been reported.
    trouble: str = ""
    # The run under way. If no process holds the schedule, it was cut off.
    running: str = ""


class Notice(Stored, frozen=True):
    """Something about an unattended run that the person has not seen yet."""

    run: str
    preset: str
    kind: Literal["failed", "missed", "waiting", "warning"]
    time: datetime
    reason: str

    @property
    def title(self) -> str:
        what = {
            "failed": "failed",
            "missed": "was missed",
            "waiting": "needs your review",
            "warning": "has a warning",
        }
        return f"“{self.preset}” {what[self.kind]}"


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
                if schedule := read_schedule(file):
                    # A newer version's state must not be run from, nor written over.
                    self.state(schedule)
                    found.append(schedule)
            except Problem as problem:
                problems.append(problem)
        return sorted(found, key=lambda each: each.preset.casefold()), problems

    def save(self, schedule: Schedule) -> None:
        save_record(self.file(schedule), schedule)

    def delete(self, schedule: Schedule) -> None:
        for file in (self.file(schedule), self._state_file(schedule)):
            with writing(file):
                file.unlink(missing_ok=True)
        # Windows keeps a lock's file while a run holds it.
        with suppress(OSError):
            self._lock_file(schedule).unlink()

    def state(self, schedule: Schedule) -> State | None:
        """None if it has been lost or damaged."""
        with suppress(Damaged):
            return load_record(self._state_file(schedule), State)
        return None

    def save_state(self, schedule: Schedule, state: State) -> None:
        if self.file(schedule).exists():
            save_record(self._state_file(schedule), state)

    @contextmanager
    def holding(self, schedule: Schedule) -> Iterator[bool]:
        """Only the holder may change a schedule's state. False if another process holds it."""
        lock = FileLock(self._lock_file(schedule), timeout=0)
        with writing(self._root), suppress(Timeout):
            lock.acquire()
        try:
            yield lock.is_locked
        finally:
            lock.release()

    def notices(self) -> list[Notice]:
        found = []
        for file in (self._root / "notices").glob("*.json"):
            with suppress(Problem):
                found.append(load_record(file, Notice))
        return sorted(filter(None, found), key=lambda notice: notice.time, reverse=True)

    def add_notice(self, notice: Notice) -> None:
        save_record(self._notice_file(notice), notice)

    def drop_notice(self, notice: Notice) -> None:
        with writing(file := self._notice_file(notice)):
            file.unlink(missing_ok=True)

    def _state_file(self, schedule: Schedule) -> Path:
        return self._root / "state" / f"{schedule.id}.json"

    def _lock_file(self, schedule: Schedule) -> Path:
        return self._state_file(schedule).with_suffix(".lock")

    def _notice_file(self, notice: Notice) -> Path:
        return self._root / "notices" / f"{notice.run}.json"


def read_schedule(file: Path) -> Schedule | None:
    try:
        return load_record(file, Schedule)
    except Damaged as damaged:
        raise Problem(
            damaged.cause, "Delete that file, and schedule the preset again."
        ) from damaged


def summary_line(preset: Preset, schedules: Sequence[Schedule] = ()) -> str:
    parts = ["Script" if preset.runs_script else preset.kind.capitalize()]
    if preset.runs_script and not preset.is_verified:
        parts.append("not verified")
    times = [describe(each.when) for each in schedules if same_name(each.preset, preset.name)]
    if times or preset.parameters:
        parts.append(times[0] if times else counted(len(preset.parameters), "parameter"))
    return " · ".join(parts)
