"""What a check is given, and what it gives."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from desktop_agent.events import (
    Figure,
    Logged,
    Replied,
    RunStarted,
    StepFinished,
    StepResult,
    StepStarted,
)
from desktop_agent.tools.context import RunContext
from desktop_agent_sandbox.protocol.tables import FileInfo


class Doubt(Struct, frozen=True):
    """A reason not to trust an answer. One that is still open at the end is a warning."""

    # For the person: whole sentences that give the fault's size. It may quote the data.
    text: str
    # For the model: what is wrong, and what to do. Structure mode sends this alone, so it holds
    # only the app's own words and counts. Empty where a model could mend nothing.
    advice: str = ""
    # The file that the run wrote and that this is about, whose card then shows it.
    path: str = ""
    # The figures to mark in that file, as it spells them.
    figures: tuple[str, ...] = ()


class WorkStep(NamedTuple):
    """A finished step that worked on the task, and the id of its run."""

    run: str
    start: StepStarted
    result: StepResult


class Evidence(Struct, frozen=True):
    """An answer, with all that the app knows of the work behind it."""

    run: RunContext
    answer: str
    # Of the whole task, because a follow-up works with what earlier steps loaded.
    steps: Sequence[WorkStep]
    # The person's own words: requests, replies, and the folder's notes.
    given: str
    # Of the folder's tables, as far as they are known. A script's run knows few or none.
    profiles: Mapping[str, FileInfo]
    # Reads the events of every task on this folder.
    earlier: Callable[[], Sequence[Logged]]
    # The answer's numbers, each with the step that worked it out.
    figures: tuple[Figure, ...] = ()


Check = Callable[[Evidence], Iterable[Doubt]]


def work_steps(log: Sequence[Logged]) -> list[WorkStep]:
    """The finished steps of a log, without its checks and trials."""
    results = {e.event.step: e.event.result for e in log if isinstance(e.event, StepFinished)}
    return [
        WorkStep(logged.run, step, results[step.step])
        for logged in log
        if isinstance(step := logged.event, StepStarted)
        if step.role == "work" and step.step in results
    ]


def given_in(log: Sequence[Logged], notes: str) -> str:
    """The person's own words: the requests and replies in a log, and the folder's notes."""
    requests = (each.event.request for each in log if isinstance(each.event, RunStarted))
    replies = (each.event.text for each in log if isinstance(each.event, Replied))
    return "\n".join([*requests, *replies, notes])
