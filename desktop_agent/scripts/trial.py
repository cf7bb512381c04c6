"""Trying a script in a fresh sandbox on a copy, with no trace in the history or the folder."""

import os
import re
import secrets
import shutil
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.checks.evidence import WorkStep, work_steps
from desktop_agent.engines.contract import Mount
from desktop_agent.events import Live, Logged, RunStarted, StepResult, StepStarted, Working
from desktop_agent.folder.disposal import scratch
from desktop_agent.history.log import Log
from desktop_agent.history.recorder import Listener, Recorder
from desktop_agent.presets.drift import THOROUGH_SECONDS, Drift
from desktop_agent.presets.format import Preset, Record
from desktop_agent.presets.inputs import input_reads, record_inputs, uses_numbered
from desktop_agent.presets.last_run import LastRun
from desktop_agent.presets.outputs import Outputs, net_changes
from desktop_agent.presets.own_outputs import own_files
from desktop_agent.presets.parameters import Value
from desktop_agent.presets.queries import queries_of, record_queries
from desktop_agent.presets.script import failing_line, parts
from desktop_agent.runs.by_script import JOB_SECONDS, look, result_tables
from desktop_agent.runs.script_steps import (
    ScriptRunner,
    StepFailed,
    answer_text,
    provide_packages,
    require_network,
    script_tools,
)
from desktop_agent.runs.task_sandbox import TaskSandbox
from desktop_agent.runs.tasks import Tasks
from desktop_agent.scripts.source_run import Rewind
from desktop_agent.scripts.standstill import Seen
from desktop_agent.settings import Consent, Settings
from desktop_agent.tools.context import RunContext
from desktop_agent.tools.person import Asker, Person
from desktop_agent.tools.step_runner import StepRunner
from desktop_agent.tools.tool import Call, Toolbox
from desktop_agent_sandbox.protocol.jobs import (
    Job,
    ReadContents,
    RewindFiles,
    SameContent,
    VaryInputs,
)
from desktop_agent_sandbox.protocol.queries import S3
from desktop_agent_sandbox.protocol.tables import FileInfo
from desktop_agent_sandbox.protocol.variation import Content, Variation

T = TypeVar("T")

LENT = "/lent"
# Of the results that two trials are compared by.
FILES_READ, ROWS_READ = 20, 500
# Libraries that a script relies on without naming them, and the names that others go by.
ALWAYS_USED = ("pandas", "numpy", "python-calamine")
IMPORTED_AS = {"matplotlib": "plt|plot", "scikit-learn": "sklearn", "pillow": "PIL"}


# The results of calls beyond the sandbox, by tool and arguments.
OutsideCalls = dict[tuple[str, str], list[StepResult]]


class TriedScript(Struct, frozen=True):
    """A preset with the record of its trial, and what its first run is to be compared with."""

    preset: Preset
    last_run: LastRun


class Baseline(Struct, frozen=True):
    """A script's trial on its real inputs."""

    seen: Seen
    steps: list[WorkStep]
    # What each tool outside the sandbox returned, by the tool's name and in order.
    answers: dict[str, list[StepResult]]
    connections: tuple[str, ...] = ()


class _Recalling(StepRunner):
    """Runs steps, but answers a call from memory where `recall` knows its result."""

    def __init__(
        self, run: RunContext, toolbox: Toolbox, recall: Callable[[Call], StepResult | None]
    ) -> None:
        super().__init__(run, toolbox)
        self._recall = recall

    def _call(self, step: int, call: Call) -> StepResult:
        return self._recall(call) or super()._call(step, call)


