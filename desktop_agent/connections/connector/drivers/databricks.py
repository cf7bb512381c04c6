"""Databricks, through its own SQL connector. It has no read-only transaction."""

from collections.abc import Iterator

import pyarrow as pa
from databricks import sql

from desktop_agent.connections.connector.driver import BATCH_ROWS, Database, empty_batch
from desktop_agent.connections.connector.statements import Statement

_OWN = "table_schema <> 'information_schema'"


class Databricks(Database):
    DIALECT = "databricks"
    HOME = "SELECT current_schema()"
    COLUMNS = f"""
        SELECT table_schema, table_name, column_name, full_data_type, comment
        FROM information_schema.columns WHERE {_OWN} ORDER BY 1, 2, ordinal_position"""
    TABLES = f"""
        SELECT table_schema, table_name, NULL, comment
        FROM information_schema.tables WHERE {_OWN}"""

    def connect(self) -> None:
        target = self.target
        if not self.password:
            # The connector would open a browser to sign in.
            raise ValueError("Authentication needs an access token as the password.")
        self._connection = sql.connect(
            target.host,
            target.options["http_path"],
            self.password,
            catalog=target.part(0),
            schema=target.part(1) or None,
            session_configuration={"STATEMENT_TIMEOUT": str(self.seconds)},
            enable_telemetry=False,
            _tls_trusted_ca_file=target.ca or None,
            _retry_stop_after_attempts_count=3,
        )
        self._cursor = self._connection.cursor()

    def select(self, statement: Statement) -> Iterator[pa.RecordBatch]:
        values = {f"p{number}": value for number, value in enumerate(statement.values, 1)}
        self._cursor.execute(statement.text(lambda number, _: f":p{number}"), values or None)
        table = self._cursor.fetchmany_arrow(BATCH_ROWS)
        yield empty_batch(table.schema)
        while table.num_rows:
            yield from table.to_batches()
            table = self._cursor.fetchmany_arrow(BATCH_ROWS)

    def cancel(self) -> None:
        self._cursor.cancel()

    def close(self) -> None:
        self._connection.close()


DRIVER = Databricks
