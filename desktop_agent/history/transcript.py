"""The log as the person sees it."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import assert_never

from msgspec import Struct
from msgspec.structs import replace

from desktop_agent import events
from desktop_agent.events import (
    Answered,
    Asked,
    ConsentKind,
    Display,
    Logged,
    MadeFile,
    RunEnded,
    StepResult,
    StepRole,
    StepStarted,
    Usage,
)

CUT_OFF = StepResult("stopped", notice="The run ended before this step did.")


class Request(Struct, frozen=True):
    text: str


class Remark(Struct, frozen=True):
    """The model's plan or comment, in Markdown, and its reasoning. Either may be empty."""

    text: str
    reasoning: str


class Step(Struct, frozen=True):
    number: int
    caption: str
    tool: str
    code: str
    # None while it runs.
    result: StepResult | None
    role: StepRole = "work"


class Question(Struct, frozen=True):
    asked: Asked
    # None while the run waits for it, and empty if none came.
    reply: str | None


class Notice(Struct, frozen=True):
    text: str
    # It says how a script's results differ from its last run's.
    compares: bool = False


Content = Request | Remark | Step | Question | Display | Answered | MadeFile | Notice | RunEnded


class ShownBy(Struct, frozen=True):
    """The step that showed a chart or a table, and its place among that step's displays."""

    step: int
    place: int
    caption: str


class Item(Struct, frozen=True):
    """One card. Items are only ever appended, and only a `Step` or a `Question` changes."""

    run: str
    content: Content
    # The step of the sub-agent in whose card this one stands, or 0.
    within: int = 0
    shown_by: ShownBy | None = None


class Totals(Struct, frozen=True):
    engine: str
    steps: int
    usage: Usage


class Transcript:
    """A task's cards, built one event at a time, so that a long task costs no more to follow."""

    def __init__(self, log: Sequence[Logged] = ()) -> None:
        self.items: list[Item] = []
        # As the last run was started, or as the person has allowed since.
        self.network = False
        self.waiting: Asked | None = None
        self.starts: dict[str, events.RunStarted] = {}
        # Where each step stands among the items, by its number.
        self.steps: dict[int, int] = {}
        self._running: dict[int, Step] = {}
        for logged in log:
            self.add(logged)

    def add(self, logged: Logged) -> None:
        event, within = logged.event, logged.within
        if asked := self.waiting:
            reply = event.text if isinstance(event, events.Replied) else ""
            self._change(-1, Question(asked, reply))
            self.waiting = None
            self.network |= asked.kind == "network" and reply == events.ALLOW
        match event:
            case events.ModelAsked():
                # A quarter of a long log, and nothing to show.
                return
            case StepStarted():
                self.steps[event.step] = len(self.items)
                self._running[event.step] = _step(event)
            case events.StepFinished():
                begun = self._running.get(event.step)
                self._finish(event.step, event.result)
                # A trial's card has its output. The tables on show are those of the work.
                if not (begun and begun.role == "trial"):
                    for place, shown in enumerate(event.result.displays):
                        by = ShownBy(event.step, place, begun.caption if begun else "")
                        self.items.append(Item(logged.run, shown, within, by))
            case events.RunStarted():
                self.starts[logged.run] = event
                self.network = event.network
            case Asked():
                self.waiting = event
                # One asker serves a run and its sub-agents, and writes for none of them.
                if self._running:
                    within = self.items[self.steps[max(self._running)]].within
            case RunEnded():
                for step in list(self._running):
                    self._finish(step, CUT_OFF)
        for content in _contents(event):
            self.items.append(Item(logged.run, content, within))

    def _finish(self, number: int, result: StepResult) -> None:
        if step := self._running.pop(number, None):
            self._change(self.steps[number], replace(step, result=result))

    def _change(self, position: int, content: Content) -> None:
        item = self.items[position]
        self.items[position] = Item(item.run, content, item.within)


def transcript(log: Sequence[Logged]) -> list[Item]:
    return Transcript(log).items


def consents(log: Sequence[Logged]) -> dict[tuple[ConsentKind, str], bool]:
    """What the person has allowed or refused when asked, by its kind and its subject."""
    replies = _replies(log)
    return {
        (asked.kind, asked.subject): replies[logged.id] == events.ALLOW
        for logged in log
        if isinstance(asked := logged.event, Asked)
        if asked.kind != "question" and logged.id in replies
    }


def totals(log: Sequence[Logged]) -> Totals:
    happened = [logged.event for logged in log]
    began = [event for event in happened if isinstance(event, (events.Briefed, events.ScriptBegan))]
    usages = [event.usage for event in happened if isinstance(event, events.ModelReplied)]
    costs = [usage.cost for usage in usages if usage.cost is not None]
    return Totals(
        engine=began[-1].engine if began else "",
        steps=sum(isinstance(event, StepStarted) for event in happened),
        usage=Usage(
            prompt_tokens=sum(usage.prompt_tokens for usage in usages),
            reply_tokens=sum(usage.reply_tokens for usage in usages),
            cost=sum(costs) if len(costs) == len(usages) else None,
        ),
    )


def _replies(log: Sequence[Logged]) -> dict[int, str]:
    """By the id of each question that no longer waits."""
    return {
        logged.id: after.event.text if isinstance(after.event, events.Replied) else ""
        for logged, after in pairwise(log)
        if isinstance(logged.event, Asked)
    }


def _step(event: StepStarted) -> Step:
    return Step(event.step, event.caption, event.tool, event.code, None, event.role)


def _contents(event: events.Event) -> Iterator[Content]:
    match event:
        case events.RunStarted():
            yield Request(event.request)
        case events.Noted():
            yield Notice(event.text)
        case events.Compared():
            yield Notice(event.text, compares=True)
            if event.table:
                yield event.table
        case events.ScriptBegan() | events.Replied() | events.VariablesKept():
            pass
        case events.ModelReplied():
            if event.remark or event.reasoning:
                yield Remark(event.remark, event.reasoning)
        case StepStarted():
            yield _step(event)
        case Asked():
            yield Question(event, None)
        case events.StepFinished():
            # `Transcript` adds its displays, each with its place.
            pass
        case Answered():
            yield event
        case events.FilesMade():
            yield from event.files
        case RunEnded():
            if event.outcome != "completed":
                yield event
        case events.Briefed() | events.ModelAsked() | events.Nudged() | events.Compacted():
            pass
        case _:
            assert_never(event)
