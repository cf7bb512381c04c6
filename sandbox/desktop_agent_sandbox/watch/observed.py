"""What is known so far of the step that is running."""

import os
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from desktop_agent_sandbox.protocol.frames import well_formed
from desktop_agent_sandbox.protocol.queries import S3
from desktop_agent_sandbox.protocol.steps import Finding, FindingKind
from desktop_agent_sandbox.protocol.tables import Read

_MAX_WARNINGS = 10
# Of faults, and again of mends, since a loop can make any number of either.
_MAX_FINDINGS = 100
_MAX_NAMES = 50


class Observed:
    def __init__(self, folder: Path) -> None:
        self.reads: list[Read] = []
        self.warnings: list[str] = []
        self.findings: list[Finding] = []
        # The files that Python opened for writing.
        self.written: set[str] = set()
        # How many values each conversion has lost, as `apply` converts them one at a time.
        self.lost: dict[object, int] = {}
        self._found: dict[object, Finding] = {}
        self._afterwards: list[Finding] = []
        self._root = os.path.join(os.path.realpath(folder), "")
        self._tables: dict[tuple[str, str | None], Read] = {}
        self._opened: dict[str, None] = {}
        self._explained: set[str] = set()

    def table_read(self, read: Read) -> None:
        """Of several reads of one table, the fullest counts, so rows are not counted twice.

        A guess is settled by reading the table again with the argument that it lacked.
        """
        if path := self._inside(read.path):
            known = self._tables.get((path, read.sheet))
            if (
                not known
                or (read.rows or 0, len(read.notes)) > (known.rows or 0, len(known.notes))
                or (any(note.warns for note in known.notes) and not _is_a_glance(read))
            ):
                self._tables[path, read.sheet] = replace(read, path=path)

    def opened(self, file: str) -> None:
        if (path := self._inside(file)) and os.path.isfile(file):
            self._opened[path] = None

    def explain(self, file: str) -> None:
        """The file's bytes were fetched for a copy, an import or a reader that reports itself."""
        if path := self._inside(file):
            self._explained.add(path)

    def find(self, finding: Finding, key: object = None) -> None:
        """It takes the place of an earlier one with the same `key`."""
        placed = _placed(finding)
        self._found.pop(key or placed, None)
        self._found[key or placed] = placed

    def find_last(self, finding: Finding) -> None:
        """For a mend that holds for the whole step, wherever it stands."""
        self._afterwards.append(finding)

    def cure(self, finding: Finding) -> None:
        """The rows that `finding` is about have been put right, in this step or since."""
        self._found = {k: f for k, f in self._found.items() if f.text != finding.text or not f.text}
        self.find(replace(finding, text=""))

    def cure_all(self, kind: FindingKind, about: tuple[str, ...]) -> None:
        """The same, for whatever was found of this kind about these columns."""
        self._found = {k: f for k, f in self._found.items() if (f.kind, f.about) != (kind, about)}
        self.find(Finding(kind, "", about))

    def finish(self, accessed: Iterable[str]) -> None:
        self._opened.update({path: None for path in accessed if path not in self._explained})
        counted = {path for path, _ in self._tables}
        self.reads += self._tables.values()
        self.reads += [Read(path) for path in self._opened if path not in counted]

        found = list(dict.fromkeys([*self._found.values(), *self._afterwards]))
        faults, mends = [f for f in found if f.text], [f for f in found if not f.text]
        kept = {*faults[:_MAX_FINDINGS], *mends[-_MAX_FINDINGS:]}
        self.findings += [self._sendable(finding) for finding in found if finding in kept]
        texts = list(dict.fromkeys(f.text for f in self.findings if f.text and not f.minor))
        self.warnings += texts[:_MAX_WARNINGS]
        if (more := len(texts) - _MAX_WARNINGS) > 0:
            self.warnings.append(f"Further warnings of these kinds: {more:,}.")

    def _sendable(self, finding: Finding) -> Finding:
        return replace(
            finding,
            text=well_formed(finding.text),
            about=tuple(map(well_formed, finding.about[:_MAX_NAMES])),
            files=tuple(filter(None, map(self._inside, finding.files[:_MAX_NAMES]))),
        )

    def _inside(self, file: str) -> str | None:
        if file.startswith(S3):
            return file
        path = os.path.realpath(file)
        if not path.startswith(self._root):
            return None
        # A name that is not UTF-8 could not be sent to the host.
        return os.fsencode(path[len(self._root) :]).decode(errors="replace").replace(os.sep, "/")


def _is_a_glance(read: Read) -> bool:
    return not read.rows or any(note.text.endswith("(nrows=)") for note in read.notes)


def _placed(finding: Finding) -> Finding:
    """With the line of the step's outermost statement that is running."""
    lines = [
        line
        for frame, line in traceback.walk_stack(sys._getframe())
        if frame.f_code.co_filename[0] == "<" and frame.f_globals.get("__name__") == "__main__"
    ]
    return replace(finding, line=lines[-1] if lines else None)


# Hooks cannot be taken out again, so they stay and report to whoever is here.
current: list[Observed] = []
