"""The keys in a small model's query: by their own names, and shown as what they stand for."""

import re
from collections.abc import Sequence
from math import inf

from sqlglot import exp

from desktop_agent.agent.small.joins import Link, is_result, links, sources_of
from desktop_agent.agent.small.tables import Table, mentions
from desktop_agent.checks.cells import is_identifier

# The share of a table's names that differ, though two people can have the same.
UNLIKE_NAMES = 0.9


def label_of(table: Table) -> str:
    """The first column of text that tells the rows apart and is no code, such as a name."""
    names = (
        name
        for name, held in table.contents.items()
        if table.columns[name].type == "text"
        and held.distinct >= (table.rows or inf) * UNLIKE_NAMES
    )
    return next((name for name in names if not _is_code(table, name)), "")


def _is_code(table: Table, name: str) -> bool:
    is_named = is_identifier(name) or name == "code"
    return is_named or all(re.search(r"[\d@]", value) for value in table.contents[name].values)


def show_names(query: exp.Expr, tables: Sequence[Table], request: str) -> None:
    """In place of a key that the request did not ask for, the name that it stands for."""
    if not isinstance(query, exp.Select) or not (sources := sources_of(query, tables)):
        return
    known = links(tables)
    for table, column, other, key in known:
        label = label_of(other)
        is_only = sum(link.other is other for link in known if link.table is table) == 1
        shown = {each.unalias().name.lower(): each for each in query.expressions}
        if not (label and is_only and label != key) or label in shown:
            continue
        for owner, name in ((table, column), (other, key)):
            is_asked = is_identifier(name) and mentions(request, name)
            if owner in sources.values() and name in shown and not is_asked:
                own, named = shown[name].unalias(), exp.column(label, other.name)
                if (group := query.args.get("group")) and group.expressions:
                    # By the key too, so that two of one name stay apart.
                    query.group_by(own.copy(), named.copy(), copy=False)
                own.replace(named)
                break


def use_keys(query: exp.Expr, tables: Sequence[Table]) -> None:
    """One key has a name in each table, and the model takes any of them, or another column."""
    known = links(tables)
    for scope in list(query.find_all(exp.Select, exp.Update)):
        sources = sources_of(scope, tables)
        for column in scope.find_all(exp.Column):
            is_alias = isinstance(scope, exp.Select) and is_result(column, scope)
            if column.find_ancestor(exp.Select, exp.Update) is scope and not is_alias:
                said = column.table.lower()
                meant = [table for alias, table in sources.items() if said in ("", alias)]
                _use_own_name(column, meant, known)
    for among in query.find_all(exp.In):
        inner = among.args["query"].this if among.args.get("query") else None
        if isinstance(inner, exp.Select) and isinstance(among.this, exp.Column):
            _compare_keys(among.this.name.lower(), inner, tables, known)


def _twins(name: str, table: Table, known: Sequence[Link]) -> set[str]:
    """The columns of this table that hold the same key as `name` does in any."""
    homes = [(k.other, k.other_column) for k in known if name in (k.column, k.other_column)]
    twins = {k.column for k in known if k.table is table and (k.other, k.other_column) in homes}
    return twins | {column for home, column in homes if home is table}


def _use_own_name(column: exp.Column, meant: Sequence[Table], known: Sequence[Link]) -> None:
    name = column.name.lower()
    # In a subquery, the name can be that of the outer query's column.
    is_outer = column.find_ancestor(exp.Subquery, exp.Exists) and column.find_ancestor(exp.Where)
    is_selected = isinstance(column.parent, exp.Select)
    if any(name in table.columns for table in meant) or (is_outer and not is_selected):
        return
    if len(twins := {twin for table in meant for twin in _twins(name, table, known)}) == 1:
        column.set("this", exp.to_identifier(twins.pop()))


def _compare_keys(
    name: str, inner: exp.Select, tables: Sequence[Table], known: Sequence[Link]
) -> None:
    """A key is looked for among the same keys, and not in a column that holds none of them."""
    sources, column = list(sources_of(inner, tables).values()), inner.selects[0]
    if len(sources) != 1 or not (held := sources[0].contents.get(column.name.lower())):
        return
    twins = _twins(name, sources[0], known)
    if len(twins) == 1 and isinstance(column, exp.Column) and held.is_complete:
        twin = sources[0].contents.get(name := twins.pop())
        if twin and not set(twin.values) & set(held.values):
            column.set("this", exp.to_identifier(name))
