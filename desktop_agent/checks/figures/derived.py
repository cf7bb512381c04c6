"""Figures that no step printed, but that follow from those that one did: totals, gaps, shares."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice, pairwise, permutations
from typing import NamedTuple

from desktop_agent.checks.figures.claims import Claim
from desktop_agent.checks.figures.labels import SENTENCE_END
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
_TOTAL = re.compile(r"(?i)\s*(?:\d+\s+)?(?:all|(?:grand )?total)\b")
_POINTS = re.compile(r"[*_]* ?(?:pp|pts?|(?:percentage )?points?)\b")
_EXPLAINED = re.compile(r"(?i)r²|r\^2|r.squared|explain")
# Numbers that belong together, such as a column or a row.
Group = Sequence[Numeral]


class _Table(NamedTuple):
    rows: Sequence[Group]
    columns: Sequence[Group]


def is_derived(claim: Claim, sound: Group, nearby: Sequence[Claim], work: Work, text: str) -> bool:
    """Whether it follows from sound figures, or from the tables that showed those.

    `sound` are the text's figures round it, and `nearby` the closest that a step worked out.
    """
    figure = claim.numeral
    if _POINTS.match(text, figure.end):
        figure = figure._replace(percent=True)
    printed = {
        (output, number): each.numeral
        for each in nearby
        for output, number, _ in islice(sightings(each, reversed(work.outputs)), MOST_PLACES)
        # A shorter one stands in nearly any table.
        if len(each.numeral.digits) > 2 or output.step == work.outputs[-1].step
    }
    blocks = {(out, out.layout.block(out.layout.place(at.start)[0])) for out, at in printed}
    tables = [_table(output, block, work) for output, block in blocks]
    columns = [column for table in tables for column in table.columns]
    in_tables = [*columns, *(row for table in tables for row in table.rows)]
    linked = [[each.numeral for each in nearby]]
    # Each apart, since the many results of pairs would drown the few totals in chance.
    ways = [way(groups, figure) for groups in (linked, in_tables) for way in (_of_all, _of_pairs)]
    totals = [[_total(column) for column in table.columns if column[1:]] for table in tables]
    ways.append(total.size for each in totals for total in each if total.percent == figure.percent)
    at = sum(each.start < figure.start for each in sound)
    ways.append(one.size - other.size for one, other in pairwise(sound[max(0, at - 1) : at + 1]))
    # Nearly any small count is the sum or the gap of two others.
    if figure.percent or figure.unit < 1 or figure.size > MOST_ROWS:
        before = [
            each for each in sound[:at] if not SENTENCE_END.search(text, each.end, figure.start)
        ]
        after = [
            each for each in sound[at:] if not SENTENCE_END.search(text, figure.end, each.start)
        ]
        beside = [*before[-4:], *after]
        ways += [_of_pairs(each, figure) for each in ([before[-2:]], [after[:2]], [beside], totals)]
        ways.append(_squares(nearby, figure, text))
        if figure.percent:
            own = {number for (_, number), written in printed.items() if written in beside}
            ways.append(_shares(columns, own))
            ways.append(100 - share for share in _values(before, percent=True))
            ways.append(_ratios(before[-1:] or after[:1], sound))
    return any(_fits(claim, {round(abs(result), 9) for result in way}) for way in ways)


def _ratios(parts: Group, wholes: Group) -> Iterator[float]:
    for part in _values(parts, percent=False):
        yield from (100 * part / whole for whole in _values(wholes, False) if whole > abs(part))


def _table(output: Output, block: range, work: Work) -> _Table:
    """The one that stands on these lines of the output, if it is small."""
    if len(block) > MOST_ROWS or len(output.text) > MOST_CHARACTERS:
        return _Table([], [])
    rows: dict[int, list[Numeral]] = defaultdict(list)
    for numeral in sorted(output.numerals):
        row = output.layout.place(numeral.start)[0]
        is_heading = row == block.start and re.fullmatch(YEAR, numeral.digits)
        in_table = row in block and not is_heading and not _FOOTER.match(output.layout.lines[row])
        if in_table and not work.origin(output, numeral):
            rows[row].append(numeral)
    # From the right, since a row's name may or may not be a number.
    columns: dict[int, list[Numeral]] = defaultdict(list)
    for numerals in (rows[row] for row in rows if not _TOTAL.match(output.layout.lines[row])):
        for place, numeral in enumerate(reversed(numerals)):
            columns[place].append(numeral)
    return _Table(
        [row for row in rows.values() if len(row) <= MOST_ROWS], [*columns.values()][:MOST_ROWS]
    )


def _total(column: Group) -> Numeral:
    total = math.fsum(_values(column, column[0].percent))
    return column[0]._replace(size=abs(total), negative=total < 0)


def _shares(columns: Sequence[Group], own: set[Numeral]) -> Iterator[float]:
    """What the sentence's own figures, or else any, make of their column."""
    for column in columns:
        if total := _total(column).size:
            yield from (100 * part.size / total for part in column if part in own or not own)


def _squares(nearby: Sequence[Claim], figure: Numeral, text: str) -> Iterator[float]:
    """Of a correlation."""
    if _EXPLAINED.search(text, max(0, figure.start - 40), figure.end + 40):
        yield from (each.numeral.size**2 * (100 if figure.percent else 1) for each in nearby)


def _fits(claim: Claim, results: set[float]) -> bool:
    size, width = claim.numeral.size, max(claim.high - claim.low, claim.numeral.unit)
    reach = max(0.4 * size, 8 * width)
    near = [result for result in results if abs(result - size) <= reach]
    fits = any(claim.low <= result <= claim.high for result in near)
    others = sum(not claim.low <= result <= claim.high for result in near)
    return fits and others * width / (2 * reach) < CHANCE


def _of_all(groups: Sequence[Group], figure: Numeral) -> Iterator[float]:
    """The total and the mean, what the first few add up to, and the shares of the total."""
    for group in groups:
        for values in _addable(group, figure):
            if len(values) > 1:
                yield from (*list(accumulate(values))[1:], math.fsum(values) / len(values))
        plain = _values(group, percent=False)
        if figure.percent and len(plain) > 1 and (total := math.fsum(plain)):
            yield from (100 * part / total for part in (*plain, *accumulate(plain)))


def _of_pairs(groups: Sequence[Group], figure: Numeral) -> Iterator[float]:
    """The sum, the gap, the ratio and the growth of any two."""
    for group in groups:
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
