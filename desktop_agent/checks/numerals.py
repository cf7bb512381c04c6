"""Finding the numbers in a text, however they are written, and passing over mere digits."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

# Chinese, Japanese and Korean put no space round a number, so their letters start no name.
_LETTER = "A-Za-zÀ-ÖØ-öø-ӿ"
_SPACES = " \u00a0\u202f\u2009"
_CURRENCIES = "$€£¥₹₩₽₺₪"
_CODES = (
    *("USD", "EUR", "GBP", "CHF", "JPY", "INR", "CAD", "AUD", "CNY", "NZD", "SGD", "HKD", "ZAR"),
    *("SEK", "NOK", "DKK", "PLN", "CZK", "BRL", "MXN", "AED", "RMB", "Rs", "Rp", "RM", "kr", "zł"),
)
# After money, a small m is no metre.
_MONEY_SCALES = {"m": "M", "mm": "M", "b": "B", "t": "tn", "T": "tn", "L": "lakh", "cr": "crore"}
_SCALES = {
    word: 10.0**power
    for power, words in {
        3: "k K thousand Tsd mil",
        4: "万 萬 만",
        5: "lakh lakhs",
        6: "M MM mn mln million millions Mio Million Millionen millones millón milioni milhões",
        7: "crore crores",
        8: "亿 億 억",
        9: "B bn Bn bln billion billions Billion Mrd Milliarde Milliarden milliard milliards",
        12: "tn trillion Trillion",
    }.items()
    for word in words.split()
}
_PERCENT = "%|％|percent(?:age[ ]points?)?|per[ ]cent|pct|pp|Prozent"
_UNITS = "x|[kmc]?[gm]|ms|s|h|hrs?|min|[kKMGT]i?B|[kMG]Wh?|lbs?|ft|mph|ml|L|bps|" + "|".join(_CODES)
_END = rf"(?![{_LETTER}\d])"
_NOT_AFTER_CODE = "".join(f"(?<!{code})" for code in _CODES)

_TOKEN = re.compile(
    rf"""(?=\d)(?:
      (?:(?<=[{_LETTER}]){_NOT_AFTER_CODE}|(?<=[{_LETTER}][-\#])|(?<=[{_LETTER}\d]_))
        \d+(?:[-_.]\d+)*                                                # the end of a name
    | (?:19|20)\d\d[-/](?:0[1-9]|1[0-2])(?![\d.,]\d|\d)(?:[-/]\d\d?)?T? # dates and times
    | \d{{4}}[-/]\d\d?[-/]\d\d? | \d\d?[-/]\d\d?[-/](?:\d{{4}}|\d\d)(?!\d)
    | \d\d?\.\d\d?\.\d+(?:\.\d+)* | \d\d?/(?:19|20)\d\d(?!\d)
    | \d\d?(?::\d\d)+(?:\.\d+)?(?!\d)
    | \d+(?:-\d+){{2,}}                                                 # a code in parts
    | (?P<digits>\d{{1,3}}(?:[{_SPACES}'’]\d{{3}}(?!\d))++(?:[.,]\d+)?|\d++(?:[.,]\d+)*+)
      (?:(?:[eE]|\ ?[×x]\ ?10\^)(?P<power>[-+−]?\d{{1,3}})(?!\d))?
      (?:[{_SPACES}]?(?=[^\s\d])
        (?:(?P<percent>{_PERCENT})|(?P<scale>{"|".join(_SCALES)}))(?:{_END}|(?<=%)))?
      (?P<rest>[{_LETTER}][{_LETTER}\d]*|_[{_LETTER}\d]|\.[a-z][a-z\d]{{1,6}}\b)?
    )""",
    re.VERBOSE,
)
_UNIT = re.compile(_UNITS + "|[a-z]{3,}|yr|wk|mo|pc")
_LEAD = re.compile(
    rf"(?P<open>\()?(?:(?<![\w%)\-])(?P<sign>[-−–+]))?"
    rf"(?:(?P<currency>[{_CURRENCIES}]|(?<![a-z])(?:{'|'.join(_CODES)})(?:(?<=Rs)\.)?)"
    rf"[{_SPACES}]?(?P<late>[-−])?)?"
    rf"(?P<point>(?<![\w.)%])\.)?\Z"
)
_POINT = re.compile(r"(?:\d+|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d+)?")
_COMMA = re.compile(r"(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?")
_SMALL_WORDS = (
    "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen|fifteen"
    "|sixteen|seventeen|eighteen|nineteen|twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
)
_SMALL = dict(zip(_SMALL_WORDS.split("|"), [*range(1, 20), *range(20, 100, 10)], strict=True))
_LARGE = {"hundred": 1e2, "thousand": 1e3, "million": 1e6, "billion": 1e9}
_IN_WORDS = re.compile(
    rf"\b(?P<words>(?:{_SMALL_WORDS})\b"
    rf"(?:(?:[ -]|(?<=hundred) and )(?:{_SMALL_WORDS}|{'|'.join(_LARGE)})\b)*)"
    r"(?P<percent> per ?cent\b)?",
    re.IGNORECASE | re.ASCII,
)
_PART = re.compile(r"[\d.]+")
_UNSPACED = str.maketrans("", "", _SPACES + "'’")
_BARE = str.maketrans("", "", _SPACES + "'’.,")


class Numeral(NamedTuple):
    start: int
    end: int
    digits: str
    # Without its sign, and with its scale: 1400000.0 for "-1.4 million", 21.0 for "21%".
    size: float
    # What the last digit counts: 100000.0 for "1.4 million".
    unit: float
    negative: bool = False
    # Accountants mean a minus by it, and everyone else an aside.
    bracketed: bool = False
    percent: bool = False
    money: bool = False
    scaled: bool = False


def numerals_in_words(text: str) -> Iterator[Numeral]:
    """Such as "two million" and "forty-five percent". A plain "two" is as often no figure."""
    for match in _IN_WORDS.finditer(text):
        words = [word for word in re.split("[ -]", match["words"].lower()) if word != "and"]
        total, group, unit = 0.0, 0.0, 1.0
        for word in words:
            unit = _LARGE.get(word, 1.0)
            if word == "hundred":
                group *= unit
            elif word in _LARGE:
                total, group = total + group * unit, 0
            else:
                group += _SMALL[word]
        size, percent = total + group, bool(match["percent"])
        if size > 20 or percent:
            yield Numeral(*match.span(), f"{size:.0f}", size, unit, percent=percent)


def leading_digits(digits: str) -> str:
    """The first four significant digits, which no separator, scale or percent sign alters."""
    bare = digits.replace(".", "")
    if not bare.isdigit():
        bare = bare.translate(_BARE)
    return (bare.lstrip("0") + "0000")[:4]


def uses_decimal_comma(text: str) -> bool:
    """Whether some number in the text can only be read with a decimal comma, and none without."""
    found = {match["digits"].translate(_UNSPACED) for match in _numbers(text)}
    readable = {(bool(_COMMA.fullmatch(each)), bool(_POINT.fullmatch(each))) for each in found}
    return (True, False) in readable and (False, True) not in readable


def prose_numerals(text: str, decimal_comma: bool) -> Iterator[Numeral]:
    """One reading of each number. `decimal_comma` settles the likes of 1,234."""
    for match in _numbers(text):
        if whole := _numeral(match, *match.span("digits"), decimal_comma):
            yield whole
        else:
            yield from _parts(match)


class PrintedNumerals:
    """Each fair reading of what code printed, where a comma or a space may also part a list.

    A number is parsed only when its `leading_digits` are asked for, since there can be a million.
    """

    def __init__(self, text: str) -> None:
        self._places: dict[str, list[tuple[re.Match[str], int, int]]] = defaultdict(list)
        self._parsed: dict[str, list[Numeral]] = {}
        for match in _numbers(text):
            digits = match["digits"]
            start, end = match.span("digits")
            self._places[leading_digits(digits)].append((match, start, end))
            if "," in digits or " " in digits:
                in_row = (
                    text[start - 1 : start] == "," and not text[start - 2 : start - 1].isspace()
                )
                grouped = _POINT.fullmatch(digits) or ("." in digits and _COMMA.fullmatch(digits))
                for part in _PART.finditer(text, start, end) if in_row or not grouped else ():
                    self._places[leading_digits(part[0])].append((match, *part.span()))

    def __iter__(self) -> Iterator[Numeral]:
        return self.starting_with(list(self._places))

    def starting_with(self, leads: Iterable[str]) -> Iterator[Numeral]:
        for lead in filter(self._places.__contains__, leads):
            if lead not in self._parsed:
                readings = (_numeral(*place, decimal_comma=False) for place in self._places[lead])
                self._parsed[lead] = list(filter(None, readings))
            yield from self._parsed[lead]


def _numbers(text: str) -> Iterator[re.Match[str]]:
    for match in _TOKEN.finditer(text):
        if match["digits"] and (not (rest := match["rest"]) or _is_unit(rest, match)):
            yield match


def _is_unit(rest: str, match: re.Match[str]) -> bool:
    before = match.string[max(0, match.start() - 1) : match.start()]
    return bool(
        _UNIT.fullmatch(rest) or (before and before in _CURRENCIES and rest in _MONEY_SCALES)
    )


def _parts(match: re.Match[str]) -> Iterator[Numeral]:
    for part in _PART.finditer(match.string, *match.span("digits")):
        if numeral := _numeral(match, *part.span(), decimal_comma=False):
            yield numeral


def _numeral(match: re.Match[str], start: int, end: int, decimal_comma: bool) -> Numeral | None:
    text = match.string
    digits = text[start:end]
    plain = digits.translate(_UNSPACED)
    if _COMMA.fullmatch(plain) and (decimal_comma or not _POINT.fullmatch(plain)):
        plain = plain.replace(".", "").replace(",", ".")
    elif _POINT.fullmatch(plain):
        plain = plain.replace(",", "")
    else:
        return None

    lead = _LEAD.search(text, max(0, start - 8), start)
    assert lead, "every part of the pattern is optional"
    if lead["point"] and plain.isdigit():
        plain = "0." + plain
    elif plain[0] == "0" and plain[1:2].isdigit():
        return None  # A leading zero makes it a code.

    power, scale, percent = None, None, None
    if end == match.end("digits"):
        power, scale, percent = match.group("power", "scale", "percent")
        end = match.start("rest") if match["rest"] else match.end()
        if lead["currency"] and match["rest"] in _MONEY_SCALES:
            scale, end = _MONEY_SCALES[match["rest"]], match.end()
    factor = float("1e" + (power or "0").replace("−", "-")) * _SCALES.get(scale or "", 1)
    sign = lead["sign"] or lead["late"]
    return Numeral(
        start=lead.start() + bool(lead["open"]) if sign or lead["point"] else start,
        end=end,
        digits=digits,
        size=float(plain) * factor,
        unit=10.0 ** -len(plain.partition(".")[2]) * factor,
        negative=sign not in (None, "+"),
        bracketed=bool(lead["open"]) and text[end : end + 1] == ")",
        percent=bool(percent),
        money=bool(lead["currency"]),
        scaled=bool(scale),
    )
