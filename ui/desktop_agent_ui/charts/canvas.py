"""The words and legends of a chart that the window draws."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from desktop_agent_sandbox.protocol.plots import INK, MUTED

LINE, WIDEST_NAME = 18, 200


class Canvas:
    def __init__(self, painter: QPainter) -> None:
        self.painter = painter
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)

    def width(self, text: str, size: int = 12, bold: bool = False) -> float:
        return QFontMetricsF(_font(size, bold)).horizontalAdvance(text)

    def write(
        self,
        text: str,
        x: float,
        y: float,
        room: float,
        anchor: float = 0,
        *,
        colour: str = MUTED,
        size: int = 12,
        bold: bool = False,
        angle: float = 0,
    ) -> None:
        """Level with `y`. The `anchor` is at `x`: 0 for its start, 0.5 its middle, 1 its end."""
        painter, metrics = self.painter, QFontMetricsF(font := _font(size, bold))
        text = metrics.elidedText(printable(text), Qt.TextElideMode.ElideRight, room + 1)
        painter.save()
        painter.setFont(font)
        painter.setPen(QColor(colour))
        painter.translate(x, y)
        painter.rotate(angle)
        start = QPointF(-anchor * metrics.horizontalAdvance(text), metrics.capHeight() / 2)
        painter.drawText(start, text)
        painter.restore()

    def legend(self, entries: Sequence[tuple[str, str]], area: QRectF) -> float:
        """Names and their colours, in rows along the area's top. Gives their height."""
        x, y = area.left(), area.top()
        for name, colour in entries:
            width = min(self.width(name), WIDEST_NAME)
            if x + width + 15 > area.right() and x > area.left():
                x, y = area.left(), y + LINE
            self.painter.fillRect(QRectF(x, y + 4, 10, 10), QColor(colour))
            self.write(name, x + 15, y + LINE / 2, WIDEST_NAME, colour=INK)
            x += width + 30
        return y - area.top() + LINE + 6


def printable(text: str) -> str:
    """Without what an SVG file cannot hold."""
    return "".join(" " if letter < " " or letter in "\ufffe\uffff" else letter for letter in text)


def _font(size: int, bold: bool) -> QFont:
    font = QFont()
    font.setPixelSize(size)
    font.setBold(bold)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    return font
