"""A table that sorts, filters, copies and saves. Only the cells in view are ever formatted."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QLineEdit, QTableView, QWidget

from desktop_agent.history.wording import count
from desktop_agent_sandbox.protocol.tables import Cell, Grid
from desktop_agent_ui.background import Newest, run_in_background
from desktop_agent_ui.controls import Line, acknowledge, button, column, row, tooltip
from desktop_agent_ui.dialogs.messages import ask_where_to_save
from desktop_agent_ui.views.table_text import delimited, formatter, is_numeric, save_table

Index = QModelIndex | QPersistentModelIndex
# A column, and whether it is sorted from high to low.
Sorting = tuple[int, bool] | None
ROW_HEIGHT, HEADER_HEIGHT, PADDING = 28, 33, 38
MEASURED_ROWS, MEASURED_COLUMNS, WIDEST = 30, 60, 320
TOP = QModelIndex()
# Plain numbers: `data` runs for every cell and role, and Qt's enums are slow to look up.
DISPLAY = Qt.ItemDataRole.DisplayRole.value
ALIGNMENT = Qt.ItemDataRole.TextAlignmentRole.value
HINT = Qt.ItemDataRole.ToolTipRole.value


class GridModel(QAbstractTableModel):
    def __init__(self, grid: Grid, parent: QWidget) -> None:
        super().__init__(parent)
        self.grid = grid
        self.held = min(map(len, grid.cells), default=0)
        self.rows: Sequence[int] = range(self.held)
        self.sorting: Sorting = None
        self._formatters: dict[int, Callable[[Cell], str]] = {}
        side = Qt.AlignmentFlag
        self._alignments = [
            (side.AlignRight if is_numeric(each) else side.AlignLeft) | side.AlignVCenter
            for each in grid.columns
        ]

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self.grid.columns)

    def data(self, index: Index, role: int = DISPLAY) -> object:
        if role == DISPLAY:
            return self.text(self.rows[index.row()], index.column())
        if role == ALIGNMENT:
            return self._alignments[index.column()]
        if role == HINT:
            value = self.grid.cells[index.column()][self.rows[index.row()]]
            return tooltip("" if value is None else str(value))
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> object:
        if role not in (DISPLAY, ALIGNMENT) or orientation != Qt.Orientation.Horizontal:
            return None
        if role == ALIGNMENT:
            return self._alignments[section]
        arrows: dict[Sorting, str] = {(section, False): " ↑", (section, True): " ↓"}
        return " ".join(self.grid.columns[section].name[:200].splitlines()) + arrows.get(
            self.sorting, ""
        )

    def text(self, source_row: int, section: int) -> str:
        values = self.grid.cells[section]
        if section not in self._formatters:
            self._formatters[section] = formatter(self.grid.columns[section], values)
        return self._formatters[section](values[source_row])

    def arranged(self, wanted: str, sorting: Sorting) -> Sequence[int]:
        """The rows that hold `wanted`, in order, with blanks last. Safe in any thread."""
        rows: Sequence[int] = range(self.held)
        if wanted := wanted.strip().casefold():
            # A number is found with its separators, as shown, and without them.
            digits = wanted.replace(",", "") or wanted
            found: set[int] = set()
            for each, values in zip(self.grid.columns, self.grid.cells, strict=True):
                needle = digits if is_numeric(each) else wanted
                found.update(
                    at
                    for at in rows
                    if values[at] is not None and needle in str(values[at]).casefold()
                )
            rows = sorted(found)
        if sorting is None:
            return rows
        values = self.grid.cells[sorting[0]]
        filled = [at for at in rows if values[at] is not None]
        filled.sort(key=lambda at: _sort_key(values[at]), reverse=sorting[1])
        return filled + [at for at in rows if values[at] is None]

    def show_rows(self, rows: Sequence[int], sorting: Sorting) -> None:
        self.beginResetModel()
        self.rows, self.sorting = rows, sorting
        self.endResetModel()


def _sort_key(value: Cell) -> tuple[float, str]:
    return (value, "") if isinstance(value, int | float) else (float("inf"), str(value).casefold())


class GridView(QTableView):
    def __init__(self, grid: Grid, name: str) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self.setProperty("role", "grid")
        self.setAccessibleName(name)
        self.table = GridModel(grid, self)
        self.setModel(self.table)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setSelectionMode(QTableView.SelectionMode.ContiguousSelection)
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
        self._widths = [self._measure(x) for x in range(min(len(grid.columns), MEASURED_COLUMNS))]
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
        texts.append(f"{self.table.grid.columns[section].name[:80]} ↓")
        return min(WIDEST, max(map(self.fontMetrics().horizontalAdvance, texts)) + PADDING)

    def _share_width(self) -> None:
        spare = max(0, self.viewport().width() - sum(self._widths))
        for section, width in enumerate(self._widths):
            share, rest = divmod(spare, len(self._widths))
            self.setColumnWidth(section, width + share + (section < rest))


class TableView(QFrame):
    """The grid, above a line with its size and what can be done with it."""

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
        footer = row(
            self._size,
            self._filter,
            show_filter,
            self._copy,
            self._save,
            gap=5,
            margins=(17, 3, 10, 3),
        )
        self.setLayout(column(self.view, footer, gap=0))
        for tool in (show_filter, self._copy, self._save):
            tool.setVisible(tools)
        self._filter.textChanged.connect(self._arrange)
        self.view.horizontalHeader().sectionClicked.connect(self._sort_by)
        self.view.horizontalScrollBar().rangeChanged.connect(self._fit)
        self._describe()
        self._fit()

    def _fit(self) -> None:
        bar = self.view.horizontalScrollBar()
        rows = min(self._table.held, self._most_rows)
        below = bar.sizeHint().height() if bar.maximum() else 0
        self.view.setFixedHeight(HEADER_HEIGHT + rows * ROW_HEIGHT + below)

    def _describe(self) -> None:
        table, grid = self._table, self._table.grid
        size = count(grid.rows, "row")
        if table.held < grid.rows:
            size = f"the first {table.held:,} of {size}"
        if len(table.rows) < table.held:
            size = f"{len(table.rows):,} of {size}"
        wide = f" · {count(len(grid.columns), 'column')}" if len(grid.columns) > 5 else ""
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

    def _arrange(self) -> None:
        table, wanted, sorting = self._table, self._filter.text(), self._sorting

        def show(rows: Sequence[int]) -> None:
            table.show_rows(rows, sorting)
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
