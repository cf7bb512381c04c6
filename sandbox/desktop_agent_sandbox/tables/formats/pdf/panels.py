"""A narrow table that is printed in several panels side by side, as cheques on a statement are."""

from desktop_agent_sandbox.tables.formats.pdf.columns import Column
from desktop_agent_sandbox.tables.formats.pdf.rows import Row
from desktop_agent_sandbox.tables.layout.totals import is_total_label


def unfolded(columns: list[Column], rows: list[Row]) -> tuple[list[Column], list[Row]]:
    """Each panel's rows under those of the one before it, if the table has panels."""
    names = [column.name for column in columns]
    widths = (n for n in range(2, len(names)) if names == names[:n] * (len(names) // n))
    width = next(widths, 0)
    if not width or not all(names) or not _runs_on(columns, rows, width):
        return columns, rows
    feet = [row for row in rows[-1:] if _is_foot(row, width)]
    stacked = [
        Row(row.page, row.cells[start : start + width], row.confidence[start : start + width])
        for start in range(0, len(columns), width)
        for row in rows[: len(rows) - len(feet)]
    ]
    for row in feet:
        cells = ["".join(row.cells[index::width]) for index in range(width)]
        stacked.append(Row(row.page, cells, [min(row.confidence[i::width]) for i in range(width)]))
    for index, column in enumerate(columns[width:]):
        columns[index % width].count(column)
    return columns[:width], [row for row in stacked if any(row.cells)]


def _runs_on(columns: list[Column], rows: list[Row], width: int) -> bool:
    """Panels that name the same things, or start with amounts, are there to be compared."""
    first, second = ([row.cells[i] for row in rows if row.cells[i]] for i in (0, width))
    if not columns[0].numeric:
        return len(set(first) & set(second)) * 2 < len(second)
    numbers = [int(word) for cell in first + second if (word := cell.strip(" *^")).isdecimal()]
    return len(numbers) > max(3, len(first)) and numbers == sorted(set(numbers))


def _is_foot(row: Row, width: int) -> bool:
    """Whether it is one total for all the panels."""
    filled = [index % width for index, cell in enumerate(row.cells) if cell]
    return is_total_label(row.cells[0]) and len(filled) == len(set(filled))
