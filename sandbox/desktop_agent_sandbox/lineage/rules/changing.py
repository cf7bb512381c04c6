"""Setting a table's columns, rows and cells."""

from typing import Any

import numpy as np
import pandas as pd

from desktop_agent_sandbox.lineage.cells import (
    Cells,
    Computed,
    Listed,
    Named,
    Stacked,
    Term,
    either,
    repeated,
)
from desktop_agent_sandbox.lineage.found import require
from desktop_agent_sandbox.lineage.known import (
    TABLES,
    Call,
    Rule,
    Table,
    by_label,
    cell_of,
    cell_or_blank,
    column_values,
    labels_of,
    name_of,
    snapshot,
    table_or_blank,
    unknown,
    with_table,
)
from desktop_agent_sandbox.lineage.rules import selecting
from desktop_agent_sandbox.lineage.rules.constants import is_constant
from desktop_agent_sandbox.lineage.wording import Meaning

# Setting one cell costs as much as the table is long, and a loop may set them all.
_LONGEST_SET_BY_CELL = 200


def lined_up(value: Any, beside: Any) -> Table:
    """The lineage of a table's rows in the order of another's, as pandas aligns them."""
    table = table_or_blank(value)
    if not isinstance(value, pd.DataFrame | pd.Series) or value.index.equals(beside.index):
        require(len(value) == len(beside))
        return table
    return table.taken(len(value), value.index.get_indexer(beside.index))


def as_column(owner: Any, rows: Cells, value: Any, label: Any, chooses: bool = False) -> Cells:
    """For `value`, which has just been put in the column of this label."""
    meaning = Meaning(name_of(label))
    if isinstance(value, (*TABLES, list)):
        return Named(lined_up(value, owner).columns[0], meaning, keeps_formula=True)
    if cell := cell_of(value):
        return Named(repeated(cell, len(owner)), meaning, keeps_formula=True)
    if not is_constant(value):
        return Cells(meaning)
    values = column_values(owner if owner.ndim == 1 else owner[label])
    return Computed(values, [Term(rows)], lambda meanings: meaning, chooses)


class Before:
    """A table as it was before some of its cells were set."""

    def __init__(self, owner: Any) -> None:
        self.table, self.size = table_or_blank(owner), len(owner)
        self.labels = owner.columns if owner.ndim == 2 else None


def was_set(owner: Any, before: Before, how: str, key: Any, value: Any) -> None:
    table = before.table
    if owner.ndim == 2:
        table = by_label(table, before.labels, owner.columns)
    if len(owner) != before.size:
        with_table(owner, _with_last_row(owner, table, before.size, value))
        return
    rows, wanted = selecting.split_key(owner, how, key)
    places = (
        [0] if owner.ndim == 1 else np.atleast_1d(selecting.column_positions(owner, how, wanted))
    )
    labels, columns = labels_of(owner), list(table.columns)
    is_whole = isinstance(rows, slice) and rows == slice(None)
    for number, place in enumerate(places):
        label, own = labels[place], value
        if isinstance(value, pd.DataFrame):
            own = selecting.item(value, "iloc", (slice(None), number), value.iloc[:, number])
        if is_whole:
            columns[place] = as_column(owner, table.rows, own, label)
        elif _can_follow(owner, rows, own, len(places)):
            is_set = np.zeros(len(owner), bool)
            is_set[selecting.row_positions(owner, how, rows)] = True
            is_new = before.labels is not None and label not in before.labels
            old = Stacked([None], [len(owner)]) if is_new else columns[place]
            new = as_column(owner, table.rows, own, label, chooses=True)
            columns[place] = Named(either(is_set, new, old), new.meaning)
        else:
            columns[place] = unknown(label)
    with_table(owner, Table(table.rows, columns))


def _can_follow(owner: Any, rows: Any, value: Any, columns: int) -> bool:
    if pd.api.types.is_scalar(rows) and len(owner) > _LONGEST_SET_BY_CELL:
        return False
    if isinstance(value, pd.Series):
        return columns == 1 and (value.index.is_unique or value.index.equals(owner.index))
    return bool(pd.api.types.is_scalar(value))


def _with_last_row(owner: Any, table: Table, size: int, value: Any) -> Table:
    """Such as a row of totals."""
    require(len(owner) == size + 1)
    labels = labels_of(owner)
    if isinstance(value, pd.Series):
        own = table_or_blank(value).columns[0]
        cells = [own.cell(at) if at >= 0 else None for at in value.index.get_indexer(labels)]
    elif isinstance(value, dict):
        cells = [cell_or_blank(value.get(label)) for label in labels]
    else:
        cells = list(
            map(cell_or_blank, value if isinstance(value, list) else [value] * len(labels))
        )
    pairs = zip(table.columns, cells, strict=True)
    columns = [Stacked([column, Listed([cell])], [size, 1]) for column, cell in pairs]
    return Table(Stacked([table.rows, Cells()], [size, 1]), columns)


def _assigned(call: Call) -> Any:
    frame = snapshot(call.args[0])
    for label, given in call.options.items():
        value, before = given(frame) if callable(given) else given, Before(frame)
        frame[label] = value
        was_set(frame, before, "", label, value)
    return with_table(call.result, table_or_blank(frame))


def _inserted(call: Call) -> Any:
    owner = call.args[0]
    was_set(owner, Before(owner), "", call.argument(2, "column"), call.argument(3, "value"))
    return call.result


METHODS: dict[str, Rule] = {"assign": _assigned, "insert": _inserted}
