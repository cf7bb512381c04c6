"""Which of a table's names are surely names of columns, and not data that stands in their place.

The judgement rests on the names and on the first few rows, so a sample and the whole file agree.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from desktop_agent_sandbox.tables.privacy.vocabulary import (
    ALSO_GIVEN,
    COMMON,
    ENDINGS,
    LABELS,
    PARTIES,
    PERIODS,
    PROPER,
    STAND_INS,
    VALUES,
)
from desktop_agent_sandbox.tables.values.cells import Kind, kind_of, value_columns

Rows = Sequence[Sequence[str]]

ROWS_JUDGED = 15
NAMELESS = re.compile(r"column_\d+|Unnamed: \d+")

_WORD = re.compile(r"[^\W\d_]+|\d+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_HAN = re.compile(
    "(?:{})+".format("|".join(sorted((w for w in LABELS if w > "\u4e00"), key=len, reverse=True)))
)
_YEAR = re.compile(r"(19|20)\d\d")
_PERIOD = re.compile(r"(19|20)\d\d([-/]\d\d)?|\d\d[-/.](19|20)\d\d")
_SMALL_NUMBER = re.compile(r"\d{1,2}|(19|20)\d\d|10+|000|365")
# An address, a label with its value, or a whole date.
_HOLDS_VALUE = re.compile(r"\w@\w|[:=]\s*\w|\d+[-/.]\d+[-/.]\d+|(?<!\d)\d\d?\W+[^\W\d]+\W+\d{4}")
_CAPITALISED = re.compile(r"[^\W\d_a-z][^\W\d_A-Z]+(?: [^\W\d_a-z][^\W\d_A-Z]+)+")
# A single letter, or an ending that no name has.
_ORDINARY = re.compile(r"[a-z]|\w{4,}(tion|tional|ical|ness|ology|ific|ivity|ility|ment)s?")
_NESTED_KEY = re.compile(r"\w\.\w")
_CODE = re.compile(r"[\d@]")
_LONGEST = 200


class _Name(NamedTuple):
    known: tuple[str, ...] = ()
    unknown: tuple[str, ...] = ()
    # It is, or holds, a value.
    barred: bool = False

    @property
    def is_plain(self) -> bool:
        return not (self.unknown or self.barred)

    @property
    def is_label(self) -> bool:
        return self.is_plain and any(map(_is_label_word, self.known))


def words_of(text: str) -> list[str]:
    """In small letters and without accents. orderDate is two words."""
    spaced = _HUMP.sub(" ", text[:_LONGEST]).casefold()
    letters = unicodedata.normalize("NFKD", spaced).replace("ł", "l").replace("ø", "o")
    return _WORD.findall("".join(c for c in letters if not unicodedata.combining(c)))


def is_plain(text: str) -> bool:
    """Whether it is made only of the words that names are made of."""
    return bool(NAMELESS.fullmatch(text)) or _read(text).is_plain


def is_label(text: str) -> bool:
    return _read(text).is_label


def is_header(top: Sequence[str], below: Rows) -> bool:
    """Whether this row heads the rows below it, and is not one of them."""
    top = ["" if NAMELESS.fullmatch(cell) else cell for cell in top]
    columns = _columns(top, below)
    if _is_form(top, columns):
        return False
    filled = [index for index, cell in enumerate(top) if cell]
    recurring = [index for index in filled if top[index] in columns[index]]
    if list(top) in map(list, below):
        # The header again, after a page break.
        recurring = []
    labels = [i for i in filled if i not in recurring and _labels_column(top[i], columns[i])]
    leads = bool(labels) and labels[0] == filled[0]
    if leads and len(labels) * 2 > len(filled):
        return True
    typed = value_columns([list(row) for row in below])
    if recurring and not set(recurring) <= set(typed):
        return False
    words = [index for index in filled if index not in typed]
    alike = any(_is_like_column(top[index], columns[index]) for index in words)
    personal = alike or any(_read(top[index]).barred and columns[index] for index in words)
    if (labels or not personal) and any(_heads_values(top, i, columns[i]) for i in typed):
        return True
    # Departments and jobs are made of the same words as labels, and so are the cells below them.
    apart = [i for i in labels if sum(map(is_plain, columns[i])) * 2 < len(columns[i])]
    return not alike if leads else not personal and len(apart) * 2 > len(filled)


def sure_names(names: Sequence[str], below: Rows) -> list[bool]:
    """For each name of a header, whether it says what its column holds, and not whose it is."""
    columns = _columns(names, below)
    typed = set(value_columns([list(row) for row in below]))
    plain = [is_plain(name) or _is_period(names, i, columns[i]) for i, name in enumerate(names)]
    odd = Counter(index in typed for index in range(len(names)) if not plain[index])
    alike = Counter(index in typed for index in range(len(names)))
    patterns = Counter(_read(name).known for name in names if not is_plain(name))
    ordinary = sum(plain) - sum(bool(NAMELESS.fullmatch(name)) for name in names)
    ordinary += sum(count == 1 for known, count in patterns.items() if known)

    def is_sure(index: int, text: str) -> bool:
        name, kind = _read(text), index in typed
        if plain[index]:
            # Among other people, Bill Price is one too.
            pivoted = odd[kind] > 1 and odd[kind] * 2 > alike[kind]
            return not (pivoted and _CAPITALISED.fullmatch(text) and "total" not in name.known)
        if name.barred or len(name.unknown) > 1 or ordinary * 2 < len(names):
            return False
        if _NESTED_KEY.search(text):
            return False
        # One rare word is let through where it cannot be one of a series, as people would be.
        if name.known and name.unknown[0] in text:
            return ordinary > 2 and patterns[name.known] == 1
        return ordinary > 2 and odd[kind] == 1 and not (name.known and " " in text)

    return [is_sure(index, name) for index, name in enumerate(names)]


def is_beyond_doubt(names: Sequence[str], below: Rows) -> bool:
    """Whether `is_header` and `sure_names` would leave a table just as it is."""
    if all(map(NAMELESS.fullmatch, names)):
        return True
    if not all(map(is_plain, names)):
        return False
    rows = [[*row, *[""] * (len(names) - len(row))] for row in below]
    return is_header(names, rows) and all(sure_names(names, rows))


def _columns(top: Sequence[str], below: Rows) -> list[list[str]]:
    return [[row[index] for row in below if row[index]] for index in range(len(top))]


@lru_cache(maxsize=4096)
def _read(text: str) -> _Name:
    words = words_of(text)
    letters = [word for word in words if not word.isdigit()]
    numbers = [word for word in words if word.isdigit()]
    known = tuple(word for word in letters if _is_known(word))
    unknown = tuple(word for word in letters if word not in known)
    barred = (
        len(text) > _LONGEST
        or bool(_HOLDS_VALUE.search(text))
        or not all(map(_SMALL_NUMBER.fullmatch, numbers))
        or not PROPER.isdisjoint(letters)
        # A number alone, a customer's number, and initials.
        or (bool(numbers) and PARTIES.issuperset(letters) and letters != ["name"])
        or (len(letters) > 1 and all(len(word) == 1 for word in letters))
    )
    return _Name(known, unknown, barred)


def _stems(word: str) -> set[str]:
    return {word, word.removesuffix("s"), re.sub("(?<=[sxh])es$", "", re.sub("ies$", "y", word))}


def _is_known(word: str) -> bool:
    if _is_label_word(word) or not COMMON.isdisjoint(_stems(word)) or _ORDINARY.fullmatch(word):
        return True
    # Answered, shipping. Short stems would let Fred and Ming through.
    verb = re.fullmatch(r"(\w{4,}?)(\w?)(?:ed|ing)", word)
    stems = {verb[1], verb[1] + verb[2], f"{verb[1]}{verb[2]}e"} if verb else set()
    return not (stems.isdisjoint(LABELS) and stems.isdisjoint(COMMON))


@lru_cache(maxsize=4096)
def _is_label_word(word: str) -> bool:
    if word in COMMON:
        return False
    if not LABELS.isdisjoint(_stems(word)) or _HAN.fullmatch(word):
        return True
    starts = (word.removesuffix(ending) for ending in ENDINGS if word.endswith(ending))
    return any(len(start) > 2 and _is_known(start) for start in starts)


def _is_period(names: Sequence[str], index: int, column: Sequence[str]) -> bool:
    """A year, a month, or one of a run of days or of numbers. One date alone can be a birthday."""
    name = names[index]
    if _PERIOD.fullmatch(name):
        return not any(map(_PERIOD.fullmatch, column))
    run = [names[max(start, 0) : start + 3] for start in range(index - 2, index + 1)]
    if name.isdigit() and len(name) < 3:
        counting = ([str(int(name) + step + n) for n in range(3)] for step in (-2, -1, 0))
        return any(list(three) == wanted for three, wanted in zip(run, counting, strict=True))
    if kind_of(name) is not Kind.DATE or any(kind_of(cell) is Kind.DATE for cell in column):
        return False
    return any([kind_of(cell) for cell in three] == [Kind.DATE] * 3 for three in run)


def _labels_column(cell: str, column: Sequence[str]) -> bool:
    """Bill Price is no label, if it stands above people."""
    person = not ALSO_GIVEN.isdisjoint(words_of(cell)[:1])
    return is_label(cell) and not (person and all(map(_CAPITALISED.fullmatch, [cell, *column[:3]])))


def _heads_values(top: Sequence[str], index: int, column: Sequence[str]) -> bool:
    if kind_of(top[index]) is not Kind.TEXT:
        return _is_period(top, index, column)
    return STAND_INS.isdisjoint(words_of(top[index])[:1]) or is_label(top[index])


def _is_like_column(cell: str, column: Sequence[str]) -> bool:
    """A person above people, or a code above codes."""
    if not column or is_plain(cell):
        return False
    cells = [cell, *column[:3]]
    if all(map(_CAPITALISED.fullmatch, cells)) or all(map(_CODE.search, cells)):
        return True
    return _read(cell).barred and any(_read(other).barred for other in column)


def _is_form(top: Sequence[str], columns: list[list[str]]) -> bool:
    """The labels run down the first column, and each has its value beside it."""
    if len(top) < 2 or not (top[0] and top[1] and columns[0]):
        return False
    labels = columns[0]
    if len(set(labels)) < len(labels) or sum(map(is_label, labels)) * 2 < len(labels):
        return False
    beside = words_of(top[1])
    if not VALUES.isdisjoint(beside) or not PERIODS.isdisjoint(beside) or _YEAR.fullmatch(top[1]):
        return False
    kinds = {kind_of(cell) for cell in columns[1]} - {Kind.BLANK}
    if len(kinds) > 1 and Kind.TEXT in kinds and len(top) == 2:
        return True
    about_someone = not PARTIES.isdisjoint(words_of(top[0]))
    if Kind.TEXT in kinds:
        return not is_label(top[1])
    return about_someone and not is_plain(top[1])
