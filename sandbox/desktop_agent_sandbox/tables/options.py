"""The caller's overrides of what the reader would guess."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from desktop_agent_sandbox.protocol.tables import SURE_NAMES
from desktop_agent_sandbox.tables.habits import Habits

Wanted = Literal["text", "number", "date"]


@dataclass(frozen=True)
class Options:
    # Rows are counted from 0, after `skiprows`. No rows at all means that there is no header.
    header: tuple[int, ...] | Literal["auto"] = "auto"
    skiprows: int = 0
    sep: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    dayfirst: bool | None = None
    # These two are by column name; the key None stands for every column.
    types: Mapping[str | None, Wanted] = field(default_factory=dict, hash=False)
    na_values: Mapping[str | None, tuple[str, ...]] = field(default_factory=dict, hash=False)
    keep_totals: bool = False
    keep_rows: bool = False
    # None keeps such rows too, but with a warning.
    keep_hidden: bool | None = None
    keep_struck: bool | None = None
    # A look at a file that nobody asked for has no time for OCR.
    ocr: bool = True
    # Load about this many rows, where the format allows it.
    sample: int | None = None
    # Count the rows that a sample passes over.
    count: bool = False
    # From this moment of `time.monotonic`, a wide table's remaining columns are only named.
    deadline: float = math.inf
    # Number the columns whose names could be values, and keep a doubtful first row as data.
    sure_names: bool = False
    # What other files of this shape have settled. With None, those beside the file are asked.
    habits: Habits | None = field(default=None, hash=False)

    def type_of(self, column: str) -> Wanted | None:
        return self.types.get(column, self.types.get(None))

    def blanks_of(self, column: str) -> tuple[str, ...]:
        return self.na_values.get(column, self.na_values.get(None, ()))


def wants_sure_names() -> bool:
    """Whether the code that runs now was written by a model that sees only structure."""
    return bool(os.environ.get(SURE_NAMES))
