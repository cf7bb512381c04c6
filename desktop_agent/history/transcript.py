"""The log as the person sees it."""

from collections.abc import Iterator, Sequence
from typing import assert_never

from msgspec import Struct

from desktop_agent import events
from desktop_agent.events import (
    Answered,
    Chart,
    Logged,
    MadeFile,
    RunEnded,
    StepResult,
    StepStarted,
    Table,
    Usage,
)


class Request(Struct, frozen=True):
    text: str


class Remark(Struct, frozen=True):
    """The model's plan or comment, in Markdown, and its reasoning. Either may be empty."""

    text: str
    reasoning: str


class Step(Struct, frozen=True):
    number: int
    caption: str
    language: str
    code: str
    # None while it runs.
    result: StepResult | None


class Notice(Struct, frozen=True):
    text: str


Content = Request | Remark | Step | Chart | Table | Answered | MadeFile | Notice | RunEnded


class Item(Struct, frozen=True):
    """One card. As the log grows, items are only appended, and only a `Step` ever changes."""

    run: str
    content: Content


class Totals(Struct, frozen=True):
    engine: str
    steps: int
    usage: Usage


def transcript(log: Sequence[Logged]) -> list[Item]:
    results = _step_results(log)
    return [
        Item(logged.run, content) for logged in log for content in _contents(logged.event, results)
    ]


def totals(log: Sequence[Logged]) -> Totals:
    happened = [logged.event for logged in log]
    began = [event for event in happened if isinstance(event, events.Briefed | events.ScriptBegan)]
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


def _step_results(log: Sequence[Logged]) -> dict[int, StepResult]:
    results: dict[int, StepResult] = {}
    running = None
    for logged in log:
        match logged.event:
            case StepStarted(step=step):
                running = step
            case events.StepFinished(step=step, result=result):
                results[step], running = result, None
            case RunEnded() if running is not None:
                cut_off = StepResult("stopped", 0.0, notice="The run ended before this step did.")
                results[running], running = cut_off, None
    return results


def _contents(event: events.Event, results: dict[int, StepResult]) -> Iterator[Content]:
    match event:
        case events.RunStarted():
            yield Request(event.request)
        case events.Noted():
            yield Notice(event.text)
        case events.Compared():
            yield Notice(event.text)
            if event.table:
                yield event.table
        case events.ScriptBegan():
            pass
        case events.ModelReplied():
            if event.remark or event.reasoning:
                yield Remark(event.remark, event.reasoning)
        case StepStarted():
            yield Step(
                event.step, event.caption, event.language, event.code, results.get(event.step)
            )
        case events.StepFinished():
            yield from event.result.displays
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
