"""How a run writes: each event is committed before anyone hears of it."""

import copy
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

from desktop_agent.events import (
    Event,
    Live,
    Logged,
    Noted,
    OutputGrew,
    RunStarted,
    StepStarted,
    Table,
    Working,
)
from desktop_agent.history.log import Log
from desktop_agent_sandbox.protocol.tables import Grid

Listener = Callable[[Logged | Live], None]
E = TypeVar("E", bound=Event)


class Recorder:
    """One run's pen in the log, and its memory of the task so far."""

    def __init__(self, log: Log, task: str, run: str, listen: Listener) -> None:
        self._log = log
        self.task = task
        self.run = run
        self.tell = listen
        # The whole task so far, earlier runs included.
        self.logged = log.read(task)
        self._within = 0

    def nested(self, step: int) -> "Recorder":
        """For the sub-agent that does this step. It writes to the same log."""
        nested = copy.copy(self)
        nested._within = step
        nested.tell = self._tell_progress
        return nested

    @property
    def conversation(self) -> list[Logged]:
        """What this agent has taken part in."""
        return [
            logged
            for logged in self.logged
            if logged.within == self._within or isinstance(logged.event, RunStarted)
        ]

    def record(self, event: Event) -> None:
        logged = self._log.append(self.task, self.run, event, self._within)
        self.logged.append(logged)
        self.tell(logged)

    def note_once(self, text: str) -> None:
        """Tell the person, unless this run has done so already."""
        if Noted(text) not in self.in_run(Noted):
            self.record(Noted(text))

    def progress(self, text: str, fraction: float | None = None) -> None:
        self.tell(Working(text, fraction))

    def store(self, content: bytes, suffix: str) -> str:
        return self._log.store(self.task, content, suffix)

    def store_table(self, grid: Grid) -> Table:
        return Table(self.store(msgspec.json.encode(grid), ".json"), grid.rows, len(grid.columns))

    def blob(self, name: str) -> Path:
        return self._log.blob(name)

    @property
    def steps(self) -> int:
        """How many the task has begun."""
        return sum(1 for _ in self.in_task(StepStarted))

    def in_task(self, kind: type[E]) -> Iterator[E]:
        return (logged.event for logged in self.logged if isinstance(logged.event, kind))

    def in_run(self, kind: type[E]) -> Iterator[E]:
        return (
            logged.event
            for logged in self.logged
            if logged.run == self.run and isinstance(logged.event, kind)
        )

    def in_folder(self, folder: Path) -> list[Logged]:
        """The events of every task on this folder."""
        return self._log.read_folder(folder)

    def _tell_progress(self, update: Logged | Live) -> None:
        # A sub-agent's words, as they come, would pass for the answer.
        if isinstance(update, Logged | Working | OutputGrew):
            self.tell(update)
