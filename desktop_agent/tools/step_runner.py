"""Running a call as a step: consent, arguments, the tool itself, and the record."""

import time
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from desktop_agent.cancel import Cancelled
from desktop_agent.events import FileChange, StepFinished, StepResult, StepStarted
from desktop_agent.tools.arguments import BadArguments, arguments_of
from desktop_agent.tools.code import PYTHON
from desktop_agent.tools.tool import Bench, Call, Tool, ToolFailed, Use
from desktop_agent.tools.toolbox import Toolbox
from desktop_agent_sandbox.protocol.steps import StepError

WARNINGS = {
    "host": "It runs on this computer, outside the sandbox. What it does cannot be reviewed or "
    "undone.",
    "network": "It runs outside the sandbox and reaches the network. What the model gives it "
    "leaves this computer.",
}


class StepRunner(Struct, frozen=True):
    bench: Bench
    toolbox: Toolbox
    file_changes: Callable[[], tuple[FileChange, ...]]

    def step(self, call: Call, report: Callable[[StepResult], str]) -> StepResult:
        """Run and record one step. `report` gives what a model is to be told of its result."""
        recorder = self.bench.recorder
        number = recorder.steps + 1
        kit = tool.kit if (tool := self.toolbox.find(call.tool)) else ""
        recorder.record(StepStarted(number, call.caption, call.tool, call.code, call.role, kit))
        started = time.monotonic()
        result = self._run(number, call)
        result = replace(result, seconds=time.monotonic() - started, files=self.file_changes())
        recorder.record(StepFinished(number, result, report(result), call.id))
        return result

    def _run(self, step: int, call: Call) -> StepResult:
        # Checks are the person's own, so they run even where the model has no Python.
        is_check = (call.role, call.tool) == ("check", PYTHON.name)
        tool = PYTHON if is_check else self.toolbox.find(call.tool)
        if tool is None:
            return StepResult("error", notice=f"Not run: {self.toolbox.why_not(call.tool)}.")
        try:
            arguments = arguments_of(call, tool)
            if not self._is_allowed(tool):
                return StepResult("error", notice=self._refusal(tool))
            return tool.run(Use(step, arguments, self.bench))
        except BadArguments as fault:
            return StepResult("error", notice=f"Not run, because of its arguments. {fault}")
        except ToolFailed as failure:
            return StepResult("error", error=StepError("ToolError", str(failure)))
        except Cancelled:
            return StepResult("stopped", notice="The step was stopped.")

    def _is_allowed(self, tool: Tool) -> bool:
        # One tool of a kit can be allowed in advance by its own name.
        if tool.reach == "sandbox" or self.bench.asker.decided("tool", tool.name):
            return True
        name = tool.kit or tool.name
        return self.bench.asker.allows(
            "tool", name, f"Allow the tool “{name}” in this run?", WARNINGS[tool.reach]
        )

    def _refusal(self, tool: Tool) -> str:
        refusal = "Not run: the analyst has not allowed this tool."
        if self.bench.asker.attended:
            return refusal
        return f"{refusal} They can with --allow-tool {tool.kit or tool.name}, or in Settings."
