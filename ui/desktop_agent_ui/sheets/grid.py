"""The scrolling grid of one sheet, with its letters, numbers, frozen panes and selected cell.

Qt's table has no frozen panes, no text that runs over its neighbours and nothing that floats.
"""

from collections.abc import Iterator

from PySide6.QtCore import QPoint, QRect, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QScrollBar

from desktop_agent_sandbox.protocol.sheets import SheetView, column_letters
from desktop_agent_ui.sheets.geometry import Axis, Geometry, Place
from desktop_agent_ui.sheets.marks import COLOURS, Marking
from desktop_agent_ui.sheets.painting import FAINT, SheetPainter
from desktop_agent_ui.theme import colours

HEADER_HEIGHT = 22
# Panes that would take more of the view than this scroll with the rest.
MOST_FROZEN = 0.6
SELECTION = QColor("#107c41")
Key = Qt.Key
STEPS: dict[int, Place] = {
    Key.Key_Up: (-1, 0),
    Key.Key_Down: (1, 0),
    Key.Key_Left: (0, -1),
    Key.Key_Right: (0, 1),
    Key.Key_PageUp: (-20, 0),
    Key.Key_PageDown: (20, 0),
}


class _Direction:
    """How one axis lies on the screen: its header, then what is frozen, then what scrolls."""

    def __init__(self, axis: Axis, bar: QScrollBar, header: int, size: int) -> None:
        self.axis, self.bar, self.header, self.room = axis, bar, header, size - header
        self.frozen = axis.frozen_length if axis.frozen_length <= MOST_FROZEN * self.room else 0

    def panes(self) -> Iterator[tuple[int, int, int]]:
        """Each one's start in the sheet, its length, and what to add for the screen."""
        if self.frozen:
            yield 0, self.frozen, self.header
        yield (
            self.frozen + self.bar.value(),
            self.room - self.frozen,
            self.header - self.bar.value(),
        )

    def number_at(self, pixel: int) -> int:
        pixel -= self.header
        return self.axis.at(pixel if pixel < self.frozen else pixel + self.bar.value())

    def reveal(self, start: int, length: int) -> None:
        if start >= self.frozen:
            lowest = max(self.bar.value(), start + length - self.room)
            self.bar.setValue(min(lowest, start - self.frozen))


class SheetGrid(QAbstractScrollArea):
    selected = Signal()

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.place: Place = (1, 1)
        self.show_sheet(SheetView(), Marking({}))

    def show_sheet(self, view: SheetView, marking: Marking, place: Place | None = None) -> None:
        """With no `place`, it starts at the top. With one, it scrolls no more than it must."""
        lines = [(y, 0) for y in marking.rows] + [(0, x) for x in marking.columns]
        self.sheet = Geometry(view, [*marking.cells, *lines, place or (0, 0)])
        self._marking = marking
        self._painter = SheetPainter(self.sheet, marking)
        self._fit()
        if place is None:
            self.verticalScrollBar().setValue(0)
            self.horizontalScrollBar().setValue(0)
        self.select(place or (self.sheet.rows.after(view.first, 0), self.sheet.columns.numbers[0]))

    def select(self, place: Place) -> None:
        self.place = self.sheet.owner(place)
        rect, (down, across) = self.sheet.rect(self.place), self._directions()
        down.reveal(rect.y(), rect.height())
        across.reveal(rect.x(), rect.width())
        self.viewport().update()
        self.selected.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        (down, across), point = self._directions(), event.position().toPoint()
        if point.y() >= down.header and point.x() >= across.header:
            self.select((down.number_at(point.y()), across.number_at(point.x())))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        sheet, keys = self.sheet, QKeySequence.StandardKey
        top, left, bottom, right = sheet.area(self.place)
        if step := STEPS.get(event.key()):
            y = sheet.rows.after(bottom if step[0] > 0 else top, step[0])
            self.select((y, sheet.columns.after(right if step[1] > 0 else left, step[1])))
        elif event.matches(keys.MoveToStartOfDocument):
            self.select((sheet.rows.numbers[0], sheet.columns.numbers[0]))
        elif event.matches(keys.MoveToEndOfDocument):
            self.select(max((at for at, cell in sheet.cells.items() if cell.text), default=(1, 1)))
        elif event.matches(keys.Copy):
            cell = sheet.cells.get(self.place)
            QGuiApplication.clipboard().setText(cell.text.strip() if cell else "")
        else:
            event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        painter, (down, across) = QPainter(self.viewport()), self._directions()
        for top, height, dy in down.panes():
            for left, width, dx in across.panes():
                area = QRect(left, top, width, height)
                painter.save()
                painter.translate(QPoint(dx, dy))
                painter.setClipRect(area)
                self._painter.paint(painter, area)
                painter.setPen(QPen(SELECTION, 2, j=Qt.PenJoinStyle.MiterJoin))
                painter.drawRect(self.sheet.rect(self.place).adjusted(-1, -1, 0, 0))
                painter.restore()
        font = self.font()
        font.setPixelSize(11)
        painter.setFont(font)
        painter.fillRect(0, 0, across.header, down.header, QColor(colours().panel))
        self._header(painter, down, across, of_rows=True)
        self._header(painter, across, down, of_rows=False)

    def _header(
        self, painter: QPainter, along: _Direction, other: _Direction, of_rows: bool
    ) -> None:
        def box(start: int, length: int, offset: int = 0, depth: int = other.header) -> QRect:
            if of_rows:
                return QRect(offset, start, depth, length)
            return QRect(start, offset, length, depth)

        look, axis, side = colours(), along.axis, 0 if of_rows else 1
        whole = self._marking.rows if of_rows else self._marking.columns
        for first, length, shift in along.panes():
            painter.setClipRect(box(first + shift, length))
            painter.fillRect(box(first + shift, length), QColor(look.panel))
            for number in axis.between(first, first + length):
                start, end = axis.start(number) + shift, axis.start(number + 1) + shift
                if current := number == self.place[side]:
                    painter.fillRect(box(start, end - start), QColor(look.selected))
                if number in whole:
                    colour = QColor(COLOURS[self._marking.lines])
                    painter.fillRect(box(start, end - start, 0, 3), colour)
                # A heavier line shows where rows or columns are hidden, or left out.
                gap = axis.after(number, 1) > number + 1
                line = QColor(look.muted if gap else look.line)
                painter.fillRect(box(end - 1 - gap, 1 + gap), line)
                painter.setPen(QColor(look.text if current else look.muted))
                name = str(number) if of_rows else column_letters(number)
                painter.drawText(box(start, end - start), Qt.AlignmentFlag.AlignCenter, name)
        painter.setClipping(False)
        edge = box(0, along.header + along.room, other.header - 1, 1)
        painter.fillRect(edge, QColor(look.strong_line))
        if along.frozen:
            painter.fillRect(
                box(along.header + along.frozen - 1, 1, other.header, other.room), FAINT
            )

    def _directions(self) -> tuple[_Direction, _Direction]:
        sheet, size = self.sheet, self.viewport().size()
        numbers = 14 + 7 * len(str(sheet.rows.numbers[-1]))
        return (
            _Direction(sheet.rows, self.verticalScrollBar(), HEADER_HEIGHT, size.height()),
            _Direction(sheet.columns, self.horizontalScrollBar(), numbers, size.width()),
        )

    def _fit(self) -> None:
        for each in self._directions():
            each.bar.setRange(0, max(0, each.axis.length - each.room))
            each.bar.setPageStep(each.room - each.frozen)
            each.bar.setSingleStep(20)
