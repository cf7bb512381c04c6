"""Makes `duckdb.sql` and its kin read a file as a SQL step does, and so as `read_table` does."""

import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

import duckdb

from desktop_agent_sandbox.formulas.saved_csv import mark_saved
from desktop_agent_sandbox.sql.inspectors import Query, among, inspected
from desktop_agent_sandbox.sql.session import session_of
from desktop_agent_sandbox.sql.statements import Statement, literal, statements

_QUERY_CALLS = ("sql", "query", "from_query", "execute")
_CSV_CALLS = ("read_csv", "from_csv_auto")
_READS = re.compile(r"\b(from|describe|summarize|pivot|unpivot|copy)\b", re.I)
_READERS = ("read_csv", "read_csv_auto", "read_xlsx")
# DuckDB's calls to itself, and the app's.
_NOT_THE_STEP = ("duckdb", __name__.partition(".")[0])


def install() -> None:
    for owner in (duckdb, duckdb.DuckDBPyConnection):
        for names, instead in (
            (_QUERY_CALLS, _query),
            (_CSV_CALLS, _csv),
            (("register",), _register),
        ):
            for name in names:
                setattr(owner, name, _routed(getattr(owner, name), owner is not duckdb, instead))
    for name in ("write_csv", "to_csv"):
        setattr(duckdb.DuckDBPyRelation, name, _marking(getattr(duckdb.DuckDBPyRelation, name)))


def _marking(write: Any) -> Any:
    @wraps(write)
    def marking(relation: Any, file_name: str, **options: Any) -> None:
        __tracebackhide__ = True
        write(relation, file_name, **options)
        mark_saved(file_name, options.get("sep") or "")

    return marking


def _routed(original: Any, is_method: bool, instead: Callable[..., Any]) -> Any:
    @wraps(original)
    def routed(*args: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        caller = sys._getframe(1)
        variables = {**caller.f_globals, **caller.f_locals}
        own, rest = args[:is_method], args[is_method:]
        if not rest and "query" in options:
            rest = (options.pop("query"),)

        def call(*given: Any, **named: Any) -> Any:
            __tracebackhide__ = True
            return among(variables, original, *own, *given, **named)

        if not rest or str(variables.get("__name__")).partition(".")[0] in _NOT_THE_STEP:
            return call(*rest, **options)
        connection = own[0] if own else options.get("connection") or duckdb.default_connection()
        return instead(connection, variables, call, *rest, **options)

    return routed


def _query(
    connection: Any, variables: dict[str, Any], call: Any, text: Any, /, *args: Any, **options: Any
) -> Any:
    __tracebackhide__ = True
    if not isinstance(text, str) or not _READS.search(text) or not (every := [*statements(text)]):
        return call(text, *args, **options)
    session = session_of(connection)
    variables = session.registered | variables
    # As in DuckDB, the parameters belong to the last statement.
    where = next((name for name in ("params", "parameters") if name in options), None)
    every[-1], values = _with_paths(every[-1], options[where] if where else args and args[0])
    # They can be paths, which `watch` has no other way to hear of on Windows and macOS.
    if re.search(r"(?i)\b(read_\w+|\w+_scan)\s*\(\s*[?$]", text):
        sys.audit("duckdb.parameters", values)
    args, options = (args, options | {where: values}) if where else (args and (values,), options)
    for statement in every:
        ready = session.with_files_tidied(connection, statement)
        with inspected(Query(connection, ready, variables, session.files, [])):
            if statement is every[-1]:
                return call(ready, *args, **options)
            among(variables, connection.execute, ready)
    return None


def _with_paths(statement: Statement, values: Any) -> tuple[Statement, Any]:
    """Writes in the paths that are given as parameters, as in `read_csv(?)`."""
    if not isinstance(values, list | tuple) or not values:
        return statement, values
    text, left, words = statement.text, list(values), statement.words
    marks = [at for at, word in enumerate(words) if word == "?"]
    if len(marks) == len(values):
        for number, at in reversed(list(enumerate(marks))):
            if words[at - 1] == "(" and words[at - 2] in _READERS and _constant(values[number]):
                token = statement.tokens[at]
                text = f"{text[: token.start]}{_constant(left.pop(number))}{text[token.end :]}"
    return next(statements(text)), left


def _constant(value: object) -> str:
    """As SQL. Empty for anything but a path, a text, a list of them, a flag or a whole number."""
    if isinstance(value, list | tuple) and all(parts := [_constant(each) for each in value]):
        return f"[{', '.join(parts)}]"
    if isinstance(value, str | os.PathLike):
        return literal(os.fspath(value))
    return str(value) if isinstance(value, int) else ""


def _csv(connection: Any, _: object, call: Any, path: Any, /, *args: Any, **options: Any) -> Any:
    __tracebackhide__ = True
    own = {name: _constant(value) for name, value in options.items() if name != "connection"}
    if not args and _constant(path) and all(own.values()):
        arguments = ", ".join([_constant(path), *(f"{k} = {v}" for k, v in own.items())])
        statement, session = next(statements(f"FROM read_csv({arguments})")), session_of(connection)
        if (ready := session.with_files_tidied(connection, statement)) != statement.text:
            with inspected(Query(connection, ready, {}, session.files, [])):
                return connection.sql(ready)
    return call(path, *args, **options)


def _register(connection: Any, _: object, call: Any, /, *args: Any, **options: Any) -> Any:
    __tracebackhide__ = True
    with suppress(IndexError):
        session_of(connection).registered[args[0]] = args[1]
    return call(*args, **options)
