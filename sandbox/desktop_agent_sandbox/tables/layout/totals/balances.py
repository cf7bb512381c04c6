"""Opening and closing balances that stand among the payments."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import combinations, pairwise

import numpy as np
import pyarrow.compute as pc

from desktop_agent_sandbox.tables.layout.totals.figures import Figures
from desktop_agent_sandbox.tables.layout.totals.labels import is_balance_label
from desktop_agent_sandbox.tables.strings import as_mask

_MAX_BALANCES = 2_000
_COLUMNS_TRIED = 6


def find_balances(figures: Figures) -> tuple[set[int], set[int]]:
    """The balances that the payments between them prove, and those that only a label names."""
    words = set(filter(is_balance_label, set(figures.words.values())))
    named = sorted(row for row, word in figures.words.items() if word in words)
    named = [row for row in named[:_MAX_BALANCES] if _is_among_payments(figures, row)]
    ends = 0, figures.height - 1
    pairs = list(pairwise(named))
    if not pairs and all(_is_among_payments(figures, row) for row in ends) and _are_kin(figures):
        pairs = [ends]
    proved = {row for pair in pairs if _agree(figures, *pair) for row in pair}
    # In a table of balances, such as a balance sheet, they are the data.
    few = len(named) * 2 <= figures.height and figures.conventions.dated
    return proved, set(named) - proved if few else set()


def _is_among_payments(figures: Figures, row: int) -> bool:
    """A balance in the last column, where payments have their own columns, harms no sum."""
    filled = ~np.isnan(figures.amounts[row])
    if len(filled) > 1 and not filled[-3:-1].any():
        return bool(filled[-1] and figures.body.filled[figures.numeric[-1]].mean() < 0.9)
    return bool(filled.any())


def _are_kin(figures: Figures) -> bool:
    """Whether the first and the last row are alike, and unlike the rest, in any language.

    Their arithmetic alone is that of a first record and a total.
    """
    last = figures.height - 1
    if last < 3 or last in figures.labels or not figures.conventions.dated:
        return False
    if figures.apart[[0, last]].all() and not figures.apart[1:last].any():
        return True
    one, other = (figures.name(row).lower() for row in (0, last))
    start, _, size = SequenceMatcher(None, one[:60], other[:60]).find_longest_match()
    word = one[start : start + size]
    at_an_end = other.startswith(word) or other.endswith(word)
    between = str(figures.texts(list(range(1, min(last, 20))))).lower()
    return one != other and at_an_end and len(word.strip().encode()) > 3 and word not in between


def _agree(figures: Figures, first: int, last: int) -> bool:
    """Either may be the opening one, and either may be overdrawn with no sign to show it."""
    if last - first < 2:
        return False
    one, other = (np.abs(own[~np.isnan(own)][-3:]) for own in figures.amounts[[first, last]])
    changes = np.abs([*np.subtract.outer(one, other).flat, *np.add.outer(one, other).flat])
    # Small whole numbers agree by chance, unless labels vouch for them.
    least = 0 if first in figures.words else 100
    return any(
        abs(moved) > least and (np.abs(changes - abs(moved)) < 0.005).any()
        for moved in _movements(figures, first + 1, last)
    )


def _movements(figures: Figures, start: int, end: int) -> Iterator[float]:
    """The payments' sum: signed, in two columns, or beside a column such as D or C."""
    amounts = np.nan_to_num(figures.amounts[start:end, -_COLUMNS_TRIED:])
    amounts[[row - start for row in figures.labels if start <= row < end]] = 0
    sums = amounts.sum(axis=0)
    yield from sums
    yield from (abs(one) - abs(other) for one, other in combinations(sums, 2))
    for index in figures.others[:12]:
        sides = figures.body.column(index)[start:end]
        if len(kinds := pc.unique(sides).drop_null()) == 2:
            yield from np.where(as_mask(pc.equal(sides, kinds[0])), 1, -1) @ amounts
