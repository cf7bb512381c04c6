"""A workbook as it is stored: its values, its formulas with their results, its names and tables."""

import io
import re
from collections.abc import Iterator
from html import unescape
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

from desktop_agent_sandbox.workbook.calculation.missing import has_placeholders
from desktop_agent_sandbox.workbook.calculation.patterns import Pattern, pattern_of
from desktop_agent_sandbox.workbook.calculation.values import Error, Place, Result, Value
from desktop_agent_sandbox.workbook.parts import column_number, links, sheet_members


def element(name: bytes) -> re.Pattern[bytes]:
    """Finds an element's prefix, attributes and content, which lets all else stay byte for byte."""
    return re.compile(rb"<(\w+:|)%b(\s[^>]*?|)(?:/>|>(.*?)</\1%b>)" % (name, name), re.DOTALL)


ROW, CELL, FORMULA = element(b"row"), element(b"c"), element(b"f")
_VALUE, _TEXT, _PHONETIC, _STRING = map(element, (b"v", b"t", b"rPh", b"si"))
_ATTRIBUTE = re.compile(rb"""([\w:]+)\s*=\s*["']([^"']*)""")
_ADDRESS = re.compile(r"([A-Z]+)\$?(\d+)")
_ESCAPED = re.compile(r"_x([0-9A-Fa-f]{4})_")


class Formula(NamedTuple):
    pattern: Pattern
    # "", "array", "dataTable", or "spill" for an array that takes the room that it needs.
    kind: str = ""
    height: int = 1
    width: int = 1


class Table(NamedTuple):
    sheet: str
    # Its top row, left column, bottom row and right column.
    bounds: tuple[int, int, int, int]
    columns: tuple[str, ...]
    # How many rows of headings and of totals it has.
    edges: tuple[str, str]


class Book:
    def __init__(self, content: bytes) -> None:
        self.archive = ZipFile(io.BytesIO(content))
        self.members = sheet_members(self.archive)
        self.constants: dict[Place, Value] = {}
        self.formulas: dict[Place, Formula] = {}
        # Of the formulas that have one.
        self.results: dict[Place, Result] = {}
        self.hidden_rows: set[tuple[str, int]] = set()
        # By their names in lower case. A name also has its sheet, if it is local to one.
        self.tables: dict[str, Table] = {}
        self.names: dict[tuple[str, str | None], str] = {}
        # Excel's options "Set precision as displayed" and "Use 1904 date system".
        self.rounds_as_shown = self.counts_from_1904 = False
        self._strings: list[str] = []
        self._read_workbook()
        self._placeholders = has_placeholders(self.archive)
        for sheet, member in self.members.items():
            self._read_cells(sheet, self.archive.read(member))
            self._read_tables(sheet, member)
        self._take_results()

    def cells_of(self, place: Place) -> list[Place]:
        """Those that a formula fills."""
        (sheet, top, left), formula = place, self.formulas[place]
        rows, columns = range(top, top + formula.height), range(left, left + formula.width)
        return [(sheet, row, column) for row in rows for column in columns]

    def _read_workbook(self) -> None:
        main = next(each for each in links(self.archive, "") if each.kind == "officeDocument")
        root = ElementTree.fromstring(self.archive.read(main.target))
        options = {key: value for each in root for key, value in each.items()}
        self.rounds_as_shown = options.get("fullPrecision") in ("0", "false")
        self.counts_from_1904 = options.get("date1904") in ("1", "true")
        sheets = {str(n): each.get("name") for n, each in enumerate(root.iterfind("*/{*}sheet"))}
        for name in root.iterfind("*/{*}definedName"):
            sheet = sheets.get(name.get("localSheetId", ""))
            self.names[name.get("name", "").lower(), sheet] = name.text or ""
        for link in links(self.archive, main.target):
            if link.kind == "sharedStrings" and link.target in self.archive.namelist():
                strings = _STRING.findall(self.archive.read(link.target))
                self._strings = [_rich_text(content) for _, _, content in strings]

    def _read_tables(self, sheet: str, member: str) -> None:
        for link in links(self.archive, member):
            if link.kind == "table":
                table = ElementTree.fromstring(self.archive.read(link.target))
                names = (each.get("name", "") for each in table.iterfind("*/{*}tableColumn"))
                self.tables[table.get("displayName", "").lower()] = Table(
                    sheet,
                    bounds(table.get("ref", "")),
                    tuple(_unescaped(name).lower() for name in names),
                    (table.get("headerRowCount", "1"), table.get("totalsRowCount", "0")),
                )

    def _read_cells(self, sheet: str, xml: bytes) -> None:
        shared: dict[bytes, Formula] = {}
        known: dict[Formula, Formula] = {}
        for row, stored in rows_of(xml):
            if attributes(stored[2]).get(b"hidden") in (b"1", b"true"):
                self.hidden_rows.add((sheet, row))
            for column, said, cell in cells_in(stored[3] or b""):
                if not (content := cell[3]):
                    continue
                value = self._value(said.get(b"t", b"n"), content)
                found = FORMULA.search(content)
                if found and (formula := _formula(found, b"cm" in said, row, column, shared)):
                    self.formulas[sheet, row, column] = known.setdefault(formula, formula)
                    if self._placeholders and b">0</" in content[found.end() :]:
                        continue
                if value is not None:
                    self.constants[sheet, row, column] = value

    def _value(self, kind: bytes, content: bytes) -> Value | None:
        if kind == b"inlineStr":
            return _rich_text(content)
        if not (found := _VALUE.search(content)):
            return None
        stored = found[3] or b""
        if kind == b"str":
            return _text(stored)
        if not stored.strip():
            return None
        match kind:
            case b"s":
                return self._strings[int(stored)]
            case b"b":
                return stored in (b"1", b"true")
            case b"e":
                return Error(stored.decode())
            case b"d":
                return stored.decode()
        return float(stored)

    def _take_results(self) -> None:
        """What is stored in a formula's cells is its result, and no constant."""
        for place, formula in self.formulas.items():
            cells = self.cells_of(place)
            values = [self.constants.pop(cell) for cell in cells if cell in self.constants]
            if len(values) == len(cells):
                starts = range(0, len(values), formula.width)
                self.results[place] = tuple(tuple(values[n : n + formula.width]) for n in starts)


