"""What a single cell looks like, which is how titles, headers and data are told apart."""

import re
from enum import Enum, auto
from functools import lru_cache

from desktop_agent_sandbox.tables.values.dates import is_clock, parse_date
from desktop_agent_sandbox.tables.values.numerals import parse_numeral

# Never a real value, in any column.
ALWAYS_MISSING = frozenset(
    {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#NV", "#WERT!"}
    | {"NaN", "NULL", "\\N", "<NA>", "NaT"}
)
# Missing among numbers and dates. Among words they may be meant: NA is also Namibia.
OFTEN_MISSING = frozenset({"NA", "N/A", "n/a", "None", "null", "nan"})
MISSING = (
    ALWAYS_MISSING
    | OFTEN_MISSING
    | {"na", "N/a", "n.a.", "N.A.", "n.a", "n/d", "k.A.", "none", "Null", "NAN", "missing"}
    | {"-", "--", "---", "–", "—", "−", ".", "..", "...", "…", "?", ":", "0000-00-00"}
)
TRUTHS = {
    spelling: value
    for word, value in (("true", True), ("false", False))
    for spelling in (word, word.title(), word.upper())
} | {"WAHR": True, "FALSCH": False, "VRAI": True, "FAUX": False}

_PLAIN_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_YEAR = re.compile(r"(19|20)\d\d")


class Kind(Enum):
    BLANK = auto()
    TEXT = auto()
    NUMBER = auto()
    DATE = auto()
    # A time of day or a truth value.
    OTHER = auto()

    @property
    def is_value(self) -> bool:
        return self not in (Kind.BLANK, Kind.TEXT)


@lru_cache(maxsize=16384)
def kind_of(text: str) -> Kind:
    if not text or text in MISSING:
        return Kind.BLANK
    if _PLAIN_NUMBER.fullmatch(text) or parse_numeral(text):
        return Kind.NUMBER
    if parse_date(text):
        return Kind.DATE
    return Kind.OTHER if text in TRUTHS or is_clock(text) else Kind.TEXT


def has_values(row: list[str]) -> bool:
    return any(kind_of(cell).is_value for cell in row)


def value_columns(rows: list[list[str]]) -> list[int]:
    """The columns in which numbers, dates and the like are at least as common as words."""
    found = []
    for index, column in enumerate(zip(*rows, strict=True)):
        kinds = [kind_of(cell) for cell in column]
        texts = kinds.count(Kind.TEXT)
        if len(kinds) - texts - kinds.count(Kind.BLANK) >= max(texts, 1):
            found.append(index)
    return found


def values_are_labels(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row's values name its columns, as years, dates or 1, 2, 3 do."""
    places = [index for index, cell in enumerate(row) if kind_of(cell).is_value]
    under = [other[index] for other in below for index in places if other[index]]
    labels = [row[index] for index in places]
    if not under:
        return False
    if all(_YEAR.fullmatch(label) for label in labels):
        years = sum(bool(_YEAR.fullmatch(cell)) for cell in under)
        return years * 2 < len(under) and (len(labels) > 1 or not _near(labels[0], under))
    if all(kind_of(label) is Kind.DATE for label in labels):
        return not any(kind_of(cell) is Kind.DATE for cell in under)
    counting = labels in ([str(n + start) for n in range(len(labels))] for start in (0, 1))
    # Data can begin 1, 2, 3 too, so a short run counts only from 0 or beside an empty corner.
    whole = all(cell.isdigit() for cell in under)
    enough = 2 if not row[0] else 5 if labels[0] == "1" or whole else 3
    return counting and len(labels) >= enough and not set(under) <= {"0", *labels}


def _near(year: str, cells: list[str]) -> bool:
    """Whether a number that could be a year would also pass as one of these."""
    sizes = [numeral.value(".") for cell in cells if (numeral := parse_numeral(cell))]
    return bool(sizes) and min(sizes) / 2 <= int(year) <= max(sizes) * 2
