"""Tying each figure of a text to the step that worked it out, or saying why none did."""

import bisect
import math
import re
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from desktop_agent.checks.figures.claims import DECLINE, Claim, claim_of, written_numerals
from desktop_agent.checks.figures.derived import CHANCE, is_derived
from desktop_agent.checks.figures.known import Known
from desktop_agent.checks.figures.labels import (
    Context,
    Words,
    context_of,
    mistaken_for,
    words,
)
from desktop_agent.checks.figures.outputs import Output, Work, sightings
from desktop_agent.checks.figures.prose import written_figures
from desktop_agent.checks.numerals import Numeral
from desktop_agent.events import Figure, Mark

# An output is a crowd past either size. In one, a match may be mere chance.
CROWD_LINES, CROWD_NUMBERS = 20, 120
# The figures on either side of one, from which it may follow.
NEARBY = 4
# Of one figure in one output. So many are found only in a crowd.
MOST_SIGHTINGS = 60
_SIGNED = re.compile(r"change|growth|delta|increase|yoy|mom\b|trend|gain|rise", re.IGNORECASE)
_GAP = re.compile(r"(?i)gap|diff")
_UNSIGNED = re.compile(r"abs\(|(?:fall|fell|drop|declin|decreas|loss|reduc)\w*\s*=[^=]", re.I)
_EXTREME = re.compile(r"(?i)\b(?:\w{2,}est|most|least|max\w*|min\w*|peak\w*|rang\w+)\b")
_RELATIVE = words("previous prior before earlier last next following rest remaining second after")
_STATISTICS = words("count mean std min max median unique top freq")
_MIDDLES = words("mean median")


class _Match(NamedTuple):
    # Smaller is better: a mere copy, the distance, a change of form, then the step's age.
    rank: tuple[bool, float, bool, int]
    step: int
    found: str
    fault: Mark | None = None
    # For a mistaken label: the number's own, the one that the text gives, and whether that
    # alone is proof.
    labels: tuple[Words, Words, bool] | None = None


def figures_of(text: str, work: Work, known: Known) -> list[tuple[Figure, Numeral]]:
    """The figures of a Markdown text, in order."""
    prose = written_figures(text, known.names, [output.text for output in work.outputs])
    numerals = written_numerals(prose)
    ends, starts = [0, *(n.end for n in numerals)], [*(n.start for n in numerals), len(text)]
    matches = []
    for number, numeral in enumerate(numerals):
        context = context_of(text, numeral.start, numeral.end, ends[number], starts[number + 1])
        matches.append(_best_match(claim_of(numeral, prose), text, context, work))

    mistaken = [match.labels for match in matches if match and match.labels]
    figures = []
    for numeral, match in zip(numerals, matches, strict=True):
        figure = Figure(text[numeral.start : numeral.end], numeral.start, numeral.end, None)
        if match and match.labels and not _is_proven(match.labels, mistaken):
            match = match._replace(fault=None)
        if match and not match.fault:
            if match.step:
                figures.append((replace(figure, step=match.step, found=match.found), numeral))
        elif not known.explains(numeral, text, work, typed=bool(match and match.fault == "typed")):
            mark = match.fault if match and match.fault else "not_found"
            figures.append(
                (replace(figure, mark=mark, found=match.found if match else ""), numeral)
            )
    linked = [claim_of(numeral, prose) for figure, numeral in figures if figure.step]
    doubted = {numeral for figure, numeral in figures if figure.step is None}
    for at, (figure, numeral) in enumerate(figures):
        if figure.step is None and figure.mark == "not_found":
            place = bisect.bisect_left(linked, numeral.start, key=lambda each: each.numeral.start)
            sound = [each for each in _around(numeral, numerals) if each not in doubted]
            nearby = linked[max(0, place - NEARBY) : place + NEARBY]
            if is_derived(claim_of(numeral, prose), sound, nearby, work, text):
                figures[at] = replace(figure, mark="derived"), numeral
                doubted.remove(numeral)
    return figures


def _around(numeral: Numeral, numerals: list[Numeral]) -> list[Numeral]:
    place = bisect.bisect_left(numerals, numeral)
    return numerals[max(0, place - 3 * NEARBY) : place + NEARBY + 1]


def _is_proven(labels: tuple[Words, Words, bool], every: list[tuple[Words, Words, bool]]) -> bool:
    own, given, alone = labels
    return alone or any(given <= other[0] and other[1] <= own for other in every)


