"""Steps of code, run in the task's sandbox."""

import time
from collections.abc import Callable
from typing import Any

from msgspec import Struct

from desktop_agent.cancel import Cancel
from desktop_agent.engines.sandbox import Sandbox
from desktop_agent.events import (
    Chart,
    FileChange,
    OutputGrew,
    StepFinished,
    StepResult,
    StepRole,
    StepStarted,
    Table,
)
from desktop_agent.history.journal import Journal
from desktop_agent_sandbox.protocol.steps import ChartData, Language, TableData

DESCRIPTIONS: dict[Language, str] = {
    "python": "Run Python in the folder. Variables are kept between calls.",
    "bash": "Run a bash script in the folder.",
}
# What models call each language, in a fence or as a tool's name.
LANGUAGES: dict[str, Language] = {
    "python": "python",
    "python3": "python",
    "py": "python",
    "bash": "bash",
    "sh": "bash",
    "shell": "bash",
}


class Call(Struct, frozen=True):
    language: Language
    code: str
    caption: str
    # Empty for a call that was written as text.
    id: str = ""
    role: StepRole = "work"


def check_call(check: str, answer: str) -> Call:
    """A check sees the task's variables, and the answer's text as `answer_text`."""
    return Call("python", f"answer_text = {answer!r}\n{check}", "Run your check", role="check")


def tool_schemas() -> list[dict[str, Any]]:
    parameters = {
        "type": "object",
        "properties": {
            "caption": {"type": "string", "description": "What this step does, in plain words"},
            "code": {"type": "string"},
        },
        "required": ["caption", "code"],
    }
    return [
        {"type": "function", "function": {"name": n, "description": d, "parameters": parameters}}
        for n, d in DESCRIPTIONS.items()
    ]


class Workbench(Struct, frozen=True):
    sandbox: Sandbox
    file_changes: Callable[[], tuple[FileChange, ...]]
    journal: Journal
    timeout: float

    def step(self, call: Call, report: Callable[[StepResult], str], cancel: Cancel) -> StepResult:
        """Run and record one step. `report` gives what a model is to be told of its result."""
        number = self.journal.steps + 1
        self.journal.record(StepStarted(number, call.caption, call.language, call.code, call.role))
        result = self._run(number, call, cancel)
        self.journal.record(StepFinished(number, result, report(result), call.id))
        return result

    def _run(self, step: int, call: Call, cancel: Cancel) -> StepResult:
        started = time.monotonic()
        output = self.sandbox.run(
            call.language,
            call.code,
            self.timeout,
            cancel,
            lambda text: self.journal.tell(OutputGrew(step, text)),
        )
        return StepResult(
            status=output.status,
            seconds=time.monotonic() - started,
            stdout=output.stdout,
            stderr=output.stderr,
            value=output.value,
            error=output.error,
            notice=output.notice,
            displays=tuple(map(self._keep, output.displays)),
            files=self.file_changes(),
            reads=output.reads,
            warnings=output.warnings,
            variables=output.variables,
        )

    def _keep(self, display: ChartData | TableData) -> Chart | Table:
        if isinstance(display, ChartData):
            return Chart(self.journal.store(display.png, ".png"), display.title, display.paths)
        return Table(self.journal.store(display.grid, ".json"), display.rows, display.columns)
