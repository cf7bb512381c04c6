"""One number from a whole column: its sum, its mean, its length and the like."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from desktop_agent_sandbox.lineage import totals
from desktop_agent_sandbox.lineage.cells import Cell, Cells, Listed, Term
from desktop_agent_sandbox.lineage.found import require
from desktop_agent_sandbox.lineage.known import (
    Call,
    Rule,
    Table,
    cell_of,
    labels_of,
    table_of,
    table_or_blank,
    term_of,
    with_cell,
    with_table,
)
from desktop_agent_sandbox.lineage.rules import computing
from desktop_agent_sandbox.lineage.totals import Groups, total

_OTHER_NAMES = {
    "average": "mean",
    "fmean": "mean",
    "fsum": "sum",
    "len": "size",
    "unique": "nunique",
    "stdev": "std",
    "kurtosis": "kurt",
    "amax": "max",
    "amin": "min",
    "count_nonzero": "sum",
}


def function_of(how: Any, options: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """The total that a name, a function or a row of `describe` stands for. Empty if none."""
    is_own = getattr(how, "__module__", None) == "__main__"
    name = how if isinstance(how, str) else "" if is_own else getattr(how, "__name__", "")
    if name.endswith("%"):
        return "quantile", {"q": float(name[:-1]) / 100}
    name = _OTHER_NAMES.get(name, name.removeprefix("nan"))
    kept = {key: value for key, value in options.items() if key in ("ddof", "q")}
    return name if name in totals.FUNCTIONS else "", kept


def whole(owner: Any, column: int, how: Any, options: Mapping[str, Any]) -> Cell:
    function, own = function_of(how, options)
    if not function:
        return Cell(Cells(), 0)
    rows, groups = table_or_blank(owner).rows, Groups.one(len(owner))
    term = Term(rows) if function == "size" else term_of(owner, column)
    return total(function, rows, term, groups, own).cell(0)


def reduction(call: Call) -> Any:
    owner, result, options = call.args[0], call.result, call.options
    require(table_of(owner) or any(map(cell_of, owner)))
    if options.get("axis") in (1, "columns"):
        return computing.across(call)
    if call.name == "quantile":
        options = {"q": call.argument(1, "q", 0.5)}
        if isinstance(options["q"], list):
            require(owner.ndim == 1)
            return _column(result, [whole(owner, 0, call.name, {"q": q}) for q in options["q"]])
    if not isinstance(result, pd.Series):
        require(len(labels_of(owner)) == 1)
        return with_cell(result, whole(owner, 0, call.name, options))
    labels = list(labels_of(owner))
    return _column(
        result, [whole(owner, labels.index(e), call.name, options) for e in result.index]
    )


def _column(result: Any, cells: list[Cell]) -> Any:
    return with_table(result, Table(Cells(), [Listed(cells)]))


def _numpy_reduction(call: Call) -> Any:
    require(len(call.args) == 1)
    return reduction(call._replace(options={"ddof": 0} | call.options) if _spreads(call) else call)


def _spreads(call: Call) -> bool:
    return call.name.endswith(("std", "var"))


def _method(call: Call) -> Any:
    return reduction(call) if hasattr(call.args[0], "iloc") else _numpy_reduction(call)


def _summary(call: Call) -> Any:
    """`describe` and `agg`, whose rows are named for their functions."""
    owner, result, how = call.args[0], call.result, call.argument(1, "func")
    labels = list(labels_of(owner))
    if isinstance(how, str):
        return reduction(Call(how, (owner,), call.options, result))
    if isinstance(how, dict) and result.ndim == 1 and owner.ndim == 2:
        return _column(result, [whole(owner, labels.index(e), how[e], {}) for e in result.index])
    columns = [
        Listed([whole(owner, number, name, {}) for name in result.index])
        for number in ([0] if owner.ndim == 1 else map(labels.index, result.columns))
    ]
    return with_table(result, Table(Cells(), columns))


def length(owner: Any, result: Any) -> Any:
    if isinstance(owner, list | tuple):
        # Only a list of the cells of one column stands for rows.
        require(cell_of(owner[0]))
        require(len({cell.cells if (cell := cell_of(each)) else None for each in owner}) == 1)
    else:
        require(table_of(owner))
    return with_cell(result, whole(owner, 0, "size", {}))


def _unique(call: Call) -> Any:
    owner, result = call.args[0], call.result
    term = term_of(owner)
    groups = Groups(
        len(result),
        lambda: pd.Index(result).get_indexer(term.actual),
        [term.cells.meaning.words],
        lambda group: [result[group]],
    )
    rows = total("size", term.cells, term, groups)
    return with_table(result, Table(rows, [total("first", rows, term, groups)]))


_NUMPY = ("sum", "mean", "median", "std", "var", "min", "max")
METHODS: dict[str, Rule] = {
    **dict.fromkeys(totals.FUNCTIONS - {"first", "last", "size"}, _method),
    **dict.fromkeys(("any", "all"), computing.across),
    **dict.fromkeys(("describe", "agg", "aggregate"), _summary),
    "unique": _unique,
}
FUNCTIONS: dict[str, Rule] = {
    **{f"numpy.{prefix}{name}": _numpy_reduction for name in _NUMPY for prefix in ("", "nan")},
    **dict.fromkeys(("numpy.average", "numpy.count_nonzero"), _numpy_reduction),
    **{f"statistics.{name}": reduction for name in ("mean", "fmean", "median", "stdev")},
    **dict.fromkeys(("builtins.sum", "math.fsum"), reduction),
    **dict.fromkeys(
        ("builtins.max", "builtins.min"),
        lambda call: reduction(call) if table_of(call.args[0]) else call.result,
    ),
    "builtins.len": lambda call: length(call.args[0], call.result),
}
