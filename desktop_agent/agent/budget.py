"""When a run has gone on long enough."""

from collections import Counter

from desktop_agent.agent.prompts import prompt
from desktop_agent.events import ModelReplied, Replied, RunEnded, StepResult
from desktop_agent.history.recorder import Recorder
from desktop_agent.settings import RunLimits
from desktop_agent.tools.tool import Call
from desktop_agent_sandbox.protocol.text import counted

SAME_STEP_LIMIT = 2
UNUSABLE_REPLY_LIMIT = 3
STUCK = "Say more about what you want, or try a larger model."


class Budget:
    """What a run has spent of its limits. All of its agents share one."""

    def __init__(self, limits: RunLimits, recorder: Recorder) -> None:
        self._recorder = recorder
        self._limits = limits
        self._steps = self._failures = self._failures_in_a_row = self._unusable_in_a_row = 0
        self._failed_checks = self._replies = 0
        self._last_fault = ""
        self._seen: set[str] = set()
        self._since_progress: Counter[str] = Counter()

    def refuses(self, call: Call) -> RunEnded | None:
        if self._steps >= self._limits.max_steps:
            return _limit(
                f"The run used its {counted(self._limits.max_steps, 'step')} and is not finished.",
                "Ask it to go on, or allow more steps in Settings or with --max-steps.",
            )
        if self._since_progress[_identity(call)] >= SAME_STEP_LIMIT:
            return _limit(
                "The model is going round in circles: it sent one step three times.", STUCK
            )
        return None

    def spend(self, call: Call, result: StepResult) -> list[str]:
        """Count a step. Gives what the model should be warned of."""
        code = _identity(call)
        self._steps += 1
        self._unusable_in_a_row = 0
        if result.status == "ok":
            self._failures_in_a_row = 0
            # After a new step has worked, an old one may well give something new.
            if code not in self._seen:
                self._since_progress.clear()
        else:
            self._failures += 1
            self._failures_in_a_row += 1
            self._last_fault = (
                result.error.type if result.error else result.status.replace("_", " ")
            )
        self._seen.add(code)
        self._since_progress[code] += 1
        # The person may have turned the network on, after which the same step is a new try.
        if (replies := len(list(self._recorder.in_run(Replied)))) > self._replies:
            self._replies = replies
            del self._since_progress[code]
        warnings = {
            "repeated": self._since_progress[code] >= SAME_STEP_LIMIT,
            "last_step": self._steps >= self._limits.max_steps,
        }
        return [prompt(name) for name, due in warnings.items() if due]

    def spend_unusable_reply(self) -> None:
        self._unusable_in_a_row += 1

    def spend_failed_check(self) -> None:
        self._failed_checks += 1

    def exhausted(self) -> RunEnded | None:
        replies = list(self._recorder.in_run(ModelReplied))
        if (most := self._limits.max_messages) and len(replies) >= most:
            return _limit(
                f"The model has sent its {counted(most, 'message')} and is not finished.",
                "Ask it to go on, or allow more with --max-messages.",
            )
        cost = sum(reply.usage.cost or 0 for reply in replies)
        if cost and cost >= self._limits.max_cost:
            return _limit(
                f"This run has cost ${cost:.2f}, and its limit is ${self._limits.max_cost:.2f}.",
                "Ask it to go on, which allows as much again, or raise the cost limit.",
            )
        if self._failed_checks > self._limits.step_retries:
            return _limit(f"The checks failed {counted(self._failed_checks, 'time')}.", STUCK)
        if self._failures_in_a_row > self._limits.step_retries:
            times = counted(self._failures_in_a_row, "time")
            return _limit(f"A step failed {times} in a row, last with {self._last_fault}.", STUCK)
        if self._failures > self._limits.run_retries:
            return _limit(f"{counted(self._failures, 'step')} failed in this run.", STUCK)
        if self._unusable_in_a_row > UNUSABLE_REPLY_LIMIT:
            return _limit(
                f"The model sent {self._unusable_in_a_row} unusable replies in a row.",
                "Try another model, or give this one a larger context.",
            )
        return None


def _identity(call: Call) -> str:
    return f"{call.tool} {call.code.strip()}"


def _limit(reason: str, remedy: str) -> RunEnded:
    return RunEnded("limit", reason, (remedy,))
