"""Running a statement among Python's variables, and who is shown each one as it runs."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any, NamedTuple

from duckdb import DuckDBPyConnection

from desktop_agent_sandbox.formulas.saved_csv import mark_saved
from desktop_agent_sandbox.protocol.tables import Read

_COPY = re.compile(r"(?is)copy\b.*\bto\s*'((?:[^']|'')*)'")
_SEPARATOR = re.compile(r"(?i)\b(?:delimiter|delim|sep)\W*?'([^']+)'")


class Query(NamedTuple):
    connection: DuckDBPyConnection
    # One statement, which already points at the copies of the files.
    text: str
    variables: Mapping[str, Any]
    # By the schema of each of the app's own views: its files, and what stands for each after FROM.
    files: Mapping[str, list[tuple[Read, str]]]
    # Gains the DataFrame that the statement gave, if it gave one.
    results: list[Any]


inspectors: list[Callable[[Query], AbstractContextManager[None]]] = []


@contextmanager
def inspected(query: Query) -> Iterator[None]:
    with ExitStack() as stack:
        for inspector in inspectors:
            stack.enter_context(inspector(query))
        yield
    if copy := _COPY.match(query.text):
        separator = _SEPARATOR.search(query.text, copy.end())
        mark_saved(copy[1].replace("''", "'"), separator[1] if separator else "")


def among(
    variables: Mapping[str, Any], call: Callable[..., Any], /, *args: Any, **named: Any
) -> Any:
    """DuckDB looks for a DataFrame among the variables of the code that calls it."""
    __tracebackhide__ = True
    own = {"__name__": __name__, "_call": call, "_args": args, "_named": named}
    return eval("_call(*_args, **_named)", {**variables, **own})
