"""A model's proposal for a preset: a repair, or a change that the person asked for in words."""

import difflib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from desktop_agent.agent.catalogs import with_connections
from desktop_agent.agent.overview import describe_folder
from desktop_agent.agent.privacy import Gate
from desktop_agent.agent.prompts import prompt
from desktop_agent.cancel import Cancel, Cancelled, Progress
from desktop_agent.events import StepResult
from desktop_agent.history.receipt_text import is_data_file
from desktop_agent.presets.format import Preset
from desktop_agent.presets.inputs import input_reads, matches
from desktop_agent.presets.last_run import LastRun
from desktop_agent.presets.outputs import net_changes
from desktop_agent.presets.own_outputs import set_aside
from desktop_agent.presets.parameters import Value, filled
from desktop_agent.presets.script import Rejected
from desktop_agent.problems import Problem
from desktop_agent.runs.by_script import earlier_outputs
from desktop_agent.runs.script_steps import Drifted, StepFailed, answer_text
from desktop_agent.runs.tasks import Tasks
from desktop_agent.scripts.following import Origin, require_following
from desktop_agent.scripts.repeatable import repeatable
from desktop_agent.scripts.rewrite import Author, parameters_text, rejection, with_declared
from desktop_agent.scripts.trial import OutsideCalls, Trial, open_trial, reporting
from desktop_agent.settings import notes_for
from desktop_agent.tools.person import Person
from desktop_agent_sandbox.protocol.tables import FileInfo
from desktop_agent_sandbox.protocol.text import some_of

OVERVIEW_TOKENS = 1500
FILES_LOOKED_AT = 500
SHOWN_CHARACTERS = 3000


class Proposal(Struct, frozen=True):
    """A changed preset that has had its trial, and that nobody has accepted yet."""

    former: Preset
    preset: Preset
    # What it gave on a copy of the folder.
    trial: str
    # What its script read there. None for a task.
    last_run: LastRun | None = None
    # What was wrong, for a repair.
    fault: str = ""

    @property
    def diff(self) -> str:
        old, new = (
            (each.code if self.last_run else each.text).splitlines()
            for each in (self.former, self.preset)
        )
        return "\n".join(difflib.unified_diff(old, new, "former", "proposed", lineterm=""))


