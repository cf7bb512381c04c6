"""Telling a formula that was edited from one whose references only followed their cells."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from openpyxl.utils import column_index_from_string

from desktop_agent_sandbox.review.alignment import Pairs

_COLUMN, _ROW = r"\$?[A-Z]{1,3}", r"\$?\d+"
_REFERENCE = re.compile(
    rf"""(?P<text>"[^"]*")
    | (?<![\w.$])(?:(?P<sheet>'(?:[^']|'')+'|[\w.]+)!)?
      (?P<area>{_COLUMN}{_ROW}(?::{_COLUMN}{_ROW})?|{_COLUMN}:{_COLUMN}|{_ROW}:{_ROW})(?![\w(!])""",
    re.VERBOSE,
)


class Axis(NamedTuple):
    """Where a sheet's rows, or its columns, went."""

    pairs: Pairs
    old_length: int
    new_length: int

    def places(self, old: int, ends_range: bool) -> tuple[int, ...]:
        if old >= self.old_length:
            # Past the data, nothing shows whether lines were inserted or just filled in.
            last_old, last_new = self.pairs[-1] if self.pairs else (0, 0)
            return old, old + self.new_length - self.old_length, old + last_new - last_old
        at = bisect_left(self.pairs, (old, 0))
        if at < len(self.pairs) and self.pairs[at][0] == old:
            return (self.pairs[at][1],)
        # It was deleted, so a range shrinks.
        if ends_range and at:
            return (self.pairs[at - 1][1], *((old,) if at == len(self.pairs) else ()))
        return (self.pairs[at][1] if at < len(self.pairs) else old,)


class Move(NamedTuple):
    new_name: str | None
    rows: Axis
    columns: Axis


def shape(formula: str) -> str:
    """The formula without the places that it refers to."""
    return _REFERENCE.sub(
        lambda match: match["text"] or re.sub(r"\w+", "#", match["area"]), formula
    )


def follows(old: str, new: str, sheet: str | None, moves: Mapping[str | None, Move]) -> bool:
    """Whether `new` does what `old` did on `sheet`, to the same cells in their new places."""
    if old != new and shape(old) != shape(new):
        return False
    for (name, area), (new_name, new_area) in zip(_areas(old), _areas(new), strict=False):
        move = moves.get(name or sheet)
        if move is None:
            if (name, area) != (new_name, new_area):
                return False
        elif (new_name or moves[sheet].new_name) != move.new_name or not _area_follows(
            area, new_area, move
        ):
            return False
    return True


def _areas(formula: str) -> Iterator[tuple[str, str]]:
    for match in _REFERENCE.finditer(formula):
        if match["area"]:
            yield (match["sheet"] or "").strip("'").replace("''", "'"), match["area"]


def _area_follows(old: str, new: str, move: Move) -> bool:
    for axis, pattern, number in (
        (move.rows, r"\d+", int),
        (move.columns, "[A-Z]+", column_index_from_string),
    ):
        before, after = re.findall(pattern, old), re.findall(pattern, new)
        if len(before) != len(after):
            return False
        for corner, (was, now) in enumerate(zip(before, after, strict=True)):
            if number(now) - 1 not in axis.places(number(was) - 1, ends_range=corner == 1):
                return False
    return True
