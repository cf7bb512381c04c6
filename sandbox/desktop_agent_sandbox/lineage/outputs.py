"""What the steps showed, and finding a number in it."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from desktop_agent_sandbox.grids import flattened, grid_of
from desktop_agent_sandbox.lineage.cells import Cell, Cells
from desktop_agent_sandbox.lineage.known import (
    TABLES,
    Table,
    cell_of,
    is_number,
    snapshot,
    table_of,
    table_or_blank,
    with_table,
)
from desktop_agent_sandbox.protocol.lineage import Showing, StoredCell

# A model sees only the ends of a larger table.
_CELLS_SEEN, _ROWS_AT_EACH_END = 5000, 30
_MOST_OUTPUTS, _MOST_ITEMS = 20_000, 1000
_MOST_ROWS = 100_000
_NUMERAL = re.compile(r"(?<![\w.:/-])-?(\d[\d,]*(?:\.\d+)?)(?![\w:/-]|\.\d)")

# The sizes that a number may have, each as its least and its greatest.
Ranges = Sequence[tuple[float, float]]


class Text(str):
    """Text that knows the values which were written into it."""

    __slots__ = ("held",)
    held: list[Any]


def text_of(text: Any, values: Iterable[Any], always: bool = False) -> Any:
    if not isinstance(text, str):
        return text
    values = list(values)
    if not always and not _holds_lineage(values):
        return text
    own = Text(text)
    # A report that grows line by line must not nest as deeply as it is long.
    own.held = [
        each
        for value in values
        for each in (
            value.held if isinstance(value, Text) and "\n" in value.strip() else [_kept(value)]
        )
    ]
    return own


def _holds_lineage(value: Any, depth: int = 0) -> bool:
    if isinstance(value, Text) or cell_of(value) or table_of(value):
        return True
    return depth < 5 and any(_holds_lineage(each, depth + 1) for _, each in _inside(value))


def _inside(value: Any) -> list[tuple[Any, Any]]:
    if isinstance(value, dict) and len(value) <= _MOST_ITEMS:
        return list(value.items())
    is_list = isinstance(value, list | tuple) and len(value) <= _MOST_ITEMS
    return [("", each) for each in value] if is_list else []


def _kept(value: Any, depth: int = 0) -> Any:
    """As it is now, since the code may go on to change it."""
    if isinstance(value, TABLES):
        return snapshot(value)
    if depth < 5 and (inside := _inside(value)):
        own = [(key, _kept(each, depth + 1)) for key, each in inside]
        return dict(own) if isinstance(value, dict) else [each for _, each in own]
    return value


class Output(NamedTuple):
    step: int
    showing: Showing
    value: Any
    label: str = ""
    may_be_undrawn: bool = False


class Seen(NamedTuple):
    output: Output
    value: float
    label: str
    cell: Cell | None


outputs: deque[Output] = deque(maxlen=_MOST_OUTPUTS)
# The number of the step that is running.
running = [0]


def record(showing: Showing, value: Any, label: str = "", may_be_undrawn: bool = False) -> None:
    outputs.append(Output(running[0], showing, _kept(value), label, may_be_undrawn))


def record_shown(value: Any) -> None:
    """A step's last value, or one that it passed to `display`."""
    value = value.data if type(value).__name__ in ("Styler", "Markdown") else value
    if value is not None:
        record("table" if isinstance(value, pd.DataFrame | pd.Series) else "text", value)


def record_chart(
    values: Any, names: Sequence[Any], series: str, may_be_undrawn: bool = False
) -> None:
    """`names` are the other sequences of the same call, one of which labels the marks."""
    if not _holds_lineage(values):
        return
    if not isinstance(values, pd.DataFrame):
        own = pd.Series(values).copy(deep=False)
        if names:
            own.index = pd.MultiIndex.from_arrays([list(each) for each in names])
        values = with_table(own, table_or_blank(values))
    record("chart", values, series, may_be_undrawn)


def search(ranges: Ranges, showings: Sequence[Showing]) -> Iterator[Seen]:
    for output in outputs:
        if output.showing in showings:
            yield from _within(output, output.value, output.label, ranges)


def _fits(size: Any, ranges: Ranges) -> Any:
    return np.any([(low <= abs(size)) & (abs(size) <= high) for low, high in ranges], axis=0)


