"""The looks that cells get from conditional formats and from the styles of Excel tables."""

import operator
import re
import statistics
from collections import Counter
from collections.abc import Callable
from itertools import compress, pairwise
from typing import Any
from zipfile import ZipFile

from msgspec.structs import replace
from openpyxl.formula.tokenizer import TokenizerError
from openpyxl.formula.translate import Translator, TranslatorError
from openpyxl.utils import coordinate_to_tuple

from desktop_agent_sandbox.protocol.sheets import MAX_CELLS, Spark, column_letters
from desktop_agent_sandbox.workbook.anchors import attributes, parse
from desktop_agent_sandbox.workbook.miniature import as_number, conditions
from desktop_agent_sandbox.workbook.parts import links
from desktop_agent_sandbox.workbook.view.layout import areas, is_on
from desktop_agent_sandbox.workbook.view.looks import WHITE, Palette, blend, tinted
from desktop_agent_sandbox.workbook.view.page import Draft, Page

_LEFT_OUT = "some conditional formats"
_MAX_VISITS = 10 * MAX_CELLS
_MAX_FORMULAS = 10_000
# Other sheets, tables and whole rows, and what asks of a cell more than its value.
_NEEDS_MORE = re.compile(r"[!\[]|\d:\$?\d|ISFORMULA|SUBTOTAL|CELL\(|INDIRECT")
_COMPARISONS: dict[str, Callable[..., bool]] = {
    "lessThan": operator.lt,
    "lessThanOrEqual": operator.le,
    "equal": operator.eq,
    "notEqual": operator.ne,
    "greaterThanOrEqual": operator.ge,
    "greaterThan": operator.gt,
    "between": lambda value, *ends: min(ends) <= value <= max(ends),
    "notBetween": lambda value, *ends: not min(ends) <= value <= max(ends),
}
_TEXT_TESTS: dict[str, Callable[[str, str], bool]] = {
    "containsText": operator.contains,
    "notContainsText": lambda text, part: part not in text,
    "beginsWith": str.startswith,
    "endsWith": str.endswith,
    "containsBlanks": lambda text, _: not text.strip(),
    "notContainsBlanks": lambda text, _: bool(text.strip()),
}


class _NotDrawn(Exception):
    """The rule is of a kind that is not drawn, or needs cells that are not on this page."""


def style_tables(page: Page, archive: ZipFile, member: str, palette: Palette) -> None:
    """Excel's own table styles, roughly: a coloured header and banded rows."""
    for link in links(archive, member):
        if link.kind != "table" or link.target not in archive.namelist():
            continue
        table = parse(archive.read(link.target))
        style = attributes(table, "tableStyleInfo")
        name = re.fullmatch(r"TableStyle(Light|Medium|Dark)(\d+)", style.get("name", ""))
        if not name:
            continue
        accent = palette.theme.get(f"accent{(int(name[2]) - 1) % 7}", 0)
        filled = name[1] != "Light" or 8 <= int(name[2]) <= 14
        band = tinted(accent, 0.82) if is_on(style.get("showRowStripes")) else None
        area = next(areas(table.get("ref", "A1")))
        body = area[0] + int(table.get("headerRowCount", 1))
        for y, _, cell in page.within(area):
            look = cell.look
            if y < body and filled and look.fill is None:
                cell.look = replace(look, bold=True, fill=accent, colour=look.colour or WHITE)
            elif y < body or y > area[2] - int(table.get("totalsRowCount", 0)):
                cell.look = replace(look, bold=True)
            elif look.fill is None and (y - body) % 2 == 0:
                cell.look = replace(look, fill=band)


def apply_rules(page: Page, root: Any, styles: Any, palette: Palette) -> None:
    """`styles` are the workbook's differential styles, which the rules name by number."""
    visits = 0
    # The first in priority is applied last, so that it wins.
    for rule in sorted(root.iter("{*}cfRule"), key=lambda rule: -int(rule.get("priority", 0))):
        ranges = rule.getparent().get("sqref")
        # A newer data bar only adds detail to an older one.
        if ranges is None and rule.get("type") == "dataBar":
            continue
        try:
            if ranges is None or visits > _MAX_VISITS:
                raise _NotDrawn
            placed = [each for area in areas(ranges) for each in page.within(area)]
            cells = [cell for *_, cell in placed]
            visits += len(cells)
            if rule.get("type") in ("colorScale", "dataBar"):
                _shade(rule, cells, page, palette)
                continue
            if rule.get("type") in ("expression", "timePeriod"):
                # The whole page is handed over for each such rule.
                visits += len(page.cells) + 10 * len(cells)
                held = _by_formula(rule, placed, page)
            else:
                held = list(map(_test(rule, cells, page), cells))
            for cell in compress(cells, held) if rule.get("dxfId") else ():
                _restyle(cell, styles[int(rule.get("dxfId"))], palette)
        except (_NotDrawn, LookupError, TypeError, ValueError, TokenizerError, TranslatorError):
            page.omitted.append(_LEFT_OUT)


def _restyle(cell: Draft, style: Any, palette: Palette) -> None:
    changes: dict[str, Any] = {}
    if font := style.font:
        changes = {"colour": palette.colour(font.color), "bold": font.b or None}
        changes |= {"italic": font.i or None, "strike": font.strike or None}
    # Unlike a cell's own fill, a rule's is its background colour. openpyxl reads none as 00000000.
    if (colour := getattr(style.fill, "bgColor", None)) and colour.value != "00000000":
        changes["fill"] = palette.colour(colour)
    cell.look = replace(cell.look, **{k: v for k, v in changes.items() if v is not None})
    if style.numFmt:
        cell.number_format = style.numFmt.formatCode


