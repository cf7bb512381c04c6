"""What every driver does, and what those of databases share."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import pyarrow as pa
from sqlglot import Dialect, exp

from desktop_agent.connections.connector.orders import (
    Catalog,
    Limits,
    RemoteColumn,
    RemoteTable,
    Result,
    Target,
)
from desktop_agent.connections.connector.results import write_stream
from desktop_agent.connections.connector.statements import Statement, checked
from desktop_agent_sandbox.protocol.queries import DECIMAL_TEXT, Query

CONNECT_SECONDS = 15
# The app stops a query at its limit. The server's own limit is for when the app has died.
SPARE_SECONDS = 5
BATCH_ROWS = 10_000
MOST_COLUMNS = 500_000
APPLICATION = "Desktop Agent"
RESULT_FILE = "result.arrows"


class Driver:
    """One session with a server. Each order gets a new one, so that none can affect the next."""

    def __init__(self, target: Target, password: str, limits: Limits) -> None:
        self.target = target
        self.password = password
        self.limits = limits
        self.seconds = round(limits.seconds) + SPARE_SECONDS

    def connect(self) -> None:
        """Log in, and make the session read-only as far as the server can."""
        raise NotImplementedError

    def fetch(self, request: Any, folder: Path) -> Result:
        raise NotImplementedError

    def catalog(self) -> Catalog:
        raise NotImplementedError

    def can_write(self) -> bool | None:
        """None where the server does not say."""
        return None

    def cancel(self) -> None:
        """End on the server whatever is running. Another thread calls this, again and again."""

    def close(self) -> None:
        """Nothing is ever committed."""


class Database(Driver):
    # sqlglot's name for it.
    DIALECT: ClassVar[str]
    # A name that needs no quotes.
    PLAIN_NAME: ClassVar[str] = r"[A-Za-z_][A-Za-z0-9_]*"
    # Each of these queries gives, in order:
    # the schema that needs no naming;
    HOME: ClassVar[str]
    # schema, table, column, type, comment;
    COLUMNS: ClassVar[str]
    # schema, table, rows, comment;
    TABLES: ClassVar[str] = ""
    # schema, table, column, and the three that it refers to, which are null for a primary key;
    KEYS: ClassVar[str] = ""
    # a row, if the account could change anything.
    WRITES: ClassVar[str] = ""

    def select(self, statement: Statement) -> Iterator[pa.RecordBatch]:
        """At least one batch, which may be empty."""
        raise NotImplementedError

    def fetch(self, request: Query, folder: Path) -> Result:
        query = checked(request.text, request.params, self.DIALECT)
        batches = self.select(query.statement)
        rows, size, columns = write_stream(batches, folder / RESULT_FILE, self.limits)
        return Result({"": RESULT_FILE}, rows, size, columns, query.tables, query.is_sample(rows))

    def rows(self, query: str) -> Iterator[tuple[Any, ...]]:
        """Of one of the driver's own queries."""
        for batch in self.select(Statement([query], [])) if query else ():
            yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)

    def can_write(self) -> bool | None:
        return bool(list(self.rows(self.WRITES))) if self.WRITES else None

    def catalog(self) -> Catalog:
        [(home,)] = self.rows(self.HOME)
        quoted = cache(self._quoted)

        def written(schema: str, table: str) -> str:
            return quoted(table) if schema == home else f"{quoted(schema)}.{quoted(table)}"

        found = list(self.rows(f"{self.COLUMNS} {self.first_rows(MOST_COLUMNS)}"))
        facts, keys = list[tuple[Any, ...]](), list[tuple[Any, ...]]()
        # Servers differ in how much of this an account may see, and a task can do without it.
        with suppress(Exception):
            facts += self.rows(self.TABLES)
            keys += self.rows(self.KEYS)
        about = {(schema, table): (rows, comment) for schema, table, rows, comment in facts}
        primary = {key[:3] for key in keys if not key[4]}
        foreign = {key[:3]: (written(*key[3:5]), quoted(key[5])) for key in keys if key[4]}
        columns: dict[tuple[str, str], list[RemoteColumn]] = defaultdict(list)
        for schema, table, name, kind, comment in found:
            place = schema, table, name
            columns[schema, table].append(
                RemoteColumn(
                    name,
                    quoted(name),
                    kind,
                    comment or "",
                    place in primary,
                    foreign.get(place, ()),
                )
            )
        tables = []
        for (schema, table), own in columns.items():
            rows, comment = about.get((schema, table), (None, ""))
            known = int(rows) if rows is not None and int(rows) > 0 else None
            tables.append(
                RemoteTable(table, written(schema, table), tuple(own), known, comment or "")
            )
        return Catalog(tuple(tables), len(found) == MOST_COLUMNS)

    def first_rows(self, count: int) -> str:
        """The clause that follows ORDER BY."""
        return f"LIMIT {count}"

    def _quoted(self, name: str) -> str:
        keywords = Dialect.get_or_raise(self.DIALECT).tokenizer_class.KEYWORDS
        is_plain = re.fullmatch(self.PLAIN_NAME, name) and not (
            name.upper() in keywords or name.lower() in ("user", "group", "order", "check", "to")
        )
        return name if is_plain else exp.to_identifier(name, quoted=True).sql(self.DIALECT)


def decimal_text(name: str) -> pa.Field:
    return pa.field(name, pa.string(), metadata=DECIMAL_TEXT)


def empty_batch(schema: pa.Schema) -> pa.RecordBatch:
    return pa.record_batch([pa.nulls(0, kind) for kind in schema.types], schema=schema)


def batches_of(
    cursor: Any, fields: Sequence[pa.Field], arrays: Sequence[Callable[[Sequence[Any]], pa.Array]]
) -> Iterator[pa.RecordBatch]:
    """For a driver that gives rows. `arrays` make each column of its values."""
    schema = pa.schema(fields)
    yield empty_batch(schema)
    while rows := cursor.fetchmany(BATCH_ROWS):
        columns = zip(arrays, zip(*rows, strict=True), strict=True)
        yield pa.record_batch([array(values) for array, values in columns], schema=schema)
