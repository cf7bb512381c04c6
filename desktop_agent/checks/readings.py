"""The check on how files were read: a guess that would change a total is a warning."""

import re
from collections.abc import Iterator

from desktop_agent.checks.evidence import Doubt, Evidence
from desktop_agent.checks.inputs.files import Files
from desktop_agent.checks.inputs.names import label
from desktop_agent.checks.inputs.results import Result
from desktop_agent.history.receipt_text import plain_note
from desktop_agent_sandbox.protocol.tables import Note, Read
from desktop_agent_sandbox.protocol.text import counted, some_of

ADVICE = (
    "The reading of a table is in doubt, and a total may depend on it. If the file or the request "
    "settles it, read the table again with the argument that says so, such as decimal=, dayfirst=, "
    "dtype=, keep_totals=, keep_hidden= or keep_struck=, and redo the work. Otherwise say in the "
    "answer what is in doubt."
)
_MAX_SHOWN = 6
# Code that reaches columns without naming them.
_UNNAMED_USE = re.compile(
    r"(?i)\.iloc\[|numeric_only|select_dtypes|melt\(|\.stack\(|\.columns(?:\[| =)|names="
    r"|\bin \w+\.columns|\.sum\(axis|\bcolumns\(|\bunpivot\b"
)
_SUMS_UP = re.compile(r"(?i)group ?by|pivot|\bsum\(|\.agg\(|value_counts")


def doubts(evidence: Evidence) -> Iterator[Doubt]:
    reads = (read for step in evidence.steps for read in step.result.reads)
    if not any(note.warns for read in reads for note in read.notes):
        return
    # A result holds the latest read of each of its tables, so one with an argument settles a guess.
    tables: dict[str, dict[str, None]] = {}
    for result in Files(evidence).standing:
        for read, _ in result.tables.values():
            for note in read.notes:
                if note.warns and _bears_on(note, read, result):
                    tables.setdefault(plain_note(note), {})[label(read)] = None
    texts = [f"{some_of(list(names), 3)}: {text}." for text, names in tables.items()]
    for text in texts[:_MAX_SHOWN]:
        yield Doubt(text, ADVICE)
    if more := texts[_MAX_SHOWN:]:
        yield Doubt(f"The receipt lists {counted(len(more), 'more doubtful reading')}.", ADVICE)


def _bears_on(note: Note, read: Read, result: Result) -> bool:
    """Whether the work may have used a column that the note is about, and let the doubt be."""
    code = result.code
    if note.settled_by and all(_names(code, word) for word in note.settled_by):
        return False
    if not note.columns or any(_names(code, column) for column in note.columns):
        return True
    picks_columns = any(_names(code, column.name) for column in read.columns)
    saves_rows = bool(result.step.result.files) and not _SUMS_UP.search(code)
    return not picks_columns or saves_rows or bool(_UNNAMED_USE.search(code))


def _names(code: str, name: str) -> bool:
    return re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", code) is not None
