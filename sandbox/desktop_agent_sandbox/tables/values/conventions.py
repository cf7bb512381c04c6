"""Settling 1.234 and 01/02/2025: by the column, then by the table, and else by a noted guess."""

import re
from dataclasses import dataclass
from datetime import datetime
from itertools import compress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from desktop_agent_sandbox.protocol.tables import NoteKind
from desktop_agent_sandbox.tables.errors import listed
from desktop_agent_sandbox.tables.options import Options
from desktop_agent_sandbox.tables.sheet import Block
from desktop_agent_sandbox.tables.values.cells import Kind, kind_of
from desktop_agent_sandbox.tables.values.dates import Stamp, parse_date
from desktop_agent_sandbox.tables.values.numerals import Numeral, parse_numeral

_MONTH_NAME = re.compile(r"(?i)p[eé]r[ií]od|month|monat|mois|\bmes\b|maand")
_MONTH = r"^(19|20)[0-9]{2}\.(0[1-9]|1[0-2])$|^(0?[1-9]|1[0-2])\.(19|20)[0-9]{2}$"
_THOUSANDS = re.compile(r"-?(?:[0-9]{1,3}|[1-9][0-9]{0,2}\.[0-9]{3})")


class Remark(NamedTuple):
    """A note on one column, before the columns with the same one are named together."""

    kind: NoteKind
    text: str


@dataclass(frozen=True)
class Conventions:
    options: Options
    separator: str | None = None
    # What the table's cells prove, where they agree.
    decimal: str | None = None
    dayfirst: bool | None = None

    @property
    def likely_decimal(self) -> str:
        return self.options.decimal or self.decimal or ("," if self.separator == ";" else ".")

    def numbers(
        self, numerals: list[Numeral | None], text: pa.Array, remarks: list[Remark], *, forced: bool
    ) -> list[float | None] | None:
        present = [numeral for numeral in numerals if numeral]
        units = sorted({numeral.unit for numeral in present} - {""})
        if units == ["%"] and any(not numeral.unit and numeral.point for numeral in present):
            units.append("no unit")
        if len(units) > 1 and not forced:
            remarks.append(Remark("conversion", f"kept as text, as it mixes {listed(units)}"))
            return None
        decimal = self._decimal(present, text, remarks)
        if units == ["%"]:
            remarks.append(Remark("conversion", "percentages read as fractions, so 5% is 0.05"))
        elif units:
            remarks.append(Remark("conversion", f"read as numbers, without {listed(units)}"))
        sides = {numeral.side for numeral in present} - {""}
        negative = min(sides, default=None)
        if negative:
            remarks.append(Remark("ambiguous", f"amounts marked {negative} read as negative"))
        return [n and n.value(decimal) * (-1 if n.side == negative else 1) for n in numerals]

    def _decimal(self, numerals: list[Numeral], written: pa.Array, remarks: list[Remark]) -> str:
        if self.options.decimal:
            return self.options.decimal
        marks = {numeral.mark for numeral in numerals} - {None}
        proven = next(iter(marks)) if len(marks) == 1 else None
        decimal = proven or self.likely_decimal
        unsure = next((numeral for numeral in numerals if numeral.ambiguous), None)
        if unsure and not proven and (len(marks) > 1 or not self.decimal):
            assert unsure.point is not None
            assert unsure.comma is not None
            has_point = abs(unsure.point) < abs(unsure.comma)
            decimal = "." if has_point and not may_be_thousands(written) else decimal
            other = "," if decimal == "." else "."
            if unsure.unit in ("$", "£", "¥") and not has_point:
                return "."
            if not has_point or self.separator == ";" or marks:
                text = (
                    f"a number read as {unsure.value(decimal):.12g} could also be "
                    f'{unsure.value(other):.12g}; if so, set decimal="{other}"'
                )
                remarks.append(Remark("ambiguous", text))
        elif len(marks) > 1:
            remarks.append(Remark("ambiguous", "has both decimal points and decimal commas"))
        elif decimal == "," and (proven or unsure):
            remarks.append(Remark("conversion", "read with a decimal comma (see decimal=)"))
        return decimal

    def dates(
        self, stamps: list[Stamp | None], text: pa.Array, remarks: list[Remark]
    ) -> list[datetime | None] | None:
        present = [stamp for stamp in stamps if stamp]
        proofs = {stamp.proves_dayfirst for stamp in present} - {None}
        unsure = [stamp for stamp in present if stamp.ambiguous]
        dayfirst = self.options.dayfirst
        if dayfirst is None and len(proofs) > 1:
            mixed = "kept as text, as some dates are day-first and some month-first (see dayfirst=)"
            remarks.append(Remark("ambiguous", mixed))
            return None
        if dayfirst is None:
            dayfirst = proofs.pop() if proofs else self.dayfirst
        if dayfirst is None and unsure:
            dayfirst = self._guess_dayfirst(unsure, text)
            remarks.append(
                Remark(
                    "ambiguous",
                    "every date could be day-first or month-first; read as "
                    f"{'day' if dayfirst else 'month'}-first (dayfirst={not dayfirst} swaps them)",
                )
            )
        if _may_be_year_first(present, text):
            doubt = "two-digit years read as coming last; if they come first, use dtype=str"
            remarks.append(Remark("ambiguous", doubt))
        if any(stamp.shifted for stamp in present):
            remarks.append(Remark("conversion", "times converted to UTC (dtype=str keeps them)"))
        if dayfirst:
            return [stamp and (stamp.day_first or stamp.month_first) for stamp in stamps]
        return [stamp and (stamp.month_first or stamp.day_first) for stamp in stamps]

    def _guess_dayfirst(self, stamps: list[Stamp], text: pa.Array) -> bool:
        if self.likely_decimal == "," or pc.match_substring_regex(text, r"^\d+\.").true_count:
            return True
        # One month's records are likelier than the same day of many months, unless that is the 1st.
        dates = [stamp.day_first for stamp in stamps if stamp.day_first]
        firsts, seconds = {date.day for date in dates}, {date.month for date in dates}
        if len(seconds) == 1 < len(firsts):
            return seconds != {1}
        return firsts == {1} and len(seconds) > 1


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


