"""Turning a column of text into numbers, dates or truth values, where that loses nothing."""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from desktop_agent_sandbox.protocol.tables import NoteKind
from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_sandbox.tables.errors import listed
from desktop_agent_sandbox.tables.habits import Question, Sign, Weight
from desktop_agent_sandbox.tables.options import Wanted
from desktop_agent_sandbox.tables.strings import (
    Mask,
    as_mask,
    blanked,
    cells_among,
    evenly_spelled,
    strings,
)
from desktop_agent_sandbox.tables.values.cells import ALWAYS_MISSING, MISSING, OFTEN_MISSING, TRUTHS
from desktop_agent_sandbox.tables.values.codes import CODE_NAME, are_codes, padded_width
from desktop_agent_sandbox.tables.values.conventions import (
    Conventions,
    Remark,
    may_be_shortened,
)
from desktop_agent_sandbox.tables.values.dates import Stamp, date_from_number, parse_date
from desktop_agent_sandbox.tables.values.marks import is_marked, parse_marked
from desktop_agent_sandbox.tables.values.numerals import Numeral

T = TypeVar("T")
# Not a Series, which costs more to make and to join than a short column does to convert.
Values: TypeAlias = NDArray[Any] | pd.api.extensions.ExtensionArray

_DATE_NAME = re.compile(r"(?i)(?:^|[\W_])(?:date|datum|fecha|dob)$|^date[ _]of[ _]|日付|日期")
# "Sales to date" holds amounts, and "Valid to date" holds dates.
_UP_TO_A_DATE = re.compile(
    r"(?i)^(?!valid|effective|period).+[\W_]"
    r"(?:to|till|by|per|on|at|la|zum|bis|pro|por|ytd|as of|since|until)(?:[\W_]+\w+){1,2}$"
)
_DITTO = {'"', "''", "〃", "„", "”", "ditto", "Ditto", "同上"}
# Programs write these for a missing number, so blanking them is no guess.
_ROUTINE_MISSING = {"NA", "NaN", "nan", "NULL", "null", "<NA>", "NaT", "\\N"}
# Not 007, which is a code, nor 1.000, which may be a thousand.
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]{1,2}|\.[0-9]{4,})?")
_SAMPLE = 20
_TRIAL_ROWS = (4, 2000)


