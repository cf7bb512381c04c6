"""A column of any length that scrolls, in which only the cards near the view exist."""

from bisect import bisect_right
from itertools import accumulate

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from desktop_agent_ui.controls import reading_margins

GAP, ABOVE, BELOW = 7, 10, 12
# In rows from the view: those that are built ahead of need, and those that are let go.
NEAR, FAR = 24, 32
# What is in view is painted before a card out of sight is built, and loaded before the first.
PAUSE_MS, FIRST_PAUSE_MS = 4, 200


class LongList(QScrollArea):
    """A list of cards that follows its end until the person scrolls away, and then stays put."""

    dropped = Signal(int)

    def __init__(self, foot: QWidget) -> None:
        super().__init__()
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._foot = foot
        self._cards: dict[int, QWidget] = {}
        # With the gap below. A guess, until the row has been built.
        self._heights: list[int] = []
        self._tops = [ABOVE]
        self._kept: set[int] = set()
        self._following = True
        self._unread: int | None = None
        self._arranging = False
        # Before that it cannot scroll, and would build the cards at its start for nothing.
        self._shown = False
        self._page = QWidget()
        self._later = QTimer(self, singleShot=True)
        self._later.timeout.connect(self._build_ahead)
        foot.setParent(self._page)
        self.setWidget(self._page)
        self.verticalScrollBar().setSingleStep(24)
        self.verticalScrollBar().valueChanged.connect(self._scrolled)

    @property
    def settled(self) -> bool:
        return not self._later.isActive()

    def build(self, row: int) -> QWidget:
        # Not a callback: that cycle would hold a closed list's charts until a full collection.
        raise NotImplementedError

    def append(self, guessed_height: int) -> None:
        """Call `arrange` after the last."""
        self._heights.append(guessed_height + GAP)

    def follow(self) -> None:
        self._following, self._unread = True, None
        self.arrange()

    def follow_as_far_as(self, row: int | None) -> None:
        """Following stops with this row at the top, however much comes after it."""
        self._unread = row

    def keep(self, row: int) -> None:
        """Build this row's card, and never let it go."""
        self._kept.add(row)
        self._ensure_card(row)

    def reveal(self, part: QWidget) -> None:
        def scroll() -> None:
            self.arrange()
            bar, top = self.verticalScrollBar(), part.mapTo(self, QPoint()).y()
            overhang = top + part.height() + BELOW - self.viewport().height()
            bar.setValue(bar.value() + min(top - ABOVE, max(overhang, 0)))
            self._following, self._unread = bar.value() == bar.maximum(), None

        self._following = False
        # By then the layouts have made room.
        QTimer.singleShot(80, part, scroll)

    def arrange(self) -> None:
        if self._arranging or not (self._shown and self.isVisible()):
            return
        self._arranging = True
        try:
            self._place()
            while missing := [row for row in self._in_view() if row not in self._cards]:
                self._ensure_card(missing[-1])
                self._place()
        finally:
            self._arranging = False
        self._plan_ahead()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # QScrollArea already watches its content.
        if event.type() == QEvent.Type.LayoutRequest and watched is self._page:
            self.arrange()
        return super().eventFilter(watched, event)

    def showEvent(self, event: QEvent) -> None:
        self._shown = True
        self.arrange()
        self._later.start(FIRST_PAUSE_MS)

    def resizeEvent(self, event: QResizeEvent) -> None:
        arranging, self._arranging = self._arranging, True
        super().resizeEvent(event)
        self._arranging = arranging
        self.arrange()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Home:
            self.verticalScrollBar().setValue(0)
        elif event.key() == Qt.Key.Key_End:
            self.follow()
        else:
            super().keyPressEvent(event)

    def _scrolled(self, value: int) -> None:
        if not self._arranging:
            self._following, self._unread = value >= self.verticalScrollBar().maximum() - 4, None
            if any(row not in self._cards for row in self._in_view()):
                self.arrange()
            self._plan_ahead()

    def _in_view(self) -> range:
        top = self.verticalScrollBar().value()
        first = max(bisect_right(self._tops, top) - 1, 0)
        last = min(bisect_right(self._tops, top + self.height()), len(self._tops) - 1)
        return range(first, last)

    def _ensure_card(self, row: int) -> None:
        if row not in self._cards:
            card = self._cards[row] = self.build(row)
            card.setParent(self._page)
            # A screen reader takes the cards in this order, whichever was built first.
            below = min((other for other in self._cards if other > row), default=None)
            card.stackUnder(self._foot if below is None else self._cards[below])
            # Out of sight until it is placed, which showing it asks for.
            height = self._heights[row] - GAP
            card.setGeometry(0, -height, self._edges()[1], height)
            card.show()

    def _edges(self) -> tuple[int, int]:
        """The cards' left edge and width, which are the same with or without the scroll bar."""
        left, right = reading_margins(self.width())
        return left, self.width() - left - right

    def _place(self) -> None:
        bar, (left, width) = self.verticalScrollBar(), self._edges()
        seen = self._in_view()
        # A card that is being looked at stays put while those above it get their true heights.
        anchor = next((row for row in seen if self._is_placed(row)), seen.start)
        offset = bar.value() - self._tops[anchor]
        for row, card in self._cards.items():
            self._heights[row] = _height(card, width) + GAP
        tops = self._tops = list(accumulate(self._heights, initial=ABOVE))
        for row, card in self._cards.items():
            card.setGeometry(left, tops[row], width, self._heights[row] - GAP)
        self._foot.setGeometry(left, tops[-1], width, _height(self._foot, width))
        self._page.resize(left + width, tops[-1] + self._foot.height() + BELOW)
        if not self._following:
            bar.setValue(tops[anchor] + offset if bar.value() else 0)
        else:
            bar.setValue(bar.maximum() if self._unread is None else tops[self._unread])

    def _is_placed(self, row: int) -> bool:
        return row in self._cards and self._cards[row].y() == self._tops[row]

    def _plan_ahead(self) -> None:
        if self.settled:
            self._later.start(PAUSE_MS)

    def _build_ahead(self) -> None:
        seen, focus = self._in_view(), self.window().focusWidget()

        def distance(row: int) -> int:
            return max(seen.start - row, row - seen.stop + 1)

        for row, card in list(self._cards.items()):
            in_use = row in self._kept or (focus is not None and card.isAncestorOf(focus))
            if distance(row) > FAR and not in_use:
                del self._cards[row]
                self.dropped.emit(row)
                card.deleteLater()
        near = range(max(seen.start - NEAR, 0), min(seen.stop + NEAR, len(self._tops) - 1))
        if missing := [row for row in near if row not in self._cards]:
            self._ensure_card(min(missing, key=distance))
            self._plan_ahead()


def _height(card: QWidget, width: int) -> int:
    height = card.heightForWidth(width)
    return height if height >= 0 else max(card.sizeHint().height(), 0)
