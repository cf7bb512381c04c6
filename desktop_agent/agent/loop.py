"""The loop: ask the model, run what it asked for, and review its answer."""

from collections.abc import Callable, Sequence
from typing import assert_never

from msgspec import Struct
from msgspec.structs import replace

from desktop_agent.agent.budget import Budget
from desktop_agent.agent.conversation import Conversation
from desktop_agent.agent.prompts import prompt
from desktop_agent.agent.replies import Actions, Answer, GiveUp
from desktop_agent.checks.assertions import Assertion, check_step
from desktop_agent.checks.review import Review
from desktop_agent.events import Answered, Nudged, RunEnded, StepFinished, StepResult, StepStarted
from desktop_agent.problems import Problem
from desktop_agent.tools.step_runner import StepRunner
from desktop_agent.tools.tool import Call


class OutOfRoom(Exception):
    """The run has met a limit, or lacks a reply from the person."""

    def __init__(self, ending: RunEnded) -> None:
        self.ending = ending


class Loop(Struct, frozen=True):
    """One agent's turns, from its request to its answer."""

    conversation: Conversation
    steps: StepRunner
    budget: Budget
    assertions: Sequence[Assertion] = ()
    # None for a sub-agent, whose steps are reviewed with its caller's answer.
    review: Callable[[str], Review] | None = None
    # Takes a small model to an answer, by steps that the app chooses.
    guide: Callable[[], Answer | GiveUp] | None = None

    def run(self) -> Answered | RunEnded:
        """Raises `Cancelled` at Stop, and a `Problem` if the model or the engine fails."""
        answer = self._until_answer()
        if isinstance(answer, RunEnded | GiveUp):
            return _ended(answer)
        if self.review is None:
            return Answered(answer.text)
        first = self.review(answer.text)
        if self.guide:
            # It has put each attempt to the checks that a small model can act on.
            return _with_warnings(first.answer, answer.warnings)
        if self.budget.exhausted() or not self.conversation.raise_doubts(first.doubts):
            return first.answer
        second = self._second_answer(answer)
        return self.review(second.text).answer if isinstance(second, Answer) else _ended(second)

    def _second_answer(self, first: Answer) -> Answer | GiveUp | RunEnded:
        """If the model gets no further, its first answer stands, with the doubts as warnings."""
        done = self._work_done()
        try:
            second = self._until_answer()
        except Problem:
            if self._work_done() > done:
                raise
            return first
        return first if isinstance(second, RunEnded) and self._work_done() == done else second

    def _work_done(self) -> int:
        recorder = self.steps.run.recorder
        work = {step.step for step in recorder.in_run(StepStarted) if step.role == "work"}
        steps = (step for step in recorder.in_run(StepFinished) if step.step in work)
        return sum(step.result.status == "ok" for step in steps)

    def _until_answer(self) -> Answer | GiveUp | RunEnded:
        try:
            while True:
                self.require_room()
                match meaning := (self.guide or self.conversation.ask)():
                    case Answer(text):
                        if all(self._passes(check, text) for check in self.assertions):
                            return meaning
                    case GiveUp():
                        return meaning
                    case Actions(items=items):
                        self._act(items)
                    case _:
                        assert_never(meaning)
        except OutOfRoom as out:
            return out.ending

    def require_room(self) -> None:
        """Before the model is asked."""
        self.steps.run.cancel.check()
        if ending := self._unanswered() or self.budget.exhausted():
            raise OutOfRoom(ending)

    def _unanswered(self) -> RunEnded | None:
        if asked := self.steps.run.asker.unanswered:
            choices = f" ({' / '.join(asked.choices)})" if asked.choices else ""
            reason = f"The model needs an answer, and nobody gave one: {asked.text}{choices}"
            return RunEnded("interrupted", reason, ("Give it in a follow-up, or in the task.",))
        return None

    def _act(self, items: tuple[Call | Nudged, ...]) -> None:
        """Later calls in a reply count on earlier ones, so the first fault ends the batch."""
        for item in items:
            if isinstance(item, Nudged):
                self.steps.run.recorder.record(item)
                self.budget.spend_unusable_reply()
                break
            if self.step(item).status != "ok":
                break

    def step(self, call: Call) -> StepResult:
        self.steps.run.cancel.check()
        if ending := self.budget.refuses(call):
            raise OutOfRoom(ending)

        def report(result: StepResult) -> str:
            return "\n\n".join(
                [self.conversation.report(call, result), *self.budget.spend(call, result)]
            )

        return self.steps.step(call, report)

    def _passes(self, check: Assertion, answer: str) -> bool:
        call, steps = check_step(check, answer, self.steps)

        def report(result: StepResult) -> str:
            if result.status == "ok":
                return ""
            self.budget.spend_failed_check()
            return prompt("check_failed", report=self.conversation.report(call, result))

        return steps.step(call, report).status == "ok"


def _with_warnings(answer: Answered, warnings: Sequence[str]) -> Answered:
    known = answer.receipt.warnings
    new = [text for text in dict.fromkeys(warnings) if not any(text in each for each in known)]
    return replace(answer, receipt=replace(answer.receipt, warnings=(*new, *known)))


def _ended(ending: GiveUp | RunEnded) -> RunEnded:
    if isinstance(ending, GiveUp):
        return RunEnded("interrupted", ending.reason, ending.remedies)
    return ending