@dataclass
class Converter:
    """The converter of one column. What it guessed is in `remarks` afterwards."""

    name: str
    conventions: Conventions
    wanted: Wanted | None
    remarks: list[Remark]
    # It is the table's first column.
    leads: bool = False

    @property
    def _named_as_date(self) -> bool:
        return bool(_DATE_NAME.search(self.name)) and not _UP_TO_A_DATE.search(self.name)

    @property
    def _codes(self) -> Question:
        return Question("codes", self.name.casefold())

    def convert(self, text: pa.Array, stored: Mask | None) -> Values:
        blanks = self.conventions.options.blanks_of(self.name)
        text = with_blanks(text, blanks)
        if self.wanted == "text" or (not len(text) and not self.wanted):
            return _for_pandas(text)
        if text.null_count == len(text):
            kind = pa.timestamp("us") if self.wanted == "date" else pa.float64()
            return _for_pandas(pa.nulls(len(text), kind))
        if not self.wanted and (habit := self.conventions.habit(self._codes)):
            return _for_pandas(self._as_codes(text, int(habit.answer or 0)))
        values = self._typed(text, stored)
        if values is None:
            return _for_pandas(self._words(text))
        if values.type == pa.int64() and not self.wanted:
            self.conventions.signs.add(Sign(self._codes))
        converted = _for_pandas(with_blanks(values, blanks))
        if stored is None and values.type == pa.float64():
            self._note_doubts(text, np.asarray(converted))
        return converted

    def _as_codes(self, text: pa.Array, width: int) -> pa.Array:
        """Excel drops the leading zeros of a file that it opens and saves."""
        codes = pc.if_else(pc.ascii_is_decimal(text), pc.ascii_lpad(text, width, "0"), text)
        restored = "" if codes.equals(text) else ", and their leading zeros put back"
        remark = f"read as codes, like other files with these columns{restored} (see dtype=)"
        self._remark("conversion", remark)
        return codes

    def _note_doubts(self, text: pa.Array, numbers: NDArray[np.float64]) -> None:
        if may_be_shortened(text, numbers):
            doubt = (
                "has numbers that Excel shortened, as in 1.23457E+12; their last digits are lost"
            )
            self._remark("ambiguous", doubt, warns=True)

    def _typed(self, text: pa.Array, stored: Mask | None) -> pa.Array | None:
        if self.wanted:
            return self._dates(text) if self.wanted == "date" else self._numbers(text, stored)
        if not self._named_as_date:
            plain = _cast(text, *self._plain_types(text, stored))
            if plain is not None:
                return None if self._is_identifier(text, stored) else plain
        if not (sample := _sample(text)):
            return None
        if all(cell in TRUTHS for cell in sample):
            parsed = self._parse(text, TRUTHS.get, "true or false")
            return parsed and pa.array(parsed[0], pa.bool_()).take(parsed[1])
        if self._named_as_date and all(map(self._parse_date, sample)):
            return self._dates(text)
        if _mostly(sample, parse_date):
            is_code = CODE_NAME.search(self.name) and len(sample[0]) <= 8
            return None if is_code else self._dates(text)
        # Where every cell has a mark, as 4* and 5* have, the mark is no footnote.
        are_numbers = _mostly(sample, _parse_number) and not all(map(is_marked, sample))
        if are_numbers and not self._is_identifier(text, stored):
            return self._numbers(text, stored)
        return None

    def _is_identifier(self, text: pa.Array, stored: Mask | None) -> bool:
        found = are_codes(self.name, text, stored, leads=self.leads)
        if found and (width := padded_width(text)) is not None:
            self.conventions.signs.add(Sign(self._codes, Weight.PROOF, width))
        return found

    def _plain_types(self, text: pa.Array, stored: Mask | None) -> list[pa.DataType]:
        """The types to try on cells as they stand. Not floats, if 1.234 may mean thousands."""
        all_stored = stored is not None and stored.sum() == len(text) - text.null_count
        if all_stored or self.conventions.has_plain_points(text, self.name):
            return [pa.int64(), pa.float64()]
        return [pa.int64()]

    def _numbers(self, text: pa.Array, stored: Mask | None) -> pa.Array | None:
        kinds = self._plain_types(text, stored)
        if (plain := self._cast_plain(text, kinds)) is not None:
            return plain
        written = text if stored is None else blanked(text, pa.array(stored))
        parsed = self._parse(written, _parse_number, "a number")
        if parsed is None:
            return None
        numerals, indices = parsed
        values = self.conventions.numbers(
            numerals, self.name, self.remarks, forced=bool(self.wanted)
        )
        if values is None:
            return None
        odd = pc.unique(written.filter(pc.match_substring_regex(written, r"[*)/\]†‡⁾\p{No}]$")))
        if marked := list(filter(is_marked, odd.to_pylist())):
            self._remark("conversion", f"footnote marks left out of {listed(marked)} (see dtype=)")
        numbers = pa.array(values, pa.float64()).take(indices)
        if stored is not None:
            numbers = pc.coalesce(numbers, blanked(text, pa.array(~stored)).cast(pa.float64()))
        # 3.0 stays a float, as in pandas; 1,200 is as whole as 1200.
        has_decimals = pc.match_substring_regex(written, r"[.,]([0-9]{0,2}|[0-9]{4,})([^0-9]|$)")
        whole = None if has_decimals.true_count else _cast(numbers, pa.int64())
        return numbers if whole is None else whole

    def _cast_plain(self, text: pa.Array, kinds: list[pa.DataType]) -> pa.Array | None:
        """Arrow's own conversion, which is fast but knows only the spellings that programs use."""
        if (values := _cast(text, *kinds)) is not None:
            return values
        missing = pc.is_in(text, strings(MISSING))
        if not missing.true_count or (values := _cast(blanked(text, missing), *kinds)) is None:
            return None
        self._note_blanks(text, set(pc.unique(text.filter(missing)).to_pylist()) - _ROUTINE_MISSING)
        return values

    def _parse_date(self, cell: str) -> Stamp | None:
        # In a column of dates, 1.2.45 is no version.
        padded = re.sub(r"\b(\d\.)", r"0\1", cell)
        return parse_date(cell) or date_from_number(cell) or parse_date(padded)

    def _dates(self, text: pa.Array) -> pa.Array | None:
        if (iso := self._cast_plain(text, [pa.timestamp("us")])) is not None:
            return iso
        if not pc.ends_with(text, "Z").false_count:
            utc = _cast(text, pa.timestamp("us", "UTC"))
            if utc is not None:
                return utc.cast(pa.timestamp("us"))
        lenient = self.wanted == "date" or self._named_as_date
        parsed = self._parse(text, self._parse_date if lenient else parse_date, "a date")
        if parsed is None:
            return None
        stamps, indices = parsed
        values = self.conventions.dates(stamps, text, self.name, self.remarks)
        if values is None:
            return None
        if lenient and pc.match_substring_regex(text, r"^[0-9]+(\.[0-9]+)?$").true_count:
            self._remark("conversion", "numbers read as dates (dtype=str keeps them)")
        return pa.array(values, pa.timestamp("us")).take(indices)

    def _parse(
        self, text: pa.Array, parse: Callable[[str], T | None], what: str
    ) -> tuple[list[T | None], pa.Array] | None:
        """Each distinct cell parsed, and each row's place among them. None if some are words."""
        if not self.wanted and sum(not parse(cell) for cell in _sample(text)) > _SAMPLE / 4:
            return None
        coded = text.dictionary_encode()
        cells = coded.dictionary.to_pylist()
        values = [None if cell in MISSING else parse(cell) for cell in cells]
        failed = [cell for cell, value in zip(cells, values, strict=True) if value is None]
        words = [cell for cell in failed if cell not in MISSING]
        if words and not self.wanted:
            kind = what.removeprefix("a ")
            fix = f'; dtype={{"{self.name}": "{kind}"}} blanks such cells' * (kind != what)
            if _count(text, words) <= max(len(text) / 10, 1):
                self._remark("conversion", f"kept as text, as {listed(words)} is not {what}{fix}")
            return None
        self._note_blanks(text, set(failed) - _ROUTINE_MISSING)
        return values, coded.indices

    def _words(self, text: pa.Array) -> pa.Array:
        if (even := evenly_spelled(text)) is not text:
            self._remark("conversion", "no-break spaces or split accents made plain (see dtype=)")
            text = even
        found = sorted(cells_among(text, ALWAYS_MISSING | OFTEN_MISSING | _DITTO))
        if not found:
            return text
        if _DITTO.intersection(found) and text[0].as_py() not in _DITTO:
            self._remark("conversion", "ditto marks read as the text above them (see dtype=)")
            own = ~as_mask(pc.is_in(text, strings(_DITTO)))
            text = text.take(np.maximum.accumulate(np.arange(len(text)) * own))
        sample = _sample(text)
        if blanks := ALWAYS_MISSING.intersection(found):
            self._note_blanks(text, blanks)
            text = blanked(text, pc.is_in(text, strings(blanks)))
        among_codes = bool(sample) and all(cell.isupper() and len(cell) <= 5 for cell in sample)
        kept = [c for c in found if c in OFTEN_MISSING and not (c == "NA" and among_codes)]
        if kept:
            self._remark("conversion", f"{listed(kept)} kept as text, not blank (see na_values=)")
        return text

    def _note_blanks(self, text: pa.Array, cells: Collection[str]) -> None:
        if cells:
            # A count for each column would split one note into many, so only a forced one has it.
            where = f" in {counted(_count(text, cells), 'cell')}" if self.wanted else ""
            self._remark("conversion", f"{listed(sorted(cells))} read as blank{where} (see dtype=)")

    def _remark(self, kind: NoteKind, text: str, *, warns: bool = False) -> None:
        self.remarks.append(Remark(kind, text, warns))


