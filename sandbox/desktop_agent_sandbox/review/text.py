"""The lines that an edit changed in a text file, and the changes in how it is stored."""

import re
from collections.abc import Iterator
from difflib import Match, SequenceMatcher
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from desktop_agent_sandbox.protocol.review import Comparison
from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_sandbox.review import limits
from desktop_agent_sandbox.review.alignment import align
from desktop_agent_sandbox.review.formats import File
from desktop_agent_sandbox.review.limits import Deadline, TooLarge
from desktop_agent_sandbox.tables.formats.encoding import encoding_name, open_text

_LINE_ENDS = {"\r\n": "Windows", "\n": "Unix", "\r": "old Mac"}
_LINE_END = re.compile("|".join(_LINE_ENDS))


class Text(NamedTuple):
    content: str
    encoding: str

    def lines(self) -> list[str]:
        if self.content.count("\n") > limits.MAX_CELLS:
            raise TooLarge
        lines = _LINE_END.split(self.content)
        return lines if lines[-1] else lines[:-1]


def read_text(file: File) -> Text:
    if file.path.stat().st_size > limits.MAX_TEXT_BYTES:
        raise TooLarge
    with open_text(file.path, file.encoding) as text:
        return Text(text.read(), encoding_name(file.encoding))


def storage_changes(old: Text, new: Text) -> Iterator[str]:
    if old.encoding != new.encoding:
        yield f"The encoding changed from {old.encoding} to {new.encoding}."
    before, after = (_LINE_END.search(text.content) for text in (old, new))
    if before and after and before[0] != after[0]:
        yield f"Line ends changed from {_LINE_ENDS[before[0]]} to {_LINE_ENDS[after[0]]} style."


class _KnownMatches(SequenceMatcher[str]):
    """A matcher that borrows difflib's grouping into hunks, without its slow search."""

    def __init__(self, matches: list[Match]) -> None:
        super().__init__()
        self._matches = matches

    def get_matching_blocks(self) -> list[Match]:
        return self._matches


def compare_lines(old: list[str], new: list[str], deadline: Deadline) -> Comparison:
    """The summary is empty if no line changed."""
    runs: list[Match] = []
    for i, j in align(old, new, lambda line: set(line[:1000].split()), deadline):
        if old[i] != new[j]:
            continue
        if runs and (runs[-1].a + runs[-1].size, runs[-1].b + runs[-1].size) == (i, j):
            runs[-1] = Match(runs[-1].a, runs[-1].b, runs[-1].size + 1)
        else:
            runs.append(Match(i, j, 1))

    diff = []
    for hunk in _KnownMatches([*runs, Match(len(old), len(new), 0)]).get_grouped_opcodes():
        first, last = hunk[0], hunk[-1]
        diff.append(f"@@ -{_span(first[1], last[2])} +{_span(first[3], last[4])} @@")
        for action, old_start, old_end, new_start, new_end in hunk:
            diff += [(" " if action == "equal" else "-") + line for line in old[old_start:old_end]]
            if action != "equal":
                diff += ["+" + line for line in new[new_start:new_end]]

    kept = sum(run.size for run in runs)
    return Comparison("text", _line_changes(len(old), len(new), kept), diff="\n".join(diff))


def count_lines(path: Path, deadline: Deadline) -> int:
    """The number of lines in a file too large to hold."""
    return sum(map(len, _line_hashes(path, deadline)))


def count_changed_lines(before: Path, after: Path, deadline: Deadline) -> str:
    """A summary of the changes in files too large to hold, whatever the lines' order."""
    import numpy

    (old, old_counts), (new, new_counts) = (
        numpy.unique(
            numpy.fromiter(chain.from_iterable(_line_hashes(path, deadline)), numpy.int64),
            return_counts=True,
        )
        for path in (before, after)
    )
    _, i, j = numpy.intersect1d(old, new, assume_unique=True, return_indices=True)
    kept = int(numpy.minimum(old_counts[i], new_counts[j]).sum())
    return _line_changes(int(old_counts.sum()), int(new_counts.sum()), kept) or "Same lines"


def _line_hashes(path: Path, deadline: Deadline) -> Iterator[list[int]]:
    lines, rest = 0, b""
    with path.open("rb") as file:
        while chunk := file.read(2**20):
            *whole, rest = (rest + chunk.replace(b"\r", b"")).split(b"\n")
            lines += len(whole)
            deadline.check()
            if lines > limits.MAX_COUNTED_LINES or len(rest) > limits.MAX_TEXT_BYTES:
                raise TooLarge
            yield list(map(hash, whole))
    yield [hash(rest)] if rest else []


def _line_changes(old: int, new: int, kept: int) -> str:
    changes = {"added": new - kept, "removed": old - kept}
    return ", ".join(f"{counted(n, 'line')} {verb}" for verb, n in changes.items() if n)


def _span(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"
