"""A script's queries: the columns that it was made for, and how their results move between runs."""

import re
from collections.abc import Iterable, Iterator, Sequence

from desktop_agent.checks.cells import is_identifier
from desktop_agent.events import Fetched, StepResult
from desktop_agent.presets.differences import shown
from desktop_agent.presets.format import Layout, QueryInput
from desktop_agent_sandbox.protocol.text import some_of

NAMED = 3
_WRITTEN_DATE = re.compile(r"'(?:19|20)\d\d-\d\d|(?i:year)\b[^=\n]*= *(?:19|20)\d\d\b")


def queries_of(results: Iterable[StepResult]) -> list[Fetched]:
    return [query for result in results for query in result.queries if not query.is_files]


def layout_of(query: Fetched) -> Layout:
    return {column.name: column.kind for column in query.columns}


def record_queries(results: Iterable[StepResult]) -> tuple[QueryInput, ...]:
    shapes = [QueryInput(q.connection, q.tables, layout_of(q)) for q in queries_of(results)]
    return tuple(shape for at, shape in enumerate(shapes) if shape not in shapes[:at])


def source_of(query: Fetched | QueryInput) -> str:
    return query.connection + f" ({some_of(query.tables, NAMED)})" * bool(query.tables)


def written_dates(results: Iterable[StepResult], code: str) -> Iterator[str]:
    """A limit of a script whose queries cannot be tried on a later period. It names no value."""
    dates = {found for query in queries_of(results) for found in _WRITTEN_DATE.findall(query.query)}
    lines = [str(n) for n, line in enumerate(code.split("\n"), 1) if any(d in line for d in dates)]
    if lines:
        where = f"line{'s' * (len(lines) > 1)} {some_of(lines, NAMED)}"
        yield f"A query has a date written out, in {where}. Make it a parameter for another period."


def jumps(now: Sequence[Fetched], before: Sequence[Fetched], factor: float) -> Iterator[str]:
    """One warning for each query that gave much more or less than it did with the same values."""
    earlier = {(q.connection, q.query, repr(q.params)): q for q in before}
    for query in now:
        if not (was := earlier.get((query.connection, query.query, repr(query.params)))):
            continue
        old, new = _amounts(was), _amounts(query)
        for what in (what for what in new if what in old):
            low, high = sorted((old[what] / factor, old[what] * factor))
            if not low <= new[what] <= high:
                change = f"from {shown(old[what])} to {shown(new[what])}"
                yield f"{what} went {change}, in {source_of(query)}."
                break


def _amounts(query: Fetched) -> dict[str, float]:
    columns = (c for c in query.columns if c.total is not None and not is_identifier(c.name))
    totals = {f"The total of “{column.name}”": column.total or 0.0 for column in columns}
    return totals | {"The number of rows": query.rows}
