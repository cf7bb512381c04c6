"""What a working copy should hold."""

import stat
from contextlib import suppress

from desktop_agent.folder.copying import STAND_IN, Original
from desktop_agent.folder.directory import Directory, ancestors
from desktop_agent.folder.ledger import Edit
from desktop_agent.folder.listing import Survey
from desktop_agent.folder.staging import Origin
from desktop_agent.folder.versions import DIRECTORY, is_folder, look, same

# The origin of a folder that only a waiting change needs: the real folder has none there.
_SCAFFOLD = "scaffold"


class Layout:
    """The paths that a working copy should hold, each with where its content comes from."""

    def __init__(self, survey: Survey, read_only: set[str], real: Directory) -> None:
        self.origins: dict[str, Origin] = {**survey.found, **dict.fromkeys(read_only, STAND_IN)}
        self.read_only = read_only
        self.conflicts: list[str] = []
        self._survey = survey
        self._real = real
        # None where an edit has removed the path.
        self._edited: dict[str, Original | None] = {}

    def source(self, path: str) -> Original | None:
        origin = self.origins[path]
        if isinstance(origin, str):
            return self._edited[path]
        return Original(origin) if origin == STAND_IN else Original(origin, self._real, path)

    def holds_folder(self, path: str) -> bool:
        source = self.source(path) if path in self.origins else None
        return source is not None and source.stamp == DIRECTORY

    def lay_over(self, edits: list[Edit], content: Directory | None, without: set[str]) -> None:
        edits = [edit for edit in edits if not self._withheld(edit, without)]
        if not edits:
            return
        for edit in edits:
            if self._in_conflict(edit):
                self.conflicts.append(edit.source or edit.path)
            if edit.source:
                self._set(edit.source, edit.id, None)
            self._set(edit.path, edit.id, self._source_of(edit, content))
        files = {path for path, new in self._edited.items() if new and new.stamp != DIRECTORY}
        buried = {path for path in files if self._survey.found.get(path) == DIRECTORY}
        if buried:
            for path in [path for path in self.origins if not buried.isdisjoint(ancestors(path))]:
                if path not in self._edited:
                    del self.origins[path]
        present = [path for path in self.origins if self._edited.get(path, True)]
        for parent in {path.rpartition("/")[0] for path in present} - {""}:
            for folder in (parent, *ancestors(parent)):
                if self.holds_folder(folder):
                    continue
                if self._survey.found.get(folder) == DIRECTORY and folder not in files:
                    # The task deleted it, but the person has put something in it since.
                    self.origins[folder] = DIRECTORY
                else:
                    self._set(folder, _SCAFFOLD, Original(DIRECTORY))
        self.read_only = {path for path in self.read_only if self.origins.get(path) == STAND_IN}

    def _set(self, path: str, origin: str, source: Original | None) -> None:
        self.origins[path] = origin
        self._edited[path] = source

    def _withheld(self, edit: Edit, without: set[str]) -> bool:
        """Whether the edit would show the task a file that it is no longer given."""
        reach = {*edit.paths, *edit.folders}
        if edit.before:
            return not self._survey.left_out.keys().isdisjoint(reach)
        return not edit.left_out and not without.isdisjoint(reach)

    def _source_of(self, edit: Edit, content: Directory | None) -> Original | None:
        new = edit.after
        if new is None:
            return None
        if edit.source and not edit.rewritten and not is_folder(new):
            stamp = self._survey.found.get(edit.source)
            return (
                Original(stamp, self._real, edit.source)
                if stamp and stat.S_ISREG(stamp[0])
                else None
            )
        if new.kind == "file":
            return Original(new.stamp, content, new.kept)
        return Original(DIRECTORY) if is_folder(new) else Original(new.stamp, target=new.content)

    def _in_conflict(self, edit: Edit) -> bool:
        if not edit.only_a_folder and not edit.left_out:
            with suppress(OSError):
                now = look(self._real, edit.source or edit.path, edit.before, edit.after)
                return not same(now, edit.before) and (
                    bool(edit.source) or not same(now, edit.after)
                )
        return False
