"""The columns that a read gave, by which a saved script notices that its input has changed."""

import math
import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from itertools import accumulate, pairwise
from typing import Any

from desktop_agent_sandbox.protocol.frames import well_formed
from desktop_agent_sandbox.protocol.tables import Kind, ReadColumn

# Every step's record holds these, so a very wide table goes without.
MAX_COLUMNS = 300
KINDS: dict[str, Kind] = {"i": "number", "u": "number", "f": "number", "M": "date", "b": "boolean"}
# Of a column's dates, since those that are text are slow to make out.
SAMPLED = 40
WRITTEN_DATE = re.compile(
    r"\s*(\d{1,4}([-/.])\d\d?\2\d{1,4}|(19|20)\d\d-\d\d"
    r"|(\d\d?[- ])?[^\W\d]{3,9}[- ](\d\d?, )?20\d\d)"
    r"([ T]\d\d?:\S+( \w+)?)?\s*"
)


def columns_of(frame: Any) -> tuple[ReadColumn, ...]:
    if frame.ndim != 2 or frame.shape[1] > MAX_COLUMNS:
        return ()
    return tuple(_column(well_formed(str(name)), values) for name, values in frame.items())


def columns_of_parts(frame: Any, counts: Sequence[int]) -> list[tuple[ReadColumn, ...]]:
    """The same for each run of rows, none of them empty, at little cost for each."""
    if len(counts) == 1 or frame.shape[1] > MAX_COLUMNS:
        return [columns_of(frame)] * len(counts)
    edges = list(pairwise(accumulate(counts, initial=0)))
    columns = (_in_parts(well_formed(str(name)), values, edges) for name, values in frame.items())
    return list(zip(*columns, strict=True))


def _in_parts(name: str, values: Any, edges: list[tuple[int, int]]) -> Iterator[ReadColumn]:
    whole, present = _column(name, values), values.notna().to_numpy()
    cells = values.to_numpy() if whole.kind in ("number", "date") else None
    for start, end in edges:
        if not present[start:end].any():
            yield ReadColumn(name, "empty")
        elif cells is None:
            yield _column(name, values.iloc[start:end]) if whole.dates else whole
        elif whole.kind == "number":
            total = float(cells[start:end][present[start:end]].sum())
            yield ReadColumn(name, "number", total if math.isfinite(total) else None)
        else:
            days = cells[start:end][present[start:end]].astype("datetime64[D]")
            days.sort()
            ends = _as_days(days[[0, len(days) // 2, -1]].tolist())
            yield ReadColumn(name, "date", None, tuple(ends) if len(ends) == 3 else ())


def _column(name: str, values: Any) -> ReadColumn:
    if not values.head(100).count() and not values.count():
        return ReadColumn(name, "empty")
    kind = KINDS.get(values.dtype.kind, "text")
    total = float(values.sum()) if kind == "number" else math.nan
    days = sorted(_days(values)) if kind in ("date", "text") else []
    dates = (days[0], days[len(days) // 2], days[-1]) if days else ()
    return ReadColumn(name, kind, total if math.isfinite(total) else None, dates)


def _days(values: Any) -> list[date]:
    """A sample of the column's dates. It is empty if the column holds anything else."""
    if values.dtype.kind == "M":
        return _as_days([values.min(), values.max(), *_sample(values)])
    first = next(iter(values.head(100).dropna()), None)
    if isinstance(first, date):
        return _as_days(_sample(values))
    if not (isinstance(first, str) and WRITTEN_DATE.fullmatch(first)):
        return []
    matches = (WRITTEN_DATE.fullmatch(str(cell)) for cell in _sample(values))
    texts = [match[1] for match in matches if match]
    one, other = sorted((_read(texts, month_first) for month_first in (False, True)), key=_span)
    if not one or one == other:
        return other
    # 03/04 and 03/05 are more likely two days of one month, unless they are the first of two.
    return one if _span(one) < _span(other) and {day.day for day in other} != {1} else []


def _read(texts: list[str], month_first: bool) -> list[date]:
    """Empty if any of them has its day and month the other way round."""
    # Its patterns are slow to compile, and most steps have no use for them.
    from desktop_agent_sandbox.protocol.periods import mentions

    found = [each for text in texts for each in mentions(text, month_first)[:1]]
    if any(each.month_first != month_first for each in found):
        return []
    return [each.period.start for each in found if each.period.unit in ("day", "month")]


def _span(days: list[date]) -> int:
    return (max(days) - min(days)).days if days else -1


def _sample(values: Any) -> list[Any]:
    """Evenly spread, from the first to the last."""
    places = {(len(values) - 1) * number // SAMPLED for number in range(SAMPLED + 1)}
    return list(values.iloc[sorted(places)].dropna())


def _as_days(cells: list[Any]) -> list[date]:
    # Some systems write "no date" as a year that Python cannot hold.
    known = (cell for cell in cells if isinstance(cell, date) and 1900 < cell.year < 2200)
    return [cell.date() if isinstance(cell, datetime) else cell for cell in known]
