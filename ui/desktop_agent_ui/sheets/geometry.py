"""Where each row, column and cell of a sheet lies, in pixels from the corner of A1."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Mapping
from functools import lru_cache
from itertools import accumulate

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QFont, QFontMetrics, QFontMetricsF
from PySide6.QtWidgets import QApplication

from desktop_agent_sandbox.protocol.sheets import MAX_ROWS, Drawing, Look, SheetCell, SheetView

Place = tuple[int, int]
PADDING = 3
# Empty rows and columns are drawn past the data, as in a spreadsheet.
SPARE_ROWS, SPARE_COLUMNS = 60, 26
TALLEST = 545
# A digit's width in Calibri, as a share of the font's size. Columns are sized to fit such digits.
DIGIT = 0.52


@lru_cache(maxsize=512)
def font_of(look: Look) -> QFont:
    font = QFont([look.font or "Calibri", "Carlito", *QApplication.font().families()])
    font.setPixelSize(100)
    font.setBold(look.bold)
    # A stand-in for a missing font may be much wider.
    narrowing = min(1, DIGIT * 100 / (QFontMetricsF(font).horizontalAdvance("0") or 1))
    font.setPixelSize(max(1, round(look.points * 4 / 3 * narrowing)))
    font.setItalic(look.italic)
    font.setUnderline(look.underline)
    font.setStrikeOut(look.strike)
    return font


class Axis:
    """The rows, or the columns, that are shown."""

    def __init__(self, sizes: Mapping[int, int], frozen: int) -> None:
        self.numbers = list(sizes)
        self._starts = [0, *accumulate(sizes.values())]
        self.length = self._starts[-1]
        self.frozen_length = self.start(frozen + 1)

    def start(self, number: int) -> int:
        return self._starts[bisect_left(self.numbers, number)]

    def at(self, pixel: int) -> int:
        return self.numbers[min(max(bisect_right(self._starts, pixel), 1), len(self.numbers)) - 1]

    def between(self, first_pixel: int, last_pixel: int, beyond: int = 0) -> list[int]:
        first = max(bisect_right(self._starts, first_pixel) - 1 - beyond, 0)
        return self.numbers[first : bisect_right(self._starts, last_pixel) + beyond]

    def after(self, number: int, steps: int) -> int:
        at = bisect_left(self.numbers, number) + steps
        return self.numbers[min(max(at, 0), len(self.numbers) - 1)]


class Geometry:
    def __init__(self, view: SheetView, unhidden: Collection[Place] = ()) -> None:
        """The rows and columns of the `unhidden` cells are shown, though the file hides them."""
        self.view = view
        self.cells = {(cell.row, cell.column): cell for cell in view.cells}
        hidden_rows = view.hidden_rows - {y for y, _ in unhidden}
        hidden_columns = view.hidden_columns - {x for _, x in unhidden}

        ends = [cell.column for cell in view.cells]
        ends += [each.column + each.width // (view.usual_width or 64) for each in view.drawings]
        columns = range(1, max(ends, default=0) + SPARE_COLUMNS + 1)
        widths = {x: view.widths.get(x) or view.usual_width or 64 for x in columns}
        shown = {x: width for x, width in widths.items() if x not in hidden_columns}
        self.columns = Axis(shown or widths, view.frozen_columns)

        last = view.last
        if last >= view.rows:
            ends = [each.row + each.height // (view.usual_height or 20) for each in view.drawings]
            last = max([last, *ends]) + SPARE_ROWS
        rows = [*range(1, view.frozen_rows + 1), *range(view.first, last + 1)[: 2 * MAX_ROWS]]
        self._merged = {(area[0], area[1]): area for area in view.merged}
        needed = self._needed_heights(widths)
        usual = view.usual_height or 20
        heights = {y: view.heights.get(y) or max(needed.get(y, 0), usual) for y in rows or [1]}
        shown = {y: heights[y] for y in sorted(heights) if y not in hidden_rows}
        self.rows = Axis(shown or heights, view.frozen_rows)
        self.merged = {place: self.rect(place) for place in self._merged}

    def look(self, cell: SheetCell) -> Look:
        return self.view.looks[cell.look] if 0 <= cell.look < len(self.view.looks) else Look()

    def area(self, place: Place) -> tuple[int, int, int, int]:
        return self._merged.get(place) or (*place, *place)

    def rect(self, place: Place) -> QRect:
        """Of a cell, or of the merged range that it begins."""
        return self.span(*self.area(place))

    def span(self, top: int, left: int, bottom: int, right: int) -> QRect:
        x, y = self.columns.start(left), self.rows.start(top)
        return QRect(x, y, self.columns.start(right + 1) - x, self.rows.start(bottom + 1) - y)

    def drawing_rect(self, drawing: Drawing) -> QRect:
        x, y = self.columns.start(drawing.column), self.rows.start(drawing.row)
        return QRect(x + drawing.x, y + drawing.y, drawing.width, drawing.height)

    def owner(self, place: Place) -> Place:
        """The first cell of the merged range that holds this one, or else itself."""
        y, x = place
        holding = (at for at, a in self._merged.items() if a[0] <= y <= a[2] and a[1] <= x <= a[3])
        return next(holding, place)

    def _needed_heights(self, widths: Mapping[int, int]) -> dict[int, int]:
        needed: dict[int, int] = {}
        for place, cell in self.cells.items():
            if not cell.text or cell.row in self.view.heights or place in self._merged:
                continue
            look, width = self.look(cell), widths.get(cell.column, 0) - 2 * PADDING
            height = round(look.points * 1.7)
            if look.turned:
                height = QFontMetrics(font_of(look)).horizontalAdvance(cell.text[:100]) + 8
            elif look.wrap and (len(cell.text) * look.points * 0.8 > width or "\n" in cell.text):
                box = QRect(0, 0, width, TALLEST)
                metrics = QFontMetrics(font_of(look))
                height = (
                    metrics.boundingRect(box, Qt.TextFlag.TextWordWrap, cell.text[:500]).height()
                    + 4
                )
            needed[cell.row] = max(needed.get(cell.row, 0), min(height, TALLEST))
        return needed
