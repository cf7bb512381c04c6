"""Columns of cells that know where they came from. Together they make a graph.

Following a cell works its value out again from the rows as they were read, and holds each stage to
the values that the code had there. So a rule that is mistaken gives no rows, and not wrong ones.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from desktop_agent_sandbox.lineage.found import (
    MANY_ROWS,
    NO_ROW,
    NOWHERE,
    UNFOLLOWED,
    Found,
    Positions,
    Sieve,
    Untraceable,
    Values,
    gathered,
    plain,
    require_same,
)
from desktop_agent_sandbox.lineage.wording import Meaning


class Cells:
    """A column whose origin is not known, and the base of those whose origin is."""

    def __init__(self, meaning: Meaning | None = None, reason: str = UNFOLLOWED) -> None:
        self.meaning = meaning or Meaning()
        self._reason = reason

    def follow(self, at: Positions) -> Found:
        raise Untraceable(self._reason)

    def rows(self, at: Positions) -> Positions:
        """Unchecked and in no order, for rows that were left out."""
        return NOWHERE

    def cell(self, at: int) -> "Cell":
        return Cell(self, at)


class Cell(NamedTuple):
    cells: Cells
    at: int


class Original(Cells):
    """A column as it was read. Without `values`, the rows themselves."""

    def __init__(self, name: str, first_row: int, values: Callable[[], Any] | None) -> None:
        super().__init__(Meaning(name))
        self._first, self._values = first_row, values

    def follow(self, at: Positions) -> Found:
        values = plain(self._values().take(at)) if self._values else np.ones(len(at))
        return Found(self.meaning.words, values, self.rows(at), np.zeros(len(at), bool))

    def rows(self, at: Positions) -> Positions:
        return at + self._first


class Filter(NamedTuple):
    """A `Sieve`, with the positions that passed it where those are not just the ones taken."""

    condition: str
    reason: str
    passed: Positions | None = None


MATCHED = Filter("it has a match in the other table", "it has no match in the other table")
NOT_A_REPEAT = Filter("it is not a repeat of another", "it repeats another row")


def repeats(positions: Positions) -> bool:
    return bool(np.bincount(positions[positions >= 0]).max(initial=0) > 1)


class Taken(Cells):
    """Some cells of a column of `size`, in any order. At -1 there is a blank."""

    def __init__(
        self,
        parent: Cells,
        size: int,
        positions: Positions,
        filters: Sequence[Filter] = (),
        is_lookup: bool = False,
    ) -> None:
        super().__init__(parent.meaning)
        self._parent, self._size, self._positions = parent, size, positions
        self._filters, self._is_lookup = filters, is_lookup

    def follow(self, at: Positions) -> Found:
        wanted = self._positions[at]
        known = np.flatnonzero(wanted >= 0)
        found = self._parent.follow(wanted[known])
        if len(known) < len(at):
            found = gathered(len(at), [(known, found)])
        parts = found.parts
        if self._is_lookup:
            parts = tuple(part._replace(is_apart=True) for part in parts)
        elif len(at) > 1:
            # How one total was picked out from the others says nothing about its rows.
            said = tuple(Sieve(each.condition) for each in self._filters)
            parts = tuple(p if p.is_apart else p._replace(sieves=p.sieves + said) for p in parts)
        return found._replace(
            sieves=found.sieves + self._sieves,
            parts=parts,
            is_lookup=found.is_lookup or self._is_lookup,
        )

    def rows(self, at: Positions) -> Positions:
        wanted = self._positions[at]
        return self._parent.rows(wanted[wanted >= 0])

    @cached_property
    def _sieves(self) -> tuple[Sieve, ...]:
        return tuple(
            Sieve(each.condition, each.reason, cache(partial(self._dropped, each.passed)))
            for each in self._filters
        )

    def _dropped(self, passed: Positions | None) -> Positions:
        passed = self._positions if passed is None else passed
        gone = np.ones(self._size, bool)
        gone[passed[passed >= 0]] = False
        return self._parent.rows(np.flatnonzero(gone))


class Stacked(Cells):
    """Columns end to end. None stands for one of blanks."""

    def __init__(self, parents: Sequence[Cells | None], sizes: Sequence[int]) -> None:
        super().__init__(next((each.meaning for each in parents if each), None))
        self._parents, self._starts = parents, np.cumsum([0, *sizes])

    def follow(self, at: Positions) -> Found:
        pieces = [(places, parent.follow(own)) for parent, places, own in self._split(at)]
        found = gathered(len(at), pieces)
        return found if pieces else found._replace(words=self.meaning.words)

    def rows(self, at: Positions) -> Positions:
        return np.concatenate([NOWHERE, *(parent.rows(own) for parent, _, own in self._split(at))])

    def _split(self, at: Positions) -> Iterator[tuple[Cells, Positions, Positions]]:
        owners = pd.Series(np.searchsorted(self._starts, at, "right") - 1)
        groups: Any = owners.groupby(owners).indices
        for number, places in groups.items():
            if parent := self._parents[number]:
                yield parent, places, at[places] - self._starts[number]


class Listed(Cells):
    """Single cells from anywhere, as in a list of numbers. None stands for a blank."""

    def __init__(self, cells: Sequence[Cell | None]) -> None:
        super().__init__(next((each.cells.meaning for each in cells if each), None))
        self._cells = cells

    def follow(self, at: Positions) -> Found:
        pieces = [(places, parent.follow(own)) for parent, places, own in self._split(at)]
        return gathered(len(at), pieces)

    def rows(self, at: Positions) -> Positions:
        return np.concatenate([NOWHERE, *(parent.rows(own) for parent, _, own in self._split(at))])

    def cell(self, at: int) -> Cell:
        return self._cells[at] or Cell(self, at)

    def _split(self, at: Positions) -> Iterator[tuple[Cells, Positions, Positions]]:
        pairs: dict[Cells, list[tuple[int, int]]] = {}
        for place, position in enumerate(at.tolist()):
            if cell := self._cells[position]:
                pairs.setdefault(cell.cells, []).append((place, cell.at))
        for parent, own in pairs.items():
            places, positions = np.array(own).T
            yield parent, places, positions


class Later(Cells):
    """A column that is built only if it is followed, as few of a step's columns are."""

    def __init__(self, meaning: Meaning, build: Callable[[], Cells]) -> None:
        super().__init__(meaning)
        self._built = cache(build)

    def follow(self, at: Positions) -> Found:
        return self._built().follow(at)

    def rows(self, at: Positions) -> Positions:
        return self._built().rows(at)


