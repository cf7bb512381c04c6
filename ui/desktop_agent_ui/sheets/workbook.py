"""A workbook as a spreadsheet shows it: the formula bar, the grid and the tabs."""

from collections.abc import Callable
from functools import lru_cache, partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QTabBar, QWidget

from desktop_agent.problems import Problem
from desktop_agent_sandbox.protocol.sheets import (
    MAX_CELLS,
    MAX_ROWS,
    SHEET_SUFFIXES,
    SheetView,
    column_letters,
)
from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_ui.background import Newest, run_in_background
from desktop_agent_ui.controls import STRETCH, button, column, label, literal, paragraph, row, say
from desktop_agent_ui.sheets.geometry import Place
from desktop_agent_ui.sheets.grid import SheetGrid
from desktop_agent_ui.sheets.marks import Marking
from desktop_agent_ui.sheets.wrapped import Wrapped
from desktop_agent_ui.views.full import fill_window

# Reads the sheet of this name, or the first, from this row on. It may be slow.
Load = Callable[[str | None, int], SheetView]
# When a cell far down is gone to, so many rows above it are loaded too.
ROWS_ABOVE = 10
SMALL_HEIGHT, FORMULA_LINES = 250, 4


def is_workbook(path: str) -> bool:
    return path.lower().endswith(SHEET_SUFFIXES)


class WorkbookView(QFrame):
    """It shows nothing until `go_to` is called. A `small` one can be made to fill the window."""

    def __init__(self, name: str, load: Load, small: bool = False) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.marking: Callable[[str], Marking] = lambda sheet: Marking({})
        self.view: SheetView | None = None
        self._name, self._load = name, load
        self._newest = Newest()
        self.grid = SheetGrid(f"Sheet of {name}")
        self._cell = label(role="section")
        self._cell.setMinimumWidth(36)
        self._content = Wrapped(role="formula", most_lines=FORMULA_LINES)
        self._status = paragraph(role="small")
        self._earlier = button("Earlier rows", lambda: self._turn(-1), "quiet")
        self._later = button("Later rows", lambda: self._turn(1), "quiet")
        self.tabs = QTabBar()
        self.tabs.setProperty("role", "sheets")
        self.tabs.setAccessibleName("Sheets")
        self.tabs.setExpanding(False)
        self.tabs.setDrawBase(False)
        bar = row(self._cell, self._content, margins=(10, 6, 8, 6))
        bar.setStretch(1, 1)
        bar.setAlignment(self._cell, Qt.AlignmentFlag.AlignTop)
        self._notes = column(
            self._status, row(self._earlier, self._later, STRETCH), gap=0, margins=(10, 2, 8, 3)
        )
        foot = row(self.tabs, margins=(4, 0, 8, 0))
        foot.setStretch(0, 1)
        self.setLayout(column(bar, self.grid, foot, self._notes, gap=0))
        self.setFocusProxy(self.grid)
        if small:
            self.grid.setFixedHeight(SMALL_HEIGHT)
            foot.addWidget(
                button("Fill window", self._fill, "quiet", f"Fill the window with {name}")
            )
        for each in (self._earlier, self._later):
            each.hide()
        self.grid.selected.connect(self._describe_cell)
        self.tabs.currentChanged.connect(lambda at: self.go_to(self.tabs.tabData(at)))

    def go_to(
        self, sheet: str | None = None, place: Place | None = None, load: Load | None = None
    ) -> None:
        """Show a sheet, or a cell of it. With `load`, that of another version of the file."""
        view, first = self.view, 1
        if view and view.sheet == sheet and place and _holds(view, place[0]):
            first = view.first
        self._load = load or self._load
        self._open(sheet, first, place)

    def _open(self, sheet: str | None, first: int, place: Place | None) -> None:
        load = self._load

        def read() -> SheetView:
            view = load(sheet, first)
            if place and not _holds(view, place[0]):
                view = load(sheet, max(1, place[0] - ROWS_ABOVE))
            return view

        self._newest.next()
        say(self._status, "Reading it in the sandbox…")
        show = self._newest.only(partial(self._show, place=place))
        run_in_background(self, read, show, self._newest.only(self._fail))

    def _show(self, view: SheetView, place: Place | None) -> None:
        self.view = view
        self.grid.show_sheet(view, self.marking(view.sheet), place)
        self.grid.show()
        self.tabs.blockSignals(True)
        while self.tabs.count():
            self.tabs.removeTab(0)
        for tab in view.tabs:
            changed = " •" * self.marking(tab.name).changed
            at = self.tabs.addTab(literal(tab.name) + " (hidden)" * tab.hidden + changed)
            self.tabs.setTabData(at, tab.name)
            if tab.name == view.sheet:
                self.tabs.setCurrentIndex(at)
        self.tabs.blockSignals(False)
        self._earlier.setVisible(view.first > 1)
        self._later.setVisible(view.last < view.rows)
        say(self._status, " ".join(_notes(view)))

    def _fail(self, problem: Problem) -> None:
        # What was there before must not pass for what was asked for.
        self.grid.hide()
        self._cell.clear()
        self._content.setText("")
        say(self._status, str(problem))

    def _turn(self, way: int) -> None:
        if view := self.view:
            # The last part may be a short one, so the way back is judged by the sheet's width.
            length = MAX_CELLS // max((cell.column for cell in view.cells), default=1)
            first = view.last + 1 if way > 0 else view.first - min(length, MAX_ROWS)
            self._open(view.sheet, max(1, first), None)

    def _describe_cell(self) -> None:
        y, x = self.grid.place
        cell = self.grid.sheet.cells.get((y, x))
        self._cell.setText(f"{column_letters(x)}{y}")
        self._content.setText(cell.content or cell.text if cell else "")
        spoken = f"{self._cell.text()} {cell.text if cell else ''} {cell.content if cell else ''}"
        self.grid.setAccessibleDescription(spoken.strip())

    def _fill(self) -> None:
        sheet = self.view.sheet if self.view else None
        open_workbook(self, self._name, self._load, sheet, self.grid.place)


def _holds(view: SheetView, number: int) -> bool:
    below_the_end = view.last >= view.rows
    return number <= view.frozen_rows or (
        view.first <= number and (number <= view.last or below_the_end)
    )


def _notes(view: SheetView) -> list[str]:
    notes = []
    if view.first > 1 or view.last < view.rows:
        notes.append(f"Rows {view.first:,} to {min(view.last, view.rows):,} of {view.rows:,}.")
    used = {cell.column for cell in view.cells if cell.text}
    hidden = {"row": len(view.hidden_rows), "column": len(view.hidden_columns & used)}
    if any(hidden.values()):
        counts = " and ".join(counted(n, noun) for noun, n in hidden.items() if n)
        notes.append(f"Hidden in the file: {counts}.")
    return [*notes, *view.notes]


def small_workbook(name: str, load: Load) -> WorkbookView:
    view = WorkbookView(name, remembering(load), small=True)
    view.go_to()
    return view


def open_workbook(
    owner: QWidget, name: str, load: Load, sheet: str | None = None, place: Place | None = None
) -> None:
    view = WorkbookView(name, remembering(load))
    fill_window(owner, name, view)
    view.go_to(sheet, place)


def remembering(load: Load) -> Load:
    """So that going back to a tab, or from Before to After, takes no time."""
    return lru_cache(maxsize=6)(load)
