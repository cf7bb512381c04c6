"""Writing a workbook again with some cells changed, and all else byte for byte as it was."""

import io
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from copy import copy
from functools import partial
from html import escape
from typing import NamedTuple
from zipfile import ZIP_STORED, ZipFile, ZipInfo

from desktop_agent_sandbox.workbook.calculation.book import (
    FORMULA,
    Book,
    attributes,
    bounds,
    cells_in,
    rows_of,
)
from desktop_agent_sandbox.workbook.calculation.missing import has_placeholders
from desktop_agent_sandbox.workbook.calculation.patterns import GAP
from desktop_agent_sandbox.workbook.calculation.values import (
    Calculated,
    Error,
    Place,
    Result,
    Value,
    address,
    spread,
)
from desktop_agent_sandbox.workbook.parts import CHUNK, sheet_members

# Excel itself stores the newer errors, such as #SPILL!, as #VALUE!.
_STORED_ERRORS = ("#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A")
_UNWRITABLE = re.compile(r"[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_FORMULA_CELL = re.compile(
    rb"(?P<start><(\w+:|)c\b[^>]*>)\s*(?P<formula><\2f\b(?:[^>]*/>|[^>]*>[^<]*</\2f>))\s*"
    rb"(?P<value><\2v\b(?:[^>]*/>|[^>]*>[^<]*</\2v>))?"
)
_NOT_BLANK = re.compile(rb">([^<]+)<")
# Excel works these out on whole ranges in any formula, and formulon only in an array formula.
_TAKES_ARRAYS = re.compile(rf"\bLOOKUP\([^,]*,[^,]*[/=]|\bINDEX\((?:\(|{GAP}[=<>*])")
# Left out, this argument is TRUE to Excel and FALSE to two of the engines.
_SKIPS_EMPTY = re.compile(r'(TEXTJOIN\((?:"[^"]*"|[^,"]*),) *,')


class _Edit(NamedTuple):
    value: Value | None = None
    # Gives the cell's formula element, from its prefix and the element that it has.
    formula: Callable[[bytes, bytes], bytes] | None = None


def with_results(book: Book, results: Mapping[Place, Result]) -> bytes:
    """The workbook with these results. Its other formulas have none."""
    edits: dict[Place, _Edit] = {}
    for place in book.formulas:
        edits |= dict.fromkeys(book.cells_of(place), _Edit())
    for place, formula in book.formulas.items():
        result = results.get(place, ())
        edits.update((cell, _Edit(value)) for cell, value in spread(place, result))
        area = _area(place, len(result), len(result[0])) if result and formula.kind else b""
        edits[place] = edits[place]._replace(formula=_kept(area))
    return _rewritten(book, edits)


def without_results(content: bytes, every: bool) -> Calculated:
    """The workbook with no placeholders, or with `every` result gone. It needs little memory."""
    empty: list[Place] = []

    def cleared(sheet: str, zeros: bool, match: re.Match[bytes]) -> bytes:
        value = _NOT_BLANK.search(match["value"] or b"")
        is_text = match["value"] and b't="str"' in match["start"]
        if not every and (value or is_text) and not (zeros and value and value[1] == b"0"):
            return match[0]
        place = attributes(match["start"]).get(b"r", b"A1").decode()
        empty.append((sheet, *bounds(place)[:2]))
        return re.sub(rb' t="\w+"', b"", match["start"]) + match["formula"]

    with ZipFile(io.BytesIO(content)) as old, ZipFile(written := io.BytesIO(), "w") as new:
        sheets = {member: name for name, member in sheet_members(old).items()}
        for item in old.infolist():
            if item.filename not in sheets:
                new.writestr(copy(item), old.read(item))
                continue
            clear = partial(cleared, sheets[item.filename], has_placeholders(old))
            with new.open(copy(item), "w") as part:
                part.writelines(_FORMULA_CELL.sub(clear, xml) for xml in _whole_rows(old, item))
    return Calculated(written.getvalue(), empty=tuple(empty))


def _whole_rows(archive: ZipFile, item: ZipInfo) -> Iterator[bytes]:
    """As `parts.pieces`, but with what follows the last row."""
    rest = b""
    with archive.open(item) as file:
        while chunk := file.read(CHUNK):
            whole, end, rest = (rest + chunk).rpartition(b"row>")
            yield whole + end
    yield rest


def for_engines(book: Book, known: Mapping[Place, Result], asked: Collection[Place]) -> bytes:
    """A copy in which only the `asked` formulas are left, and the `known` results are constants."""
    edits: dict[Place, _Edit] = {}
    for place in book.formulas:
        edits |= dict.fromkeys(book.cells_of(place), _Edit())
    for place, formula in book.formulas.items():
        if place in asked:
            is_array = formula.kind or _TAKES_ARRAYS.search(formula.pattern.text)
            area = _area(place, formula.height, formula.width) if is_array else b""
            text = _SKIPS_EMPTY.sub(r"\1TRUE,", formula.pattern.at(*place[1:]))
            edits[place] = _Edit(None, _spelled(text, area))
            continue
        for cell, value in spread(place, known.get(place, ())):
            # An engine may take a constant of empty text for an empty cell.
            edits[cell] = _Edit(None, _spelled('""')) if value == "" else _Edit(value)
    return _rewritten(book, edits, for_engines=True)


