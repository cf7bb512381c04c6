"""What is known so far of the step that is running."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from desktop_agent_sandbox.protocol.tables import Read

_MAX_WARNINGS = 10


class Observed:
    def __init__(self, folder: Path) -> None:
        self.reads: list[Read] = []
        self.warnings: list[str] = []
        self._root = os.path.join(os.path.realpath(folder), "")
        self._tables: dict[tuple[str, str | None], Read] = {}
        self._opened: dict[str, None] = {}
        self._explained: set[str] = set()
        self._blanked: Counter[str] = Counter()

    def table_read(self, read: Read) -> None:
        """Of several reads of one table, the fullest counts, so rows are not counted twice."""
        if path := self._inside(read.path):
            known = self._tables.get((path, read.sheet))
            if not known or (read.rows or 0, len(read.notes)) > (known.rows or 0, len(known.notes)):
                self._tables[path, read.sheet] = replace(read, path=path)

    def opened(self, file: str) -> None:
        if (path := self._inside(file)) and os.path.isfile(file):
            self._opened[path] = None

    def explain(self, file: str) -> None:
        """The file's bytes were fetched for a copy, an import or a reader that reports itself."""
        if path := self._inside(file):
            self._explained.add(path)

    def warn(self, text: str) -> None:
        self.warnings.append(text)

    def blanked(self, action: str, count: int) -> None:
        """Adds up, since `apply` and loops convert one value at a time."""
        self._blanked[action] += count

    def finish(self, accessed: Iterable[str]) -> None:
        self._opened.update({path: None for path in accessed if path not in self._explained})
        counted = {path for path, _ in self._tables}
        self.reads += self._tables.values()
        self.reads += [Read(path) for path in self._opened if path not in counted]

        for action, count in self._blanked.items():
            outcome = "1 value into a blank" if count == 1 else f"{count:,} values into blanks"
            self.warn(f"{action} turned {outcome}. Totals and averages skip blanks.")
        distinct = list(dict.fromkeys(self.warnings))
        self.warnings[:] = distinct[:_MAX_WARNINGS]
        if len(distinct) > _MAX_WARNINGS:
            self.warn(f"Further warnings of these kinds: {len(distinct) - _MAX_WARNINGS:,}.")

    def _inside(self, file: str) -> str | None:
        path = os.path.realpath(file)
        if not path.startswith(self._root):
            return None
        # A name that is not UTF-8 could not be sent to the host.
        return os.fsencode(path[len(self._root) :]).decode(errors="replace").replace(os.sep, "/")


# Hooks cannot be taken out again, so they stay and report to whoever is here.
current: list[Observed] = []
