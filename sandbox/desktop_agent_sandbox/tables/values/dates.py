"""One date, in any usual spelling."""

import re
import unicodedata
from datetime import datetime, timedelta
from functools import cache, lru_cache
from typing import NamedTuple

# English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTH_NAMES = (
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
_CLOCK = re.compile(
    r"""(?:^|,?\s+(?:at\s)?|T|(?<=\d{4}):)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?
    \s*(?:([ap])\.?m\.?)?
    \s*(?:Z|UTC|GMT|(?-i:[A-Z]{1,3}[SD]?T|MES?Z))?\s*(?:([-+])(\d\d?):?(\d\d)?)?
    (?:\ ?\([\w ]+\)|\[[\w/]+\])?$""",
    re.VERBOSE | re.IGNORECASE,
)
_IN_FIGURES = re.compile(r"(\d{1,4})([-/.]) ?(\d{1,2})\2 ?(\d{1,4})\.?")
_EAST_ASIAN = re.compile(r"(\d{4}) ?[年년] ?(\d{1,2}) ?[月월] ?(\d{1,2}) ?[日일]")
_FILLER = re.compile(
    r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\b|^[^\W\d]+,|(?<=\d)(?:st|nd|rd|th|er)\b|\b(?:of|de)\b"
)

Day = tuple[datetime | None, datetime | None]


class Stamp(NamedTuple):
    """A date's value if the day comes first, and if the month does. None where it cannot."""

    day_first: datetime | None
    month_first: datetime | None
    # The offset from UTC that it named, in minutes. The time is the local one, as written.
    offset: int | None = None

    @property
    def proves_dayfirst(self) -> bool | None:
        return True if self.month_first is None else False if self.day_first is None else None

    @property
    def ambiguous(self) -> bool:
        return self.proves_dayfirst is None and self.day_first != self.month_first


def parse_date(text: str) -> Stamp | None:
    if not 6 <= len(text) <= 80:
        return None
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
    if len(text) == 16 and text[10] in "+-" and text[13] == ":":
        text = f"{text[:10]}T00:00{text[10:]}"
    clock = _CLOCK.search(text) if ":" in text else None
    day_first, month_first = _parse_day(text[: clock.start()] if clock else text)
    if day_first is None and month_first is None:
        return None
    if clock is None:
        return Stamp(day_first, month_first)
    hour, minute, second, fraction, half, sign, zone_hours, zone_minutes = clock.groups("")
    hours = int(hour) % 12 + 12 * (half in "pP") if half else int(hour)
    if int(hour) > 24 or int(minute) > 59 or int(second or 0) > 60:
        return None
    offset = int(f"{sign}1") * (int(zone_hours) * 60 + int(zone_minutes or 0)) if sign else None
    seconds = (hours * 60 + int(minute)) * 60 + int(second or 0)
    time = timedelta(0, seconds, int(fraction[:6].ljust(6, "0")))
    try:
        return Stamp(day_first and day_first + time, month_first and month_first + time, offset)
    except OverflowError:
        return None


def is_clock(text: str) -> bool:
    return _CLOCK.match(text) is not None


def date_from_number(text: str) -> Stamp | None:
    """The date that 20250131, or a spreadsheet's count of days, means in a column of dates."""
    day = None
    if re.fullmatch(r"(19|20)\d{6}", text):
        day = _day(text[:4], text[4:6], text[6:])
    elif re.fullmatch(r"[2-6]\d{4}(\.\d+)?", text):
        day = datetime(1899, 12, 30) + timedelta(seconds=round(float(text) * 86400))
    return Stamp(day, day) if day else None


@lru_cache(maxsize=4096)
def _parse_day(text: str) -> Day:
    if match := _EAST_ASIAN.fullmatch(text):
        return (day := _day(*match.groups())), day
    if match := _IN_FIGURES.fullmatch(text):
        first, mark, second, last = match.groups()
        if len(first) == 4:
            return (day := _day(first, second, last)), day
        # 1.2.10 is a version or a section, far more often than a date.
        if mark == "." and len(last) == 2 and len(first + second) < 4:
            return None, None
        return _day(last, second, first), _day(last, first, second)
    return (day := _named_day(text.lower())), day


def _named_day(text: str) -> datetime | None:
    if len(figures := re.findall(r"\d+", text)) != 2:
        return None
    text = _FILLER.sub(" ", text)
    words = re.findall(r"[^\W\d_]+", text)
    if len(words) != 1 or re.search(r"[^\w\s,./'-]", text):
        return None
    month = _months().get(words[0])
    day, year = figures[::-1] if len(figures[0]) == 4 else figures
    return _day(year, str(month), day) if month else None


@cache
def _months() -> dict[str, int]:
    return {
        name[:length]: number
        for number, names in enumerate(_MONTH_NAMES, 1)
        for name in names.split()
        for length in (3, 4, 5, None)
        if name[:length] != "jui"
    }


def _day(year: str, month: str, day: str) -> datetime | None:
    if len(year) not in (2, 4) or len(day) > 2 or len(month) > 2:
        return None
    century = 0 if len(year) == 4 else 2000 if int(year) < 50 else 1900
    try:
        return datetime(century + int(year), int(month), int(day))
    except ValueError:
        return None
