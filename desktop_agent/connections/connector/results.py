"""Writing a result as it comes, within its limits."""

import math
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from desktop_agent.connections.connector.orders import Failed, Limits
from desktop_agent_sandbox.protocol.queries import DECIMAL_TEXT
from desktop_agent_sandbox.protocol.tables import Kind, ReadColumn
from desktop_agent_sandbox.protocol.text import counted, file_size

# Every step's record holds the columns, so a very wide result goes without.
MOST_DESCRIBED = 300


class Tally:
    """How much one order has fetched."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self.rows = self.size = 0

    def add(self, rows: int, size: int) -> None:
        """Refuses rather than cuts, as a part of the rows would pass for them all."""
        self.rows += rows
        self.size += size
        if self.rows > self._limits.rows:
            raise Failed("limit", f"The result has over {counted(self._limits.rows, 'row')}.")
        if self.size > self._limits.size:
            raise Failed("limit", f"The result is larger than {file_size(self._limits.size)}.")


def write_stream(
    batches: Iterator[pa.RecordBatch], file: Path, limits: Limits
) -> tuple[int, int, tuple[ReadColumn, ...]]:
    """Gives the rows, the bytes and the columns."""
    first, tally = next(batches), Tally(limits)
    described = first.schema if len(first.schema) <= MOST_DESCRIBED else ()
    totals = {at: 0.0 for at, field in enumerate(described) if _kind(field) == "number"}
    with pa.OSFile(str(file), "wb") as sink, pa.ipc.new_stream(sink, first.schema) as writer:

        def write(batch: pa.RecordBatch) -> None:
            tally.add(batch.num_rows, batch.nbytes)
            writer.write_batch(batch)
            for at in totals:
                totals[at] += pc.sum(batch[at].cast(pa.float64(), safe=False)).as_py() or 0

        # Each is written while the next is read, so that the server never has to wait.
        with ThreadPoolExecutor(1) as pool:
            writing = pool.submit(write, first)
            for batch in batches:
                writing.result()
                writing = pool.submit(write, batch)
            writing.result()
    return tally.rows, tally.size, tuple(_columns(described, totals))


def _columns(fields: Iterable[pa.Field], totals: dict[int, float]) -> Iterator[ReadColumn]:
    for at, field in enumerate(fields):
        total = totals.get(at, math.nan)
        yield ReadColumn(field.name, _kind(field), total if math.isfinite(total) else None)


def _kind(field: pa.Field) -> Kind:
    types, kind = pa.types, field.type
    is_number = types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind)
    if is_number or field.metadata == DECIMAL_TEXT:
        return "number"
    if types.is_date(kind) or types.is_timestamp(kind):
        return "date"
    return "time" if types.is_time(kind) else "boolean" if types.is_boolean(kind) else "text"
