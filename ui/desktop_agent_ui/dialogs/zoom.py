"""A chart, as large as the person likes."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QDialog, QScrollArea, QWidget

from desktop_agent_ui.charts.drawing import Drawing
from desktop_agent_ui.charts.picture import ChartPicture
from desktop_agent_ui.controls import Line, button, column, row

STEP, MOST = 1.4, 4.0
LARGEST = QSize(20_000, 20_000)


class ZoomDialog(QDialog):
    def __init__(self, parent: QWidget, drawing: Drawing, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("Chart")
        self._image = drawing.image
        # 1 is the size that fits the dialog.
        self._zoom = 1.0
        self.picture = ChartPicture(drawing.image, drawing.marks, title, LARGEST)
        self._area = QScrollArea(alignment=Qt.AlignmentFlag.AlignCenter)
        self._area.setAccessibleName(title)
        self._area.setWidget(self.picture)
        tools = row(
            Line(title, "title"),
            button("−", lambda: self._zoom_to(self._zoom / STEP), name="Zoom out"),
            button("+", lambda: self._zoom_to(self._zoom * STEP), name="Zoom in"),
            button("Fit", lambda: self._zoom_to(1)),
            button("Close", self.accept),
        )
        self.setLayout(column(tools, self._area, gap=12, margins=(20, 16, 20, 20)))
        keys = QKeySequence.StandardKey
        QShortcut(keys.ZoomIn, self, lambda: self._zoom_to(self._zoom * STEP))
        QShortcut(keys.ZoomOut, self, lambda: self._zoom_to(self._zoom / STEP))
        self.resize(parent.size() * 0.92)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._zoom_to(self._zoom)

    def _zoom_to(self, zoom: float) -> None:
        self._zoom = min(max(zoom, 1.0), MOST)
        fitted = self._image.size().scaled(self._area.size(), Qt.AspectRatioMode.KeepAspectRatio)
        width = round((fitted.width() - 4) * self._zoom)
        self.picture.setFixedSize(width, self.picture.heightForWidth(width))
        for bar in (self._area.horizontalScrollBar(), self._area.verticalScrollBar()):
            bar.setValue(bar.maximum() // 2)
