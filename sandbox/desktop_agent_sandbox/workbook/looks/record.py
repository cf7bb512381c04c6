"""The looks of a sheet, as far as they bear on its meaning. Rows and columns count from 0."""

from dataclasses import dataclass, field
from typing import NamedTuple

Place = tuple[int, int]
# A stretch of a cell's text, and whether it is small and raised.
Run = tuple[str, bool]


class Style(NamedTuple):
    number_format: str = ""
    bold: bool = False
    struck: bool = False
    indent: int = 0


@dataclass
class Looks:
    # Rows that a filter or a person hid, but not those of a folded group.
    hidden: set[int] = field(default_factory=set)
    struck: set[int] = field(default_factory=set)
    bold: set[int] = field(default_factory=set)
    indents: dict[int, int] = field(default_factory=dict)
    # Rows with a formula that adds up cells of its own column.
    sums: set[int] = field(default_factory=set)
    formats: dict[Place, str] = field(default_factory=dict)
    # Of the cells whose plain text would mislead.
    runs: dict[Place, list[Run]] = field(default_factory=dict)
    # How many cells hold an error, where no other search counts them.
    errors: int = 0

    def add(self, row: int, column: int, style: Style) -> None:
        """Takes in the style of a cell that holds something."""
        if style.number_format:
            self.formats[row, column] = style.number_format
        if style.bold:
            self.bold.add(row)
        if style.struck:
            self.struck.add(row)
        if style.indent:
            self.indents.setdefault(row, style.indent)
