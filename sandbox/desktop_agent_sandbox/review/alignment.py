"""Pairing the rows, columns or lines of two versions, though some were edited, added or removed.

`difflib` pairs only equal items, and can take minutes on a large table.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence, Set
from typing import Generic, TypeVar

from desktop_agent_sandbox.review.limits import Deadline

Item = TypeVar("Item", bound=Hashable)
Pairs = list[tuple[int, int]]

# Up to this many possible pairs, all are weighed.
_SMALL = 2500
# Rows that repeat are told apart by those that follow them.
_RUN = 12
# Makes an edit in place likelier than a removal beside an insertion.
_PAIRING_BONUS = 0.3


def align(
    old: Sequence[Item],
    new: Sequence[Item],
    parts: Callable[[Item], Set[Hashable]],
    deadline: Deadline,
) -> Pairs:
    """Pairs of positions, rising on both sides. Items are alike as far as they share `parts`."""
    return _Aligner(old, new, parts).pairs(deadline)


class _Aligner(Generic[Item]):
    def __init__(
        self, old: Sequence[Item], new: Sequence[Item], parts: Callable[[Item], Set[Hashable]]
    ) -> None:
        self._old, self._new, self._parts = old, new, parts

    def pairs(self, deadline: Deadline) -> Pairs:
        found: Pairs = []
        gaps = [(range(len(self._old)), range(len(self._new)))]
        while gaps:
            deadline.check()
            left, right = self._pair_equal_ends(*gaps.pop(), found)
            if not left or not right:
                continue
            if len(left) * len(right) <= _SMALL:
                found += self._weigh_all(left, right)
            elif anchors := self._anchors(left, right):
                found += anchors
                i, j = left.start, right.start
                for next_i, next_j in [*anchors, (left.stop, right.stop)]:
                    if i < next_i and j < next_j:
                        gaps.append((range(i, next_i), range(j, next_j)))
                    i, j = next_i + 1, next_j + 1
            else:
                found += zip(left, right, strict=False)
        return sorted(found)

    def _pair_equal_ends(self, left: range, right: range, found: Pairs) -> tuple[range, range]:
        for step in (1, -1):
            before = len(found)
            for i, j in zip(left[::step], right[::step], strict=False):
                if self._old[i] != self._new[j]:
                    break
                found.append((i, j))
            equal = len(found) - before
            left, right = left[::step][equal:][::step], right[::step][equal:][::step]
        return left, right

    def _anchors(self, left: range, right: range) -> Pairs:
        """Sure pairs: those that share something which no other item on either side has."""
        marks: list[Callable[[Sequence[Item], int], Iterable[Hashable]]] = [
            lambda items, at: [items[at]],
            lambda items, at: self._parts(items[at]),
            lambda items, at: [tuple(items[at : at + _RUN])],
        ]
        best: Pairs = []
        for mark in marks:
            old = _unique((hash(each), i) for i in left for each in mark(self._old, i))
            new = _unique((hash(each), j) for j in right for each in mark(self._new, j))
            votes = Counter((i, new[key]) for key, i in old.items() if key in new)
            best = max(best, _longest_rising(votes), key=len)
            if len(votes) * 2 >= min(len(left), len(right)):
                break
        return best

    def _weigh_all(self, left: range, right: range) -> Pairs:
        old = [self._parts(self._old[i]) for i in left]
        new = [self._parts(self._new[j]) for j in right]
        best = [[0.0] * (len(new) + 1) for _ in range(len(old) + 1)]
        paired = set()
        for i in reversed(range(len(old))):
            for j in reversed(range(len(new))):
                size = max(len(old[i]), len(new[j]))
                likeness = len(old[i] & new[j]) / size if size else 0.5
                together = best[i + 1][j + 1] + likeness + _PAIRING_BONUS
                best[i][j] = max(together, best[i + 1][j], best[i][j + 1])
                if together >= best[i][j] - 1e-9:
                    paired.add((i, j))
        found = []
        i = j = 0
        while i < len(old) and j < len(new):
            if (i, j) in paired:
                found.append((left[i], right[j]))
                i, j = i + 1, j + 1
            elif best[i + 1][j] >= best[i][j + 1]:
                i += 1
            else:
                j += 1
        return found


def _unique(marks: Iterable[tuple[int, int]]) -> dict[int, int]:
    places: dict[int, int] = {}
    for mark, place in marks:
        places[mark] = -1 if mark in places else place
    return {mark: place for mark, place in places.items() if place >= 0}


def _longest_rising(votes: Counter[tuple[int, int]]) -> Pairs:
    partner = {i: j for (i, j), _ in reversed(votes.most_common())}
    ends: list[int] = []
    last: list[int] = []
    previous: dict[int, int] = {}
    for i in sorted(partner):
        length = bisect_left(ends, partner[i])
        ends[length : length + 1] = [partner[i]]
        last[length : length + 1] = [i]
        previous[i] = last[length - 1] if length else -1
    chain = []
    i = last[-1] if last else -1
    while i >= 0:
        chain.append((i, partner[i]))
        i = previous[i]
    return chain[::-1]
