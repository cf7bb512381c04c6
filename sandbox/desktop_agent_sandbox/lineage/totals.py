"""Cells that stand for groups of rows: sums, counts, means and the like."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from desktop_agent_sandbox.lineage import wording
from desktop_agent_sandbox.lineage.cells import (
    Cell,
    Cells,
    Computed,
    Filter,
    Later,
    Listed,
    Taken,
    Term,
)
from desktop_agent_sandbox.lineage.found import (
    MANY_ROWS,
    NO_ROW,
    NOWHERE,
    Found,
    Part,
    Positions,
    Sieve,
    Values,
    each_once,
)
from desktop_agent_sandbox.lineage.wording import Meaning

FUNCTIONS = frozenset({*wording.FUNCTIONS, "size", "count"})
_ZERO_IF_NONE = ("sum", "size", "nunique")
# A row that a join has repeated adds nothing to these.
_PICKS = ("max", "min", "first", "last", "nunique")
_MOST_NAMED = 4


class Groups(NamedTuple):
    size: int
    # The group of each row, or -1.
    codes: Callable[[], Positions]
    # The words for each key, and the keys' values for a group.
    keys: Sequence[str] = ()
    labels: Callable[[int], Sequence[Any]] = lambda group: ()

    @classmethod
    def one(cls, rows: int) -> "Groups":
        return cls(1, lambda: np.zeros(rows, np.int64))

    def test(self, group: int) -> Meaning:
        pairs = zip(self.keys, self.labels(group), strict=False)
        return wording.all_of([_is(key, label) for key, label in pairs])


def _is(key: str, label: Any) -> Meaning:
    return wording.comparison("eq", key, wording.spelt(label))


class Grouped(Cells):
    """One cell for each group, to which every row of the group counts."""

    def __init__(
        self, term: Term, groups: Groups, function: str, options: Mapping[str, Any]
    ) -> None:
        super().__init__(_meaning(function, term.cells.meaning.words, groups))
        self._term, self._groups = term, groups
        self._function, self._options = function, options

    def follow(self, at: Positions) -> Found:
        codes, function = self._groups.codes(), self._function
        is_member = np.isin(codes, at)
        members = np.flatnonzero(is_member)
        found = self._term.follow(members)
        sieves = [self._sieve(np.unique(at), is_member)]
        if function == "sum" and found.idle.any():
            idle = partial(self._term.cells.rows, members[found.idle])
            sieves.append(Sieve("there is something to add", "it adds nothing", idle))
            members = members[~found.idle]
            found = self._term.follow(members)
        placed = found.rows != NO_ROW
        values = reduced(function, found.values[placed], codes[members][placed], at, self._options)
        found = found._replace(sieves=(*found.sieves, *sieves))
        own = found.own_part(function, found.is_lookup and bool(found.parts))
        if function in _PICKS:
            own = tuple(map(each_once, own))
        parts, words = found.parts, wording.of(function, found.words)
        if not own and not parts:
            # So that a share of nothing is not taken for the total under it.
            own = (Part(function, found.words, NOWHERE, np.empty(0), ()),)
        elif not own:
            said = tuple(Sieve(sieve.condition) for sieve in sieves)
            parts = tuple(p if p.is_apart else p._replace(sieves=p.sieves + said) for p in parts)
            words = self._of_totals(found)
        return Found(
            words, values, np.full(len(at), MANY_ROWS), np.zeros(len(at), bool), (), own + parts
        )

    def rows(self, at: Positions) -> Positions:
        return self._term.cells.rows(np.flatnonzero(np.isin(self._groups.codes(), at)))

    def _of_totals(self, found: Found) -> str:
        each = self._term.cells.meaning.each
        if each is None or not found.parts:
            return wording.of(self._function, found.words)
        if self._function == "size":
            return f"count of the groups by {each}" if each else "count of the results"
        if self._function == "sum" and all(p.function in ("sum", "size") for p in found.parts):
            said = list(dict.fromkeys(part.words for part in found.parts))
            if found.words == wording.listed(said):
                return " + ".join(said)
        return wording.of(
            self._function,
            f"the {found.words}" + f" for each {each.removeprefix('the ')}" * bool(each),
        )

    def _sieve(self, wanted: Positions, is_member: Any) -> Sieve:
        groups, test = self._groups, Meaning("", "its group is not among those that count")
        if groups.keys and 0 < len(wanted) <= min(_MOST_NAMED, max(1, groups.size - 1)):
            test = wording.any_of([groups.test(group) for group in wanted.tolist()])
        dropped = cache(lambda: self._term.cells.rows(np.flatnonzero(~is_member)))
        return Sieve(test.words, test.opposite, dropped)


def reduced(
    function: str, values: Values, codes: Positions, at: Positions, options: Mapping[str, Any]
) -> Values:
    grouped = pd.Series(values).infer_objects().groupby(codes)
    results = getattr(grouped, function)(**options)
    filler = {"fill_value": 0} if function in _ZERO_IF_NONE else {}
    results = results.reindex(at, **filler)
    return np.asarray(results.to_numpy(float if results.dtype.kind in "iufb" else object))


def total(
    function: str, rows: Cells, term: Term, groups: Groups, options: Mapping[str, Any] | None = None
) -> Cells:
    """As pandas or SQL works it out, from only the rows that count. `rows` are the table's own."""
    if function == "size":
        return Grouped(Term(rows), groups, "size", {})
    meaning = _meaning(function, term.cells.meaning.words, groups)
    return Later(meaning, partial(_total, function, rows, term, groups, options or {}))


