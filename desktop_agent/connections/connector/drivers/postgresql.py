"""PostgreSQL, through ADBC, which makes Arrow of the server's binary COPY."""

from collections.abc import Iterator
from contextlib import ExitStack
from datetime import date, datetime
from decimal import Decimal
from typing import Any
from urllib.parse import quote, urlencode

import adbc_driver_postgresql
import pyarrow as pa
from adbc_driver_manager import AdbcConnection, AdbcStatement

from desktop_agent.connections.connector.driver import (
    APPLICATION,
    BATCH_ROWS,
    CONNECT_SECONDS,
    Database,
    decimal_text,
    empty_batch,
)
from desktop_agent.connections.connector.statements import Statement

BATCH_BYTES = 2 << 20
MODES = {"verify": "verify-full", "encrypt": "require", "off": "prefer"}
TYPES = {bool: "boolean", int: "bigint", float: "numeric", Decimal: "numeric", date: "date"}
# The driver gives these as it should. Any other type is asked for as text.
NATIVE = {b"bool", b"int2", b"int4", b"int8", b"oid", b"float4", b"float8", b"numeric", b"bytea"}
NATIVE |= {
    b"text",
    b"varchar",
    b"name",
    b"date",
    b"time",
    b"timestamp",
    b"timestamptz",
    b"interval",
}
_OWN = """
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace {join}
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
    AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
    AND has_schema_privilege(n.oid, 'USAGE')"""
_COMMENT = "LEFT JOIN pg_description d ON d.classoid = 'pg_class'::regclass AND d.objoid = c.oid"
_ATTRIBUTES = "JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped"


