"""Reading a table for code whose author is told only the names that are surely names."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from desktop_agent_sandbox.protocol.tables import Note
from desktop_agent_sandbox.tables.errors import listed
from desktop_agent_sandbox.tables.layout.header import distinct, header_names
from desktop_agent_sandbox.tables.privacy.names import (
    ROWS_JUDGED,
    Rows,
    is_header,
    is_label,
    is_plain,
    sure_names,
)
from desktop_agent_sandbox.tables.sheet import Block
from desktop_agent_sandbox.tables.values.cells import value_columns

_KEPT_AS_DATA = Note(
    "ambiguous",
    "The first row does not look like column names, so it is kept as data (see header=0)",
)


def first_rows(body: Block) -> list[list[str]]:
    return body.text(slice(ROWS_JUDGED))


def sure_header(block: Block, found: range, notes: list[Note]) -> range:
    """The header's rows, where `found` may be a title or the first row of data."""
    if not found:
        return found
    names = header_names(block.only(slice(found.start, found.stop)))
    if sum(map(is_plain, filter(None, names))) * 2 < len(names):
        for position in range(max(found.stop - 1, found.start + 1), found.stop + 2):
            if _names_every_column(first_rows(block.only(slice(position, None)))):
                return range(position, position + 1)
    if is_header(names, first_rows(block.only(slice(found.stop, None)))):
        return found
    notes.append(_KEPT_AS_DATA)
    return range(found.start, found.start)


def _names_every_column(rows: list[list[str]]) -> bool:
    if len(rows) < 2:
        return False
    top, *below = rows
    plain = all(top) and len(set(top)) == len(top) and all(map(is_plain, top))
    return plain and sum(map(is_label, top)) * 2 > len(top) and bool(value_columns(below))


def numbered(
    names: Sequence[str], below: Rows, notes: list[Note]
) -> tuple[list[str], dict[str, str]]:
    """The names that code is to use, and the file's own for those that differ."""
    sure = sure_names(names, below)
    shown = distinct([name if sure[n] else f"column_{n + 1}" for n, name in enumerate(names)])
    real = {new: old for new, old in zip(shown, names, strict=True) if new != old}
    if hidden := [f"{new} is {old}" for new, old in real.items()]:
        notes.append(Note("layout", f"Names kept from the model: {listed(hidden, 30, 60)}"))
    return shown, real


def frame_rows(frame: pd.DataFrame, count: int) -> list[list[str]]:
    """The first rows as text, which is empty for a blank."""
    return [list(map(_text, row)) for row in frame.head(count).to_numpy(dtype=object)]


def _text(value: Any) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e19 else f"{value:.10g}"
    return str(value).removesuffix(" 00:00:00")