def _by_formula(rule: Any, placed: list[tuple[int, int, Draft]], page: Page) -> list[bool]:
    formula = rule.findtext("{*}formula") or ""
    if not page.whole or len(placed) > _MAX_FORMULAS or _NEEDS_MORE.search(formula):
        raise _NotDrawn
    # It is written for the range's first cell.
    top, left, *_ = next(areas(rule.getparent().get("sqref")))
    moved = Translator(f"={formula}", f"{column_letters(left)}{top}")
    formulas = [
        re.sub(r"\bCOLUMN\(\)", str(x), re.sub(r"\bROW\(\)", str(y), text[1:]))
        for y, x, _ in placed
        for text in [moved.translate_formula(row_delta=y - top, col_delta=x - left)]
    ]
    distinct = list(dict.fromkeys(formulas))
    values = {place: cell.value for place, cell in page.cells.items()}
    held = dict(zip(distinct, conditions(values, distinct), strict=True))
    return [held[each] for each in formulas]


def _test(rule: Any, cells: list[Draft], page: Page) -> Callable[[Draft], bool]:
    kind = rule.get("type")
    if kind == "cellIs":
        ends = [_rank(_constant(each.text or "", page)) for each in rule.iter("{*}formula")]
        compare = _COMPARISONS[rule.get("operator")]
        return lambda cell: compare(_rank(cell.value), *ends)
    if kind in _TEXT_TESTS:
        part = rule.get("text", "").casefold()
        return lambda cell: _TEXT_TESTS[kind](_text(cell.value), part)
    if kind in ("duplicateValues", "uniqueValues") and page.whole:
        counts = Counter(_text(cell.value) for cell in cells)
        wanted = {t for t, n in counts.items() if t and (n > 1) == (kind == "duplicateValues")}
        return lambda cell: _text(cell.value) in wanted
    if kind == "top10":
        numbers = _numbers(cells, page)[:: 1 if is_on(rule.get("bottom")) else -1]
        count = int(rule.get("rank", 10))
        if is_on(rule.get("percent")):
            count = len(numbers) * count // 100 or 1
        chosen = set(numbers[:count])
        return lambda cell: as_number(cell.value) in chosen
    if kind == "aboveAverage" and not {"stdDev", "equalAverage"} & set(rule.keys()):
        mean = statistics.fmean(_numbers(cells, page) or [0])
        side = operator.gt if is_on(rule.get("aboveAverage", "1")) else operator.lt
        return lambda cell: (number := as_number(cell.value)) is not None and side(number, mean)
    raise _NotDrawn


def _shade(rule: Any, cells: list[Draft], page: Page, palette: Palette) -> None:
    if not (numbers := _numbers(cells, page)):
        return
    stops = [_stop(each, numbers, page) for each in rule.iter("{*}cfvo")]
    colours = [palette.of_element(each) or 0 for each in rule.iter("{*}color")]
    for cell in cells:
        if (number := as_number(cell.value)) is None:
            continue
        if rule.get("type") == "dataBar":
            low, high = min(stops[0], 0) if stops[0] == numbers[0] else stops[0], stops[1]
            shares = (_share(number, low, high),)
            cell.spark = Spark("bar", tinted(colours[0], 0.4), shares, _share(0, low, high))
            continue
        for (low, first), (high, last) in pairwise(zip(stops, colours, strict=True)):
            cell.look = replace(cell.look, fill=blend(first, last, _share(number, low, high)))
            if number <= high:
                break


def _share(number: float, low: float, high: float) -> float:
    return min(max((number - low) / (high - low), 0), 1) if high > low else 1


def _stop(stop: Any, numbers: list[float], page: Page) -> float:
    kind, low, high = stop.get("type"), numbers[0], numbers[-1]
    if kind in ("min", "max"):
        return low if kind == "min" else high
    given = float(str(_constant(stop.get("val", ""), page)))
    if kind == "percentile":
        at, rest = divmod((len(numbers) - 1) * given / 100, 1)
        low, high = numbers[int(at)], numbers[min(int(at) + 1, len(numbers) - 1)]
        return low + (high - low) * rest
    return low + (high - low) * given / 100 if kind == "percent" else given


def _numbers(cells: list[Draft], page: Page) -> list[float]:
    if not page.whole:
        raise _NotDrawn
    return sorted(number for cell in cells if (number := as_number(cell.value)) is not None)


def _constant(formula: str, page: Page) -> object:
    """A number, a text in quotes, or one fixed cell."""
    if re.fullmatch(r'"[^"]*"', formula):
        return formula[1:-1]
    if re.fullmatch(r"\$[A-Z]+\$\d+", formula):
        return page.cells[coordinate_to_tuple(formula.replace("$", ""))].value
    return float(formula)


def _rank(value: object) -> tuple[float, str]:
    """Excel puts all text after all numbers, and takes an empty cell for 0."""
    number = 0 if value is None else as_number(value)
    return (float("inf"), _text(value)) if number is None else (number, "")


def _text(value: object) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value or "").casefold()
