"""The columns that a read gave, by which a saved script notices that its input has changed."""

import math
from typing import Any

from desktop_agent_sandbox.protocol.frames import well_formed
from desktop_agent_sandbox.protocol.tables import Kind, ReadColumn

# Every step's record holds these, so a very wide table goes without.
MAX_COLUMNS = 300
KINDS: dict[str, Kind] = {"i": "number", "u": "number", "f": "number", "M": "date", "b": "boolean"}


def columns_of(frame: Any) -> tuple[ReadColumn, ...]:
    if frame.ndim != 2 or frame.shape[1] > MAX_COLUMNS:
        return ()
    return tuple(_column(well_formed(str(name)), values) for name, values in frame.items())


def _column(name: str, values: Any) -> ReadColumn:
    if not values.head(100).count() and not values.count():
        return ReadColumn(name, "empty")
    kind = KINDS.get(values.dtype.kind, "text")
    total = float(values.sum()) if kind == "number" else math.nan
    return ReadColumn(name, kind, total if math.isfinite(total) else None)
