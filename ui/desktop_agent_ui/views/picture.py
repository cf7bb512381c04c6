"""Pictures from the sandbox, drawn sharp at any screen density."""

from PySide6.QtCore import QBuffer, QRectF, QSize, Qt
from PySide6.QtGui import QImage, QImageReader, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from desktop_agent.problems import Problem


def read_png(data: bytes) -> QImage:
    """Only PNG, whatever the bytes claim to be: Qt's other readers include one for SVG."""
    source = QBuffer()
    source.setData(data)
    # Unlike `QImage.fromData`, a reader lets the window's thread run meanwhile.
    reader = QImageReader(source, b"png")
    reader.setAutoDetectImageFormat(False)
    image = reader.read()
    if image.isNull():
        raise Problem("This picture is damaged, or too large to show.")
    return image


def resampled(image: QImage, width: int, density: float) -> QImage:
    """The image at `width` points, with one pixel for each of the screen's."""
    pixels = max(1, round(width * density))
    scaled = image.scaledToWidth(pixels, Qt.TransformationMode.SmoothTransformation)
    scaled.setDevicePixelRatio(density)
    return scaled


class Picture(QWidget):
    """A picture that shrinks to the room that it has, and never grows past `largest`."""

    def __init__(self, image: QImage, name: str, largest: QSize) -> None:
        super().__init__()
        self.image = image
        self._drawn = QImage()
        self.setAccessibleName(name)
        policy = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        fitted = image.size().scaled(largest, Qt.AspectRatioMode.KeepAspectRatio)
        self._largest = fitted.expandedTo(QSize(1, 1))

    def sizeHint(self) -> QSize:
        return self._largest

    def heightForWidth(self, width: int) -> int:
        return round(min(width, self._largest.width()) * self.image.height() / self.image.width())

    def area(self) -> QRectF:
        """Where the picture is drawn."""
        width = min(self.width(), self._largest.width())
        height = self.heightForWidth(width)
        left, top = (self.width() - width) // 2, max(0, self.height() - height) // 2
        return QRectF(left, top, width, height)

    def paintEvent(self, event: QPaintEvent) -> None:
        area, density = self.area(), self.devicePixelRatioF()
        if self._drawn.width() != round(area.width() * density):
            self._drawn = resampled(self.image, int(area.width()), density)
        outline = QPainterPath()
        outline.addRoundedRect(area, 6, 6)
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setClipPath(outline)
        # Charts are drawn for white paper, in the dark theme too.
        painter.fillRect(area, Qt.GlobalColor.white)
        painter.drawImage(area.topLeft(), self._drawn)
