"""Tables inside HTML pages."""

import re
from functools import partial
from pathlib import Path
from typing import Any

from desktop_agent_sandbox.tables.errors import NoTableError
from desktop_agent_sandbox.tables.formats.encoding import open_text
from desktop_agent_sandbox.tables.limits import require_memory
from desktop_agent_sandbox.tables.sheet import Merge, Part, Sheet, require_size, sheet_of
from desktop_agent_sandbox.tables.values.cells import has_values
from desktop_agent_sandbox.tables.values.marks import kept_of_raised, on_one_line
from desktop_agent_sandbox.tables.values.numerals import currency_named

Rows = list[list[str]]

_MEMORY_PER_HTML_BYTE = 25
_HIDING = re.compile(
    r"(?i)display\s*:\s*none|visibility\s*:\s*hidden|font-size\s*:\s*0(?![.\d])|mso-hide\s*:\s*all"
)
# Their rules are mostly in a file that was not saved with the page.
_HIDING_CLASSES = {"sortkey", "sort-key", "hidden", "d-none", "sr-only", "visually-hidden"}
_ON_WIDE_SCREENS = re.compile(r"\b(?:d-)?(?:sm|md|lg|xl)[-:](?:inline|block|flex|table)")
# Rules for print or for small screens.
_AT_RULE = re.compile(r"@media[^{]*\{(?:[^{}]*\{[^{}]*\})*[^{}]*\}|/\*.*?\*/|<!--|-->", re.DOTALL)
_STRUCK = "*[self::s or self::del or self::strike or contains(@style, 'line-through')]"
_RAISED = (
    "*[self::sup or (contains(@style, 'vertical-align') and contains(@style, 'super'))"
    " or ((contains(@class, 'footnote') or (self::a and starts-with(@href, '#')))"
    " and string-length(normalize-space()) < 4 and preceding-sibling::text()[normalize-space()])]"
)
# Word gives every piece of a text its size, so a size tells only after text that has none.
_SMALL = (
    "*[self::small or self::sub or contains(@class, 'small') or contains(@class, 'badge')"
    " or contains(@class, 'cents') or contains(@class, 'decimal') or contains(@class, 'fraction')"
    " or ((@size or contains(@style, 'font-size')) and preceding-sibling::node()[1][self::text()])]"
)
_CENTS = re.compile("cents|decimal|fraction")
_BREAK = "\u2028"
_CLOSERS = {")", "%", ")%", "%)"}


def html_parts(path: Path, encoding: str) -> list[Part]:
    import lxml.html

    require_memory(path.stat().st_size * _MEMORY_PER_HTML_BYTE, "Save its table as CSV.")
    with open_text(path, encoding) as file:
        parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True)
        page = lxml.html.document_fromstring(file.read().encode(), parser)
    _as_shown(page)
    tables = [table for table in page.iter("table") if _holds_data(table)]
    if not tables:
        raise NoTableError("This page has no table in it. Read its text with lxml.html.")
    return [Part(_name(n, len(tables)), partial(_html_sheet, t)) for n, t in enumerate(tables, 1)]


def _as_shown(page: Any) -> None:
    """Takes out of the cells what a browser hides, and marks that would join a number."""
    rules = re.findall(
        r"([^{}]+)\{([^{}]*)\}", _AT_RULE.sub("", " ".join(page.xpath("//style/text()")))
    )
    selectors = [
        each for names, style in rules if _HIDING.search(style) for each in names.split(",")
    ]
    simple = (re.fullmatch(r"\s*\w*\.([-\w]+)\s*", selector) for selector in selectors)
    classes = _HIDING_CLASSES | {match[1] for match in simple if match}
    for element in page.xpath("//script | //style"):
        element.drop_tree()
    for element in page.xpath("//tr/descendant-or-self::*[@style or @class or @hidden]"):
        own = element.get("class", "")
        named = classes.intersection(own.split()) and not _ON_WIDE_SCREENS.search(own)
        if named or "hidden" in element.attrib or _HIDING.search(element.get("style", "")):
            # A script may show a row, a column or a whole table, so those are data.
            if element.tag == "tr":
                element.set("hidden", "")
            elif not element.xpath("descendant-or-self::td | descendant-or-self::th"):
                element.drop_tree()
    for element in page.xpath(f"//td//{_STRUCK} | //th//{_STRUCK}"):
        cell = next(element.iterancestors("td", "th"))
        # An old price beside the new one.
        if has_values([_text(element)]) and _text(element) != _text(cell):
            element.drop_tree()
    for element in page.xpath(f"//td//{_RAISED} | //th//{_RAISED}"):
        is_all = _text(element) == _text(next(element.iterancestors("td", "th")))
        if is_all or (element.tail or "").startswith(("/", "⁄")):
            continue
        _keep(element, kept_of_raised(_before(element), _text(element)))
    for element in page.xpath(f"//td//{_SMALL}"):
        before, small = _before(element), element.text_content()
        # Digits that would run on from a number are its cents or a mark, or else stand apart.
        if before[-1:].isdigit() and small[:1].isdigit():
            if _CENTS.search(element.get("class", "")):
                point = "," if "." in before else "."
                _keep(element, point + small)
            else:
                unsure = f" ({small})" if len(small.strip()) > 1 else ""
                _keep(element, kept_of_raised(before, small) or unsure)
    for element in page.xpath("//br | //p | //div | //li | //td//td | //td//th"):
        element.tail = _BREAK + (element.tail or "")


