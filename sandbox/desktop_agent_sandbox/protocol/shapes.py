"""A column as a read gave it."""

from typing import Literal

from msgspec import Struct

# Whole numbers and decimals are one kind, since a month may happen to have no cents.
Kind = Literal["text", "number", "date", "time", "boolean", "empty"]


class ReadColumn(Struct, frozen=True):
    name: str
    kind: Kind
    total: float | None = None
