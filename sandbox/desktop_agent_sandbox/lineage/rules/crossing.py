"""Totals whose groups are named by the result's own labels: `value_counts` and pivot tables."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from desktop_agent_sandbox.lineage.cells import Cells, Stacked, Term, repeated
from desktop_agent_sandbox.lineage.found import require
from desktop_agent_sandbox.lineage.known import (
    Call,
    Rule,
    Table,
    labels_of,
    name_of,
    table_of,
    table_or_blank,
    term_of,
    with_cell,
    with_table,
)
from desktop_agent_sandbox.lineage.rules.reducing import function_of
from desktop_agent_sandbox.lineage.totals import Groups, share, total


def key_words(owner: Any, key: Any) -> str:
    if table := table_of(key):
        return table.columns[0].meaning.words
    if isinstance(key, pd.Grouper):
        name = getattr(key, "key", None) or owner.index.name or "the date"
        return f"the period of {name}" if getattr(key, "freq", None) else name_of(name)
    return name_of(key) if pd.api.types.is_scalar(key) else "the group"


def groups_of(labels: Any, keys: Sequence[Any], words: Sequence[str], among: Any = True) -> Groups:
    """A group for each of the labels, with the rows whose keys equal it."""

    @cache
    def codes() -> Any:
        own = pd.MultiIndex.from_arrays(keys) if labels.nlevels > 1 else pd.Index(keys[0])
        return np.where(among, labels.get_indexer(own), -1)

    return Groups(len(labels), codes, words, lambda group: _tuple(labels[group]))


def _tuple(label: Any) -> tuple[Any, ...]:
    return label if isinstance(label, tuple) else (label,)


def listed(keys: Any) -> list[Any]:
    return [] if keys is None else list(keys) if isinstance(keys, list) else [keys]


def _key(owner: Any, key: Any) -> Term:
    if not pd.api.types.is_scalar(key):
        require(not isinstance(key, pd.Series) or key.index.equals(owner.index))
        return term_of(key)
    return term_of(owner, owner.columns.get_loc(key))


def _value_counts(call: Call) -> Any:
    owner, result = call.args[0], call.result
    if owner.ndim == 1:
        keys = [term_of(owner)]
    else:
        keys = [_key(owner, label) for label in result.index.names]
    labels = result.index.get_level_values(0) if len(keys) == 1 else result.index
    groups = groups_of(labels, *_split(keys))
    rows = table_or_blank(owner).rows
    counts = shown = total("size", rows, Term(rows), groups)
    if call.options.get("normalize"):
        counted = Groups(1, cache(lambda: np.where(groups.codes() >= 0, 0, -1)))
        every = total("size", rows, Term(rows), counted).cell(0)
        shown = share(result, counts, repeated(every, len(result)))
    return with_table(result, Table(counts, [shown]))


def _counter(call: Call) -> Any:
    owner, counter = call.args[0], call.result
    require(table_of(owner) and owner.ndim == 1)
    counts = _value_counts(Call("value_counts", (owner,), {}, pd.Series(counter)))
    for at, (key, count) in enumerate(list(counter.items())):
        counter[key] = with_cell(count, table_or_blank(counts).columns[0].cell(at))
    return counter


def _split(keys: Sequence[Term]) -> tuple[list[Any], list[str]]:
    return [key.actual for key in keys], [key.cells.meaning.words for key in keys]


def _crossed(
    call: Call,
    rows: Cells,
    down: Sequence[Term],
    across: Sequence[Term],
    measure: Callable[[tuple[Any, ...]], tuple[Any, Term]],
) -> Any:
    """`measure` gives the function and the column for the first parts of a column's label."""
    result, options = call.result, call.options
    margin = options.get("margins_name", "All") if options.get("margins") else None
    body = result.index if margin is None else result.index[:-1]
    lines = groups_of(body, *_split(down))

    def column(label: tuple[Any, ...], how: Any, term: Term) -> Cells:
        is_margin = not label or (margin is not None and label[0] == margin)
        own = [] if is_margin else list(zip(across, label, strict=True))
        words, values = [key.cells.meaning.words for key, _ in own], [value for _, value in own]

        @cache
        def codes() -> Any:
            fits = [key.actual.notna() for key in across] + [key.actual == v for key, v in own]
            every = [each.to_numpy(bool, na_value=False) for each in fits]
            return np.where(np.all(every, axis=0), lines.codes(), -1)

        function, given = function_of(how, {})
        groups = Groups(
            len(body), codes, [*lines.keys, *words], lambda g: [*lines.labels(g), *values]
        )
        cells = total(function, rows, term, groups, given)
        if margin is None:
            return cells
        every = Groups(1, lambda: np.where(codes() >= 0, 0, -1), words, lambda group: values)
        return Stacked([cells, total(function, rows, term, every, given)], [len(body), 1])

    labels = [_tuple(label) for label in labels_of(result)]
    cut = len(labels[0]) - len(across)
    columns = [column(label[cut:], *measure(label[:cut])) for label in labels]
    return with_table(result, Table(column((), "size", Term(rows)), columns))


def _pivot_table(call: Call) -> Any:
    owner = call.args[0]
    values, how = call.argument(1, "values"), call.argument(4, "aggfunc", "mean")
    down, across = (
        [_key(owner, key) for key in listed(call.argument(position, name))]
        for position, name in ((2, "index"), (3, "columns"))
    )
    rows = table_or_blank(owner).rows

    def measure(parts: tuple[Any, ...]) -> tuple[Any, Term]:
        function, rest = (parts[0], parts[1:]) if isinstance(how, list) else (how, parts)
        label = rest[0] if rest else values
        if isinstance(how, dict):
            function = rest[1] if rest[1:] else how[label]
        return function, Term(rows) if function == "size" else _key(owner, label)

    return _crossed(call, rows, down, across, measure)


def _crosstab(call: Call) -> Any:
    down, across = listed(call.argument(0, "index")), listed(call.argument(1, "columns"))
    first, values = down[0], call.argument(2, "values")
    rows = table_or_blank(first).rows
    measure = ("size", Term(rows))
    if values is not None:
        measure = call.options["aggfunc"], _key(first, values)
    keys = ([_key(first, key) for key in each] for each in (down, across))
    return _crossed(call, rows, next(keys), next(keys), lambda parts: measure)


METHODS: dict[str, Rule] = {"value_counts": _value_counts, "pivot_table": _pivot_table}
FUNCTIONS: dict[str, Rule] = {
    "pandas.pivot_table": _pivot_table,
    "pandas.crosstab": _crosstab,
    "collections.Counter": _counter,
}
