"""Which of the places where steps showed a number is the one that the person means."""

import math
from collections.abc import Sequence

from desktop_agent.checks.figures.claims import claim_of, written_numerals
from desktop_agent.checks.figures.labels import Words, context_of, words
from desktop_agent.checks.numerals import Numeral
from desktop_agent.events import Figure
from desktop_agent.tracing.numbers import Untraced
from desktop_agent_sandbox.protocol.lineage import Sighting
from desktop_agent_sandbox.protocol.plots import ChartMark

NOT_FOUND = "The app cannot tell which of the step's numbers it is."
_SEVERAL = "The step gave this number more than once, from different rows, and nothing says which."
# So many digits are not shared by chance.
_TELLING_DIGITS = 5
_SLACK = 1e-9


def is_telling(value: float) -> bool:
    return len(f"{abs(value):.9e}"[:11].replace(".", "").rstrip("0")) >= _TELLING_DIGITS


def around(value: float) -> tuple[float, float]:
    return abs(value) * (1 - _SLACK), abs(value) * (1 + _SLACK)


class Written:
    """A figure, with the words of the answer around it."""

    def __init__(self, figure: Figure, answer: str) -> None:
        numerals = written_numerals(answer)
        own = [
            n
            for n, each in enumerate(numerals)
            if each.start < figure.end and each.end > figure.start
        ]
        if not own:
            raise Untraced(NOT_FOUND)
        self.numeral: Numeral = numerals[own[0]]
        previous = numerals[own[0] - 1].end if own[0] else 0
        following = next((each.start for each in numerals[own[0] + 1 :]), len(answer))
        self._context = context_of(answer, figure.start, figure.end, previous, following)
        self._claim, self._step = claim_of(self.numeral, answer), figure.step

    @property
    def ranges(self) -> list[tuple[float, float]]:
        """The sizes that the code may have had: 0.21 for 21%, and 1.4 for 1.4 million."""
        low, high, numeral = self._claim.low, self._claim.high, self.numeral
        scales = [1.0, *[100.0] * numeral.percent]
        if numeral.scaled and numeral.size:
            scales += [scale for scale in (1e3, 1e6, 1e9) if 1 <= numeral.size / scale < 1000]
        return [(low / scale, high / scale) for scale in scales]

    def choose(self, sightings: Sequence[Sighting]) -> Sighting:
        left = list(sightings)
        if is_telling(self.numeral.size):
            left = [each for each in left if each.rows_key] or left
        if self._step and not any(each.step == self._step for each in left):
            left = left if is_telling(self.numeral.size) else []
        for context in self._context:
            left = _best_named(left, _stems(context))
        left = [each for each in left if each.step == self._step] or left
        if not self._step:
            last = max((each.step for each in left), default=0)
            left = [each for each in left if each.step == last]
        exact = [each for each in left if math.isclose(abs(each.value), self.numeral.size)]
        return _the_one(exact or left)


def _stems(names: Words) -> Words:
    return frozenset(name.removesuffix("s") for name in names)


def _best_named(sightings: list[Sighting], context: Words) -> list[Sighting]:
    """Without those whose label the text fits less well than it fits another's."""
    kinds = {(each.step, _stems(words(each.label))) for each in sightings}

    def beats(one: tuple[int, Words], other: tuple[int, Words]) -> bool:
        own, theirs = one[1] - other[1], other[1] - one[1]
        if not own & context or theirs & context:
            return False
        # Across steps, or against a bare number, a word or two in common could be chance.
        return bool(theirs and one[0] == other[0]) or own <= context

    beaten = {other for other in kinds if any(beats(one, other) for one in kinds)}
    return [each for each in sightings if (each.step, _stems(words(each.label))) not in beaten]


def choose_mark(sightings: Sequence[Sighting], mark: ChartMark) -> Sighting:
    telling = is_telling(mark.value)
    left = [each for each in sightings if telling or not each.may_be_undrawn]
    label = f"{mark.label:g}" if isinstance(mark.label, float) else str(mark.label)
    ends = (" ", "-") if label[:4].isdecimal() else (" ",)
    named = [each for each in left if any(f" {label}{end}" in f" {each.label} " for end in ends)]
    left = named or (left if telling else [])
    for name in filter(None, (mark.series, mark.value_name)):
        left = [each for each in left if f" {name} " in f" {each.label} "] or left
    return _the_one([each for each in left if each.rows_key or not telling] or left)


def _the_one(sightings: Sequence[Sighting]) -> Sighting:
    if not sightings:
        raise Untraced(NOT_FOUND)
    if len({each.rows_key for each in sightings}) > 1:
        raise Untraced(_SEVERAL)
    return sightings[0]
