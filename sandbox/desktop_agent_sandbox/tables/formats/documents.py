"""Tables inside HTML pages."""

import re
from functools import partial
from pathlib import Path
from typing import Any

from desktop_agent_sandbox.tables.errors import NoTableError
from desktop_agent_sandbox.tables.formats.encoding import open_text
from desktop_agent_sandbox.tables.limits import require_memory
from desktop_agent_sandbox.tables.sheet import Merge, Part, Sheet, require_size, sheet_of

Rows = list[list[str]]

_MEMORY_PER_HTML_BYTE = 25


def html_parts(path: Path, encoding: str) -> list[Part]:
    import lxml.html

    require_memory(path.stat().st_size * _MEMORY_PER_HTML_BYTE, "Save its table as CSV.")
    with open_text(path, encoding) as file:
        parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True)
        page = lxml.html.document_fromstring(file.read().encode(), parser)
    for element in page.xpath("//script | //style | //sup[a]"):
        element.drop_tree()
    for element in page.xpath("//br | //p | //div | //li"):
        element.tail = " " + (element.tail or "")
    # A table around other tables only lays out the page.
    tables = page.xpath("//table[not(.//table)]")
    if not tables:
        raise NoTableError("This page has no table in it. Read its text with lxml.html.")
    return [Part(_name(n, len(tables)), partial(_html_sheet, t)) for n, t in enumerate(tables, 1)]


def _name(number: int, count: int) -> str | None:
    return f"Table {number}" if count > 1 else None


def _html_sheet(table: Any) -> Sheet:
    # Excel's XML Spreadsheet format, often saved as .xls, says Row and Cell.
    lines = table.xpath(".//tr[not(parent::tfoot)] | .//row") + table.xpath("tfoot/tr")
    rows: Rows = [[] for _ in lines]
    covered: set[tuple[int, int]] = set()
    merges = []
    for top, line in enumerate(lines):
        left = 0
        for cell in line.xpath("td | th | cell"):
            left = max(left, _number(cell, "ss:index") - 1)
            while (top, left) in covered:
                left += 1
            height = max(_number(cell, "rowspan"), _number(cell, "ss:mergedown") + 1)
            width = max(_number(cell, "colspan"), _number(cell, "ss:mergeacross") + 1)
            bottom, right = min(top + height, len(lines)) - 1, left + min(width, 1000) - 1
            require_size(len(lines), right + 1)
            rows[top] += [""] * (left - len(rows[top])) + [" ".join(cell.text_content().split())]
            if (bottom, right) != (top, left):
                merges.append(Merge(top, left, bottom, right))
                covered |= {(r, c) for r in range(top, bottom + 1) for c in range(left, right + 1)}
            left = right + 1
    sheet = sheet_of(rows)
    sheet.merges = merges
    return sheet


def _number(cell: Any, attribute: str) -> int:
    digits = re.match(r"[0-9]{1,6}", cell.get(attribute, ""))
    return int(digits[0]) if digits else 0