def _before(element: Any) -> str:
    return "".join(element.xpath("preceding-sibling::node()/descendant-or-self::text()"))


def _keep(element: Any, text: str) -> None:
    element.clear(keep_tail=True)
    element.text = text


def _text(element: Any) -> str:
    return on_one_line(element.text_content().split(_BREAK))


def _lines(table: Any) -> list[Any]:
    """A table's own rows, but for those that only wrap another table."""
    # Excel's XML Spreadsheet format, often saved as .xls, says Row and Cell.
    own = [row for row in table.iter("tr", "row") if next(row.iterancestors("table")) is table]
    own = [row for row in own if len(row) > 1 or row.find(".//table") is None]
    return sorted(own, key=lambda row: row.getparent().tag == "tfoot")


def _holds_data(table: Any) -> bool:
    """Whether it does more than lay out the page, as most tables around other tables do."""
    if table.find(".//table") is None:
        return True
    rows = [row.xpath("(td | th)[not(.//table)]") for row in _lines(table) if len(row) > 1]
    records = sum(has_values([_text(cell) for cell in row]) for row in rows)
    headed = bool(rows) and sum(cell.tag == "th" for cell in rows[0]) > 1
    longest = max(len(_lines(inner)) for inner in table.iterfind(".//table"))
    return len(rows) > 1 and (
        headed or (records * 2 >= len(rows) and (records > 2 or records >= longest))
    )


def _name(number: int, count: int) -> str | None:
    return f"Table {number}" if count > 1 else None


def _html_sheet(table: Any) -> Sheet:
    lines = _lines(table)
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
            rows[top] += [""] * (left - len(rows[top])) + [_text(cell)]
            if (bottom, right) != (top, left):
                merges.append(Merge(top, left, bottom, right))
                covered |= {(r, c) for r in range(top, bottom + 1) for c in range(left, right + 1)}
            left = right + 1
    _join_signs(rows)
    sheet = sheet_of(rows)
    sheet.merges = merges
    struck = {
        row
        for mark in table.xpath(f".//{_STRUCK}")
        for row in mark.xpath("ancestor-or-self::tr[1]")
    }
    sheet.looks.struck = {top for top, line in enumerate(lines) if line in struck}
    sheet.looks.hidden = {top for top, line in enumerate(lines) if "hidden" in line.attrib}
    return sheet


def _join_signs(rows: Rows) -> None:
    """Accounts give a currency's sign, and a closing bracket, cells of their own to align them."""
    width = max(map(len, rows), default=0)
    for row in rows:
        row += [""] * (width - len(row))
    for at in range(width - 1):
        pairs = [row[at] for row in rows if row[at] and row[at + 1]]
        if pairs and all(len(sign) < 3 and sign == currency_named(sign) for sign in pairs):
            for row in rows:
                row[at : at + 2] = row[at] + row[at + 1], ""
    for at in range(1, width):
        closed = [row for row in rows if row[at]]
        for row in closed if all(row[at] in _CLOSERS for row in closed) else ():
            before = at - 1 if row[at - 1] else max(at - 2, 0)
            if row[before][-1:].isdigit():
                row[before], row[at] = row[before] + row[at], ""


def _number(cell: Any, attribute: str) -> int:
    digits = re.match(r"[0-9]{1,6}", cell.get(attribute, ""))
    return int(digits[0]) if digits else 0
