"""The run that a preset is made from, together with the earlier runs of its task."""

from collections.abc import Collection, Iterator
from itertools import groupby
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from desktop_agent.checks.evidence import given_in, work_steps
from desktop_agent.connections.recording import Recording
from desktop_agent.events import (
    Answered,
    RunEnded,
    RunStarted,
    StepStarted,
)
from desktop_agent.folder import Listing
from desktop_agent.history.transcript import Transcript
from desktop_agent.presets import script
from desktop_agent.presets.format import Permissions, Preset
from desktop_agent.presets.inputs import input_reads
from desktop_agent.presets.outputs import Outputs
from desktop_agent.runs.script_steps import named_sources
from desktop_agent.runs.tasks import Tasks
from desktop_agent.settings import notes_for
from desktop_agent_sandbox.protocol.queries import S3


class Rewind(Struct, frozen=True):
    """What turns a copy of the folder into the folder that the task began with."""

    remove: list[str]
    restore: dict[str, Path]
    # Inputs that are no longer as they were, and of which no earlier version is kept.
    lost: list[str]


class SourceRun:
    """A finished run, read from the history, with the steps that led up to it."""

    def __init__(self, tasks: Tasks, run: str) -> None:
        self._tasks = tasks
        self._task = tasks.log.task_of(run)
        self._whole = tasks.log.read(self._task)
        last = max(number for number, logged in enumerate(self._whole) if logged.run == run)
        self._log = self._whole[: last + 1]
        own = [logged.event for logged in self._log if logged.run == run and not logged.within]
        self._own = own
        self.starts = [each.event for each in self._log if isinstance(each.event, RunStarted)]
        self.start = self.starts[-1]
        self.folder = Path(self.start.folder)
        self.completed = any(isinstance(e, RunEnded) and e.outcome == "completed" for e in own)
        self.answer = next((event for event in own if isinstance(event, Answered)), None)
        self.steps = work_steps(self._log)
        self.results = [result for _, _, result in self.steps]

    @property
    def outputs(self) -> Outputs:
        return Outputs.of(self.results, self._tasks.log.blob)

    @property
    def added(self) -> dict[str, str]:
        """The packages that the task has installed, with their versions."""
        ends = (event for event in self._own if isinstance(event, RunEnded))
        return next((end.environment.added for end in ends if end.environment), {})

    @property
    def connections(self) -> tuple[str, ...]:
        """Those that were used. A task that used none keeps those that it was given."""
        used = (query.connection for result in self.results for query in result.queries)
        return tuple(dict.fromkeys(used)) or self.start.connections

    def recording(self) -> Recording:
        steps = ((step.code, result) for _, step, result in self.steps)
        return Recording(steps, self._tasks.log.blob)

    @property
    def saw_values(self) -> bool:
        return any(start.privacy == "full" for start in self.starts)

    @property
    def given(self) -> str:
        """The person's own words: requests, replies, and the folder's notes."""
        return given_in(self._log, notes_for(self._tasks.settings, self.folder))

    def draft(self) -> Preset:
        start, usual = self.start, self._tasks.settings
        titles = (task.title for task in self._tasks.log.tasks() if task.id == self._task)
        checks = (e for e in self._own if isinstance(e, StepStarted) and e.role == "check")
        runs = groupby(self._log, lambda logged: logged.run)
        return Preset(
            name=next(titles, ""),
            text="\n\nThen: ".join(dict.fromkeys(each.request for each in self.starts)),
            folder=start.folder,
            only=start.only,
            without=start.without,
            model=start.model if start.model.name else None,
            limits=None if start.limits == usual.limits else start.limits,
            sandbox=None if start.sandbox == usual.sandbox else start.sandbox,
            permissions=Permissions(
                apply=None if start.apply == usual.apply else start.apply,
                privacy=start.privacy,
                direct=start.direct,
                network=any(Transcript(list(log)).network for _, log in runs),
                tools=self._outside_tools(),
                packages=tuple(self.added),
                connections=self.connections,
            ),
            # A check's first line gives it the answer.
            checks=tuple(
                dict.fromkeys(
                    step.code.partition("\n")[2] for step in checks if step.tool == "python"
                )
            ),
        )

    def scripts(self) -> Iterator[str]:
        """The steps that worked. Then also what failed steps did first, which others may need."""
        worked = [step for _, step, result in self.steps if result.status == "ok"]
        yield script.joined(worked)
        parts = [
            step
            if result.status == "ok"
            else replace(step, code=script.part_that_ran(step, result))
            for _, step, result in self.steps
        ]
        if len(parts := [step for step in parts if step.code]) > len(worked):
            yield script.joined(parts)

    def rewind(self, listing: Listing, aside: Collection[str]) -> Rewind:
        first: dict[str, str] = {}
        for _, _, result in work_steps(self._whole):
            first = {file.path: file.kind for file in result.files} | first
        made = {path for path, kind in first.items() if kind == "created"}
        restore = self._replaced({path for path in first if path not in made})
        read = {read.path for read in input_reads(self.results) if not read.path.startswith(S3)}
        present = {file.path for file in listing.files}
        began, ended = self._log[0].time, self._log[-1].time
        times = {path: _last_touched(self.folder / path) for path in present}
        arrived = {path for path in present - read - first.keys() if times[path] > ended}
        edited = {path for path in read & present if times[path] > began}
        lost = ((read - present) | edited) - restore.keys()
        return Rewind(sorted((made.union(aside) & present) | arrived), restore, sorted(lost))

    def output_file(self, path: str) -> Path | None:
        """Where the run's version of a file can still be read."""
        changes = self._tasks.changes
        for run in reversed(dict.fromkeys(logged.run for logged in self._log)):
            if file := changes.versions(run, path)[1]:
                return file if file.is_file() and not file.is_symlink() else None
        file = self.folder / path
        unchanged = file.is_file() and _last_touched(file) <= self._log[-1].time
        return file if unchanged and not file.is_symlink() else None

    def _outside_tools(self) -> tuple[str, ...]:
        used = {step.kit or step.tool for _, step, result in self.steps if result.status == "ok"}
        tasks = self._tasks
        sources = named_sources(
            used - script.LANGUAGE_NAMES, tasks.places, tasks.settings, self.folder
        )
        return tuple(source.name for source in sources if source.reach != "sandbox")

    def _replaced(self, paths: set[str]) -> dict[str, Path]:
        """The first version of each file that Apply has overwritten, moved or deleted."""
        changes, found = self._tasks.changes, {}
        for run in reversed(dict.fromkeys(logged.run for logged in self._whole)):
            for change in changes.get(run).changes:
                if change.state == "applied" and (path := change.source or change.path) in paths:
                    file = changes.versions(run, change.path)[0]
                    if file and file.is_file() and not file.is_symlink():
                        found[path] = file
        return found


def _last_touched(file: Path) -> float:
    """A file that is copied in keeps its time of modification, but not its time of change."""
    try:
        status = file.stat()
    except OSError:
        return 0.0
    return max(status.st_mtime, status.st_ctime)