class Trial:
    """One run of a script, on a copy that is thrown away."""

    def __init__(self, context: RunContext, lent: Path) -> None:
        self.context = context
        self.files = list(context.listing.files)
        self._lent = lent
        self._look = partial(look, context)
        self._looks: dict[str, FileInfo] = {}
        self._restored: list[str] = []
        self._outside: set[str] = set()
        self._found: dict[str, Content] = {}
        self._later: dict[str, Content] = {}

    def rewind(self, rewind: Rewind) -> None:
        restore = {path: self._lend(file, path) for path, file in rewind.restore.items()}
        self._ask(RewindFiles(rewind.remove, restore))
        self._restored = list(restore)
        self.leave_out(rewind.remove)

    def leave_out(self, paths: Collection[str]) -> None:
        """Take note that these files have been taken out of the copy."""
        self.files = [file for file in self.files if file.path not in paths]
        self.context.files.step_changes()

    def look_at(self, paths: list[str]) -> dict[str, FileInfo]:
        """The shapes of these files, before the script runs, since it may change them."""
        self._looks = self._look(paths, THOROUGH_SECONDS)
        return self._looks

    def run(
        self,
        preset: Preset,
        values: Mapping[str, Value],
        earlier: OutsideCalls,
        as_recorded: bool = False,
    ) -> list[StepResult]:
        """Each step's result. Raises `Drifted`, `StepFailed` or `Rejected`.

        A call beyond the sandbox is added to `earlier`, and is not made if it is there already.
        With `as_recorded`, the input is held to the shapes in the preset's record.
        """
        queries = preset.record.queries if as_recorded else ()
        inputs = preset.record.inputs if as_recorded else ()
        drift = Drift(inputs, preset.code, self.files, self._look, queries)
        steps = parts(preset.code, values)
        known = {call: iter(results) for call, results in earlier.items()}

        def recall(call: Call) -> StepResult | None:
            return next(known.get((call.tool, call.code), iter(())), None)

        with script_tools(self.context, steps) as toolbox:
            self._outside = {tool.name for tool in toolbox.tools if tool.reach != "sandbox"}
            try:
                return ScriptRunner(_Recalling(self.context, toolbox, recall), drift).run(steps)
            finally:
                made: OutsideCalls = {}
                for _, step, result in self._steps():
                    # The files that a call wrote would be missing the next time.
                    if step.tool in self._outside and result.status == "ok" and not result.files:
                        made.setdefault((step.tool, step.code), []).append(result)
                earlier |= made

    def baseline(self, results: list[StepResult]) -> Baseline:
        steps = self._steps()
        answers = {
            tool: [result for _, step, result in steps if step.tool == tool]
            for tool in self._outside
        }
        return Baseline(self._seen(results), steps, answers, self.context.asker.connections)

    def vary(self, seen: Seen, next_period: bool) -> Variation:
        """Change the inputs that the script was seen to read."""
        self.context.recorder.progress("Changing a copy of the input…")
        present = [*dict.fromkeys([*(file.path for file in self.files), *self._restored])]
        read, written = sorted(seen.read), list(seen.written)
        variation = self._ask(VaryInputs(read, present, written, next_period))
        # A report that it fills in, a template for one, or a table with a column for each month.
        reports = [path for path in read if variation.replaced.get(path, path) == path]
        self._found = self._ask(
            ReadContents([p for p in reports if p not in variation.series][:FILES_READ])
        )
        later = list((variation.added | variation.replaced).values())
        self._later = self._ask(ReadContents(later[:FILES_READ]))
        self.context.files.step_changes()
        return variation

    def rerun(self, preset: Preset, values: Mapping[str, Value], baseline: Baseline) -> Seen:
        """Run on changed inputs. Tools outside the sandbox answer as they did for `baseline`."""
        answers = {tool: iter(results) for tool, results in baseline.answers.items()}
        steps = parts(preset.code, values)

        def recall(call: Call) -> StepResult | None:
            return next(answers[call.tool], StepResult("error")) if call.tool in answers else None

        inside = [part for part in steps if part.call.tool not in answers]
        with script_tools(self.context, inside) as toolbox:
            runner = _Recalling(self.context, toolbox, recall)
            try:
                return self._seen(ScriptRunner(runner, Drift((), "", (), self._look)).run(steps))
            except StepFailed as failure:
                return Seen(stopped_at=failure.call.caption, missed_in=_missing_line(failure))

    def check(self, preset: Preset, results: list[StepResult]) -> None:
        steps = StepRunner(self.context, Toolbox(()))
        ScriptRunner(steps, Drift((), "", (), self._look)).check(
            preset.checks, answer_text(results)
        )

    def same_content(self, one: Path, other: Path | str) -> bool:
        """Whether two files agree. `other` is on this computer, or is a path in the copy."""
        if isinstance(other, Path):
            if one.name == other.name:
                return True
            other = self._lend(other, other.name)
        return self._ask(SameContent(self._lend(one, other), other))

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
            queries=record_queries(results),
        )
        drift = Drift(inputs, code, self.files, lambda paths, seconds: {})
        drift.in_reads(reads)
        tables = result_tables(results, self.context)
        last_run = LastRun(time.time(), str(self.context.folder), drift.reads_by_input(), tables)
        last_run = replace(last_run, queries=queries_of(results))
        return TriedScript(replace(preset, record=record), last_run)

    def _seen(self, results: list[StepResult]) -> Seen:
        outputs = Outputs.of(results, self.context.recorder.blob)
        tables = [table for table in outputs.tables if table.rows <= ROWS_READ]
        cells = (" ".join(map(str, row)) for t in tables for row in zip(*t.cells, strict=False))
        written = [path for path, file in outputs.files.items() if file.kind != "deleted"]
        contents = self._ask(ReadContents(written[:FILES_READ])) if written else {}
        return Seen(
            read=frozenset(
                read.path for read in input_reads(results) if not read.path.startswith(S3)
            ),
            printed="\n".join([*outputs.printed, *cells]),
            titles=tuple(title for title, _ in outputs.charts),
            written={path: contents.get(path, Content()) for path in written},
            found=self._found,
            later=self._later,
        )

    def _steps(self) -> list[WorkStep]:
        return work_steps(self.context.recorder.logged)

    def _ask(self, job: Job[T]) -> T:
        return self.context.sandbox.ask(job, JOB_SECONDS, self.context.cancel)

    def _lend(self, file: Path, like: str) -> str:
        """Let the sandbox read a file, under the ending of another, which tells its format."""
        copy = self._lent / (secrets.token_hex(6) + os.path.splitext(like)[1])
        shutil.copy2(file, copy)
        copy.chmod(0o644)
        return f"{LENT}/{copy.name}"


