"""Deciding which sheet, row and column of the edited file is which of the original's."""

from collections import Counter
from collections.abc import Hashable, Iterable, Set
from operator import ne
from typing import NamedTuple

from desktop_agent_sandbox.review.alignment import Pairs, align
from desktop_agent_sandbox.review.formulas import Axis, shape
from desktop_agent_sandbox.review.limits import MAX_CELLS, Deadline, TooLarge
from desktop_agent_sandbox.review.sheets import Row, StoredSheet

_RENAMED_IF_SHARING = 0.5


class Pairing(NamedTuple):
    rows: Axis
    columns: Axis
    # Whether rows changed places, as in a sort.
    reordered: bool
    # How many cells it would take to show the edit this way.
    cost: int


class SheetPair(NamedTuple):
    old: StoredSheet
    new: StoredSheet
    pairing: Pairing


def pair_sheets(old: list[StoredSheet], new: list[StoredSheet], deadline: Deadline) -> Pairs:
    """The sheets paired by name, and then by content, which finds a renamed one."""
    places = {sheet.name: j for j, sheet in enumerate(new)}
    pairs = {i: places[sheet.name] for i, sheet in enumerate(old) if sheet.name in places}
    added = {j: _values(sheet) for j, sheet in enumerate(new) if j not in pairs.values()}
    for i, sheet in enumerate(old):
        if added and i not in pairs:
            deadline.check()
            values = _values(sheet)
            j = max(added, key=lambda j: len(values & added[j]))
            shared = len(values & added[j]) >= _RENAMED_IF_SHARING * max(len(values), len(added[j]))
            if shared or len(old) == len(new) == 1:
                pairs[i] = j
                del added[j]
    return sorted(pairs.items())


def pair_cells(old: StoredSheet, new: StoredSheet, deadline: Deadline) -> Pairing:
    """The plainest account of the edit. Cell for cell in place wins a tie."""
    before, after = _comparable(old), _comparable(new)
    widths = old.width(), new.width()
    old_columns, new_columns = _columns(before, widths[0]), _columns(after, widths[1])
    in_place = _in_place(*widths)
    by_content = align(old_columns, new_columns, _column_parts, deadline)

    accounts = []
    for columns in [in_place] if by_content == in_place else [in_place, by_content]:
        used = [(i, j) for i, j in columns if old_columns[i] or new_columns[j]]
        left = _select(before, [i for i, _ in used])
        right = _select(after, [j for _, j in used])
        column_cost = _unpaired_cost(old_columns, new_columns, columns)
        reordered = _reordered([*filter(any, left)], [*filter(any, right)])
        for rows in (_in_place(len(left), len(right)), align(left, right, _row_parts, deadline)):
            edits = sum(sum(map(ne, left[i], right[j])) for i, j in rows if left[i] != right[j])
            accounts.append(
                Pairing(
                    Axis(rows, len(left), len(right)),
                    Axis(columns, *widths),
                    reordered,
                    edits + column_cost + _unpaired_cost(left, right, rows),
                )
            )
    return min(accounts, key=lambda account: account.cost)


def unpaired(length: int, paired: Iterable[int]) -> list[int]:
    return sorted(set(range(length)).difference(paired))


def _values(sheet: StoredSheet) -> set[str]:
    return {cell for row in _comparable(sheet) for cell in row if cell}


def _comparable(sheet: StoredSheet) -> list[Row]:
    if sheet.styles is None:
        return sheet.rows
    return [tuple(shape(c) if c.startswith("=") else c for c in row) for row in sheet.rows]


def _columns(rows: list[Row], width: int) -> list[Row]:
    columns: list[list[str]] = [[] for _ in range(width)]
    for row in rows:
        for column, cell in zip(columns, row, strict=False):
            if cell:
                column.append(cell)
    return [tuple(column) for column in columns]


def _select(rows: list[Row], columns: list[int]) -> list[Row]:
    # Scattered cells can span a grid far larger than their number.
    if sum(map(bool, rows)) * len(columns) > 10 * MAX_CELLS:
        raise TooLarge
    blank = ("",) * len(columns)
    if columns == list(range(len(columns))):
        return [(row + blank[len(row) :])[: len(blank)] if row else blank for row in rows]
    return [
        tuple([row[at] if at < len(row) else "" for at in columns]) if row else blank
        for row in rows
    ]


def _reordered(old: list[Row], new: list[Row]) -> bool:
    return len(old) == len(new) and old != new and sorted(map(hash, old)) == sorted(map(hash, new))


def _in_place(old_length: int, new_length: int) -> Pairs:
    return [(at, at) for at in range(min(old_length, new_length))]


def _row_parts(row: Row) -> Set[Hashable]:
    return {part for part in enumerate(row) if part[1]}


def _column_parts(column: Row) -> Set[Hashable]:
    """A column's top values, wherever they stand, since the rows are not yet paired."""
    return {(cell, n) for cell, count in Counter(column[:2000]).items() for n in range(count)}


def _unpaired_cost(old: list[Row], new: list[Row], pairs: Pairs) -> int:
    return sum(
        max(1, sum(map(bool, lines[at])))
        for side, lines in enumerate((old, new))
        for at in unpaired(len(lines), (pair[side] for pair in pairs))
    )
