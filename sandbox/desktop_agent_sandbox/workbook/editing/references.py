"""The references in a formula, and the changes to a workbook that they must follow."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple, TypeVar

from desktop_agent_sandbox.workbook.calculation.patterns import BRACKETS, LAST_COLUMN, LAST_ROW
from desktop_agent_sandbox.workbook.parts import column_letters, column_number

# A row and a column, both from 1.
Place = tuple[int, int]
ROWS, COLUMNS = 0, 1
LIMITS = (LAST_ROW, LAST_COLUMN)
TEXT = r'"(?:[^"]|"")*"'
SHEET = r"'(?:[^']|'')+'|(?:\[[^\[\]]+\])?[\w.]+(?::[\w.]+)?"
CELL = r"\$?[A-Za-z]{1,3}\$?\d+"
_AREA = rf"(?:{CELL}(?::{CELL})?|\$?[A-Za-z]{{1,3}}:\$?[A-Za-z]{{1,3}}|\$?\d+:\$?\d+)(?![\w.(\[!])"
_REFERENCE = re.compile(
    rf"{TEXT}|#REF!(?:{_AREA})?"
    rf"|(?<![\w.$])(?:(?P<sheet>{SHEET})!(?P<area>{_AREA})?|(?P<bare>{_AREA}))"
    rf"|(?<![\w.$])(?P<table>[\w.]+)(?P<columns>{BRACKETS})|{BRACKETS}"
)
_CORNER = re.compile(r"(\$?(?=[A-Za-z]))?([A-Za-z]*)(\$?)(\d*)")
_DIGITS = re.compile(r"\d+")
T = TypeVar("T")


class Area(NamedTuple):
    first: Place
    last: Place

    def __str__(self) -> str:
        return ":".join(map(address, dict.fromkeys((self.first, self.last))))

    def holds(self, place: Place) -> bool:
        (top, left), (bottom, right) = self
        return top <= place[0] <= bottom and left <= place[1] <= right


def address(place: Place) -> str:
    return f"{column_letters(place[1])}{place[0]}"


@lru_cache(maxsize=100_000)
def area_of(text: str) -> Area:
    corners = [_corner(each) for each in text.split(":")]
    rows = [int(row) for *_, row in corners if row] or (1, LIMITS[ROWS])
    columns = [column_number(name) for _, name, _, _ in corners if name] or (1, LIMITS[COLUMNS])
    return Area((min(rows), min(columns)), (max(rows), max(columns)))


def references(formula: str, home: str) -> Iterator[tuple[str, Area | None]]:
    """The sheet and the cells of each. For a table, that is its name with [], and no cells."""
    for match in _REFERENCE.finditer(formula):
        if match["sheet"] or match["bare"]:
            cells = match["area"] or match["bare"]
            yield _unquoted(match["sheet"] or "") or home, area_of(cells) if cells else None
        elif match["table"]:
            yield match["table"] + "[]", None


def copied(formula: str, start: Place, end: Place) -> str:
    """A formula as it reads when it is copied from one cell to another."""

    def corner(text: str) -> str:
        fixed_column, name, fixed_row, row = _corner(text)
        # Rules and names count round the sheet's edge.
        if name and not fixed_column:
            name = column_letters((column_number(name) + end[1] - start[1] - 1) % LIMITS[1] + 1)
        if row and not fixed_row:
            row = str((int(row) + end[0] - start[0] - 1) % LIMITS[0] + 1)
        return fixed_column + name + fixed_row + row

    def reference(match: re.Match[str]) -> str:
        if not (cells := match["area"] or match["bare"]):
            return match[0]
        return match[0].removesuffix(cells) + ":".join(map(corner, cells.split(":")))

    return _REFERENCE.sub(reference, formula)


@dataclass(frozen=True)
class Change:
    """A change to one sheet that the whole workbook follows. By itself it changes nothing."""

    sheet: str

    def is_on(self, sheet: str) -> bool:
        return sheet.casefold() == self.sheet.casefold()

    def area(self, area: Area) -> Area | None:
        """Where these cells of the sheet are afterwards. None if they were deleted."""
        return area

    def place(self, place: Place) -> Place | None:
        area = self.area(Area(place, place))
        return area.first if area else None

    def move(self, held: dict[Place, T]) -> dict[Place, T]:
        """Move what is held by its place. Gives what has a new place."""
        places = {old: new for old in held if (new := self.place(old)) != old}
        taken = [(new, held.pop(old)) for old, new in places.items()]
        held.update(moved := {new: each for new, each in taken if new})
        return moved

    def ruled(self, area: Area) -> Area | None:
        """The same for the cells of a rule, which spreads to new cells at its end."""
        return self.area(area)

    def corners(self, start: Place, end: Place, resizes: bool) -> tuple[Place, Place]:
        """Where the corners of a picture are afterwards."""
        return start, end

    def cells(self, text: str, rule: bool = False) -> str:
        """For ranges of the sheet with spaces between them. Empty if none is left."""
        moved = (
            (each, (self.ruled if rule else self.area)(area_of(each))) for each in text.split()
        )
        return " ".join(_written(area, like) for like, area in moved if area)

    def formula(self, text: str, home: str, named: bool = False) -> str:
        """`home` is the sheet that the formula is on, and `named` is for a defined name's."""

        def reference(match: re.Match[str]) -> str:
            cells = match["area"] or match["bare"]
            if not cells or not self.is_on(_unquoted(match["sheet"] or "") or home):
                return match[0]
            # A name without $ counts from the cell that uses it. ZZZ1 is a name, not a cell.
            if (named and "$" not in cells) or area_of(cells).last[1] > LIMITS[COLUMNS]:
                return match[0]
            return match[0].removesuffix(cells) + (self.cells(cells) or "#REF!")

        return _REFERENCE.sub(reference, text)

    def rule(self, text: str, home: str, cells: str) -> str:
        """For a rule's formula, which is written for the first of its cells."""
        areas = [area_of(each) for each in cells.split()] if self.is_on(home) else []
        if kept := [first for area in areas if (first := self._first_kept(area))]:
            text = copied(text, _top_left([area.first for area in areas]), _top_left(kept))
        return self.formula(text, home)

    def _first_kept(self, area: Area) -> Place | None:
        return area.first


