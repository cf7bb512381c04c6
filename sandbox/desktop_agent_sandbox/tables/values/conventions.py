"""Settling 1.234 and 01/02/2025: by the column, then by the table, and else by a noted guess."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import compress
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from desktop_agent_sandbox.protocol.tables import NoteKind
from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_sandbox.tables.errors import listed
from desktop_agent_sandbox.tables.habits import Question, Sign, Weight
from desktop_agent_sandbox.tables.options import Options
from desktop_agent_sandbox.tables.sheet import Block
from desktop_agent_sandbox.tables.values.cells import Kind, kind_of
from desktop_agent_sandbox.tables.values.dates import Stamp, parse_date
from desktop_agent_sandbox.tables.values.numerals import Numeral, currency_named, parse_numeral

_THOUSANDS = re.compile(r"-?(?:[0-9]{1,3}|[1-9][0-9]{0,2}\.[0-9]{3})")
_DOTTED_DATE = re.compile(r"\d\d?\.\d\d?\.\d{2,4}\b")
_BANK = re.compile(r"(?i)\bbank|\biban\b|sort code|kontoauszug|\bcard\b|verwendungszweck")
_LEDGER = re.compile(
    r"(?i)ledger|journal|voucher|\b(?:vch|gl)\b|nominal|(?:gegen|sach)konto|trial balance"
)
_TRADE = re.compile(r"(?i)invoice|customer|supplier|vendor")
_ACCOUNT = re.compile(r"(?i)account|konto")
_BIRTH = re.compile(
    r"(?i)birth|\bborn\b|(?<![a-z])d\.?o\.?b(?![a-z])|\bgeb(?:\b|urt|o)|naiss|\bnée?\b|nacim"
    r"|\bb-?day|\bnac\b|föd[ed]"
    r"|nasci|urodz|naro[dz]|føds|syntym|doğum|рожд|生年|出生|생년"
)
_SUM_OF_MONEY = re.compile(
    r"(?i)amount|total|sum|revenue|sales|salary|betrag|umsatz|montant|importe?|monto|valor|bedrag"
)
_SCALED = re.compile(r"(?i)(?<![a-z])(?:k|m|mn|bn|mio|mrd|tsd)(?![a-z])|[mb]illion|thousand|000")
_BANKING = re.compile(
    r"(?i)salary|\batm\b|direct debit|standing order|card payment|\b(?:pos|neft|upi|sepa)\b|gehalt"
)
_YET_TO_COME = re.compile(r"(?i)matur|expir|\bdue\b|\bend|until|retire|renew|fällig|ablauf|venc")
# So many dates in one month, or on the first of a month, are no accident.
_DATES_THAT_TELL = 5
_DAYFIRST = Question("dayfirst")


class Remark(NamedTuple):
    """A note on one column, before the columns with the same one are named together."""

    kind: NoteKind
    text: str
    warns: bool = False


@dataclass(frozen=True)
class Conventions:
    options: Options
    separator: str | None = None
    # What the table's cells prove, where they agree.
    decimal: str | None = None
    dayfirst: bool | None = None
    # Dates are written as 15.03.2025, as they are where a point marks thousands.
    dotted_dates: bool = False
    # The table has a column of dates.
    dated: bool = False
    # Whose books these are. A credit is money in at a bank, and is negative in a ledger.
    # Where the table names neither, it is a list of dated "payments", or "unknown".
    books: Literal["bank", "payments", "ledger", "unknown"] = "unknown"
    # What the cells have said so far, for the other files of a set.
    signs: set[Sign] = field(default_factory=set)

    def habit(self, question: Question) -> Sign | None:
        return (self.options.habits or {}).get(question)

    @property
    def likely_decimal(self) -> str:
        return self.options.decimal or self.decimal or ("," if self.separator == ";" else ".")

    def has_plain_points(self, text: pa.Array, name: str = "") -> bool:
        """Whether a point in this column is surely a decimal point."""
        settled = self.options.decimal or self.decimal
        return self.likely_decimal == "." and bool(settled or not _may_be_thousands(text, name))

    def numbers(
        self, numerals: list[Numeral | None], name: str, remarks: list[Remark], *, forced: bool
    ) -> list[float | None] | None:
        present = [numeral for numeral in numerals if numeral]
        units = sorted({numeral.unit for numeral in present} - {""})
        if units == ["%"] and any(not numeral.unit and numeral.point for numeral in present):
            units.append("no unit")
        if len(units) > 1 and not forced:
            remarks.append(Remark("conversion", f"kept as text, as it mixes {listed(units)}"))
            return None
        decimal = self._decimal(present, name, remarks)
        if units == ["%"]:
            remarks.append(Remark("conversion", "percentages read as fractions, so 5% is 0.05"))
        elif units:
            remarks.append(Remark("conversion", f"read as numbers, without {listed(units)}"))
        signs = self._signs(present, remarks)
        return [n and n.value(decimal) * signs.get(n.side, 1) for n in numerals]

    def _signs(self, numerals: list[Numeral], remarks: list[Remark]) -> dict[str, int]:
        """The sign of the amounts with each mark, such as CR, and of those with none."""
        sides = {numeral.side for numeral in numerals if numeral.value(".")}
        credits, debits = sides & {"CR", "H"}, sides & {"DR", "S"}
        # Among plain amounts, a few credits are refunds or credit notes, except at a bank.
        refunds = not debits and "" in sides and self.books == "payments"
        in_ledger = self.books in ("ledger", "unknown")
        if (credits and refunds) or (in_ledger and (credits or "" not in sides)):
            negative = credits
        else:
            negative = debits or (sides - credits if credits else set())
        if credits or negative:
            marks = " or ".join(sorted(negative if negative - {""} else credits))
            read_as = "negative" if negative - {""} else "positive, and any others as negative"
            guessed = bool(credits) and (refunds or (self.books == "unknown" and len(sides) > 1))
            text = f"amounts marked {marks} read as {read_as} (see dtype=)"
            remarks.append(Remark("ambiguous", text, warns=guessed))
        return dict.fromkeys(negative, -1)

    def _decimal(self, numerals: list[Numeral], name: str, remarks: list[Remark]) -> str:
        marks = {numeral.mark for numeral in numerals} - {None}
        proven = next(iter(marks)) if len(marks) == 1 else None
        unsure = next((numeral for numeral in numerals if numeral.ambiguous), None)
        if given := self.options.decimal:
            if unsure and proven not in (None, given):
                remarks.append(_contradicted("numbers", f'decimal="{given}"'))
            return given
        decimal = proven or self.likely_decimal
        if unsure and not proven:
            unsure = unsure._replace(unit=unsure.unit or currency_named(name))
            guess, sure = self._guess_decimal(unsure, numerals, name)
            if marks or not self.decimal or (sure and guess != decimal and unsure.is_money):
                sure = sure and not marks and not self.decimal
                decimal, other = guess, "," if guess == "." else "."
                text = (
                    f"a number read as {unsure.value(decimal):.12g} could also be "
                    f'{unsure.value(other):.12g}; if so, set decimal="{other}"'
                )
                if not sure or (
                    unsure.value(decimal) % 1 == 0 and (guess == "," or not unsure.unit)
                ):
                    remarks.append(Remark("ambiguous", text, warns=not sure))
                # A fraction is only what is taken where nothing tells.
                if abs(unsure.value(decimal)) > abs(unsure.value(other)):
                    weight = Weight.LIKELY if sure else Weight.HINT
                    self.signs.add(Sign(Question("decimal", self.separator), weight, decimal))
                return decimal
        if len(marks) > 1:
            remarks.append(Remark("ambiguous", "has both decimal points and decimal commas"))
        elif decimal == "," and (proven or unsure):
            remarks.append(Remark("conversion", "read with a decimal comma (see decimal=)"))
        return decimal

    def _guess_decimal(
        self, unsure: Numeral, numerals: list[Numeral], name: str
    ) -> tuple[str, bool]:
        """The decimal mark where 1.250 or 1,250 is all there is, and whether that is safe."""
        has_point = abs(unsure.value(".")) < abs(unsure.value(","))
        as_thousands, as_fraction = (",", ".") if has_point else (".", ",")
        continental = self.likely_decimal == "," or self.dotted_dates
        # Whoever writes 1.250 for one and a quarter writes 980.000 for 980.
        beside_whole = any(not n.ambiguous and not n.mark and n.point for n in numerals)
        if unsure.is_money and beside_whole and not _SCALED.search(name):
            return as_thousands, True
        if not has_point:
            if unsure.unit in ("$", "£", "¥"):
                return ".", True
            return self.likely_decimal, not continental
        sizes = [abs(numeral.value(",")) for numeral in numerals]
        if unsure.is_money:
            # Only a price for a unit, such as fuel's, has three decimals.
            rounded = all(size % 10 == 0 for size in sizes)
            is_price = not rounded and max(sizes) < 10_000 and not _SUM_OF_MONEY.search(name)
            local = continental or unsure.unit not in ("$", "£")
            guess = as_thousands if rounded or continental or (local and not is_price) else "."
            return guess, continental and not is_price
        trailing_zero = any(n.ambiguous and n.value(",") % 10 == 0 for n in numerals)
        if any(not n.ambiguous and not n.mark and abs(n.value(".")) >= 10 for n in numerals):
            sure = continental and trailing_zero
            return as_thousands if continental or trailing_zero else as_fraction, sure
        return as_fraction, self.separator != ";"

    def dates(
        self, stamps: list[Stamp | None], text: pa.Array, name: str, remarks: list[Remark]
    ) -> list[datetime | None] | None:
        present = [stamp for stamp in stamps if stamp]
        proofs = {stamp.proves_dayfirst for stamp in present} - {None}
        unsure = [stamp for stamp in present if stamp.ambiguous]
        dayfirst = self.options.dayfirst
        if dayfirst is not None and unsure and proofs == {not dayfirst}:
            remarks.append(_contradicted("dates", f"dayfirst={dayfirst}"))
        if dayfirst is None and len(proofs) > 1:
            mixed = "kept as text, as some dates are day-first and some month-first (see dayfirst=)"
            remarks.append(Remark("ambiguous", mixed, warns=True))
            return None
        if dayfirst is None and proofs:
            dayfirst = proofs.pop()
            # Dotted dates have the day first everywhere, and say nothing of others.
            if not _are_dotted(text):
                self.signs.add(Sign(_DAYFIRST, Weight.PROOF, dayfirst))
        dayfirst = self.dayfirst if dayfirst is None else dayfirst
        if dayfirst is None and unsure:
            dayfirst = self._guess_dayfirst(unsure, text, remarks)
        if _may_be_year_first(present, text):
            doubt = "two-digit years read as coming last; if they come first, use dtype=str"
            remarks.append(Remark("ambiguous", doubt, warns=True))
        if not unsure and (count := _half_converted(present, text)):
            doubt = (
                f"Excel has probably swapped the day and the month of {counted(count, 'date')}, "
                "since the dates that it could not swap are still text (see dtype=)"
            )
            remarks.append(Remark("ambiguous", doubt, warns=True))
        if offsets := {stamp.offset for stamp in present} - {None, 0}:
            kept = "local times kept, without their offset" + "s" * (len(offsets) > 1)
            remarks.append(Remark("conversion", f"{kept} from UTC (see dtype=)"))
        if dayfirst:
            dates = [stamp and (stamp.day_first or stamp.month_first) for stamp in stamps]
        else:
            dates = [stamp and (stamp.month_first or stamp.day_first) for stamp in stamps]
        return _in_their_century(dates, text, name, remarks)

    def _guess_dayfirst(self, stamps: list[Stamp], text: pa.Array, remarks: list[Remark]) -> bool:
        dayfirst, weight = _likely_order(stamps)
        sure, reason = weight is Weight.LIKELY, ""
        if _are_dotted(text):
            dayfirst = sure = True
        elif habit := self.habit(_DAYFIRST):
            sure = habit.weight >= Weight.LIKELY and not (sure and dayfirst != habit.answer)
            dayfirst, reason = bool(habit.answer), ", like other files with these columns"
        elif self.likely_decimal == ",":
            dayfirst = sure = True
            self.signs.add(Sign(_DAYFIRST))
        else:
            self.signs.add(Sign(_DAYFIRST, weight, dayfirst))
        guess = (
            "every date could be day-first or month-first; read as "
            f"{'day' if dayfirst else 'month'}-first{reason} (dayfirst={not dayfirst} swaps them)"
        )
        remarks.append(Remark("conversion" if sure and reason else "ambiguous", guess, not sure))
        return dayfirst


def _contradicted(what: str, argument: str) -> Remark:
    text = f"some {what} do not fit {argument}, so those that were read by it may be wrong"
    return Remark("ambiguous", text, warns=True)


def _are_dotted(text: pa.Array) -> bool:
    return bool(pc.match_substring_regex(text[:1000], r"^\d+\.").true_count)


def _likely_order(stamps: list[Stamp]) -> tuple[bool, Weight]:
    """Whether the day comes first.

    One month's records are likelier than the same day of many months, unless that is the 1st.
    """
    dates = [stamp.day_first for stamp in stamps if stamp.day_first]
    firsts, seconds = {date.day for date in dates}, {date.month for date in dates}
    if (len(firsts) == 1) == (len(seconds) == 1):
        return False, Weight.NONE
    same, others = sorted((firsts, seconds), key=len)
    sure = len(others) >= _DATES_THAT_TELL and (same != {1} or len(others) == 11)
    return (same is seconds) == (same != {1}), Weight.LIKELY if sure else Weight.HINT


def _in_their_century(
    dates: list[datetime | None], text: pa.Array, name: str, remarks: list[Remark]
) -> list[datetime | None]:
    """Two-digit years are first read as 1950 to 2049, which suits neither births nor bonds."""
    now = datetime.now()
    years = {date.year for date in dates if date}
    if not years or (min(years) >= 1980 and max(years) < now.year):
        return dates
    words = name.replace("_", " ")
    if _BIRTH.search(words):
        first, last, shift = now, datetime(2050, 1, 1), -100
    elif _YET_TO_COME.search(words) and max(years) >= now.year:
        first, last, shift = datetime(1950, 1, 1), datetime(1980, 1, 1), 100
    elif min(years) < 2000 or min(years) > now.year + 10:
        first, last, shift = datetime(now.year + 5, 1, 1), datetime(2050, 1, 1), -100
    else:
        return dates
    moved = {date for date in dates if date and first < date < last}
    if not moved:
        return dates
    short = pc.invert(pc.match_substring_regex(pc.unique(text), r"(^|[^-+:.0-9]|[0-9][-.])\d{4}"))
    if not short.true_count or short.false_count > short.true_count:
        return dates
    year = min(moved).year
    named = bool(_BIRTH.search(words)) or shift > 0
    other = year + shift
    # With no name to go by, it is the century that lies nearer to the other dates.
    rest = years - {date.year for date in moved}
    if not named and rest and (year - max(rest)) * 1.5 < min(rest) - (max(moved).year + shift):
        year, other, shift = other, year, 0
    guess = f"the two-digit year {year % 100} read as {other}, not {year} (see dtype=)"
    remarks.append(Remark("conversion" if named else "ambiguous", guess, warns=not named))
    return [d.replace(year=d.year + shift) if d and d in moved else d for d in dates]


def _half_converted(stamps: list[Stamp], text: pa.Array) -> int:
    """How many dates Excel made of text in the other order, which it can only up to the 12th."""
    if all(stamp.proves_dayfirst is None for stamp in stamps):
        return 0
    converted = [s.day_first for s in stamps if s.day_first and s.proves_dayfirst is None]
    if any(date.day > 12 for date in converted) or all(d.day == d.month for d in converted):
        return 0
    return int(pc.match_substring_regex(text, r"^\d{4}-\d\d-\d\d").true_count)


def _may_be_year_first(stamps: list[Stamp], text: pa.Array) -> bool:
    """Whether the year may come first: 25/01/13 and 25/02/15 are seldom both a 25th."""
    dates = [stamp.day_first for stamp in stamps if stamp.day_first]
    days, years = {date.day for date in dates}, {date.year for date in dates}
    if len(years) < len(days) + 2 or len(days) > 5 or days & {1, 30, 31}:
        return False
    return not pc.match_substring_regex(text, r"^\d\d[-/.]\d\d[-/.]\d\d( |$)").false_count


def _kinds_unless_words(cells: set[str]) -> dict[str, Kind]:
    """The cells' kinds, or none if over a quarter are words and so prove no convention."""
    kinds, words = {}, 0
    for cell in cells:
        if not cell.isdigit():
            kinds[cell] = kind = kind_of(cell)
            words += kind is Kind.TEXT
            if words * 4 > len(cells):
                return {}
    return kinds


