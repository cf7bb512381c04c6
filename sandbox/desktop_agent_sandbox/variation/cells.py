"""The amounts and periods in one sheet: telling them from codes and labels, and changing them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime
from decimal import Decimal
from functools import cache
from itertools import zip_longest
from typing import Any, Literal, NamedTuple

from desktop_agent_sandbox.protocol.periods import Period, Step, mentions, month_of, moved
from desktop_agent_sandbox.tables.layout.totals import is_total_label
from desktop_agent_sandbox.tables.values.numerals import parse_numeral
from desktop_agent_sandbox.variation.documents import Sheet

Role = Literal["amounts", "prices", "periods", "months", "years", "other"]

SAMPLE = 300
# Words in a heading, for numbers that name or place something and that nobody adds up.
CODES = re.compile(
    r"\b(id|no|nr|num|number|\w*nummer|code|key|ref|reference|sku|zip|postcode|plz|phone|account"
    r"|acct|konto|index|level|rank|day|week|quarter|age|lat\w*|lon\w*|pct|percent\w*|share|ratio"
    r"|version|unnamed)\b|[%#]|^(invoice|order|customer|item|product|store|branch|employee)$"
)
PRICES = re.compile(r"\b(price|\w*preis|rate|per|each|unit cost)\b")
MONTHS = re.compile(r"^(\w+ )?(month|period|monat|mois|mes)( no| number)?$")
YEARS = re.compile(r"^(\w+ )?(year|yr|fy|jahr|année|año)$")
BIRTHS = re.compile(r"birth|\bdob\b|\bborn\b|geburt")
DIGITS = re.compile(r"\d(?:[\d.,'’\s]*\d)?")
CLOCK = re.compile(r"[ T]\d\d?:\d\d.*")


class Column(NamedTuple):
    """One column of a sheet, and how it is written."""

    role: Role
    # The row of its first value, from 0. Titles and its heading are above that.
    top: int = 0
    decimal: str = "."
    month_first: bool = False


class Layout:
    """A sheet, with what each of its columns holds. `hint` is the period in its file's name."""

    def __init__(self, sheet: Sheet, hint: Period | None = None) -> None:
        self.sheet = sheet
        self._cells = list(zip_longest(*sheet.rows))
        self._header = _header_of_periods(sheet)
        below = 0 if self._header is None else self._header + 1
        self._columns = [_column(cells, below, hint) for cells in self._cells]
        self._top = min((each.top for each in self._columns if each.role != "other"), default=0)
        roles = {column.role for column in self._columns}
        # Where quantities grow and prices stay, quantity times price is still the amount.
        self._scaled = "amounts" if "amounts" in roles else "prices"
        self.has_amounts = self._scaled in roles

    def periods(self) -> list[Period]:
        """Those that its rows or its columns are about, leaving out any with no amount yet."""
        amounts = [at for at, column in enumerate(self._columns) if column.role == self._scaled]
        rows = [
            row
            for row in range(self._top, len(self.sheet.rows))
            if not amounts or any(self._cells[at][row] not in (None, "", 0, "0") for at in amounts)
        ]
        found: Iterable[Period | None] = ()
        if (dated := self._first("periods")) is not None:
            cells, month_first = self._cells[dated], self._columns[dated].month_first
            found = (period_in(cell, month_first) for cell in {cells[row] for row in rows})
        elif self._header is not None:
            found = (period_in(self._cells[at][self._header]) for at in amounts)
        else:
            pairs = {(self._whole("months", row), self._whole("years", row)) for row in rows}
            found = (
                month_of(month, year) if month else Period("year", date(year, 1, 1))
                for month, year in pairs
                if month or year
            )
        return [period for period in found if period]

    def titled(self) -> list[Period]:
        """Those that its name or a title above its table gives."""
        above = self.sheet.rows[: max(self._top - 1, 0)]
        texts = [self.sheet.name, *(c for row in above for c in row if isinstance(c, str))]
        found = (mention.period for text in texts for mention in mentions(text))
        return [period for period in found if period.unit in ("month", "quarter")][:1]

    def changed(self, factor: int, step: Step | None) -> Sheet:
        """With each amount times `factor`, and each period one `step` later."""
        rows = [list(row) for row in self.sheet.rows]
        for at, column in enumerate(self._columns):
            change = cache(self._change(column, factor, step))
            for number, row in enumerate(rows):
                if at >= len(row) or isinstance(cell := row[at], list | dict | bool):
                    continue
                if number >= (self._top if column.role == "other" else column.top):
                    row[at] = change(cell)
                elif step and not _is_number(cell):
                    row[at] = _later(cell, step, False)
        if step:
            self._carry_years(rows, step)
        return Sheet(moved(self.sheet.name, step) if step else self.sheet.name, rows)

    def _change(self, column: Column, factor: int, step: Step | None) -> Callable[[Any], Any]:
        if column.role == self._scaled:
            return lambda cell: _times(cell, factor, column.decimal)
        if step and column.role == "periods":
            return lambda cell: _later(cell, step, column.month_first)
        if step and column.role == "months":
            return lambda cell: _counted(cell, lambda month: (month + step.months - 1) % 12 + 1)
        return lambda cell: cell

    def _carry_years(self, rows: list[list[Any]], step: Step) -> None:
        if (years := self._first("years")) is None:
            return
        dated = self._first("periods")
        for row in range(self._top, len(rows)):
            period = None if dated is None else period_in(self._cells[dated][row])
            month = self._whole("months", row) or (period.start.month if period else 1)
            if month + step.months > 12 and self._whole("years", row):
                rows[row][years] = _counted(rows[row][years], lambda year: year + 1)

    def _first(self, role: Role) -> int | None:
        return next((at for at, column in enumerate(self._columns) if column.role == role), None)

    def _whole(self, role: Role, row: int) -> int:
        at = self._first(role)
        return 0 if at is None else _whole(self._cells[at][row])


