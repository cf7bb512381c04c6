"""The looks of a sheet in an .xlsx, .xlsm or .xlsb file."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from desktop_agent_sandbox.workbook.looks.record import Looks, Run, Style
from desktop_agent_sandbox.workbook.parts import column_number, links, pieces

# Each starts with plain bytes, which is what makes a search of many megabytes quick.
_CELL = rb'c r="([A-Z]+)(\d+)"'
_HIDDEN_ROW = re.compile(rb'row (?=[^>]*hidden="[1t])(?![^>]*outlineLevel="[1-9])[^>]*?\br="(\d+)"')
_SUM = re.compile(
    _CELL + rb"[^>]*><(?:\w+:)?f[^>]*>\+?(?:SUM\(|SUBTOTAL\(\d+, ?)\$?\1\$?\d+:\$?\1\$?\d+\)<"
)
_RICH_CELL = re.compile(_CELL + rb"[^>]*><is>(<r>.*?)</is>")
# The formats that a file may use by their number alone, and that show a dollar sign.
_DOLLARS = dict.fromkeys(("5", "6", "7", "8", "42", "44"), "$0")
_ROW_RECORD, _ERROR_RECORDS, _SHEET_RECORD = 0, (3, 11), 156


class BookLooks:
    """A workbook's styles. `telling` picks those of its number formats that are of interest."""

    def __init__(self, archive: ZipFile, telling: Callable[[set[str]], set[str]]) -> None:
        self._archive = archive
        self._telling = telling
        self._members = {name.lower(): name for name in archive.namelist()}

    def of_sheet(self, member: str) -> Looks:
        looks, styles, texts = Looks(), self._styles, self._raised_texts
        styled = re.compile(_CELL + rb'[^>]*? s="(%b)"[^>]*(?<!/)><(?!/)' % b"|".join(styles))
        shared = re.compile(_CELL + rb'[^>]*? t="s"[^>]*><(?:\w+:)?v>(%b)<' % b"|".join(texts))
        for piece in pieces(self._archive, member, b"row>"):
            if b"hidden=" in piece:
                looks.hidden.update(int(row) - 1 for row in _HIDDEN_ROW.findall(piece))
            if b"SUM(" in piece or b"SUBTOTAL(" in piece:
                looks.sums.update(int(row) - 1 for _, row in _SUM.findall(piece))
            if any(b' s="%b"' % number in piece for number in styles):
                for row, column, number in _found(styled, piece):
                    looks.add(row, column, styles[number])
            for row, column, number in _found(shared, piece) if texts else ():
                looks.runs[row, column] = texts[number]
            for row, column, xml in _found(_RICH_CELL, piece) if b"superscript" in piece else ():
                looks.runs[row, column] = _runs(ElementTree.fromstring(b"<is>%b</is>" % xml))
        return looks

    @cached_property
    def _styles(self) -> dict[bytes, Style]:
        if not (member := self._members.get("xl/styles.xml")):
            return {}
        root = ElementTree.fromstring(self._archive.read(member))
        named = root.iterfind("{*}numFmts/{*}numFmt")
        codes = _DOLLARS | {each.get("numFmtId", ""): each.get("formatCode", "") for each in named}
        fonts = {str(n): font for n, font in enumerate(root.iterfind("{*}fonts//{*}font"))}
        written = root.findall("{*}cellXfs//{*}xf")
        used = [codes.get(style.get("numFmtId", ""), "") for style in written]
        telling = self._telling(set(used))
        styles = {}
        for number, (style, code) in enumerate(zip(written, used, strict=True)):
            font, alignment = fonts.get(style.get("fontId", "")), style.find("{*}alignment")
            indent = "" if alignment is None else alignment.get("indent", "")
            styles[b"%d" % number] = Style(
                code if code in telling else "",
                _is_on(font, "b"),
                _is_on(font, "strike"),
                int(indent) if indent.isdecimal() else 0,
            )
        return {number: style for number, style in styles.items() if any(style)}

    @cached_property
    def _raised_texts(self) -> dict[bytes, list[Run]]:
        member = self._members.get("xl/sharedstrings.xml")
        if not member or not any(b"superscript" in xml for xml in pieces(self._archive, member)):
            return {}
        texts = map(_runs, ElementTree.fromstring(self._archive.read(member)).iterfind("{*}si"))
        return {b"%d" % n: runs for n, runs in enumerate(texts) if any(up for _, up in runs)}


def _found(pattern: re.Pattern[bytes], piece: bytes) -> Iterator[tuple[int, int, bytes]]:
    for letters, row, rest in pattern.findall(piece):
        yield int(row) - 1, column_number(letters.decode()) - 1, rest


def _is_on(font: Element | None, name: str) -> bool:
    switch = None if font is None else font.find(f"{{*}}{name}")
    return switch is not None and switch.get("val") not in ("0", "false")


def _runs(text: Element) -> list[Run]:
    return [
        (run.findtext("{*}t", ""), run.find(".//{*}vertAlign[@val='superscript']") is not None)
        for run in text.iterfind("{*}r")
    ]


def binary_looks(archive: ZipFile, index: int) -> Looks:
    """The hidden rows and the errors of the sheet at this place in an .xlsb file."""
    looks = Looks()
    book = archive.read("xl/workbook.bin")
    sheet = [data for kind, data in _records(book) if kind == _SHEET_RECORD][index]
    link = sheet[12 : 12 + 2 * int.from_bytes(sheet[8:12], "little")].decode("utf-16-le")
    targets = {each.id: each.target for each in links(archive, "xl/workbook.bin")}
    for kind, data in _records(archive.read(targets[link])):
        looks.errors += kind in _ERROR_RECORDS
        # One bit says that the row is hidden, and three give its level in a group.
        if kind == _ROW_RECORD and data[11] & 0b10111 == 0b10000:
            looks.hidden.add(int.from_bytes(data[:4], "little"))
    return looks


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Each starts with its kind and its size, which are written seven bits to a byte."""
    at = 0

    def number() -> int:
        nonlocal at
        value = shift = 0
        while True:
            byte, at = data[at], at + 1
            value, shift = value | (byte & 127) << shift, shift + 7
            if byte < 128:
                return value

    while at < len(data):
        kind, size = number(), number()
        yield kind, data[at : at + size]
        at += size
