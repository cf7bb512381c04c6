"""Column widths, in a form in which code can change one column and no other."""

from copy import copy
from typing import Any

from openpyxl.worksheet.dimensions import DEFAULT_COLUMN_WIDTH

from desktop_agent_sandbox.workbook.parts import column_letters

# A run may go on to the sheet's last column, which is too many to part.
_PARTED = 128


def part_runs(sheet: Any) -> None:
    """Give each column of a run of like ones its own entry.

    openpyxl files a run under its first column. A width for that one changes them all, and a
    width for another overlaps the run, which Excel takes for damage.
    """
    for run in list(sheet.column_dimensions.values()):
        run.reindex()
        while run.min < min(run.max, _PARTED):
            rest = copy_column(sheet, run, run.min + 1, run.max)
            run.max, run = run.min, rest


def copy_column(sheet: Any, column: Any, first: int, last: int) -> Any:
    new = copy(column)
    new.index, new.min, new.max = column_letters(first), first, last
    sheet.column_dimensions[new.index] = new
    return new


def keep_usual_widths(sheet: Any) -> None:
    """paper-xlsx takes a width of exactly 13 for that of a column that was only looked at."""
    for column in sheet.column_dimensions.values():
        if column.width == DEFAULT_COLUMN_WIDTH and column.width is not vars(column).get("_unset"):
            column.width += 0.001
