"""Giving the rows that a statement really returned the lineage of the same rows, as traced."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from desktop_agent_sandbox.lineage import outputs
from desktop_agent_sandbox.lineage.cells import Cells, Stacked
from desktop_agent_sandbox.lineage.found import plain, require
from desktop_agent_sandbox.lineage.known import (
    Call,
    Table,
    forget,
    note_for_good,
    noted,
    with_cell,
    with_table,
)
from desktop_agent_sandbox.sql.inspectors import Query
from desktop_agent_sandbox.sql.statements import statements
from desktop_agent_sandbox.watch.syntax import query_in

_NEW_TABLE = re.compile(r"create (or replace )?(temp\w* )?table (if not exists )?(\S+ \. )*")
_QUERIES = ("sql", "query", "execute")


class Result(NamedTuple):
    frame: pd.DataFrame
    table: Table


# Of the statement that has just run, if it could be traced.
_latest: list[Result] = []


@contextmanager
def tracing(namespace: Mapping[str, Any], query: Query) -> Iterator[None]:
    """It comes first, as the statement may replace what it reads."""
    # Late, as most steps need no DuckDB.
    from desktop_agent_sandbox.lineage.queries.walk import Walk, made

    _latest.clear()
    statement = next(statements(query.text))
    opening = _NEW_TABLE.match(" ".join(statement.words))
    is_wanted = opening or statement.words[0] not in ("create", "insert")
    with suppress(Exception):
        if is_wanted and (text := query_in(statement)):
            relation = Walk(query, namespace).run(text)
            if opening:
                name = statement.tokens[opening[0].count(" ")].value.lower()
                made.setdefault(query.connection, {})[name] = relation
            else:
                _latest.append(Result(relation.fetched(), relation.table))
    yield
    for result in _latest:
        if statement.words[0] == "copy":
            outputs.record("file", with_table(*result))
        for frame in query.results:
            with suppress(Exception):
                with_table(frame, _matched(frame, result))


def _matched(frame: pd.DataFrame, result: Result) -> Table:
    """A query may give its rows in another order each time, so they are paired by their values."""
    require(frame.shape[1] == result.frame.shape[1])
    size = len(result.frame)
    at = _keys(result.frame).get_indexer(_keys(frame))
    if (at >= 0).all():
        return result.table.taken(size, at)
    rows, *columns = (
        Stacked([e, Cells()], [size, 1]) for e in (result.table.rows, *result.table.columns)
    )
    return Table(rows, columns).taken(size + 1, np.where(at >= 0, at, size))


def _keys(frame: pd.DataFrame) -> pd.MultiIndex:
    """Equal rows are told apart by their order."""
    columns = {number: _rough(values) for number, (_, values) in enumerate(frame.items())}
    hashes = pd.util.hash_pandas_object(pd.DataFrame(columns), index=False)
    return pd.MultiIndex.from_arrays([hashes, hashes.groupby(hashes).cumcount()])


def _rough(values: Any) -> Any:
    """The last digits of a sum depend on the order in which it was added up."""
    kind = pd.api.types.infer_dtype(values)
    if kind in ("date", "datetime", "datetime64"):
        return pd.to_datetime(values).dt.as_unit("us").array
    if kind in ("decimal", "empty") or values.isna().all():
        values = values.astype(object).where(values.notna(), np.nan).astype(float)
    if (own := plain(values)).dtype == object:
        return values.astype("str").array
    fraction, power = np.frexp(own)
    return np.ldexp(fraction.round(10), power)


def from_duckdb(call: Call) -> Any:
    """For a call from Python, to DuckDB itself or to a connection or a relation."""
    if call.name.endswith(_QUERIES):
        forget(call.result)
        if _latest:
            note_for_good(call.result, _latest.pop())
        return call.result
    result = noted(call.args[0])
    if call.name == "show":
        outputs.record("text", with_table(*result))
    elif isinstance(call.result, pd.DataFrame):
        with_table(call.result, _matched(call.result, result))
    elif call.name in ("fetchall", "fetchone", "fetchmany"):
        rows = [call.result] if call.name == "fetchone" else call.result
        columns = _matched(pd.DataFrame(rows), result).columns
        own = [
            tuple(with_cell(v, column.cell(at)) for v, column in zip(row, columns, strict=True))
            for at, row in enumerate(rows)
        ]
        return own[0] if call.name == "fetchone" else own
    return call.result


def as_shown(value: Any) -> Any:
    """A relation prints as its rows."""
    return with_table(*result) if isinstance(result := noted(value), Result) else value
