"""BigQuery, through Google's client. A dry run has to call the query a SELECT before it is run."""

from collections.abc import Iterator
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import google.auth
import pyarrow as pa
from google.cloud import bigquery

from desktop_agent.connections.connector.driver import (
    BATCH_ROWS,
    CONNECT_SECONDS,
    Database,
    empty_batch,
)
from desktop_agent.connections.connector.orders import Failed
from desktop_agent.connections.connector.statements import ONLY_READS, Statement

SCOPES = ["https://www.googleapis.com/auth/bigquery"]
# What one query may be billed for, unless the address says otherwise.
MOST_GB = 100
TYPES = {bool: "BOOL", int: "INT64", float: "FLOAT64", Decimal: "BIGNUMERIC", date: "DATE"}


class BigQuery(Database):
    DIALECT = "bigquery"
    HOME = "SELECT @@dataset_id"
    COLUMNS = """
        SELECT c.table_schema, c.table_name, c.column_name, c.data_type, p.description
        FROM INFORMATION_SCHEMA.COLUMNS c LEFT JOIN INFORMATION_SCHEMA.COLUMN_FIELD_PATHS p
        ON p.table_name = c.table_name AND p.field_path = c.column_name
        WHERE c.is_hidden = 'NO' ORDER BY 1, 2, c.ordinal_position"""
    TABLES = """
        SELECT table_schema, table_name, NULL, TRIM(option_value, '"')
        FROM INFORMATION_SCHEMA.TABLE_OPTIONS WHERE option_name = 'description'"""

    def connect(self) -> None:
        target, self._job = self.target, None
        # Never the default credentials, whose search ends at a cloud's metadata address.
        credentials, _ = google.auth.load_credentials_from_file(target.options["keyfile"], SCOPES)
        self._client = bigquery.Client(
            target.host, credentials, location=target.options.get("location")
        )
        self._dataset = f"{target.host}.{target.part(0)}"
        self._client.get_dataset(self._dataset, timeout=CONNECT_SECONDS)

    def select(self, statement: Statement) -> Iterator[pa.RecordBatch]:
        query = statement.text(lambda number, _: f"@p{number}")
        settings = {
            "default_dataset": self._dataset,
            "query_parameters": [_parameter(*each) for each in enumerate(statement.values, 1)],
        }
        tried = self._client.query(query, bigquery.QueryJobConfig(dry_run=True, **settings))
        if tried.statement_type != "SELECT":
            raise Failed("refused", ONLY_READS)
        config = bigquery.QueryJobConfig(
            job_timeout_ms=self.seconds * 1000,
            maximum_bytes_billed=int(self.target.options.get("max_gb", MOST_GB)) * 10**9,
            **settings,
        )
        job = self._job = self._client.query(query, config, job_retry=None)
        rows = job.result(page_size=BATCH_ROWS, job_retry=None)
        if rows.total_rows:
            yield from rows.to_arrow_iterable()
        else:
            yield empty_batch(rows.to_arrow(create_bqstorage_client=False).schema)

    def cancel(self) -> None:
        if self._job:
            self._job.cancel(timeout=CONNECT_SECONDS)

    def close(self) -> None:
        self._client.close()


def _parameter(number: int, value: Any) -> Any:
    kind = TYPES.get(type(value), "STRING")
    if isinstance(value, datetime):
        kind = "TIMESTAMP" if value.tzinfo else "DATETIME"
    return bigquery.ScalarQueryParameter(f"p{number}", kind, value)


DRIVER = BigQuery
