"""Tables made of others: joined, stacked, turned, or built from numbers."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from desktop_agent_sandbox.lineage.cells import (
    MATCHED,
    Cell,
    Cells,
    Listed,
    Stacked,
    Taken,
    either,
    repeats,
)
from desktop_agent_sandbox.lineage.found import Positions, require
from desktop_agent_sandbox.lineage.known import (
    TABLES,
    Call,
    Rule,
    Table,
    cell_of,
    cell_or_blank,
    column_values,
    labels_of,
    table_of,
    table_or_blank,
    unknown,
    with_table,
)
from desktop_agent_sandbox.lineage.rules import changing, selecting

_LEFT, _RIGHT = "_left_position_", "_right_position_"
_MOST_CELLS_TURNED = 5_000_000


def is_lookup(own: Positions, other: Positions) -> bool:
    """Whether a join repeats this side's rows for those of the other, which it does not repeat."""
    return repeats(own) and not repeats(other)


def joined_side(table: Table, size: int, at: Positions, other: Positions) -> Table:
    is_whole = np.bincount(at[at >= 0], minlength=size).all()
    return table.taken(size, at, [] if is_whole else [MATCHED], is_lookup(at, other))


def _merged(call: Call) -> Any:
    left, right, result = call.args[0], call.argument(1, "right"), call.result
    options = {name: value for name, value in call.options.items() if name != "right"}
    frames = [each.to_frame() if each.ndim == 1 else each for each in (left, right)]
    numbered = [
        frame.assign(**{name: np.arange(len(frame))})
        for frame, name in zip(frames, (_LEFT, _RIGHT), strict=True)
    ]
    join = pd.DataFrame.join if call.name == "join" else getattr(pd, call.name)
    again = join(*numbered, *call.args[2:], **options)
    at_left, at_right = (again[name].fillna(-1).to_numpy(np.int64) for name in (_LEFT, _RIGHT))
    require(len(again) == len(result))
    one = joined_side(table_or_blank(left), len(left), at_left, at_right)
    other = joined_side(table_or_blank(right), len(right), at_right, at_left)
    lefts, rights = (
        dict(zip(frame.columns, table.columns, strict=True))
        for frame, table in zip(frames, (one, other), strict=True)
    )
    suffixes = options.get("suffixes", ("_x", "_y"))
    if call.name == "join":
        suffixes = options.get("lsuffix"), options.get("rsuffix")
    both, columns = lefts.keys() & rights.keys(), lefts | rights
    for label in both:
        columns[label] = either(at_left >= 0, lefts[label], rights[label])
        for side, suffix in zip((lefts, rights), suffixes, strict=True):
            if all(f"{label}{each or ''}" in result.columns for each in suffixes):
                columns[f"{label}{suffix or ''}"] = side[label]
    # A row of the result stands for a row of the side that has one for each.
    is_right = is_lookup(at_left, at_right) and table_of(right)
    rows = either(at_right < 0 if is_right else at_left >= 0, one.rows, other.rows)
    own = [columns.get(label) or unknown(label) for label in result.columns]
    return with_table(result, Table(rows, own))


def concatenated(call: Call) -> Any:
    given, result = call.argument(0, "objs"), call.result
    parts = [p for p in (given.values() if isinstance(given, Mapping) else given) if p is not None]
    if call.options.get("axis") in (1, "columns"):
        tables = [changing.lined_up(part, result) for part in parts]
        columns = [column for table in tables for column in table.columns]
        return with_table(result, Table(tables[0].rows, columns))
    tables, sizes = list(map(table_or_blank, parts)), list(map(len, parts))
    require(sum(sizes) == len(result))
    if result.ndim == 1:
        columns = [Stacked([table.columns[0] for table in tables], sizes)]
    else:
        require(result.columns.is_unique)
        named = [
            dict(zip(labels_of(part), table.columns, strict=True))
            for part, table in zip(parts, tables, strict=True)
        ]
        columns = [Stacked([own.get(label) for own in named], sizes) for label in result.columns]
    return with_table(result, Table(Stacked([table.rows for table in tables], sizes), columns))


