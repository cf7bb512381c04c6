"""What stands side by side: the panels of one narrow table, or two tables."""

from itertools import pairwise

from desktop_agent_sandbox.tables.formats.pdf.columns import Column
from desktop_agent_sandbox.tables.formats.pdf.lines import Line
from desktop_agent_sandbox.tables.formats.pdf.roles import CAPTION, names_foot
from desktop_agent_sandbox.tables.formats.pdf.rows import Row
from desktop_agent_sandbox.tables.layout.totals import is_total_label


def parting(columns: list[Column], rows: list[Row], heads: list[Line]) -> float | None:
    """Where on the page one table ends and another starts, if two were taken for one.

    `heads` are the lines over the rows.
    """
    gaps = [b.left - a.right for a, b in pairwise(columns)]
    for at in range(2, len(columns) - 1):
        left, right = columns[:at], columns[at:]
        if right[0].numeric or not (left[-1].numeric and any(c.numeric for c in right)):
            continue
        x = right[0].left - min(gaps[at - 1] / 2, right[0].height)
        sides = [[row.cells[:at] for row in rows], [row.cells[at:] for row in rows]]
        titled = any(_has_two_titles(line, left[0], right[0]) for line in heads)
        # The panels of one table end unevenly too, and may have their total under the last.
        if [c.name for c in left] == [c.name for c in right][:at]:
            apart = titled or all(any(is_total_label(c[0]) for c in side) for side in sides)
        else:
            apart = titled or _end_apart(sides[0], sides[1], wide=gaps[at - 1] == max(gaps))
        if apart and all(sum(bool(c[0] and any(c[1:])) for c in side) > 1 for side in sides):
            return x
    return None


def _has_two_titles(line: Line, first: Column, second: Column) -> bool:
    """Whether the line has just a title at the start of each side. Centred ones group columns."""
    if len(line.phrases) != 2 or not all(phrase.wordy for phrase in line.phrases):
        return False
    pairs = zip(line.phrases, (first, second), strict=True)
    starts = all(abs(phrase.left - column.left) < 2 for phrase, column in pairs)
    return starts or all(CAPTION.match(phrase.text) for phrase in line.phrases)


def _end_apart(left: list[list[str]], right: list[list[str]], wide: bool) -> bool:
    """Whether each side is a list by itself, with its own total or its own length."""
    ends = [max((n for n, c in enumerate(side, 1) if any(c)), default=1) for side in (left, right)]
    names = [cells[0] for cells in left if cells[0]]
    # In one table, the cells before a subtotal repeat those of its rows, or are empty.
    if is_total_label(right[ends[1] - 1][0]) and left[ends[1] - 1][0]:
        return len(set(names)) == len(names)
    if not all(cells[0] for cells in (*left[: ends[0]], *right[: ends[1]])):
        return False
    if ends[0] > ends[1]:
        # The last records of one table may lack their later cells, such as the day of payment.
        return wide and not is_total_label(names[-1])
    records = sum(all(cells) and not names_foot(cells[0]) for cells in right[ends[0] : ends[1]])
    return records + wide > 1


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
