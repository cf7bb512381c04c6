"""Formulas apart from their places, so that a column that was filled down has one pattern."""

import re
from typing import NamedTuple

from desktop_agent_sandbox.protocol.sheets import column_letters, column_number

LAST_ROW, LAST_COLUMN = 2**20, 2**14
BRACKETS = r"\[(?:'.|[^\[\]']|\[(?:'.|[^\[\]'])*\])*\]"
_COLUMN, _ROW = r"\$?[A-Za-z]{1,3}", r"\$?\d+"
_AREA = re.compile(
    rf""" "[^"]*" | '[^']*' | {BRACKETS} | (?<![\w.$\\])
    ({_COLUMN}{_ROW}(?::{_COLUMN}{_ROW})? | {_COLUMN}:{_COLUMN} | {_ROW}:{_ROW}) (?![\w.(!\[])""",
    re.VERBOSE,
)
_CORNER = re.compile(r"(?:(\$?)([A-Za-z]+))?(?:(\$?)(\d+))?")
# Stands for an area in a pattern's text. XML cannot hold it.
GAP = "\0"

# A row or a column: whether it is fixed, and its number or else its distance from the formula.
Line = tuple[bool, int]
# A row and a column. A whole column has no row, and a whole row no column.
Corner = tuple[Line | None, Line | None]


class Pattern(NamedTuple):
    """A formula's text with gaps, and the one or two corners of the area in each gap."""

    text: str
    areas: tuple[tuple[Corner, ...], ...]

    def at(self, row: int, column: int) -> str:
        """The formula, as it is spelled in this cell."""

        def spelled(corner: Corner) -> str:
            down, across = corner
            name = column_letters(number(across, column, LAST_COLUMN)) if across else ""
            left = "$" * across[0] + name if across else ""
            return left + ("$" * down[0] + str(number(down, row, LAST_ROW)) if down else "")

        areas = [":".join(map(spelled, area)) for area in self.areas]
        return "".join(map("".join, zip(self.text.split(GAP), [*areas, ""], strict=True)))


def number(line: Line, own: int, last: int) -> int:
    """A relative reference wraps round the sheet's edge."""
    return line[1] if line[0] else (own + line[1] - 1) % last + 1


def pattern_of(formula: str, row: int, column: int) -> Pattern:
    areas = []

    def take(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0]
        corners: list[Corner] = []
        for corner in match[1].split(":"):
            fixed_across, name, fixed_down, digits = _CORNER.findall(corner)[0]
            down, across = int(digits or 0), column_number(name)
            # It is a name, such as TAX0 or ZZZ1.
            if across > LAST_COLUMN or (digits and not 0 < down <= LAST_ROW):
                return match[0]
            corners.append((_line(fixed_down, down, row), _line(fixed_across, across, column)))
        areas.append(tuple(corners))
        return GAP

    return Pattern(_AREA.sub(take, formula), tuple(areas))


def _line(fixed: str, line: int, own: int) -> Line | None:
    return None if not line else (True, line) if fixed else (False, line - own)
