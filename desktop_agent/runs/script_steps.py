"""Running a script's steps, with an eye on what each one reads."""

from collections.abc import Collection, Sequence

from msgspec import Struct

from desktop_agent.agent.prompts import prompt
from desktop_agent.agent.reports import full_report
from desktop_agent.cancel import Cancel
from desktop_agent.events import StepResult
from desktop_agent.history.receipt_text import some_of
from desktop_agent.presets import script
from desktop_agent.presets.drift import THOROUGH_SECONDS, Drift
from desktop_agent.presets.inputs import input_reads
from desktop_agent.problems import Problem
from desktop_agent.tools.code import check_call
from desktop_agent.tools.step_runner import StepRunner
from desktop_agent.tools.tool import Call

GLANCE_SECONDS = 0.15
REPORT_TOKENS = 600
PRINTED_LINES, PRINTED_CHARACTERS = 30, 2000


class Drifted(Problem):
    def __init__(self, fault: str) -> None:
        super().__init__(f"The input has changed. {fault}", "Check the input.")
        self.fault = fault


class StepFailed(Problem):
    def __init__(self, call: Call, result: StepResult) -> None:
        error = result.error
        detail = f"{error.type}: {error.message}" if error else result.notice or result.status
        what = "A check" if call.role == "check" else f"The step “{call.caption}”"
        super().__init__(f"{what} failed. {detail[:500].rstrip(': ')}", "Check the input.")
        self.call = call
        self.result = result


class Runner(Struct, frozen=True):
    workbench: StepRunner
    drift: Drift
    # Whether a model that is asked a follow-up may be told the code and its output.
    shows_values: bool
    cancel: Cancel
    # In the real folder nothing can be held back, so every file is checked first.
    direct: bool = False

    def run(
        self, parts: Sequence[script.Part], own_files: Collection[str] = ()
    ) -> list[StepResult]:
        """Raises `Drifted` or `StepFailed`. `own_files` are earlier outputs, which are no input."""
        if fault := self.drift.before(THOROUGH_SECONDS if self.direct else GLANCE_SECONDS):
            raise Drifted(fault)
        results: list[StepResult] = []
        for part in parts:
            results.append(result := self._step(part.call))
            reads = input_reads(results)
            if swallowed := [read.path for read in reads if read.path in own_files]:
                raise Drifted(f"The script read its own earlier output, {some_of(swallowed)}.")
            if fault := self.drift.in_reads(reads):
                raise Drifted(f"{fault} What this run showed cannot be relied on.")
            if result.status != "ok":
                fault = self.drift.after(finished=False) if result.status == "error" else ""
                raise Drifted(fault) if fault else StepFailed(part.call, result)
            if part.variable:
                self._step(script.keeping(part.variable, result))
        if fault := self.drift.after(finished=True):
            raise Drifted(fault)
        return results

    def check(self, checks: Sequence[str], answer: str) -> None:
        for call in (check_call(check, answer) for check in checks):
            if (result := self._step(call)).status != "ok":
                raise StepFailed(call, result)

    def _step(self, call: Call) -> StepResult:
        def report(result: StepResult) -> str:
            if not self.shows_values:
                return ""
            told = full_report(result, REPORT_TOKENS)
            return prompt("script_ran", tool=call.tool, code=call.code, report=told)

        self.cancel.check()
        result = self.workbench.step(call, report)
        self.cancel.check()
        return result


def answer_text(results: Sequence[StepResult]) -> str:
    """Made of this run's output alone, so that no figure of an earlier answer comes back."""
    printed = next((r.stdout.strip("\n") for r in reversed(results) if r.stdout.strip()), "")
    if not printed or len(printed) > PRINTED_CHARACTERS or printed.count("\n") >= PRINTED_LINES:
        return "The script ran, with no model."
    # As an indented block, which no printed text can break out of.
    block = "\n".join(f"    {line}" for line in printed.splitlines())
    return f"The script ran, with no model. It printed:\n\n{block}"
