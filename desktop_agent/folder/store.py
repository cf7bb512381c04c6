"""Review, Apply and Undo, from any process or thread."""

import time
from collections.abc import Collection, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from desktop_agent.folder import conflicts
from desktop_agent.folder.applying import apply_edits, discard_edits, undo_edits
from desktop_agent.folder.branching import branch_ledger
from desktop_agent.folder.directory import Directory, ancestors, is_directory
from desktop_agent.folder.disposal import sweep_copies
from desktop_agent.folder.journal import finish, open_ledger
from desktop_agent.folder.ledger import Edit, Ledger, LedgerStore
from desktop_agent.folder.listing import open_folder
from desktop_agent.folder.records import ChangeSet, Kept, Report, TaskStatus
from desktop_agent.folder.staging import SUPERSEDED
from desktop_agent.folder.versions import Version, look, same
from desktop_agent.problems import Problem
from desktop_agent.settings import Places

_DAY = 24 * 60 * 60
_ALL = 1 << 30


class ChangeStore:
    """Every task's changes, by run. A run that it does not know changed nothing."""

    def __init__(self, places: Places) -> None:
        self._places = places
        self._shelf = LedgerStore(places)
        self.root = self._shelf.root

    def recover(self) -> list[str]:
        """Finish, at launch, what a crash cut off. Returns what the person should be told."""
        sweep_copies(self._places)
        notices = []
        for file in self._shelf.ledger_files():
            try:
                heading = self._shelf.heading(file)
                if heading.unfinished:
                    notices += self._finish(heading.task)
            except Problem as problem:
                notices.append(str(problem))
        return notices

    def statuses(self) -> dict[str, TaskStatus]:
        """The tasks that have changes waiting, or whose last act was Undo."""
        return {each.task: each.status for each in self._shelf.headings() if each.status}

    def get(self, run: str) -> ChangeSet:
        ledger = self._shelf.load(self._task_of(run))
        with ExitStack() as stack:
            root = None
            with suppress(OSError):
                root = stack.enter_context(Directory.open(ledger.folder))
            changes = tuple(conflicts.describe(root, edit, run) for edit in ledger.listed(run))
        return ChangeSet(run, ledger.task, ledger.folder, changes)

    def apply(self, run: str, paths: Collection[str] | None = None, force: bool = False) -> Report:
        """Apply what waits, and apply again what was undone."""
        with open_ledger(self._shelf, self._task_of(run)) as ledger:
            edits, unknown = _chosen(ledger, run, paths)
            awaited = {edit.path for edit in ledger.waiting()}
            overtaken = tuple(
                Kept(edit.path, SUPERSEDED, "Review and apply the task's latest request.")
                for edit in edits
                if edit.dropped == SUPERSEDED and edit.path in awaited
            )
            edits = [edit for edit in edits if edit.state in ("waiting", "undone")]
            report = apply_edits(self._shelf, ledger, run, edits, force)
        return Report(report.done, report.kept + overtaken + unknown)

    def hold(self, run: str, unfinished: Mapping[str, str], doubted: str) -> None:
        """Record why what `run` did must be reviewed: by path, and for all of it."""
        with open_ledger(self._shelf, self._task_of(run)) as ledger:
            own = [edit for edit in ledger.waiting() if edit.made_by == run]
            for edit in own:
                edit.doubted = doubted
                # A move is either made or not.
                if edit.writes or not edit.source:
                    edit.unfinished = unfinished.get(edit.path, "")
            if own:
                self._shelf.save(ledger)

    def note_origins(self, run: str, origins: Mapping[str, str]) -> None:
        """Record, by path, which file each of the run's new ones was made from."""
        with open_ledger(self._shelf, self._task_of(run)) as ledger:
            for edit in ledger.listed(run):
                edit.origin = origins.get(edit.path, edit.origin)
            self._shelf.save(ledger)

    def apply_plain_new(self, run: str) -> Report:
        """Apply the new files that need no review."""
        with open_ledger(self._shelf, self._task_of(run)) as ledger:
            waiting = [edit for edit in ledger.listed(run) if edit.state == "waiting"]
            replacing = {edit.path for edit in waiting if edit.before}
            plain = [
                edit
                for edit in waiting
                if not conflicts.why_it_waits(edit, run) and replacing.isdisjoint(edit.folders)
            ]
            return apply_edits(self._shelf, ledger, run, plain, force=False)

    def apply_completed(self, run: str, earlier: Collection[str] = ()) -> Report:
        """Apply all that `run` did, and what it carries from the `earlier` runs that completed.

        What a failed step left behind is not applied, and is named in the report.
        """
        with open_ledger(self._shelf, self._task_of(run)) as ledger:
            waiting = [edit for edit in ledger.listed(run) if edit.state == "waiting"]
            made = [edit for edit in waiting if edit.made_by in (run, *earlier)]
            finished = [edit for edit in made if not edit.unfinished]
            report = apply_edits(self._shelf, ledger, run, finished, force=False)
        left = tuple(Kept(edit.path, edit.unfinished) for edit in made if edit.unfinished)
        return Report(report.done, left + report.kept)

    def discard(self, run: str, paths: Collection[str] | None = None) -> Report:
        with open_ledger(self._shelf, self._task_of(run)) as ledger:
            edits, unknown = _chosen(ledger, run, paths)
            edits = [edit for edit in edits if edit.state == "waiting"]
            discard_edits(self._shelf, ledger, edits)
        return Report(tuple(edit.path for edit in edits), unknown)

    def undo(self, run: str, only_own: bool = False) -> Report:
        """With `only_own`, what the run found waiting from earlier ones stays applied."""
        with open_ledger(self._shelf, self._task_of(run)) as ledger:
            return undo_edits(self._shelf, ledger, run, only_own)

    def applied_by(self, run: str) -> list[str]:
        """The paths of the applied changes that this run was the first to make."""
        edits = self._shelf.load(self._task_of(run)).listed(run)
        return [edit.path for edit in edits if edit.state == "applied" and edit.runs[0] == run]

    def branch(self, task: str, branch: str, runs: Mapping[str, str], began: float) -> None:
        branch_ledger(self._shelf, task, branch, runs, began)

    def versions(self, run: str, path: str) -> tuple[Path | None, Path | None]:
        """Where a change's content before and after can be read now, if it is a file's.

        While a change waits, "before" is the folder's file, since that is what Apply would replace.
        For a new workbook that was made from another, it is that one.
        """
        ledger = self._shelf.load(self._task_of(run))
        edit = next((e for e in reversed(ledger.edits) if run in e.runs and e.path == path), None)
        if edit is None:
            return None, None
        applied = edit.state == "applied"
        if edit.source and not edit.rewritten:
            moved = _in_folder(ledger, path if applied else edit.source)
            return moved, moved
        before = self._shelf.place_of(ledger.task, edit.replaced)
        after = self._shelf.place_of(ledger.task, edit.after)
        if not applied:
            before = None if edit.left_out else _in_folder(ledger, edit.source or path)
        elif edit.result:
            after = after or _in_folder(ledger, path, edit.result)
        if edit.origin and after and not before:
            before = _in_folder(ledger, edit.origin)
        return before, after

    def disk_used(self) -> int:
        with Directory.open(self.root) as root:
            walk = root.walk(_ALL, unreadable=lambda path: None)
            return sum(s.st_size for *_, each in walk for s in each.values() if not is_directory(s))

    def prune(self, days: float) -> None:
        """Delete the content kept for changes that were settled more than `days` ago."""
        horizon = time.time() - days * _DAY
        for heading in self._shelf.headings():
            with suppress(Problem), self._shelf.locked(heading.task):
                ledger = self._shelf.load(heading.task)
                if ledger.journal is None:
                    live = [
                        e for e in ledger.edits if e.state == "waiting" or e.settled_at > horizon
                    ]
                    with self._shelf.content(ledger.task) as content:
                        _keep_only(content, live)

    def free(self) -> None:
        """Give up Undo for everything. What still waits is kept."""
        self.prune(0)

    def forget_task(self, task: str) -> None:
        # A folder that is gone for good must not keep its task alive.
        with suppress(Problem):
            self._finish(task)
        with self._shelf.locked(task):
            self._shelf.remove(task)

    def _task_of(self, run: str) -> str:
        return next((each.task for each in self._shelf.headings() if run in each.runs), "")

    def _finish(self, task: str) -> list[str]:
        with self._shelf.locked(task):
            ledger = self._shelf.load(task)
            if ledger.journal is None:
                return []
            doing = "applying" if ledger.journal.action == "apply" else "undoing"
            kept = finish(self._shelf, ledger)
        notices = [
            f"Desktop Agent was cut off while {doing} changes in {ledger.folder}, "
            "and has now finished."
        ]
        for edit in ledger.edits:
            if left := kept.get(edit.id):
                earlier = self._shelf.place_of(task, edit.replaced)
                where = f" Its earlier version is at {earlier}." if earlier else ""
                notices.append(f"{left.path} was left as it is. {left.reason}{where}")
        return notices