def conventions_of(
    body: Block, options: Options, names: Sequence[str] = (), titles: Sequence[str] = ()
) -> Conventions:
    height = len(body.rows)
    wanted = max(600 // max(len(body.columns), 1), 1)
    sample = body.only(np.arange(0, height, height // wanted + 1))
    marks, orders = set[str | None](), set[bool | None]()
    dotted = many_accounts = unsure = banking = False
    for index, column in enumerate(zip(*sample.text(slice(None)), strict=True)):
        stored = sample.stored(index)
        cells = set(column if stored is None else compress(column, ~stored)) - {""}
        many_accounts |= bool(names and _ACCOUNT.search(names[index])) and len(cells) > 1
        if body.sheet.printed and _prints_thousands(cells):
            marks.add(",")
        banking = banking or bool(_BANKING.search(" ".join(cells)[:2000]))
        for cell, kind in _kinds_unless_words(cells).items():
            if kind is Kind.NUMBER and (numeral := parse_numeral(cell)):
                marks.add(numeral.mark)
                unsure |= numeral.ambiguous
            elif kind is Kind.DATE and (stamp := parse_date(cell)):
                orders.add(stamp.proves_dayfirst)
                dotted |= bool(_DOTTED_DATE.match(cell))
    words = " ".join([*titles, *names[:100]]).replace("_", " ")
    dated = bool(orders)
    is_ledger = many_accounts or _LEDGER.search(words) or (_TRADE.search(words) and not banking)
    is_bank = bool(_BANK.search(f"{body.sheet.letterhead} {words}"))
    is_bank = is_bank or (banking and not is_ledger and (dated or "date" in words.lower()))
    marks.discard(None)
    orders.discard(None)
    question = Question("decimal", body.sheet.separator)
    signs = {Sign(question, Weight.PROOF, mark) for mark in marks}
    if unsure and not marks and not options.decimal:
        signs.add(Sign(question))
        if habit := (options.habits or {}).get(question):
            marks.add(str(habit.answer))
    return Conventions(
        options,
        body.sheet.separator,
        marks.pop() if len(marks) == 1 else None,
        orders.pop() if len(orders) == 1 else None,
        dotted,
        dated,
        "bank" if is_bank else "ledger" if is_ledger else "payments" if dated else "unknown",
        signs,
    )


def _prints_thousands(cells: set[str]) -> bool:
    """In print, a column has one number of decimals, so 732 beside 3.597 makes that thousands."""
    numbers = [cell for cell in cells if kind_of(cell) is Kind.NUMBER]
    return (
        all(map(_THOUSANDS.fullmatch, numbers))
        and any("." in cell for cell in numbers)
        and any(cell.isdigit() and len(cell) > 1 for cell in numbers)
    )


def _may_be_thousands(text: pa.Array, name: str) -> bool:
    """Whether the point may set off thousands: whoever writes 1.200 for 1.2 writes 980.000."""
    cells = text[:200].drop_null().to_pylist()
    if not any("." in cell for cell in cells) or not all(map(_THOUSANDS.fullmatch, cells)):
        return False
    is_money = currency_named(name) and _SUM_OF_MONEY.search(name) and not _SCALED.search(name)
    return bool(is_money) or any("." not in cell and len(cell.lstrip("-")) > 1 for cell in cells)


def may_be_shortened(text: pa.Array, numbers: NDArray[np.float64]) -> bool:
    """Whether Excel may have cut long numbers, such as barcodes, to the six digits it shows."""
    large = numbers >= 1e11
    if not large.any():
        return False
    short = pc.match_substring_regex(text.filter(large), r"^[1-9][.,][0-9]{3,5}E\+[12][0-9]$")
    return bool(short.true_count)
