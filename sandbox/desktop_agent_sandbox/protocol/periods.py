"""Periods as people write them, in names, cells and code: finding one, and writing the next."""

import re
from calendar import monthrange
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from typing import Literal, NamedTuple, TypeVar

from msgspec import Struct

D = TypeVar("D", bound=date)
Unit = Literal["day", "week", "month", "quarter", "year"]

# Where two spellings share a word, the earlier counts.
_SPELLINGS = [
    names.split()
    for names in (
        "january february march april may june july august september october november december",
        "jan feb mar apr may jun jul aug sep oct nov dec",
        "jan feb mar apr may jun jul aug sept oct nov dec",
        "januar februar märz april mai juni juli august september oktober november dezember",
        "jan feb mär apr mai jun jul aug sep okt nov dez",
        "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
        "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
        "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre "
        "dicembre",
        "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
        "januari februari maart april mei juni juli augustus september oktober november december",
    )
]
_SPELLING_OF = {name: names for names in reversed(_SPELLINGS) for name in names}
_START = r"(?:(?<![^\W\d_])|(?-i:(?<=[a-z])(?=[A-Z])))"
_NAME = rf"{_START}(?P<name>{'|'.join(sorted(_SPELLING_OF, key=len, reverse=True))})(?![^\W\d_])"
_YEAR = r"(?<!\d)(?P<year>(?:19|20)\d\d)"
_ANY_YEAR = r"(?P<year>(?:19|20)?\d\d)(?!\d)"
_MONTH = r"(?P<month>1[0-2]|0[1-9])"
_DAY = r"(?P<day>\d\d?)"
_QUARTER = rf"{_START}Q(?P<quarter>[1-4])(?!\d)"
_WEEK = rf"{_START}(?:week|wk|kw|cw|w(?=\d\d))[-_ ]?(?P<week>[0-4]?\d|5[0-3])(?!\d)"
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"{_YEAR}([-/._])(?P<month>\d\d?)\2{_DAY}(?!\d)",
        rf"{_YEAR}{_MONTH}(?P<day>[0-3]\d)(?!\d)",
        rf"(?<![\d.]){_DAY}([-/._])(?P<month>\d\d?)\2{_ANY_YEAR}(?P<either>)",
        rf"(?<!\d){_DAY}(?:st|nd|rd|th|\.)?[- ]?{_NAME}[-,. ]*{_ANY_YEAR}",
        rf"{_NAME}\.? {_DAY}(?:st|nd|rd|th)?,? {_YEAR}(?!\d)",
        rf"{_NAME}[-_,./ ]*{_YEAR}(?!\d)",
        rf"{_YEAR}[-_./ ]*{_NAME}",
        rf"{_NAME}[-_']?(?P<year>[2-3]\d)(?![\d.,]\d|\d)",
        rf"{_YEAR}(?:[-_./ ]?[MP]?){_MONTH}(?!\d)",
        rf"{_YEAR}[-_/M](?P<month>[1-9])(?!\d)",
        rf"(?<![\d.])(?P<month>1[0-2]|0?[1-9])[-_./]{_YEAR}(?!\d)",
        rf"{_YEAR}[-_/ ]?{_QUARTER}",
        rf"{_QUARTER}(?:[-_/ ]{_YEAR}(?!\d))?",
        rf"{_YEAR}[-_/ ]?{_WEEK}",
        rf"{_WEEK}(?:[-_/ ]{_YEAR}(?!\d))?",
        _NAME,
        rf"(?<![\d.,]){_YEAR}(?![.,]?\d)",
    )
]
# Words that are months only by chance: "costs may rise", and sep=";".
_CHANCE = re.compile(r"(?<![-_/*])\bmay [a-z]|(?:sep|dec|mar)\s*[=(]")
# Stands in for a year that nobody wrote. It has a 29 February and a week 53.
_SOME_YEAR = 2020


class Step(Struct, frozen=True):
    """The distance from one period to the next."""

    months: int = 0
    days: int = 0

    def after(self, day: D) -> D:
        """The last day of a month stays the last."""
        year, month = divmod(day.year * 12 + day.month - 1 + self.months, 12)
        last = monthrange(year, month + 1)[1]
        at_end = day.day == monthrange(day.year, day.month)[1]
        moved = day.replace(year, month + 1, last if at_end else min(day.day, last))
        return moved + timedelta(self.days)


STEPS: dict[Unit, Step] = {
    "day": Step(days=1),
    "week": Step(days=7),
    "month": Step(1),
    "quarter": Step(3),
    "year": Step(12),
}