class Proposer:
    """Has a model change one preset, and tries the result on a copy of one folder."""

    def __init__(
        self,
        tasks: Tasks,
        preset: Preset,
        folder: Path,
        values: Mapping[str, Value],
        last_run: LastRun,
        person: Person,
        progress: Progress,
        cancel: Cancel,
    ) -> None:
        self._tasks = tasks
        self._preset = preset
        self._folder = folder
        self._values = values
        self._last_run = last_run
        self._person = person
        self._progress = progress
        self._cancel = cancel
        self._author = Author(tasks, preset, folder, progress, cancel)
        self._settings = self._author.settings
        self._gate = Gate(self._settings)
        self._calls: OutsideCalls = {}

    def repair(self) -> Proposal:
        preset, gate = self._preset, self._gate
        if not preset.runs_script:
            raise Problem(f"“{preset.name}” has no script to repair.", "Run it, or edit its text.")
        try:
            self._try(preset, self._values, as_recorded=True)
        except Drifted as drifted:
            fault = drifted.cause
            layouts = [layout for source in preset.record.inputs for layout in source.columns]
            told = gate.drift(drifted.fault, layouts, preset.code)
        except Rejected as rejected:
            fault, told = rejected.cause, rejected.for_model
        else:
            raise Problem(f"“{preset.name}” works on {self._folder}.", "It needs no repair.")
        message = self._message("script_repair", gate.text(fault, preset.text), fault=told)
        proposal = self._script(f"Repair “{preset.name}”", preset, message)
        return replace(proposal, fault=fault.strip())

    def change(self, words: str) -> Proposal:
        preset, title = self._preset, f"Change “{self._preset.name}”"
        if not (words := words.strip()):
            raise Problem("No change was asked for.", "Say in words what is to be different.")
        if preset.kind != "script":
            message = prompt("script_text_change", text=preset.text, words=words)
            text = self._author.request(title, message)
            return self._try_task(replace(preset, text=text))
        # A later repair has to know of this change too.
        text = "\n\nThen: ".join(filter(None, (preset.text.strip(), words)))
        message = self._message("script_change", text, words=words)
        return self._script(title, replace(preset, text=text), message, must_differ=True)

    def _message(self, name: str, topic: str, **parts: str) -> str:
        """`topic` decides which files are described first."""
        self._author.require_model(self._preset.record.saw_values)
        with self._staged(self._preset, self._person) as trial:
            listing = replace(trial.context.listing, files=tuple(trial.files))
            earlier = partial(self._tasks.log.read_folder, self._folder)
            view = self._gate.folder(listing, _look_at_tables(trial), topic, earlier)
            run = replace(trial.context, settings=self._settings)
            folder = partial(describe_folder, view, topic)
            overview = with_connections(
                folder, run, f"{topic} {self._preset.code}", OVERVIEW_TOKENS
            )
        return prompt(
            name,
            request=filled(self._preset.text, self._values),
            code=self._preset.code,
            parameters=parameters_text(self._preset, self._values),
            overview=overview,
            **parts,
        )

    def _script(
        self, title: str, preset: Preset, message: str, must_differ: bool = False
    ) -> Proposal:
        # It is written for the names in the overview.
        numbered = preset.record.numbered or not self._gate.shows_values
        record = replace(preset.record, numbered=numbered)

        def accept(code: str) -> Proposal:
            if must_differ and code.strip() == preset.code.strip():
                raise Rejected("The model left the script as it was.", "You changed nothing.")
            proposed = replace(preset, code=repeatable(code), record=record)
            return self._try(*with_declared(proposed, self._values))

        return self._author.script(title, preset.record.saw_values, message, accept)

    def _try(
        self, preset: Preset, values: Mapping[str, Value], as_recorded: bool = False
    ) -> Proposal:
        """Raises `Rejected`, or `Drifted` if the input is held to the shapes that were recorded."""
        inputs, gate = preset.record.inputs, self._gate
        with self._staged(preset, self._person) as trial:
            looks = _look_at_tables(trial)
            try:
                results = trial.run(preset, values, self._calls, as_recorded)
                baseline = trial.baseline(results)
                trial.check(preset, results)
            except StepFailed as failure:
                raise rejection(failure, gate) from None
            if inputs and not input_reads(results):
                raise Rejected("The script reads no file.", "It reads no file.")
            made = trial.made(preset, results, gate.shows_values)
        notes = notes_for(self._settings, self._folder)
        origin = Origin(f"{preset.text}\n{notes}")
        tried = require_following(self._staged, made.preset, values, baseline, origin, gate)
        due = [p for p in looks if any(matches(s, p) and s.reads != "some" for s in inputs)]
        skipped = [path for path in due if path not in baseline.seen.read]
        said = [
            _account(answer_text(results), results),
            f"It does not read {some_of(skipped)}." * bool(skipped),
            tried.text,
        ]
        return Proposal(self._preset, made.preset, "\n\n".join(filter(None, said)), made.last_run)

    def _try_task(self, preset: Preset) -> Proposal:
        """A real run, which the history shows, and whose files are thrown away."""
        task, settings = self._tasks.new(self._folder), replace(self._settings, apply="none")
        request, listen = filled(preset.text, self._values), reporting(self._progress)
        try:
            summary = task.run(
                request,
                settings,
                preset.selection,
                listen,
                self._cancel,
                preset.checks,
                self._person,
            )
        finally:
            task.close()
        self._tasks.changes.discard(summary.run)
        if summary.outcome == "stopped":
            raise Cancelled
        answer = summary.answer or f"The trial did not complete. {summary.reason}"
        written = f"It would change {some_of(summary.waiting)}." * bool(summary.waiting)
        said = "\n\n".join(filter(None, (*summary.warnings, answer, written)))
        return Proposal(self._preset, preset, said)

    @contextmanager
    def _staged(self, preset: Preset, person: Person) -> Iterator[Trial]:
        tasks, folder = self._tasks, self._folder
        with open_trial(tasks, preset, folder, person, self._progress, self._cancel) as trial:
            own = earlier_outputs(preset, self._last_run, self._values, trial.context)
            with set_aside(trial.context.files.path, own, tasks.places):
                trial.leave_out(own)
                yield trial


def _look_at_tables(trial: Trial) -> dict[str, FileInfo]:
    newest = sorted(trial.files, key=lambda file: -file.modified_ns)
    paths = [file.path for file in newest if is_data_file(file.path)]
    return trial.look_at(paths[:FILES_LOOKED_AT])


def _account(answer: str, results: Sequence[StepResult]) -> str:
    """What a script printed, the last table that it showed, and its charts and files."""
    table = next((result.value for result in reversed(results) if result.value), "")
    titles = [getattr(shown, "title", "") for result in results for shown in result.displays]
    charts = [f"“{title}”" for title in titles if title]
    files = list(net_changes(results))
    parts = (
        answer,
        table[:SHOWN_CHARACTERS],
        f"It drew {some_of(charts)}." * bool(charts),
        f"It would change {some_of(files)}." * bool(files),
    )
    return "\n\n".join(filter(None, parts))
