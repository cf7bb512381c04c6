"""The copy that code works on: the real folder, with the task's waiting changes laid over it."""

import stat
import threading
from contextlib import ExitStack, suppress
from pathlib import Path, PurePath

from filelock import FileLock

from desktop_agent.cancel import Cancel, Progress, no_progress
from desktop_agent.events import FileChange
from desktop_agent.folder import special_files
from desktop_agent.folder.copying import STAND_IN, Filling
from desktop_agent.folder.directory import Directory, ancestors
from desktop_agent.folder.disposal import claim, copies_home, dispose
from desktop_agent.folder.journal import open_ledger
from desktop_agent.folder.layout import Layout
from desktop_agent.folder.ledger import Ledger, LedgerStore, new_id, storage_problems
from desktop_agent.folder.listing import MAX_FILES, Survey, as_listing, copy_budget, open_folder
from desktop_agent.folder.records import EVERYTHING, ChangeSet, Listing, Selection
from desktop_agent.folder.staging import Origin, Staging
from desktop_agent.folder.store import ChangeStore
from desktop_agent.folder.task_folder import differing, file_changes
from desktop_agent.folder.versions import DIRECTORY, Stamp, same, settle, stamp_of
from desktop_agent.long_paths import longest_path
from desktop_agent.problems import Problem
from desktop_agent.settings import Places

_MAX_ENTRIES = 2 * MAX_FILES
# Equal to no real stamp, so the path is staged again whatever becomes of it.
_UNSAVED: Stamp = (0, 0, 0, 0, 0)


