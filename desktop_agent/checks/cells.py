"""What the folder's columns hold, and which of their cells a request names."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from desktop_agent_sandbox.protocol.tables import Contents, TableInfo

# A word of the request that is part of more cells than this names none of them.
MOST_PARTIAL = 3
# The most letters by which an ending may differ, as in "laptops" and "Laptop".
ENDING = 2
# Scripts that put no spaces between words.
UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
IDENTIFIER = re.compile(r"(?:^|_)(?:id|sku|zip|postcode|uuid)$|._(?:no|nr|code|ref)$|^id_")


class Match(NamedTuple):
    """A cell that a request names."""

    column: str
    value: str
    # The request holds all of its words, and not only one.
    is_whole: bool


def plain(name: str) -> str:
    """A name in lower case, with one underscore in place of all that is no letter or digit."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).replace("%", " percent ")
    return "_".join(re.findall(r"[^\W_]+", spaced.lower()))


def is_identifier(name: str) -> bool:
    return bool(IDENTIFIER.search(plain(name)))


def words(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", text.casefold())
    return re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c)))


def merged(tables: Sequence[TableInfo]) -> dict[str, Contents]:
    """Of tables that are stacked, by plain name. A column that one of them keeps back has none."""
    parts: dict[str, list[Contents]] = {}
    for table in tables:
        for contents in table.contents:
            parts.setdefault(plain(contents.column), []).append(contents)
    return {name: _joined(each) for name, each in parts.items() if len(each) == len(tables)}


def _joined(parts: list[Contents]) -> Contents:
    values = tuple(dict.fromkeys(value for part in parts for value in part.values))
    unlisted = sum(part.distinct - len(part.values) for part in parts)
    ends = sorted((end for part in parts for end in (part.low, part.high) if end), key=_in_order)
    if any(part.distinct and not part.low for part in parts):
        # A part of the range would pass for all of it.
        ends = []
    blanks = sum(part.blanks for part in parts)
    return Contents(parts[0].column, len(values) + unlisted, blanks, values, *ends[:1], *ends[-1:])


def _in_order(end: str) -> tuple[float, str]:
    try:
        return float(end), ""
    except ValueError:
        return 0.0, end


def matches(request: str, columns: Iterable[Contents], names: Iterable[str]) -> list[Match]:
    """A word that is one of the `names` of tables and columns is taken to mean that."""
    said = words(request)
    taken = {word for name in names for word in words(plain(name))}
    # Only a word with a capital inside a sentence is likely to be part of a name.
    proper = {w for each in re.findall(r"(?<=[\w,] )\w{3,}", request) for w in _if_capital(each)}
    found = [
        match
        for contents in columns
        if not contents.low
        for match in _in_column(contents, request, said, proper - taken, taken)
    ]
    used = {word for match in found if match.is_whole for word in words(match.value)}
    return [m for m in found if m.is_whole or not set(said) & set(words(m.value)) <= used]


def _if_capital(word: str) -> list[str]:
    return words(word) if word[0].isupper() else []


def _in_column(
    contents: Contents, request: str, said: list[str], proper: set[str], taken: set[str]
) -> Iterator[Match]:
    partial: dict[str, list[str]] = {}
    for value in contents.values:
        own = words(value)
        if not own or all(map(str.isdigit, own)):
            continue
        if len(own) == 1 and any(_alike(own[0], name) for name in taken):
            continue
        if _is_named(value, own, request, said):
            yield Match(contents.column, value, True)
        else:
            # As "diesel" is of "DIESEL B7", whose other words are only codes.
            names = [word for word in own if word.isalpha() and len(word) > 3]
            is_said = len(names) == 1 < len(own) and names[0] in said and names[0] not in taken
            for word in proper.intersection(own) or names * is_said:
                partial.setdefault(word, []).append(value)
    few = (values for values in partial.values() if len(values) <= MOST_PARTIAL)
    for value in dict.fromkeys(value for values in few for value in values):
        yield Match(contents.column, value, False)


def _is_named(value: str, own: list[str], request: str, said: list[str]) -> bool:
    if UNSPACED.search(value):
        return len(value) > 1 and value in request
    if len(own) == 1 and len(value) > 4 and value.endswith("."):
        # An abbreviation.
        return any(word.startswith(own[0]) for word in said)
    if len(value) <= 3:
        # "IT" and "No" are also ordinary words.
        is_telling = len(value) > 1 + value.islower()
        return is_telling and bool(re.search(rf"(?<=\W){re.escape(value)}(?!\w)", request))
    if len(own) > 1 and value.partition(" ")[0].endswith("."):
        # As "Pers. Training" does.
        said = [own[0] if word.startswith(own[0]) else word for word in said]
    starts = (at for at in range(len(said) - len(own) + 1) if said[at][0] == own[0][0])
    return any(all(map(_alike, own, said[at:])) for at in starts)


def _alike(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    is_inflected = len(short) > 3 and long.isalpha() and len(long) - len(short) <= ENDING
    return long == short or (is_inflected and long.startswith(short))
