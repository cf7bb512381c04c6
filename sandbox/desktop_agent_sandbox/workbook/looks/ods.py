"""The looks of the sheets in an OpenDocument spreadsheet."""

import re
from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

from lxml import etree

from desktop_agent_sandbox.workbook.looks.record import Looks, Style

_DURATION = re.compile(r"(-?)PT(\d+)H(\d+)M(\d+)[.\d]*S")
_MAX_COLUMNS = 2**14


def ods_looks(archive: ZipFile) -> dict[str, Looks]:
    """By the sheet's name."""
    parser = etree.XMLParser(resolve_entities=False, huge_tree=True)
    parts = [name for name in ("styles.xml", "content.xml") if name in archive.namelist()]
    roots = [etree.fromstring(archive.read(name), parser) for name in parts]
    styles, raised = _styles(roots)
    tables = roots[-1].iterfind("{*}body/{*}spreadsheet/{*}table")
    return {_attributes(table).get("name", ""): _looks(table, styles, raised) for table in tables}


def _attributes(element: Any) -> dict[str, str]:
    """Without their namespaces. LibreOffice's own `value-type` comes last, and so wins."""
    pairs = () if element is None else element.items()
    return {name.rpartition("}")[2]: value for name, value in pairs}


def _styles(roots: list[Any]) -> tuple[dict[str, Style], set[str]]:
    """The cells' styles, and the names of those that raise text."""
    formats = {
        _attributes(style).get("name"): _format_code(style)
        for root in roots
        for style in root.iter("{*}number-style", "{*}currency-style")
    }
    styles, raised = {}, set()
    for style in (style for root in roots for style in root.iter("{*}style")):
        own = _attributes(style)
        text = _attributes(style.find("{*}text-properties"))
        margin = _attributes(style.find("{*}paragraph-properties")).get("margin-left", "")
        styles[own.get("name", "")] = Style(
            formats.get(own.get("data-style-name"), ""),
            text.get("font-weight") == "bold",
            text.get("text-line-through-style", "none") != "none",
            round(float(re.sub(r"[^\d.]", "", margin) or 0) * 100),
        )
        if re.match(r"super|[1-9]", text.get("text-position", "")):
            raised.add(own.get("name", ""))
    return styles, raised


def _format_code(style: Any) -> str:
    """A number's style in Excel's spelling, as far as its zeros and its words go."""
    code = ""
    for part in style.iterchildren("{*}number", "{*}text", "{*}currency-symbol", "{*}map"):
        own = _attributes(part)
        if "min-integer-digits" in own:
            digits = ["0"] * int(own["min-integer-digits"][:2])
            for text in part:
                place = int(_attributes(text).get("position", 0))
                digits.insert(max(digits.count("0") - place, 0), text.text or "")
            code += "".join(digits) + ".0" * (own.get("decimal-places", "0") != "0")
        else:
            code += ";" if "condition" in own else f'"{part.text or ""}"'
    return code


def _looks(table: Any, styles: dict[str, Style], raised: set[str]) -> Looks:
    looks = Looks()
    usual = {
        column: own.get("default-cell-style-name", "")
        for columns, own, _ in _repeated(table.iter("{*}table-column"), "columns")
        for column in columns[:_MAX_COLUMNS]
    }
    for rows, of_row, line in _repeated(table.iter("{*}table-row"), "rows"):
        cells = [cell for cell in _repeated(line, "columns") if "value-type" in cell[1]]
        folded = line.getparent().tag.endswith("table-row-group")
        if cells and of_row.get("visibility", "visible") != "visible" and not folded:
            looks.hidden.update(rows)
        for columns, own, cell in cells:
            looks.errors += (own["value-type"] == "error") * len(rows) * len(columns)
            runs = [
                (text, text.is_text and _attributes(text.getparent()).get("style-name") in raised)
                for span in (cell.iterfind("{*}p/{*}span/..") if raised else ())
                for text in span.xpath(".//text()")
            ]
            if (time := _DURATION.fullmatch(own.get("time-value", ""))) and (
                time[1] or int(time[2]) > 23
            ):
                runs = [("{}{:0>2}:{:0>2}:{:0>2}".format(*time.groups()), False)]
            for place in ((row, column) for row in rows for column in columns):
                looks.add(
                    *place, styles.get(own.get("style-name", usual.get(place[1], "")), Style())
                )
                if runs:
                    looks.runs[place] = [(str(text), up) for text, up in runs]
    return looks


def _repeated(elements: Any, what: str) -> Iterator[tuple[range, dict[str, str], Any]]:
    """Each row, column or cell, with the places that it stands for and its attributes."""
    start = 0
    for element in elements:
        own = _attributes(element)
        places = range(start, start + int(own.get(f"number-{what}-repeated", 1)))
        yield places, own, element
        start = places.stop
