"""Painting a part of a sheet, on white in the dark theme too, since its colours assume so."""

import re
from contextlib import suppress
from itertools import pairwise

from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QImage, QPainter, QPen

from desktop_agent.problems import Problem
from desktop_agent_sandbox.protocol.sheets import Drawing, Look, SheetCell, Spark
from desktop_agent_ui.sheets.geometry import PADDING, Geometry, Place, font_of
from desktop_agent_ui.sheets.marks import COLOURS, Marking
from desktop_agent_ui.views.picture import read_png

GRID, FAINT, INK = QColor("#e1e3e8"), QColor("#7a8396"), QColor("#1a1d24")
# How many empty columns a long text may run over.
OVERFLOW = 20
SMALLEST_FONT = 8
# With no number format, Excel shows as many decimals as fit.
LONG_FRACTION = re.compile(r"-?\d+\.\d{3,}")
Align = Qt.AlignmentFlag
ACROSS = {"left": Align.AlignLeft, "centre": Align.AlignHCenter, "right": Align.AlignRight}
DOWN = {"top": Align.AlignTop, "centre": Align.AlignVCenter, "bottom": Align.AlignBottom}
USUAL_SIDE = {"text": "left", "number": "right", "error": "centre", "unknown": "left"}


class SheetPainter:
    def __init__(self, geometry: Geometry, marking: Marking) -> None:
        self._geometry, self._marking = geometry, marking
        self._images: dict[int, QImage] = {}

    def paint(self, painter: QPainter, area: QRect) -> None:
        sheet = self._geometry
        rows = sheet.rows.between(area.top(), area.bottom())
        columns = sheet.columns.between(area.left(), area.right())
        painter.fillRect(area, Qt.GlobalColor.white)
        if sheet.view.gridlines:
            for y in rows:
                painter.fillRect(area.x(), sheet.rows.start(y + 1) - 1, area.width(), 1, GRID)
            for x in columns:
                painter.fillRect(sheet.columns.start(x + 1) - 1, area.y(), 1, area.height(), GRID)

        near = sheet.columns.between(area.left(), area.right(), OVERFLOW)
        merged = {place: rect for place, rect in sheet.merged.items() if rect.intersects(area)}
        covered = {
            (y, x)
            for top, left, bottom, right in map(sheet.area, merged)
            for y in rows
            if top <= y <= bottom
            for x in near
            if left <= x <= right
        }
        cells = [cell for y in rows for x in near if (cell := sheet.cells.get((y, x)))]
        boxes = {p: sheet.rect(p) for c in cells if (p := (c.row, c.column)) not in covered}
        for rect in merged.values():
            painter.fillRect(rect.adjusted(0, 0, -1, -1), Qt.GlobalColor.white)
        shown = [(sheet.cells[p], rect) for p, rect in (boxes | merged).items() if p in sheet.cells]
        for cell, rect in shown:
            if (fill := sheet.look(cell).fill) is not None:
                painter.fillRect(rect, QColor(fill))
            if cell.spark:
                _spark(painter, cell.spark, QRectF(rect.adjusted(2, 2, -3, -3)))
        for cell, rect in shown:
            if cell.text or cell.kind == "unknown":
                self._text(painter, cell, rect, covered)
        for cell in cells:
            _edges(painter, sheet.look(cell), sheet.span(*(cell.row, cell.column) * 2))
        self._marks(painter, area, rows, columns)
        for number, drawing in enumerate(sheet.view.drawings):
            if (rect := sheet.drawing_rect(drawing)).intersects(area):
                self._drawing(painter, number, drawing, rect)

    def _text(self, painter: QPainter, cell: SheetCell, rect: QRect, covered: set[Place]) -> None:
        look, text = self._geometry.look(cell), cell.text[:1000]
        font, side = font_of(look), look.across or USUAL_SIDE[cell.kind]
        left, right = (0, look.indent) if side == "right" else (look.indent, 0)
        inside = rect.adjusted(PADDING + left, 0, -PADDING - right, -2)
        flags = int(ACROSS[side] | DOWN[look.down] | Align.AlignAbsolute)
        painter.setPen(QColor(look.colour))
        if cell.kind == "unknown":
            painter.setPen(FAINT)
            text = QFontMetrics(font).elidedText(
                cell.content, Qt.TextElideMode.ElideRight, inside.width()
            )
        elif cell.kind != "text":
            font, text = _fitted(font, text, inside.height() if look.turned else inside.width())
        elif look.wrap:
            flags |= Qt.TextFlag.TextWordWrap
        else:
            text = text.replace("\n", " ")
            if not look.turned and QFontMetrics(font).horizontalAdvance(text) > inside.width():
                rect = self._room(cell, rect, side, covered)
        painter.save()
        painter.setClipRect(rect, Qt.ClipOperation.IntersectClip)
        if look.turned:
            painter.translate(rect.center())
            painter.rotate(look.turned)
            inside = QRect(0, 0, rect.height() - 2 * PADDING, rect.width())
            inside.moveCenter(QPoint())
            flags = Align.AlignCenter | Qt.TextFlag.TextWordWrap
        painter.setFont(font)
        painter.setLayoutDirection(Qt.LayoutDirection.LayoutDirectionAuto)
        painter.drawText(inside, flags | Qt.TextFlag.TextDontClip, text)
        painter.restore()

    def _room(self, cell: SheetCell, rect: QRect, side: str, covered: set[Place]) -> QRect:
        """A cell with the empty ones beside it, over which its text may run."""
        sheet = self._geometry
        if (cell.row, cell.column) in sheet.merged:
            return rect
        for step in {"left": (1,), "right": (-1,), "centre": (1, -1)}[side]:
            for distance in range(1, OVERFLOW):
                place = cell.row, cell.column + step * distance
                other = sheet.cells.get(place)
                if place in covered or (other and (other.text or other.content)):
                    break
                rect = rect.united(sheet.rect(place))
        return rect

    def _marks(self, painter: QPainter, area: QRect, rows: list[int], columns: list[int]) -> None:
        sheet, marking = self._geometry, self._marking
        wash = QColor(COLOURS[marking.lines])
        wash.setAlpha(45)
        for y in marking.rows.intersection(rows):
            painter.fillRect(sheet.span(y, columns[0], y, columns[-1]), wash)
        for x in marking.columns.intersection(columns):
            painter.fillRect(sheet.span(rows[0], x, rows[-1], x), wash)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for place in ((y, x) for y in rows for x in columns if (y, x) in marking.cells):
            kind, rect = marking.cells[place], sheet.rect(place)
            colour = QColor(COLOURS[kind])
            # The line's style tells them apart too, for those who see few colours.
            solid = kind in ("edited", "broken")
            style = Qt.PenStyle.SolidLine if solid else Qt.PenStyle.DashLine
            painter.setPen(QPen(colour, 2 if solid else 1, style, j=Qt.PenJoinStyle.MiterJoin))
            painter.drawRect(rect.adjusted(solid, solid, -2, -2))
            colour.setAlpha(30)
            painter.fillRect(rect, colour)

    def _drawing(self, painter: QPainter, number: int, drawing: Drawing, rect: QRect) -> None:
        painter.save()
        painter.setClipRect(rect, Qt.ClipOperation.IntersectClip)
        if drawing.png:
            density = painter.device().devicePixelRatioF()
            if number not in self._images:
                self._images[number] = QImage()
                with suppress(Problem):
                    self._images[number] = read_png(drawing.png).scaled(
                        rect.size() * density, mode=Qt.TransformationMode.SmoothTransformation
                    )
            painter.drawImage(rect, self._images[number])
            painter.setPen(GRID)
            painter.drawRect(rect.adjusted(0, 0, -1, -1))
        else:
            fill = QColor(Qt.GlobalColor.transparent if drawing.fill is None else drawing.fill)
            painter.setBrush(fill)
            painter.setPen(FAINT)
            painter.drawRect(rect.adjusted(0, 0, -1, -1))
            is_dark = drawing.fill is not None and fill.lightness() < 140
            painter.setPen(QColor("white") if is_dark else INK)
            painter.setFont(font_of(Look()))
            painter.drawText(rect.adjusted(8, 4, -6, 0), Qt.TextFlag.TextWordWrap, drawing.text)
        painter.restore()


