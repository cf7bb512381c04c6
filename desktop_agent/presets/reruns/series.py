"""A run's input as series: tables with like columns, each with the period that it is for."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from functools import cached_property, lru_cache

from desktop_agent.checks.inputs.doubles import NO_AMOUNT
from desktop_agent.checks.inputs.names import label, stem, without_version, words
from desktop_agent.history.receipt_text import is_data_file
from desktop_agent.presets.differences import shown
from desktop_agent.presets.last_run import Facts
from desktop_agent_sandbox.protocol.periods import Period, in_order, mentions
from desktop_agent_sandbox.protocol.tables import Read
from desktop_agent_sandbox.protocol.text import counted, some_of
from desktop_agent_sandbox.protocol.variation import PLANS

NAMED = 5
# One month's export may hold a few rows of the months beside it.
ONE_MONTH = timedelta(days=45)
# In the name of a table that is meant to be older than the others.
OLDER = re.compile(
    r"(?i)(?<![a-z])(opening|prior|previous|prev|last[ _-]?(year|month)|history|archive|baseline"
    r"|master|mapping|price|list|template)s?(?![a-z])"
)


class Table:
    """One input, with what its name and its dates say."""

    def __init__(self, read: Read, sha256: str, is_one_of_sheets: bool) -> None:
        self.read = read
        self.path = read.path
        self.name = label(read) if is_one_of_sheets or named_period(read.sheet or "") else read.path
        self.columns = frozenset(column.name for column in read.columns)
        self.totals = {c.name: c.total for c in read.columns if c.total is not None}
        self.amounts = {name: self.totals[name] for name in self.totals if _is_amount(name)}
        # Earliest, middle and latest.
        self.dates = next((column.dates for column in read.columns if column.dates), ())
        self.named = named_period(self.name)
        self.member = member_of(self.name)
        self.sha256 = sha256
        # The table of the same name in the other of the two runs that are compared.
        self.namesake: Table | None = None
        # A budget, a price list and the like rightly stay as they are.
        self.is_reference = bool(PLANS.search(label(read)) or OLDER.search(label(read)))

    @cached_property
    def period(self) -> Period | None:
        """The one that it is for, if it is for one."""
        if self.named or not self.dates or self.dates[2] - self.dates[0] > ONE_MONTH:
            return self.named
        return month(self.dates[1])

    @cached_property
    def reach(self) -> Period | None:
        """The latest period that it covers."""
        is_growing = self.dates and self.named and self.named.unit == "year" and self.fits_name
        if self.period and not is_growing:
            return self.period
        return month(self.dates[2]) if self.dates else None

    @property
    def fits_name(self) -> bool:
        return bool(self.named and self.dates and self.named.overlaps(day(self.dates[1])))

    @property
    def months(self) -> int:
        """How many its dates run over."""
        first, last = (self.dates[0], self.dates[2]) if self.dates else (date.min, date.min)
        return 1 if last - first <= ONE_MONTH else round((last - first).days / 30.4)

    @property
    def is_unchanged(self) -> bool:
        return bool(self.namesake and self.same_as(self.namesake))

    def same_as(self, other: "Table") -> bool:
        """Whether both hold the same, as far as is known. Rows may come in another order."""
        if self.sha256 and other.sha256:
            return self.sha256 == other.sha256
        if self.dates and other.dates and self.dates[::2] != other.dates[::2]:
            return False
        ours, theirs = ([f"{total:.9g}" for total in t.totals.values()] for t in (self, other))
        return self.read.rows == other.read.rows and sorted(ours) == sorted(theirs)


Series = list[Table]


def series_of(facts: Facts) -> list[Series]:
    found: list[Series] = []
    sheets = Counter(read.path for read in facts.reads)
    for read in facts.reads:
        table = Table(read, facts.hashes.get(read.path, ""), sheets[read.path] > 1)
        if series := counterpart([table], found):
            series.append(table)
        else:
            found.append([table])
    return found


def counterpart(series: Series, others: Iterable[Series]) -> Series:
    """The one among `others` that plays the same part. It is empty if none does."""
    ours = series[0]

    def likeness(other: Series) -> float:
        theirs = other[0]
        if ours.is_reference != theirs.is_reference:
            return 0
        if not (ours.columns and theirs.columns):
            kinds = {(bool(t.columns), is_data_file(t.path), _folder(t)) for t in (ours, theirs)}
            return len(kinds) == 1
        return len(ours.columns & theirs.columns) / len(ours.columns | theirs.columns)

    best = max(others, key=likeness, default=[])
    return best if best and likeness(best) >= 0.75 else []


def newest(tables: Iterable[Table]) -> Period | None:
    return latest_of(table.reach for table in tables if not table.is_reference)


def latest_of(periods: Iterable[Period | None]) -> Period | None:
    return next(reversed(in_order(filter(None, periods))), None)


def is_before(one: Period | None, other: Period | None) -> bool:
    """Where a year is missing, the shorter way round counts."""
    if not (one and other) or one.overlaps(other):
        return False
    ahead = (other.start - one.in_year_of(other).start).days
    return ahead > 0 if one.has_year and other.has_year else ahead % 366 < 183


@lru_cache(maxsize=4096)
def named_period(name: str) -> Period | None:
    """The most exact one in a path, as in "2025/March.csv"."""
    periods = [mention.period for mention in mentions(name)]
    best = min(reversed(periods), key=lambda period: period.end - period.start, default=None)
    year = next((period for period in periods if period.unit == "year"), None)
    return best.in_year_of(year) if best and year else best


@lru_cache(maxsize=4096)
def member_of(name: str) -> tuple[str | int, ...]:
    """What a name says besides its period, its version and its spelling, such as its branch."""
    name = stem(name.removesuffix(".txt").removesuffix(".zip"))
    for mention in reversed(mentions(name)):
        name = f"{name[: mention.match.start()]} {name[mention.match.end() :]}"
    return tuple(without_version(f"{name} "))


def day(when: date) -> Period:
    return Period("day", when)


def month(when: date) -> Period:
    return day(when).widened("month")


def listed(tables: Iterable[Table]) -> str:
    return some_of(list(dict.fromkeys(table.name for table in tables)), NAMED)


def size(tables: Sequence[Table]) -> str:
    """Such as " (3 rows, Amount 609)". Empty where it is not known."""
    if not (rows := sum(table.read.rows or 0 for table in tables)):
        return ""
    totals = {name: sum(t.amounts.get(name, 0) for t in tables) for name in tables[0].amounts}
    name = max(totals, key=lambda each: abs(totals[each]), default="")
    return f" ({counted(rows, 'row')}{f', {name} {shown(round(totals[name], 2))}' if name else ''})"


def _is_amount(column: str) -> bool:
    """Whether its total means something. "Paid" ends in "id" only by chance."""
    last_word = words(f"{column} ")[-1:]
    return not (last_word and NO_AMOUNT.fullmatch(str(last_word[0])))


def _folder(table: Table) -> tuple[str | int, ...]:
    return member_of(posixpath.dirname(table.path))