def _total(
    function: str, rows: Cells, term: Term, groups: Groups, options: Mapping[str, Any]
) -> Cells:
    values, meaning = pd.Series(term.actual).reset_index(drop=True), term.cells.meaning
    filled = values.notna().to_numpy()
    tests = [] if filled.all() else [(wording.comparison("notna", meaning.words), filled)]
    if function == "count":
        return passing(Term(rows), tests, groups, "size")
    if function in ("sum", "mean") and pd.api.types.infer_dtype(values) == "boolean":
        is_true = values.to_numpy(bool, na_value=False)
        hits = passing(Term(rows), [(wording.as_test(meaning), is_true)], groups, "size")
        if function == "sum":
            return hits
        every = np.arange(groups.size)
        shares = reduced("mean", is_true[filled], groups.codes()[filled], every, {})
        return share(shares, hits, passing(Term(rows), tests, groups, "size"))
    if function in ("max", "min", "first", "last"):
        among = (values if function in ("max", "min") else values.index.to_series()).where(filled)
        holds = among.eq(among.groupby(groups.codes()).transform(function))
        test = Meaning("", f"it is not the {wording.FUNCTIONS[function]}")
        tests = [(test, holds.to_numpy(bool, na_value=False))]
    return passing(Term(term.cells, values), tests, groups, function, options)


def passing(
    term: Term,
    tests: Sequence[tuple[Meaning, Any]],
    groups: Groups,
    function: str,
    options: Mapping[str, Any] | None = None,
) -> Cells:
    """The total over the rows for which every one of the masks is true."""
    if tests:
        codes = groups.codes()
        kept = np.flatnonzero(np.all([mask for _, mask in tests], axis=0))
        filters = [Filter(test.words, test.opposite, np.flatnonzero(mask)) for test, mask in tests]
        actual = None if term.actual is None else term.actual.take(kept)
        term = Term(Taken(term.cells, len(codes), kept, filters), actual)
        groups = groups._replace(codes=cache(lambda: codes[kept]))
    return Grouped(term, groups, function, options or {})


def share(values: Any, part: Cells, whole: Cells) -> Cells:
    terms = [Term(part), Term(whole)]
    return Computed(pd.Series(values), terms, lambda m: wording.formula("truediv", m[0], m[1]))


class Added(Cells):
    """The sum of two numbers. A loop may chain any number of these."""

    def __init__(self, terms: Sequence[tuple[Cell, Any]]) -> None:
        meanings = [cell.cells.meaning for cell, _ in terms]
        is_mixed = any(each.is_loose or each.words != meanings[0].words for each in meanings)
        super().__init__(meanings[0]._replace(is_loose=is_mixed))
        self._terms = terms

    def follow(self, at: Positions) -> Found:
        return self._whole().follow(at)

    def rows(self, at: Positions) -> Positions:
        return self._whole().rows(at)

    def _whole(self) -> Cells:
        terms, waiting = [], list(reversed(self._terms))
        while waiting:
            cell, value = waiting.pop()
            if isinstance(cell.cells, Added):
                waiting += reversed(cell.cells._terms)
            else:
                terms.append((cell, value))
        cells, values = zip(*terms, strict=True)
        return Grouped(Term(Listed(cells), values), Groups.one(len(cells)), "sum", {})


def _meaning(function: str, subject: str, groups: Groups) -> Meaning:
    words = wording.of("size" if function == "count" else function, subject)
    return Meaning(wording.short(words), each=" and ".join(groups.keys))
