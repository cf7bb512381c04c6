"""What an engine is asked, and how its answers are read."""

from collections.abc import Callable
from datetime import datetime, timedelta
from itertools import count, takewhile
from typing import NamedTuple

from desktop_agent_sandbox.workbook.calculation.values import Place, Result, Value, spread


class Asked(NamedTuple):
    """A formula whose result is wanted."""

    # Its rows and columns. None for one that spills.
    size: tuple[int, int] | None
    functions: frozenset[str]


class Question(NamedTuple):
    """A workbook whose formulas have no results."""

    content: bytes
    asked: dict[Place, Asked]
    # The cells into which nothing can spill.
    filled: set[Place]
    now: datetime

    @property
    def serial(self) -> float:
        """`now`, as a spreadsheet counts days."""
        return (self.now - datetime(1899, 12, 30)) / timedelta(days=1)


def read_results(
    question: Question,
    value: Callable[[Place], Value | None],
    spill: Callable[[Place], tuple[int, int]] | None = None,
) -> dict[Place, Result]:
    """The results that an engine has. Without `spill`, a spill's size is found by looking."""
    results, filled = {}, set(question.filled)

    def is_spilled(cell: Place) -> bool:
        return cell not in filled and value(cell) is not None

    def look(place: Place) -> tuple[int, int]:
        sheet, top, left = place
        below = takewhile(is_spilled, ((sheet, row, left) for row in count(top + 1)))
        beside = takewhile(is_spilled, ((sheet, top, column) for column in count(left + 1)))
        return 1 + len(list(below)), 1 + len(list(beside))

    for place, asked in sorted(question.asked.items()):
        (sheet, top, left), (height, width) = place, asked.size or (spill or look)(place)
        rows = [
            [value((sheet, row, column)) for column in range(left, left + width)]
            for row in range(top, top + height)
        ]
        if rows[0][0] is not None:
            # An array shows 0 for an empty cell.
            results[place] = tuple(tuple(0.0 if v is None else v for v in row) for row in rows)
            filled.update(cell for cell, _ in spread(place, results[place]))
    return results
