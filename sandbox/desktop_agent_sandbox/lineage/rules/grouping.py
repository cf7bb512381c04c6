"""Totals for each group: `groupby`, `resample` and what follows them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from desktop_agent_sandbox.lineage import totals
from desktop_agent_sandbox.lineage.cells import Cells, Filter, Listed, Taken, Term
from desktop_agent_sandbox.lineage.found import DISAGREES, Positions, Untraceable, require
from desktop_agent_sandbox.lineage.known import (
    Call,
    Rule,
    Table,
    by_label,
    cell_of,
    labels_of,
    name_of,
    note,
    noted,
    snapshot,
    table_of,
    table_or_blank,
    term_of,
    unknown,
    with_cell,
    with_table,
)
from desktop_agent_sandbox.lineage.rules import combining, computing, crossing
from desktop_agent_sandbox.lineage.rules.reducing import function_of
from desktop_agent_sandbox.lineage.totals import Groups, total

_POSITION = "_position_"
# For each of these, the code's own function is called a second time.
_MOST_GROUPS_CALLED = 500


class Grouping(NamedTuple):
    """What is known of a `GroupBy`."""

    owner: Any
    # The same grouping, of each row's position.
    positions: Any
    groups: Groups
    # The label of the one column that was picked, or a list of several.
    picked: Any = None

    @property
    def table(self) -> Table:
        return table_or_blank(self.owner)

    def sized(self, result: Any) -> Groups:
        return self.groups._replace(size=len(result))

    def subset(self, piece: Any, members: Positions) -> Any:
        """Gives a group's own frame or Series its lineage."""
        test = self.groups.test(self.groups.codes()[members[0]])
        table = self.table
        if self.owner.ndim == 2:
            table = by_label(table, self.owner.columns, pd.Index(labels_of(piece)))
        filters = [Filter(test.words, test.opposite)]
        return with_table(piece, table.taken(len(self.owner), members, filters))


def _grouped(call: Call) -> Any:
    owner = snapshot(call.args[0])
    numbers = np.arange(len(owner))
    options = {name: value for name, value in call.options.items() if name != "as_index"}
    numbered = pd.Series(numbers, owner.index)
    if owner.ndim == 2:
        numbered = owner.assign(**{_POSITION: numbers})
    positions = getattr(numbered, call.name)(*call.args[1:], **options)
    positions = positions[_POSITION] if owner.ndim == 2 else positions
    firsts, keys = cache(positions.min), _keys(call)

    @cache
    def codes() -> Positions:
        found = np.full(len(numbers), -1)
        if call.name == "resample" or any(isinstance(key, pd.Grouper) for key in _by(call)):
            # `transform` gives the rows of periods in the order of time.
            for group, members in enumerate(positions.agg(list)):
                found[members if isinstance(members, list) else []] = group
        elif len(filled := np.flatnonzero(firsts().notna())):
            own = pd.Index(firsts().iloc[filled]).get_indexer(positions.transform("min"))
            found = np.where(own >= 0, filled[own], -1)
        sums = np.bincount(found[found >= 0], numbers[found >= 0], len(firsts()))
        if (sums != positions.sum().to_numpy()).any():
            raise Untraceable(DISAGREES)
        return found

    def labels(group: int) -> Sequence[Any]:
        label = firsts().index[group]
        return label if isinstance(label, tuple) else [label]

    note(call.result, Grouping(owner, positions, Groups(0, codes, keys, labels)))
    return call.result


def _keys(call: Call) -> list[str]:
    owner, keys = call.args[0], call.argument(1, "by")
    if call.name == "resample":
        return [f"the period of {call.options.get('on') or owner.index.name or 'the date'}"]
    if keys is None:
        keys = call.options["level"]
        levels = keys if isinstance(keys, list) else [keys]
        return [name_of(owner.index.get_level_values(each).name or "the group") for each in levels]
    return [crossing.key_words(owner, key) for key in _by(call)]


