"""What a model is told of the chart, or the part of a table, that a request is about."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path

from desktop_agent.agent.privacy import Gate
from desktop_agent.agent.tokens import clip
from desktop_agent.events import Logged, StepFinished, StepStarted, Subject, Table
from desktop_agent.history.log import read_grid
from desktop_agent.problems import Problem
from desktop_agent_sandbox.protocol.tables import Grid

ROWS_QUOTED, TOKENS_QUOTED = 40, 1500


def describe_subject(
    subject: Subject, gate: Gate, log: Sequence[Logged], blob: Callable[[str], Path]
) -> str:
    """In structure mode it is only places, since even a title or a heading can be a value."""
    events = [logged.event for logged in gate.known(log)]
    start = next((e for e in events if isinstance(e, StepStarted) and e.step == subject.step), None)
    end = next((e for e in events if isinstance(e, StepFinished) and e.step == subject.step), None)
    # In structure mode, a script's steps have no report.
    if start is None or end is None or not end.report:
        raise Problem(
            "The model may not be told how this chart or table was made, since the code may "
            "quote your data and the model is to see only structure.",
            "Ask again without it, and say in words what you mean.",
        )
    shown = end.result.displays[subject.place]
    alike = [d for d in end.result.displays[: subject.place] if _is_table(d) == _is_table(shown)]
    where = f"number {len(alike) + 1} of those that the step “{start.caption}” showed"
    if not isinstance(shown, Table):
        title = gate.text(f" Its title is “{shown.title}”." * bool(shown.title))
        return f"The request is about a chart that the analyst chose: {where}.{title}"
    grid = read_grid(blob(shown.blob))
    rows, columns = subject.rows, subject.columns or range(len(grid.columns))
    names = [_column(grid, at, gate, start.code) for at in columns]
    told = (
        f"The request is about cells that the analyst selected in a table: {where}. "
        f"Rows, by position from 0: {_ranges(rows) or 'all'}. Columns: {', '.join(names)}."
    )
    return told + gate.text(f"\n{_quoted(grid, rows or range(len(grid.cells[0])), columns)}")


def _is_table(shown: object) -> bool:
    return isinstance(shown, Table)


def _column(grid: Grid, at: int, gate: Gate, code: str) -> str:
    name = grid.columns[at].name
    is_written = re.search(rf"""(["']){re.escape(name)}\1""", code)
    return f'"{name}"' if gate.shows_values or is_written else f"number {at + 1} as shown"


def _ranges(rows: Sequence[int]) -> str:
    runs = groupby(enumerate(sorted(rows)), lambda pair: pair[1] - pair[0])
    spans = ([row for _, row in run] for _, run in runs)
    return ", ".join(f"{span[0]} to {span[-1]}" if span[1:] else f"{span[0]}" for span in spans)


def _quoted(grid: Grid, rows: Sequence[int], columns: Sequence[int]) -> str:
    """With the first column, which usually says what a row is."""
    columns = sorted({0, *columns})
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(grid.columns[at].name for at in columns)
    writer.writerows([grid.cells[at][row] for at in columns] for row in rows[:ROWS_QUOTED])
    more = f"\n[and {len(rows) - ROWS_QUOTED:,} more rows]" * (len(rows) > ROWS_QUOTED)
    return clip(text.getvalue().rstrip(), TOKENS_QUOTED) + more