def _chosen(
    ledger: Ledger, run: str, paths: Collection[str] | None
) -> tuple[list[Edit], tuple[Kept, ...]]:
    """The edits at or under `paths`, and a word on each path that has none."""
    edits = ledger.listed(run)
    if paths is None:
        return edits, ()
    wanted = {path.rstrip("/") for path in paths}
    known = {path for edit in edits for path in (*edit.paths, *edit.folders)}
    return [edit for edit in edits if wanted & {*edit.paths, *edit.folders}], tuple(
        Kept(path, "This run has no change to it.", "Check the name against the list of changes.")
        for path in sorted(wanted - known)
    )


def _in_folder(ledger: Ledger, path: str, expected: Version | None = None) -> Path | None:
    with suppress(OSError, Problem), open_folder(ledger.folder) as root:
        now = look(root, path, expected)
        if now and now.kind == "file" and (expected is None or same(now, expected)):
            return Path(ledger.folder, path)
    return None


def _keep_only(content: Directory, edits: list[Edit]) -> None:
    needed = {version.kept for edit in edits for version in (edit.after, edit.replaced) if version}
    needed |= {parent for path in needed for parent in ancestors(path)}
    for prefix, directory, entries in content.walk(_ALL, unreadable=lambda path: None):
        for name in [name for name in entries if prefix + name not in needed]:
            del entries[name]
            # Windows refuses while the person has the file open. It goes next time.
            with suppress(OSError):
                directory.erase(name)