def _by(call: Call) -> list[Any]:
    return crossing.listed(call.argument(1, "by"))


def picked(grouping: Grouping, key: Any, result: Any) -> Any:
    if hasattr(result, "get_group"):
        note(result, grouping._replace(picked=key))
    return result


def _column(grouping: Grouping, label: Any, how: Any, call: Call) -> Cells:
    owner, groups = grouping.owner, grouping.sized(call.result)
    function, options = function_of(how, call.options)
    rows = grouping.table.rows
    if function == "size":
        return total(function, rows, Term(rows), groups)
    if function:
        number = 0 if owner.ndim == 1 else owner.columns.get_loc(label)
        return total(function, rows, term_of(owner, number), groups, options)
    if callable(how) and len(call.result) <= _MOST_GROUPS_CALLED:
        return Listed([cell_of(each) or Cells().cell(0) for each in _each(grouping, label, how)])
    return unknown(label)


def _each(grouping: Grouping, key: Any, function: Callable[[Any], Any]) -> Iterator[Any]:
    owner = grouping.owner if key is None or grouping.owner.ndim == 1 else grouping.owner[key]
    for label, members in grouping.positions:
        at = members.to_numpy()
        piece = grouping.subset(owner.take(at), at)
        if piece.ndim == 2:
            object.__setattr__(piece, "name", label)
        yield function(piece)


def _totalled(call: Call, plan: Sequence[tuple[Any, Any]]) -> Any:
    """`plan` has the label and the function for each of the result's last columns."""
    grouping = noted(call.args[0])
    keys = labels_of(call.result)[: len(labels_of(call.result)) - len(plan)]
    columns = [_column(grouping, label, how, call) for label, how in plan]
    rows = _column(grouping, None, "size", call)
    return with_table(call.result, Table(rows, [*map(unknown, keys), *columns]))


def _simple(call: Call) -> Any:
    grouping = noted(call.args[0])
    if call.name == "quantile":
        call = call._replace(options={"q": call.argument(1, "q", 0.5)})
    return _totalled(call, [(label, call.name) for label in _values(grouping, call)])


def _values(grouping: Grouping, call: Call) -> Sequence[Any]:
    """The labels of the columns that one function was applied to."""
    if call.name == "size" or call.args[0].ndim == 1:
        return [grouping.picked]
    keys = 0 if getattr(call.args[0], "as_index", True) else len(grouping.groups.keys)
    return labels_of(call.result)[keys:]


def _aggregated(call: Call) -> Any:
    grouping, how = noted(call.args[0]), call.argument(1, "func")
    is_one = call.args[0].ndim == 1
    if isinstance(how, str):
        return _simple(Call(how, call.args[:1], call.options, call.result))
    if isinstance(how, dict):
        listed = {k: each if isinstance(each, list) else [each] for k, each in how.items()}
        plan = [(label, each) for label, several in listed.items() for each in several]
    elif how is None and call.name != "describe":
        plan = [(grouping.picked, e) if is_one else _named(e) for e in call.options.values()]
    elif callable(how):
        plan = [(label, how) for label in _values(grouping, call)]
    elif is_one:
        plan = [(grouping.picked, each) for each in how or call.result.columns]
    else:
        plan = list(_values(grouping, call))
    return _totalled(call._replace(options={}), plan)


def _named(aggregate: Any) -> tuple[Any, Any]:
    if isinstance(aggregate, pd.NamedAgg):
        return aggregate.column, aggregate.aggfunc
    label, how = aggregate
    return label, how


def _applied(call: Call) -> Any:
    grouping, how, result = noted(call.args[0]), call.argument(1, "func"), call.result
    require(len(grouping.positions) <= _MOST_GROUPS_CALLED)
    each = list(_each(grouping, grouping.picked, how))
    if all(isinstance(piece, pd.DataFrame) for piece in each):
        require(call.args[0].group_keys)
        return combining.concatenated(Call("concat", (each,), {}, result))
    require(len(each) == len(result))
    if isinstance(each[0], pd.Series):
        own = [table_or_blank(piece).columns[0] for piece in each]
        columns = [Listed([cells.cell(at) for cells in own]) for at in range(len(each[0]))]
    else:
        columns = [Listed([cell_of(value) or Cells().cell(0) for value in each])]
    keys = labels_of(result)[: len(labels_of(result)) - len(columns)]
    rows = _column(grouping, None, "size", call)
    return with_table(result, Table(rows, [*map(unknown, keys), *columns]))


