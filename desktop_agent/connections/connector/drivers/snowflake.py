"""Snowflake, through its own connector. It has no read-only transaction."""

from collections.abc import Iterator
from itertools import chain

import pyarrow as pa
import snowflake.connector

from desktop_agent.connections.connector.driver import (
    APPLICATION,
    CONNECT_SECONDS,
    Database,
    empty_batch,
)
from desktop_agent.connections.connector.statements import Statement

_OWN = "table_schema <> 'INFORMATION_SCHEMA'"


class Snowflake(Database):
    DIALECT = "snowflake"
    PLAIN_NAME = r"[A-Z_][A-Z0-9_]*"
    HOME = "SELECT current_schema()"
    COLUMNS = f"""
        SELECT table_schema, table_name, column_name, data_type, comment
        FROM information_schema.columns WHERE {_OWN} ORDER BY 1, 2, ordinal_position"""
    TABLES = f"""
        SELECT table_schema, table_name, row_count, comment
        FROM information_schema.tables WHERE {_OWN}"""
    WRITES = """
        SELECT 1 FROM information_schema.table_privileges
        WHERE privilege_type IN ('OWNERSHIP', 'INSERT', 'UPDATE', 'DELETE', 'TRUNCATE')
        AND is_role_in_session(grantee) LIMIT 1"""

    def connect(self) -> None:
        target = self.target
        self._query = ""
        self._connection = snowflake.connector.connect(
            account=target.host.removesuffix(".snowflakecomputing.com"),
            user=target.user,
            password=self.password,
            database=target.part(0),
            schema=target.part(1) or None,
            warehouse=target.options.get("warehouse"),
            role=target.options.get("role"),
            custom_root_store_path=target.ca or None,
            autocommit=False,
            login_timeout=CONNECT_SECONDS,
            # The usual style pastes values in. This one has the server bind them.
            paramstyle="qmark",
            # Decimals would otherwise come as floats.
            arrow_number_to_decimal=True,
            # It would otherwise ask the clouds' metadata addresses where it is running.
            platform_detection_timeout_seconds=0.0,
            client_store_temporary_credential=False,
            session_parameters={
                "STATEMENT_TIMEOUT_IN_SECONDS": self.seconds,
                "ROWS_PER_RESULTSET": 0,
                "CLIENT_TELEMETRY_ENABLED": False,
                "QUERY_TAG": APPLICATION,
            },
        )

    def select(self, statement: Statement) -> Iterator[pa.RecordBatch]:
        cursor = self._connection.cursor()
        # Only a query that is started so has an id by which to stop it.
        started = cursor.execute_async(statement.text(lambda *_: "?"), statement.values or None)
        self._query = started["queryId"]
        cursor.get_results_from_sfqid(self._query)
        # At nanoseconds, the year 9999 does not fit.
        tables = cursor.fetch_arrow_batches(force_microsecond_precision=True)
        if (first := next(tables, None)) is None:
            empty = cursor.query_result(self._query).fetch_arrow_all(force_return_table=True)
            yield empty_batch(empty.schema)
            return
        # Each batch has whole numbers of the least width that holds its own.
        schema = pa.schema(
            field.with_type(pa.decimal128(38, 0)) if pa.types.is_integer(field.type) else field
            for field in first.schema
        )
        yield empty_batch(schema)
        for table in chain([first], tables):
            yield from table.cast(schema).to_batches()

    def cancel(self) -> None:
        if self._query:
            self._connection.cursor().abort_query(self._query)

    def close(self) -> None:
        self._connection.rollback()
        self._connection.close()


DRIVER = Snowflake
