"""For Python: the tables that a request is about, and the code that loads them."""

from collections.abc import Sequence

from msgspec import Struct

from desktop_agent.agent.small.tables import SOURCE, Table, by_relevance, mentions
from desktop_agent_sandbox.protocol.tables import Column
from desktop_agent_sandbox.protocol.text import counted, some_of

MOST_TABLES = 3
MOST_COLUMNS = 40
MOST_EXAMPLES = 8


class Preload(Struct, frozen=True):
    code: str = ""
    description: str = ""
    columns: tuple[str, ...] = ()


def preload(request: str, tables: Sequence[Table]) -> Preload:
    """The likeliest table, and each other that the request names, or names a new column of."""
    code, description, columns = list[str](), [], list[str]()
    for table in by_relevance(tables, request):
        own = [column for name, column in table.columns.items() if name != SOURCE]
        new = [table.name, *(column.name for column in own if column.name not in columns)]
        if not code or (len(code) < MOST_TABLES and any(mentions(request, n) for n in new)):
            name = f"df{len(code) + 1}" if code else "df"
            code.append(f"{name} = {_loading(table)}")
            description.append(_describe(name, table, own, request))
            columns += [column.name for column in own]
    return Preload("\n".join(code), "\n".join(description), tuple(columns))


def _loading(table: Table) -> str:
    def reading(files: str, sheet: str | int | None) -> str:
        return f"read_table({files})" if sheet is None else f"read_table({files}, sheet={sheet!r})"

    if server := table.server:
        return (
            f"read_sql({server.select([*table.columns], as_plain=False)!r}, {server.connection!r})"
        )
    first, *others = table.sources
    if not others:
        return reading(repr(first.path), first.sheet)
    if all(other.sheet == first.sheet for other in others):
        return reading(repr(table.pattern or [each.path for each in table.sources]), first.sheet)
    parts = ", ".join(reading(repr(source.path), source.sheet) for source in table.sources)
    return f"pd.concat([{parts}], ignore_index=True)"


def _describe(name: str, table: Table, own: list[Column], request: str) -> str:
    columns = sorted(own, key=lambda column: not mentions(request, column.name))
    shown = set(columns[:MOST_COLUMNS])
    listed = [repr(column.name) for column in own if column in shown]
    more = f" and {len(columns) - len(listed):,} more" if len(columns) > len(listed) else ""
    paths = {source.path for source in table.sources}
    origin = min(paths) if len(paths) == 1 else f"all {counted(len(paths), 'file')}"
    lines = [f"`{name}` holds {origin}. Its columns are {', '.join(listed)}{more}."]
    wanted = [column for column in columns if mentions(request, column.name)] or columns
    told = [_kind(column) for column in wanted if column.type not in ("integer", "number")]
    return " ".join(lines + told[:MOST_EXAMPLES])


def _kind(column: Column) -> str:
    if column.type == "date":
        return f"{column.name!r} is datetime."
    examples = some_of([repr(example) for example in column.examples[:3]])
    return f"{column.name!r} is {column.type}" + (f", such as {examples}." if examples else ".")