def _within(output: Output, value: Any, label: str, ranges: Ranges) -> Iterator[Seen]:
    if isinstance(value, TABLES):
        yield from _in_table(output, value, label, ranges)
    elif is_number(value):
        if _fits(value, ranges):
            yield Seen(output, float(value), label, cell_of(value))
    elif isinstance(value, Text):
        is_line = "\n" not in value.strip() and not any(map(_inside, value.held))
        for each in value.held:
            own = label or (value if is_line else "")
            if not own and is_number(each):
                own = " ".join(line for line, _ in _in_text(value, ranges))
            yield from _within(output, each, own, ranges)
    elif isinstance(value, str):
        for line, size in _in_text(value, ranges):
            yield Seen(output, size, label or line, None)
    else:
        inside = _inside(value)
        # The words beside a number, as in ("North", 3).
        words = " ".join(each for _, each in inside[:20] if isinstance(each, str))
        for key, each in inside:
            own = f"{label} {key} {words if is_number(each) else ''}".strip()
            yield from _within(output, each, own, ranges)


def _in_text(text: str, ranges: Ranges) -> Iterator[tuple[str, float]]:
    for line in text.splitlines():
        for digits in _NUMERAL.findall(line):
            if _fits(size := float(digits.replace(",", "")), ranges):
                yield line, size


def _flat(value: Any) -> tuple[pd.DataFrame, list[Cells]]:
    """As it is shown, with the lineage of each column."""
    table: Table = table_or_blank(value)
    frame = flattened(value if hasattr(value, "iloc") else pd.Series(value))
    return frame, [*[Cells()] * (frame.shape[1] - len(table.columns)), *table.columns]


def _in_table(output: Output, value: Any, label: str, ranges: Ranges) -> Iterator[Seen]:
    if value.ndim != 1 and not isinstance(value, pd.DataFrame):
        return
    frame, columns = _flat(value)
    rows = np.arange(min(len(frame), _MOST_ROWS))
    if frame.size > _CELLS_SEEN and output.showing != "chart":
        rows = np.unique([*rows[:_ROWS_AT_EACH_END], *np.arange(len(frame))[-_ROWS_AT_EACH_END:]])
    keys = frame.shape[1] - len(table_or_blank(value).columns)
    names_groups = {at for at, column in enumerate(columns) if column.meaning.each is None}
    if len(names_groups) == len(columns):
        names_groups.clear()
    for number, (name, values) in enumerate(frame.iloc[rows].items()):
        if values.dtype == object:
            values = values.map(lambda each: each if is_number(each) else np.nan).astype(float)
        if values.dtype.kind not in "iuf" or (number < keys and output.showing == "chart"):
            continue
        numbers = values.to_numpy(float, na_value=np.nan)
        for place in np.flatnonzero(_fits(numbers, ranges)):
            row = int(rows[place])
            names = [
                str(cell).removesuffix(" 00:00:00")
                for at, cell in enumerate(frame.iloc[row : row + 1].astype(object).iloc[0])
                if at != number and (at < keys or not is_number(cell) or at in names_groups)
            ]
            words = " ".join([label, *names, str(name)]).strip()
            yield Seen(output, float(numbers[place]), words, columns[number].cell(row))


def find_cell(stored: StoredCell) -> Seen | None:
    """The same cell in a table that was made again, if there is no doubt which it is."""
    showing = "file" if stored.table is None else "table"
    tables = [each for each in outputs if (each.step, each.showing) == (stored.step, showing)]
    if stored.table is not None:
        tables = [each for each in tables if each.value.ndim == 1 or each.value.shape[1]]
        tables = tables[stored.table : stored.table + 1]
    found = [seen for output in tables if (seen := _same_cell(output, stored))]
    return found[0] if len(found) == 1 else None


def _same_cell(output: Output, stored: StoredCell) -> Seen | None:
    frame, columns = _flat(output.value)
    # A table may have been saved without its index, or with one that is not shown.
    width = min(frame.shape[1], len(stored.values))
    number = stored.column - len(stored.values) + frame.shape[1]
    if number < 0 or (stored.table is not None and width != len(stored.values)):
        return None

    def matching(rows: Any, first: int) -> list[int]:
        cells = grid_of(rows.iloc[:, -width:], _MOST_ROWS).cells
        wanted = list(map(_rough, stored.values[-width:]))
        each = enumerate(zip(*cells, strict=True), first)
        return [at for at, row in each if list(map(_rough, row)) == wanted]

    rows = matching(frame.iloc[stored.row : stored.row + 1], stored.row) or matching(frame, 0)
    if len(rows) != 1 or not is_number(value := frame.iloc[rows[0], number]):
        return None
    return Seen(output, float(value), "", columns[number].cell(rows[0]))


def _rough(cell: Any) -> str:
    return f"{cell:.9g}" if is_number(cell) else str(cell or "")
