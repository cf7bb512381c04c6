"""Picking out, ordering and relabelling rows and columns."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from desktop_agent_sandbox.lineage import wording
from desktop_agent_sandbox.lineage.cells import NOT_A_REPEAT, Filter, Listed, Named
from desktop_agent_sandbox.lineage.found import require
from desktop_agent_sandbox.lineage.known import (
    TABLES,
    Call,
    Rule,
    Table,
    by_label,
    labels_of,
    name_of,
    table_of,
    table_or_blank,
    traced,
    unknown,
    with_cell,
    with_table,
)
from desktop_agent_sandbox.lineage.wording import Meaning, spelt

_EVERY = slice(None)
_PICKED = Meaning("the code picks it out", "the code does not pick it out")
_QUERY_WORDS = {
    "==": "is",
    "!=": "is not",
    ">=": "is at least",
    "<=": "is at most",
    ">": "is over",
    "<": "is under",
    "&": "and",
    "|": "or",
}


def item(owner: Any, how: str, key: Any, result: Any) -> Any:
    """`owner[key]`, or the same through `how`, which is "loc" or "iloc"."""
    table = traced(owner)
    rows, columns = split_key(owner, how, key)
    wanted: Any = 0
    if isinstance(owner, pd.DataFrame):
        wanted = column_positions(owner, how, columns)
    picked = [table.columns[number] for number in np.atleast_1d(wanted)]
    if isinstance(rows, slice) and rows == _EVERY:
        return with_table(result, Table(table.rows, picked))
    at = row_positions(owner, how, rows)
    if np.ndim(at) == 0:
        cells = [column.cell(int(at)) for column in picked]
        if np.ndim(wanted) == 0:
            return with_cell(result, cells[0])
        return with_table(result, Table(unknown(None), [Listed(cells)]))
    require(len(at) == len(result))
    taken = Table(table.rows, picked).taken(len(owner), at, _filters(_test(rows), owner, result))
    return with_table(result, taken)


def split_key(owner: Any, how: str, key: Any) -> tuple[Any, Any]:
    """What it asks of the rows, and of the columns."""
    rows, columns = key, _EVERY
    if isinstance(owner, pd.DataFrame):
        if not how:
            key = key(owner) if callable(key) else key
            require(not isinstance(key, pd.DataFrame))
            return (key, _EVERY) if isinstance(key, slice) or is_mask(key) else (_EVERY, key)
        if isinstance(key, tuple) and len(key) == 2:
            is_pair = (
                how == "iloc" or owner.index.nlevels == 1 or not pd.api.types.is_scalar(key[1])
            )
            if is_pair or key[1] in owner.columns:
                rows, columns = key
    return rows(owner) if callable(rows) else rows, columns


def column_positions(frame: pd.DataFrame, how: str, key: Any) -> Any:
    if how == "iloc":
        return np.arange(frame.shape[1])[key]
    if isinstance(key, str) and isinstance(place := frame.columns.get_loc(key), int):
        return place
    return np.asarray(_numbered(frame.columns).loc[key])


def is_mask(key: Any) -> bool:
    if isinstance(key, list):
        return bool(key) and isinstance(key[0], bool | np.bool_)
    return isinstance(key, TABLES) and key.ndim == 1 and pd.api.types.infer_dtype(key) == "boolean"


def test_of(mask: Any) -> Meaning:
    table = table_of(mask)
    return wording.as_test(table.columns[0].meaning) if table else wording.UNKNOWN_TEST


def row_positions(owner: Any, how: str, key: Any) -> Any:
    if how == "iloc" or not isinstance(owner, pd.DataFrame | pd.Series):
        if isinstance(key, int):
            return key % len(owner)
        return np.arange(len(owner))[np.asarray(key) if isinstance(key, TABLES) else key]
    if isinstance(key, int | str) and key in owner.index:
        place = owner.index.get_loc(key)
        if isinstance(place, int):
            return place
    numbers = _numbered(owner.index)
    return np.asarray(numbers.loc[key] if how else numbers[key])


def _numbered(index: Any) -> "pd.Series[int]":
    return pd.Series(np.arange(len(index)), index)


def _test(key: Any) -> Meaning:
    return test_of(key) if is_mask(key) else _PICKED


def _filters(test: Meaning, before: Any, after: Any) -> list[Filter]:
    """A filter that every row passes is still worth naming, but a mere order is not."""
    is_order = len(before) == len(after) and test.words.startswith(("it ", "the code "))
    return [] if is_order else [Filter(test.words, test.opposite)]


def some_rows(call: Call) -> Any:
    """A method that gives some of the rows, in some order, with their values as they were."""
    owner, result = call.args[0], call.result
    table = traced(owner)
    require(call.name != "sample" or call.options.get("random_state") is not None)
    if isinstance(owner, pd.DataFrame):
        table = by_label(table, owner.columns, result.columns)
    renumbered = call.options.get("ignore_index") or call.name == "xs"
    if owner.index.is_unique and not renumbered:
        at = owner.index.get_indexer(result.index)
    elif call.name == "query":
        at = _where_query_holds(call)
    elif call.name in ("sort_index", "xs", "drop") and len(result) != 0:
        at = _by_index(call)
    else:
        options = call.options | {"ignore_index": False} if renumbered else call.options
        again = getattr(owner.reset_index(drop=True), call.name)(*call.args[1:], **options)
        at = again.index.to_numpy()
    require(len(at) == len(result))
    filters = _filters(_kept_by(call), owner, result)
    return with_table(result, table.taken(len(owner), at, filters))


def _where_query_holds(call: Call) -> Any:
    """Its text may name the step's variables, so the rows are found by their values."""
    rows, kept = (pd.util.hash_pandas_object(each) for each in (call.args[0], call.result))
    return np.flatnonzero(np.isin(rows, kept))


