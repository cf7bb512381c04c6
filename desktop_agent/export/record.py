"""What there is to export: a task's log, arranged by run."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from desktop_agent.events import (
    Answered,
    Chart,
    Compared,
    Logged,
    MadeFile,
    ModelReplied,
    Noted,
    RunEnded,
    RunStarted,
    StepResult,
    StepRole,
    Table,
)
from desktop_agent.folder import ChangeSet
from desktop_agent.history.charts import as_last_seen
from desktop_agent.history.log import read_grid
from desktop_agent.history.transcript import Question, Step, totals, transcript
from desktop_agent.presets.script import LANGUAGE_NAMES
from desktop_agent.problems import Problem
from desktop_agent.settings import Connection
from desktop_agent_sandbox.protocol.tables import Grid

T = TypeVar("T")

UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class Done(Struct, frozen=True):
    """A step that has ended."""

    number: int
    caption: str
    tool: str
    code: str
    result: StepResult
    role: StepRole = "work"
    # The step of the sub-agent that did this one, or 0.
    within: int = 0

    @property
    def needs_the_app(self) -> bool:
        return self.tool not in LANGUAGE_NAMES


class Run(Struct, frozen=True):
    id: str
    began: datetime
    start: RunStarted
    engine: str
    # Empty if no model was asked.
    model: str
    steps: list[Done]
    notices: list[Noted | Compared]
    answer: Answered | None
    files: list[MadeFile]
    end: RunEnded
    questions: list[Question] = []

    @property
    def work(self) -> list[Done]:
        return [step for step in self.steps if step.role == "work"]


class Record(Struct, frozen=True):
    title: str
    runs: list[Run]
    blob: Callable[[str], Path]
    # Of a run, as they stand now.
    changes: Callable[[str], ChangeSet]
    # All that the person has now.
    connections: tuple[Connection, ...] = ()

    @property
    def folder_name(self) -> str:
        """The folder's name without its path, which a reader of the export need not learn."""
        return Path(self.runs[0].start.folder).name

    @property
    def work(self) -> list[Done]:
        return [step for run in self.runs for step in run.work]

    def png(self, chart: Chart, as_drawn: bool = False) -> bytes | None:
        """With the changes that the person has made in the window, unless it is `as_drawn`."""
        with suppress(OSError):
            file = self.blob(chart.blob)
            return (file if as_drawn else as_last_seen(file)).read_bytes()
        return None

    def grid(self, table: Table) -> Grid | None:
        with suppress(Problem):
            return read_grid(self.blob(table.blob))
        return None


def runs_in(log: Sequence[Logged]) -> list[Run]:
    """The runs that have ended."""
    ended = [logged.run for logged in log if isinstance(logged.event, RunEnded)]
    runs = (_run([logged for logged in log if logged.run == run]) for run in ended)
    return list(filter(None, runs))


def legible(text: str) -> str:
    """The text without control characters, or what an odd file name holds that is not text."""
    return UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))


def _run(log: list[Logged]) -> Run | None:
    events = [logged.event for logged in log]
    items = transcript(log)
    cards = [item.content for item in items]
    if not (starts := _of(RunStarted, events)):
        return None
    spent = totals(log)
    return Run(
        id=log[0].run,
        began=datetime.fromtimestamp(log[0].time).astimezone(),
        start=starts[0],
        engine=spent.engine,
        model=starts[0].model.name if _of(ModelReplied, events) else "",
        steps=[
            Done(s.number, s.caption, s.tool, s.code, s.result, s.role, item.within)
            for item in items
            if isinstance(s := item.content, Step) and s.result
        ],
        notices=[event for event in events if isinstance(event, Noted | Compared)],
        answer=next(iter(_of(Answered, [item.content for item in items if not item.within])), None),
        files=_of(MadeFile, cards),
        end=_of(RunEnded, events)[-1],
        questions=_of(Question, cards),
    )


def _of(kind: type[T], things: Sequence[object]) -> list[T]:
    return [thing for thing in things if isinstance(thing, kind)]
