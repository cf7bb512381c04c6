"""MySQL and MariaDB, through PyMySQL. Values come as the server's text, which Arrow converts."""

import re
import ssl
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pymysql
from pymysql.constants import FIELD_TYPE

from desktop_agent.connections.connector.driver import (
    APPLICATION,
    CONNECT_SECONDS,
    Database,
    batches_of,
    decimal_text,
)
from desktop_agent.connections.connector.statements import Statement

BINARY_CHARSET = 63
# BIGINT too, as an unsigned one does not fit 64 signed bits.
DECIMALS = (FIELD_TYPE.DECIMAL, FIELD_TYPE.NEWDECIMAL, FIELD_TYPE.LONGLONG)
WHOLE = (FIELD_TYPE.TINY, FIELD_TYPE.SHORT, FIELD_TYPE.INT24, FIELD_TYPE.LONG, FIELD_TYPE.YEAR)
TYPES = {
    **dict.fromkeys((*WHOLE, FIELD_TYPE.BIT), pa.int64()),
    **dict.fromkeys((FIELD_TYPE.FLOAT, FIELD_TYPE.DOUBLE), pa.float64()),
    **dict.fromkeys((FIELD_TYPE.TIME, FIELD_TYPE.JSON, FIELD_TYPE.NULL), pa.string()),
    FIELD_TYPE.DATE: pa.date32(),
    FIELD_TYPE.DATETIME: pa.timestamp("us"),
    FIELD_TYPE.TIMESTAMP: pa.timestamp("us", "UTC"),
}
# With either of these, the server would end a text elsewhere than the check did.
_MODE = "replace(replace(@@sql_mode, 'NO_BACKSLASH_ESCAPES', ''), 'ANSI_QUOTES', '')"
_OWN = """(table_schema = database() OR (database() IS NULL
    AND table_schema NOT IN ('information_schema', 'performance_schema', 'mysql', 'sys')))"""
_ONLY_READS = re.compile(
    r"GRANT ((SELECT|USAGE|SHOW [A-Z ]+?|PROCESS|REFERENCES)( \([^)]*\))?(, )?)+ ON "
)


class MySQL(Database):
    DIALECT = "mysql"
    HOME = "SELECT database()"
    COLUMNS = f"""
        SELECT table_schema, table_name, column_name, CAST(column_type AS CHAR),
            CAST(column_comment AS CHAR)
        FROM information_schema.columns WHERE {_OWN} ORDER BY 1, 2, ordinal_position"""
    TABLES = f"""
        SELECT table_schema, table_name, table_rows, CAST(nullif(table_comment, 'VIEW') AS CHAR)
        FROM information_schema.tables WHERE {_OWN}"""
    # MariaDB hides key_column_usage's primary keys from an account that can only select.
    KEYS = f"""
        SELECT table_schema, table_name, column_name,
            referenced_table_schema, referenced_table_name, referenced_column_name
        FROM information_schema.key_column_usage
        WHERE {_OWN} AND referenced_table_name IS NOT NULL
        UNION ALL SELECT table_schema, table_name, column_name, NULL, NULL, NULL
        FROM information_schema.columns WHERE {_OWN} AND column_key = 'PRI'"""

    def connect(self) -> None:
        self._connection = self._log_in()
        is_maria = "MariaDB" in self._connection.get_server_info()
        timeout = f"max_execution_time = {self.seconds * 1000}"
        with self._connection.cursor() as cursor:
            # START TRANSACTION READ ONLY alone lets TRUNCATE through.
            cursor.execute("SET SESSION TRANSACTION READ ONLY")
            cursor.execute(
                f"SET SESSION {f'max_statement_time = {self.seconds}' if is_maria else timeout}, "
                f"time_zone = '+00:00', sql_mode = {_MODE}, "
                # The server cuts a result at either of these, and says nothing.
                "sql_select_limit = 18446744073709551615, group_concat_max_len = 1073741824"
            )

    def select(self, statement: Statement) -> Iterator[pa.RecordBatch]:
        cursor = self._cursor = pymysql.cursors.SSCursor(self._connection)
        doubled = statement._replace(parts=[part.replace("%", "%%") for part in statement.parts])
        cursor.execute(doubled.text(lambda *_: "%s"), tuple(map(_in_utc, statement.values)))
        # The public description does not tell bytes from text.
        columns = cursor._result.fields
        fields = [_field(column) for column in columns]
        arrays = [
            partial(_array, c.type_code, f.type) for c, f in zip(columns, fields, strict=True)
        ]
        return batches_of(cursor, fields, arrays)

    def can_write(self) -> bool:
        grants = (grant for (grant,) in self.rows("SHOW GRANTS") if " ON " in grant)
        return not all(map(_ONLY_READS.match, grants))

    def cancel(self) -> None:
        with self._log_in() as other:
            other.query(f"KILL QUERY {self._connection.thread_id()}")

    def close(self) -> None:
        self._connection.close()

    def _log_in(self) -> Any:
        target, context = self.target, None
        if target.tls != "off":
            context = ssl.create_default_context(cafile=target.ca or None)
        if context and target.tls == "encrypt":
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return pymysql.connect(
            host=target.host,
            port=target.port,
            user=target.user,
            # Text would be sent as Latin-1.
            password=self.password.encode(),
            database=target.part(0) or None,
            ssl=context,
            connect_timeout=CONNECT_SECONDS,
            program_name=APPLICATION,
            conv=pymysql.converters.encoders,
        )


def _in_utc(value: object) -> object:
    return value.astimezone(UTC) if isinstance(value, datetime) and value.tzinfo else value


def _field(column: Any) -> pa.Field:
    if column.type_code in DECIMALS:
        return decimal_text(column.name)
    other = pa.binary() if column.charsetnr == BINARY_CHARSET else pa.string()
    return pa.field(column.name, TYPES.get(column.type_code, other))


def _array(code: int, kind: pa.DataType, values: Sequence[Any]) -> pa.Array:
    if code == FIELD_TYPE.BIT:
        return pa.array([bits and int.from_bytes(bits) for bits in values], kind)
    if kind in (pa.string(), pa.binary()):
        return pa.array(values, kind)
    texts = pa.array(values, pa.string())
    if pa.types.is_temporal(kind):
        # 0000-00-00 is the server's way to say that there is no date.
        texts = pc.if_else(pc.starts_with(texts, "0000-00-00"), None, texts)
    return (texts.cast(pa.timestamp("us")) if code == FIELD_TYPE.TIMESTAMP else texts).cast(kind)


DRIVER = MySQL
