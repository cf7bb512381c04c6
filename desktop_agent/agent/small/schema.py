"""The tables as `CREATE TABLE`, which is how a small model has seen data described."""

import re
from collections.abc import Iterator, Sequence
from datetime import date

from desktop_agent.agent.facts import literal, named_cells, summary
from desktop_agent.agent.small.joins import Link, links
from desktop_agent.agent.small.keys import label_of
from desktop_agent.agent.small.measures import asked_measures
from desktop_agent.agent.small.tables import Table, by_relevance, mentions
from desktop_agent.agent.tokens import estimate
from desktop_agent.checks.inputs.names import months_named
from desktop_agent_sandbox.protocol.tables import ColumnType

TYPES: dict[ColumnType, str] = {
    "integer": "INTEGER",
    "number": "DOUBLE",
    "date": "TIMESTAMP",
    "time": "TIME",
    "boolean": "BOOLEAN",
}
# Tried in turn until the text fits: how many values to list, and whether numbers get a range.
DETAIL = ((12, True), (12, False), (5, False), (0, False))
MOST_TABLES, MOST_COLUMNS = 30, 30


def schema(tables: Sequence[Table], request: str, tokens: int) -> str:
    """The same for every request, so that the model reads it once, unless it has to be cut."""
    if len(tables) > MOST_TABLES:
        tables = by_relevance(tables, request)[:MOST_TABLES]
    known = links(tables)

    def described(table: Table, detail: tuple[int, bool], names: Sequence[str] = ()) -> str:
        return _create(table, names or list(table.columns), known, *detail)

    for detail in DETAIL:
        if estimate(text := "\n".join(described(table, detail) for table in tables)) <= tokens:
            return text
    kept: list[str] = []
    for table in by_relevance(tables, request):
        names = sorted(table.columns, key=lambda name: not mentions(request, name))
        kept.append(described(table, DETAIL[-1], names[:MOST_COLUMNS]))
        if len(kept) > 1 and estimate("\n".join(kept)) > tokens:
            kept.pop()
    return "\n".join(kept)


def _create(
    table: Table, names: Sequence[str], known: Sequence[Link], values: int, ranges: bool
) -> str:
    origin = table.pattern or table.sources[0].path
    lines = [f"CREATE TABLE {table.name} ( -- {' '.join(origin.split())}"]
    references = {link.column: link for link in known if link.table is table}
    label = label_of(table)
    keys = {link.other_column for link in known if link.other is table and label} - {label}
    for name in names:
        column, contents = table.columns[name], table.contents.get(name)
        kind = "DATE" if table.holds_days(name) else TYPES.get(column.type, "TEXT")
        if link := references.get(name):
            lines.append(f"{name} {kind} REFERENCES {link.other.name}({link.other_column}),")
            continue
        if name in keys:
            # Shown the codes, a model guesses which of them stands for a name.
            lines.append(f"{name} {kind} PRIMARY KEY,")
            continue
        held = ""
        if contents and (ranges or column.type not in ("integer", "number")):
            held = summary(contents, values)
        if not held and table.server and contents and 0 < len(contents.values) <= values:
            # Those of its first rows. There may be others.
            held = f"such as {', '.join(map(literal, contents.values))}"
        if not held and values and column.type == "text" and column.examples:
            held = f"such as {literal(' '.join(column.examples[0].split()))}"
        if contents and contents.blanks and values:
            held = f"{held}, or NULL" if held else "may be NULL"
        lines.append(f"{name} {kind}," + (f" -- {held}" if held else ""))
    return "\n".join([*lines, ");"])


def hints(tables: Sequence[Table], request: str) -> str:
    """Where the data has what the request names, and how it is spelled there."""
    named = {table.name: table for table in tables}
    places: dict[str, list[tuple[str, str]]] = {}
    for name, match in named_cells(request, {t.name: t.holdings for t in tables}):
        # As the first word, "Export" or "Transfer" says what to do.
        if not re.match(rf"(?i){re.escape(match.value)} (?:the|all|every|my|our) ", request):
            places.setdefault(match.value, []).append((name, named[name].name_of(match.column)))
    cells = [_where(value, own, request) for value, own in places.items()]
    measures = asked_measures(request, tables)
    # Which of several is meant, only the model can tell.
    amounts = [f"{word}: {table.name}.{name}" for word, table, name in measures if not measures[1:]]
    found = [*amounts, *cells, *_months(tables, request)]
    return f"({', '.join(found)})" if found else ""


def _where(value: str, places: Sequence[tuple[str, str]], request: str) -> str:
    """Told of two columns that have a value, a model puts a condition on both."""

    def named(place: tuple[str, str]) -> tuple[int, bool]:
        table, column = place
        return len(column.split("_")) * mentions(request, column), mentions(request, table)

    likeliest = [place for place in places if named(place) == max(map(named, places))]
    if len(likeliest) == 1:
        return f"{'.'.join(likeliest[0])} = {literal(value)}"
    return f"{literal(value)} is a {' or '.join(dict.fromkeys(name for _, name in likeliest))}"


def _months(tables: Sequence[Table], request: str) -> Iterator[str]:
    """The year of each month that is named without one. A model would take this year."""
    if re.search(r"\b(?:19|20)\d\d\b", request):
        return
    spans = [
        (contents.low[:7], contents.high[:7])
        for table in tables
        for name, contents in table.contents.items()
        if table.columns[name].type == "date" and contents.low
    ]
    for month in sorted(months_named(request)):
        years = [
            [y for y in range(int(low[:4]), int(high[:4]) + 1) if low <= f"{y}-{month:02}" <= high]
            for low, high in spans
        ]
        # Dates over many years, such as those of birth, say nothing of which is meant.
        if len(meant := {each[0] for each in years if len(each) == 1}) == 1:
            yield f"{date(meant.pop(), month, 1):%B %Y}"
