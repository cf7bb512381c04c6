"""The kinds of formula on which engines are known to agree with each other and not with Excel."""

import re
from collections.abc import Mapping

from desktop_agent_sandbox.workbook.calculation.book import Book
from desktop_agent_sandbox.workbook.calculation.dependencies import ANOTHER_FILE, Dependencies
from desktop_agent_sandbox.workbook.calculation.patterns import GAP, Pattern
from desktop_agent_sandbox.workbook.calculation.values import Place, Result, spread

# No engine can know these, though two may agree on what IFERROR puts in their place.
_OUTSIDE = (ANOTHER_FILE, "WEBSERVICE", "RTD", "STOCKHISTORY", "CUBEVALUE", "CUBEMEMBER", "INFO")
# As a date or a number, such text depends on the regional settings of the person's computer.
_REGIONAL = r" *(?:\d\d?([/.-])\d\d?\1\d\d(?:\d\d)?\b|-?[\d.]+,\d\d? *$)"
_CONVERTS = re.compile(
    r"(?i)\b(?:(?:DATE)?VALUE|TEXT|YEAR|MONTH|DAYS?|(?:ISO)?WEEK(?:DAY|NUM)|EDATE|EOMONTH|INT"
    rf"|DATEDIF|YEARFRAC|(?:NET)?WORKDAYS?)\(|{GAP}[-+*/]|[-+*/]{GAP}|--"
)
_SPELLS_A_DATE = re.compile(rf'"[<>=]*{_REGIONAL}|DATEVALUE\(.*"[/.]"')
# The engines count such a date from 1900 in any workbook.
_QUOTES_A_DATE = re.compile(r'"[<>=]*\d+[-/.]\w+[-/.]\d')
_OPERATORS = tuple("=<>+-*/&^")


def unknowable(book: Book, uses: Dependencies, results: Mapping[Place, Result]) -> set[Place]:
    """The formulas for which agreement proves nothing."""
    patterns = {formula.pattern for formula in book.formulas.values()}
    converting = {pattern for pattern in patterns if _CONVERTS.search(pattern.text)}
    spelling = {pattern for pattern in converting if _SPELLS_A_DATE.search(pattern.text)}
    if book.counts_from_1904:
        spelling |= {pattern for pattern in patterns if _QUOTES_A_DATE.search(pattern.text)}
    suspects = {place for place, each in book.formulas.items() if each.pattern in converting}
    found = {place for place, each in book.formulas.items() if each.pattern in spelling}
    found |= uses.calling(*_OUTSIDE)
    if suspects:
        values = [*book.constants.items(), *(v for p, r in results.items() for v in spread(p, r))]
        regional = re.compile(_REGIONAL).match
        texts = (cell for cell, value in values if isinstance(value, str) and regional(value))
        found |= uses.dependents(texts, suspects)
    return found


def has_fractions(result: Result) -> bool:
    """No engine rounds these as their cells show them, where a workbook asks for that."""
    return any(type(value) is float and value % 1 for row in result for value in row)


def computes_on_a_range(pattern: Pattern) -> bool:
    """As A1:A9*2 does. Outside an array formula, Excel may then use one cell of the range."""
    texts = pattern.text.split(GAP)
    return any(
        len(area) == 2 and (before.endswith(_OPERATORS) or after.startswith(_OPERATORS))
        for area, before, after in zip(pattern.areas, texts, texts[1:], strict=False)
    )
