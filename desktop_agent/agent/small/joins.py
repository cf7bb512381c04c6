"""The joins that a small model leaves out. It names a column, and the keys lead to its table."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlglot import exp

from desktop_agent.agent.facts import keys
from desktop_agent.agent.small.tables import Table


class Link(NamedTuple):
    """A key, by plain names. Each row of `table` has at most one row of `other`."""

    table: Table
    column: str
    other: Table
    other_column: str


def links(tables: Sequence[Table]) -> list[Link]:
    named = {table.name: table for table in tables}
    found = [
        Link(own, own.name_of(key.column), other, other.name_of(key.other_column))
        for key in keys({table.name: table.holdings for table in tables})
        for own, other in [(named[key.table], named[key.other_table])]
    ]
    declared = list(_declared(tables))
    known = {(link.table.name, link.column) for link in declared}
    return declared + [link for link in found if (link.table.name, link.column) not in known]


def _declared(tables: Sequence[Table]) -> Iterator[Link]:
    """A database's own keys, of one column each."""
    servers = [(table, table.server) for table in tables if table.server]
    columns = {
        (server.connection, server.table, written): (table, name)
        for table, server in servers
        for name, written in server.columns.items()
    }
    for table, server in servers:
        for name, (other, column) in server.keys.items():
            is_part = any(key[0] == other and key[1] != column for key in server.keys.values())
            found = columns.get((server.connection, other, column))
            if found and found[0] is not table and not is_part:
                yield Link(table, name, *found)


def routes(table: Table, known: Sequence[Link]) -> list[list[Link]]:
    """To each table that this one refers to, directly or not. The shortest come first."""
    found: list[list[Link]] = [[]]
    for route in found:
        visited = [table, *(link.other for link in route)]
        onward = (link for link in known if link.table is visited[-1])
        found += [[*route, link] for link in onward if all(link.other is not t for t in visited)]
        if len(found) > len(known) ** 2:
            break
    return found[1:]


def supply(query: exp.Expr, tables: Sequence[Table]) -> None:
    """Joins only from many rows to one, so no row is lost or counted twice."""
    known = links(tables)
    for select in list(query.find_all(exp.Select)):
        if sources := sources_of(select, tables):
            _start_from_amounts(select, sources, known)
        if sources := sources_of(select, tables):
            _join(select, sources, tables, [*known, *_reversed(known)])


def _reversed(known: Sequence[Link]) -> Iterator[Link]:
    """A key that no two rows share can be followed both ways."""
    for table, column, other, key in known:
        if (held := table.contents.get(column)) and held.distinct == table.rows:
            yield Link(other, key, table, column)


def sources_of(select: exp.Expr, tables: Sequence[Table]) -> dict[str, Table]:
    """By alias. Empty if one is no table of the folder, as its columns are then unknown."""
    named = {table.name: table for table in tables}
    clauses = [select.args.get("from_"), *(select.args.get("joins") or ())]
    parts = [clause.this for clause in clauses if clause]
    parts += [select.this] if isinstance(select, exp.Update) else []
    if not all(isinstance(part, exp.Table) and part.name.lower() in named for part in parts):
        return {}
    return {part.alias_or_name.lower(): named[part.name.lower()] for part in parts}


def _columns(node: exp.Expr, select: exp.Select) -> list[exp.Column]:
    found = node.find_all(exp.Column)
    return [c for c in found if c.parent_select is select and not c.is_star]


def _start_from_amounts(
    select: exp.Select, sources: dict[str, Table], known: Sequence[Link]
) -> None:
    """`sum(amount) FROM customers` is about the rows of the table that has the amounts."""
    (own, *others) = sources.values()
    sums = [each for each in select.find_all(exp.AggFunc) if each.parent_select is select]
    names = [{column.name.lower() for column in _columns(each, select)} for each in sums]
    if others or not names or any(each <= own.columns.keys() for each in names):
        return
    fitting = {
        link.table.name
        for link in known
        if link.other is own and all(each & link.table.columns.keys() for each in names)
    }
    if len(fitting) == 1:
        select.from_(fitting.pop(), copy=False)


def _join(
    select: exp.Select, sources: dict[str, Table], tables: Sequence[Table], known: Sequence[Link]
) -> None:
    written = dict(sources)
    for column in _columns(select, select):
        name, said = column.name.lower(), column.table.lower()
        if _is_known(column, select, written, tables):
            continue
        owners = [alias for alias, table in sources.items() if name in table.columns]
        if not owners and (route := _route_to(name, said, sources, known)):
            owners = [_follow(select, route, sources)]
        if len(owners) == 1:
            column.set("table", exp.to_identifier(owners[0]) if said else None)
    if len(sources) == len(written):
        return
    # The new tables must not take a name from the model's own, nor add to its `*`.
    for column in _columns(select, select):
        owners = [alias for alias, t in sources.items() if column.name.lower() in t.columns]
        if len(owners) > 1 and not column.table and not is_result(column, select):
            column.set("table", exp.to_identifier(owners[0]))
    for star in [each for each in select.expressions if isinstance(each, exp.Star)]:
        star.replace([exp.column(exp.Star(), alias) for alias in written])


def is_result(column: exp.Column, select: exp.Select) -> bool:
    """Whether it is the name that the query gave to one of its results."""
    own = column.find_ancestor(exp.Alias)
    given = (each.alias.lower() for each in select.expressions if each is not own)
    return not column.table and column.name.lower() in given


def _is_known(
    column: exp.Column, select: exp.Select, written: dict[str, Table], tables: Sequence[Table]
) -> bool:
    visible, outer = dict(written), select.parent_select
    while outer:
        visible, outer = sources_of(outer, tables) | visible, outer.parent_select
    said = column.table.lower()
    meant = (table for alias, table in visible.items() if said in ("", alias))
    return is_result(column, select) or any(column.name.lower() in t.columns for t in meant)


def _route_to(name: str, said: str, sources: dict[str, Table], known: Sequence[Link]) -> list[Link]:
    """Empty where two are equally near, as with a trip's origin and its destination."""
    found = [
        route
        for table in sources.values()
        for route in routes(table, known)
        if name in route[-1].other.columns
    ]
    found = [route for route in found if route[-1].other.name == said] or found
    nearest = [route for route in found if len(route) == min(map(len, found))]
    return nearest[0] if len(nearest) == 1 else []


def _follow(select: exp.Select, route: list[Link], sources: dict[str, Table]) -> str:
    """Adds the route's tables to the query and to `sources`, and gives the name of the last."""
    alias = next(alias for alias, table in sources.items() if table is route[0].table)
    for link in route:
        other = link.other.name
        condition = exp.column(link.column, alias).eq(exp.column(link.other_column, other))
        select.join(other, on=condition, join_type="left", copy=False)
        sources[alias := other] = link.other
    return alias
