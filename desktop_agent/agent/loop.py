"""Check the budget, ask the model, run what it asked for, record."""

from collections.abc import Callable
from typing import assert_never

from msgspec import Struct

from desktop_agent.agent.budget import Budget
from desktop_agent.agent.conversation import Conversation
from desktop_agent.agent.prompts import prompt
from desktop_agent.agent.replies import Actions, Answer, GiveUp
from desktop_agent.cancel import Cancel
from desktop_agent.events import Answered, Nudged, RunEnded, StepResult
from desktop_agent.history.journal import Journal
from desktop_agent.tools.code import Call, Workbench, check_call


class Loop(Struct, frozen=True):
    journal: Journal
    conversation: Conversation
    workbench: Workbench
    budget: Budget
    checks: tuple[str, ...]
    with_receipt: Callable[[str], Answered]
    cancel: Cancel

    def run(self) -> RunEnded:
        """Raises `Cancelled` at Stop, and a `Problem` if the model or the engine fails."""
        while True:
            self.cancel.check()
            if ending := self.budget.exhausted():
                return ending
            match meaning := self.conversation.ask():
                case Answer(text):
                    if all(self._passes(check, text) for check in self.checks):
                        self.journal.record(self.with_receipt(text))
                        return RunEnded("completed")
                case GiveUp(reason, remedies):
                    return RunEnded("interrupted", reason, remedies)
                case Actions(items=items):
                    if ending := self._act(items):
                        return ending
                case _:
                    assert_never(meaning)

    def _act(self, items: tuple[Call | Nudged, ...]) -> RunEnded | None:
        """Later calls in a reply count on earlier ones, so the first fault ends the batch."""
        for item in items:
            self.cancel.check()
            if isinstance(item, Nudged):
                self.journal.record(item)
                self.budget.spend_unusable_reply()
                break
            if ending := self.budget.refuses(item):
                return ending
            if self._step(item).status != "ok":
                break
        return None

    def _step(self, call: Call) -> StepResult:
        def report(result: StepResult) -> str:
            return "\n\n".join(
                [self.conversation.report(call, result), *self.budget.spend(call, result)]
            )

        return self.workbench.step(call, report, self.cancel)

    def _passes(self, check: str, answer: str) -> bool:
        call = check_call(check, answer)

        def report(result: StepResult) -> str:
            if result.status == "ok":
                return ""
            self.budget.spend_failed_check()
            return prompt("check_failed", report=self.conversation.report(call, result))

        return self.workbench.step(call, report, self.cancel).status == "ok"
