"""The marks that a review draws on one version of a sheet."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from typing import NamedTuple

from desktop_agent_sandbox.protocol.review import Marks
from desktop_agent_ui.sheets.geometry import Place

# A sheet is drawn on white in the dark theme too, so these do not follow the theme.
COLOURS = {
    "edited": "#e07b00",
    "result": "#2f5fe3",
    "broken": "#d92d20",
    "format": "#7c3aad",
    "inserted": "#159447",
    "deleted": "#d92d20",
}
NAMES = {
    "edited": "Edited",
    "result": "Result moved",
    "broken": "Broken",
    "format": "Reformatted",
    "inserted": "Inserted",
    "deleted": "Deleted",
}


class Marking(NamedTuple):
    cells: dict[Place, str]
    # The whole rows and columns that only this version has, and what they are marked as.
    rows: frozenset[int] = frozenset()
    columns: frozenset[int] = frozenset()
    lines: str = "inserted"
    # Whether anything happened to the sheet, in either version.
    changed: bool = False


def has_changes(marks: Marks) -> bool:
    return marks != Marks(marks.after, marks.after)


def marking(marks: Marks, before: bool) -> Marking:
    if not before:
        cells: dict[Place, str] = {(y, x): kind for kind, y, x in marks.cells}
        rows, columns = frozenset(marks.inserted_rows), frozenset(marks.inserted_columns)
        return Marking(cells, rows, columns, "inserted", has_changes(marks))
    back, now = carrier(marks, to_before=True), marking(marks, before=False)
    cells = {
        back(place): kind
        for place, kind in now.cells.items()
        if place[0] not in now.rows and place[1] not in now.columns
    }
    rows, columns = frozenset(marks.deleted_rows), frozenset(marks.deleted_columns)
    return Marking(cells, rows, columns, "deleted", now.changed)


def carrier(marks: Marks, to_before: bool) -> Callable[[Place], Place]:
    """What gives a cell's place in the other version."""
    way = -1 if to_before else 1
    row = _line_carrier(*(marks.deleted_rows, marks.inserted_rows)[::way])
    column = _line_carrier(*(marks.deleted_columns, marks.inserted_columns)[::way])
    return lambda place: (row(place[0]), column(place[1]))


def _line_carrier(gone: Sequence[int], come: Sequence[int]) -> Callable[[int], int]:
    # For each line that came, the rank among the lines of both versions that it stands before.
    ranks = [number - at for at, number in enumerate(come)]

    def carry(number: int) -> int:
        rank = number - bisect_left(gone, number)
        return rank + bisect_right(ranks, rank)

    return carry
