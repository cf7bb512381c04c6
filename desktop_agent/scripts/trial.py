"""Trying a script in a fresh sandbox on a copy, with no trace in the history or the folder."""

import os
import re
import secrets
import shutil
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from functools import cache, partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.engines.contract import Mount
from desktop_agent.events import Live, Logged, RunStarted, StepResult, StepStarted, Working
from desktop_agent.folder.disposal import scratch
from desktop_agent.history.log import Log
from desktop_agent.history.recorder import Recorder
from desktop_agent.presets.drift import THOROUGH_SECONDS, Drift
from desktop_agent.presets.format import Input, Preset, Record
from desktop_agent.presets.inputs import input_reads, record_inputs, uses_numbered
from desktop_agent.presets.last_run import LastRun
from desktop_agent.presets.outputs import net_changes
from desktop_agent.presets.own_outputs import own_files
from desktop_agent.presets.parameters import Value
from desktop_agent.presets.script import parts
from desktop_agent.runs.by_script import JOB_SECONDS, look, result_tables
from desktop_agent.runs.script_steps import (
    ScriptRunner,
    answer_text,
    provide_packages,
    require_network,
    script_tools,
)
from desktop_agent.runs.task_sandbox import TaskSandbox
from desktop_agent.runs.tasks import Tasks
from desktop_agent.scripts.source_run import Rewind
from desktop_agent.settings import Consent, Settings
from desktop_agent.tools.context import RunContext
from desktop_agent.tools.person import Asker, Person
from desktop_agent.tools.step_runner import StepRunner
from desktop_agent.tools.tool import Toolbox
from desktop_agent_sandbox.protocol.jobs import RewindFiles, SameContent
from desktop_agent_sandbox.protocol.tables import FileInfo

LENT = "/lent"
# Libraries that a script relies on without naming them, and the names that others go by.
ALWAYS_USED = ("pandas", "numpy", "python-calamine")
IMPORTED_AS = {"matplotlib": "plt|plot", "scikit-learn": "sklearn", "pillow": "PIL"}


class TriedScript(Struct, frozen=True):
    preset: Preset
    last_run: LastRun


class Trial:
    """One run of a script, on a copy that is thrown away."""

    def __init__(self, context: RunContext, lent: Path) -> None:
        self.context = context
        self.files = list(context.listing.files)
        self._lent = lent
        self._look = partial(look, context)
        self._looks: dict[str, FileInfo] = {}

    def rewind(self, rewind: Rewind) -> None:
        restore = {path: self._lend(file, path) for path, file in rewind.restore.items()}
        self.context.sandbox.ask(
            RewindFiles(rewind.remove, restore), JOB_SECONDS, self.context.cancel
        )
        self.leave_out(rewind.remove)

    def leave_out(self, paths: Collection[str]) -> None:
        """Take note that these files have been taken out of the copy."""
        self.files = [file for file in self.files if file.path not in paths]
        self.context.files.step_changes()

    def look_at(self, paths: list[str]) -> dict[str, FileInfo]:
        """Before the script runs, since it may move or change its inputs."""
        self._looks = self._look(paths, THOROUGH_SECONDS)
        return self._looks

    def run(
        self, preset: Preset, values: Mapping[str, Value], inputs: tuple[Input, ...] = ()
    ) -> list[StepResult]:
        """Raises `Drifted`, `StepFailed` or `Rejected`."""
        drift = Drift(inputs, preset.code, self.files, self._look)
        steps = parts(preset.code, values)
        with script_tools(self.context, steps) as toolbox:
            return ScriptRunner(StepRunner(self.context, toolbox), drift).run(steps)

    def check(self, preset: Preset, results: list[StepResult]) -> None:
        steps = StepRunner(self.context, Toolbox(()))
        ScriptRunner(steps, Drift((), "", (), self._look)).check(
            preset.checks, answer_text(results)
        )

    def same_content(self, one: Path, other: Path | str) -> bool:
        """`other` is a file on this computer, or a path in the trial's folder."""
        if isinstance(other, Path):
            if one.name == other.name:
                return True
            other = self._lend(other, other.name)
        job = SameContent(self._lend(one, other), other)
        return self.context.sandbox.ask(job, JOB_SECONDS, self.context.cancel)

    def made(self, preset: Preset, results: list[StepResult], saw_values: bool) -> TriedScript:
        """The preset with a record of this trial. It is not marked as verified."""
        code, reads = preset.code, input_reads(results)
        paths = [file.path for file in self.files]
        inputs = record_inputs(reads, self._looks, paths, code, bool(preset.parameters))
        outputs = own_files(net_changes(results).values(), {read.path for read in reads}, code)
        packages = self.context.environment.packages
        record = Record(
            made_from=preset.description if preset.kind == "description" else "",
            saw_values=saw_values,
            numbered=uses_numbered(results),
            inputs=inputs,
            outputs=tuple(outputs),
            packages={name: packages[name] for name in packages if _uses(code, name)},
            added=dict(self.context.sandbox.added),
        )
        drift = Drift(inputs, code, self.files, lambda paths, seconds: {})
        drift.in_reads(reads)
        tables = result_tables(results, self.context)
        last_run = LastRun(time.time(), str(self.context.folder), drift.reads_by_input(), tables)
        return TriedScript(replace(preset, record=record), last_run)

    def _lend(self, file: Path, like: str) -> str:
        """Let the sandbox read a file, under the ending of another, which tells its format."""
        copy = self._lent / (secrets.token_hex(6) + os.path.splitext(like)[1])
        shutil.copy2(file, copy)
        copy.chmod(0o644)
        return f"{LENT}/{copy.name}"


def for_trials(person: Person, preset: Preset, settings: Settings) -> Person:
    """A preset's consent to tools and the network is for its runs, since a trial calls them again.

    However many trials there are, the person hears each question once.
    """
    stored = preset.permissions
    standing = Consent(stored.install, False, settings.tools_allowed, stored.packages)
    return Person(person.allows | standing, cache(person.ask) if person.ask else None)


@contextmanager
def open_trial(
    tasks: Tasks, preset: Preset, folder: Path, person: Person, progress: Progress, cancel: Cancel
) -> Iterator[Trial]:
    def listen(update: Logged | Live) -> None:
        if isinstance(update, Working):
            progress(update.text, update.fraction)
        elif isinstance(update, Logged) and isinstance(update.event, StepStarted):
            progress(f"Trying the script: {update.event.caption}…", None)

    settings = preset.settings(tasks.settings)
    with ExitStack() as stack:
        root = stack.enter_context(scratch(tasks.places))
        (lent := root / "lent").mkdir()
        lent.chmod(0o755)
        recorder = Recorder(stack.enter_context(closing(Log(root))), "task", "run", listen)
        recorder.record(RunStarted(preset.name, str(folder), settings.model))
        asker = Asker(person, recorder, cancel)
        if preset.permissions.network:
            require_network(asker)
        sandbox = TaskSandbox("", folder, False, tasks.places)
        sandbox.mounts = (Mount(lent, LENT, writable=False),)
        stack.callback(sandbox.release)
        run = sandbox.context(settings, preset.selection, recorder, asker, cancel)
        run.sandbox.sure_names = preset.record.numbered
        provide_packages(run, preset.record.added)
        yield Trial(run, lent)


def _uses(code: str, package: str) -> bool:
    name = IMPORTED_AS.get(package, package.removeprefix("python-"))
    return package in ALWAYS_USED or bool(re.search(rf"\b({name}|{package})\b", code))