def _best_match(claim: Claim, text: str, context: Context, work: Work) -> _Match | None:
    """A sound one if there is any. Its step is 0 where a step only repeated a setting."""
    written, found = claim.numeral, []
    line = text[text.rfind("\n", 0, written.start) + 1 :].partition("\n")[0]
    for output in reversed(work.outputs):
        seen = sightings(claim, [output])
        for _, printed, size in islice(seen, MOST_SIGHTINGS):
            distance = 0 if math.isclose(size, written.size) else abs(size - written.size)
            origin = work.origin(output, printed)
            rank = (bool(origin), distance, written.percent != printed.percent, -output.step)
            match = _Match(rank, output.step, output.text[printed.start : printed.end])
            is_quoted = output.layout.lines[output.layout.place(printed.start)[0]].strip() == (
                line.strip()
            )
            if origin and origin.is_doubtful:
                match = match._replace(fault="typed")
            elif origin and origin.as_typed and not origin.typed:
                if distance:
                    continue
                match = match._replace(step=0)
            elif not is_quoted:
                if _is_chance(claim, printed, size, output, context, line):
                    continue
                match = _with_fault(match, claim, printed, output, context)
            found.append(match)
            if not match.fault and rank[:3] == (False, 0, False):
                return match
    # A copy of a number cannot clear the text of having mistaken that number.
    order = {None: 0, "label": 1, "sign": 2, "typed": 3}
    return min(
        found,
        key=lambda m: (m.fault == "typed", m.rank[0], order[m.fault], m.rank),
        default=None,
    )


def _with_fault(
    match: _Match, claim: Claim, printed: Numeral, output: Output, context: Context
) -> _Match:
    if not _signs_agree(claim, printed, output):
        return match._replace(fault="sign")
    for label in output.layout.labels(printed.start):
        if other := mistaken_for(label, context):
            # A word that the code spells out is more likely a caption than a name in the data.
            is_name = not (other & _STATISTICS or other <= words(output.code))
            is_name = is_name or (other <= _MIDDLES and label.own | other >= _MIDDLES)
            labels = label.own, other, label.is_row and is_name and not context.nearby & _RELATIVE
            return match._replace(fault="label", labels=labels)
    return match


def _signs_agree(claim: Claim, printed: Numeral, output: Output) -> bool:
    if claim.numeral.size == 0:
        return True
    if printed.negative:
        # Either of two may have been taken from the other.
        either_way = not claim.is_ahead and _GAP.search(output.layout.heading(printed.start))
        return claim.numeral.negative or claim.may_be_negative or bool(either_way)
    if printed.bracketed and claim.moved != "fell":
        return True
    if not (claim.numeral.negative or claim.moved):
        return True
    heading = output.layout.heading(printed.start).replace("_", " ")
    if claim.numeral.negative:
        return bool(DECLINE.search(heading)) and output.text[printed.start] != "+"
    if claim.moved == "rose":
        return True
    if output.text[printed.start] == "+":
        return False
    # A positive number may be the size of a fall, if the code worked it out as one.
    if DECLINE.search(heading) or _UNSIGNED.search(output.code):
        return True
    return not (claim.numeral.percent or _SIGNED.search(heading))


def _is_chance(
    claim: Claim, printed: Numeral, size: float, output: Output, context: Context, line: str
) -> bool:
    """Whether so many numbers stand round this one that any such figure would find a match."""
    layout = output.layout
    row, column = layout.place(printed.start)
    block = layout.block(row)
    sizes = layout.sizes(block)
    if not size or (len(block) <= CROWD_LINES and len(sizes) <= CROWD_NUMBERS):
        return False
    width = max(claim.high - claim.low, claim.numeral.unit) * printed.size / size
    reach = max(0.4 * printed.size, 8 * width)
    low, high = max(0, printed.size - reach), printed.size + reach
    alike = set(sizes[bisect.bisect_left(sizes, low) : bisect.bisect_right(sizes, high)])
    if (len(alike) - 1) * width / (high - low) < CHANCE:
        return False
    # Its row's name picks it out, or the number by which the row goes.
    own = layout.lines[row]
    if len(own) > 300:
        own = own[max(0, column - 40) : column].rpartition(",")[2]
    others = [
        words(each[:300]) for each in layout.lines[max(block.start, row - 30) : block.stop][:60]
    ]
    telling = [
        w for w in words(own) if 3 * sum(w in each for each in others) <= max(3, len(others))
    ]
    key = re.match(r"\D*?(\d+)\b(?![.-]\d)", own[:column])
    named = key and re.search(rf"(?<![\d.,]){key[1]}(?![.,]?\d| ?%)", line)
    is_end = _EXTREME.search(line) and (
        printed.size in (min(alike), max(alike)) or row in (block[0], block[-1])
    )
    # A line unlike its neighbours is no row of their table.
    shapes = [_shape(each) for each in layout.lines[max(block.start, row - 3) : block.stop][:7]]
    apart = len(block) > 3 and shapes.count(_shape(layout.lines[row])) == 1 and ":" in own
    return not (context.nearby.intersection(telling) or named or is_end or apart)


def _shape(line: str) -> str:
    return re.sub(r"[\w .,\t-]+", "x", line[:300]) + str(len(re.findall(r"\d[\d.,]*", line[:300])))
