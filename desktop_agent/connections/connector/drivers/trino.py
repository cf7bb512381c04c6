"""Trino, through its own client."""

import json
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import partial
from typing import Any

import pyarrow as pa
import trino

from desktop_agent.connections.connector.driver import (
    APPLICATION,
    Database,
    batches_of,
    decimal_text,
)
from desktop_agent.connections.connector.statements import Statement

TYPES = {
    **dict.fromkeys(("tinyint", "smallint", "integer", "bigint"), pa.int64()),
    **dict.fromkeys(("real", "double"), pa.float64()),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "time": pa.time64("us"),
    "timestamp": pa.timestamp("us"),
    "timestamp with time zone": pa.timestamp("us", "UTC"),
    "varbinary": pa.binary(),
}
_OWN = "{0} <> 'information_schema' AND {0} = coalesce(current_schema, {0})"


class Trino(Database):
    DIALECT = "trino"
    HOME = "SELECT current_schema"
    COLUMNS = f"""
        SELECT table_schema, table_name, column_name, data_type, comment
        FROM information_schema.columns
        WHERE {_OWN.format("table_schema")} ORDER BY 1, 2, ordinal_position"""
    TABLES = f"""
        SELECT schema_name, table_name, NULL, comment FROM system.metadata.table_comments
        WHERE catalog_name = current_catalog AND {_OWN.format("schema_name")}"""

    def connect(self) -> None:
        target = self.target
        self._connection = trino.dbapi.connect(
            target.host if ":" not in target.host else f"[{target.host}]",
            target.port,
            target.user,
            source=APPLICATION,
            catalog=target.part(0),
            schema=target.part(1) or None,
            session_properties={"query_max_run_time": f"{self.seconds}s"},
            http_scheme="http" if target.tls == "off" else "https",
            verify=target.tls == "verify" and (target.ca or True),
            auth=trino.auth.BasicAuthentication(target.user, self.password)
            if self.password
            else None,
            allow_insecure_auth=target.tls == "off",
            max_attempts=2,
        )
        self._cursor = self._connection.cursor()
        self._begin_read_only()

    def select(self, statement: Statement) -> Iterator[pa.RecordBatch]:
        cursor = self._cursor
        cursor.execute(statement.text(lambda *_: "?"), statement.values)
        fields = [_field(column.name, column.type_code) for column in cursor.description]
        return batches_of(cursor, fields, [partial(_array, field.type) for field in fields])

    def cancel(self) -> None:
        self._cursor.cancel()

    def close(self) -> None:
        self._cursor.execute("ROLLBACK")
        self._connection.close()

    def _begin_read_only(self) -> None:
        """The client's own transactions cannot be read-only."""
        request = self._cursor._request
        response = request.post("START TRANSACTION READ ONLY")
        while True:
            if started := response.headers.get(trino.constants.HEADER_STARTED_TRANSACTION):
                request.transaction_id = started
            if not (following := request.process(response).next_uri):
                return
            response = request.get(following)


def _field(name: str, written: str) -> pa.Field:
    kind = written.partition("(")[0]
    if kind in ("time", "timestamp") and written.endswith("zone"):
        kind += " with time zone"
    return decimal_text(name) if kind == "decimal" else pa.field(name, TYPES.get(kind, pa.string()))


def _array(kind: pa.DataType, values: Sequence[Any]) -> pa.Array:
    return pa.array(list(map(_text, values)) if kind == pa.string() else values, kind)


def _text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, default=str, ensure_ascii=False)
    return f"{value:f}" if isinstance(value, Decimal) else str(value)


DRIVER = Trino