def attributes(xml: bytes) -> dict[bytes, bytes]:
    return dict(_ATTRIBUTE.findall(xml))


def rows_of(xml: bytes) -> Iterator[tuple[int, re.Match[bytes]]]:
    """Each row of a sheet, with its number, which it need not state."""
    row = 0
    for match in ROW.finditer(xml, 0, xml.rfind(b"sheetData>")):
        row = int(attributes(match[2]).get(b"r", row + 1))
        yield row, match


def cells_in(row: bytes) -> Iterator[tuple[int, dict[bytes, bytes], re.Match[bytes]]]:
    """Each cell of a row, with its column and its attributes."""
    column = 0
    for match in CELL.finditer(row):
        said = attributes(match[2])
        name = said.get(b"r", b"").rstrip(b"0123456789")
        column = column_number(name.decode()) or column + 1
        yield column, said, match


def _formula(
    found: re.Match[bytes], spills: bool, row: int, column: int, shared: dict[bytes, Formula]
) -> Formula | None:
    """None for the empty element that Excel may leave in the further cells of an array."""
    said, text = attributes(found[2]), unescape((found[3] or b"").decode())
    kind, pattern = said.get(b"t", b"").decode(), pattern_of(text, row, column)
    if kind in ("array", "dataTable") and b"ref" in said:
        top, left, bottom, right = bounds(said[b"ref"].decode())
        kind = "spill" if spills else kind
        return Formula(pattern, kind, bottom - top + 1, right - left + 1)
    if kind == "shared" and text:
        shared[said[b"si"]] = Formula(pattern)
    return Formula(pattern) if text else shared.get(said.get(b"si", b""))


def bounds(area: str) -> tuple[int, int, int, int]:
    corners = _ADDRESS.findall(area.upper())
    (left, top), (right, bottom) = corners[0], corners[-1]
    return int(top), column_number(left), int(bottom), column_number(right)


def _rich_text(xml: bytes) -> str:
    return "".join(_text(run) for _, _, run in _TEXT.findall(_PHONETIC.sub(b"", xml)))


def _text(xml: bytes) -> str:
    return _unescaped(unescape(xml.decode().replace("\r\n", "\n")))


def _unescaped(text: str) -> str:
    return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), text)
