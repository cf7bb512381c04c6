"""Which figures of a scan cannot be trusted."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import product

from desktop_agent_sandbox.protocol.tables import Note
from desktop_agent_sandbox.protocol.text import counted, some_of
from desktop_agent_sandbox.tables.formats.pdf.balance import Balance
from desktop_agent_sandbox.tables.formats.pdf.finding import Printed
from desktop_agent_sandbox.tables.formats.pdf.lines import is_day, is_figure, is_number
from desktop_agent_sandbox.tables.formats.pdf.rows import Row

# Under this confidence in one of its characters, a figure is in doubt.
SURE = 0.9

_MONEY = re.compile(r"(\D*)(\d{1,3}(?:[.,:;]\d{3})*|\d+)([.,:;]) ?(\d\d)(\D*)")
_CENTS = re.compile(r"[.,]\d\d(?!\d)")
_SHOWN = 20


def compare_with_columns(table: Printed, pages: Collection[int]) -> None:
    """Lets each column settle its points and commas, and doubts a cell that is unlike the rest."""
    rows = [row for row in table.rows if row.page in pages]
    for index, column in enumerate(table.columns):
        filled = [row for row in rows if not _is_word(row.cells[index])]
        cells = [row.cells[index] for row in filled]
        if column.numeric:
            cells = list(map(_as_figure, cells))
            found = filter(None, map(_MONEY.fullmatch, cells))
            marks = Counter(each[3] for each in found if each[3] in ".,")
            fits = list(map(is_number, cells))
            if marks.total() > max(1, 0.6 * len(cells)):
                cells = [_with_mark(cell, marks.most_common(1)[0][0]) for cell in cells]
                fits = [is_number(cell) and bool(_CENTS.search(cell)) for cell in cells]
        else:
            fits = [not column.dated or is_day(cell) for cell in cells]
        if sum(fits) * 2 < len(fits):
            continue
        for row, cell, is_alike in zip(filled, cells, fits, strict=True):
            row.cells[index] = cell
            if not is_alike:
                row.confidence[index] = 0


def _as_figure(cell: str) -> str:
    """Without the specks that turn a point into a colon, or that end a figure with a point."""
    if re.fullmatch(r"[-oOIl\d.,:; ]+", cell):
        cell = cell.translate(str.maketrans("oOIl", "0011"))
        return re.sub(r"(?<=\d)[.,:;]{2}(?=\d)", ".", cell).rstrip(".,:;")
    return cell


def _with_mark(cell: str, mark: str) -> str:
    if not (found := _MONEY.fullmatch(cell)):
        return cell
    whole = re.sub(r"\D", "," if mark == "." else ".", found[2])
    return f"{found[1]}{whole}{mark}{found[4]}{found[5]}"


def doubtful_cells(table: Printed, places: dict[Row, str], balance: Balance | None) -> list[Note]:
    """An amount that the running balance bears out to the cent is right, however faint."""
    proved = {
        (table.rows[row], column)
        for step in (balance.steps if balance else ())
        if balance and step.printed == step.expected
        for row, column in [(step.row, balance.column), *product(step.moved, balance.moving)]
    }
    figures = [
        (cell, places[row])
        for row in table.rows
        for index, (cell, column) in enumerate(zip(row.cells, table.columns, strict=True))
        if row.confidence[index] < SURE and (row, index) not in proved
        if is_figure(cell) or ((column.numeric or column.dated) and not _is_word(cell))
    ]
    return [doubt_note(figures)] if figures else []


def _is_word(cell: str) -> bool:
    return cell in ("", "-", "–", "—") or bool(re.fullmatch(r"\D*[^\W\d]{4}\D*", cell))


def doubt_note(figures: Sequence[tuple[str, str]]) -> Note:
    """Each figure comes with its place."""
    shown = some_of([f'"{text}" on {place}' for text, place in figures], _SHOWN)
    text = f"OCR is unsure of {counted(len(figures), 'figure')}, so compare with the picture"
    return Note("ambiguous", f"{text}: {shown}", warns=True)
