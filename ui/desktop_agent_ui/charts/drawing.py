"""A chart with the person's changes, as a picture and as an SVG file."""

from typing import NamedTuple

from msgspec.structs import replace
from PySide6.QtCore import QBuffer, QPointF, QRect, QRectF, QSize
from PySide6.QtGui import QImage, QPainter

from desktop_agent.history.charts import ChartLook
from desktop_agent_sandbox.protocol.plots import INK, Plot, Series, Shape
from desktop_agent_ui.charts import painting
from desktop_agent_ui.charts.canvas import Canvas
from desktop_agent_ui.charts.data import Tabled, arranged, tabled
from desktop_agent_ui.charts.hits import HitMap
from desktop_agent_ui.charts.svg import Heading, safe_svg

DENSITY = 2
# In the picture's pixels.
TITLE_SIZE, TITLE_HEIGHT, MARGIN = 32, 56, 28


class Original(NamedTuple):
    """A chart as its step drew it."""

    image: QImage
    plot: Plot
    title: str


class Drawing:
    """It may be made in any thread."""

    def __init__(self, original: Original, look: ChartLook) -> None:
        self.original, self.look = original, look
        self.title = original.title if look.title is None else look.title
        self.series = arranged(original.plot, look)
        self._heading: Heading | None = None
        self.image, placed = original.image, list(original.plot.series)
        if look.redraws:
            self.image, placed = self._redrawn()
        elif look.title is not None:
            self.image, placed = self._retitled()
        self.marks = HitMap(placed)

    @property
    def has_svg(self) -> bool:
        return self.look.redraws or bool(self.original.plot.svg)

    def table(self) -> Tabled:
        return tabled(self.series, self.look, self.original.plot.left_out)

    def png(self) -> bytes:
        buffer = QBuffer()
        self.image.save(buffer, "PNG")  # type: ignore[call-overload]
        return bytes(buffer.data().data())

    def svg(self) -> bytes:
        if not self.look.redraws:
            return safe_svg(self.original.plot.svg, self.original.image.width(), self._heading)
        from PySide6.QtSvg import QSvgGenerator

        buffer, size, file = QBuffer(), painting.size_for(self.series, self.title), QSvgGenerator()
        file.setOutputDevice(buffer)
        file.setResolution(96)
        file.setSize(size)
        file.setViewBox(QRect(0, 0, size.width(), size.height()))
        file.setTitle(" ")
        with QPainter(file) as painter:
            painting.paint(painter, self.series, self.look, self.title)
        return bytes(buffer.data().data())

    def _redrawn(self) -> tuple[QImage, list[Series]]:
        size = painting.size_for(self.series, self.title) * DENSITY
        image = QImage(size, QImage.Format.Format_RGB32)
        with QPainter(image) as painter:
            painter.scale(DENSITY, DENSITY)
            drawn = painting.paint(painter, self.series, self.look, self.title)
        return image, [_moved(each, DENSITY, 0) for each in drawn]

    def _retitled(self) -> tuple[QImage, list[Series]]:
        """The step's own picture, so that nothing else in it is lost for a title."""
        picture, plot = self.original.image, self.original.plot
        left, top, right, bottom = plot.title_shape or (MARGIN, 16 - TITLE_HEIGHT, MARGIN, 0)
        added = 0 if plot.title_shape or not self.title else TITLE_HEIGHT
        image = QImage(picture.size() + QSize(0, added), QImage.Format.Format_RGB32)
        image.fill(paper := picture.pixelColor(0, 0))
        with QPainter(image) as painter:
            painter.translate(0, added)
            painter.drawImage(0, 0, picture)
            if plot.title_shape:
                painter.fillRect(
                    QRectF(QPointF(left - 3, top - 3), QPointF(right + 3, bottom + 3)), paper
                )
            canvas, room = Canvas(painter), picture.width() - 2 * MARGIN
            width = canvas.width(self.title, TITLE_SIZE, bold=True)
            size = max(TITLE_SIZE // 2, min(TITLE_SIZE, int(TITLE_SIZE * room / (width or 1))))
            x, y = max(MARGIN, min(left, MARGIN + room - width)), (top + bottom) / 2
            ink = INK if paper.lightness() > 128 else "white"
            canvas.write(self.title, x, y, room, colour=ink, size=size, bold=True)
        self._heading = Heading(self.title, x, y, size, ink, added)
        return image, [_moved(each, 1, added) for each in plot.series]


def _moved(series: Series, scale: float, down: float) -> Series:
    def moved(shape: Shape) -> Shape:
        if len(shape) == 6:
            x, y, inner, outer = (side * scale for side in shape[:4])
            return (x, y + down, inner, outer, *shape[4:])
        return tuple(side * scale + down * (at % 2) for at, side in enumerate(shape))

    return replace(series, shapes=list(map(moved, series.shapes)))
