"""Asking a model for a script, as a task of its own, so that the history shows what was sent."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from desktop_agent.agent.budget import Budget
from desktop_agent.agent.conversation import Conversation
from desktop_agent.agent.privacy import Gate
from desktop_agent.agent.prompts import prompt
from desktop_agent.agent.replies import blocks
from desktop_agent.cancel import Cancel, Cancelled, Progress
from desktop_agent.events import Noted, Nudged, RunEnded, ScriptUse
from desktop_agent.presets.format import Parameter, Preset
from desktop_agent.presets.parameters import Value, with_places
from desktop_agent.presets.script import Rejected
from desktop_agent.presets.typed_periods import unit_in
from desktop_agent.problems import Problem
from desktop_agent.runs.script_steps import StepFailed
from desktop_agent.runs.tasks import Tasks
from desktop_agent.scripts.trial import reporting
from desktop_agent.settings import Settings
from desktop_agent.tools.context import RunContext
from desktop_agent.tools.tool import Toolbox
from desktop_agent_sandbox.protocol.periods import mentions

T = TypeVar("T")

DECLARED = re.compile(r"(?m)^# Parameter: *([^\W\d]\w*) *= *(.*\S)")
REPORT_TOKENS = 800
ATTEMPTS = 3


class Author(Struct, frozen=True):
    """The model that writes for one preset."""

    tasks: Tasks
    preset: Preset
    folder: Path
    progress: Progress
    cancel: Cancel

    @property
    def settings(self) -> Settings:
        return self.tasks.preset_settings(self.preset, self.folder)

    def require_model(self, saw_values: bool) -> None:
        """`saw_values` says whether the code to be sent was written with the data in view."""
        self.tasks.models.check(self.settings.model)
        Gate(self.settings).require_sendable(saw_values)

    def script(self, title: str, saw_values: bool, message: str, accept: Callable[[str], T]) -> T:
        """What `accept` makes of the first script that it does not answer with `Rejected`."""
        self.require_model(saw_values)
        return self._ask(title, "script_system", message, lambda reply: accept(_script_in(reply)))

    def request(self, title: str, message: str) -> str:
        """A new text for a task."""
        self.require_model(saw_values=False)

        def accept(reply: str) -> str:
            text = max((b.body for b in blocks(reply) if b.closed), key=len, default=reply).strip()
            if text.split() in ([], self.preset.text.split()):
                raise Rejected("The model left the text as it was.", "You changed nothing.")
            return text

        return self._ask(title, "script_text_system", message, accept)

    def _ask(self, title: str, system: str, message: str, accept: Callable[[str], T]) -> T:
        models, settings, cancel = self.tasks.models, self.settings, self.cancel
        models.preload(settings.model)
        made: list[T] = []

        def work(run: RunContext) -> RunEnded:
            model = models.open(settings.model, run.recorder.progress, cancel)
            conversation = Conversation(run, model, Toolbox(()))
            conversation.brief("", message, prompt(system))
            made.append(_converse(run, conversation, accept))
            run.recorder.record(Noted("The app has taken this reply."))
            return RunEnded("completed")

        task, listen = self.tasks.new(self.folder), reporting(self.progress)
        try:
            selection = self.preset.selection
            summary = task.perform(title, settings, selection, work, listen, cancel, ScriptUse())
        finally:
            task.close()
        if summary.outcome == "stopped":
            raise Cancelled
        if not made:
            raise Problem(summary.reason, " ".join(summary.remedies))
        return made[0]


def parameters_text(preset: Preset, values: Mapping[str, Value]) -> str:
    listed = "\n".join(f"params[{name!r}], now {value!r}" for name, value in values.items())
    given = prompt("script_parameters", listed=listed) if values else ""
    # A description's parameters are the person's alone to name.
    return f"{given}\n{prompt('script_new_parameter') * (preset.kind == 'script')}".strip()


def with_declared(preset: Preset, values: Mapping[str, Value]) -> tuple[Preset, dict[str, Value]]:
    """A preset and its values, with the parameters that a model has declared in its script."""
    declared = DECLARED.findall(preset.code) if preset.kind == "script" else []
    new = {name: text.strip("\"'") for name, text in declared if name not in values}
    added = [Parameter(name, default=text) for name, text in new.items()]
    text = with_places(preset.text, tuple(added))
    for at, (name, value) in enumerate(new.items()):
        # A period has no default, which would be last month's at the next run.
        if mentions(value) or unit_in(name):
            added[at] = Parameter(name, label=f"{added[at].title} (such as {value})")
    return replace(preset, text=text, parameters=(*preset.parameters, *added)), {**values, **new}


def rejection(failure: StepFailed, gate: Gate) -> Rejected:
    call = failure.call
    report = gate.report(call, failure.result, REPORT_TOKENS)
    return Rejected(failure.cause, f"In this part:\n```{call.tool}\n{call.code}\n```\n{report}")


def _converse(run: RunContext, conversation: Conversation, accept: Callable[[str], T]) -> T:
    """Asks until `accept` takes a reply. The last `Rejected` that it raises is passed on."""
    recorder = run.recorder
    budget = Budget(run.settings.limits, recorder)
    attempt = 0
    while True:
        attempt += 1
        recorder.progress("Asking the model…")
        reply = conversation.reply()
        recorder.record(replace(reply, remark=reply.text))
        try:
            return accept(reply.text)
        except Rejected as rejected:
            recorder.record(Noted(rejected.cause))
            if attempt == ATTEMPTS or budget.exhausted():
                raise
            recorder.record(Nudged(prompt("script_rejected", report=rejected.for_model)))


def _script_in(reply: str) -> str:
    found = [b.body for b in blocks(reply) if b.closed and b.label in ("python", "py", "")]
    if not found:
        raise Rejected("The model's reply held no script.", "Your reply held no whole script.")
    return max(found, key=len) + "\n"
