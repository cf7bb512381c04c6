"""A table's cells and headings. Only the cells in view are ever formatted."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from desktop_agent_sandbox.protocol.tables import Grid
from desktop_agent_ui.background import run_in_background
from desktop_agent_ui.controls import draw_text
from desktop_agent_ui.theme import colours
from desktop_agent_ui.views.table_model import Excerpt, GridModel, Index
from desktop_agent_ui.views.table_text import delimited

ROW_HEIGHT, HEADER_HEIGHT = 28, 36
# On each side of a cell. A table that would not fit gets the smaller.
PADDING, TIGHT_PADDING = 16, 7
MEASURED_ROWS, MEASURED_COLUMNS, WIDEST, NARROWEST_TEXT = 30, 60, 282, 96
VISIBLE = QTableView.ScrollHint.EnsureVisible


class _Cells(QStyledItemDelegate):
    """A painter of cells. Qt's own asks seven questions for each, which makes scrolling jerk."""

    def __init__(self, table: GridModel) -> None:
        super().__init__(table)
        self._table = table
        self.padding = PADDING
        look = colours()
        self._ink, self._line, self._selected = map(QColor, (look.text, look.line, look.selected))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        table, area, section = self._table, option.rect, index.column()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(area, self._selected)
        painter.fillRect(area.x(), area.bottom(), area.width(), 1, self._line)
        inside = area.adjusted(self.padding, 0, -self.padding, -1)
        text = table.text(table.rows[index.row()], section)
        shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, inside.width())
        painter.setPen(self._ink)
        draw_text(painter, inside, table.alignments[section], shown)


class _Sheet(QTableView):
    """The look that a grid and its frozen column share."""

    def __init__(self, table: GridModel, cells: _Cells) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self.setProperty("role", "grid")
        self.setModel(table)
        self.setItemDelegate(cells)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        header = self.horizontalHeader()
        header.setFixedHeight(HEADER_HEIGHT)
        header.setHighlightSections(False)
        header.setTextElideMode(Qt.TextElideMode.ElideRight)
        header.setDefaultSectionSize(130)
        # A click on a heading sorts. It would also select the column, which is slow in a long one.
        header.sectionPressed.disconnect()
        header.sectionEntered.disconnect()


class _FrozenColumn(_Sheet):
    """A second view of the first column, which lies over the grid while that scrolls sideways."""

    def __init__(self, view: "GridView", cells: _Cells) -> None:
        super().__init__(view.table, cells)
        self.setParent(view)
        look = colours()
        self.setStyleSheet(
            f"QTableView {{background: {look.page}; border-right: 1px solid {look.strong_line}}}"
        )
        self.setAccessibleName("First column")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAutoScroll(False)
        self.setSelectionModel(view.selectionModel())
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.clicked.connect(view.clicked)
        self.doubleClicked.connect(view.doubleClicked)
        self.horizontalHeader().sectionClicked.connect(view.horizontalHeader().sectionClicked)
        view.verticalScrollBar().valueChanged.connect(self.verticalScrollBar().setValue)

    def cover(self, view: "GridView") -> None:
        header, own = view.horizontalHeader(), self.horizontalHeader()
        own.setStyleSheet(header.styleSheet())
        own.setTextElideMode(header.textElideMode())
        self.setColumnWidth(0, view.columnWidth(0))
        self.setGeometry(0, 0, view.columnWidth(0), HEADER_HEIGHT + view.viewport().height())
        self.show()
        self.updateGeometries()
        self.verticalScrollBar().setValue(view.verticalScrollBar().value())

    def wheelEvent(self, event: QWheelEvent) -> None:
        # The grid scrolls, and this follows.
        view = self.parent()
        assert isinstance(view, GridView)
        view.wheelEvent(event)