def _transformed(call: Call) -> Any:
    grouping, how = noted(call.args[0]), call.argument(1, "func")
    if not (isinstance(how, str) and function_of(how, {})[0] and call.result.ndim == 1):
        return _only_rows(call)
    sizes = grouping.positions.size()
    own = _column(grouping, grouping.picked, how, call._replace(result=sizes))
    spread = Taken(own, len(sizes), grouping.groups.codes(), is_lookup=True)
    return with_table(call.result, Table(grouping.table.rows, [spread]))


def _only_rows(call: Call) -> Any:
    return computing.only_rows(Call("apply", (noted(call.args[0]).owner,), {}, call.result))


def _some_rows(call: Call) -> Any:
    grouping, result = noted(call.args[0]), call.result
    owner = grouping.owner
    if call.name == "filter":
        at = owner.index.get_indexer(result.index)
    else:
        at = getattr(grouping.positions, call.name)(*call.args[1:], **call.options).to_numpy()
    if call.name == "get_group":
        return grouping.subset(result, at)
    table = grouping.table
    if owner.ndim == 2:
        table = by_label(table, owner.columns, pd.Index(labels_of(result)))
    kept = Filter("the code keeps it from its group", "the code does not keep it from its group")
    return with_table(result, table.taken(len(owner), at, [kept]))


def _value_counts(call: Call) -> Any:
    grouping, result = noted(call.args[0]), call.result
    owner, codes = grouping.owner, grouping.groups.codes()
    term = term_of(owner, 0 if owner.ndim == 1 else owner.columns.get_loc(grouping.picked))
    outer = grouping.positions.size().index
    keys = [outer.get_level_values(level).take(codes) for level in range(outer.nlevels)]
    words = [*grouping.groups.keys, term.cells.meaning.words]
    inner = crossing.groups_of(result.index, [*keys, term.actual], words, codes >= 0)
    rows = grouping.table.rows
    counts = shown = total("size", rows, term, inner)
    if call.options.get("normalize"):
        every = total("count", rows, term, grouping.sized(outer))
        at = outer.get_indexer(result.index.droplevel(-1))
        shown = totals.share(result, counts, Taken(every, len(outer), at, is_lookup=True))
    return with_table(result, Table(counts, [shown]))


def pieces(grouping: Grouping, pairs: Any) -> Iterator[tuple[Any, Any]]:
    """For a loop over the groups."""
    for (label, piece), (_, members) in zip(pairs, grouping.positions, strict=True):
        is_known = len(members) and table_of(grouping.owner)
        yield label, grouping.subset(piece, members.to_numpy()) if is_known else piece


def count_of_groups(grouping: Grouping, result: int) -> Any:
    rows = grouping.table.rows
    each = total("size", rows, Term(rows), grouping.groups._replace(size=result))
    return with_cell(result, total("size", each, Term(each), Groups.one(result)).cell(0))


METHODS: dict[str, Rule] = dict.fromkeys(("groupby", "resample"), _grouped)
GROUP_METHODS: Mapping[str, Rule] = {
    **dict.fromkeys(totals.FUNCTIONS, _simple),
    **dict.fromkeys(("agg", "aggregate", "describe"), _aggregated),
    **dict.fromkeys(("head", "tail", "filter", "get_group"), _some_rows),
    **dict.fromkeys(("cumsum", "cumcount", "rank", "shift", "diff", "pct_change"), _only_rows),
    "apply": _applied,
    "transform": _transformed,
    "value_counts": _value_counts,
}
