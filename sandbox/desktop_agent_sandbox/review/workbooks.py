"""The cells of an xlsx or xlsm file, with formulas in place of their saved results.

openpyxl reads the styles and shared text. Its cell objects are too slow for a large sheet.
"""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from lxml import etree
from openpyxl import load_workbook
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.formula.translate import Translator
from openpyxl.utils import column_index_from_string
from openpyxl.utils.datetime import from_excel, from_ISO8601

from desktop_agent_sandbox.review.limits import Deadline
from desktop_agent_sandbox.review.sheets import (
    PLAIN,
    Collector,
    StoredSheet,
    Style,
    as_text,
    read_values,
)

_MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
_ROW, _CELL, _VALUE, _FORMULA, _TEXT, _PHONETIC = (
    _MAIN + name for name in ("row", "c", "v", "f", "t", "rPh")
)


def read_workbook(path: Path, deadline: Deadline) -> list[StoredSheet]:
    collector = Collector(deadline)
    sheets = []
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        for sheet in load_workbook(file, read_only=True, keep_links=False).worksheets:
            reader = _SheetReader(sheet)
            rows = collector.rows(reader.rows())
            sheets.append(
                StoredSheet(sheet.title, rows, reader.styles, sheet.sheet_state != "visible")
            )
    # openpyxl finds no sheets in a file saved as Strict Open XML.
    return sheets or read_values(path, deadline)


class _SheetReader:
    def __init__(self, sheet: Any) -> None:
        self.styles: list[tuple[Style, ...]] = []
        self._sheet = sheet
        self._book = sheet.parent
        self._shared_formulas: dict[str, Any] = {}
        self._style = cache(self._look_up_style)

    def rows(self) -> Iterator[list[str]]:
        with self._sheet._get_source() as source:
            for _, row in etree.iterparse(source, tag=_ROW, resolve_entities=False):
                for _ in range(len(self.styles) + 1, int(row.get("r", 0))):
                    self.styles.append(())
                    yield []
                yield self._row(row)
                row.clear()

    def _row(self, row: Any) -> list[str]:
        cells: list[str] = []
        styles: list[Style] = []
        for cell in row.iterchildren(_CELL):
            place, style = cell.get("r"), int(cell.get("s") or 0)
            if place:
                skipped = column_index_from_string(place.rstrip("0123456789")) - 1 - len(cells)
                cells += [""] * skipped
                styles += [PLAIN] * skipped
            cells.append(self._content(cell, style))
            styles.append(self._style(style))
        self.styles.append(tuple(styles))
        return cells

    def _content(self, cell: Any, style: int) -> str:
        stored = None
        for part in cell:
            if part.tag == _FORMULA:
                return self._formula(part, cell.get("r"))
            if part.tag == _VALUE:
                stored = part.text
        kind = cell.get("t", "n")
        if kind == "inlineStr":
            runs = (run for run in cell.iter(_TEXT) if run.getparent().tag != _PHONETIC)
            return as_text("".join(run.text or "" for run in runs))
        return as_text(self._value(stored, kind, style)) if stored else ""

    def _value(self, stored: str, kind: str, style: int) -> object:
        match kind:
            case "s":
                return self._sheet._shared_strings[int(stored)]
            case "b":
                return stored in ("1", "true")
            case "d":
                return from_ISO8601(stored)
            case "n":
                if style in self._book._date_formats:
                    is_duration = style in self._book._timedelta_formats
                    with suppress(OverflowError, ValueError):
                        return from_excel(float(stored), self._book.epoch, is_duration)
                return float(stored)
        return stored

    def _formula(self, formula: Any, place: str) -> str:
        text = "=" + (formula.text or "")
        if formula.get("t") == "dataTable":
            return f"=TABLE({formula.get('r1')},{formula.get('r2', '')})"
        if formula.get("t") == "shared":
            # Only the first cell of a filled range spells the formula out.
            if formula.text:
                self._shared_formulas[formula.get("si")] = Translator(text, place)
            elif first := self._shared_formulas.get(formula.get("si")):
                return str(first.translate_formula(place))
        return text

    def _look_up_style(self, number: int) -> Style:
        if not number:
            return PLAIN
        return _style(ReadOnlyCell(self._sheet, 1, 1, None, style_id=number), self._book._fonts[0])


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
