"""The cells of the part of a sheet that is shown, while their looks are being worked out."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from desktop_agent_sandbox.protocol.sheets import MAX_CELLS, Look, Spark
from desktop_agent_sandbox.workbook.view.layout import Area


@dataclass(slots=True)
class Draft:
    look: Look
    value: object = None
    formula: str = ""
    number_format: str = "General"
    spark: Spark | None = None


class Page:
    def __init__(self, plain: Look) -> None:
        self.cells: dict[tuple[int, int], Draft] = {}
        # The frozen rows, and those of this part.
        self.rows: list[int] = []
        self.columns = 0
        # Whether it is all of the sheet.
        self.whole = True
        # What the sheet has that is not drawn, such as "comments".
        self.omitted: list[str] = []
        self.plain = plain

    def within(self, area: Area) -> Iterator[tuple[int, int, Draft]]:
        """The cells of a range, with the empty ones among the data while there is room."""
        top, left, bottom, right = area
        for y in self.rows[bisect_left(self.rows, top) : bisect_right(self.rows, bottom)]:
            for x in range(left, min(right, self.columns) + 1):
                if (y, x) not in self.cells and len(self.cells) < 1.5 * MAX_CELLS:
                    self.cells[y, x] = Draft(self.plain)
                if cell := self.cells.get((y, x)):
                    yield y, x, cell