def conventions_of(body: Block, options: Options) -> Conventions:
    height = len(body.rows)
    wanted = max(600 // max(len(body.columns), 1), 1)
    sample = body.only(np.arange(0, height, height // wanted + 1))
    marks, orders = set(), set()
    for index, column in enumerate(zip(*sample.text(slice(None)), strict=True)):
        stored = sample.stored(index)
        cells = set(column if stored is None else compress(column, ~stored)) - {""}
        for cell, kind in _kinds_unless_words(cells).items():
            if kind is Kind.NUMBER and (numeral := parse_numeral(cell)):
                marks.add(numeral.mark)
            elif kind is Kind.DATE and (stamp := parse_date(cell)):
                orders.add(stamp.proves_dayfirst)
    marks.discard(None)
    orders.discard(None)
    return Conventions(
        options,
        body.sheet.separator,
        marks.pop() if len(marks) == 1 else None,
        orders.pop() if len(orders) == 1 else None,
    )


def are_months(name: str, text: pa.Array) -> bool:
    """Whether the cells are months such as 2025.10, which would turn into 2025.1."""
    if not _MONTH_NAME.search(name):
        return False
    months = pc.match_substring_regex(text, _MONTH)
    return bool(months.true_count and not months.false_count)


def may_be_thousands(text: pa.Array) -> bool:
    """Whether the mark may set off thousands: whoever writes 1.200 for 1.2 writes 980.000."""
    cells = text[:200].drop_null().to_pylist()
    return (
        all(map(_THOUSANDS.fullmatch, cells))
        and any("." not in cell and cell != "0" for cell in cells)
        and any("." in cell and cell.endswith("0") for cell in cells)
    )


def may_be_shortened(text: pa.Array, numbers: NDArray[np.float64]) -> bool:
    """Whether Excel may have cut long numbers, such as barcodes, to the six digits it shows."""
    large = numbers >= 1e11
    if not large.any():
        return False
    short = pc.match_substring_regex(text.filter(large), r"^[1-9][.,][0-9]{3,5}E\+[12][0-9]$")
    return bool(short.true_count)
