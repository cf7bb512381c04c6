"""Saving, running and changing presets. Any thread may call any of it.

Each part is imported where it is used, so that a run starts its sandbox sooner.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout
from msgspec.structs import replace

from desktop_agent.cancel import Cancel, Cancelled, Progress
from desktop_agent.events import Answered, Live, Logged, RunEnded, RunStarted, ScriptUse, Working
from desktop_agent.history.log import Busy
from desktop_agent.history.recorder import Listener
from desktop_agent.presets.format import Preset, Record, fingerprint, without_consent
from desktop_agent.presets.inputs import uses_numbered
from desktop_agent.presets.last_run import LastRun, load_last_run
from desktop_agent.presets.parameters import Value, filled, folder_for, values_for
from desktop_agent.presets.pins import Pins, change_pins, load_pins
from desktop_agent.presets.reruns.acceptance import with_warnings_accepted
from desktop_agent.presets.store import PresetList, Store
from desktop_agent.presets.yaml_file import as_yaml, check_preset, read_preset
from desktop_agent.problems import Problem
from desktop_agent.runs.task import RunSummary, Task
from desktop_agent.runs.tasks import Launch, Tasks
from desktop_agent.settings import ApplyChoice, Settings
from desktop_agent.storage import save_record, write_text
from desktop_agent.tools.context import RunContext
from desktop_agent.tools.person import NOBODY, Person
from desktop_agent.tools.tool import ToolSource

if TYPE_CHECKING:
    from desktop_agent.scripts.proposals import Proposal, Proposer
    from desktop_agent.scripts.trial import TriedScript


class Presets:
    """The person's presets, as both clients see them."""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._store = Store(tasks.places)
        # Told the former name and the new one, or None before a preset is deleted.
        self.on_rename: Callable[[str, str | None], object] = lambda old, new: None

    def all(self) -> PresetList:
        return self._store.read()

    def get(self, name: str) -> Preset:
        return self._store.find(name)[1]

    def file(self, name: str) -> Path:
        return self._store.find(name)[0]

    def draft(self, run: str) -> Preset:
        """A task preset that would ask for this run again. It is not saved yet."""
        from desktop_agent.scripts.source_run import SourceRun

        return SourceRun(self._tasks, run).draft()

    def outside_tools(self, preset: Preset) -> list[str]:
        """The names of those that run outside the sandbox, and that this preset could call."""
        from desktop_agent.runs.available_tools import find_sources

        sources = find_sources(self._tasks.places, self._tasks.settings)
        outside = [
            source.name
            for source in sources
            if isinstance(source, ToolSource) and source.reach != "sandbox"
        ]
        return [name for name in outside if not preset.runs_script or name in preset.code]

    def add(self, preset: Preset, run: str = "") -> None:
        """`run` is the one that it is saved from, which its page shows until it has run."""
        self._store.add(preset)
        if run:
            self.note_run(preset.name, run)

    def note_run(self, name: str, run: str) -> None:
        """For the preset's page, which must never hold a run up."""
        with suppress(Problem), change_pins(self._store.pins_file(self.file(name))) as pins:
            pins.runs.append(run)

    def has_pins(self, name: str) -> bool:
        return bool(load_pins(self._store.pins_file(self.file(name))).pins)

    def add_script(
        self, run: str, preset: Preset, progress: Progress, cancel: Cancel, person: Person = NOBODY
    ) -> Preset:
        """Save a run's steps, once verified. Each parameter's default is the run's own value."""
        self._store.check_free(preset.name)
        check_preset(replace(preset, kind="task"))
        made = self._script_of(run, replace(preset, kind="script"), {}, person, progress, cancel)
        save_record(self._store.last_run_file(self._store.add(made.preset)), made.last_run)
        self.note_run(preset.name, run)
        return made.preset

    def verify(
        self, name: str, progress: Progress, cancel: Cancel, person: Person = NOBODY
    ) -> Preset:
        """Hold a script to the outputs of its last run, and see that it follows its data."""
        from desktop_agent.scripts.following import Unfollowed
        from desktop_agent.scripts.source_run import SourceRun
        from desktop_agent.scripts.trial import for_trials
        from desktop_agent.scripts.verify import verified_again

        file, preset = self._store.find(name)
        last_run = load_last_run(self._store.last_run_file(file))
        if not preset.runs_script or last_run.script != fingerprint(preset.code):
            raise Problem(
                f"“{preset.name}” has no completed run of this script to be held to.",
                "Run it, check its results, and then verify it.",
            )
        tasks, source = self._tasks, SourceRun(self._tasks, last_run.run)
        values = values_for(preset, (source.start.script or ScriptUse()).values, source.folder)
        own = {*preset.record.outputs, *last_run.made.get(last_run.folder, ())} - {*values.values()}
        person = for_trials(person, preset, tasks.settings)
        try:
            made = verified_again(tasks, source, preset, values, own, person, progress, cancel)
        except Unfollowed as unfollowed:
            if preset.is_verified and self.get(name) == preset:
                record = replace(preset.record, verified="", tried=None)
                self._store.update(name, replace(preset, record=record))
            fix = "It is not verified. Edit those lines, or ask in words for them to be changed."
            raise Problem(unfollowed.cause, fix) from None
        if self.get(name) != preset:
            raise Problem("The preset has been edited meanwhile.", "Run it, and verify it again.")
        self._keep(made.preset, made.last_run)
        return made.preset

    def update(self, name: str, preset: Preset) -> None:
        former = self.get(name)
        self._store.update(name, preset)
        if preset.name != former.name:
            self.on_rename(former.name, preset.name)

    def duplicate(self, name: str, new_name: str = "") -> Preset:
        file, preset = self._store.find(name)
        copy = replace(preset, name=new_name or self._store.free_name(preset.name))
        last_run = load_last_run(self._store.last_run_file(file))
        twin = self._store.add(copy)
        save_record(self._store.last_run_file(twin), last_run)
        save_record(self._store.pins_file(twin), Pins(load_pins(self._store.pins_file(file)).pins))
        return copy

    def delete(self, name: str) -> None:
        file, known_as = self._store.locate(name)
        with self._alone(file, known_as):
            self.on_rename(known_as, None)
            self._store.delete(file)

    def export(self, name: str, file: Path | None = None) -> str:
        """As one document, with the script inside it."""
        text = as_yaml(self.get(name))
        if file:
            write_text(file, text)
        return text

    def read(self, file: Path) -> Preset:
        """A preset from elsewhere, for the person to look at before `adopt`."""
        return read_preset(file)

    def adopt(self, preset: Preset, name: str = "") -> Preset:
        adopted = replace(without_consent(preset), name=name or self._store.free_name(preset.name))
        self.add(adopted)
        return adopted

    def launch(
        self,
        name: str,
        folder: Path | None = None,
        values: Mapping[str, str] = {},
        apply: ApplyChoice | None = None,
        unattended: bool = False,
    ) -> Launch:
        file, preset = self._store.find(name)
        folder = folder_for(preset, folder)
        typed = dict(values)
        checked = values_for(preset, typed, folder)
        settings = self._tasks.preset_settings(preset, folder)
        settings = replace(settings, apply=apply or settings.apply)
        if unattended:
            settings = replace(settings, tools_allowed=())
        task = self._tasks.new(folder, preset.permissions.direct)
        task.heeds_warnings = unattended or apply != "all"
        run = partial(self._run, task, file, preset, typed, checked, settings)
        network = preset.permissions.network
        return Launch(task, settings, preset.selection, run, network, not preset.runs_script)

    def run(
        self,
        name: str,
        folder: Path | None = None,
        values: Mapping[str, str] = {},
        apply: ApplyChoice | None = None,
        listen: Listener = lambda update: None,
        cancel: Cancel | None = None,
    ) -> RunSummary:
        """With nobody at hand, so it is allowed only what the preset stores.

        Raises `Busy`, and records nothing, while this preset is running anywhere.
        """
        launch = self.launch(name, folder, values, apply, unattended=True)
        try:
            return launch.run(listen, cancel or Cancel())
        finally:
            launch.task.close()

    def accept_warnings(self, name: str, run: str = "") -> list[str]:
        """Accept and return those of the script's last run. `run` is where they were seen."""
        file, preset = self._store.find(name)
        with self._alone(file, preset.name):
            last_run = load_last_run(self._store.last_run_file(file))
            warnings = list(last_run.warnings.values())
            if not (warnings and preset.runs_script):
                raise Problem(
                    f"“{preset.name}” has no warning to accept.",
                    "Only the open warnings of a script's last run can be accepted.",
                )
            seen = (each.event for each in self._tasks.log.read_run(run))
            texts = {text for e in seen if isinstance(e, Answered) for text in e.receipt.warnings}
            if run and not texts.issuperset(warnings):
                raise Problem(
                    f"“{preset.name}” has run again since, and has other warnings now.",
                    "Open its last run, and accept them there.",
                )
            save_record(self._store.last_run_file(file), with_warnings_accepted(last_run))
        return warnings

    def repair(
        self,
        name: str,
        folder: Path | None,
        values: Mapping[str, str],
        progress: Progress,
        cancel: Cancel,
        person: Person = NOBODY,
    ) -> "Proposal":
        """A model's proposal, tried on a copy of the folder. Nothing changes before `accept`."""
        return self._proposer(name, folder, values, progress, cancel, person).repair()

    def change(
        self,
        name: str,
        words: str,
        folder: Path | None,
        values: Mapping[str, str],
        progress: Progress,
        cancel: Cancel,
        person: Person = NOBODY,
    ) -> "Proposal":
        """A proposal like that of `repair`, for a change that the person asks for in words."""
        return self._proposer(name, folder, values, progress, cancel, person).change(words)

    def accept(self, proposal: "Proposal") -> None:
        if self.get(name := proposal.former.name) != proposal.former:
            raise Problem("The preset has been edited since this proposal.", "Ask for it again.")
        if proposal.last_run:
            self._keep(proposal.preset, proposal.last_run)
        else:
            self._store.update(name, proposal.preset)

    def _proposer(
        self,
        name: str,
        folder: Path | None,
        values: Mapping[str, str],
        progress: Progress,
        cancel: Cancel,
        person: Person,
    ) -> "Proposer":
        from desktop_agent.scripts.proposals import Proposer
        from desktop_agent.scripts.trial import for_trials

        file, preset = self._store.find(name)
        folder = folder_for(preset, folder)
        last_run = load_last_run(self._store.last_run_file(file))
        checked = values_for(preset, values, folder)
        tasks, person = self._tasks, for_trials(person, preset, self._tasks.settings)
        return Proposer(tasks, preset, folder, checked, last_run, person, progress, cancel)

    def _run(
        self,
        task: Task,
        file: Path,
        preset: Preset,
        typed: dict[str, str],
        values: dict[str, Value],
        settings: Settings,
        listen: Listener,
        cancel: Cancel,
        person: Person,
    ) -> RunSummary:
        def work(run: RunContext) -> RunEnded:
            from desktop_agent.runs.by_script import run_script

            return run_script(preset, values, self._store.last_run_file(file), run)

        def hear(update: Logged | Live) -> None:
            if isinstance(update, Logged) and isinstance(update.event, RunStarted):
                self.note_run(preset.name, update.run)
            listen(update)

        selection, name = preset.selection, preset.name
        allowing = replace(person, allows=person.allows | preset.permissions.consent)
        with self._alone(file, name):
            if preset.runs_script:
                use = ScriptUse(name, typed)
                return task.perform(name, settings, selection, work, hear, cancel, use, allowing)
            request, checks = filled(preset.text, values), preset.checks
            summary = task.run(request, settings, selection, hear, cancel, checks, allowing)
            if preset.kind == "description" and summary.outcome == "completed":
                return self._learn(summary, preset, typed, person, listen, cancel)
            return summary

    def _learn(
        self,
        summary: RunSummary,
        preset: Preset,
        typed: dict[str, str],
        person: Person,
        listen: Listener,
        cancel: Cancel,
    ) -> RunSummary:
        """The run stands, whether or not a script can be made of it."""

        def progress(text: str, fraction: float | None) -> None:
            listen(Working(text, fraction))

        try:
            # The run has ended, so a question would have no card to stand in.
            unasked = Person(person.allows)
            made = self._script_of(summary.run, preset, typed, unasked, progress, cancel)
            if self.get(preset.name) == preset:
                self._keep(made.preset, made.last_run)
        except (Problem, Cancelled) as problem:
            cause = problem.cause if isinstance(problem, Problem) else "You stopped it."
            reason = f"No script was kept, so the next run asks the model again. {cause}"
            return replace(summary, reason=reason)
        return summary

    def _script_of(
        self,
        run: str,
        preset: Preset,
        typed: Mapping[str, str],
        person: Person,
        progress: Progress,
        cancel: Cancel,
    ) -> "TriedScript":
        from desktop_agent.scripts.source_run import SourceRun
        from desktop_agent.scripts.trial import for_trials
        from desktop_agent.scripts.verify import verified_script

        tasks, source = self._tasks, SourceRun(self._tasks, run)
        values = values_for(preset, typed, source.folder)
        # The person allowed these packages in the run, and the script is nothing without them.
        permissions = replace(preset.permissions, packages=tuple(source.added))
        record = Record(numbered=uses_numbered(source.results), added=source.added)
        preset = replace(preset, permissions=permissions, record=record)
        person = for_trials(person, preset, tasks.settings)
        return verified_script(tasks, source, preset, values, person, progress, cancel)

    def _keep(self, preset: Preset, trial: LastRun) -> None:
        file, former = self._store.find(preset.name)
        earlier = load_last_run(self._store.last_run_file(file))
        self._store.update(former.name, preset)
        # The next run is compared with the last real one, if there has been one.
        save_record(self._store.last_run_file(file), earlier if earlier.time else trial)

    @contextmanager
    def _alone(self, file: Path, name: str) -> Iterator[None]:
        lock = FileLock(self._store.state / f"{file.stem}.lock", timeout=0)
        try:
            lock.acquire()
        except Timeout:
            raise Busy(f"“{name}” is running.", "Wait for it to end, or stop it.") from None
        try:
            yield
        finally:
            lock.release()
