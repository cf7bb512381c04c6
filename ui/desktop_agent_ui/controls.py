"""The small widgets that everything is built from. Each shows its text as text, never as markup."""

from collections.abc import Callable
from html import escape

from PySide6.QtCore import QRect, QSize, Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPlainTextEdit,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

Margins = tuple[int, int, int, int]
NO_MARGINS = (0, 0, 0, 0)
# In a row or a column, this takes up the room that is left.
STRETCH = None
MARGIN, WIDEST_TEXT = 27, 900


def label(text: str = "", role: str = "") -> QLabel:
    """Text that keeps to its own width, on one line."""
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setProperty("role", role)
    return made


def paragraph(text: str = "", role: str = "") -> QLabel:
    """Text that wraps, and can be selected."""
    made = label(text, role)
    made.setWordWrap(True)
    made.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    # Otherwise one very long word would widen the whole pane.
    made.setMinimumWidth(1)
    return made


def reading_box(name: str, meanwhile: str = "") -> QPlainTextEdit:
    """A long text in a fixed-width font, which scrolls. `meanwhile` shows until it has come."""
    made = QPlainTextEdit(readOnly=True, tabChangesFocus=True, placeholderText=meanwhile)
    made.setProperty("role", "code")
    made.setAccessibleName(name)
    made.document().setDocumentMargin(9)
    return made


def say(where: QLabel, text: str) -> None:
    """Set a label's text, and hide the label if there is none."""
    where.setText(text)
    where.setVisible(bool(text))


class Line(QLabel):
    """One line of text that ends in an ellipsis where it does not fit."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(" ".join(text.splitlines()))
        self.setToolTip(tooltip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(16, self.sizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        shown = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideRight, area.width()
        )
        draw_text(QPainter(self), area, self.alignment(), shown)


def draw_text(painter: QPainter, area: QRect, alignment: Qt.AlignmentFlag, text: str) -> None:
    """Arabic and Hebrew are set from right to left, but keep to the same edge as other lines."""
    painter.setLayoutDirection(Qt.LayoutDirection.LayoutDirectionAuto)
    painter.drawText(area, alignment | Qt.AlignmentFlag.AlignAbsolute, text)


def button(
    text: str, act: Callable[[], object] | None, role: str = "", name: str = ""
) -> QPushButton:
    """`name` is what a screen reader says, where the text alone would not do."""
    made = QPushButton(literal(text))
    made.setProperty("role", role)
    made.setAccessibleName(name)
    # So that Enter presses it while it has the focus.
    made.setAutoDefault(True)
    made.setCursor(Qt.CursorShape.PointingHandCursor)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if act:
        made.clicked.connect(lambda: act())
    return made


def wrapping_button(text: str, act: Callable[[], object]) -> QPushButton:
    """A button's own text cannot wrap, so this one holds a label."""
    made = button("", act, name=text)
    words = paragraph(text)
    words.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
    made.setLayout(column(words, margins=(14, 9, 14, 9)))
    made.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Minimum)
    return made


def drop_down(name: str) -> QComboBox:
    """As wide as its pane, however long its choices are."""
    made = QComboBox()
    made.setAccessibleName(name)
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    return made


def acknowledge(pressed: QPushButton, word: str) -> None:
    """Show for a moment that a button with no visible effect has worked."""
    text = pressed.text()
    if text != word:
        pressed.setText(word)
        QTimer.singleShot(1200, pressed, lambda: pressed.setText(text))


class ProgressLine(QWidget):
    """What is happening, and how far it is if that is known. Hidden while nothing is."""

    def __init__(self) -> None:
        super().__init__()
        self._text = Line(role="small")
        self._bar = QProgressBar(textVisible=False)
        self._bar.setAccessibleName("Progress")
        self._bar.setFixedWidth(110)
        self.setLayout(row(self._text, self._bar))
        self.hide()

    def report(self, text: str, fraction: float | None = None) -> None:
        self._text.setText(text)
        self._bar.setMaximum(0 if fraction is None else 1000)
        self._bar.setValue(round(1000 * (fraction or 0)))
        self.setVisible(bool(text))


def literal(text: str) -> str:
    """For buttons and menus, where an ampersand would mark a shortcut."""
    return text.replace("&", "&&").replace("\t", " ")


def tooltip(text: str) -> str:
    """Tooltips have no plain mode, so the text is escaped."""
    return f"<p style='white-space: pre-wrap'>{escape(text[:2000])}</p>" if text else ""


def set_role(widget: QWidget, role: str) -> None:
    if widget.property("role") != role:
        widget.setProperty("role", role)
        # One that has not been shown yet is styled when it is.
        if widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
            widget.style().unpolish(widget)
            widget.style().polish(widget)


def row(
    *parts: QWidget | QLayout | None, gap: int = 8, margins: Margins = NO_MARGINS
) -> QBoxLayout:
    return _fill(QHBoxLayout(), parts, gap, margins)


def column(
    *parts: QWidget | QLayout | None, gap: int = 8, margins: Margins = NO_MARGINS
) -> QBoxLayout:
    return _fill(QVBoxLayout(), parts, gap, margins)


def frame(layout: QLayout, role: str = "") -> QFrame:
    made = QFrame()
    made.setProperty("role", role)
    made.setLayout(layout)
    return made


def scrolling(layout: QLayout) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setAccessibleName("Scrolling page")
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(frame(layout))
    return area


def reading_margins(width: int) -> tuple[int, int]:
    """Left and right, in the middle pane. Long lines are hard to read, so its column is centred."""
    left = max(MARGIN, (width - WIDEST_TEXT) // 2)
    return left, left - 7


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)
            inner.deleteLater()


def _fill(
    layout: QBoxLayout, parts: tuple[QWidget | QLayout | None, ...], gap: int, margins: Margins
) -> QBoxLayout:
    layout.setSpacing(gap)
    layout.setContentsMargins(*margins)
    for part in parts:
        if part is STRETCH:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout
