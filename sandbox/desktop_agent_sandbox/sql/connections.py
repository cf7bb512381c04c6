"""Connections in SQL steps: a step that a server runs, and fetched tables in DuckDB's."""

import re
from typing import Any

import pandas as pd

from desktop_agent_sandbox.code_error import CodeError
from desktop_agent_sandbox.protocol.queries import CONNECTION_LINE
from desktop_agent_sandbox.queries.reading import read_sql
from desktop_agent_sandbox.remote.asking import NoSuchConnection, QueryError
from desktop_agent_sandbox.sql.references import Reference, references
from desktop_agent_sandbox.sql.statements import Statement, statements
from desktop_agent_sandbox.tables.paths import is_in_storage
from desktop_agent_sandbox.tables.reading import read_table

_READERS = ("read_table", "read_parquet", "read_csv", "read_csv_auto", "read_xlsx")


def connection_named(code: str) -> str:
    named = CONNECTION_LINE.search(code)
    return named[1] if named else ""


def on_the_server(code: str, connection: str, variables: dict[str, Any]) -> pd.DataFrame:
    try:
        return read_sql(code, connection, _params(code, variables))
    except QueryError as error:
        raise CodeError(type(error).__name__, str(error)) from error


def with_fetched(
    statement: Statement, frames: dict[str, pd.DataFrame], variables: dict[str, Any]
) -> Statement:
    """With a new one of `frames` in place of each `read_sql(...)`, and of each file in S3."""
    text = statement.text
    for number, reference in reversed(list(enumerate(references(statement), 1))):
        if (frame := _fetched(reference, variables)) is not None:
            frames[name := f"fetched_{number}"] = frame
            lines = "\n" * text.count("\n", reference.start, reference.end)
            text = f"{text[: reference.start]} {name}{lines} {text[reference.end :]}"
    if text == statement.text:
        return statement
    return next(statements(text))._replace(line=statement.line)


def _fetched(reference: Reference, variables: dict[str, Any]) -> pd.DataFrame | None:
    function, given = reference.names[-1].lower(), reference.arguments or reference.names
    if reference.is_call and function == "read_sql":
        if not reference.arguments:
            raise QueryError("Write it as read_sql('SELECT ...', 'NAME'), with '' for each quote.")
        return read_sql(given[0], "".join(given[1:2]), _params(given[0], variables))
    options = reference.options if function == "read_table" else {}
    is_remote = is_in_storage(given[0]) or "connection" in options
    if not is_remote or (reference.is_call and function not in _READERS):
        return None
    try:
        return read_table(*given[:2], **options)
    except NoSuchConnection:
        if function == "read_table":
            raise
        # With the network on, DuckDB can read a public file by itself.
        return None


def _params(query: str, variables: dict[str, Any]) -> dict[str, Any]:
    """Those of a script's parameters that a query names, as in :region."""
    known = variables.get("params")
    names = re.findall(r":(\w+)", query) if isinstance(known, dict) else []
    return {name: variables["params"][name] for name in names if name in variables["params"]}
