"""Where a table's rows came from, and what has happened to them on the way.

Whether a join did harm often shows only later, when a repeated amount is added up or a blank is
skipped. So each DataFrame and Series carries its origin, and hands it on to what is made from it.
"""

from collections.abc import Iterable
from functools import wraps
from types import ModuleType
from typing import Any, Literal, NamedTuple

from desktop_agent_sandbox.protocol.steps import Finding
from desktop_agent_sandbox.protocol.tables import Read
from desktop_agent_sandbox.watch.callers import WatchedCall, by_the_step, observe
from desktop_agent_sandbox.watch.observed import Observed

# Not among pandas' own `attrs`, which code can see and which are saved into files.
_ATTRIBUTE = "_watched_origin"
_MAX_MARKS = 20
_NEARLY_ALL = 0.9


class Source(NamedTuple):
    path: str
    sheet: str | None = None
    # As it was read, in lower case.
    columns: frozenset[str] = frozenset()


class Mark(NamedTuple):
    """Something in a table that may yet spoil a result."""

    # "repeats": `columns` hold values more than once, and the table should have only `rows`.
    # "gaps": a lookup left blanks in `columns`. "lacking": some files did not have `columns`.
    # "total": a row holds the `total` of `columns`. "part": rows are missing, which spoils any sum,
    # or if there are `columns`, a sum by those.
    state: Literal["repeats", "gaps", "lacking", "total", "part"]
    # What to say if it does.
    finding: Finding
    columns: frozenset[str]
    rows: int = 0
    # Of the columns that are lacking, taken together.
    total: float | None = None
    # It has been said already.
    told: bool = False


class Origin(NamedTuple):
    sources: frozenset[Source] = frozenset()
    # The code has picked out some of the rows.
    narrowed: bool = False
    marks: tuple[Mark, ...] = ()
    # Each row is the total of a group.
    summed: bool = False

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(sorted({source.path for source in self.sources}))

    def joined(self, other: "Origin") -> "Origin":
        if other is self or other is UNKNOWN:
            return self
        if self is UNKNOWN:
            return other
        both = Origin(self.sources | other.sources, self.narrowed or other.narrowed, self.marks)
        return both.marked(*other.marks)

    def marked(self, *marks: Mark) -> "Origin":
        return self._replace(marks=tuple(dict.fromkeys((*self.marks, *marks)))[-_MAX_MARKS:])

    def without(self, *marks: Mark) -> "Origin":
        return self._replace(marks=tuple(mark for mark in self.marks if mark not in marks))

    def having(self, state: str) -> list[Mark]:
        return [mark for mark in self.marks if mark.state == state]


UNKNOWN = Origin()


def origin_of(table: Any) -> Origin:
    origin: Origin = getattr(table, "__dict__", {}).get(_ATTRIBUTE, UNKNOWN)
    return origin


def set_origin(table: Any, origin: Origin) -> None:
    table.__dict__[_ATTRIBUTE] = origin


def read_from(read: Read) -> Origin:
    columns = frozenset(column.name.lower() for column in read.columns)
    return Origin(frozenset({Source(read.path, read.sheet, columns)}))


def came_from(table: Any, read: Read) -> None:
    set_origin(table, read_from(read))


def add_marks(table: Any, marks: Iterable[Mark]) -> None:
    set_origin(table, origin_of(table).marked(*marks))


def rows_removed(observed: Observed, origin: Origin, marks: list[Mark]) -> Origin:
    """The code has taken out the repeated rows that `marks` stand for."""
    for mark in marks:
        if mark.told:
            observed.cure(mark.finding)
    return origin.without(*marks)


def install(pandas: ModuleType) -> None:
    _hand_on(pandas.core.generic.NDFrame)
    observe(pandas.DataFrame, "__setitem__", _column_set)
    observe(pandas.DataFrame, "drop_duplicates", _duplicates_dropped)
    observe(pandas.Series, "drop_duplicates", _duplicates_dropped)


def _hand_on(table_type: Any) -> None:
    """pandas shows each table that it makes the one, or the several, that it was made from."""
    finalize = table_type.__finalize__

    @wraps(finalize)
    def handing_on(self: Any, other: Any, method: str | None = None, **options: Any) -> Any:
        known = getattr(other, "__dict__", None)
        if known and (origin := known.get(_ATTRIBUTE)):
            # A row that is taken out of a table is a Series, whose length means something else.
            fewer = self.ndim == other.ndim and len(self) < len(other)
            if fewer and not origin.narrowed and method != "groupby":
                origin = origin._replace(narrowed=True)
            self.__dict__[_ATTRIBUTE] = self.__dict__.get(_ATTRIBUTE, UNKNOWN).joined(origin)
        elif known and "input_objs" in known:
            for each in other.input_objs:
                set_origin(self, origin_of(self).joined(origin_of(each)))
        return finalize(self, other, method, **options)

    table_type.__finalize__ = handing_on


def _column_set(_: Observed, call: WatchedCall) -> None:
    table, _name, values = call.args
    if gaps := origin_of(values).having("gaps"):
        add_marks(table, gaps)


def _duplicates_dropped(observed: Observed, call: WatchedCall) -> None:
    """What is left has every key that it had, so it is no narrower."""
    table = call.args[0]
    if (origin := origin_of(table)) is not UNKNOWN and by_the_step(call):
        left = table if call.result is None else call.result
        gone = [mark for mark in origin.having("repeats") if len(left) <= mark.rows]
        whole = table.ndim == 2 and len(left) >= _NEARLY_ALL * min(
            (m.rows for m in gone), default=0
        )
        set_origin(left, rows_removed(observed, origin, gone) if whole else origin.without(*gone))


def gaps_dropped(observed: Observed, table: Any, left: Any, alone: bool) -> None:
    """The rows for which a lookup found nothing are gone. `alone`: and no others."""
    for mark in origin_of(table).having("gaps") if len(left) < len(table) else ():
        added = [name for name in table if str(name).lower() in mark.columns]
        gaps = int(table[added].isna().any(axis=1).sum())
        are_gone = gaps and not left[added].isna().any(axis=None)
        if are_gone and (not alone or len(left) + gaps == len(table)):
            observed.find(mark.finding)


def filtered(observed: Observed, before: Any, table: Any) -> None:
    """A filter can undo a repeat too, as when it keeps the price that held on each order's day."""
    gaps_dropped(observed, before, table, alone=True)
    origin = origin_of(table)
    gone = [
        mark
        for mark in origin.having("repeats")
        if _NEARLY_ALL * mark.rows <= len(table) <= mark.rows
        and not table.duplicated([n for n in table if str(n).lower() in mark.columns]).any()
    ]
    if gone:
        set_origin(table, rows_removed(observed, origin, gone))
