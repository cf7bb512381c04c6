"""SQL Server, through Microsoft's mssql-python. It has no read-only transaction."""

from collections.abc import Iterator

import mssql_python
import pyarrow as pa

from desktop_agent.connections.connector.driver import (
    BATCH_ROWS,
    CONNECT_SECONDS,
    Database,
    empty_batch,
)
from desktop_agent.connections.connector.statements import Statement

_COMMENT = """LEFT JOIN sys.extended_properties e
    ON e.class = 1 AND e.name = 'MS_Description' AND e.major_id = o.object_id"""
_OWN = "o.type IN ('U', 'V') AND o.is_ms_shipped = 0"


class SqlServer(Database):
    DIALECT = "tsql"
    HOME = "SELECT SCHEMA_NAME()"
    COLUMNS = f"""
        SELECT SCHEMA_NAME(o.schema_id), o.name, c.name, TYPE_NAME(c.system_type_id),
            CAST(e.value AS nvarchar(1000))
        FROM sys.objects o JOIN sys.columns c ON c.object_id = o.object_id
        {_COMMENT} AND e.minor_id = c.column_id
        WHERE {_OWN} AND TYPE_NAME(c.system_type_id) IS NOT NULL ORDER BY 1, 2, c.column_id"""
    TABLES = f"""
        SELECT SCHEMA_NAME(o.schema_id), o.name,
            (SELECT SUM(p.rows) FROM sys.partitions p
                WHERE p.object_id = o.object_id AND p.index_id < 2),
            CAST(e.value AS nvarchar(1000))
        FROM sys.objects o {_COMMENT} AND e.minor_id = 0 WHERE {_OWN}"""
    KEYS = """
        SELECT OBJECT_SCHEMA_NAME(parent_object_id), OBJECT_NAME(parent_object_id),
            COL_NAME(parent_object_id, parent_column_id),
            OBJECT_SCHEMA_NAME(referenced_object_id), OBJECT_NAME(referenced_object_id),
            COL_NAME(referenced_object_id, referenced_column_id)
        FROM sys.foreign_key_columns
        UNION ALL SELECT OBJECT_SCHEMA_NAME(i.object_id), OBJECT_NAME(i.object_id),
            COL_NAME(i.object_id, c.column_id), NULL, NULL, NULL
        FROM sys.indexes i
        JOIN sys.index_columns c ON c.object_id = i.object_id AND c.index_id = i.index_id
        WHERE i.is_primary_key = 1 AND c.is_included_column = 0"""
    WRITES = f"""
        SELECT TOP 1 1 FROM sys.objects o
        CROSS JOIN (VALUES ('INSERT'), ('UPDATE'), ('DELETE'), ('ALTER')) AS rights(name)
        WHERE {_OWN} AND HAS_PERMS_BY_NAME(
            QUOTENAME(SCHEMA_NAME(o.schema_id)) + '.' + QUOTENAME(o.name), 'OBJECT', rights.name
        ) = 1"""

    def connect(self) -> None:
        target = self.target
        instance = target.options.get("instance")
        settings = {
            "Server": f"{target.host}\\{instance}" if instance else f"{target.host},{target.port}",
            "Database": target.part(0),
            "UID": target.user,
            "PWD": self.password,
            "Trusted_Connection": "" if target.user else "yes",
            "Encrypt": "no" if target.tls == "off" else "yes",
            "TrustServerCertificate": "no" if target.tls == "verify" else "yes",
            "ApplicationIntent": "ReadOnly",
        }
        # A pooled session would be an earlier query's.
        mssql_python.pooling(enabled=False)
        given = {name: value for name, value in settings.items() if value}
        self._connection = mssql_python.connect(autocommit=False, timeout=CONNECT_SECONDS, **given)
        self._connection.timeout = self.seconds
        self._cursor = self._connection.cursor()

    def select(self, statement: Statement) -> Iterator[pa.RecordBatch]:
        self._cursor.execute(statement.text(lambda *_: "?"), *statement.values)
        reader = self._cursor.arrow_reader(BATCH_ROWS)
        yield empty_batch(reader.schema)
        yield from reader

    def first_rows(self, count: int) -> str:
        return f"OFFSET 0 ROWS FETCH NEXT {count} ROWS ONLY"

    def cancel(self) -> None:
        self._cursor.cancel()

    def close(self) -> None:
        self._connection.rollback()
        self._connection.close()


DRIVER = SqlServer
