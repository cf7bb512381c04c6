"""The cells of an xlsx or xlsm file as text, with formulas in place of their saved results."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from desktop_agent_sandbox.review.limits import Deadline
from desktop_agent_sandbox.review.sheets import (
    PLAIN,
    Collector,
    StoredSheet,
    Style,
    as_text,
    read_values,
)
from desktop_agent_sandbox.workbook.cells import SheetReader, read_sheets


def read_workbook(path: Path, deadline: Deadline) -> list[StoredSheet]:
    collector = Collector(deadline)
    sheets = []
    with path.open("rb") as file:
        for sheet in read_sheets(file):
            styles: list[tuple[Style, ...]] = []
            rows = collector.rows(_rows(sheet, styles))
            sheets.append(StoredSheet(sheet.name, rows, styles, sheet.hidden))
    return sheets or read_values(path, deadline)


def _rows(sheet: SheetReader, styles: list[tuple[Style, ...]]) -> Iterator[list[str]]:
    """Each row's texts. Its styles are added to `styles`."""

    @cache
    def style(number: int) -> Style:
        return _style(sheet.style(number), sheet.usual_font()) if number else PLAIN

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
        styles.append(tuple(looks))
        yield texts


def _style(cell: Any, usual: Any) -> Style:
    font, fill, border, place = cell.font, cell.fill, cell.border, cell.alignment
    colour = font.color and font.color.value
    edges = (border.left, border.right, border.top, border.bottom)
    filled = getattr(fill, "patternType", None)

    def unless_default(*values: Any) -> tuple[Any, ...]:
        return tuple(value or None for value in values) if any(values) else ()

    return Style(
        "" if cell.number_format == "General" else cell.number_format,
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