def _area(place: Place, height: int, width: int) -> bytes:
    _, row, column = place
    corners = (address(row, column), address(row + height - 1, column + width - 1))
    return ":".join(dict.fromkeys(corners)).encode()


def _kept(area: bytes) -> Callable[[bytes, bytes], bytes]:
    return lambda _, old: re.sub(rb'(?<=\sref=")[^"]*', area, old, count=1) if area else old


def _spelled(text: str, area: bytes = b"") -> Callable[[bytes, bytes], bytes]:
    kind = b' t="array" ref="%b"' % area if area else b""
    content = escape(text, quote=False).encode()
    return lambda prefix, _: b"<%bf%b>%b</%bf>" % (prefix, kind, content, prefix)


def _rewritten(book: Book, edits: Mapping[Place, _Edit], for_engines: bool = False) -> bytes:
    by_member: dict[str, dict[int, dict[int, _Edit]]] = defaultdict(lambda: defaultdict(dict))
    for (sheet, row, column), edit in edits.items():
        by_member[book.members[sheet]][row][column] = edit
    with ZipFile(written := io.BytesIO(), "w") as archive:
        for item in book.archive.infolist():
            xml = book.archive.read(item)
            if item.filename in by_member:
                xml = _sheet(xml, by_member[item.filename], for_engines)
            archive.writestr(copy(item), xml, ZIP_STORED if for_engines else None)
    return written.getvalue()


def _sheet(xml: bytes, edits: dict[int, dict[int, _Edit]], for_engines: bool) -> bytes:
    stored = dict(rows_of(xml))
    first, last = stored[min(stored)], stored[max(stored)]
    prefix, rows = first[1], []
    for row in sorted(stored.keys() | edits.keys()):
        old = stored.get(row)
        if old and row not in edits:
            rows.append(old[0])
            continue
        said, content = (old[2], old[3] or b"") if old else (b' r="%d"' % row, b"")
        cells = {column: (its, cell) for column, its, cell in cells_in(content)}
        texts = {column: cell[0] for column, (_, cell) in cells.items()}
        for column, edit in edits[row].items():
            its, cell = cells.get(column, ({}, None))
            its = {b"r": address(row, column).encode(), **its}
            if for_engines and not edit.formula:
                its.pop(b"cm", None)
            texts[column] = _cell(prefix, its, (cell and cell[3]) or b"", edit)
        content = b"".join(text for _, text in sorted(texts.items()))
        rows.append(b"<%brow%b>%b</%brow>" % (prefix, said, content, prefix))
    return _covering(xml[: first.start()], edits) + b"".join(rows) + xml[last.end() :]


def _covering(head: bytes, edits: dict[int, dict[int, _Edit]]) -> bytes:
    """Widens the sheet's stated size to a spill, as some readers stop where it says."""

    def widened(match: re.Match[bytes]) -> bytes:
        _, _, bottom, right = bounds(match[2].decode())
        corner = max(bottom, *edits), max(right, *map(max, edits.values()))
        if corner == (bottom, right):
            return match[0]
        return match[1] + match[2].partition(b":")[0] + b":" + address(*corner).encode()

    return re.sub(rb'(dimension ref=")([A-Z]+\d+[^"]*)', widened, head, count=1)


def _cell(prefix: bytes, said: dict[bytes, bytes], old: bytes, edit: _Edit) -> bytes:
    found = FORMULA.search(old)
    content = edit.formula(prefix, found[0] if found else b"") if edit.formula else b""
    kind, text = _stored(edit.value)
    # Its metadata describes the value that the cell had, such as a picture in place of #VALUE!.
    if kind != said.pop(b"t", b"") or kind != b"e":
        said.pop(b"vm", None)
    if kind:
        said[b"t"] = kind
    if edit.value is not None:
        space = b' xml:space="preserve"' * (text != text.strip())
        content += b"<%bv%b>%b</%bv>" % (prefix, space, text, prefix)
    attributes = b"".join(b' %b="%b"' % each for each in said.items())
    return b"<%bc%b>%b</%bc>" % (prefix, attributes, content, prefix)


def _stored(value: Value | None) -> tuple[bytes, bytes]:
    """A value's type and its text."""
    match value:
        case None:
            return b"", b""
        case bool():
            return b"b", b"%d" % value
        case Error(code):
            return b"e", (code if code in _STORED_ERRORS else "#VALUE!").encode()
        case str():
            text = _UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", value)
            return b"str", escape(text, quote=False).encode()
    # A bare 0 would later be taken for a placeholder.
    return b"", repr(value).removesuffix(".0").encode() if value else b"0.0"