class Named(Cells):
    """A column under other words. With `keeps_formula`, its own follow them in brackets."""

    def __init__(self, parent: Cells, meaning: Meaning, keeps_formula: bool = False) -> None:
        super().__init__(meaning._replace(each=parent.meaning.each))
        self._parent, self._keeps_formula = parent, keeps_formula

    def follow(self, at: Positions) -> Found:
        found, words = self._parent.follow(at), self.meaning.words
        if self._keeps_formula:
            if self.meaning.each is not None or found.words.startswith(f"{words} ("):
                return found
            is_same = _letters(found.words) in map(_letters, (words, Meaning().words))
            words += "" if is_same else f" ({found.words})"
        return found._replace(words=words)

    def rows(self, at: Positions) -> Positions:
        return self._parent.rows(at)


def _letters(words: str) -> str:
    return "".join(filter(str.isalnum, words.casefold()))


class Term(NamedTuple):
    """A column, with the values that the code had in it: a Series, a list, or None for any."""

    cells: Cells
    actual: Any = None

    def follow(self, at: Positions) -> Found:
        found = self.cells.follow(at)
        if self.actual is not None:
            require_same(found.values, values_at(self.actual, at))
        return found


def values_at(values: Any, at: Positions) -> Values:
    return plain(values.take(at) if isinstance(values, pd.Series) else [values[i] for i in at])


class Computed(Cells):
    """Each cell is worked out from the cells beside it in `terms`, and from nothing else.

    `spell` gives its meaning from theirs. `chooses`: a zero may stand for a row that is not to
    count. `multiplies`: a term from other rows than the first is only a rate or a price.
    """

    def __init__(
        self,
        values: Any,
        terms: Sequence[Term],
        spell: Callable[[Sequence[Meaning]], Meaning],
        chooses: bool = False,
        multiplies: bool = False,
    ) -> None:
        meanings = [term.cells.meaning for term in terms]
        super().__init__(spell(meanings)._replace(each=meanings[0].each))
        self._values, self._terms, self._spell = values, terms, spell
        self._chooses, self._multiplies = chooses, multiplies

    def follow(self, at: Positions) -> Found:
        every = [term.follow(at) for term in self._terms]
        values = values_at(self._values, at)
        majors = [found for found in every if not found.is_lookup] or every
        parts = [part for found in every for part in found.parts]
        rows = np.full(len(at), NO_ROW)
        for found in majors:
            rows = np.where(rows == NO_ROW, found.rows, rows)
        differ = any((found.rows != rows)[found.rows != NO_ROW].any() for found in majors)
        if differ and not (self._multiplies and all(MANY_ROWS not in f.rows for f in majors)):
            rows = np.where(rows == NO_ROW, NO_ROW, MANY_ROWS)
            parts += [part for found in majors for part in found.own_part()]
            every_other = [found for found in every if all(found is not each for each in majors)]
        else:
            every_other = [f for f in every if (f.rows != rows)[f.rows >= 0].any()]
        parts += [part for found in every_other for part in found.own_part(is_lookup=True)]
        hollow = np.any([found.idle | pd.isna(found.values) for found in every], axis=0)
        meanings = [
            term.cells.meaning._replace(words=found.words)
            for term, found in zip(self._terms, every, strict=True)
        ]
        return Found(
            self._spell(meanings).words,
            values,
            rows,
            np.asarray(pd.Series(values).eq(0) & (hollow | self._chooses)),
            majors[0].sieves,
            tuple(parts),
            all(found.is_lookup for found in every),
        )

    def rows(self, at: Positions) -> Positions:
        return self._terms[0].cells.rows(at)


def either(first: Any, one: Cells, other: Cells) -> Cells:
    """The cells of `one` where `first` is true, and elsewhere those of `other`."""
    size = len(first)
    positions = np.arange(size) + np.where(first, 0, size)
    return Taken(Stacked([one, other], [size, size]), 2 * size, positions)


def repeated(cell: Cell, times: int) -> Cells:
    """One number, beside each of some rows."""
    return Taken(cell.cells, 0, np.broadcast_to(np.int64(cell.at), times), is_lookup=True)


def alone(cell: Cell) -> Cells:
    return Taken(cell.cells, 0, np.array([cell.at]))
