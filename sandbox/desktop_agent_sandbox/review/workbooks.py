"""The cells of an xlsx or xlsm file as text, with formulas in place of their saved results."""

from collections.abc import Iterator
from functools import cache
from itertools import islice, product
from pathlib import Path
from typing import Any

from openpyxl.utils import range_boundaries

from desktop_agent_sandbox.review.limits import MAX_CELLS, Deadline
from desktop_agent_sandbox.review.sheets import (
    PLAIN,
    Collector,
    StoredSheet,
    Style,
    as_text,
    read_values,
)
from desktop_agent_sandbox.workbook.cells import SheetReader, read_sheets

Results = dict[tuple[int, int], object]


def read_workbook(path: Path, deadline: Deadline) -> list[StoredSheet]:
    collector = Collector(deadline)
    sheets = []
    with path.open("rb") as file:
        for sheet in read_sheets(file):
            styles: list[tuple[Style, ...]] = []
            results: Results = {}
            rows = collector.rows(_rows(sheet, styles, results))
            spilled = frozenset(islice(_spilled(sheet), MAX_CELLS))
            sheets.append(StoredSheet(sheet.name, rows, styles, sheet.hidden, results, spilled))
    return sheets or read_values(path, deadline)


def _spilled(sheet: SheetReader) -> Iterator[tuple[int, int]]:
    for left, top, right, bottom in map(range_boundaries, sheet.spills):
        yield from islice(product(range(top - 1, bottom), range(left - 1, right)), 1, None)


def _rows(
    sheet: SheetReader, styles: list[tuple[Style, ...]], results: Results
) -> Iterator[list[str]]:
    """Each row's texts. Its styles are added to `styles`, and its results to `results`."""

    @cache
    def style(number: int) -> Style:
        return _style(sheet, number) if number else PLAIN

    for number, cells in sheet.rows():
        for _ in range(len(styles) + 1, number):
            styles.append(())
            yield []
        texts: list[str] = []
        looks: list[Style] = []
        for cell in cells:
            skipped = cell.column - 1 - len(texts)
            texts += [""] * skipped + [cell.formula or as_text(cell.value)]
            looks += [PLAIN] * skipped + [style(cell.style)]
            if cell.formula and cell.value is not None:
                results[number - 1, cell.column - 1] = cell.value
        styles.append(tuple(looks))
        yield texts


def _style(sheet: SheetReader, number: int) -> Style:
    cell, usual = sheet.style(number), sheet.usual_font()
    font, fill, border, place = cell.font, cell.fill, cell.border, cell.alignment
    colour = font.color and font.color.value
    edges = (border.left, border.right, border.top, border.bottom)
    filled = getattr(fill, "patternType", None)

    def unless_default(*values: Any) -> tuple[Any, ...]:
        return tuple(value or None for value in values) if any(values) else ()

    return Style(
        "" if cell.number_format == "General" else sheet.number_format(number),
        unless_default(
            *(font.b, font.i, font.u, font.strike),
            colour not in (None, 1, 8, "FF000000", "00000000") and str(colour),
            font.sz != usual.sz and font.sz,
            font.name != usual.name and font.name,
        ),
        unless_default(filled, filled and str(fill.fgColor.value)),
        unless_default(*(edge and edge.style for edge in edges)),
        unless_default(place.horizontal != "general" and place.horizontal, place.wrap_text),
    )
