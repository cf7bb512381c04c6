"""A table that sorts, filters, adds up, copies and saves."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QGuiApplication, QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QBoxLayout, QFrame, QLineEdit, QMenu, QPushButton

from desktop_agent.history.cell_text import Formatter, exact, is_numeric, percentage
from desktop_agent.problems import Problem
from desktop_agent_sandbox.protocol.tables import Grid
from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_ui.background import Newest, run_in_background
from desktop_agent_ui.controls import Line, acknowledge, button, column, literal, row, say, set_role
from desktop_agent_ui.messages import ask_where_to_save, tell
from desktop_agent_ui.views.filter_row import NARROWEST_FIELD, FilterRow
from desktop_agent_ui.views.full import fill_window
from desktop_agent_ui.views.table_grid import HEADER_HEIGHT, ROW_HEIGHT, GridView
from desktop_agent_ui.views.table_model import Excerpt, Index, Sorting
from desktop_agent_ui.views.table_text import delimited, save_table

# With less room than this beside the buttons, the size and the sum get a line of their own.
SUM_WIDTH = 230
# A button's text, what it does, and its name for a screen reader.
Action = tuple[str, Callable[[Excerpt], object], str]


class TableView(QFrame):
    """The grid, above a line with its size and what can be done with it.

    With no `most_rows` it takes all the room that it is given.
    """

    # The row and the column in the grid, whatever the sort or filter.
    cell_chosen = Signal(int, int)

    def __init__(
        self, grid: Grid, name: str, most_rows: int | None = 10, tools: bool = True
    ) -> None:
        super().__init__()
        self._name = name
        self._most_rows = most_rows
        self._sorting: Sorting = None
        self._actions: list[Action] = []
        self._newest_rows, self._newest_sum = Newest(), Newest()
        self.view = GridView(grid, name)
        self._table = self.view.table
        self._size = Line(role="small")
        self._search = QLineEdit(placeholderText="Find in any column…")
        self._search.setAccessibleName("Filter rows")
        self._search.setStyleSheet("padding: 2px 6px")
        self._filters = FilterRow(self.view)
        self._fault = Line(role="error")
        self._copy = button("Copy", self._copy_rows, "quiet", "Copy table")
        self._save = button("Save", self._ask_where, "quiet", "Save table")
        buttons = [button("Filter", self._toggle_filters, "quiet", "Filter table")]
        if most_rows:
            buttons.append(button("Fill window", self._fill_window, "quiet", "Fill window: table"))
        buttons += [self._copy, self._save]
        self._buttons = row(*buttons, gap=5)
        self._buttons.setAlignment(Qt.AlignmentFlag.AlignRight)
        self._footer = row(self._size, self._buttons, gap=5, margins=(17, 3, 10, 3))
        searching = row(self._search, self._fault, margins=(5, 0, 5, 0))
        self.setLayout(column(self._filters, self.view, searching, self._footer, gap=0))
        for part in (self._filters, self._search, self._fault, *buttons * (not tools)):
            part.hide()
        self._connect()
        self._fit()

    def add_action(self, text: str, act: Callable[[Excerpt], object], name: str = "") -> None:
        """A button, whose `act` gets the selected cells, or with none the rows that are shown."""
        self._actions.append((text, act, name))
        self._buttons.addWidget(button(text, lambda: act(self.view.excerpt()), "quiet", name))

    def resizeEvent(self, event: QResizeEvent) -> None:
        is_narrow = self.width() < self._buttons.sizeHint().width() + SUM_WIDTH
        ways = QBoxLayout.Direction
        self._footer.setDirection(ways.TopToBottom if is_narrow else ways.LeftToRight)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        view = self.view
        x = view.viewport().mapFromGlobal(event.globalPos()).x()
        section = 0 if x < view.frozen_width else view.columnAt(x)
        if event.reason() == QContextMenuEvent.Reason.Keyboard:
            section = view.currentIndex().column()
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Copy", view.copy_selection)
        if section >= 0:
            menu.addAction("Select the column", lambda: view.selectColumn(section))
        for text, act, _ in self._actions:
            menu.addAction(literal(text), partial(act, view.excerpt()))
        if section >= 0 and is_numeric(self._table.grid.columns[section]):
            menu.addSeparator()
            looks = {"Show as usual": None, "Show every digit": exact, "Show as %": percentage}
            for text, look in looks.items():
                choice = menu.addAction(text, partial(self._show_as, section, look))
                choice.setCheckable(True)
                choice.setChecked(self._table.chosen.get(section) is look)
        menu.popup(event.globalPos())

    def _connect(self) -> None:
        view = self.view
        self._search.textChanged.connect(self._arrange)
        self._filters.changed.connect(self._arrange)
        view.horizontalHeader().sectionClicked.connect(self._sort_by)
        view.horizontalScrollBar().rangeChanged.connect(self._fit)
        view.selectionModel().selectionChanged.connect(self._describe)
        view.picked.connect(self._choose)
        # Over the whole window, a choice closes the table. So there it takes two clicks.
        (view.clicked if self._most_rows else view.doubleClicked).connect(self._choose)
        only_here = Qt.ShortcutContext.WidgetShortcut
        QShortcut(QKeySequence("Return"), view, self._sort_by_current, context=only_here)

    def _choose(self, index: Index) -> None:
        if sum(len(block.rows) * len(block.columns) for block in self.view.blocks()) <= 1:
            self.cell_chosen.emit(self._table.rows[index.row()], index.column())

    def _fit(self) -> None:
        if self._most_rows:
            bar = self.view.horizontalScrollBar()
            rows = min(self._table.held, self._most_rows)
            below = bar.sizeHint().height() if bar.maximum() else 0
            self.view.setFixedHeight(HEADER_HEIGHT + rows * ROW_HEIGHT + below)
        self._describe()

    def _describe(self) -> None:
        table, grid, blocks = self._table, self._table.grid, self.view.blocks()
        self._newest_sum.next()
        is_range = sum(len(block.rows) * len(block.columns) for block in blocks) > 1
        set_role(self._size, "info" if is_range else "small")
        if is_range:
            cut = f" · of the first {table.held:,} rows" * (table.held < grid.rows)
            show = self._newest_sum.only(self._size.setText)
            run_in_background(self, lambda: table.summary(blocks) + cut, show)
            return
        size = counted(grid.rows, "row")
        if table.held < grid.rows:
            size = f"the first {table.held:,} of {size}"
        if len(table.rows) < table.held:
            size = f"{len(table.rows):,} of {size}"
        wide = f" · {counted(len(grid.columns), 'column')}" if len(grid.columns) > 5 else ""
        if self.view.horizontalScrollBar().maximum():
            wide = f" · {counted(len(grid.columns), 'column')}, scroll sideways for the rest"
        self._size.setText(size[0].upper() + size[1:] + wide)

    def _show_as(self, section: int, look: Formatter | None) -> None:
        self._table.chosen.pop(section, None)
        self._table.chosen |= {section: look} if look else {}
        self._arrange()

    def _toggle_filters(self) -> None:
        opening = self._search.isHidden()
        self._search.setVisible(opening)
        self._filters.setVisible(opening)
        self.view.widen_to(NARROWEST_FIELD if opening else 0)
        if opening:
            self._search.setFocus()
        else:
            self._search.clear()
            self._filters.clear()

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
        table, sorting = self._table, self._sorting

        def show(rows: Sequence[int], fault: str = "") -> None:
            current = self.view.currentIndex().column()
            table.show_rows(rows, sorting)
            if self.view.hasFocus():
                self.view.setCurrentIndex(table.index(0, current))
            say(self._fault, fault)
            self._describe()

        def refuse(problem: Problem) -> None:
            # The rows of an earlier filter would pass for those of this one.
            show((), problem.cause)

        self._newest_rows.next()
        work = partial(table.arranged, self._search.text(), self._filters.filters, sorting)
        run_in_background(self, work, self._newest_rows.only(show), self._newest_rows.only(refuse))

    def _fill_window(self) -> None:
        large = TableView(self._table.grid, self._name, most_rows=None)
        large.setProperty("role", "card")
        large.setFocusProxy(large.view)
        fill_window(self, self._name, large)
        large._follow(self)
        dialog = large.window()

        def leave_for(act: Callable[[Excerpt], object], excerpt: Excerpt) -> None:
            dialog.close()
            act(excerpt)

        for text, act, name in self._actions:
            large.add_action(text, partial(leave_for, act), name)
        large.cell_chosen.connect(dialog.close)
        large.cell_chosen.connect(self.cell_chosen)

    def _follow(self, other: "TableView") -> None:
        """Take on its sort, its filters and the looks of its columns."""
        self._sorting, self._table.chosen = other._sorting, dict(other._table.chosen)
        if not other._search.isHidden():
            self._toggle_filters()
        self._search.setText(other._search.text())
        for section, text in other._filters.filters.items():
            self._filters.field(section).setText(text)
        self._arrange()

    def _copy_rows(self) -> None:
        grid, rows = self._table.grid, self._table.rows

        def copied(text: str) -> None:
            QGuiApplication.clipboard().setText(text)
            self._handed_over(self._copy, "Copied")

        run_in_background(
            self, lambda: delimited(grid, rows, range(len(grid.columns)), "\t"), copied
        )

    def _ask_where(self) -> None:
        kinds = {"Excel workbook": "xlsx", "CSV file": "csv"}
        ask_where_to_save(self, Path(self._name).stem, kinds, self._save_rows)

    def _save_rows(self, file: Path) -> None:
        grid, rows = self._table.grid, self._table.rows
        run_in_background(
            self,
            lambda: save_table(file, grid, rows),
            lambda _: self._handed_over(self._save, "Saved"),
        )

    def _handed_over(self, pressed: QPushButton, word: str) -> None:
        """Outside the window, nothing would show that a long table has been cut."""
        acknowledge(pressed, word)
        held, rows = self._table.held, self._table.grid.rows
        if held < rows:
            tell(
                self,
                f"Only part of the table was {word.lower()}",
                f"The window holds the first {held:,} of its {rows:,} rows. "
                "To get them all, ask for the table as a file.",
            )