def period_in(cell: Any, month_first: bool = False) -> Period | None:
    """The period that a cell is, with nothing else in it."""
    if isinstance(cell, date):
        return Period("day", cell.date() if isinstance(cell, datetime) else cell)
    text = CLOCK.sub("", cell).strip() if isinstance(cell, str) else str(_whole(cell))
    if not 2 <= len(text) <= 30 or re.fullmatch(r"\d{1,5}|[\d,]*\.\d+", text):
        return None
    found = mentions(text, month_first)
    return found[0].period if found and found[0].match[0] == text else None


def _header_of_periods(sheet: Sheet) -> int | None:
    """The row that has a period at the head of several columns, as in Jan, Feb, Mar."""
    for number, row in enumerate(sheet.rows[:10]):
        if any(_is_number(cell) for cell in row):
            return None
        below = sheet.rows[number + 1 : number + 4]
        heads = [
            at
            for at, cell in enumerate(row)
            if period_in(cell) and any(_is_number(each[at]) for each in below if at < len(each))
        ]
        if len(heads) > 1:
            return number
    return None


def _column(cells: tuple[Any, ...], below: int, hint: Period | None) -> Column:
    values = (at for at in range(below, min(len(cells), SAMPLE)) if _is_value(cells[at]))
    if (top := next(values, None)) is None:
        return Column("other")
    heading = next((c for c in reversed(cells[:top]) if isinstance(c, str) and c.strip()), "")
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[_.\s]+", " ", heading).strip().lower()
    filled = [cell for cell in cells[top:] if cell not in (None, "")]
    sample = [c for c in filled[:: len(filled) // SAMPLE + 1] if not is_total_label(str(c))]
    numbers = [cell for cell in sample if _is_number(cell)]
    periods = [cell for cell in sample if period_in(cell)]
    # 202503 is a month only under a heading that says so.
    says_when = bool(MONTHS.match(words) or "date" in words)
    if len(periods) * 2 > len(sample) and (len(periods) > len(numbers) or says_when):
        if BIRTHS.search(words):
            return Column("other")
        return Column("periods", top, month_first=_is_month_first(periods, hint))
    wholes = [_whole(cell) for cell in numbers]
    if len(numbers) * 2 < len(sample):
        return Column("other")
    if MONTHS.match(words) and all(1 <= each <= 12 for each in wholes):
        return Column("months", top)
    if YEARS.match(words) and all(1900 <= each <= 2100 for each in wholes):
        return Column("years", top)
    texts = [cell for cell in numbers if isinstance(cell, str)]
    has_cents = any(not _whole(cell) and str(cell).strip("0.") for cell in numbers)
    is_code = CODES.search(words) and not (has_cents and re.search("account|day|week", words))
    if is_code or any(re.fullmatch(r"0\d+", text) for text in texts):
        return Column("other")
    marks = Counter(each.mark for each in map(parse_numeral, texts) if each)
    decimal = "," if marks[","] > marks["."] else "."
    return Column("prices" if PRICES.search(words) else "amounts", top, decimal)


def _is_month_first(cells: list[Any], hint: Period | None) -> bool:
    def readings(month_first: bool) -> Iterator[Period]:
        return (each for cell in cells if (each := period_in(cell, month_first)))

    proofs = {
        mention.month_first
        for cell in cells
        if isinstance(cell, str)
        for mention in mentions(cell)
        if mention.period.start.day > 12
    }
    if proofs:
        return True in proofs
    if hint and hint.unit != "year":
        return sum(map(hint.overlaps, readings(True))) > sum(map(hint.overlaps, readings(False)))
    return len(cells) > 1 and all(period.start.day == 1 for period in readings(True))


def _is_value(cell: Any) -> bool:
    return _is_number(cell) or period_in(cell) is not None


def _is_number(cell: Any) -> bool:
    if isinstance(cell, str):
        return parse_numeral(cell) is not None
    return isinstance(cell, int | float | Decimal) and not isinstance(cell, bool)


def _whole(cell: Any) -> int:
    """0 for anything but a whole number."""
    text = str(cell).removesuffix(".0")
    return int(text) if text.isdecimal() and len(text) < 20 else 0


def _counted(cell: Any, count: Callable[[int], int]) -> Any:
    if not (number := _whole(cell)):
        return cell
    if not isinstance(cell, str):
        return count(number)
    return str(count(number)).zfill(len(cell) if cell.startswith("0") else 0)


def _later(cell: Any, step: Step, month_first: bool) -> Any:
    if isinstance(cell, date):
        return step.after(cell) if cell.year < 9000 else cell
    if isinstance(cell, str):
        return moved(cell, step, month_first)
    return _counted(cell, lambda number: int(moved(str(number), step)))


def _times(cell: Any, factor: int, decimal: str) -> Any:
    if isinstance(cell, float):
        return float(Decimal(repr(cell)) * factor)
    if not isinstance(cell, str):
        return cell * factor if _is_number(cell) else cell
    numeral = parse_numeral(cell)
    if numeral is None or numeral.unit == "%":
        return cell
    mark = numeral.mark or decimal

    def multiplied(found: re.Match[str]) -> str:
        whole, _, fraction = found[0].partition(mark)
        grouping = re.sub(r"\d", "", whole)[:1]
        product = int(re.sub(r"\D", "", found[0])) * factor
        units, rest = divmod(product, 10 ** len(fraction))
        ending = f"{mark}{rest:0{len(fraction)}}" if fraction else ""
        return f"{units:,}".replace(",", grouping) + ending

    return DIGITS.sub(multiplied, cell, count=1)