def turned(call: Call) -> Any:
    """The same call, on a table of the cells' numbers, shows where each cell goes."""
    owner, result, options = call.args[0], call.result, call.options
    table, size = table_or_blank(owner), len(owner)
    require(owner.size <= _MOST_CELLS_TURNED)
    labels = labels_of(owner)
    named = {"melt": ("id_vars",), "pivot": ("index", "columns")}.get(call.name, ())
    keys = [call.argument(1, name) if call.name == "melt" else options.get(name) for name in named]
    keys = [label for key in keys for label in (key if isinstance(key, list) else [key])]
    numbers = [
        column_values(owner, at).array if label in keys and named else np.arange(size) + at * size
        for at, label in enumerate(labels)
    ]
    numbered: Any = pd.Series(numbers[0], owner.index)
    if owner.ndim == 2:
        numbered = pd.DataFrame(dict(enumerate(numbers)), owner.index).set_axis(
            owner.columns, axis=1
        )
    options = {name: value for name, value in options.items() if name != "fill_value"}
    again = getattr(numbered, call.name)(*call.args[1:], **options)
    require(again.shape == result.shape)
    every = Stacked(table.columns, [size] * len(labels))

    def column(at: int) -> Cells:
        positions = column_values(again, at).fillna(-1).to_numpy(np.int64)
        return Taken(every, size * len(labels), positions)

    if call.name != "melt":
        return with_table(result, Table(Cells(), list(map(column, range(len(labels_of(result)))))))
    own = table.taken(size, np.arange(len(result)) % size)
    kept = dict(zip(labels, own.columns, strict=True))
    columns = [kept.get(label) or unknown(label) for label in result.columns[:-1]]
    return with_table(result, Table(own.rows, [*columns, column(len(columns))]))


class _Marker:
    def __init__(self, cell: Cell | None) -> None:
        self.cell = cell


def _built(call: Call) -> Any:
    data, result = call.argument(0, "data"), call.result
    if isinstance(data, TABLES):
        return with_table(result, changing.lined_up(data, result))
    if isinstance(data, dict) and (tables := [v for v in data.values() if isinstance(v, TABLES)]):
        require(result.ndim == 2 and not call.options.get("orient"))
        rows = changing.lined_up(next(filter(table_of, tables)), result).rows
        columns = [changing.as_column(result, rows, data[label], label) for label in result.columns]
        return with_table(result, Table(rows, columns))
    markers: list[_Marker] = []
    marked = _marked(data, markers)
    require(markers)
    options = {name: value for name, value in call.options.items() if name not in ("data", "dtype")}
    build = getattr(pd if call.name in ("Series", "DataFrame") else pd.DataFrame, call.name)
    again = build(marked, *call.args[1:], **options)
    columns = [
        Listed(
            [
                getattr(each, "cell", None) or cell_or_blank(each)
                for each in column_values(again, at)
            ]
        )
        for at in range(len(labels_of(result)))
    ]
    return with_table(result, Table(Cells(), columns))


def _marked(data: Any, markers: list[_Marker]) -> Any:
    if isinstance(data, dict):
        return {key: _marked(value, markers) for key, value in data.items()}
    if isinstance(data, list | tuple):
        own: Sequence[Any] = [_marked(value, markers) for value in data]
        return type(data)(*own) if hasattr(data, "_fields") else own
    if cell := cell_of(data):
        markers.append(_Marker(cell))
        return markers[-1]
    return data


def _array(call: Call) -> Any:
    if isinstance(call.args[0], list | tuple):
        require(any(map(cell_of, call.args[0])))
        return with_table(call.result, table_or_blank(call.args[0]))
    return selecting.same_cells(call)


_TURNS = ("transpose", "stack", "unstack", "melt", "pivot")
METHODS: dict[str, Rule] = {"merge": _merged, "join": _merged, **dict.fromkeys(_TURNS, turned)}
FUNCTIONS: dict[str, Rule] = {
    **dict.fromkeys(("pandas.merge", "pandas.merge_asof"), _merged),
    **dict.fromkeys(("pandas.melt", "pandas.pivot"), turned),
    **{f"pandas.{name}": _built for name in ("DataFrame", "Series", "from_dict", "from_records")},
    **dict.fromkeys(("numpy.array", "numpy.asarray"), _array),
    "pandas.concat": concatenated,
}