@dataclass(frozen=True)
class Shift(Change):
    """Rows or columns that are inserted before `at`, or deleted from it if `count` is negative."""

    axis: int
    at: int
    count: int

    def span(self, first: int, last: int) -> tuple[int, int] | None:
        limit = LIMITS[self.axis]
        if (first, last) != (1, limit):
            if first >= self.at:
                first = max(first + self.count, self.at)
            if self.at <= last < limit:
                last = min(max(last + self.count, self.at - 1), limit)
        return (first, last) if first <= last else None

    def area(self, area: Area) -> Area | None:
        if not (span := self.span(area.first[self.axis], area.last[self.axis])):
            return None
        return Area(self.along(area.first, span[0]), self.along(area.last, span[1]))

    def place(self, place: Place) -> Place | None:
        if (number := place[self.axis]) < self.at:
            return place
        return self.along(place, number + self.count) if number + self.count >= self.at else None

    # Code often deletes rows one by one in a loop, so these two take short cuts.
    def move(self, held: dict[Place, T]) -> dict[Place, T]:
        if self.axis == COLUMNS:
            return super().move(held)
        at, by = self.at, self.count
        taken = {old: held.pop(old) for old in [place for place in held if place[ROWS] >= at]}
        moved = {(row + by, n): each for (row, n), each in taken.items() if row + by >= at}
        held.update(moved)
        return moved

    def formula(self, text: str, home: str, named: bool = False) -> str:
        is_above = self.axis == ROWS and _largest_number(text) < self.at
        return text if is_above else super().formula(text, home, named)

    def ruled(self, area: Area) -> Area | None:
        if self.count > 0 and area.last[self.axis] == self.at - 1:
            return Area(area.first, self.along(area.last, self.at - 1 + self.count))
        return self.area(area)

    def corners(self, start: Place, end: Place, resizes: bool) -> tuple[Place, Place]:
        first, last = (self.place(each) or self.along(each, self.at) for each in (start, end))
        if resizes and first[self.axis] < last[self.axis]:
            return first, last
        return first, self.along(end, end[self.axis] + first[self.axis] - start[self.axis])

    def along(self, place: Place, number: int) -> Place:
        return (number, place[1]) if self.axis == ROWS else (place[0], number)

    def _first_kept(self, area: Area) -> Place | None:
        if self.place(area.first):
            return area.first
        return self.along(area.first, self.at - self.count) if self.area(area) else None