def _by_index(call: Call) -> Any:
    owner = call.args[0]
    if call.name == "drop":
        return np.flatnonzero(owner.index.isin(call.result.index))
    require(call.options.get("axis", 0) in (0, "index"))
    return getattr(_numbered(owner.index), call.name)(*call.args[1:], **call.options).to_numpy()


def _kept_by(call: Call) -> Meaning:
    owner, count = call.args[0], len(call.result)
    own = table_or_blank(owner).columns[0].meaning.words if owner.ndim == 1 else ""
    match call.name:
        case "query":
            text = re.sub(r"[`'\"@]", "", call.argument(1, "expr"))
            text = re.sub(r"\s*([=!<>]=|[<>&|])\s*", lambda m: f" {_QUERY_WORDS[m[1]]} ", text)
            return Meaning(wording.short(text), wording.short(f"it is not so that {text}"))
        case "dropna":
            subject = own or spelt(call.options.get("subset") or "")
            if subject and "," not in subject:
                return wording.comparison("notna", subject)
            return Meaning("it has the values that are needed", "it has blanks")
        case "drop":
            return Meaning("the code does not drop it", "the code drops it")
        case "drop_duplicates":
            return Meaning(NOT_A_REPEAT.condition, NOT_A_REPEAT.reason)
        case "head" | "tail" | "nlargest" | "nsmallest":
            end = {"head": "first", "tail": "last"}.get(call.name, call.name[1:])
            by = own or spelt(call.argument(2, "columns", ""))
            which = f"the {end} {count:,}" + f" by {by}" * (call.name[0] == "n")
            return Meaning(f"it is among {which}", f"it is not among {which}")
    return _PICKED


def same_cells(call: Call) -> Any:
    """Every cell stays in its place, perhaps under another label or in another container."""
    owner, result = call.args[0], call.result
    table = traced(owner)
    if not isinstance(result, TABLES):
        require(owner.size == 1)
        return with_cell(result, table.columns[0].cell(0))
    require(len(result) == len(owner))
    return with_table(result, table)


def relabelled(call: Call) -> Any:
    table = traced(call.args[0])
    require(call.result.shape == call.args[0].shape)
    return with_table(call.result, renamed(table, labels_of(call.args[0]), labels_of(call.result)))


def renamed(table: Table, old: Sequence[Any], new: Sequence[Any]) -> Table:
    columns = [
        column if before == after else Named(column, Meaning(name_of(after)), keeps_formula=True)
        for column, before, after in zip(table.columns, old, new, strict=True)
    ]
    return Table(table.rows, columns)


def same_rows(call: Call) -> Any:
    """Every row stays in its place, and the columns that are left keep their labels."""
    owner, result = call.args[0], call.result
    table = traced(owner)
    require(len(owner) == len(result))
    if isinstance(owner, pd.DataFrame) and call.name != "reset_index":
        return with_table(result, by_label(table, owner.columns, result.columns))
    added = labels_of(result)[: len(labels_of(result)) - len(table.columns)]
    return with_table(result, Table(table.rows, [*map(unknown, added), *table.columns]))


def _got(call: Call) -> Any:
    owner, key = call.args[:2]
    return item(owner, "", key, call.result) if key in owner else call.result


def _positions_of_true(call: Call) -> Any:
    """`np.where(test)`, whose length is a count of rows."""
    mask = call.args[0]
    at = call.result[0] if isinstance(call.result, tuple) else call.result
    rows = Table(table_or_blank(mask).rows, [unknown(None)])
    test = test_of(mask)
    with_table(at, rows.taken(len(mask), at.copy(), [Filter(test.words, test.opposite)]))
    return call.result


_SOME_ROWS = (
    *("query", "dropna", "drop", "drop_duplicates", "head", "tail", "nlargest", "nsmallest"),
    *(
        "sort_values",
        "sort_index",
        "sample",
        "reindex",
        "take",
        "xs",
        "filter",
        "truncate",
        "explode",
    ),
)
_SAME_CELLS = ("copy", "to_frame", "to_numpy", "squeeze", "item", "ravel", "flatten", "rename_axis")
METHODS: dict[str, Rule] = {
    **dict.fromkeys(_SOME_ROWS, some_rows),
    **dict.fromkeys((*_SAME_CELLS, "droplevel", "to_period", "to_timestamp"), same_cells),
    **dict.fromkeys(("rename", "set_axis", "add_prefix", "add_suffix"), relabelled),
    **dict.fromkeys(("reset_index", "set_index", "select_dtypes", "eval"), same_rows),
    "get": _got,
}
FUNCTIONS: dict[str, Rule] = {
    **dict.fromkeys(("copy.copy", "copy.deepcopy"), same_cells),
    **dict.fromkeys(("numpy.nonzero", "numpy.flatnonzero"), _positions_of_true),
}
