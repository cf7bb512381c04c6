"""The lineage of the values that the code holds, kept beside them by their identity."""

import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from desktop_agent_sandbox.lineage.cells import Cell, Cells, Filter, Listed, Taken, Term
from desktop_agent_sandbox.lineage.found import UNFOLLOWED, Positions, Untraceable, require
from desktop_agent_sandbox.lineage.wording import Meaning

TABLES = (pd.DataFrame, pd.Series, pd.Index, np.ndarray, pd.api.extensions.ExtensionArray)

# By each value's id: what keeps that id from being used again, and what is known of the value.
notes: dict[int, tuple[object, Any]] = {}
# The numbers that are written in the code. Any other may have come from rows.
literals: set[float] = {0, 1}


class Table(NamedTuple):
    """The lineage of a DataFrame. A Series or an array has one column."""

    # What each row stands for, which is what a count counts.
    rows: Cells
    columns: Sequence[Cells]

    def taken(
        self,
        size: int,
        positions: Positions,
        filters: Sequence[Filter] = (),
        is_lookup: bool = False,
    ) -> "Table":
        rows, *columns = (
            Taken(each, size, positions, filters, is_lookup) for each in (self.rows, *self.columns)
        )
        return Table(rows, columns)


class _Shaped(NamedTuple):
    table: Table
    # pandas replaces these whenever it changes a table's rows or columns in place.
    row_labels: object
    labels: Any


class _Whole(int):
    """Python shares its small numbers, so one that is to have a lineage needs an object."""


def note(value: Any, fact: object) -> None:
    key = id(value)
    notes[key] = weakref.ref(value, lambda _: notes.pop(key, None)), fact


def note_for_good(value: Any, fact: object) -> None:
    """For a value that takes no weak reference."""
    notes[id(value)] = value, fact


def noted(value: Any) -> Any:
    return notes.get(id(value), (None, None))[1]


def forget(value: Any) -> None:
    notes.pop(id(value), None)


def is_number(value: Any) -> bool:
    kinds = (int, float, np.integer, np.floating)
    return isinstance(value, kinds) and not isinstance(value, bool | np.timedelta64)


def with_cell(value: Any, cell: Cell | None) -> Any:
    """An equal number that has this lineage. Any other value is handed back as it is."""
    if cell is None or not is_number(value):
        return value
    own = _Whole(value) if isinstance(value, int) else value * 1
    note_for_good(own, cell)
    return own


def cell_of(value: Any) -> Cell | None:
    fact = noted(value)
    return fact if isinstance(fact, Cell) else None


def with_table(value: Any, table: Table) -> Any:
    labels = value.columns if isinstance(value, pd.DataFrame) else None
    if isinstance(value, TABLES) and (labels is not None or value.ndim == 1):
        require(len(table.columns) == width(value))
        note(value, _Shaped(table, _index(value), labels))
    return value


def table_of(value: Any) -> Table | None:
    fact = noted(value)
    if not isinstance(fact, _Shaped) or fact.row_labels is not _index(value):
        return None
    if fact.labels is None or fact.labels is value.columns:
        return fact.table
    table = by_label(fact.table, fact.labels, value.columns)
    with_table(value, table)
    return table


def traced(value: Any) -> Table:
    if table := table_of(value):
        return table
    raise Untraceable(UNFOLLOWED)


def table_or_blank(value: Any) -> Table:
    """A list of numbers counts as a column."""
    if table := table_of(value):
        return table
    if isinstance(value, list | tuple):
        cells = Listed([cell_or_blank(each) for each in value])
        return Table(cells, [cells])
    return Table(Cells(), [unknown(label) for label in labels_of(value)])


def cell_or_blank(value: Any) -> Cell | None:
    """None for what adds nothing."""
    is_nothing = value is None or (is_number(value) and (value == 0 or value != value))
    return cell_of(value) or (None if is_nothing else Cell(Cells(), 0))


def by_label(table: Table, labels: Any, wanted: Any) -> Table:
    if labels.equals(wanted):
        return table
    own = dict(zip(labels, table.columns, strict=True)) if labels.is_unique else {}
    return Table(table.rows, [own.get(label) or unknown(label) for label in wanted])


def unknown(label: Any) -> Cells:
    return Cells(None if label is None else Meaning(name_of(label)))


def name_of(label: Any) -> str:
    parts = label if isinstance(label, tuple) else (label,)
    return " ".join(str(part) for part in parts).strip()


def labels_of(value: Any) -> Sequence[Any]:
    return (
        list(value.columns) if isinstance(value, pd.DataFrame) else [getattr(value, "name", None)]
    )


def width(value: Any) -> int:
    return int(value.shape[1]) if isinstance(value, pd.DataFrame) else 1


def column_values(value: Any, column: int = 0) -> "pd.Series[Any]":
    """As they are now, whatever the code does to them later."""
    if isinstance(value, pd.DataFrame):
        return value.iloc[:, column]
    return value.copy(deep=False) if isinstance(value, pd.Series) else pd.Series(value, copy=True)


def term_of(value: Any, column: int = 0) -> Term:
    return Term(table_or_blank(value).columns[column], column_values(value, column))


def snapshot(value: Any) -> Any:
    """A copy with the same lineage. pandas copies the data only when one of the two changes."""
    table = table_of(value)
    copy = value.copy(deep=False) if isinstance(value, pd.DataFrame | pd.Series) else value.copy()
    return with_table(copy, table) if table else copy


def _index(value: Any) -> object:
    return value.index if isinstance(value, pd.DataFrame | pd.Series) else None


class Call(NamedTuple):
    """A call that the step's code made. A method's object is the first of `args`."""

    name: str
    args: tuple[Any, ...]
    options: dict[str, Any]
    result: Any = None

    def argument(self, position: int, name: str, default: Any = None) -> Any:
        return self.args[position] if position < len(self.args) else self.options.get(name, default)


# Gives the call's result, or an equal value, with its lineage noted.
Rule = Callable[[Call], Any]
