"""What a person types above a column, such as `> 1000`, as a test of its values."""

import csv
import operator
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import Any

from desktop_agent.history.cell_text import MONTHS, Formatter, is_numeric, percentage
from desktop_agent.problems import Problem
from desktop_agent_sandbox.protocol.tables import Cell, Column, Grid

Test = Callable[[Any], bool]
Compare = Callable[[Any, Any], bool]
# It makes the test for a comparison with what was typed.
Bound = Callable[[Compare, str], Test]
BLANK = "(blank)"
SIGNS: dict[str, Compare] = {
    **dict.fromkeys((">=", "≥", "from", "since"), operator.ge),
    **dict.fromkeys(("<=", "≤", "until", "to"), operator.le),
    **dict.fromkeys((">", "after", "over", "above"), operator.gt),
    **dict.fromkeys(("<", "before", "under", "below"), operator.lt),
    "=": operator.eq,
}
_SIGN = re.compile(f"({'|'.join(SIGNS)})", re.I)
_NOT = re.compile(r"(?i)(?:not |<>|!=|≠)\s*(.+)")
_RANGE = re.compile(r"(?i)(?:between )?(.+?)(?:\.\.|–| - | to | and )(.+)")
_NUMBER = re.compile(
    r"(?i)([-+]?)[£$€¥]?((?:[1-9]\d{0,2}(?:,\d{3})+|\d*)(?:\.\d*)?(?:e[-+]?\d{1,3})?) ?([km%]?)"
)
_UNITS = {"": 0, "k": 3, "m": 6, "%": -2}
_ISO = re.compile(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?))?)?")
_SPELT = re.compile(r"(?i)(?:(\d\d?) )?([a-z]{3})[a-z]*(?: (\d\d?))? (\d{4})")
_SLASHED = re.compile(r"(\d\d?)[/.](\d\d?)[/.](\d{4})")
_TIMED = re.compile(r"(.*?) ?(\d\d?:\d\d(?::\d\d)?)?")
_MONTH = re.compile(r"\d{4}-\d\d")


def example_for(column: Column) -> str:
    examples = {"date": "Jan 2025 to Mar 2025", "time": "> 09:30"}
    return "> 1000" if is_numeric(column) else examples.get(column.type, "Any")


def listing(values: Iterable[str]) -> str:
    """The filter that lets just these values pass."""
    return ", ".join(
        '"{}"'.format(v.replace('"', '""')) if "," in v or '"' in v else v for v in values
    )


def listed(text: str) -> list[str]:
    items = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), [])
    return [item.strip() for item in items if item.strip()]


def as_listed(value: Cell) -> str:
    return " ".join(str("" if value is None else value).split()) or BLANK


def rows_that_pass(
    text: str, grid: Grid, section: int, show: Formatter, rows: Sequence[int]
) -> Sequence[int]:
    column, values = grid.columns[section], grid.cells[section]
    try:
        test = _test(" ".join(text.split()), column, values, show)
    except ValueError as error:
        raise Problem(f"{column.name}: {error}") from None
    return [at for at in rows if test(values[at])]


def _test(text: str, column: Column, values: list[Cell], show: Formatter) -> Test:
    if is_numeric(column):
        return _measure_test(text, lambda compare, typed: _number_test(compare, typed, show))
    if column.type in ("date", "time"):
        return _measure_test(text, _date_test)
    known = {as_listed(value).casefold() for value in set(values)}
    # Months such as 2025-03 are text to pandas.
    if (filled := known - {BLANK}) and all(map(_MONTH.fullmatch, filled)):
        with suppress(ValueError):
            return _measure_test(text, _date_test)
    return _text_test(text.casefold(), known)


def _text_test(text: str, known: set[str]) -> Test:
    """A whole value finds just that value, and anything else finds those that contain it."""
    terms = listed(text)
    if text in known and not (terms and known.issuperset(terms)):
        terms = [text]
    elif not known.issuperset(terms):
        if found := _NOT.fullmatch(text):
            test = _text_test(found[1], known)
            return lambda value: not test(value)
        if text.startswith(("<", ">")) and not any(text in each for each in known):
            raise ValueError("this column holds text, so it cannot be compared.")
        terms = [term.removeprefix("=").strip() for term in terms]
    terms = [BLANK if term == "blank" and term not in known else term for term in terms]
    parts = [term for term in terms if term not in known and term != BLANK]
    passing = {*terms, *(each for each in known - {BLANK} if any(part in each for part in parts))}
    return lambda value: not terms or as_listed(value).casefold() in passing


