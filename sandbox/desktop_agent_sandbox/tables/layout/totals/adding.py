"""Adding up a column as a bookkeeper would, to find the rows that are sums of other rows."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise, product
from operator import mul
from typing import NamedTuple

import numpy as np

from desktop_agent_sandbox.tables.layout.totals.figures import Numbers
from desktop_agent_sandbox.tables.strings import Mask

_LOOK_AHEAD = 30
_MAX_MIXED_SIGNS = 5
_MAX_NETTED = 60


class Sum(NamedTuple):
    """A row that equals some rows before it. A part may itself be such a row."""

    row: int
    parts: list[int]
    # One for each part, where some are taken away, as costs are from income.
    signs: tuple[int, ...] = ()


def are_close(stated: Numbers, summed: Numbers, count: Numbers | float) -> Mask:
    """The rows may each have been rounded, to a cent or to a whole number."""
    rounding = np.where(stated % 1 == 0, 1, 0.01) * np.sqrt(count)
    slack = np.minimum(rounding, np.abs(stated) * 0.001) + 1e-9
    close: Mask = (np.abs(stated - summed) <= slack) & (stated != 0)
    return close


def columns_with_sums(amounts: Numbers, breaks: Mask, marked: Mask) -> list[int]:
    """The columns in which some row is the sum of all since the top or a break, at little cost."""
    places = np.arange(len(amounts))
    before = np.nancumsum(amounts, axis=0) - np.nan_to_num(amounts)
    latest = np.maximum.accumulate(places * breaks[:-1])
    # A total's own label may count as a break.
    previous = np.concatenate([[0], latest[:-1]])
    hits = np.zeros(amounts.shape[1], int)
    for start in (previous, latest[np.maximum(previous - 1, 0)], places * 0):
        count = (places - start)[:, None]
        close = are_close(amounts, before - before[start], count)
        hits += (close & (count + marked[:, None] > 1)).sum(axis=0)
    return [int(column) for column in np.argsort(-hits, kind="stable") if hits[column]]


def find_sums(
    values: list[float],
    breaks: Sequence[bool],
    marked: Sequence[bool],
    hinted: Sequence[bool],
    allowed: Sequence[bool],
) -> list[Sum]:
    """Of the `allowed` rows, those that add up.

    A `marked` row looks like a total anyway. A `hinted` one is so named, and may be a profit.
    """
    tape, found = _Tape(), []
    for row, value in enumerate(values):
        if breaks[row]:
            tape.mark_start()
        if math.isnan(value):
            continue
        match = tape.match(value, marked[row], hinted[row]) if value and allowed[row] else None
        if match and (marked[row] or not _is_early(values, row, tape.sum_of(*match))):
            found.append(Sum(row, tape.rows[match[0] :], match[1]))
            tape.replace(match[0], row, value)
        else:
            tape.add(row, value)
    return found


def _is_early(values: list[float], row: int, parts: float) -> bool:
    """Whether the sum is still to come, and this row equals those before it by chance."""
    later = values[row + 1 : row + _LOOK_AHEAD]
    sums = accumulate(later, initial=parts + values[row])
    return any(abs(value - summed) < 0.005 for value, summed in zip(later, sums, strict=False))


class _Tape:
    """The rows that no total has covered yet, with each total in the place of its parts."""

    def __init__(self) -> None:
        self.rows: list[int] = []
        # The sum before each place, and after the last.
        self._before = [0.0]
        self._starts = [0]
        self._totals: list[int] = []
        self._totals_by_cents: dict[int, int] = {}

    def mark_start(self) -> None:
        if self._starts[-1] != len(self.rows):
            self._starts.append(len(self.rows))

    def add(self, row: int, value: float) -> None:
        self.rows.append(row)
        self._before.append(self._before[-1] + value)

    def replace(self, start: int, row: int, value: float) -> None:
        del self.rows[start:], self._before[start + 1 :]
        while self._starts[-1] > start:
            self._starts.pop()
        while self._totals and self._totals[-1] >= start:
            self._totals.pop()
        self._totals.append(start)
        self._totals_by_cents[round(self._before[start] * 100)] = start
        self.add(row, value)
        self.mark_start()

    def sum_of(self, start: int, signs: tuple[int, ...]) -> float:
        """What the rows from this place on come to."""
        if not signs:
            return self._before[-1] - self._before[start]
        parts = (after - before for before, after in pairwise(self._before[start:]))
        return sum(map(mul, parts, signs), 0.0)

    def match(self, value: float, marked: bool, hinted: bool) -> tuple[int, tuple[int, ...]] | None:
        """Where the parts of this value start, and their signs."""
        end, before, totals = len(self.rows), self._before, self._totals
        starts = [*self._starts[:-4:-1], 0]
        if totals and totals[-1] == end - 1:
            starts.append(self._totals_by_cents.get(round((before[end] - value) * 100), 0))
        for start in starts:
            count = end - start
            # A group of one is likely only where there have been other groups.
            if count > 1 or (count == 1 and (marked or (totals and totals[-1] == start - 1))):
                gap = abs(before[end] - before[start] - value)
                if gap <= abs(value) * 0.001 and gap <= (0.01 if value % 1 else 1) * count**0.5:
                    return start, ()
        for start in [*totals[:-3:-1], *[0] * hinted]:
            if 1 < end - start <= _MAX_NETTED:
                parts = [before[at + 1] - before[at] for at in range(start, end)]
                for signs in _signs(len(parts), hinted):
                    if abs(sum(map(mul, parts, signs)) - value) < 0.005:
                        return start, signs
        return None


def _signs(count: int, hinted: bool) -> Iterator[tuple[int, ...]]:
    """Ways to take costs from income."""
    for added in range(1, count if hinted else 2):
        yield (1,) * added + (-1,) * (count - added)
    if hinted and count <= _MAX_MIXED_SIGNS:
        yield from ((1, *rest) for rest in product((1, -1), repeat=count - 1))
