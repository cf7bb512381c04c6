"""Asking a model for a script, as a task of its own, so that the history shows what was sent."""

from collections.abc import Callable, Mapping
from pathlib import Path

from desktop_agent.agent.privacy import structure_report
from desktop_agent.agent.prompts import prompt
from desktop_agent.agent.reports import full_report
from desktop_agent.cancel import Cancel, Cancelled, Progress
from desktop_agent.events import Live, Logged, Noted, RunEnded, ScriptUse, Working
from desktop_agent.history.recorder import Recorder
from desktop_agent.presets.format import Preset
from desktop_agent.presets.parameters import Value
from desktop_agent.presets.script import Rejected
from desktop_agent.problems import Problem
from desktop_agent.runs.script_steps import StepFailed
from desktop_agent.runs.task_sandbox import Ready
from desktop_agent.runs.tasks import Tasks
from desktop_agent.scripts.authoring import write_script
from desktop_agent.scripts.trial import TriedScript
from desktop_agent.tools.person import Asker

REPORT_TOKENS = 800


def ask_for_script(
    hub: Tasks,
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
    settings = preset.settings(hub.settings)
    hub.models.check(settings.model)
    if saw_values and settings.privacy == "structure":
        raise Problem(
            "This code was written with the data in view and may quote it, so it is not sent to "
            "a model that is to see only structure.",
            "Edit the script yourself, or do the task again with this privacy and save that.",
        )
    hub.models.preload(settings.model)
    made: list[TriedScript] = []

    def work(recorder: Recorder, ready: Ready, asker: Asker) -> RunEnded:
        model = hub.models.open(settings.model, recorder.progress, cancel)
        made.append(
            write_script(recorder, model, ready.engine, message, accept, settings.limits, cancel)
        )
        recorder.record(Noted("This script passed its trial on a copy of the folder."))
        return RunEnded("completed")

    def listen(update: Logged | Live) -> None:
        if isinstance(update, Working):
            progress(update.text, update.fraction)

    task = hub.new_task(folder)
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


def rejection(failure: StepFailed, shows_values: bool) -> Rejected:
    call, result = failure.call, failure.result
    report = (
        full_report(result, REPORT_TOKENS) if shows_values else structure_report(result, call.code)
    )
    return Rejected(failure.cause, f"In this part:\n```{call.tool}\n{call.code}\n```\n{report}")
