"""All of a sheet but its cells: the sizes of rows and columns, merged ranges and frozen panes."""

import re
from collections.abc import Iterator
from zipfile import ZipFile

from openpyxl.utils import range_boundaries

from desktop_agent_sandbox.protocol.sheets import MAX_COLUMNS, MAX_FROZEN, MAX_PIXELS
from desktop_agent_sandbox.workbook.anchors import attributes, parse
from desktop_agent_sandbox.workbook.parts import pieces

# Top, left, bottom and right.
Area = tuple[int, int, int, int]

_DATA_START = re.compile(rb"<(?:\w+:)?sheetData\s*>")
_DATA_END = re.compile(rb"</(?:\w+:)?sheetData\s*>")
_ROW = re.compile(rb"<(?:\w+:)?row\b([^>]*)>")
_ROW_FACT = re.compile(rb"""\s(r|ht|hidden)=["']([^"']*)""")
_CONTENT_ENDS = (b"/v>", b":v>", b"/is>", b":is>", b"/f>", b":f>")
# A width is a number of digits of the usual font, and a height is in points.
_DIGIT, _POINT = 7, 4 / 3


def is_on(flag: str | None) -> bool:
    return flag in ("1", "true")


def pixels(size: float) -> int:
    return min(max(round(size), 0), MAX_PIXELS)


def areas(ranges: str) -> Iterator[Area]:
    for each in ranges.split():
        left, top, right, bottom = range_boundaries(each)
        yield top or 1, left or 1, bottom or 2**20, right or 2**14


class Layout:
    def __init__(self, archive: ZipFile, member: str, usual_points: float) -> None:
        self.heights: dict[int, int] = {}
        self.hidden_rows: set[int] = set()
        # The last row that holds anything.
        self.rows = self._row = 0
        # The sheet's XML, less its rows.
        self.root = root = parse(b"".join(self._around_rows(archive, member)))

        digit = _DIGIT * max(1, usual_points / 11)
        usual = attributes(root, "sheetFormatPr")
        self.usual_width = pixels(float(usual.get("defaultColWidth", 0)) * digit or 9.14 * digit)
        self.usual_height = pixels(float(usual.get("defaultRowHeight", 0)) * _POINT or 20)
        self.widths: dict[int, int] = {}
        self.hidden_columns: set[int] = set()
        for each in root.iterfind("{*}cols/{*}col"):
            first = max(1, int(each.get("min", 1)))
            columns = range(first, min(int(each.get("max", first)), MAX_COLUMNS) + 1)
            if width := pixels(float(each.get("width", 0)) * digit):
                self.widths.update(dict.fromkeys(columns, width))
            if is_on(each.get("hidden")):
                self.hidden_columns.update(columns)

        self.merged = [a for each in root.iter("{*}mergeCell") for a in areas(each.get("ref", ""))]
        self.gridlines = is_on(attributes(root, "sheetView").get("showGridLines", "1"))
        pane = attributes(root, "pane")
        pane = pane if "frozen" in pane.get("state", "") else {}
        splits = (int(float(pane.get(side, 0))) for side in ("ySplit", "xSplit"))
        self.frozen_rows, self.frozen_columns = (n if 0 < n <= MAX_FROZEN else 0 for n in splits)

    def width(self, columns: range) -> int:
        shown = (x for x in columns[:MAX_COLUMNS] if x not in self.hidden_columns)
        return sum(self.widths.get(x, self.usual_width) for x in shown)

    def height(self, rows: range) -> int:
        shown = (y for y in rows[:MAX_PIXELS] if y not in self.hidden_rows)
        return sum(self.heights.get(y, self.usual_height) for y in shown)

    def _around_rows(self, archive: ZipFile, member: str) -> Iterator[bytes]:
        inside = False
        for piece in pieces(archive, member):
            if not inside and (start := _DATA_START.search(piece)):
                yield piece[: start.end()]
                piece, inside = piece[start.end() :], True
            if not inside:
                yield piece
                continue
            end = _DATA_END.search(piece) if b"sheetData" in piece else None
            self._note_rows(piece[: end.start()] if end else piece)
            if end:
                yield piece[end.start() :]
                inside = False

    def _note_rows(self, piece: bytes) -> None:
        last_content = max(map(piece.rfind, _CONTENT_ENDS))
        if last_content >= 0:
            self.rows = self._row
        for row in _ROW.finditer(piece):
            facts = dict(_ROW_FACT.findall(row[1]))
            self._row = int(facts.get(b"r", self._row + 1))
            if row.start() < last_content:
                self.rows = self._row
            if b"ht" in facts:
                self.heights[self._row] = pixels(float(facts[b"ht"]) * _POINT)
            if facts.get(b"hidden") in (b"1", b"true"):
                self.hidden_rows.add(self._row)
