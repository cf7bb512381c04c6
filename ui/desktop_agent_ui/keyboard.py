"""Tab follows the order of reading, and lists and texts show when they have the focus."""

from collections.abc import Iterator
from functools import cmp_to_key

from PySide6.QtCore import QEvent, QObject, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import (
    QAbstractScrollArea,
    QApplication,
    QPlainTextEdit,
    QScrollArea,
    QWidget,
)
from shiboken6 import isValid

from desktop_agent_ui.theme import colours


def move_focus(window: QWidget, forward: bool) -> bool:
    """Qt's own order is that of creation, and cards and panes are made in any order."""
    here = window.focusWidget()
    stops = list(_stops(window, here))
    if not stops:
        return False
    at = stops.index(here) if here in stops else -1 if forward else 0
    chosen = stops[(at + (1 if forward else -1)) % len(stops)]
    chosen.setFocus(Qt.FocusReason.TabFocusReason if forward else Qt.FocusReason.BacktabFocusReason)
    outer = chosen.parentWidget()
    while outer is not None:
        if isinstance(outer, QScrollArea):
            outer.ensureWidgetVisible(chosen, 0, 24)
        outer = outer.parentWidget()
    return True


def _stops(widget: QWidget, here: QWidget | None) -> Iterator[QWidget]:
    takes_tab = widget.focusPolicy().value & Qt.FocusPolicy.TabFocus.value
    usable = widget.isVisible() and widget.isEnabled()
    # What has the focus counts even as it is hidden, so that the focus goes on from there.
    if widget is here or (usable and takes_tab and widget.focusProxy() is None):
        yield widget
    if usable or (here is not None and widget.isAncestorOf(here)):
        children = widget.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
        shown = [
            c for c in children if c.isVisible() or (here is not None and c.isAncestorOf(here))
        ]
        for child in sorted((c for c in shown if not c.isWindow()), key=cmp_to_key(_reading_order)):
            yield from _stops(child, here)


def _reading_order(one: QWidget, other: QWidget) -> int:
    a, b = one.geometry(), other.geometry()
    side_by_side = a.top() < b.bottom() - 2 and b.top() < a.bottom() - 2
    return a.left() - b.left() if side_by_side else a.top() - b.top()


class FocusRings(QObject):
    """Rings around lists and texts that Tab has reached. A style sheet would ring clicks too."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._ring: _Ring | None = None
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.focusChanged.connect(self._move)

    def _move(self, before: QWidget | None, now: QWidget | None) -> None:
        # The focus is nowhere while another program is in front.
        if before is None or now is None:
            return
        if self._ring is not None and isValid(self._ring):
            self._ring.hide()
            self._ring.deleteLater()
        has_caret = isinstance(now, QPlainTextEdit) and not now.isReadOnly()
        by_key = QApplication.mouseButtons() == Qt.MouseButton.NoButton
        rings_its_row = now.property("role") == "sources"
        shows_it = has_caret or rings_its_row
        wanted = by_key and isinstance(now, QAbstractScrollArea) and not shows_it
        self._ring = (
            _Ring(now) if wanted and now.window().windowType() != Qt.WindowType.Popup else None
        )


class _Ring(QWidget):
    def __init__(self, around: QWidget) -> None:
        super().__init__(around)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.resize(around.size())
        around.installEventFilter(self)
        self.show()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and isinstance(watched, QWidget):
            self.resize(watched.size())
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(colours().link), 1))
        painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 5, 5)