class GridView(_Sheet):
    # Something has moved the columns, or changed their widths.
    columns_moved = Signal()
    # Space was pressed on the current cell.
    picked = Signal(QModelIndex)

    def __init__(self, grid: Grid, name: str) -> None:
        table = GridModel(grid)
        cells = _Cells(table)
        super().__init__(table, cells)
        table.setParent(self)
        self.table, self._cells = table, cells
        self.setAccessibleName(name)
        self._frozen: _FrozenColumn | None = None
        self._narrowest = 0
        self._names = table.headings[:MEASURED_COLUMNS]
        self._widths = [self._measure(section) for section in range(len(self._names))]
        table.modelReset.connect(self._measure_again)
        self.horizontalScrollBar().valueChanged.connect(self._freeze)
        self.horizontalHeader().sectionResized.connect(self._freeze)

    @property
    def frozen_width(self) -> int:
        """Of the first column while it stays in view. One that fills most of the view does not."""
        width = self.columnWidth(0)
        is_held = self.horizontalScrollBar().value() and width <= 0.6 * self.viewport().width()
        return width if is_held else 0

    def widen_to(self, narrowest: int) -> None:
        """Keep every column at least this wide."""
        self._narrowest = narrowest
        self._share_width()

    def blocks(self) -> list[Excerpt]:
        """Each rectangle of the selection."""
        grid, rows, selection = self.table.grid, self.table.rows, self.selectionModel().selection()
        return [
            Excerpt(
                grid, rows[each.top() : each.bottom() + 1], range(each.left(), each.right() + 1)
            )
            for each in map(selection.at, range(selection.count()))
        ]

    def excerpt(self) -> Excerpt:
        """The rows and columns that have a selected cell, or all that are shown."""
        grid, rows, blocks = self.table.grid, self.table.rows, self.blocks()
        if len(blocks) < 2:
            return next(iter(blocks), Excerpt(grid, rows, range(len(grid.columns))))
        chosen = {at for block in blocks for at in block.rows}
        columns = sorted({at for block in blocks for at in block.columns})
        return Excerpt(grid, [at for at in rows if at in chosen], columns)

    def copy_selection(self) -> None:
        grid, rows, columns = self.excerpt()
        run_in_background(
            self,
            lambda: delimited(grid, rows, columns, "\t", header=False).removesuffix("\r\n"),
            QGuiApplication.clipboard().setText,
        )

    def scrollTo(self, index: Index, hint: QTableView.ScrollHint = VISIBLE) -> None:
        bar = self.horizontalScrollBar()
        before, is_held = bar.value(), index.column() == 0 and self.frozen_width
        super().scrollTo(index, hint)
        if is_held:
            bar.setValue(before)
        elif index.column() > 0 and (hidden := self.frozen_width - self.visualRect(index).x()) > 0:
            bar.setValue(bar.value() - hidden)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._share_width()
        self._freeze()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            if self.selectionModel().hasSelection():
                self.copy_selection()
        elif event.key() == Qt.Key.Key_Space and self.currentIndex().isValid():
            self.picked.emit(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def _freeze(self) -> None:
        if self.frozen_width:
            self._frozen = self._frozen or _FrozenColumn(self, self._cells)
            self._frozen.cover(self)
        elif self._frozen:
            self._frozen.hide()
        self.columns_moved.emit()

    def _measure(self, section: int) -> int:
        # The last row too, as numbers often grow down a table.
        rows = [*self.table.rows[:MEASURED_ROWS], *self.table.rows[-1:]]
        return self._width_of([self.table.text(at, section) for at in rows])

    def _measure_again(self) -> None:
        """A sort may bring longer numbers to the top."""
        self._widths = [max(width, self._measure(at)) for at, width in enumerate(self._widths)]
        self._share_width()

    def _width_of(self, texts: Sequence[str]) -> int:
        return min(WIDEST, max(map(self.fontMetrics().horizontalAdvance, texts), default=0)) + 6

    def _share_width(self) -> None:
        """Spread the columns out, or squeeze them so that the last stays in view."""
        room, headings = self.viewport().width(), self._names
        widths = self._with_headings(self._widths, headings, PADDING)
        is_tight = sum(widths) > room
        if is_tight:
            headings = [_on_two_lines(name) for name in headings]
            widths = self._squeezed(headings, room)
        self._cells.padding = TIGHT_PADDING if is_tight else PADDING
        self.table.headings[: len(headings)] = headings
        header, modes = self.horizontalHeader(), Qt.TextElideMode
        # Qt would take a heading's two lines for one long one.
        header.setTextElideMode(modes.ElideNone if is_tight else modes.ElideRight)
        if (
            style := f"::section {{padding: 0 {TIGHT_PADDING}px}}" * is_tight
        ) != header.styleSheet():
            header.setStyleSheet(style)
        spare = max(0, room - sum(widths))
        for section, width in enumerate(widths):
            share, rest = divmod(spare, len(widths))
            self.setColumnWidth(section, width + share + (section < rest))

    def _with_headings(self, widths: list[int], headings: list[str], padding: int) -> list[int]:
        arrow = " ↓" * (padding == PADDING)
        needed = (
            max(width, self._width_of(f"{heading[:80]}{arrow}".splitlines())) + 2 * padding
            for width, heading in zip(widths, headings, strict=True)
        )
        return [max(width, self._narrowest) for width in needed]

    def _squeezed(self, headings: list[str], room: int) -> list[int]:
        """Long text is cut as far as is needed, if that is enough. A number is never cut."""
        columns = self.table.grid.columns
        for most in range(WIDEST + 6, NARROWEST_TEXT - 1, -12):
            cut = [
                min(width, most) if column.type == "text" else width
                for width, column in zip(self._widths, columns, strict=False)
            ]
            if sum(widths := self._with_headings(cut, headings, TIGHT_PADDING)) <= room:
                return widths
        return self._with_headings(self._widths, headings, TIGHT_PADDING)


def _on_two_lines(name: str) -> str:
    """Broken at the gap that is nearest its middle."""
    gaps = [at + 1 for at, letter in enumerate(name[:-1]) if letter in " _" and at]
    at = min(gaps, key=lambda at: abs(2 * at - len(name)), default=0)
    return f"{name[:at].rstrip()}\n{name[at:]}" if at and len(name) > 8 else name
