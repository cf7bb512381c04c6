"""Figures that no step printed, but that follow from those that one did: totals, gaps, shares."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, islice, pairwise, permutations
from typing import NamedTuple

from desktop_agent.checks.figures.claims import Claim
from desktop_agent.checks.figures.labels import SENTENCE_END, Words, words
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
_OF = re.compile(r"[*_]* (?:out )?of (?:the |all |your )?[*_]*[^\w\s]?")
_CHANGE = re.compile(
    r"(?i)\||\+\d|\b(?:than|up|down|more|less|fewer|above|below|over|under|ahead|behind|short|off"
    r"|higher|lower|vs|versus|against|from|ris\w+|rose|f[ae]ll\w*|gr[eo]w\w*|gain\w*|lost|jump\w*"
    r"|(?:in|de)creas\w+|declin\w+|drop\w*|dip\w*|climb\w*|shr[aiu]nk\w*|surg\w+|improv\w+"
    r"|chang\w+|compar\w+|beat\w*|miss\w*|exceed\w*|trail\w*|gap|discount\w*|margin|varian\w+|yoy"
    r"|mehr|weniger|ge(?:stieg|fall|sunk)en|stieg\w*|fiel\w*|sank\w*|plus|moins|hausse|baisse"
    r"|m[aá]s|menos)\b"
)
_SEVERAL = re.compile(
    r"(?i)\||\b(?:top|first|\w{2,}est|together|combined|cumul\w+|both|two|three|four|five)\b"
)
# Numbers that belong together, such as a column or a row.
Group = Sequence[Numeral]


class _Table(NamedTuple):
    rows: Sequence[Group]
    columns: Sequence[Group]
    # Of the rows.
    names: Sequence[Words]

    @property
    def totals(self) -> Group:
        return [_total(column) for column in self.columns if column[1:]]


class _Place(NamedTuple):
    """A figure in its sentence, with the sound figures on either side."""

    figure: Numeral
    before: Group
    after: Group
    text: str

    @property
    def sentence(self) -> str:
        start, end = self.figure.start, self.figure.end
        opening = SENTENCE_END.split(self.text[max(0, start - 400) : start])[-1]
        return opening + self.text[start:end] + SENTENCE_END.split(self.text[end : end + 400])[0]

    @property
    def is_bracketed(self) -> bool:
        """As in "116 (77%)", where it is said of the figure before it."""
        follows = bool(self.before) and not self.before[-1].percent
        return follows and self.text[: self.figure.start].rstrip("*_+-−").endswith("(")

    @property
    def subjects(self) -> Group:
        beside = self.before[-1:] if self.is_bracketed else [*self.before, *self.after]
        return [each for each in beside if not each.percent]

    @property
    def stated_share(self) -> float | None:
        """What "24 of 140 people (17%)" must be."""
        if self.is_bracketed and self.before[1:] and not self.is_change:
            part, whole = self.before[-2:]
            if whole.size and not part.percent and _OF.fullmatch(self.text, part.end, whole.start):
                return 100 * part.size / whole.size
        return None

    @property
    def is_change(self) -> bool:
        # A table's cell has no words of its own to go by.
        return self.figure.negative or bool(_CHANGE.search(self.sentence))

    @property
    def is_of_whole(self) -> bool:
        """As in "16% of sales"."""
        return bool(_OF.match(self.text, self.figure.end))

    @property
    def is_of_several(self) -> bool:
        return bool(_SEVERAL.search(self.sentence)) and not self.is_bracketed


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
    at = sum(each.start < figure.start for each in sound)
    before = [each for each in sound[:at] if not SENTENCE_END.search(text, each.end, figure.start)]
    after = [each for each in sound[at:] if not SENTENCE_END.search(text, figure.end, each.start)]
    place = _Place(figure, before[-4:], after, text)
    linked = [each.numeral for each in nearby]
    if figure.percent and (share := place.stated_share) is not None:
        return _fits(claim, {share})
    # Each apart, since the many results of pairs would drown the few totals in chance.
    ways: list[Iterable[float]] = []
    if not (figure.percent and place.is_bracketed):
        ways += _sums(place, linked, tables)
        ways.append(a.size - b.size for a, b in pairwise(sound[max(0, at - 1) : at + 1]))
    ways.append(_squares(nearby, figure, text))
    if figure.percent:
        about = {number for (_, number), written in printed.items() if written in place.subjects}
        ways += _percentages(place, about, linked, sound, tables)
    return any(_fits(claim, {round(abs(result), 9) for result in way}) for way in ways)


def _sums(place: _Place, linked: Group, tables: Sequence[_Table]) -> list[Iterable[float]]:
    """What it could be, as the total, mean, gap or ratio of figures of its own kind."""
    figure = place.figure
    in_tables = [group for table in tables for group in (*table.columns, *table.rows)]
    totals = [table.totals for table in tables]
    ways: list[Iterable[float]] = [
        way(groups, figure) for groups in ([linked], in_tables) for way in (_of_all, _of_pairs)
    ]
    ways.append(total.size for each in totals for total in each if total.percent == figure.percent)
    # Nearly any small count is the sum or the gap of two others.
    if figure.percent or figure.unit < 1 or figure.size > MOST_ROWS:
        beside = ([place.before[-2:]], [place.after[:2]], [[*place.before, *place.after]], totals)
        ways += [_of_pairs(groups, figure) for groups in beside]
    return ways


def _percentages(
    place: _Place, about: set[Numeral], linked: Group, sound: Group, tables: Sequence[_Table]
) -> list[Iterable[float]]:
    """The shares and changes of what its sentence is about: its figures, and the rows it names.

    `about` are its figures as they were printed. Nearly any short percentage is the ratio of some
    two numbers of a table, so the others do not count.
    """
    subjects = place.subjects
    said = words(place.sentence)
    labelled = (row for table in tables for row in zip(table.names, table.rows, strict=True))
    named = {cell for name, row in labelled if name and name <= said for cell in row}
    about = about if about and place.is_bracketed else about | named
    chosen = {*about, *subjects}

    def is_meant(number: Numeral) -> bool:
        return number in chosen or not chosen

    def compared(groups: Iterable[Group]) -> Iterator[float]:
        for group in groups:
            for one, other in permutations([each for each in group if not each.percent], 2):
                if other.size and (is_meant(one) or is_meant(other)):
                    ratio = 100 * _value(one) / _value(other)
                    yield from (ratio, ratio - 100) if place.is_change else (ratio,)

    def shares(groups: Iterable[Group]) -> Iterator[float]:
        for group in groups:
            plain = [each for each in group if not each.percent]
            if plain[1:] and (total := math.fsum(map(_value, plain))):
                parts = [_value(each) for each in plain if is_meant(each)]
                running = accumulate(map(_value, plain)) if place.is_of_several else ()
                yield from (100 * part / total for part in (*parts, sum(parts), *running))

    columns = [column for table in tables for column in table.columns]
    rows = [row for table in tables for row in table.rows]
    totals = [table.totals for table in tables]
    beside = [*place.before, *place.after]
    # The others of its column are parts too, unless the sentence says that one is the whole.
    fellows = {each.size for column in columns if about.intersection(column) for each in column}
    wholes = {size for size in _values(sound, percent=False) if size not in fellows}
    wholes.update([max(fellows, default=0)] if place.is_of_whole else [])
    ways: list[Iterable[float]] = [
        *map(shares, (columns, rows)),
        *(shares([group]) for group in (linked, beside)),
        compared([*rows, *columns] if place.is_change else rows),
        (100 - share for share in _values(place.before, percent=True)),
        (100 * part.size / whole for part in subjects for whole in wholes if whole > part.size),
        (100 * part.size / each.size for part in subjects for each in place.after[:1] if each.size),
    ]
    if place.is_change or not subjects:
        # The gap that a sentence gives is a share of the figure that it is measured from.
        bases = (cell.size for cell in named if cell.size)
        ways.append(100 * gap.size / base for base in bases for gap in subjects)
        ways += [compared([each]) for each in (linked, beside, place.before[-2:], place.after[:2])]
    if place.is_change or not place.is_bracketed:
        pairs = (pair for each in totals for pair in permutations(_values(each, percent=False), 2))
        ratios = [100 * one / other for one, other in pairs if other]
        ways.append([*ratios, *(ratio - 100 for ratio in ratios)])
    return ways


def _table(output: Output, block: range, work: Work) -> _Table:
    """The one that stands on these lines of the output, if it is small."""
    if len(block) > MOST_ROWS or len(output.text) > MOST_CHARACTERS:
        return _Table([], [], [])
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
    short = {row: numerals for row, numerals in rows.items() if len(numerals) <= MOST_ROWS}
    names = [words(output.layout.lines[row]) for row in short]
    return _Table([*short.values()], [*columns.values()][:MOST_ROWS], names)


def _total(column: Group) -> Numeral:
    total = math.fsum(_values(column, column[0].percent))
    return column[0]._replace(size=abs(total), negative=total < 0)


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
    """The total and the mean, and what the first few add up to."""
    for group in groups:
        for values in _addable(group, figure):
            if len(values) > 1:
                yield from (*list(accumulate(values))[1:], math.fsum(values) / len(values))


def _of_pairs(groups: Sequence[Group], figure: Numeral) -> Iterator[float]:
    """The sum, the gap and the ratio of any two."""
    for group in groups:
        for values in _addable(group, figure):
            for one, other in permutations(values, 2):
                yield from (one + other, one - other)
                if other and not figure.percent:
                    yield one / other


def _addable(group: Group, figure: Numeral) -> list[list[float]]:
    bare = _values(group, percent=False)
    if not figure.percent:
        return [bare]
    # A step often prints its percentages bare, but other whole numbers are counts.
    are_shares = all(abs(each) <= 100 for each in bare) and (
        any(each % 1 for each in bare) or abs(sum(bare) - 100) <= 1
    )
    return [_values(group, percent=True), bare if are_shares else []]


def _values(group: Group, percent: bool) -> list[float]:
    return [_value(each) for each in group if each.percent == percent]


def _value(number: Numeral) -> float:
    return -number.size if number.negative else number.size
