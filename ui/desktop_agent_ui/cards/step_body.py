"""What a step's card opens to: its code and output, or a tool's arguments and result."""

import json
from typing import get_args

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from desktop_agent.events import StepResult
from desktop_agent.history.receipt_text import tool_title
from desktop_agent.history.transcript import Step
from desktop_agent_sandbox.protocol.steps import Language
from desktop_agent_sandbox.protocol.text import some_of
from desktop_agent_ui.controls import Line, acknowledge, button, column, label, paragraph, row, say
from desktop_agent_ui.views.code import CodeView


def is_code(step: Step) -> bool:
    return step.tool in get_args(Language)


class StepBody(QWidget):
    def __init__(self, step: Step, direct: bool) -> None:
        super().__init__()
        self._is_code = code = is_code(step)
        given, self._outcome = ("Code", "Output") if code else ("Arguments", "Result")
        self._source = step.code if code else _readable(step.code)
        self._place = "your folder" if direct else "the working copy"
        source = CodeView(f"{given} of step {step.number}", wrapping=not code)
        self.output = CodeView(f"{self._outcome} of step {step.number}", 14, wrapping=not code)
        self._heading = label(role="section")
        self._files = paragraph(role="small")
        self._copy = button("Copy", self._copy_source, "quiet", f"Copy {given.lower()}")
        title = row(Line(f"Step {step.number} · {tool_title(step.tool)}", "section"), self._copy)
        parts = (title, source, self._heading, self.output, self._files)
        self.setLayout(column(*parts, gap=5, margins=(0, 2, 4, 6)))
        source.show_code(self._source, step.tool if code else "json")

    def show_output(self, result: StepResult | None, live: str) -> None:
        text = self._text_of(result) if result else live
        nothing = f"No {self._outcome.lower()}{'' if result else ' yet'}"
        self._heading.setText(self._outcome if text else nothing)
        self.output.show_text(text, follow=result is None)
        self.output.setVisible(bool(text))
        files = result.files if result else ()
        by_kind = {
            kind: [f.path for f in files if f.kind == kind]
            for kind in ("created", "changed", "deleted")
        }
        lines = [
            f"{kind.title()} in {self._place}: {some_of(paths)}"
            for kind, paths in by_kind.items()
            if paths
        ]
        say(self._files, "\n".join(lines))

    def _text_of(self, result: StepResult) -> str:
        error = result.error
        failure = (error.traceback or f"{error.type}: {error.message}") if error else ""
        parts = [
            part for part in (result.stdout, result.stderr, result.value, failure) if part.strip()
        ]
        return "\n".join(
            (part if self._is_code else _readable(part)).rstrip("\n") for part in parts
        )

    def _copy_source(self) -> None:
        QGuiApplication.clipboard().setText(self._source)
        acknowledge(self._copy, "Copied")


def _readable(text: str) -> str:
    """A JSON object or list is set out line by line. Anything else is left as it is."""
    try:
        value = json.loads(text)
        return (
            json.dumps(value, indent=2, ensure_ascii=False)
            if isinstance(value, dict | list)
            else text
        )
    except (ValueError, RecursionError):
        return text