class Period(Struct, frozen=True):
    """A day, week, month, quarter or year, known by its first day."""

    unit: Unit
    start: date
    has_year: bool = True

    @property
    def end(self) -> date:
        """The first day that is no longer in it."""
        return STEPS[self.unit].after(self.start)

    def after(self, step: Step) -> "Period":
        return Period(self.unit, step.after(self.start), self.has_year).widened(self.unit)

    def widened(self, unit: Unit) -> "Period":
        """The period of that length in which this one starts."""
        day, months = self.start, STEPS[unit].months
        if months:
            day = date(day.year, (day.month - 1) // months * months + 1, 1)
        return Period(unit, day - timedelta(day.weekday() * (unit == "week")), self.has_year)

    def in_year_of(self, other: "Period") -> "Period":
        """Itself, unless either has no year."""
        if self.has_year and other.has_year:
            return self
        if self.unit == "week":
            year, week = other.start.isocalendar().year, self.start.isocalendar().week
            return Period("week", date.fromisocalendar(year, min(week, 52), 1))
        return self.after(Step(12 * (other.start.year - self.start.year)))

    def overlaps(self, other: "Period") -> bool:
        mine = self.in_year_of(other)
        return mine.start < other.end and other.start < mine.end

    def __str__(self) -> str:
        day, year = self.start, f" {self.start.year}" * self.has_year
        month = _SPELLINGS[0][day.month - 1].title() + year
        return {
            "day": f"{day.day} {month}",
            "week": f"week {day.isocalendar().week}",
            "month": month,
            "quarter": f"Q{(day.month + 2) // 3}{year}",
            "year": str(day.year),
        }[self.unit]


class Mention(NamedTuple):
    """A period, and where a text names it."""

    period: Period
    match: re.Match[str]
    # It is written like 03/14/2025.
    month_first: bool = False

    def after(self, step: Step) -> str:
        """Its own text, as it would be written one step later."""
        match, unit, day = self.match, self.period.unit, step.after(self.period.start)
        year, week, _ = day.isocalendar()
        numbers = {
            "year": year if unit == "week" else day.year,
            "month": day.day if self.month_first else day.month,
            "day": day.month if self.month_first else day.day,
            "quarter": (day.month + 2) // 3,
            "week": week,
        }
        written = {group: text for group, text in match.groupdict().items() if text}
        text = match[0]
        for group in sorted(written, key=match.start, reverse=True):
            old = written[group]
            if group == "name":
                new = _SPELLING_OF[old.lower()][day.month - 1]
                new = new.upper() if old.isupper() else new if old.islower() else new.title()
            else:
                new = str(numbers[group]).zfill(len(old))[-max(len(old), 2) :]
            start, end = (at - match.start() for at in match.span(group))
            text = text[:start] + new + text[end:]
        return text


def mentions(text: str, month_first: bool = False) -> list[Mention]:
    """In their order. `month_first` settles the likes of 03/04/2025."""
    found: list[Mention] = []
    rest = text
    for form in _FORMS:
        for match in form.finditer(rest):
            if mention := next(_readings(match, month_first), None):
                found.append(mention)
                rest = rest[: match.start()] + "\0" * len(match[0]) + rest[match.end() :]
        if not rest.strip("\0"):
            break
    return sorted(found, key=lambda mention: mention.match.start())


def moved(text: str, step: Step, month_first: bool = False) -> str:
    """The text, with each period in it one step later."""
    for mention in reversed(mentions(text, month_first)):
        start, end = mention.match.span()
        text = text[:start] + mention.after(step) + text[end:]
    return text


def in_order(periods: Iterable[Period]) -> list[Period]:
    """Each once, the latest last. With no years, November and December come before January."""
    found = sorted(set(periods), key=lambda period: period.start)
    if len(found) < 2 or any(period.has_year for period in found):
        return found
    gaps = [(each.start - found[at - 1].start).days % 366 for at, each in enumerate(found)]
    first = gaps.index(max(gaps)) if max(gaps) > gaps[0] + 3 else 0
    return found[first:] + found[:first]


def month_of(number: int, year: int = 0) -> Period:
    return Period("month", date(year or _SOME_YEAR, number, 1), bool(year))


def _readings(match: re.Match[str], month_first: bool) -> Iterator[Mention]:
    parts = match.groupdict()
    name = parts.pop("name", "").lower()
    if name and (name not in _SPELLING_OF or _CHANCE.match(match.string, match.start())):
        return
    given = {group: int(text) for group, text in parts.items() if text}
    if name:
        given["month"] = _SPELLING_OF[name].index(name) + 1
    year = given.get("year", _SOME_YEAR)
    year += 2000 * (year < 100)
    units: tuple[Unit, ...] = ("day", "week", "month", "quarter", "year")
    unit = next(each for each in units if each in given)
    month, day = given.get("month", given.get("quarter", 1) * 3 - 2), given.get("day", 1)
    for swapped in (month_first, not month_first) if "either" in parts else (False,):
        try:
            if unit == "week":
                start = date.fromisocalendar(year, given["week"], 1)
            else:
                start = date(year, day, month) if swapped else date(year, month, day)
        except ValueError:
            continue
        yield Mention(Period(unit, start, "year" in given), match, swapped)