def _fitted(font: QFont, text: str, width: int) -> tuple[QFont, str]:
    """A number is never cut, which would make it another. It is rounded, shrunk or ###."""
    font, whole = QFont(font), text
    while QFontMetrics(font).horizontalAdvance(text) > width + PADDING:
        if text != text.strip():
            text = text.strip()
        elif LONG_FRACTION.fullmatch(text):
            text = f"{float(whole):.{len(text.partition('.')[2]) - 1}f}"
        elif font.pixelSize() <= SMALLEST_FONT:
            return font, "###"
        else:
            font.setPixelSize(font.pixelSize() - 1)
    return font, text


def _edges(painter: QPainter, look: Look, rect: QRect) -> None:
    x, y, width, height = rect.x() - 1, rect.y() - 1, rect.width(), rect.height()
    for side, edge in enumerate(look.edges):
        if edge and side % 2:
            top = y + height * (side == 3) - edge[0] // 2
            painter.fillRect(x, top, width + 1, edge[0], QColor(edge[1]))
        elif edge:
            left = x + width * (side == 2) - edge[0] // 2
            painter.fillRect(left, y, edge[0], height + 1, QColor(edge[1]))


def _spark(painter: QPainter, spark: Spark, box: QRectF) -> None:
    colour, step = QColor(spark.colour), box.width() / (len(spark.values) or 1)
    points = [
        QPointF(box.x() + (at + 0.5) * step, box.bottom() - value * box.height())
        if value is not None
        else None
        for at, value in enumerate(spark.values)
    ]
    if spark.kind == "bar":
        start, end = sorted(box.width() * (v or 0) for v in (spark.zero, *spark.values, 0)[:2])
        painter.fillRect(QRectF(box.x() + start, box.y(), end - start, box.height()), colour)
    elif spark.kind == "columns":
        zero = box.bottom() - spark.zero * box.height()
        for point in (point for point in points if point is not None):
            top, height = min(zero, point.y()), max(abs(zero - point.y()), 1)
            painter.fillRect(QRectF(point.x() - step * 0.4, top, step * 0.8, height), colour)
    else:
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(colour, 1.2))
        for one, other in pairwise(points):
            if one is not None and other is not None:
                painter.drawLine(one, other)
        painter.restore()
