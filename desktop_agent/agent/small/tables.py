"""The folder as a database: files of one shape are one table, and every name is a plain word."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import takewhile
from typing import NamedTuple

from msgspec import Struct
from sqlglot import exp

from desktop_agent.agent.facts import Holdings, literal
from desktop_agent.agent.privacy import FolderView
from desktop_agent.checks.cells import merged, plain
from desktop_agent.checks.inputs.names import VERSION_WORDS, stem, words
from desktop_agent_sandbox.protocol.tables import Column, Contents, TableInfo

# The column that tells a stack's files or sheets apart.
SOURCE = "source_name"
NUMBERS = ("integer", "number")
# The words that DuckDB takes for no name.
_RESERVED = (
    "all analyse analyze and anti any array as asc asof asymmetric at authorization binary both by "
    "case cast check collate collation column concurrently constraint create cross default "
    "deferrable desc describe distinct do else end except false fetch for foreign freeze from full "
    "glob group having ilike in initially inner intersect into is isnull join lambda lateral "
    "leading left like limit natural not notnull null offset on only or order outer overlaps pivot "
    "placing positional primary qualify references returning right select semi show similar some "
    "summarize symmetric table tablesample then to trailing true union unique unpack unpivot using "
    "variadic verbose when where window with"
)
RESERVED = frozenset(_RESERVED.split())


class Source(NamedTuple):
    """One table of one file."""

    path: str
    # None where the file holds no other. A number where the names of sheets are private.
    sheet: str | int | None
    info: TableInfo


class Server(NamedTuple):
    """Where a connection has a table, in names as its own SQL writes them."""

    connection: str
    dialect: str
    table: str
    # Both by plain name. A key refers to a table and a column.
    columns: Mapping[str, str]
    keys: Mapping[str, tuple[str, ...]]

    def select(self, names: Sequence[str], as_plain: bool = True) -> str:
        def column(name: str) -> str:
            alias = exp.to_identifier(name, quoted=True).sql(self.dialect)
            own = self.columns[name]
            return f"{own} AS {alias}" if as_plain and own not in (name, alias) else own

        return f"SELECT {', '.join(map(column, names))} FROM {self.table}"


class Table(Struct, frozen=True):
    name: str
    sources: tuple[Source, ...]
    # Both by plain name.
    columns: Mapping[str, Column]
    contents: Mapping[str, Contents]
    # Finds these files and no other, so that a saved script takes next month's too.
    pattern: str = ""
    server: Server | None = None

    @property
    def rows(self) -> int | None:
        counts = [source.info.rows for source in self.sources]
        return None if None in counts else sum(filter(None, counts))

    @property
    def holdings(self) -> Holdings:
        return Holdings(self.rows, self.contents)

    @property
    def dates(self) -> list[str]:
        return [name for name, column in self.columns.items() if column.type == "date"]

    def name_of(self, column: str) -> str:
        """The plain name of what the file calls `column`."""
        return next(name for name, each in self.contents.items() if each.column == column)

    def holds_days(self, name: str) -> bool:
        """Whether a column holds dates, none of which has a time."""
        contents = self.contents.get(name)
        is_date = self.columns[name].type == "date"
        return bool(
            is_date and contents and contents.low and ":" not in contents.low + contents.high
        )


def tables_in(view: FolderView, request: str) -> list[Table]:
    """A file that a step made repeats its sources. It counts only if the request names it."""
    shapes: dict[object, list[Source]] = {}
    for path, info in sorted(view.profiles.items()):
        if path in view.made and posixpath.basename(path).casefold() not in request.casefold():
            continue
        for at, table in enumerate(info.tables):
            own = frozenset(column.name.casefold() for column in table.columns)
            if table.rows != 0 and not any(c.name.startswith("<column") for c in table.columns):
                sheet = (table.sheet or at) if len(info.tables) > 1 else None
                shape = own, path if path in view.made else ""
                shapes.setdefault(shape, []).append(Source(path, sheet, table))
    stacks = [stack for sources in shapes.values() for stack in _stacks(sources)]
    # Those that a request brings in come last, so that the description begins the same.
    stacks.sort(key=lambda stack: stack[0].path in view.made)
    # No pattern may take in an output, even one whose name is kept from the model.
    paths = {*(file.path for file in view.listing.files), *view.made}
    names = [plain(_name(stack)) for stack in stacks]
    # A year or a version in a name is slow to write, in every query.
    short = [re.sub(r"(_v?\d+)+$", "", name) for name in names]
    names = distinct([s if short.count(s) == 1 else n for s, n in zip(short, names, strict=True)])
    return [_table(name, stack, paths) for name, stack in zip(names, stacks, strict=True)]


def _label(source: Source) -> str:
    return f"{stem(source.path)} {source.sheet if isinstance(source.sheet, str) else ''}"


def _text_words(source: Source) -> list[str]:
    return [word for word in words(_label(source)) if isinstance(word, str)]


def _stacks(sources: list[Source]) -> Iterator[list[Source]]:
    """A copy or an old version is no further part, and nor is one of two with unlike names."""
    shared = set.intersection(*(set(_text_words(source)) for source in sources))

    def is_version(source: Source) -> bool:
        marks = VERSION_WORDS.intersection(_text_words(source)) - shared - {"final", "new", "of"}
        return bool(marks or re.search(r"\(\d\)\.\w+$", source.path))

    parts = [source for source in sources if not is_version(source)]
    if len(parts) == 2 and not shared and any(map(_text_words, parts)):
        parts = []
    if parts:
        yield parts
    yield from ([source] for source in sources if source not in parts)


def _name(stack: list[Source]) -> str:
    first = stack[0]
    if len(stack) == 1:
        is_telling = isinstance(first.sheet, str) and not re.search(r"\d\)?$", first.sheet)
        return str(first.sheet) if is_telling else posixpath.basename(_label(first))
    shared = [word for word in _text_words(first) if all(word in _text_words(s) for s in stack)]
    # The Q of Q1 and Q2 is no word.
    return " ".join(word for word in dict.fromkeys(shared) if len(word) > 1) or "data"


def distinct(names: Sequence[str]) -> list[str]:
    """As plain names that need no quotes."""
    found: list[str] = []
    for name in (plain(name) or "unnamed" for name in names):
        name = f"_{name}" if name[0].isdigit() else f"{name}_" if name in RESERVED else name
        choices = (name, *(f"{name}_{number}" for number in range(2, len(found) + 3)))
        found.append(next(choice for choice in choices if choice not in found))
    return found


def _table(name: str, stack: list[Source], paths: Collection[str]) -> Table:
    own = stack[0].info.columns
    columns = dict(zip(distinct([column.name for column in own]), own, strict=True))
    held = merged([source.info for source in stack])
    contents = {key: held[plain(c.name)] for key, c in columns.items() if plain(c.name) in held}
    # Files that are named for their periods add nothing to a column of dates.
    by_period = len({tuple(_text_words(source)) for source in stack}) == 1
    has_dates = any(column.type == "date" for column in own)
    if len(stack) > 1 and SOURCE not in columns and not (by_period and has_dates):
        labels = tuple(_source_name(source, stack) for source in stack)
        columns[SOURCE] = Column(SOURCE, "text")
        contents[SOURCE] = Contents(SOURCE, len(labels), 0, labels)
    return Table(name, tuple(stack), columns, contents, _pattern(stack, paths))


def _source_name(source: Source, stack: Sequence[Source]) -> str:
    if len({each.sheet for each in stack}) == 1:
        return source.path
    one_file = len({each.path for each in stack}) == 1
    return str(source.sheet) if one_file else f"{source.path} {source.sheet}"


def _pattern(stack: list[Source], paths: Collection[str]) -> str:
    own = [source.path for source in stack]
    if len(own) == 1 or len({source.sheet for source in stack}) > 1:
        return ""
    shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*own, strict=False))
    start = "".join(letters[0] for letters in shared)
    suffixes = {posixpath.splitext(path)[1] for path in own}
    end = suffixes.pop() if len(suffixes) == 1 else ""
    patterns = (f"{each}*{end}" for each in (re.split(r"\d[^/]*$", start)[0], start))
    return next((pattern for pattern in patterns if matching(pattern, paths) == sorted(own)), "")


def matching(pattern: str, paths: Collection[str]) -> list[str]:
    """As `glob` would find them."""
    depth = pattern.count("/")
    return sorted(p for p in paths if p.count("/") == depth and fnmatchcase(p, pattern))


def named_in(query: str, tables: Sequence[Table]) -> list[Table]:
    """The tables that a query reads."""
    read = re.findall(r'(?i)(?:\bfrom|\bjoin|,)\s*"?(\w+)', _without_texts(query))
    return [table for table in tables if table.name in map(str.lower, read)]


def with_tables(query: str, tables: Sequence[Table]) -> str:
    """A query that stands alone, as it first says where each of its tables comes from."""
    code = _without_texts(query).lower()
    used = set(re.findall(r"\w+", code))
    takes_all = bool(re.search(r"(select|distinct|[,.])\s*\*", code))
    parts = []
    for table in named_in(query, tables):
        names = [name for name in table.columns if name in used or (takes_all and name != SOURCE)]
        if "join" in used and not table.server:
            # Without it, unlike rows would look like copies to the check of joins.
            telling = sorted(table.contents, key=lambda name: -table.contents[name].distinct)[:1]
            names += [name for name in telling if name not in names and name != SOURCE]
        parts.append(f"{table.name} AS (\n  {reading(table, names or [*table.columns][:1])}\n)")
    if not parts:
        return query
    if own := re.match(r"(?i)with\s+(recursive\s+)?", query):
        return f"{own[0]}{', '.join(parts)},\n{query[own.end() :]}"
    return f"WITH {', '.join(parts)}\n{query}"


def reading(table: Table, names: Sequence[str], as_decimals: Collection[str] = ()) -> str:
    """The query that gives these columns of a table under their plain names."""
    if server := table.server:
        return f"FROM read_sql({literal(server.select(names))}, {literal(server.connection)})"

    def select(source_name: str, files: str, sheet: str | int | None) -> str:
        def column(name: str) -> str:
            own = quoted(table.columns[name].name)
            if name == SOURCE and len(table.sources) > 1:
                own = source_name
            elif table.holds_days(name) or name in as_decimals:
                own += "::DATE" if table.holds_days(name) else "::DOUBLE"
            return name if own == quoted(name) else f"{own} AS {name}"

        chosen = "" if sheet is None else f", sheet = {_constant(sheet)}"
        return f"SELECT {', '.join(map(column, names))}\n  FROM read_table({files}{chosen})"

    first, *others = sources = table.sources
    if any(other.sheet != first.sheet for other in others):
        return "\n  UNION ALL\n  ".join(
            select(literal(_source_name(each, sources)), literal(each.path), each.sheet)
            for each in sources
        )
    files = literal(table.pattern or first.path)
    if others and not table.pattern:
        files = f"[{', '.join(literal(source.path) for source in sources)}]"
    return select("filename", files, first.sheet)


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _constant(sheet: str | int) -> str:
    return literal(sheet) if isinstance(sheet, str) else str(sheet)


def _without_texts(query: str) -> str:
    return re.sub(r"'(?:[^']|'')*'", "''", query)


def mentions(request: str, name: str) -> bool:
    return bool(mention(request, name))


def mention(request: str, name: str) -> str:
    """The name as the request writes it, or nothing."""
    parts = re.findall(r"[^\W_]+", name)
    pattern = r"(?<![^\W_])" + r"[\W_]*".join(map(re.escape, parts)) + r"s?(?![^\W_])"
    return found[0] if parts and (found := re.search(pattern, request, re.I)) else ""


def by_relevance(tables: Sequence[Table], request: str) -> list[Table]:
    def relevance(table: Table) -> tuple[bool, bool, int, int]:
        files = any(mentions(request, posixpath.basename(each.path)) for each in table.sources)
        columns = sum(mentions(request, column.name) for column in table.columns.values())
        return files, mentions(request, table.name), columns, table.rows or 0

    return sorted(tables, key=relevance, reverse=True)
