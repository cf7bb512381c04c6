"""Running a call as a step: consent, arguments, the tool itself, and the record."""

import time
from collections.abc import Callable

from msgspec.structs import replace

from desktop_agent.cancel import Cancelled
from desktop_agent.events import StepFinished, StepResult, StepStarted
from desktop_agent.tools.arguments import BadArguments, arguments_of
from desktop_agent.tools.code import PYTHON, usable_in
from desktop_agent.tools.context import RunContext
from desktop_agent.tools.tool import Call, Tool, Toolbox, ToolFailed, Use
from desktop_agent_sandbox.protocol.steps import StepError

WARNINGS = {
    "host": "It runs on this computer, outside the sandbox. What it does cannot be reviewed or "
    "undone.",
    "network": "It runs outside the sandbox and reaches the network. What the model gives it "
    "leaves this computer.",
}


class StepRunner:
    """The runner of one agent's calls, each of which becomes a step in the log."""

    def __init__(self, run: RunContext, toolbox: Toolbox) -> None:
        self.run = run
        self.toolbox = usable_in(run.environment, toolbox)

    def step(self, call: Call, report: Callable[[StepResult], str]) -> StepResult:
        """Run and record one step. `report` gives what a model is to be told of its result."""
        recorder = self.run.recorder
        number = recorder.steps + 1
        kit = tool.kit if (tool := self.toolbox.find(call.tool)) else ""
        recorder.record(StepStarted(number, call.caption, call.tool, call.code, call.role, kit))
        started = time.monotonic()
        result = self._call(number, call)
        seconds = time.monotonic() - started
        result = replace(result, seconds=seconds, files=self.run.files.step_changes())
        recorder.record(StepFinished(number, result, report(result), call.id))
        return result

    def _call(self, step: int, call: Call) -> StepResult:
        # Checks are the person's own, so they run even where the model has no Python.
        is_check = (call.role, call.tool) == ("check", PYTHON.name)
        tool = PYTHON if is_check else self.toolbox.find(call.tool)
        if tool is None:
            return StepResult("error", notice=f"Not run: {self.toolbox.why_not(call.tool)}.")
        try:
            arguments = arguments_of(call, tool)
            if not self._is_allowed(tool):
                return StepResult("error", notice=self._refusal(tool))
            return tool.run(Use(step, arguments, self.run))
        except BadArguments as fault:
            return StepResult("error", notice=f"Not run, because of its arguments. {fault}")
        except ToolFailed as failure:
            return StepResult("error", error=StepError("ToolError", str(failure)))
        except Cancelled:
            return StepResult("stopped", notice="The step was stopped.")

    def _is_allowed(self, tool: Tool) -> bool:
        # One tool of a kit can be allowed in advance by its own name.
        if tool.reach == "sandbox" or self.run.asker.decided("tool", tool.name):
            return True
        name = tool.kit or tool.name
        return self.run.asker.allows(
            "tool", name, f"Allow the tool “{name}” in this run?", WARNINGS[tool.reach]
        )

    def _refusal(self, tool: Tool) -> str:
        refusal = "Not run: the analyst has not allowed this tool."
        if self.run.asker.attended:
            return refusal
        return f"{refusal} They can with --allow-tool {tool.kit or tool.name}, or in Settings."
