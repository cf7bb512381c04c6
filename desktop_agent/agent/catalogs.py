"""The tables of a task's connections, described for the model within a budget."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from desktop_agent.agent.privacy import Gate
from desktop_agent.agent.prompts import prompt
from desktop_agent.agent.tokens import estimate
from desktop_agent.connections.addresses import kind_of
from desktop_agent.connections.connector.orders import RemoteColumn, RemoteTable
from desktop_agent.events import StepResult
from desktop_agent.problems import Problem
from desktop_agent.settings import Connection
from desktop_agent.tools.context import RunContext
from desktop_agent.tools.tool import Tool, Toolbox, Use
from desktop_agent_sandbox.protocol.text import counted, some_of

FOLDER_SHARE, DETAIL_SHARE = 0.4, 0.8
MOST_COLUMNS, LONGEST_COMMENT, SEARCH_TOKENS = 60, 140, 2000
# How much a word counts for in a table's name, beside one in a column's name or in a comment.
NAME_WEIGHT = 4


def with_connections(
    folder: Callable[[int], str], run: RunContext, request: str, tokens: int
) -> str:
    """The overview of a run. `folder` describes the files within so many tokens."""
    if not (connections := run.connections.connections):
        return folder(tokens)
    databases = [each.name for each in connections if kind_of(each.url).dialect]
    rows = f"{run.connections.limits.rows:,}"
    usage = [
        prompt("connections"),
        *(prompt("connections_sql", name=name, rows=rows) for name in databases[:1]),
        *[prompt("connections_s3")] * (len(databases) < len(connections)),
    ]
    parts = [folder(int(tokens * FOLDER_SHARE)), "\n".join(usage)]
    each_gets = (tokens - estimate("\n\n".join(parts))) // len(connections)
    return "\n\n".join([*parts, *(_describe(run, c, request, each_gets) for c in connections)])


def tables_of(run: RunContext, connection: Connection) -> Sequence[RemoteTable]:
    """As much as a model may be told. A comment, or a type such as ENUM('a'), can hold values."""
    tables = run.connections.catalog(connection).tables
    if Gate(run.settings).shows_values:
        return tables

    def bare(column: RemoteColumn) -> RemoteColumn:
        return replace(column, comment="", type=re.split(r"\(\s*['\"]|<", column.type)[0])

    return [replace(t, comment="", columns=tuple(map(bare, t.columns))) for t in tables]


def by_relevance(tables: Sequence[RemoteTable], request: str) -> list[tuple[float, RemoteTable]]:
    """Each with its score, which is 0 if neither it nor a table that refers to it fits a word."""
    wanted, known = _stems(request), dict[str, frozenset[str]]()

    def found(texts: Iterable[str]) -> set[str]:
        hits: set[str] = set()
        for text in texts:
            if text not in known:
                known[text] = _stems(text) & wanted
            hits |= known[text]
        return hits

    named = [found([table.written]) for table in tables]
    inside = [
        found([t.comment, *(x for c in t.columns for x in (c.name, c.comment))]) for t in tables
    ]
    spread = Counter(word for one, other in zip(named, inside, strict=True) for word in one | other)

    def weight(words: set[str]) -> float:
        return sum(math.log(1 + len(tables) / spread[word]) for word in words)

    scores = {
        table.written: NAME_WEIGHT
        * weight(name)
        * len(name)
        / len(_stems(table.name) | name or "-")
        + weight(rest)
        for table, name, rest in zip(tables, named, inside, strict=True)
    }
    own = dict(scores)
    for table in tables:
        for other in (column.refers_to[0] for column in table.columns if column.refers_to):
            scores[other] = max(scores.get(other, 0), own[table.written] / 2)
    ranked = ((scores[table.written], table) for table in tables)
    return sorted(ranked, key=lambda pair: (-pair[0], -(pair[1].rows or 0)))


def _stems(text: str) -> frozenset[str]:
    words = re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold())
    return frozenset(re.sub(r"(?<=...)(ies|e?s|[ey])$", "", word) for word in words)


def _describe(run: RunContext, connection: Connection, request: str, tokens: int) -> str:
    kind, catalog = kind_of(connection.url), run.connections.catalog(connection)
    noun = "table" if kind.dialect else "file"
    count = f"{'over ' * catalog.is_cut}{counted(len(catalog.tables), noun)}"
    heading = f'Connection "{connection.name}": {kind.title}, with {count}.'
    ranked = [table for _, table in by_relevance(tables_of(run, connection), request)]
    return f"{heading}\n{_listing(ranked, request, tokens - estimate(heading))}".strip()


def _listing(tables: Sequence[RemoteTable], request: str, tokens: int) -> str:
    """The first with their columns, then some by name alone."""
    rest = f"Not described here, so use {TABLE_SEARCH.name}: "
    lines, room = list[str](), tokens - estimate(f"{rest} and 100,000 more")
    for table in tables:
        tried = (_table(table, request, most) for most in (MOST_COLUMNS * 5, MOST_COLUMNS, 12))
        spare = tokens * (1 - DETAIL_SHARE) * (len(lines) < len(tables) - 1)
        # One wide table must leave room for those that it joins.
        most = (room - spare) / (1 if len(tables) == 1 else 2)
        fitting = [line for line in tried if estimate(line) < room - spare]
        if not fitting:
            break
        lines.append(next((line for line in fitting if estimate(line) < most), fitting[-1]))
        room -= estimate(lines[-1]) + 1
    names, named = [table.written for table in tables[len(lines) :]], 0
    while named < len(names) and (room := room - estimate(names[named]) - 1) > 0:
        named += 1
    return "\n".join([*lines, *[rest + some_of(names, named)] * bool(names)])


def _table(table: RemoteTable, request: str, most: int) -> str:
    columns, wanted = list(table.columns), _stems(request)
    if len(columns) > most:
        columns.sort(key=lambda c: not (c.is_key or c.refers_to or _stems(c.name) & wanted))
    size = f" (about {counted(table.rows, 'row')})" if table.rows else ""
    listed = some_of([_column(column) for column in columns], most)
    return f"{table.written}{size}{_comment(table.comment)}{': ' * bool(listed)}{listed}"


def _column(column: RemoteColumn) -> str:
    refers = f" -> {'.'.join(column.refers_to)}" if column.refers_to else ""
    key = " primary key" * column.is_key
    return f"{column.written} {column.type}{key}{refers}{_comment(column.comment)}"


def _comment(text: str) -> str:
    return f" /* {' '.join(text.split())[:LONGEST_COMMENT]} */" if text.strip() else ""


def _search(use: Use) -> StepResult:
    words, run, parts = use.arguments["words"], use.run, []
    for connection in run.connections.connections:
        try:
            tables = tables_of(run, connection)
        except Problem as problem:
            return StepResult("error", notice=Gate(run.settings).text(str(problem), "It failed."))
        exact = [
            t
            for t in tables
            if words.strip().casefold() in (t.name.casefold(), t.written.casefold())
        ]
        found = exact or [table for score, table in by_relevance(tables, words) if score]
        listing = _listing(found, words, SEARCH_TOKENS // len(run.connections.connections))
        parts.append(f'Connection "{connection.name}":\n{listing or "Nothing fits those words."}')
    return StepResult("ok", value="\n\n".join(parts))


# As talk, it is told whole in structure mode, and is no part of a script.
TABLE_SEARCH = Tool(
    "find_tables",
    "Describe the connections' tables whose names, columns or comments fit some words.",
    {"type": "object", "properties": {"words": {"type": "string"}}, "required": ["words"]},
    _search,
    role="talk",
)


def with_table_search(toolbox: Toolbox, run: RunContext) -> Toolbox:
    is_useful = run.connections.connections and any(tool.fences for tool in toolbox.tools)
    return replace(toolbox, tools=(*toolbox.tools, TABLE_SEARCH)) if is_useful else toolbox
