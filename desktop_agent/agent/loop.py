"""Check the budget, ask the model, run what it asked for, record."""

from collections.abc import Sequence
from typing import assert_never

from msgspec import Struct

from desktop_agent.agent.budget import Budget
from desktop_agent.agent.conversation import Conversation
from desktop_agent.agent.prompts import prompt
from desktop_agent.agent.replies import Actions, Answer, GiveUp
from desktop_agent.events import Nudged, RunEnded, StepResult
from desktop_agent.tools.checks import Check, check_step
from desktop_agent.tools.step_runner import StepRunner
from desktop_agent.tools.tool import Call


class Loop(Struct, frozen=True):
    conversation: Conversation
    steps: StepRunner
    budget: Budget
    checks: Sequence[Check] = ()

    def run(self) -> Answer | RunEnded:
        """Raises `Cancelled` at Stop, and a `Problem` if the model or the engine fails."""
        while True:
            self.steps.run.cancel.check()
            if ending := self._unanswered() or self.budget.exhausted():
                return ending
            match meaning := self.conversation.ask():
                case Answer(text):
                    if all(self._passes(check, text) for check in self.checks):
                        return meaning
                case GiveUp(reason, remedies):
                    return RunEnded("interrupted", reason, remedies)
                case Actions(items=items):
                    if ending := self._act(items):
                        return ending
                case _:
                    assert_never(meaning)

    def _unanswered(self) -> RunEnded | None:
        if asked := self.steps.run.asker.unanswered:
            choices = f" ({' / '.join(asked.choices)})" if asked.choices else ""
            reason = f"The model needs an answer, and nobody gave one: {asked.text}{choices}"
            return RunEnded("interrupted", reason, ("Give it in a follow-up, or in the task.",))
        return None

    def _act(self, items: tuple[Call | Nudged, ...]) -> RunEnded | None:
        """Later calls in a reply count on earlier ones, so the first fault ends the batch."""
        for item in items:
            self.steps.run.cancel.check()
            if isinstance(item, Nudged):
                self.steps.run.recorder.record(item)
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

        return self.steps.step(call, report)

    def _passes(self, check: Check, answer: str) -> bool:
        call, steps = check_step(check, answer, self.steps)

        def report(result: StepResult) -> str:
            if result.status == "ok":
                return ""
            self.budget.spend_failed_check()
            return prompt("check_failed", report=self.conversation.report(call, result))

        return steps.step(call, report).status == "ok"
