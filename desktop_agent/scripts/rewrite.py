"""Asking a model for a script, as a task of its own, so that the history shows what was sent."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path

from msgspec.structs import replace

from desktop_agent.agent.budget import Budget
from desktop_agent.agent.privacy import Gate
from desktop_agent.agent.prompts import prompt
from desktop_agent.agent.replies import blocks, split_reasoning
from desktop_agent.cancel import Cancel, Cancelled, Progress
from desktop_agent.events import (
    Briefed,
    Live,
    Logged,
    ModelAsked,
    Noted,
    Nudged,
    RunEnded,
    ScriptUse,
    Working,
)
from desktop_agent.history.messages import messages
from desktop_agent.models.client import Model
from desktop_agent.presets.format import Preset
from desktop_agent.presets.parameters import Value
from desktop_agent.presets.script import Rejected
from desktop_agent.problems import Problem
from desktop_agent.runs.script_steps import StepFailed
from desktop_agent.runs.tasks import Tasks
from desktop_agent.scripts.trial import TriedScript
from desktop_agent.tools.context import RunContext

REPORT_TOKENS = 800
ATTEMPTS = 3


def ask_for_script(
    tasks: Tasks,
    title: str,
    preset: Preset,
    folder: Path,
    saw_values: bool,
    message: str,
    accept: Callable[[str], TriedScript],
    progress: Progress,
    cancel: Cancel,
) -> TriedScript:
    """`saw_values` says whether the code in `message` was written with the data in view."""
    settings = preset.settings(tasks.settings_for(folder, preset.selection))
    tasks.models.check(settings.model)
    Gate(settings).require_sendable(saw_values)
    tasks.models.preload(settings.model)
    made: list[TriedScript] = []

    def work(run: RunContext) -> RunEnded:
        model = tasks.models.open(settings.model, run.recorder.progress, cancel)
        made.append(_write_script(run, model, message, accept))
        run.recorder.record(Noted("This script passed its trial on a copy of the folder."))
        return RunEnded("completed")

    def listen(update: Logged | Live) -> None:
        if isinstance(update, Working):
            progress(update.text, update.fraction)

    task = tasks.new(folder)
    try:
        selection = preset.selection
        summary = task.perform(title, settings, selection, work, listen, cancel, ScriptUse())
    finally:
        task.close()
    if summary.outcome == "stopped":
        raise Cancelled
    if not made:
        raise Problem(summary.reason, " ".join(summary.remedies))
    return made[0]


def parameters_text(values: Mapping[str, Value]) -> str:
    listed = "\n".join(f"params[{name!r}], now {value!r}" for name, value in values.items())
    return prompt("script_parameters", listed=listed) if values else ""


def rejection(failure: StepFailed, gate: Gate) -> Rejected:
    call = failure.call
    report = gate.report(call, failure.result, REPORT_TOKENS)
    return Rejected(failure.cause, f"In this part:\n```{call.tool}\n{call.code}\n```\n{report}")


def _write_script(
    run: RunContext, model: Model, message: str, accept: Callable[[str], TriedScript]
) -> TriedScript:
    """`accept` tries a script, and raises `Rejected`. The last rejection is passed on."""
    recorder, cancel = run.recorder, run.cancel
    name = model.traits(cancel).name
    recorder.record(Briefed(run.engine, prompt("script_system"), "", message))
    budget = Budget(run.settings.limits, recorder)
    attempt = 0
    while True:
        attempt += 1
        recorder.progress("Asking the model…")
        request = model.complete({"model": name, "messages": messages(recorder.logged, False)})
        recorder.record(ModelAsked(recorder.store(json.dumps(request).encode(), ".json")))
        reply = model.ask(request, recorder.tell, cancel)
        thought, text = split_reasoning(reply.text)
        recorder.record(
            replace(reply, text=text, remark=text, reasoning=reply.reasoning or thought)
        )
        try:
            return accept(_script_in(text))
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
