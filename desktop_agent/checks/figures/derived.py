"""Figures that no step printed, but that follow from those that one did: totals, gaps, shares."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice, permutations

from desktop_agent.checks.figures.claims import Claim
from desktop_agent.checks.figures.outputs import Output, Work, sightings
from desktop_agent.checks.figures.prose import YEAR
from desktop_agent.checks.numerals import Numeral

# Nobody works in their head with more rows than this, or from a longer output.
MOST_ROWS, MOST_CHARACTERS = 32, 20_000
# Of the places in which one figure was printed.
MOST_PLACES = 4
# Where an invented figure would fit one of the results as often as this, a fit proves nothing.
CHANCE = 0.12
_FOOTER = re.compile(r"\[\d+ rows? x|Name: |Length: |Freq: ")
# Numbers that belong together, such as a column or a row.
Group = Sequence[Numeral]


def is_derived(claim: Claim, nearby: Sequence[Claim], work: Work) -> bool:
    """Whether it follows from the sound figures nearby, or from the tables that showed those."""
    tables = {
        (output, output.layout.block(output.layout.place(printed.start)[0]))
        for each in nearby
        # A shorter one stands in nearly any table.
        if len(each.numeral.digits) > 2
        for output, printed, _ in islice(sightings(each, reversed(work.outputs)), MOST_PLACES)
    }
    in_tables = [group for output, block in tables for group in _groups(output, block, work)]
    # Each apart, since the many results of pairs would drown the few totals in chance.
    return any(
        _fits(claim, {round(abs(r), 9) for group in groups for r in results(group, claim.numeral)})
        for groups in ([[each.numeral for each in nearby]], in_tables)
        for results in (_of_all, _of_pairs)
    )


def _groups(output: Output, block: range, work: Work) -> Iterator[Group]:
    """The rows and columns of a small table, which stands on these lines of the output."""
    if len(block) > MOST_ROWS or len(output.text) > MOST_CHARACTERS:
        return
    rows: dict[int, list[Numeral]] = defaultdict(list)
    for numeral in sorted(output.numerals):
        row = output.layout.place(numeral.start)[0]
        is_heading = row == block.start and re.fullmatch(YEAR, numeral.digits)
        in_table = row in block and not is_heading and not _FOOTER.match(output.layout.lines[row])
        if in_table and not work.origin(output, numeral):
            rows[row].append(numeral)
    # From the right, since a row's name may or may not be a number.
    columns: dict[int, list[Numeral]] = defaultdict(list)
    for numerals in rows.values():
        for place, numeral in enumerate(reversed(numerals)):
            columns[place].append(numeral)
    yield from (each for each in (*rows.values(), *columns.values()) if len(each) <= MOST_ROWS)


def _fits(claim: Claim, results: set[float]) -> bool:
    size, width = claim.numeral.size, max(claim.high - claim.low, claim.numeral.unit)
    reach = max(0.4 * size, 8 * width)
    near = [result for result in results if abs(result - size) <= reach]
    fits = any(claim.low <= result <= claim.high for result in near)
    return fits and (len(near) - 1) * width / (2 * reach) < CHANCE


def _of_all(group: Group, figure: Numeral) -> Iterator[float]:
    """The total and the mean, what the first few add up to, and the shares of the total."""
    for values in _addable(group, figure):
        if len(values) > 1:
            yield from (*list(accumulate(values))[1:], math.fsum(values) / len(values))
    plain = _values(group, percent=False)
    if figure.percent and len(plain) > 1 and (total := math.fsum(plain)):
        yield from (100 * part / total for part in (*plain, *accumulate(plain)))


def _of_pairs(group: Group, figure: Numeral) -> Iterator[float]:
    """The sum, the gap, the ratio and the growth of any two."""
    for values in _addable(group, figure):
        for one, other in permutations(values, 2):
            yield from (one + other, one - other)
    for one, other in permutations(_values(group, percent=False), 2):
        if other:
            ratio = one / other
            yield from (100 * ratio, 100 * (ratio - 1)) if figure.percent else (ratio,)


def _addable(group: Group, figure: Numeral) -> list[list[float]]:
    # A step often prints its percentages bare.
    return [_values(group, percent) for percent in {figure.percent, False}]


def _values(group: Group, percent: bool) -> list[float]:
    return [-each.size if each.negative else each.size for each in group if each.percent == percent]
