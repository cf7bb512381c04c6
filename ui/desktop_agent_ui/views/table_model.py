"""Which of a table's rows are shown, and in what order."""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt

from desktop_agent.history.cell_text import Formatter, exact, formatter_in, is_numeric, percentage
from desktop_agent_sandbox.protocol.tables import Cell, Grid
from desktop_agent_ui.controls import tooltip
from desktop_agent_ui.views.table_filters import rows_that_pass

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
    def __init__(self, grid: Grid) -> None:
        super().__init__()
        self.grid = grid
        self.held = min(map(len, grid.cells), default=0)
        self.rows: Sequence[int] = range(self.held)
        self.sorting: Sorting = None
        self.headings = [" ".join(each.name[:200].splitlines()) for each in grid.columns]
        # Those that the person has chosen, and the usual ones.
        self.chosen: dict[int, Formatter] = {}
        self._formatters: dict[int, Formatter] = {}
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

    def formatter(self, section: int) -> Formatter:
        if section not in self._formatters:
            self._formatters[section] = formatter_in(self.grid, section)
        return self.chosen.get(section, self._formatters[section])

    def text(self, source_row: int, section: int) -> str:
        return self.formatter(section)(self.grid.cells[section][source_row])

    def arranged(self, wanted: str, filters: dict[int, str], sorting: Sorting) -> Sequence[int]:
        """The rows that hold `wanted` and pass each column's filter, in order, with blanks last.

        Safe in any thread.
        """
        rows: Sequence[int] = range(self.held)
        for section, text in filters.items():
            rows = rows_that_pass(text, self.grid, section, self.formatter(section), rows)
        if wanted := wanted.strip().casefold():
            rows = self._holding(wanted, rows)
        if sorting is None:
            return rows
        values = self.grid.cells[sorting[0]]
        filled = [at for at in rows if values[at] is not None]
        filled.sort(key=lambda at: _sort_key(values[at]), reverse=sorting[1])
        return filled + [at for at in rows if values[at] is None]

    def summary(self, blocks: list[Excerpt]) -> str:
        """The sum and count of the selected cells that are not blank. Safe in any thread."""
        chosen: dict[int, set[int]] = defaultdict(set)
        for block in blocks:
            for section in block.columns:
                chosen[section].update(block.rows)
        count, numbers, looks = 0, [], set()
        for section, rows in chosen.items():
            values = [v for at in rows if (v := self.grid.cells[section][at]) not in (None, "")]
            count += len(values)
            if is_numeric(self.grid.columns[section]):
                numbers += [value for value in values if isinstance(value, int | float)]
                looks.add(self.formatter(section))
        if not numbers:
            return f"Count {count:,}"
        is_whole = all(isinstance(number, int) for number in numbers)
        total = sum(numbers) if is_whole else float(sum(Decimal(repr(n)) for n in numbers))
        if len(looks) == 1 and (not is_whole or percentage in looks):
            return f"Sum {looks.pop()(total)} · Count {count:,}"
        return f"Sum {exact(total)} · Count {count:,}"

    def _holding(self, wanted: str, rows: Sequence[int]) -> list[int]:
        # A value is found as it is shown, and as it is stored.
        digits = wanted.replace(",", "") or wanted
        found: set[int] = set()
        for section, each in enumerate(self.grid.columns):
            values, show = self.grid.cells[section], self.formatter(section)
            needle = digits if is_numeric(each) else wanted
            found.update(
                at for at in rows if values[at] is not None and needle in str(values[at]).casefold()
            )
            if show is percentage or each.type == "date":
                found.update(at for at in rows if wanted in show(values[at]).casefold())
        return sorted(found)

    def show_rows(self, rows: Sequence[int], sorting: Sorting) -> None:
        self.beginResetModel()
        self.rows, self.sorting = rows, sorting
        self.endResetModel()


def _sort_key(value: Cell) -> tuple[float, str]:
    return (value, "") if isinstance(value, int | float) else (float("inf"), str(value).casefold())
