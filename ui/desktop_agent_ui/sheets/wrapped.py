"""A formula, shown whole."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QSizePolicy

from desktop_agent_ui.controls import tooltip

FLAGS = Qt.TextFlag.TextWrapAnywhere | Qt.AlignmentFlag.AlignTop


class Wrapped(QLabel):
    """Text that wraps anywhere. A plain label wraps only at spaces, and a formula has none."""

    def __init__(self, text: str = "", role: str = "", most_lines: int = 1000) -> None:
        super().__init__()
        self._most_lines = most_lines
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setWordWrap(True)
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(text)
        self.setToolTip(tooltip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(16, self.fontMetrics().height())

    def heightForWidth(self, width: int) -> int:
        metrics = self.fontMetrics()
        needed = metrics.boundingRect(QRect(0, 0, width, 0), FLAGS, self.text() or " ").height()
        return min(needed, self._most_lines * metrics.lineSpacing())

    def paintEvent(self, event: QPaintEvent) -> None:
        QPainter(self).drawText(self.rect(), FLAGS, self.text())
