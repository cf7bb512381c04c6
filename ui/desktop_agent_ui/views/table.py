"""A table that sorts, filters, copies and saves. Only the cells in view are ever formatted."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import (
    QColor,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QResizeEvent,
    QShortcut,
)
from PySide6.QtWidgets import (
    QFrame,
    QHeaderView,
    QLineEdit,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from desktop_agent_sandbox.protocol.tables import Grid
from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_ui.background import Newest, run_in_background
from desktop_agent_ui.controls import Line, acknowledge, button, column, draw_text, row
from desktop_agent_ui.messages import ask_where_to_save
from desktop_agent_ui.theme import colours
from desktop_agent_ui.views.table_model import Excerpt, GridModel, Index, Sorting
from desktop_agent_ui.views.table_text import delimited, save_table

ROW_HEIGHT, HEADER_HEIGHT = 28, 36
# On each side of a cell. A table that would not fit gets the smaller.
PADDING, TIGHT_PADDING = 16, 7
MEASURED_ROWS, MEASURED_COLUMNS, WIDEST, NARROWEST_TEXT = 30, 60, 282, 96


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


class GridView(QTableView):
    def __init__(self, grid: Grid, name: str) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self.setProperty("role", "grid")
        self.setAccessibleName(name)
        self.table = GridModel(grid, self)
        self.setModel(self.table)
        self._cells = _Cells(self.table)
        self.setItemDelegate(self._cells)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setSelectionMode(QTableView.SelectionMode.ContiguousSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        header = self.horizontalHeader()
        header.setFixedHeight(HEADER_HEIGHT)
        header.setHighlightSections(False)
        header.setTextElideMode(Qt.TextElideMode.ElideRight)
        self._names = self.table.headings[:MEASURED_COLUMNS]
        header.setDefaultSectionSize(130)
        # A click on a heading sorts. It would also select the column, which is slow in a long one.
        header.sectionPressed.disconnect()
        header.sectionEntered.disconnect()
        self._widths = [self._measure(section) for section in range(len(self._names))]
        self.table.modelReset.connect(self._share_width)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._share_width()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not event.matches(QKeySequence.StandardKey.Copy):
            super().keyPressEvent(event)
        elif selection := self.selectionModel().selection():
            block, grid = selection.first(), self.table.grid
            rows = self.table.rows[block.top() : block.bottom() + 1]
            columns = range(block.left(), block.right() + 1)
            run_in_background(
                self,
                lambda: delimited(grid, rows, columns, "\t", header=False).removesuffix("\r\n"),
                QGuiApplication.clipboard().setText,
            )

    def _measure(self, section: int) -> int:
        held = self.table.held
        # The last row too, as numbers often grow down a table.
        rows = [*range(min(held, MEASURED_ROWS)), held - 1] if held else []
        texts = [self.table.text(at, section) for at in rows]
        return self._width_of(texts)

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
        return [
            max(width, self._width_of(f"{heading[:80]}{arrow}".splitlines())) + 2 * padding
            for width, heading in zip(widths, headings, strict=True)
        ]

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


class TableView(QFrame):
    """The grid, above a line with its size and what can be done with it."""

    # The row and the column in the grid, whatever the sort or filter.
    cell_chosen = Signal(int, int)

    def __init__(self, grid: Grid, name: str, most_rows: int = 10, tools: bool = True) -> None:
        super().__init__()
        self._name = name
        self._most_rows = most_rows
        self._sorting: Sorting = None
        self._newest = Newest()
        self.view = GridView(grid, name)
        self._table = self.view.table
        self._size = Line(role="small")
        self._filter = QLineEdit(placeholderText="Show rows that contain…")
        self._filter.hide()
        self._filter.setAccessibleName("Filter rows")
        self._filter.setStyleSheet("padding: 2px 6px")
        self._copy = button("Copy", self._copy_rows, "quiet", "Copy table")
        self._save = button("Save", self._ask_where, "quiet", "Save table")
        show_filter = button("Filter", self._toggle_filter, "quiet", "Filter table")
        self._footer = row(
            self._size,
            self._filter,
            show_filter,
            self._copy,
            self._save,
            gap=5,
            margins=(17, 3, 10, 3),
        )
        self.setLayout(column(self.view, self._footer, gap=0))
        for tool in (show_filter, self._copy, self._save):
            tool.setVisible(tools)
        self._filter.textChanged.connect(self._arrange)
        self.view.horizontalHeader().sectionClicked.connect(self._sort_by)
        self.view.horizontalScrollBar().rangeChanged.connect(self._fit)
        only_here = Qt.ShortcutContext.WidgetShortcut
        QShortcut(QKeySequence("Return"), self.view, self._sort_by_current, context=only_here)
        self.view.clicked.connect(self._choose)
        self._fit()

    def add_action(self, text: str, act: Callable[[Excerpt], object], name: str = "") -> None:
        """A button, whose `act` gets the selected cells, or with none the rows that are shown."""
        self._footer.addWidget(button(text, lambda: act(self._excerpt()), "quiet", name))

    def _excerpt(self) -> Excerpt:
        table = self._table
        if not (selection := self.view.selectionModel().selection()):
            return Excerpt(table.grid, table.rows, range(len(table.grid.columns)))
        block = selection.first()
        rows = table.rows[block.top() : block.bottom() + 1]
        return Excerpt(table.grid, rows, range(block.left(), block.right() + 1))

    def _choose(self, index: Index) -> None:
        self.cell_chosen.emit(self._table.rows[index.row()], index.column())

    def _fit(self) -> None:
        bar = self.view.horizontalScrollBar()
        rows = min(self._table.held, self._most_rows)
        below = bar.sizeHint().height() if bar.maximum() else 0
        self.view.setFixedHeight(HEADER_HEIGHT + rows * ROW_HEIGHT + below)
        self._describe()

    def _describe(self) -> None:
        table, grid = self._table, self._table.grid
        size = counted(grid.rows, "row")
        if table.held < grid.rows:
            size = f"the first {table.held:,} of {size}"
        if len(table.rows) < table.held:
            size = f"{len(table.rows):,} of {size}"
        wide = f" · {counted(len(grid.columns), 'column')}" if len(grid.columns) > 5 else ""
        if self.view.horizontalScrollBar().maximum():
            wide = f" · {counted(len(grid.columns), 'column')}, scroll sideways for the rest"
        self._size.setText(size[0].upper() + size[1:] + wide)

    def _toggle_filter(self) -> None:
        self._filter.setVisible(self._filter.isHidden())
        if self._filter.isHidden():
            self._filter.clear()
        else:
            self._filter.setFocus()

    def _sort_by(self, section: int) -> None:
        following: dict[Sorting, Sorting] = {
            (section, False): (section, True),
            (section, True): None,
        }
        self._sorting = following.get(self._sorting, (section, False))
        self._arrange()

    def _sort_by_current(self) -> None:
        self._sort_by(max(self.view.currentIndex().column(), 0))

    def _arrange(self) -> None:
        table, wanted, sorting = self._table, self._filter.text(), self._sorting

        def show(rows: Sequence[int]) -> None:
            current = self.view.currentIndex().column()
            table.show_rows(rows, sorting)
            if self.view.hasFocus():
                self.view.setCurrentIndex(table.index(0, current))
            self._describe()

        self._newest.next()
        run_in_background(self, lambda: table.arranged(wanted, sorting), self._newest.only(show))

    def _copy_rows(self) -> None:
        grid, rows = self._table.grid, self._table.rows

        def copied(text: str) -> None:
            QGuiApplication.clipboard().setText(text)
            acknowledge(self._copy, "Copied")

        run_in_background(
            self, lambda: delimited(grid, rows, range(len(grid.columns)), "\t"), copied
        )

    def _ask_where(self) -> None:
        kinds = {"Excel workbook": "xlsx", "CSV file": "csv"}
        ask_where_to_save(self, Path(self._name).stem, kinds, self._save_rows)

    def _save_rows(self, file: Path) -> None:
        grid, rows = self._table.grid, self._table.rows
        run_in_background(
            self, lambda: save_table(file, grid, rows), lambda _: acknowledge(self._save, "Saved")
        )
