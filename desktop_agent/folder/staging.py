"""Turns what code did in the working copy into edits in the task's ledger."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress

from msgspec.structs import replace

from desktop_agent.folder.directory import Directory, ancestors
from desktop_agent.folder.journal import is_respelling
from desktop_agent.folder.ledger import Edit, Ledger, LedgerStore, new_id
from desktop_agent.folder.listing import BY_CHOICE, TOOL_FOLDERS, folded
from desktop_agent.folder.versions import Stamp, Version, digest, is_folder, look, same, stamp_of

Origin = Stamp | str
"""Where a path in the copy came from: the real file with this stamp, or the edit with this id."""

SUPERSEDED = "A later request changed it again."


class Staging:
    """The recording of one run's edits. It brings `origins` up to date as well as the ledger."""

    def __init__(
        self,
        shelf: LedgerStore,
        ledger: Ledger,
        copy: Directory,
        real: Directory | None,
        origins: dict[str, Origin],
        left_out: Mapping[str, str],
    ) -> None:
        self._shelf = shelf
        self._ledger = ledger
        self._copy = copy
        self._real = real
        self._origins = origins
        self._left_out = {folded(path): reason for path, reason in left_out.items()}
        self._by_id = {edit.id: edit for edit in ledger.edits}
        self._batch = new_id()
        # Files that could not be stored, and are to be tried again after the next run.
        self.unsaved: set[str] = set()

    def record(
        self, run: str, now: Mapping[str, Stamp], touched: set[str], strays: Collection[str]
    ) -> None:
        """Add an edit for each touched path. `strays` were written between runs, not by `run`."""
        earlier = [edit for edit in self._ledger.waiting() if not touched.isdisjoint(edit.paths)]
        edits = []
        # Both ends of an earlier move are looked at anew if either was touched.
        for path in sorted(touched.union(*(edit.paths for edit in earlier))):
            before = self._before(path)
            after = self._after(path, now[path]) if path in now else None
            if not self._unchanged(path, before, after):
                edits.append(Edit(path, before, after, left_out=self._why_unseen(path, before)))
            elif before:
                self._origins[path] = before.stamp
            else:
                self._origins.pop(path, None)
        written = touched.difference(strays)
        waiting = {(edit.path, edit.source): edit for edit in earlier}
        for edit in self._with_respellings(self._with_moves(edits)):
            twin = waiting.get((edit.path, edit.source))
            if twin and same(twin.before, edit.before) and self._still(twin, edit):
                edit = waiting.pop((edit.path, edit.source))
            else:
                self._ledger.edits.append(edit)
            if self._store(edit) and not written.isdisjoint(edit.paths):
                edit.made_by, edit.unfinished, edit.doubted = run, "", ""
            self._origins.update(dict.fromkeys(edit.paths, edit.id))
        for edit in waiting.values():
            edit.settle("discarded", SUPERSEDED)
            edit.runs = [other for other in edit.runs if other != run]
        for edit in self._ledger.waiting():
            if run not in edit.runs:
                edit.runs.append(run)

    def _before(self, path: str) -> Version | None:
        """The real folder's version that the copy's descends from."""
        origin = self._origins.get(path)
        if isinstance(origin, str):
            edit = self._by_id.get(origin)
            if edit is None:
                return None
            if edit.state == "applied":
                return edit.after if path == edit.path else None
            return edit.before if path == (edit.source or edit.path) else None
        if origin is None:
            return None
        with suppress(OSError):
            version = self._real and look(self._real, path, read=True)
            if version and version.stamp == origin:
                return version
        # The person has changed it since, so it will match nothing: a conflict.
        return Version.unread(origin)

    def _after(self, path: str, stamp: Stamp) -> Version:
        version = Version.unread(stamp)
        if version.kind == "link":
            with suppress(OSError), self._copy.beside(path) as (directory, name):
                return replace(version, content=directory.link_target(name))
        return version

    def _read(self, path: str, version: Version) -> Version:
        """The version with its hash. Only for when sizes agree: code can make a huge file."""
        if version.kind == "file" and not version.content:
            with suppress(OSError), self._copy.beside(path) as (directory, name):
                return replace(version, content=digest(directory, name, version.size))
        return version

    def _unchanged(self, path: str, before: Version | None, after: Version | None) -> bool:
        if before and after and before.content and before.size == after.size:
            after = self._read(path, after)
        return same(before, after)

    def _still(self, twin: Edit, edit: Edit) -> bool:
        return self._unchanged(edit.path, twin.after, edit.after)

    def _why_unseen(self, path: str, before: Version | None) -> str:
        if before or not self._left_out:
            return ""
        reasons = (self._left_out.get(folded(each)) for each in (path, *ancestors(path)))
        reason = next(filter(None, reasons), "")
        if reason == BY_CHOICE:
            # The scan did not go in, so it has not come across these.
            return next(filter(None, map(TOOL_FOLDERS.get, folded(path).split("/"))), reason)
        return reason

    def _with_moves(self, edits: list[Edit]) -> list[Edit]:
        """Join each new file to a deleted one with the same bytes, of the same name if any."""
        gone: dict[tuple[str, bool], dict[str, list[Edit]]] = defaultdict(lambda: defaultdict(list))
        sizes = set()
        for edit in edits:
            if (old := edit.before) and old.kind == "file" and old.content and not edit.after:
                gone[old.content, old.executable][posixpath.basename(edit.path)].append(edit)
                sizes.add(old.size)
        joined = set()
        for by_name in (True, False):
            for edit in edits:
                new = edit.after
                if edit.before or not new or new.kind != "file" or new.size not in sizes:
                    continue
                edit.after = new = self._read(edit.path, new)
                twins = gone[new.content, new.executable]
                # All empty files are alike, which is no sign that one became another.
                name = posixpath.basename(edit.path)
                if not by_name and new.size:
                    name = next(iter(twins), name)
                if name in twins:
                    source = twins[name].pop(0)
                    if not twins[name]:
                        del twins[name]
                    edit.source, edit.before = source.path, source.before
                    joined.add(source.id)
        return [edit for edit in edits if edit.id not in joined]

    def _with_respellings(self, edits: list[Edit]) -> list[Edit]:
        """Join each new path to a deleted one that the real folder takes for the same name."""
        gone = {folded(edit.path): edit for edit in edits if edit.before and not edit.after}
        joined = set()
        for edit in edits:
            old = gone.get(folded(edit.path))
            if old and not edit.before and old.id not in joined:
                with suppress(OSError):
                    if self._is_respelt(old, edit):
                        edit.rewritten = edit.writes
                        edit.source, edit.before = old.path, old.before
                        joined.add(old.id)
        return [edit for edit in edits if edit.id not in joined]

    def _is_respelt(self, old: Edit, new: Edit) -> bool:
        if self._real is None:
            return False
        if is_folder(old.before) and is_folder(new.after):
            with (
                self._real.beside(old.path) as (origin, name),
                self._real.beside(new.path) as (directory, new_name),
            ):
                return os.path.samestat(origin.lstat(name), directory.lstat(new_name))
        there, here = look(self._real, old.path), look(self._real, new.path)
        respelt = is_respelling(old.path, new.path, there, here)
        return respelt and new.writes and not is_folder(there)

    def _store(self, edit: Edit) -> bool:
        """Keep the edit's content, if it needs any. False if that may not be all of it."""
        after = edit.after
        if after is None or after.kept or not edit.writes:
            return True
        try:
            # Not flushed: Apply checks the hash, and the person's own file is not at stake.
            edit.after = self._shelf.keep(
                self._ledger.task, self._batch, self._copy, edit.path, after, flush=False
            )
            with self._copy.beside(edit.path) as (directory, name):
                status = directory.status(name)
            return status is not None and stamp_of(status)[1:3] == after.stamp[1:3]
        except OSError:
            self.unsaved.add(edit.path)
            return False
