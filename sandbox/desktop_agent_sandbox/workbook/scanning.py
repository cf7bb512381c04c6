"""Quick searches of a workbook's XML, for what calamine does not tell."""

import io
import re
import zlib
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from desktop_agent_sandbox.workbook.calculation.missing import has_placeholders, lacks_a_result
from desktop_agent_sandbox.workbook.parts import CHUNK, column_number, pieces, sheet_members

_ROW_END = re.compile(rb"</(\w+:)?row>")
_STRING_END = re.compile(rb"</(\w+:)?si>")
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)><(?!/)')


def extent(archive: ZipFile, member: str) -> tuple[int, int]:
    """The rows and columns that a sheet spans: calamine sets memory aside for all of them."""
    with archive.open(member) as file:
        stated = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', file.read(4096))
    if stated:
        height, width = int(stated[2]), column_number(stated[1].decode())
        # Formatting alone inflates the stated range, so a very large one is checked.
        if height * width < 5_000_000:
            return height, width
    height = width = 0
    for piece in pieces(archive, member, b"row>"):
        if cells := _FILLED_CELL.findall(piece):
            height = max(height, int(cells[-1][1]))
            width = max(width, *(column_number(name.decode()) for name in {c[0] for c in cells}))
    return height, width


def widest_first_row(path: Path) -> int:
    """The most cells in a row near the top of the first sheets, at little cost."""
    widths = [1]
    # The reader names the damage when it opens the file.
    with suppress(BadZipFile, zlib.error, RuntimeError), ZipFile(path) as archive:
        for member in [n for n in archive.namelist() if n.startswith("xl/worksheets/s")][:5]:
            with archive.open(member) as file:
                widths += [row.count(b"c r=") for row in file.read(CHUNK // 8).split(b"row>")]
    return max(widths)


def cells_without_values(archive: ZipFile, member: str) -> tuple[bool, int]:
    """Whether any formula lacks its result, and how many cells hold an error."""
    lacks, errors, zeros = False, 0, has_placeholders(archive)
    for piece in pieces(archive, member, b"row>"):
        errors += piece.count(b' t="e"')
        lacks = lacks or lacks_a_result(piece, zeros)
    return lacks, errors


def first_rows_only(archive: ZipFile, rows: int) -> tuple[io.BytesIO, set[str]]:
    """A small copy of a large workbook, and the names of the sheets that were cut short."""
    copy, cut, last_string = io.BytesIO(), set(), 0
    members = sheet_members(archive)
    with ZipFile(copy, "w") as small:
        for name, member in members.items():
            xml, prefix = _first_elements(archive, member, _ROW_END, rows)
            if prefix is not None:
                xml += b"</%bsheetData></%bworksheet>" % (prefix, prefix)
                cut.add(name)
            small.writestr(member, re.sub(rb"<(\w+:)?dimension [^>]*/>", b"", xml, count=1))
            used = re.findall(rb't="s"[^>]*><(?:\w+:)?v>(\d+)', xml)
            last_string = max([last_string, *map(int, used)])
        for member in archive.namelist():
            if member.lower() == "xl/sharedstrings.xml":
                xml, prefix = _first_elements(archive, member, _STRING_END, last_string + 1)
                small.writestr(member, xml if prefix is None else xml + b"</%bsst>" % prefix)
            elif member.endswith((".rels", "workbook.xml", "styles.xml", "Types].xml")):
                small.writestr(member, archive.read(member))
    return copy, cut


def _first_elements(
    archive: ZipFile, member: str, end: re.Pattern[bytes], count: int
) -> tuple[bytes, bytes | None]:
    """The XML up to the end of so many elements, and their prefix; None if there were fewer."""
    xml, position = bytearray(), 0
    with archive.open(member) as file:
        while chunk := file.read(CHUNK // 4):
            xml += chunk
            for match in end.finditer(bytes(xml[position:])):
                count -= 1
                if not count:
                    return bytes(xml[: position + match.end()]), match[1] or b""
            position = max(len(xml) - 4, position)
    return bytes(xml), None
