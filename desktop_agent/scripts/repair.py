"""A model's proposal for a script that no longer fits its input."""

import difflib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from desktop_agent.agent.overview import describe_folder
from desktop_agent.agent.privacy import Gate
from desktop_agent.agent.prompts import prompt
from desktop_agent.cancel import Cancel, Progress
from desktop_agent.history.receipt_text import is_data_file
from desktop_agent.presets.format import Preset
from desktop_agent.presets.inputs import input_reads, matches
from desktop_agent.presets.last_run import LastRun
from desktop_agent.presets.own_outputs import set_aside
from desktop_agent.presets.parameters import Value, filled
from desktop_agent.presets.script import Rejected
from desktop_agent.problems import Problem
from desktop_agent.runs.by_script import earlier_outputs
from desktop_agent.runs.script_steps import Drifted, StepFailed, answer_text
from desktop_agent.runs.tasks import Tasks
from desktop_agent.scripts.repeatable import repeatable
from desktop_agent.scripts.rewrite import ask_for_script, parameters_text, rejection
from desktop_agent.scripts.trial import Trial, TriedScript, open_trial
from desktop_agent.tools.person import Person
from desktop_agent_sandbox.protocol.tables import FileInfo

OVERVIEW_TOKENS = 1500
FILES_LOOKED_AT = 500


class Repair(Struct, frozen=True):
    former: Preset
    made: TriedScript
    fault: str
    # What the proposal printed in its trial, and what it no longer reads.
    trial: str

    @property
    def diff(self) -> str:
        old, new = self.former.code.splitlines(), self.made.preset.code.splitlines()
        return "\n".join(difflib.unified_diff(old, new, "former", "proposed", lineterm=""))


def propose_repair(
    tasks: Tasks,
    preset: Preset,
    folder: Path,
    values: Mapping[str, Value],
    last_run: LastRun,
    person: Person,
    progress: Progress,
    cancel: Cancel,
) -> Repair:
    if not preset.runs_script:
        raise Problem(f"“{preset.name}” has no script to repair.", "Run it, or edit its text.")
    gate = Gate(preset.settings(tasks.settings_for(folder, preset.selection)))
    inputs = preset.record.inputs

    @contextmanager
    def staged(tried: Preset) -> Iterator[tuple[Trial, dict[str, FileInfo]]]:
        with open_trial(tasks, tried, folder, person, progress, cancel) as trial:
            own = earlier_outputs(tried, last_run, values, trial.context)
            with set_aside(trial.context.files.path, own, tasks.places):
                trial.leave_out(own)
                newest = sorted(trial.files, key=lambda file: -file.modified_ns)
                paths = [file.path for file in newest if is_data_file(file.path)]
                yield trial, trial.look_at(paths[:FILES_LOOKED_AT])

    with staged(preset) as (trial, looks):
        try:
            trial.check(preset, trial.run(preset, values, inputs))
        except Drifted as drifted:
            fault = drifted.cause
            # A column's name, as a script read it, may be a value from the first row.
            layouts = [layout for source in inputs for layout in source.columns]
            told = gate.text(drifted.fault, f"It was made for these columns: {layouts}")
        except StepFailed as failure:
            fault, told = failure.cause, rejection(failure, gate).for_model
        except Rejected as rejected:
            fault, told = rejected.cause, rejected.for_model
        else:
            raise Problem(f"“{preset.name}” works on {folder}.", "It needs no repair.")
        listing = replace(trial.context.listing, files=tuple(trial.files))
        request = gate.text(fault, preset.text)
        view = gate.folder(listing, looks, request, partial(tasks.log.read_folder, folder))
        overview = describe_folder(view, request, OVERVIEW_TOKENS)
        due = [
            path for path in looks if any(matches(s, path) and s.reads != "some" for s in inputs)
        ]

    trials: list[str] = []

    def accept(code: str) -> TriedScript:
        proposed = replace(preset, code=repeatable(code))
        with staged(proposed) as (trial, _):
            try:
                trial.check(proposed, results := trial.run(proposed, values))
            except StepFailed as failure:
                raise rejection(failure, gate) from None
            read = {read.path for read in input_reads(results)}
            if inputs and not read:
                raise Rejected("The script reads no file.", "It reads no file.")
            skipped = [path for path in due if path not in read]
            warning = f"\n\nIt does not read {', '.join(skipped)}." if skipped else ""
            trials.append(answer_text(results) + warning)
            return trial.made(proposed, results, gate.shows_values)

    message = prompt(
        "script_repair",
        request=filled(preset.text, values),
        code=preset.code,
        parameters=parameters_text(values),
        fault=told,
        overview=overview,
    )
    title, saw_values = f"Repair “{preset.name}”", preset.record.saw_values
    made = ask_for_script(
        tasks, title, preset, folder, saw_values, message, accept, progress, cancel
    )
    return Repair(preset, made, fault, trials[-1])
