"""A connection's tables on the short path. The model's DuckDB SQL is translated for them."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import sqlglot
from msgspec.structs import replace
from sqlglot import exp
from sqlglot.optimizer.annotate_types import annotate_types
from sqlglot.optimizer.qualify import qualify

from desktop_agent.agent import catalogs
from desktop_agent.agent.privacy import Gate
from desktop_agent.agent.small.dialect import parsed
from desktop_agent.agent.small.schema import TYPES
from desktop_agent.agent.small.tables import Server, Source, Table, distinct, with_tables
from desktop_agent.connections.addresses import kind_of
from desktop_agent.connections.connector.orders import RemoteTable
from desktop_agent.problems import Problem
from desktop_agent.settings import Connection
from desktop_agent.tools.context import RunContext
from desktop_agent_sandbox.protocol.jobs import SurveyResult
from desktop_agent_sandbox.protocol.queries import Query
from desktop_agent_sandbox.protocol.tables import Column, ColumnType, Contents, TableInfo

MOST_TABLES, SAMPLE_ROWS, SAMPLE_SECONDS, SAMPLE_BYTES = 12, 5_000, 5.0, 20_000_000
DATE_NAMES = {"monthname": "%B", "dayname": "%A"}
KINDS: dict[str, ColumnType] = {
    r"bool": "boolean",
    r"(tiny|small|medium|big|u)?int(eger|\d*)\b": "integer",
    r"num|dec|float|double|real|money|bignum": "number",
    r"date|timestamp|smalldate": "date",
    r"time\b": "time",
}


def with_remote(run: RunContext, request: str, files: Sequence[Table]) -> list[Table]:
    """The folder's tables, and the likeliest of each connection's."""
    found = [
        (connection, table)
        for connection in run.connections.connections
        for table in _likeliest(catalogs.tables_of(run, connection), request)
    ]
    # A file in storage is known by its name alone.
    own = [re.sub(r".*/|\.\w+$", "", t.name) if "://" in t.written else t.name for _, t in found]
    names = distinct([*(table.name for table in files), *own])[len(files) :]
    return [*files, *(_table(run, name, *each) for name, each in zip(names, found, strict=True))]


def step_for(query: str, tables: Sequence[Table]) -> str:
    """A query on one connection alone goes to its server. Any other is DuckDB's to run."""
    if not any(table.server for table in tables) or not (tree := parsed(query)):
        return with_tables(query, tables)
    named = {table.name: table for table in tables}
    used = [named.get(each.name.lower()) for each in _read_by(tree)]
    servers = {table and table.server and table.server.connection for table in used}
    if len(servers) != 1 or not (used[0] and (server := used[0].server)):
        return with_tables(query, tables)
    written = _for_server(tree, named, server.dialect).sql(
        server.dialect, pretty=True, unsupported_level=sqlglot.ErrorLevel.IGNORE
    )
    return f"-- connection: {server.connection}\n{written}"


def _read_by(tree: exp.Expr) -> Iterator[exp.Table]:
    own = {each.alias.lower() for each in tree.find_all(exp.CTE)}
    return (each for each in list(tree.find_all(exp.Table)) if each.name.lower() not in own)


def _for_server(tree: exp.Expr, named: dict[str, Table], dialect: str) -> exp.Expr:
    for column in tree.selects if isinstance(tree, exp.Query) else ():
        if not isinstance(column, exp.Alias | exp.Column | exp.Star):
            # Servers each name such a column in their own way.
            label = "count" if isinstance(column, exp.Count) else column.sql("duckdb").lower()
            column.replace(exp.alias_(column.copy(), label[:60], quoted=True))
    for node in reversed(list(tree.find_all(exp.Func, exp.Filter, exp.Group))):
        node.replace(_portable(node))
    types: dict[str, object] = {
        name: {own: TYPES.get(column.type, "TEXT") for own, column in table.columns.items()}
        for name, table in named.items()
    }
    # If it cannot be made out, the server says what is wrong.
    with suppress(sqlglot.errors.SqlglotError):
        # Only DuckDB takes an alias anywhere, and a function's spelling can depend on a type.
        whole = qualify(tree.copy(), "duckdb", schema=types, quote_identifiers=False)
        tree = annotate_types(whole, schema=types, dialect="duckdb")
    for source in _read_by(tree):
        table = named[source.name.lower()]
        assert table.server
        alias = exp.TableAlias(this=exp.to_identifier(source.alias_or_name))
        if any(name != own.strip('"`[]') for name, own in table.server.columns.items()):
            renaming = sqlglot.parse_one(table.server.select(list(table.columns)), dialect)
            source.replace(exp.Subquery(this=renaming, alias=alias))
        else:
            real = exp.to_table(table.server.table, dialect=dialect)
            real.set("alias", None if real.name == alias.name else alias)
            source.replace(real)
    # A plain name is one that DuckDB takes, and may be a reserved word elsewhere.
    servers = (table.server for table in named.values() if table.server)
    quoted = {name for each in servers for name, own in each.columns.items() if own[0] in '"`['}
    for name in tree.find_all(exp.Identifier):
        if name.name in quoted:
            name.set("quoted", True)
    return tree


