"""Tables whose sum is not the whole: some rows are missing, or one row is a total already."""

import math
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from desktop_agent_sandbox.protocol.steps import Finding
from desktop_agent_sandbox.protocol.text import figure
from desktop_agent_sandbox.watch.amounts import (
    file_names,
    is_amount,
    lowered,
    measures,
    numeric_columns,
    quoted,
    size,
)
from desktop_agent_sandbox.watch.origins import Mark, origin_of

# A total may have a note or two under it.
_LAST_ROWS = 3


def total_rows(table: Any) -> Iterator[Mark]:
    """For a table that pandas' own readers gave, which keep such rows."""
    for row in table.tail(_LAST_ROWS).to_numpy(object):
        if label := next(filter(_is_total, row), None):
            for name in measures(numeric_columns(table)):
                yield _total_row(label, name, float(row[table.columns.get_loc(name)]))


def last_row(values: Any, whole: Any) -> Iterator[Mark]:
    """For a column that adds up to `whole`, and that the code may have given a total row."""
    last, label = values.array[-1], values.index[-1]
    if values.dtype.kind in "iuf" and last and abs(whole - 2 * last) < 0.01:
        # Of round numbers, one may be the sum of the others by chance.
        is_odd = len(f"{last:.2f}".replace(".", "").strip("-0")) > 3 and (values != 0).sum() > 3
        if is_odd or _is_total(label):
            yield _total_row(label if _is_total(label) else None, values.name or "", float(last))


def _is_total(label: object) -> bool:
    # Late, as that package needs pandas.
    from desktop_agent_sandbox.tables.layout.totals.labels import is_total_label

    return isinstance(label, str) and is_total_label(label)


def _total_row(label: object, name: object, total: float) -> Mark:
    row = f"row {quoted([label])}" if label else "last row"
    text = (
        f"The {row} is itself the total of {quoted([name])}, {figure(total)}, "
        "and is added in with the other rows, which so count twice."
    )
    about = lowered([name])
    return Mark("total", Finding("total_added", text, about), frozenset(about), total=total)


def holds_total(values: Any, total: float) -> bool:
    """Whether that total is among the values that it sums up, with or without subtotals."""
    whole = float(values.sum())
    counts_again = any(math.isclose(whole, times * total, rel_tol=1e-6) for times in (2, 3))
    return bool(total and counts_again and (values == total).any())


def first_rows(table: Any, asked: object) -> Iterator[Mark]:
    """A round number of rows is a sample, where another may be the end of the table."""
    if asked == len(table) and (asked in (5, 10, 20, 50) or len(table) % 100 == 0):
        files = origin_of(table).files
        for name in filter(is_amount, numeric_columns(table)):
            text = (
                f"Only the first {len(table):,} rows of {file_names(files)} were read, "
                f"so the total of {quoted([name])} leaves out any others."
            )
            yield Mark("part", Finding("cut_short", text, lowered([name]), files), frozenset())


def dropped_rows(table: Any, left: Any, chosen: bool) -> Iterator[Mark]:
    """After `dropna`. `chosen`: the code named the columns, and so meant to pick out rows."""
    gone = len(table) - len(left)
    if not gone or (chosen and gone > len(left)) or (not chosen and table.shape[1] < 3):
        return
    for name in filter(is_amount, numeric_columns(left)):
        whole, kept = float(table[name].sum()), float(left[name].sum())
        # As much again was a total row, which is rightly dropped.
        if not any(math.isclose(whole, times * kept) for times in (1, 2, 3)):
            blank = [n for n in left if n != name and table[n].hasnans and not left[n].hasnans]
            finding = dropped(blank, gone, len(table), (name, whole - kept, whole))
            finding = replace(finding, files=origin_of(table).files)
            yield Mark("part", finding, frozenset(lowered(blank) if chosen else ()))


def dropped(blank: list[Any], rows: int, of: int, worth: tuple[object, float, float]) -> Finding:
    has, is_ = ("has", "is") if rows == 1 else ("have", "are")
    lost = f"{size(rows, of, worth)} {has} a blank {quoted(blank)}"
    text = f"Dropping blanks: {lost} and {is_} left out."
    return Finding("blank_groups", text, lowered([worth[0], *blank]))