def with_blanks(column: pa.Array, markers: Collection[str]) -> pa.Array:
    """The column with what `na_values` names left blank. Among numbers, -999 is also -999.00."""
    if not markers:
        return column
    kind = column.type
    if kind in (pa.string(), pa.large_string()):
        return blanked(column, pc.is_in(column, strings(markers).cast(kind)))
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        numbers = pa.array(map(float, filter(_PLAIN_NUMBER.fullmatch, markers)), pa.float64())
        return blanked(column, pc.is_in(column.cast(pa.float64(), safe=False), numbers))
    return column


def _parse_number(cell: str) -> Numeral | None:
    if cell.lower().lstrip("+-") in ("inf", "infinity") and cell[1] not in "+-":
        return Numeral(float(cell), float(cell))
    return parse_marked(cell)


def _sample(text: pa.Array) -> list[str]:
    """Some cells from all over the column, none of them a mark for a missing value."""
    present = text.drop_null()
    for cells in (present[:: len(present) // _SAMPLE + 1], present):
        if sample := [cell for cell in pc.unique(cells).to_pylist() if cell not in MISSING]:
            return sample[:_SAMPLE]
    return []


def _mostly(sample: list[str], parse: Callable[[str], object]) -> bool:
    return sum(bool(parse(cell)) for cell in sample) * 2 > len(sample)


def _count(text: pa.Array, cells: Collection[str]) -> int:
    return int(pc.is_in(text, strings(cells)).true_count)


def _cast(values: pa.Array, *kinds: pa.DataType) -> pa.Array | None:
    """The column as the first of these types that fits."""
    for kind in kinds:
        with suppress(pa.ArrowInvalid):
            # Each cell that fails is slow, and the first rows usually tell.
            for rows in _TRIAL_ROWS:
                if len(values) > rows * 8:
                    values[:rows].cast(kind)
            return values.cast(kind)
    return None


def _for_pandas(values: pa.Array) -> Values:
    if values.type == pa.large_string():
        return pd.array(values, dtype="str")
    array: Values = values.to_numpy(zero_copy_only=False, writable=True)
    return array
