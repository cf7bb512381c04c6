"""Doing a request again, in a new task that begins as the old one stood before that request."""

import secrets
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from desktop_agent.agent.privacy import Gate, written_by
from desktop_agent.agent.prompts import prompt
from desktop_agent.cancel import Cancel
from desktop_agent.checks.assertions import Assertion
from desktop_agent.events import Event, Noted, Nudged, RunStarted, StepFinished, VariablesKept
from desktop_agent.folder import Kept, Selection
from desktop_agent.history.recorder import Listener
from desktop_agent.problems import Problem
from desktop_agent.runs.task import Opening, RunSummary, Task
from desktop_agent.runs.tasks import Launch, Tasks
from desktop_agent.settings import Settings
from desktop_agent.tools.person import Person
from desktop_agent_sandbox.protocol.text import counted, some_of


class BranchPoint(Struct, frozen=True):
    """A request that is to be done again, and what has come of it and of those after it."""

    task: str
    run: str
    start: RunStarted
    # How many requests came before it, and after it.
    earlier: int
    later: int
    # What it and the later ones have changed in the person's folder, in any version of the task.
    applied: tuple[str, ...]
    # Whether it, or the task since, was kept to structure only.
    is_private: bool


class Branches:
    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks

    def point(self, run: str) -> BranchPoint:
        log = self._tasks.log
        starts = log.starts(task := log.task_of(run))
        runs, start = list(starts), starts[run]
        if start.script:
            raise Problem("This run was a script's, and has no request.", "Run the preset again.")
        at = runs.index(run)
        since = self._runs_since(task, at, start.folder)
        if start.direct:
            events = (logged.event for each in since for logged in log.read_run(each))
            paths = {f.path for e in events if isinstance(e, StepFinished) for f in e.result.files}
        else:
            paths = {path for each in since for path in self._tasks.changes.applied_by(each)}
        private = "structure" in (start.privacy, starts[runs[-1]].privacy)
        return BranchPoint(task, run, start, at, len(runs) - at - 1, (*sorted(paths),), private)

    def launch(
        self,
        run: str,
        request: str,
        settings: Settings,
        selection: Selection,
        undo: bool,
        checks: Sequence[Assertion] = (),
    ) -> Launch:
        """With `undo`, what is applied is undone first. The former task is otherwise untouched."""
        tasks = self._tasks
        tasks.models.check(settings.model)
        with tasks.log.claim(tasks.log.task_of(run)):
            point = self.point(run)
            undone = self._undo(point) if undo and point.applied else ()
            task = self._branch(point)
        if point.is_private or task.ruling("full", selection).privacy == "structure":
            settings = replace(settings, privacy="structure")
        stays = [path for path in point.applied if path not in undone]
        events = (*self._variables(run, task), *self._account(task, settings, undone, stays))
        opening = Opening(point.start.subject, run, events)

        def perform(listen: Listener, cancel: Cancel, person: Person) -> RunSummary:
            return task.run(
                request, settings, selection, listen, cancel, checks, person, opening=opening
            )

        return Launch(task, settings, selection, perform, needs_model=True)

    def _runs_since(self, task: str, at: int, folder: str) -> list[str]:
        """Those from this place on, in every version of the task that has the same earlier ones."""
        log = self._tasks.log
        starts = {each.id: log.starts(each.id) for each in log.tasks() if each.folder == folder}
        owners = {run: owner for owner, runs in starts.items() for run in runs}
        links = [
            {owner, owners[start.replaces]}
            for owner, runs in starts.items()
            for start in list(runs.values())[at:]
            if start.replaces in owners
        ]
        versions = {task}
        while more := {each for link in links if link & versions for each in link} - versions:
            versions |= more
        return [run for version in versions for run in list(starts[version])[at:]]

    def _undo(self, point: BranchPoint) -> tuple[str, ...]:
        if point.start.direct:
            raise Problem("This task works on the folder itself, so it has no Undo.")
        tasks, kept, undone = self._tasks, dict[str, Kept](), set[str]()
        runs = self._runs_since(point.task, point.earlier, point.start.folder)
        began = {run: tasks.log.read_run(run)[0].time for run in runs}
        # Runs that began at one time are copies of each other, and hold the same changes.
        for _, copies in groupby(sorted(runs, key=began.__getitem__, reverse=True), began.get):
            reports = [tasks.changes.undo(run, only_own=True) for run in copies]
            undone |= (done := {path for report in reports for path in report.done})
            kept |= {k.path: k for report in reports for k in report.kept if k.path not in done}
        if kept:
            why = [f"{each.path} was left as it is. {each.reason}" for each in kept.values()]
            others = " The rest was undone." * bool(undone - kept.keys())
            raise Problem(
                " ".join(why[:5]) + others,
                "Nothing has run. Try again, or run it with what is left in place.",
            )
        return point.applied

    def _branch(self, point: BranchPoint) -> Task:
        tasks, branch = self._tasks, secrets.token_hex(8)
        earlier = list(tasks.log.starts(point.task))[: point.earlier]
        runs = {run: secrets.token_hex(4) for run in earlier}
        try:
            tasks.changes.branch(point.task, branch, runs, tasks.log.read_run(point.run)[0].time)
            tasks.log.branch(point.task, branch, runs)
        except BaseException:
            tasks.changes.forget_task(branch)
            tasks.log.delete(branch)
            raise
        return tasks.open(branch, Path(point.start.folder), point.start.direct)

    def _variables(self, run: str, task: Task) -> Iterator[Event]:
        log = self._tasks.log
        for event in (logged.event for logged in log.read_run(run)):
            if isinstance(event, VariablesKept):
                yield VariablesKept(tuple(log.copy_blob(name, task.id) for name in event.blobs))

    def _account(
        self, task: Task, settings: Settings, undone: tuple[str, ...], stays: list[str]
    ) -> Iterator[Event]:
        if undone:
            yield Noted(f"Undone first, from the earlier version: {some_of(undone)}.")
        if stays:
            yield Noted(f"Still in your folder, from the earlier version: {some_of(stays)}.")
            created = written_by(self._tasks.log.read_folder(task.folder))
            known = [path for path in stays if not created.get(path)]
            unnamed = [counted(len(stays) - len(known), "new file")] * (known != stays)
            files = Gate(settings).text(some_of(stays), some_of([*unnamed, *known]))
            yield Nudged(prompt("already_applied", files=files))