def for_trials(person: Person, preset: Preset, settings: Settings) -> Person:
    """The person as trials meet them, who hears each question once, however many there are.

    A preset's consent to tools and the network is for its runs alone.
    """
    stored = preset.permissions
    standing = Consent(
        stored.install, False, settings.tools_allowed, stored.packages, stored.connections
    )
    allows = person.allows | standing
    # Only the preset's own have had a say in its privacy.
    own = tuple(name for name in allows.connections if name in preset.connections)
    return Person(replace(allows, connections=own), cache(person.ask) if person.ask else None)


def reporting(progress: Progress) -> Listener:
    """A listener that passes on how far a trial has come."""

    def listen(update: Logged | Live) -> None:
        if isinstance(update, Working):
            progress(update.text, update.fraction)
        elif isinstance(update, Logged) and isinstance(update.event, StepStarted):
            progress(f"Trying on a copy: {update.event.caption}…", None)

    return listen


@contextmanager
def open_trial(
    tasks: Tasks, preset: Preset, folder: Path, person: Person, progress: Progress, cancel: Cancel
) -> Iterator[Trial]:
    listen = reporting(progress)
    settings = tasks.preset_settings(preset, folder)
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


def _missing_line(failure: StepFailed) -> str:
    error, lines = failure.result.error, failure.call.code.split("\n")
    if not (error and error.type in ("KeyError", "IndexError", "FileNotFoundError")):
        return ""
    return "".join(lines[failing_line(error) - 1 :][:1])


def _uses(code: str, package: str) -> bool:
    name = IMPORTED_AS.get(package, package.removeprefix("python-"))
    return package in ALWAYS_USED or bool(re.search(rf"\b({name}|{package})\b", code))