class PostgreSQL(Database):
    DIALECT = "postgres"
    PLAIN_NAME = r"[a-z_][a-z0-9_]*"
    HOME = "SELECT current_schema()"
    COLUMNS = f"""
        SELECT n.nspname, c.relname, a.attname, format_type(a.atttypid, a.atttypmod), d.description
        {_OWN.format(join=f"{_ATTRIBUTES} {_COMMENT} AND d.objsubid = a.attnum")}
        AND has_column_privilege(c.oid, a.attnum, 'SELECT') ORDER BY 1, 2, a.attnum"""
    TABLES = f"""
        SELECT n.nspname, c.relname, c.reltuples::bigint, d.description
        {_OWN.format(join=f"{_COMMENT} AND d.objsubid = 0")}"""
    KEYS = """
        SELECT n.nspname, c.relname, a.attname, fn.nspname, f.relname, fa.attname
        FROM pg_constraint k CROSS JOIN unnest(k.conkey, k.confkey) AS pair(own, other)
        JOIN pg_class c ON c.oid = k.conrelid JOIN pg_namespace n ON n.oid = c.relnamespace
        JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = pair.own
        LEFT JOIN pg_class f ON f.oid = k.confrelid
        LEFT JOIN pg_namespace fn ON fn.oid = f.relnamespace
        LEFT JOIN pg_attribute fa ON fa.attrelid = f.oid AND fa.attnum = pair.other
        WHERE k.contype IN ('p', 'f') AND f.relispartition IS NOT TRUE"""
    WRITES = f"""
        SELECT 1 {_OWN.format(join="")} AND (has_table_privilege(c.oid, 'DELETE, TRUNCATE')
            OR has_any_column_privilege(c.oid, 'INSERT, UPDATE'))
        UNION SELECT 1 FROM pg_namespace
            WHERE nspname !~ '^pg_' AND has_schema_privilege(oid, 'CREATE')"""

    def connect(self) -> None:
        target = self.target
        settings = {
            "host": target.host,
            "port": target.port,
            "user": target.user,
            "password": self.password,
            "dbname": target.part(0),
            "sslmode": MODES[target.tls],
            "sslrootcert": target.ca if target.tls == "verify" else "",
            "gssencmode": "disable",
            "connect_timeout": CONNECT_SECONDS,
            "application_name": APPLICATION,
            "client_encoding": "UTF8",
        }
        given = {name: value for name, value in settings.items() if value}
        self._database = adbc_driver_postgresql.connect(
            f"postgresql://?{urlencode(given, quote_via=quote)}"
        )
        self._connection, self._reading = AdbcConnection(self._database), ExitStack()
        self._do("BEGIN READ ONLY")
        self._do(f"SET LOCAL statement_timeout = {self.seconds * 1000}")
        # So that the server ends a text where the check did.
        self._do("SET LOCAL standard_conforming_strings = on")

    def select(self, statement: Statement) -> Iterator[pa.RecordBatch]:
        query = self._with_placeholders(statement)
        with AdbcStatement(self._connection) as described:
            described.set_sql_query(query)
            schema = pa.schema(described.execute_schema())
        query = _with_readable_types(query, schema)
        batches = self._bound(query, statement.values) if statement.values else self._read(query)
        for batch in batches:
            columns = zip(schema.names, batch.schema, batch.columns, strict=True)
            fields, arrays = zip(*(_plain(*column) for column in columns), strict=True)
            yield pa.record_batch(list(arrays), schema=pa.schema(fields))

    def cancel(self) -> None:
        self._connection.cancel()

    def close(self) -> None:
        # The driver will not hang up while a result is open, and a server that waits to send more
        # rows hears no cancel.
        self._reading.close()
        self._connection.close()
        self._database.close()

    def _with_placeholders(self, statement: Statement) -> str:
        """Values travel as text. One that is text gets the type that its place calls for."""
        if not statement.values:
            return statement.parts[0]
        typed = statement.text(lambda number, value: f"(${number}{_cast(value)})")
        self._do(f"PREPARE typed AS {typed}")
        types = "SELECT format_type(unnest(parameter_types), -1) FROM pg_prepared_statements"
        names = [name for (name,) in self.rows(f"{types} WHERE name = 'typed'")]
        self._do("DEALLOCATE typed")
        return statement.text(lambda number, _: f"(${number}::text::{names[number - 1]})")

    def _bound(self, query: str, values: list[Any]) -> Iterator[pa.RecordBatch]:
        """COPY takes no values, and without a cursor the driver would hold every row at once."""
        texts = [pa.array([None if each is None else str(each)], pa.string()) for each in values]
        with AdbcStatement(self._connection) as declaring:
            declaring.set_sql_query(f"DECLARE result NO SCROLL CURSOR FOR {query}")
            declaring.bind(pa.record_batch(texts, names=list(map(str, range(len(texts))))))
            declaring.execute_update()
        rows = BATCH_ROWS
        while rows == BATCH_ROWS:
            batches = list(self._read(f"FETCH {BATCH_ROWS} FROM result", copy=False))
            rows = sum(map(len, batches))
            yield from batches

    def _read(self, query: str, copy: bool = True) -> Iterator[pa.RecordBatch]:
        options = adbc_driver_postgresql.StatementOptions
        with self._reading.enter_context(ExitStack()) as opened:
            statement = opened.enter_context(AdbcStatement(self._connection))
            statement.set_options(
                **{options.USE_COPY.value: copy, options.BATCH_SIZE_HINT_BYTES.value: BATCH_BYTES}
            )
            statement.set_sql_query(query)
            stream = statement.execute_query()[0]
            reader = opened.enter_context(pa.RecordBatchReader.from_stream(stream))
            yield empty_batch(reader.schema)
            yield from reader

    def _do(self, command: str) -> None:
        with AdbcStatement(self._connection) as doing:
            doing.set_sql_query(command)
            doing.execute_update()


def _cast(value: object) -> str:
    if isinstance(value, datetime):
        return "::timestamptz" if value.tzinfo else "::timestamp"
    if type(value) is int and not -(2**63) <= value < 2**63:
        return "::numeric"
    if type(value) is int and -(2**31) <= value < 2**31:
        return "::integer"
    return f"::{TYPES[type(value)]}" if type(value) in TYPES else ""


def _type_name(field: pa.Field) -> bytes:
    return bytes((field.metadata or {}).get(b"POSTGRESQL:type", b""))


def _with_readable_types(query: str, schema: pa.Schema) -> str:
    """The driver gives money in cents, and many types as the bytes in which they travel."""
    casts = [
        "" if name in NATIVE else "::numeric" if name == b"money" else "::text"
        for name in map(_type_name, schema)
    ]
    if not any(casts):
        return query
    names = [f"c{number}" for number in range(len(casts))]
    columns = ", ".join(map(str.__add__, names, casts))
    return f"SELECT {columns} FROM ({query}) AS query({', '.join(names)})"


def _plain(name: str, field: pa.Field, array: pa.Array) -> tuple[pa.Field, pa.Array]:
    if isinstance(array, pa.ExtensionArray):
        array = array.storage
    if _type_name(field) == b"numeric":
        return decimal_text(name), array
    return pa.field(name, array.type), array


DRIVER = PostgreSQL
