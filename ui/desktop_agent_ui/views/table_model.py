"""Which of a table's rows are shown, and in what order."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QWidget

from desktop_agent_sandbox.protocol.tables import Cell, Grid
from desktop_agent_ui.controls import tooltip
from desktop_agent_ui.views.shares import is_share
from desktop_agent_ui.views.table_text import formatter, is_numeric, percentage

Index = QModelIndex | QPersistentModelIndex
# A column, and whether it is sorted from high to low.
Sorting = tuple[int, bool] | None
TOP = QModelIndex()
DISPLAY = Qt.ItemDataRole.DisplayRole.value
ALIGNMENT = Qt.ItemDataRole.TextAlignmentRole.value
HINT = Qt.ItemDataRole.ToolTipRole.value


class Excerpt(NamedTuple):
    """Some of a table's rows and columns, by their places in the grid, in the order shown."""

    grid: Grid
    rows: Sequence[int]
    columns: Sequence[int]


class GridModel(QAbstractTableModel):
    def __init__(self, grid: Grid, parent: QWidget) -> None:
        super().__init__(parent)
        self.grid = grid
        self.held = min(map(len, grid.cells), default=0)
        self.rows: Sequence[int] = range(self.held)
        self.sorting: Sorting = None
        self.headings = [" ".join(each.name[:200].splitlines()) for each in grid.columns]
        self._formatters: dict[int, Callable[[Cell], str]] = {}
        side = Qt.AlignmentFlag
        self.alignments = [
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
        if role == HINT:
            value = self.grid.cells[index.column()][self.rows[index.row()]]
            return tooltip("" if value is None else str(value))
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> object:
        if role not in (DISPLAY, ALIGNMENT, HINT) or orientation != Qt.Orientation.Horizontal:
            return None
        if role == HINT:
            return tooltip(self.grid.columns[section].name)
        if role == ALIGNMENT:
            return self.alignments[section]
        arrows: dict[Sorting, str] = {(section, False): " ↑", (section, True): " ↓"}
        return self.headings[section] + arrows.get(self.sorting, "")

    def text(self, source_row: int, section: int) -> str:
        values = self.grid.cells[section]
        if section not in self._formatters:
            self._formatters[section] = (
                percentage
                if is_share(self.grid, section)
                else formatter(self.grid.columns[section], values)
            )
        return self._formatters[section](values[source_row])

    def arranged(self, wanted: str, sorting: Sorting) -> Sequence[int]:
        """The rows that hold `wanted`, in order, with blanks last. Safe in any thread."""
        rows: Sequence[int] = range(self.held)
        if wanted := wanted.strip().casefold():
            # A number is found with its separators, as shown, and without them.
            digits = wanted.replace(",", "") or wanted
            found: set[int] = set()
            for section, each in enumerate(self.grid.columns):
                values = self.grid.cells[section]
                needle = digits if is_numeric(each) else wanted
                found.update(
                    at
                    for at in rows
                    if values[at] is not None and needle in str(values[at]).casefold()
                )
                if self._formatters.get(section) is percentage:
                    found.update(at for at in rows if wanted in percentage(values[at]))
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
