"""The cells of a workbook's sheets, each with its value, its formula and its style.

openpyxl reads the styles and shared text. Its cell objects are too slow for a large sheet.
"""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any, NamedTuple
from zipfile import ZipFile

from lxml import etree
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.formula.translate import Translator
from openpyxl.reader.excel import load_workbook
from openpyxl.utils import column_index_from_string, get_column_letter
from openpyxl.utils.datetime import from_excel, from_ISO8601

from desktop_agent_sandbox.workbook import quirks
from desktop_agent_sandbox.workbook.parts import MAIN

_ROW, _CELL, _VALUE, _FORMULA, _TEXT, _PHONETIC = (
    f"{{{MAIN}}}{name}" for name in ("row", "c", "v", "f", "t", "rPh")
)

ERRORS = frozenset(
    {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"}
)
# Excel shows these in the way of the computer's own country, which is not known here.
_LOCAL_DATES = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}


class Cell(NamedTuple):
    """A cell as it is stored."""

    # 1 for A.
    column: int
    # For a formula, its stored result. None if there is none.
    value: object
    # With its "=", or empty.
    formula: str
    # For `SheetReader.style`.
    style: int


def read_sheets(file: IO[bytes]) -> list["SheetReader"]:
    quirks.tolerate()
    with warnings.catch_warnings(action="ignore"), ZipFile(file) as archive:
        book = load_workbook(quirks.mended(archive) or file, read_only=True, keep_links=False)
    return [SheetReader(sheet) for sheet in book.worksheets]


class SheetReader:
    """One sheet of a workbook whose file is still open."""

    def __init__(self, sheet: Any) -> None:
        self.name: str = sheet.title
        self.hidden: bool = sheet.sheet_state != "visible"
        # Whether the workbook opens at this sheet.
        self.active: bool = sheet.parent.active is sheet
        # The ranges that array formulas fill, in the rows that have been read.
        self.spills: list[str] = []
        self._sheet = sheet
        self._book = sheet.parent
        self._shared_formulas: dict[str, Any] = {}

    def rows(self, only: range = range(2**31)) -> Iterator[tuple[int, list[Cell]]]:
        """The number and the cells of each row that is stored."""
        number = 0
        with self._sheet._get_source() as source:
            for _, row in etree.iterparse(source, tag=_ROW, resolve_entities=False):
                number = int(row.get("r", number + 1))
                if number >= only.stop:
                    return
                if number in only:
                    yield number, list(self._cells(row, number))
                else:
                    # Later cells may share these.
                    for formula in row.iter(_FORMULA):
                        if formula.get("ref"):
                            self._formula(formula, formula.getparent().get("r", "A1"))
                row.clear()

    def style(self, number: int) -> Any:
        """An object with openpyxl's `font`, `fill`, `border`, `alignment` and `number_format`."""
        return ReadOnlyCell(self._sheet, 1, 1, None, style_id=number)

    def number_format(self, style: int) -> str:
        code: str = self.style(style).number_format
        return _LOCAL_DATES.get(code, code)

    def usual_font(self) -> Any:
        return self._book._fonts[0]

    def rule_styles(self) -> Any:
        """openpyxl's differential styles, which conditional formats name by number."""
        return self._book._differential_styles

    def indexed_colours(self) -> list[str]:
        return list(self._book._colors)

    def _cells(self, row: Any, number: int) -> Iterator[Cell]:
        column = 0
        for cell in row.iterchildren(_CELL):
            place, style, kind = cell.get("r"), int(cell.get("s") or 0), cell.get("t", "n")
            column = column_index_from_string(place.rstrip("0123456789")) if place else column + 1
            value, formula = None, ""
            for part in cell:
                if part.tag == _VALUE and (part.text or kind == "str"):
                    value = self._value(part.text or "", kind, style)
                elif part.tag == _FORMULA:
                    formula = self._formula(part, place or f"{get_column_letter(column)}{number}")
            if kind == "inlineStr":
                runs = (run for run in cell.iter(_TEXT) if run.getparent().tag != _PHONETIC)
                value = "".join(run.text or "" for run in runs)
            yield Cell(column, value, formula, style)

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
        if formula.get("t") in ("array", "dataTable") and ":" in formula.get("ref", ""):
            self.spills.append(formula.get("ref"))
        if formula.get("t") == "dataTable":
            return f"=TABLE({formula.get('r1')},{formula.get('r2', '')})"
        if formula.get("t") == "shared":
            # Only the first cell of a filled range spells the formula out.
            if formula.text:
                self._shared_formulas[formula.get("si")] = Translator(text, place)
            elif first := self._shared_formulas.get(formula.get("si")):
                return str(first.translate_formula(place))
        return text
