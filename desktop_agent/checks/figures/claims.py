"""What a written figure claims, and whether a printed number bears that out."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile
from typing import Literal, NamedTuple

from desktop_agent.checks.numerals import (
    Numeral,
    leading_digits,
    numerals_in_words,
    prose_numerals,
    uses_decimal_comma,
)

_ENGLISH = re.compile(r"\b(?:the|were|are|and|with)\b|@\w+\[", re.IGNORECASE)
_COMMA_LANGUAGES = re.compile(r"\b(?:der|das|ist|und|beträgt|les?|est|el|es|los|het|een|il|è|é)\b")
_HEDGE = re.compile(
    r"(?:\b(?:about|around|roughly|approx\w*\.?|nearly|almost|some|circa|ca\.|etwa|rund|environ"
    r"|close to|under|(?P<above>over|more than|above|at least))|[~≈])[\s*_`$€£¥]*\Z",
    re.IGNORECASE,
)
_FALL = (
    r"f[ae]ll(?:s|en|ing)?|down|drop(?:s|ped)?|declin\w+|decreas\w+|shr[aiu]nks?|dip(?:s|ped)?"
    r"|slid|slipped|slumped|plunged|reduction|s[aiu]nk(?:en|t)?|gesunken|fiel(?:en)?|gefallen"
    r"|rückgang|baiss\w+|chut\w+|recul\w*|diminu\w+|disminu\w+|baj[óa]\w*|cay[óe]\w*|caída|caiu"
    r"|queda|gedaald|daal\w+|daling|cal(?:o|at\w)|sces\w"
)
_RISE = (
    r"r[io]s(?:e[ns]?|ing)|up|gr[eo]w(?:s|n|ing)?|increas\w+|gain(?:s|ed)?|climbed|jumped"
    r"|stieg(?:en)?|gestiegen|anstieg|hausse|au(?:g)?ment\w+|subi\w+|creci\w+|gestegen|steeg"
)
_FILLER = r"[\s*_`$€£¥~]*"
_LINKS = r"by|of|um|von|de|del|un|met|about|around|roughly|nearly|almost|some|\w+ly"
_MOVED = rf"(?:(?P<fell>{_FALL})|(?P<rose>{_RISE}))"
_MOVED_BEFORE = re.compile(rf"\b{_MOVED}(?P<by>(?: (?:{_LINKS}))*){_FILLER}\Z", re.IGNORECASE)
_MOVED_AFTER = re.compile(rf"{_FILLER}{_MOVED}\b(?! (?:to|from|by|into|in(?= \w+ group))\b)", re.I)
DECLINE = re.compile(
    rf"\b(?:(?:{_FALL})\b|reduc|los[est]|less|lower|fewer|below|minus|negativ|deficit|short|behind"
    r"|under|smaller|cheaper|cut|refund|differ|gap|weniger|niedriger|verlust|moins|perte|menos"
    r"|pérdida|spen[dt]|pa(?:id|yment)|outflow|outgoing|debit|withdraw|overdra|owe|expens|cost"
    r"|discount|credit note|returns|headroom|room|unspent|unused|remain|left|spare|sav(?:ed|ing)"
    r"|miss|outstanding|to go|worse|slower|weaker)|[↓▼]|减少|下降|減少",
    re.IGNORECASE,
)
_SHARE = re.compile(
    r"%\)|pct|perc|(?<![a-z])(?:rate|share|ratio|growth|change|margin)|(?<!\d)%", re.IGNORECASE
)
_AHEAD = re.compile(r"(?i)\b(?:above|ahead|over|exceed\w*|beat\w*|surplus|profit)\b|\+")
# Or a gap between two. A list's numbers have become spaces by now.
_ITEM = re.compile(r"\s*[-*+] |  |\s*$")
_HEADER = re.compile(r"^[^\d\n]*+\n", re.MULTILINE)
_SLACK = 1e-12


class Claim(NamedTuple):
    numeral: Numeral
    # The sizes that could have been written this way.
    low: float
    high: float
    # "Fell by 5" is how prose says -5.
    may_be_negative: bool = True
    moved: Literal["fell", "rose", ""] = ""
    # As "5 above target".
    is_ahead: bool = False


def written_numerals(text: str) -> list[Numeral]:
    comma = _COMMA_LANGUAGES.search(text) or uses_decimal_comma(text)
    in_digits = prose_numerals(text, bool(comma) and not _ENGLISH.search(text))
    return sorted([*in_digits, *numerals_in_words(text)])


def claim_of(numeral: Numeral, prose: str) -> Claim:
    size, unit = numeral.size, numeral.unit
    before = prose[max(0, numeral.start - 60) : numeral.start]
    after = prose[numeral.end : numeral.end + 25].partition("\n")[0]
    hedge = _HEDGE.search(before)
    whole = unit == 1 and not numeral.percent
    if unit == 1:
        digits = f"{size:.0f}"
        zeros = len(digits) - len(digits.rstrip("0"))
        # Unhedged, 1,400,000 reads as rounded, but 60 and 5,000 do not.
        if hedge or (zeros >= 3 and len(digits) - zeros >= 2):
            unit = 10.0**zeros
    reach = unit / 2
    if unit > 1:
        reach = min(reach, size / 10)
    elif whole and size < 10 and not (hedge or numeral.money):
        reach = 0  # A small whole number is a count, and nearly any output rounds to one.
    above = 2 * reach if hedge and hedge["above"] else reach
    before = re.split(r"[.;]\s|\n", before)[-1]
    moved = _moved(numeral, before, after)
    around = f"{before} {after} {_heading(numeral, prose)}"
    declines = numeral.bracketed or bool(DECLINE.search(around))
    return Claim(
        numeral,
        low=(size - reach) * (1 - _SLACK),
        high=(size + above) * (1 + _SLACK),
        may_be_negative=declines and moved != "rose" and prose[numeral.start] != "+",
        moved=moved,
        is_ahead=moved == "rose" or bool(_AHEAD.search(around)),
    )


def _heading(numeral: Numeral, prose: str) -> str:
    """That of the figure's column in a table, or the line that opens its list."""
    *above, line = prose[max(0, numeral.start - 4000) : numeral.start].split("\n")
    if line.startswith("|"):
        header = [*takewhile(lambda each: each.startswith("|"), reversed(above))][-1:]
        return "".join("".join(header).split("|")[line.count("|") :][:1])
    others = (each for each in reversed(above) if not _ITEM.match(each))
    return next(others, "").rpartition(". ")[2] if line.strip() and _ITEM.match(line) else ""


