"""Figures that no step printed, but that follow from those that one did: totals, gaps, shares."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import permutations

from desktop_agent.checks.figures.claims import Claim
from desktop_agent.checks.figures.outputs import Output, Work
from desktop_agent.checks.numerals import Numeral

# Nobody works in their head with more rows than this, or from a longer output.
MOST_ROWS, MOST_CHARACTERS = 32, 20_000
# Where an invented figure would fit one of the results as often as this, a fit proves nothing.
CHANCE = 0.12
# Numbers that belong together, such as a column or a row.
Group = tuple[Numeral, ...]


def groups_in(output: Output, block: range, work: Work) -> Iterator[Group]:
    """The rows and columns of a small table, which stands on these lines of the output."""
    if len(block) > MOST_ROWS or len(output.text) > MOST_CHARACTERS:
        return
    rows: dict[int, list[Numeral]] = defaultdict(list)
    for numeral in sorted(output.numerals):
        row = output.layout.place(numeral.start)[0]
        if row in block and not work.origin(output, numeral):
            rows[row].append(numeral)
    # From the right, since a row's name may or may not be a number.
    columns: dict[int, list[Numeral]] = defaultdict(list)
    for numerals in rows.values():
        for place, numeral in enumerate(reversed(numerals)):
            columns[place].append(numeral)
    yield from map(tuple, (*rows.values(), *columns.values()))


def follows(claim: Claim, groups: Iterable[Group]) -> bool:
    """Whether plain arithmetic on one of the groups gives the figure, and hardly by chance."""
    figure = claim.numeral
    width = max(claim.high - claim.low, figure.unit)
    reach = max(0.4 * figure.size, 8 * width)
    small = (group for group in groups if len(group) <= MOST_ROWS)
    results = {round(abs(result), 9) for group in small for result in _results(group, figure)}
    near = [result for result in results if abs(result - figure.size) <= reach]
    fits = any(claim.low <= result <= claim.high for result in near)
    return fits and (len(near) - 1) * width / (2 * reach) < CHANCE


def _results(group: Group, figure: Numeral) -> Iterator[float]:
    alike = [_signed(each) for each in group if each.percent == figure.percent]
    plain = [_signed(each) for each in group if not each.percent]
    # A step often prints its percentages bare.
    for values in (alike, plain) if figure.percent else (alike,):
        if len(values) > 1:
            yield from (math.fsum(values), math.fsum(values) / len(values))
        for one, other in permutations(values, 2):
            yield from (one + other, one - other)
    total = math.fsum(plain)
    if figure.percent and total:
        yield from (100 * value / total for value in plain)
    for one, other in permutations(plain, 2):
        if other:
            ratio = one / other
            yield from (100 * ratio, 100 * (ratio - 1)) if figure.percent else (ratio,)


def _signed(numeral: Numeral) -> float:
    return -numeral.size if numeral.negative else numeral.size
