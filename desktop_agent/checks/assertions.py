"""The person's own checks, from `--check` or a preset. Each runs as a step, and must pass."""

import json
from collections.abc import Callable
from functools import partial

from desktop_agent.events import StepResult
from desktop_agent.threads import Overdue, on_a_thread
from desktop_agent.tools.code import check_call
from desktop_agent.tools.step_runner import StepRunner
from desktop_agent.tools.tool import Call, Tool, Toolbox, ToolFailed, Use

# Python for the sandbox, or a program's own function of the answer, which fails by raising or by
# returning False.
Assertion = str | Callable[[str], object]

NAME = "check"


def check_step(check: Assertion, answer: str, steps: StepRunner) -> tuple[Call, StepRunner]:
    """The call that runs a check, and a step runner that has its tool."""
    if isinstance(check, str):
        return check_call(check, answer), steps
    tool = Tool(NAME, "", {"type": "object"}, partial(_run, check), role="check")
    arguments = json.dumps({"answer": answer}, ensure_ascii=False)
    call = Call(NAME, arguments, "Run your check", role="check")
    return call, StepRunner(steps.run, Toolbox((tool,)))


def _run(check: Callable[[str], object], use: Use) -> StepResult:
    def fault() -> str:
        try:
            verdict = check(use.arguments["answer"])
        except Exception as error:
            return str(error) or type(error).__name__
        return "" if verdict is None or verdict else "The answer is not right."

    try:
        if found := on_a_thread(fault, use.run.timeout, use.run.cancel):
            raise ToolFailed(found)
    except Overdue:
        return StepResult("timeout", notice="The check ran past its time limit.")
    return StepResult("ok")
