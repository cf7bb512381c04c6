"""How a run's result tables differ from the last run's."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct

from desktop_agent.presets.last_run import ResultTable
from desktop_agent_sandbox.protocol.tables import Cell, Column, ColumnType, Grid
from desktop_agent_sandbox.protocol.text import counted, some_of

KEY_COLUMNS = 3
CELLS_NAMED = 4
HEADINGS = ("Row", "Column", "Last run", "This run", "Change")

Row = tuple[Cell, ...]
# The row's name, the column's, and the two values.
Changed = tuple[str, str, Cell, Cell]


class Difference(Struct, frozen=True):
    text: str
    # Each changed cell, where there are more than the text names.
    cells: Grid | None = None


def differences(before: Sequence[ResultTable], now: Sequence[ResultTable]) -> Iterator[Difference]:
    """One for each table that differs."""
    unpaired = list(before)
    for table in now:
        alike = [old for old in unpaired if bool(old.path) == bool(table.path)]
        alike = [old for old in alike if _likeness(old, table) > (False, 0, 0)]
        if not alike:
            yield Difference(f"{_title(table)} is new.")
            continue
        old = max(alike, key=lambda old: _likeness(old, table))
        unpaired.remove(old)
        if difference := _difference(_title(table), old.grid, table.grid):
            yield difference
    for old in unpaired:
        yield Difference(f"{_title(old)} was not made this time.")


def same_cell(one: Cell, other: Cell) -> bool:
    """Sums in another order differ in their last bits."""
    if isinstance(one, int | float) and isinstance(other, int | float):
        return one == other or (
            float in (type(one), type(other))
            and math.isclose(one, other, rel_tol=1e-12, abs_tol=1e-9)
        )
    return one == other


def shown(cell: Cell) -> str:
    if isinstance(cell, bool | str) or cell is None:
        return "blank" if cell is None else str(cell)
    if cell == int(cell):
        return f"{int(cell):,}"
    return f"{cell:,.2f}" if abs(cell) >= 100 else f"{cell:.6g}"


def _difference(title: str, old: Grid, new: Grid) -> Difference | None:
    old_names, new_names = _names(old), _names(new)
    shared = [name for name in dict.fromkeys(new_names) if name in old_names]
    parts = [f"{counted(new.rows, 'row')}, was {old.rows:,}"] if new.rows != old.rows else []
    for words, names in (("new column", new_names), ("no longer has", old_names)):
        if only := [name for name in names if name not in shared]:
            parts.append(f"{words} {some_of(only, CELLS_NAMED)}")
    before, now = _rows(old, shared), _rows(new, shared)
    changed: list[Changed] = []
    if (width := _key_width(before, now, len(shared))) is None:
        was, has = Counter(before), Counter(now)
        added, gone = list((has - was).elements()), list((was - has).elements())
        parts += [f"{counted(len(r), 'row')} {w}" for w, r in (("new", added), ("gone", gone)) if r]
    else:
        earlier, later = ({row[:width]: row for row in rows} for rows in (before, now))
        for words, these, those in (("new", later, earlier), ("gone", earlier, later)):
            if keys := [_label(key) for key in these if key not in those]:
                parts.append(f"{counted(len(keys), 'row')} {words} ({some_of(keys, CELLS_NAMED)})")
        changed = [
            (_label(key), name, was, has)
            for key, row in later.items()
            if key in earlier
            for name, was, has in zip(shared, earlier[key], row, strict=True)
            if not same_cell(was, has)
        ]
        parts += [f"{counted(len(changed), 'value')} changed"] if changed else []
    if len(now) < new.rows or len(before) < old.rows:
        parts.append(f"only the first {counted(max(len(now), len(before)), 'row')} compared")
    if not parts:
        return None
    lines = [f"{title}: {'; '.join(parts)}."]
    lines += [
        f"{', '.join(filter(None, (row, name)))}: {shown(has)}, was {shown(was)}"
        for row, name, was, has in changed[:CELLS_NAMED]
    ]
    if len(changed) <= CELLS_NAMED:
        return Difference("\n".join(lines))
    return Difference(
        "\n".join([*lines, f"and {len(changed) - CELLS_NAMED:,} more"]), _grid(changed)
    )


def _key_width(before: list[Row], now: list[Row], columns: int) -> int | None:
    """How many leading columns tell the rows apart. Amounts do not name a row."""
    for width in range(1, min(KEY_COLUMNS, columns - 1) + 1):
        if any(isinstance(row[width - 1], float) for row in (*before, *now)):
            break
        if all(len({row[:width] for row in rows}) == len(rows) for rows in (before, now)):
            lone_figure = len(now) == len(before) == 1 and not isinstance(now[0][0], str)
            return 0 if lone_figure else width
    return 0 if len(before) == len(now) == 1 else None


def _grid(changed: list[Changed]) -> Grid:
    """Numbers stay numbers, which line up and sort, unless there is text among them."""
    has_text = any(isinstance(cell, bool | str) for each in changed for cell in each[2:])
    rows = [
        (row, name, *(map(shown, values) if has_text else values), _change(*values))
        for row, name, *values in changed
    ]
    kind: ColumnType = "text" if has_text else "number"
    columns = map(Column, HEADINGS, ("text", "text", kind, kind, "number"))
    return Grid(tuple(columns), tuple(map(list, zip(*rows, strict=True))), len(rows))


def _change(was: Cell, has: Cell) -> float | None:
    numbers = isinstance(was, int | float) and isinstance(has, int | float)
    return round(has - was, 9) if numbers else None  # type: ignore[operator]


def _likeness(old: ResultTable, new: ResultTable) -> tuple[bool, int, int]:
    had, has = set(_names(old.grid)), set(_names(new.grid))
    shared = len(had & has)
    return bool(new.path) and old.path == new.path, shared, -len(had ^ has) if shared else 0


def _title(table: ResultTable) -> str:
    return table.path or f"The table of {some_of(_names(table.grid), KEY_COLUMNS)}"


def _names(grid: Grid) -> list[str]:
    return [column.name for column in grid.columns]


def _rows(grid: Grid, names: list[str]) -> list[Row]:
    return list(zip(*(grid.cells[_names(grid).index(name)] for name in names), strict=False))


def _label(key: Row) -> str:
    return ", ".join("blank" if cell is None else str(cell) for cell in key)