@dataclass(frozen=True)
class Shifts(Change):
    """A run of shifts of one sheet and axis, which a cell or a formula follows in one go."""

    shifts: tuple[Shift, ...]
    _spans: dict[tuple[int, int], tuple[int, int] | None] = field(default_factory=dict)

    def area(self, area: Area) -> Area | None:
        shift = self.shifts[0]
        ends = area.first[shift.axis], area.last[shift.axis]
        if ends not in self._spans:
            span: tuple[int, int] | None = ends
            for each in self.shifts:
                span = span and each.span(*span)
            self._spans[ends] = span
        span = self._spans[ends]
        return span and Area(shift.along(area.first, span[0]), shift.along(area.last, span[1]))


@dataclass(frozen=True)
class Move(Change):
    """A block of cells that is cut and pasted."""

    block: Area
    by: Place

    def area(self, area: Area) -> Area | None:
        if not (self.block.holds(area.first) and self.block.holds(area.last)):
            return area
        return Area(*((row + self.by[0], column + self.by[1]) for row, column in area))

    def place(self, place: Place) -> Place | None:
        is_covered = self.block.holds((place[0] - self.by[0], place[1] - self.by[1]))
        return None if is_covered and not self.block.holds(place) else super().place(place)


@dataclass(frozen=True)
class Growth(Change):
    """Rows that a table gains at its end. Its rules spread to them."""

    table: Area
    count: int

    def ruled(self, area: Area) -> Area | None:
        bottom, right = area.last
        if bottom == self.table.last[0] and self.table.holds(area.last):
            return Area(area.first, (bottom + self.count, right))
        return area


@dataclass(frozen=True)
class Rename(Change):
    """A sheet's new name."""

    title: str

    def formula(self, text: str, home: str, named: bool = False) -> str:
        def reference(match: re.Match[str]) -> str:
            sheets = _unquoted(match["sheet"] or "").split(":")
            if not any(map(self.is_on, sheets)):
                return match[0]
            name = ":".join(self.title if self.is_on(each) else each for each in sheets)
            return "'" + name.replace("'", "''") + "'" + match[0].removeprefix(match["sheet"])

        return _REFERENCE.sub(reference, text)


@dataclass(frozen=True)
class Headings(Change):
    """Columns of a table that have new names. One with an empty name was deleted."""

    table: str
    names: tuple[tuple[str, str], ...]

    def formula(self, text: str, home: str, named: bool = False) -> str:
        names = {_escaped(old).casefold(): _escaped(new) for old, new in self.names}

        def reference(match: re.Match[str]) -> str:
            if (match["table"] or "").casefold() != self.table.casefold():
                return match[0]
            pieces = re.split(r"(?<=\[)((?:'.|[^\[\]'])+)(?=\])", match[0])
            pieces[1::2] = [names.get(each.casefold(), each) for each in pieces[1::2]]
            return "".join(pieces) if all(pieces) else "#REF!"

        return _REFERENCE.sub(reference, text)


@lru_cache(maxsize=100_000)
def _largest_number(text: str) -> float:
    return max(map(float, _DIGITS.findall(text)), default=0)


def _escaped(heading: str) -> str:
    return re.sub(r"[\[\]#']", r"'\g<0>", heading)


def _unquoted(sheet: str) -> str:
    return sheet[1:-1].replace("''", "'") if sheet.startswith("'") else sheet


def _corner(text: str) -> tuple[str, ...]:
    match = _CORNER.match(text)
    assert match
    return match.groups("")


def _top_left(places: list[Place]) -> Place:
    return min(row for row, _ in places), min(column for _, column in places)


def _written(area: Area, like: str) -> str:
    """An area with the $ signs of the text that it came from."""
    if area == area_of(like):
        return like
    patterns = like.split(":")
    if len(patterns) == 1 and area.first != area.last:
        patterns *= 2
    corners = []
    for (row, column), pattern in zip(area, patterns, strict=False):
        fixed_column, name, fixed_row, digits = _corner(pattern)
        corners.append(
            fixed_column + (name and column_letters(column)) + fixed_row + (digits and str(row))
        )
    return ":".join(corners)
