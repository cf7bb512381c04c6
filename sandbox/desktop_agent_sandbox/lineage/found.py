"""What following some cells back gives: their rows, and their values worked out from those."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from desktop_agent_sandbox.lineage import wording

Positions = NDArray[np.int64]
# Floats, or objects where they are not all numbers.
Values = NDArray[Any]

# In place of a row's number: the cell has no row, or stands for the rows of some parts.
NO_ROW, MANY_ROWS = -1, -2
NOWHERE: Positions = np.empty(0, np.int64)
UNFOLLOWED = "The code works it out in a way that the app cannot follow row by row."
DISAGREES = "Worked out again from its rows alone, it did not come to the same."
_MOST_ALTERNATIVES = 4


class Untraceable(Exception):
    """Its text is for the person."""


def require(condition: object) -> None:
    """For what a rule takes for granted."""
    if not condition:
        raise Untraceable(UNFOLLOWED)


class Sieve(NamedTuple):
    """A point at which rows were left out."""

    # What holds for the rows that passed, and why the others did not.
    condition: str
    reason: str = ""
    dropped: Callable[[], Positions] = lambda: NOWHERE


class Part(NamedTuple):
    """Rows, and what was done with their amounts. `function` is empty if nothing was."""

    function: str
    name: str
    rows: Positions
    amounts: Values
    sieves: tuple[Sieve, ...]
    is_lookup: bool = False
    # It was worked out on its own, as the total under a share is. Later filters do not touch it.
    is_apart: bool = False

    @property
    def words(self) -> str:
        return wording.of(self.function, self.name)


class Found(NamedTuple):
    """The arrays have an entry for each cell that was followed."""

    words: str
    values: Values
    rows: Positions
    # A zero that stands in for a row which is not to count, as in `where(paid, 0)`.
    idle: NDArray[np.bool_]
    sieves: tuple[Sieve, ...] = ()
    parts: tuple[Part, ...] = ()
    is_lookup: bool = False

    def own_part(self, function: str = "", is_lookup: bool = False) -> tuple[Part, ...]:
        """The cells that are single rows, if any are."""
        own = np.flatnonzero(self.rows >= 0)
        part = Part(function, self.words, self.rows[own], self.values[own], self.sieves, is_lookup)
        return (each_once(part) if is_lookup else part,) if len(own) else ()


def each_once(part: Part) -> Part:
    rows, first = np.unique(part.rows, return_index=True)
    return part._replace(rows=rows, amounts=part.amounts[first])


def plain(values: Any) -> Values:
    series = values if isinstance(values, pd.Series) else pd.Series(values)
    if series.dtype.kind in "iufb":
        return np.asarray(series.to_numpy(float, na_value=np.nan))
    return np.asarray(series.to_numpy(object))


def require_same(worked_out: Values, actual: Values) -> None:
    """A blank may have been filled with a zero."""
    with suppress(TypeError, ValueError):
        one, other = (
            np.where(pd.isna(each), 0, each).astype(float) for each in (worked_out, actual)
        )
        if not np.allclose(one, other, rtol=1e-7, atol=1e-9):
            raise Untraceable(DISAGREES)
        return
    known = ~pd.isna(worked_out)
    if (known == pd.isna(actual)).any() or (worked_out[known] != actual[known]).any():
        raise Untraceable(DISAGREES)


def gathered(size: int, pieces: Sequence[tuple[Positions, Found]]) -> Found:
    """One result from several, each of which has some of its cells. The others are blank."""
    every = [found for _, found in pieces]
    kind = float if all(found.values.dtype != object for found in every) else object
    values = np.full(size, np.nan, kind)
    rows, idle = np.full(size, NO_ROW), np.zeros(size, bool)
    alike: dict[object, list[Part]] = {}
    for places, found in pieces:
        values[places], rows[places], idle[places] = found.values, found.rows, found.idle
        for number, part in enumerate(found.parts):
            key = (number, part.function, part.name, part.is_lookup, part.is_apart)
            alike.setdefault(key, []).append(part)
    return Found(
        wording.listed([found.words for found in every]),
        values,
        rows,
        idle,
        _either([found.sieves for found in every]),
        tuple(map(_merged, alike.values())),
        bool(every) and all(found.is_lookup for found in every),
    )


def _merged(parts: list[Part]) -> Part:
    whole = parts[0]._replace(
        rows=np.concatenate([part.rows for part in parts]),
        amounts=np.concatenate([part.amounts for part in parts]),
        sieves=_either([part.sieves for part in parts]),
    )
    return each_once(whole) if parts[1:] and (whole.is_lookup or whole.is_apart) else whole


def _either(ways: list[tuple[Sieve, ...]]) -> tuple[Sieve, ...]:
    """For rows that each came one of these ways. A condition stays only if it holds for all."""
    if len(ways) < 2:
        return ways[0] if ways else ()
    each = [[sieve.condition for sieve in way if sieve.condition] for way in ways]
    shared = [text for text in each[0] if all(text in others for others in each)]
    own = dict.fromkeys(wording.both([t for t in texts if t not in shared]) for texts in each)
    if all(own) and len(own) <= _MOST_ALTERNATIVES:
        shared.append(" or ".join(own))
    reasons = {sieve.dropped: sieve._replace(condition="") for way in ways for sieve in way}
    return (*reasons.values(), *map(Sieve, shared))