def _moved(numeral: Numeral, before: str, after: str) -> Literal["fell", "rose", ""]:
    """Where the figure is the size of a change. "Dropped 12 rows" and "fell to 12" are not."""
    amount = numeral.percent or numeral.money
    said = _MOVED_BEFORE.search(before)
    if not (said and (amount or said["by"])):
        is_level = re.search(r"\b(?:to|from|of|auf)[\s*$€£]*\Z", before)
        said = _MOVED_AFTER.match(after) if amount and not is_level else None
    return "" if not said else "fell" if said["fell"] else "rose"


def possible_leads(claim: Claim) -> list[str]:
    if not math.isfinite(claim.high):
        return []
    if claim.high == 0:
        return ["0000"]
    if claim.low <= 0:
        return ["0000", *map(str, range(1000, 10_000))]
    low, high = (int(leading_digits(f"{size:.15e}")) for size in (claim.low, claim.high))
    leads = range(low, high + 1) if low <= high else [*range(low, 10_000), *range(1000, high + 1)]
    return list(map(str, leads))


def size_as_claimed(claim: Claim, printed: Numeral, output: str) -> float | None:
    """What the printed number comes to in the figure's terms, if it could be its source."""
    written = claim.numeral
    size = next(
        (each for each in _sizes(written, printed) if claim.low <= each <= claim.high), None
    )
    # A bare whole number is more likely a count than a percentage.
    is_bare = written.percent and not printed.percent and printed.unit >= 1
    return None if size is None or (is_bare and not _is_labelled_share(printed, output)) else size


def _sizes(written: Numeral, printed: Numeral) -> Iterator[float]:
    if written.percent and not printed.percent:
        if printed.scaled or printed.money:
            return
        if printed.unit < 1:
            yield printed.size * 100
        yield printed.size
    elif printed.percent and not written.percent:
        if written.unit < 1 and not (written.scaled or written.money):
            yield printed.size
            yield printed.size / 100
    else:
        yield printed.size


def _is_labelled_share(printed: Numeral, output: str) -> bool:
    if printed.end - printed.start + 2 >= len(output):
        return True  # It is all that the step printed.
    label = output[max(0, printed.start - 40) : printed.start].rpartition("\n")[2]
    if not _speaks_of_shares(output):
        return False
    headers = _HEADER.findall(output, max(0, printed.start - 1500), printed.start)
    return bool(_SHARE.search(label) or _SHARE.search(" ".join(headers[-2:])))


@lru_cache(maxsize=16)
def _speaks_of_shares(output: str) -> bool:
    return bool(_SHARE.search(" ".join(set(re.findall(r"[A-Za-z_%)]+", output)))))
