"""A table's cells as single numbers: in a loop, a list or a dictionary."""

from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from desktop_agent_sandbox.lineage.cells import Cells, Listed
from desktop_agent_sandbox.lineage.found import require
from desktop_agent_sandbox.lineage.known import (
    Call,
    Rule,
    Table,
    table_of,
    traced,
    with_cell,
    with_table,
)

# Each number that has a lineage is kept for good.
MOST_CELLS = 200_000


def numbers(owner: Any) -> Iterable[Any]:
    """What a loop over a column gives."""
    table = table_of(owner)
    if not table or isinstance(owner, pd.DataFrame) or len(owner) > MOST_CELLS:
        return owner  # type: ignore[no-any-return]
    return _placed(owner, table.columns[0])


def _placed(values: Iterable[Any], column: Cells) -> Iterator[Any]:
    return (with_cell(value, column.cell(at)) for at, value in enumerate(values))


def _table(call: Call) -> Table:
    table = traced(call.args[0])
    require(call.args[0].size <= MOST_CELLS)
    return table


def _row(values: Iterable[Any], table: Table, at: int) -> list[Any]:
    pairs = zip(values, table.columns, strict=True)
    return [with_cell(value, column.cell(at)) for value, column in pairs]


def _listed(call: Call) -> Any:
    return list(_placed(call.result, _table(call).columns[0]))


def _items(call: Call) -> Any:
    table = _table(call)
    if call.args[0].ndim == 1:
        pairs = enumerate(call.result)
        return ((label, with_cell(v, table.columns[0].cell(at))) for at, (label, v) in pairs)
    return (
        (label, with_table(values, Table(table.rows, [column])))
        for (label, values), column in zip(call.result, table.columns, strict=True)
    )


def _rows(call: Call) -> Any:
    columns = _table(call).columns
    return (
        (label, with_table(row, Table(Cells(), [Listed([column.cell(at) for column in columns])])))
        for at, (label, row) in enumerate(call.result)
    )


def _tuples(call: Call) -> Any:
    table, skipped = _table(call), int(call.argument(1, "index", True))
    return (
        getattr(row, "_make", tuple)([*row[:skipped], *_row(row[skipped:], table, at)])
        for at, row in enumerate(call.result)
    )


def _dictionary(call: Call) -> Any:
    owner, table, result = call.args[0], _table(call), call.result

    def down(values: Any, column: Cells) -> Any:
        require(len(values) == len(owner))
        if isinstance(values, list):
            return list(_placed(values, column))
        return dict(zip(values, _placed(values.values(), column), strict=True))

    def along(row: dict[Any, Any], at: int) -> dict[Any, Any]:
        return dict(zip(row, _row(row.values(), table, at), strict=True))

    if owner.ndim == 1:
        return down(result, table.columns[0])
    match call.argument(1, "orient", "dict"):
        case "records":
            return [along(row, at) for at, row in enumerate(result)]
        case "index":
            return {label: along(row, at) for at, (label, row) in enumerate(result.items())}
        case "dict" | "list":
            pairs = zip(result.items(), table.columns, strict=True)
            return {label: down(values, column) for (label, values), column in pairs}
    return result


METHODS: dict[str, Rule] = {
    **dict.fromkeys(("tolist", "to_list"), _listed),
    "items": _items,
    "iterrows": _rows,
    "itertuples": _tuples,
    "to_dict": _dictionary,
}
FUNCTIONS: dict[str, Rule] = {"builtins.dict": _dictionary}
