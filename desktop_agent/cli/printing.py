"""A run, as text or as JSON lines."""

from collections.abc import Callable
from pathlib import Path
from typing import assert_never

from desktop_agent.agent.tokens import clip
from desktop_agent.cli.terminal import progress_aside, say, say_json
from desktop_agent.events import (
    Answered,
    Chart,
    ChartPage,
    Live,
    Logged,
    MadeFile,
    RunEnded,
    StepStarted,
    Table,
    Working,
    as_json,
)
from desktop_agent.history.receipt_text import (
    OUTCOMES,
    receipt_details,
    receipt_line,
    warning_lines,
)
from desktop_agent.history.transcript import (
    Content,
    Notice,
    Question,
    Remark,
    Request,
    Step,
    Transcript,
)
from desktop_agent_sandbox.protocol.text import counted

OUTPUT_TOKENS = 1500


def print_event(update: Logged | Live) -> None:
    if isinstance(update, Logged):
        say_json(as_json(update))


class TextPrinter:
    """Prints each card once, when it is final."""

    def __init__(self, blob: Callable[[str], Path], with_code: bool) -> None:
        self._blob = blob
        self._with_code = with_code
        self._progress = progress_aside()
        self.log: list[Logged] = []
        self._transcript = Transcript()
        self._printed = 0

    def __call__(self, update: Logged | Live) -> None:
        if isinstance(update, Working):
            self._progress(update.text, update.fraction)
        elif isinstance(update, Logged):
            self.log.append(update)
            self._transcript.add(update)
            for item in self._transcript.items[self._printed :]:
                if isinstance(item.content, Step) and item.content.result is None:
                    if isinstance(update.event, StepStarted):
                        self._progress(f"{update.event.caption}…", None)
                    break
                if isinstance(item.content, Question) and item.content.reply is None:
                    break
                self._print(item.content)
                self._printed += 1

    def _print(self, content: Content) -> None:
        match content:
            case Request():
                say(f"> {content.text}\n", "blue")
            case Remark():
                if content.text:
                    say(content.text)
            case Step():
                self._print_step(content)
            case Question():
                say(f"{content.asked.text} {content.reply or 'No reply.'}", "yellow", indent=2)
            case Chart():
                say(f"Chart: {self._blob(content.blob)}", indent=2)
                if content.page:
                    say(f"Interactive: {self._blob(content.page)}", indent=2)
            case ChartPage():
                say(f"Interactive chart: {self._blob(content.page)}", indent=2)
            case Table():
                say(f"Table: {counted(content.rows, 'row')}", indent=2)
            case Answered():
                for warning in warning_lines(content):
                    say(f"\n{warning}", "yellow")
                say(f"\n{content.text}\n")
                say(receipt_line(content), "cyan")
                for line in receipt_details(content):
                    say(line, indent=2)
            case MadeFile():
                say(f"File: {content.path} ({counted(content.size, 'byte')})")
            case Notice():
                say(content.text, "yellow")
            case RunEnded():
                say(f"{OUTCOMES[content.outcome]}. {content.reason}", "red")
                for remedy in content.remedies:
                    say(f"- {remedy}")
            case _:
                assert_never(content)

    def _print_step(self, step: Step) -> None:
        assert step.result
        result, worked = step.result, step.result.status == "ok"
        state = f"{result.seconds:.1f} s" if worked else result.status.replace("_", " ")
        say(f"Step {step.number}: {step.caption} ({state})", "green" if worked else "red")
        if self._with_code:
            say(step.code, "magenta", indent=4)
        error = f"{result.error.type}: {result.error.message}" if result.error else ""
        texts = (result.stdout, result.stderr, result.value, error, result.notice, *result.warnings)
        for text in filter(str.strip, texts):
            say(clip(text.rstrip(), OUTPUT_TOKENS), indent=2)