class WorkingCopy:
    """A task's copy of the folder. `owner` is the sandbox's user and group, if not the app's."""

    def __init__(
        self,
        folder: Path,
        places: Places,
        owner: tuple[int, int] | None = None,
        budget: int | None = None,
    ) -> None:
        self._folder = folder.resolve()
        self._places = places
        self._owner = owner
        self._shelf = LedgerStore(places)
        self._budget = copy_budget(places) if budget is None else budget
        self._task = ""
        self._busy = threading.Lock()
        # The copy as the last refresh or staging left it, and as the last step did.
        self._settled: dict[str, Stamp] = {}
        self._stepped: dict[str, Stamp] = {}
        self._origins: dict[str, Origin] = {}
        self._strays: dict[str, Stamp | None] = {}
        self._unseen: dict[str, str] = {}
        home = copies_home(places)
        self.path = home / new_id()
        with storage_problems(home):
            home.mkdir(mode=0o700, exist_ok=True)
            self._claim: FileLock | None = claim(self.path)
            self.path.mkdir()
            if owner:
                with Directory.open(home) as directory:
                    directory.set_owner(self.path.name, *owner)

    def refresh(
        self,
        selection: Selection = EVERYTHING,
        progress: Progress = no_progress,
        cancel: Cancel | None = None,
        task: str = "",
    ) -> Listing:
        cancel = cancel or Cancel()
        progress("Looking through the folder", None)
        with self._busy, storage_problems(self.path), ExitStack() as stack:
            self._task = task or self._task
            ledger, content = Ledger(""), None
            if self._task:
                with open_ledger(self._shelf, self._task) as ledger:
                    if ledger.edits:
                        content = stack.enter_context(self._shelf.content(self._task))
            survey = Survey(self._folder, self._places, _with_results(selection, ledger), cancel)
            survey.refuse_if_cut_short()
            survey.leave_out_longer_than(longest_path() - len(str(self.path)) - 1)
            settle(survey.found.values())
            real = stack.enter_context(open_folder(self._folder))
            copy = stack.enter_context(Directory.open(self.path, ours=True))
            layout = Layout(survey, survey.past(self._budget), real)
            without = {PurePath(path).as_posix() for path in selection.without}
            layout.lay_over(ledger.waiting(), content, without)
            self._adopt_applied(ledger)
            self._match(copy, layout, survey, Filling(copy, self._owner, progress, cancel))
            self._unseen = survey.left_out | dict.fromkeys(layout.read_only, "too large to copy")
            mounted = {path: survey.found[path] for path in layout.read_only}
            return as_listing(self._stepped | mounted, survey.left_out, mounted, layout.conflicts)

    def step_changes(self) -> tuple[FileChange, ...]:
        with self._busy, storage_problems(self.path), Directory.open(self.path, ours=True) as copy:
            before, self._stepped = self._stepped, self._scan(copy)
            return file_changes(copy, before, self._stepped)

    def stage(self, run: str, task: str) -> ChangeSet:
        with self._busy, open_ledger(self._shelf, task) as ledger, ExitStack() as stack:
            self._task, ledger.folder = task, str(self._folder)
            copy = stack.enter_context(Directory.open(self.path, ours=True))
            real = None
            # The task's work is kept even if the folder's drive has been unplugged.
            with suppress(OSError):
                real = stack.enter_context(Directory.open(self._folder))
            now = self._scan(copy)
            touched = {p for p in differing(self._settled, now) if self._origins.get(p) != STAND_IN}
            settle(now[path] for path in touched if path in now)
            strays = {path for path, stamp in self._strays.items() if now.get(path) == stamp}
            origins = dict(self._origins)
            staging = Staging(self._shelf, ledger, copy, real, origins, self._unseen)
            staging.record(run, now, touched, strays)
            if ledger.edits:
                self._shelf.save(ledger)
            self._origins, self._strays = origins, {}
            self._settled = now | dict.fromkeys(staging.unsaved, _UNSAVED)
        changes = ChangeStore(self._places).get(run).changes
        return ChangeSet(run, task, str(self._folder), changes)

    def close(self) -> None:
        lock, self._claim = self._claim, None
        if lock:
            dispose(self.path, lock)

    def _scan(self, copy: Directory) -> dict[str, Stamp]:
        found: dict[str, Stamp] = {}
        closed: list[str] = []
        for prefix, _, entries in copy.walk(_MAX_ENTRIES + 1, closed.append):
            entries.pop("__pycache__", None)
            found |= {prefix + name: stamp_of(status) for name, status in entries.items()}
            if max(len(found), len(entries)) >= _MAX_ENTRIES:
                raise Problem(
                    f"The task has made too many files to review: over {_MAX_ENTRIES:,} in all.",
                    "Your folder is unchanged. Start a new task, and ask for fewer files.",
                )
        for path in differing(self._settled, found):
            if path in found and _is_litter(path, found[path], path in self._settled):
                del found[path]
        # What cannot be seen has not been deleted.
        for inside in (f"{folder}/" for folder in closed):
            found |= {path: s for path, s in self._settled.items() if path.startswith(inside)}
        return found

    def _adopt_applied(self, ledger: Ledger) -> None:
        """Take applied files as up to date, since code may still have them open."""
        for edit in ledger.edits:
            result = edit.result if edit.state == "applied" else None
            if result and self._origins.get(edit.path) == edit.id and same(result, edit.after):
                self._origins[edit.path] = result.stamp

    def _match(self, copy: Directory, layout: Layout, survey: Survey, filling: Filling) -> None:
        """Make the copy what `layout` says, but for what code has done since the last staging."""
        now = self._scan(copy)
        touched = differing(self._settled, now) - layout.read_only
        self._strays = {path: now.get(path) for path in touched}
        spared = touched | {folder for path in touched & now.keys() for folder in ancestors(path)}
        outdated = differing(self._origins, layout.origins) - spared
        for path in outdated - now.keys():
            self._origins.pop(path, None)
        stale = {
            path
            for path in outdated & now.keys()
            if not (now[path] == DIRECTORY and layout.holds_folder(path))
        }
        stale |= {path for path in layout.read_only & now.keys() if not _stands_in(now[path])}
        for path in sorted(stale, reverse=True):
            with suppress(FileNotFoundError), copy.beside(path) as (directory, name):
                directory.erase(name)
            for record in (now, self._settled, self._origins):
                record.pop(path, None)
        self._stepped = now

        def placed(path: str, stamp: Stamp) -> None:
            now[path] = self._settled[path] = stamp
            self._origins[path] = layout.origins[path]

        missing = {}
        for path, origin in layout.origins.items():
            if path in touched:
                continue
            if path in now or (source := layout.source(path)) is None:
                self._origins[path] = origin
            elif not touched or all(now.get(f) == DIRECTORY for f in touched & {*ancestors(path)}):
                missing[path] = source
        for path, reason in filling.fill(missing, placed).items():
            if path in survey.found:
                survey.leave_out(path, reason)
        layout.read_only &= now.keys()


def _with_results(selection: Selection, ledger: Ledger) -> Selection:
    """The selection, widened by the files that the task has made."""
    if not selection.only:
        return selection
    made = [
        edit.path
        for edit in ledger.edits
        if edit.state == "applied" and edit.result and edit.result.kind == "file"
        if edit.source or not edit.before
    ]
    return Selection((*selection.only, *made), selection.without)


def _stands_in(stamp: Stamp) -> bool:
    return stat.S_ISREG(stamp[0]) and stamp[1:3] == STAND_IN[1:3]


def _is_litter(path: str, stamp: Stamp, known: bool) -> bool:
    """Whether something that code left in the copy is no result of its work."""
    mode, size = stamp[:2]
    if not stat.S_ISREG(mode):
        return not (stat.S_ISDIR(mode) or stat.S_ISLNK(mode))
    if _stands_in(stamp) or special_files.is_office_lock(path.rpartition("/")[2]):
        return True
    # SQLite leaves these behind after a mere read.
    return not known and (path.endswith("-shm") or (path.endswith("-wal") and not size))
