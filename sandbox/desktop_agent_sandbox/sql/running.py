"""`run_sql`, which a step, a saved script and an export all call."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import duckdb
import pandas as pd

from desktop_agent_sandbox.code_error import CodeError
from desktop_agent_sandbox.grids import flattened
from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_sandbox.sql.connections import connection_named, on_the_server, with_fetched
from desktop_agent_sandbox.sql.inspectors import Query, among, inspected
from desktop_agent_sandbox.sql.loading import OWN
from desktop_agent_sandbox.sql.session import session_of
from desktop_agent_sandbox.sql.statements import Statement, identifier, statements
from desktop_agent_sandbox.tables.errors import TooLargeError
from desktop_agent_sandbox.tables.limits import memory_limit

RESULT = "sql_result"

_CHUNK_VECTORS = 50
_SHARE_OF_MEMORY = 8
_QUERIES = {"select", "from", "values", "table", "("}
_EXCERPT = re.compile(r"\s*^LINE (\d+):.*", re.M | re.S)
_NO_SUCH_TABLE = re.compile(r"(Table|Schema|Catalog) (with name )?.* does not exist")


def run_sql(code: str, variables: dict[str, Any], show: Callable[[pd.DataFrame], None]) -> None:
    """Shows each query's rows, and leaves the last among the variables. Raises `CodeError`."""
    if name := connection_named(code):
        variables[RESULT] = on_the_server(code, name, variables)
        show(variables[RESULT])
        return
    # The default one, so that Python's `duckdb.sql` sees the same tables.
    connection = duckdb.default_connection()
    session = session_of(connection)
    for statement in statements(code):
        frames, results = _frames(variables), list[pd.DataFrame]()
        try:
            statement = with_fetched(statement, frames, variables)
            if text := session.prepare(connection, statement, frames):
                with inspected(Query(connection, text, frames, session.files, results)):
                    rows = _run(connection, text, statement.words[0], frames)
                    results += [] if rows is None else [rows]
        except BaseException as error:
            # The next step must not find a transaction that can only fail.
            with suppress(duckdb.Error):
                connection.rollback()
            if isinstance(error, Exception):
                raise _described(error, statement, frames) from error
            raise
        for rows in results:
            variables[RESULT] = rows
            show(rows)
    _complete_files(connection)


def _complete_files(connection: duckdb.DuckDBPyConnection) -> None:
    """An attached DuckDB file stays open, and would keep its changes in a log beside it."""
    query = "SELECT database_name FROM duckdb_databases() WHERE path IS NOT NULL AND NOT readonly"
    with suppress(duckdb.Error):
        for (name,) in connection.execute(query).fetchall():
            connection.execute(f"CHECKPOINT {identifier(name)}")


def _frames(variables: dict[str, Any]) -> dict[str, pd.DataFrame]:
    """With their indexes as columns, which DuckDB would drop."""
    return {
        name: flattened(value)
        for name, value in variables.items()
        if isinstance(value, pd.DataFrame | pd.Series) and not name.startswith("_")
    }


def _run(
    connection: duckdb.DuckDBPyConnection, text: str, verb: str, frames: dict[str, pd.DataFrame]
) -> pd.DataFrame | None:
    among(frames, connection.execute, text)
    columns = [(column[0], str(column[1])) for column in connection.description or ()]
    if verb not in _QUERIES and columns in ([], [("Count", "BIGINT")], [("Success", "BOOLEAN")]):
        for (count,) in connection.fetchall():
            print(f"{verb.upper()}: {counted(count, 'row')}")
        return None
    if verb == "explain":
        print(*(row[-1] for row in connection.fetchall()), sep="\n")
        return None
    rows = _fetched(connection)
    for name, (_, kind) in zip(rows.columns, columns, strict=True):
        # A sum of whole numbers is too wide a type for pandas, and arrives as a float.
        if kind == "HUGEINT" and not (rows[name].abs() >= 2**53).any():
            rows[name] = rows[name].astype("Int64" if rows[name].hasnans else "int64")
    return rows


def _fetched(connection: duckdb.DuckDBPyConnection) -> pd.DataFrame:
    """Refuses rather than cuts, as a part of the rows would pass for them all."""
    chunks, room = list[pd.DataFrame](), memory_limit() // _SHARE_OF_MEMORY
    while len(chunk := connection.fetch_df_chunk(_CHUNK_VECTORS)):
        chunks.append(chunk)
        if (room := room - chunk.memory_usage(deep=True).sum()) < 0:
            raise TooLargeError(
                f"The result has over {counted(sum(map(len, chunks)), 'row')}, too many to hold. "
                "Group or limit it, keep it with CREATE TABLE, or save it with COPY."
            )
    return pd.concat(chunks or [chunk], ignore_index=True)


def _described(
    error: Exception, statement: Statement, frames: dict[str, pd.DataFrame]
) -> CodeError:
    message, line = str(error), statement.line
    if isinstance(error, duckdb.Error):
        if excerpt := _EXCERPT.search(message):
            message, line = message[: excerpt.start()], line + int(excerpt[1]) - 1
        message = re.sub(rf"^[\w ]+ Error: |(memory\.)?{OWN}\w*\.", "", message)
        message = message.partition("\tCandidate functions")[0]
        if _NO_SUCH_TABLE.match(message):
            # Its guess is among its own tables, however unlike.
            message = re.sub(
                r'\nDid you mean "(pg_|sqlite_|duckdb_|pragma_|[0-9a-f]{16}).*', "", message
            )
            message += f"\n{session_of(duckdb.default_connection()).hint(frames)}"
    return CodeError(type(error).__name__, re.sub(r"\n\s*\n", "\n", message).strip(), line)