def _measure_test(text: str, bound: Bound) -> Test:
    """Of numbers, dates or times: a list, of which each item is a value, a range or comparisons."""
    if found := _NOT.fullmatch(text):
        test = _measure_test(found[1], bound)
        return lambda value: not test(value)
    # The comma of "Mar 1, 2025" parts no list.
    text = re.sub(r"(?i)([a-z]{3} \d\d?), (?=\d{4}\b)", r"\1 ", text)
    items = [item.strip() for item in re.split(r", |;| or |,$", text)]
    choices = [_conditions(item, bound) for item in items if item]
    return lambda value: any(all(test(value) for test in tests) for tests in choices)


def _conditions(item: str, bound: Bound) -> list[Test]:
    if item.casefold() in ("blank", BLANK):
        return [lambda value: value is None]
    if _SIGN.match(item):
        pieces = re.split(rf"(?i)(?<![a-z]){_SIGN.pattern}(?![a-z]{{2}})", item)[1:]
        typed = [piece.strip().removesuffix("and").strip() for piece in pieces[1::2]]
        if typed:
            return [bound(SIGNS[s.casefold()], t) for s, t in zip(pieces[::2], typed, strict=True)]
    if found := _RANGE.fullmatch(item):
        return [bound(operator.ge, found[1].strip()), bound(operator.le, found[2].strip())]
    return [bound(operator.eq, item)]


def _number_test(compare: Compare, typed: str, show: Formatter) -> Test:
    found = _NUMBER.fullmatch(typed.replace("−", "-"))
    if not (found and re.match(r"\.?\d", found[2])):
        raise ValueError("try > 1000, 10 to 20, or 1, 2, 3.")
    exact = Decimal(found[1] + found[2].replace(",", "")).scaleb(_UNITS[found[3].casefold()])
    if show is percentage and exact and found[3] != "%":
        raise ValueError("write a percentage with its sign, as in > 5%.")
    number = int(exact) if exact == int(exact) else float(exact)
    as_shown = (found[1].strip("+") + found[2] + found[3]).replace(",", "")

    def test(value: Cell) -> bool:
        if not isinstance(value, int | float):
            return False
        # A sum such as 0.1 + 0.2 is a hair above the 0.3 that it means.
        is_same = isinstance(value, float) and abs(value - float(exact)) <= abs(value) * 1e-13
        if compare(number if is_same else value, number):
            return True
        return compare is operator.eq and show(value).replace(",", "") == as_shown

    return test


def _date_test(compare: Compare, typed: str) -> Test:
    """A year, a month or a day stands for all of its moments."""
    timed = _TIMED.fullmatch(typed)
    assert timed
    time = re.sub(r"^\d:", r"0\g<0>", timed[2] or "")
    start = f"{_iso_day(timed[1]) if timed[1] or not time else ''} {time}".strip()
    if not timed[1]:
        return lambda value: ":" in str(value) and compare(value.split()[-1][: len(time)], time)
    return lambda value: isinstance(value, str) and compare(value[: len(start)], start)


def _iso_day(typed: str) -> str:
    parts: Sequence[str | int | None] = ()
    if found := _ISO.fullmatch(typed):
        parts = found.groups()
    elif (found := _SPELT.fullmatch(typed)) and found[2].title() in MONTHS:
        parts = (found[4], MONTHS.index(found[2].title()) + 1, found[1] or found[3])
    elif found := _SLASHED.fullmatch(typed):
        month, day = sorted(map(int, found.groups()[:2]))
        if month != day <= 12:
            raise ValueError("name the month, as in 1 Mar 2025, since this could be two dates.")
        parts = (found[3], month, day)
    numbers = [int(part) for part in parts if part]
    try:
        return date(*(*numbers, 1, 1)[:3]).isoformat()[: 3 * len(numbers) + 1]
    except (ValueError, TypeError):
        raise ValueError("try Mar 2025, after 1 Mar 2025, or 2025-01-01 to 2025-03-31.") from None