def _portable(node: exp.Expr) -> exp.Expr:
    """What sqlglot would pass on in DuckDB's words, though many servers lack them."""
    name = node.name.lower() if isinstance(node, exp.Anonymous) else node.key
    first = node.this if not isinstance(node, exp.Anonymous) else next(iter(node.expressions), None)
    if isinstance(node, exp.Group) and node.args.get("all") and node.parent_select:
        plain = [s for s in node.parent_select.selects if not s.find(exp.AggFunc, exp.Window)]
        return exp.Group(expressions=[each.unalias().copy() for each in plain])
    if isinstance(node, exp.Filter) and isinstance(first, exp.Count | exp.Sum | exp.Avg):
        if isinstance(first.this, exp.Distinct):
            return node
        value = first.this if first.this and not first.this.is_star else exp.convert(1)
        return type(first)(this=exp.case().when(node.expression.this, value))
    if first and name == "countif":
        return exp.Count(this=exp.case().when(first, exp.convert(1)))
    if first and name == "quarter":
        return exp.Extract(this=exp.var("QUARTER"), expression=first)
    if first and name in DATE_NAMES:
        return exp.TimeToStr(this=first, format=exp.Literal.string(DATE_NAMES[name]))
    return node


def _likeliest(tables: Sequence[RemoteTable], request: str) -> list[RemoteTable]:
    """In their own order, so that the description stays the same from one request to the next."""
    usable = [table for table in tables if table.columns]
    kept = {table.written for _, table in catalogs.by_relevance(usable, request)[:MOST_TABLES]}
    return [table for table in usable if table.written in kept]


def _table(run: RunContext, name: str, connection: Connection, table: RemoteTable) -> Table:
    kind = kind_of(connection.url)
    own = dict(zip(distinct([c.name for c in table.columns]), table.columns, strict=True))
    columns = {key: Column(column.name, _type(column.type)) for key, column in own.items()}
    if not kind.dialect:
        info = TableInfo(None, table.rows, tuple(columns.values()))
        return Table(name, (Source(table.written, None, info),), columns, {})
    server = Server(
        connection.name,
        kind.dialect,
        table.written,
        {key: column.written for key, column in own.items()},
        {key: column.refers_to for key, column in own.items() if column.refers_to},
    )
    # A hosted warehouse may bill a sample as a read of the whole table.
    may_sample = Gate(run.settings).shows_values and not kind.is_hosted
    sample = _sample(run, server, name) if may_sample else None
    is_whole = sample is not None and (sample.rows or 0) < SAMPLE_ROWS
    contents = {}
    for column in sample.columns if sample else ():
        if column.name in columns:
            columns[column.name] = replace(columns[column.name], examples=column.examples)
    for held in (each for each in (sample.contents if sample else ()) if each.column in columns):
        contents[held.column] = replace(
            held if is_whole else _partial(held), column=own[held.column].name
        )
    rows = sample.rows if sample and is_whole else table.rows
    source = Source(
        f"{connection.name}: {table.name}", None, TableInfo(None, rows, tuple(columns.values()))
    )
    return Table(name, (source,), columns, contents, server=server)


def _type(written: str) -> ColumnType:
    return next((kind for sign, kind in KINDS.items() if re.match(sign, written.lower())), "text")


def _sample(run: RunContext, server: Server, name: str) -> TableInfo | None:
    """The first rows, by which the model learns how values are spelt. It can do without them."""
    query = sqlglot.parse_one(server.select(list(server.columns)), server.dialect)
    assert isinstance(query, exp.Query)
    request = Query(server.connection, query.limit(SAMPLE_ROWS).sql(server.dialect))
    limits = replace(run.connections.limits, seconds=SAMPLE_SECONDS, size=SAMPLE_BYTES)
    with suppress(Problem, OSError), tempfile.TemporaryDirectory() as folder:
        result = run.connections.fetch(request, Path(folder), limits)
        job = SurveyResult(Path(folder, result.files[""]).read_bytes(), name)
        return next(iter(run.sandbox.ask(job, run.timeout, run.cancel).tables), None)
    return None


def _partial(held: Contents) -> Contents:
    """The other rows may hold any other value."""
    return Contents(held.column, held.distinct + 1, 0, () if held.low else held.values)
