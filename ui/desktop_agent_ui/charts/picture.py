"""A chart's picture, which names the mark under the pointer."""

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPen,
)

from desktop_agent_sandbox.protocol.plots import INK, Shape
from desktop_agent_ui.charts.hits import Hit, HitMap, middle_of
from desktop_agent_ui.controls import draw_text
from desktop_agent_ui.views.picture import Picture

PADDING, OFFSET, WIDEST_TIP, MOST_LINES = 8, 14, 420, 9
STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


def wedge_path(shape: Shape) -> QPainterPath:
    x, y, inner, outer, start, end = shape
    inside, outside = (QRectF(x - r, y - r, 2 * r, 2 * r) for r in (inner, outer))
    path = QPainterPath()
    path.arcMoveTo(outside, start)
    path.arcTo(outside, start, end - start)
    if inner:
        path.arcTo(inside, end, start - end)
    else:
        path.lineTo(x, y)
    path.closeSubpath()
    return path


class ChartPicture(Picture):
    # A `ChartMark`.
    mark_chosen = Signal(object)

    def __init__(self, image: QImage, marks: HitMap, name: str, largest: QSize) -> None:
        super().__init__(image, name, largest)
        self.marks = marks
        self.pointed: Hit | None = None
        self._pointer = QPointF()
        # The mark that the arrow keys have reached.
        self._current = 0
        self.setMouseTracking(bool(marks.hits))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus if marks.hits else Qt.FocusPolicy.NoFocus)

    def place_of(self, hit: Hit) -> QPointF:
        return self.area().topLeft() + QPointF(*middle_of(hit.shape)) / self._scale()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point_at(self._hit(event.position()), event.position())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (hit := self._hit(event.position())):
            self.mark_chosen.emit(hit.mark)

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(None, QPointF())

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._step(0)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._point_at(None, QPointF())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in STEPS:
            self._step(STEPS[key])
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space) and self.pointed:
            self.mark_chosen.emit(self.pointed.mark)
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.pointed:
            painter = QPainter(self)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._outline(painter, self.pointed.shape)
            self._tip(painter, [line for line in self.pointed.lines()[:MOST_LINES] if line])

    def _scale(self) -> float:
        return self.image.width() / max(1, self.area().width())

    def _hit(self, place: QPointF) -> Hit | None:
        inside = (place - self.area().topLeft()) * self._scale()
        return self.marks.at(inside.x(), inside.y(), self._scale())

    def _step(self, by: int) -> None:
        if hits := self.marks.hits:
            self._current = (self._current + by) % len(hits)
            self._point_at(hits[self._current], self.place_of(hits[self._current]))
            self.setAccessibleDescription(". ".join(hits[self._current].lines()))

    def _point_at(self, hit: Hit | None, pointer: QPointF) -> None:
        if (hit is None) != (self.pointed is None):
            self.setCursor(Qt.CursorShape.PointingHandCursor if hit else Qt.CursorShape.ArrowCursor)
        if hit or self.pointed:
            self.pointed, self._pointer = hit, pointer
            self.update()

    def _outline(self, painter: QPainter, shape: Shape) -> None:
        scale, path = self._scale(), QPainterPath()
        if len(shape) == 2:
            path.addEllipse(QPointF(*shape), 5 * scale, 5 * scale)
        elif len(shape) == 4:
            path.addRect(QRectF(QPointF(*shape[:2]), QPointF(*shape[2:])))
        else:
            path = wedge_path(shape)
        painter.save()
        painter.translate(self.area().topLeft())
        painter.scale(1 / scale, 1 / scale)
        painter.setPen(QPen(QColor(INK), 1.5 * scale))
        painter.setBrush(QColor(255, 255, 255, 60))
        painter.drawPath(path)
        painter.restore()

    def _tip(self, painter: QPainter, lines: list[str]) -> None:
        metrics, seen = self.fontMetrics(), QRectF(self.visibleRegion().boundingRect())
        room = int(min(WIDEST_TIP, (seen.width() or self.width()) - 3 * PADDING))
        # The value is at a line's end, so that is what must stay.
        lines = [metrics.elidedText(line, Qt.TextElideMode.ElideLeft, room) for line in lines]
        width = max(map(metrics.horizontalAdvance, lines)) + 2 * PADDING + 2
        box = QRectF(0, 0, width, len(lines) * metrics.lineSpacing() + 1.5 * PADDING)
        x, y = self._pointer.x() + OFFSET, self._pointer.y() - OFFSET - box.height()
        if x + width > seen.right():
            x = max(seen.left(), self._pointer.x() - OFFSET - width)
        box.moveTo(x, y if y >= seen.top() else self._pointer.y() + OFFSET)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(INK))
        painter.drawRoundedRect(box, 6, 6)
        painter.setPen(QColor("white"))
        inside = box.adjusted(PADDING, 0.75 * PADDING, 0, 0).toRect()
        for at, line in enumerate(lines):
            area = inside.translated(0, at * metrics.lineSpacing())
            draw_text(painter, area, Qt.AlignmentFlag.AlignLeft, line)
