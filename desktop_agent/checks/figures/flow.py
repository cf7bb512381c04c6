"""What is known of the values in a task's code: whether they come from data, or were typed."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

from desktop_agent.checks.figures.claims import written_numerals
from desktop_agent.checks.figures.prose import without_other_digits
from desktop_agent_sandbox.protocol.layout import FOLDER

# Lists up to this long may have been added up by group, so each part of them gets a sum.
GROUPED, MOST_LISTS = 7, 20
_UNITS = (12, 24, 52, 60, 180, 252, 360, 365, 365.25, 1024, 3600, 86400)
_PLACEHOLDER = re.compile(
    r"\{\w*(?:[!:][^{}\s]*)?\}|(?<!\d)%[-+0#]*\d*(?:\.\d+)?[sdfgeir]|<style.*?</style>|<[a-z][^<>]*>",
    re.DOTALL,
)
_WORD = re.compile(r"[^\W\d_]+")


class Literal(NamedTuple):
    """A number in the code, or one that is made of nothing but such numbers."""

    text: str
    size: float
    step: int
    line: int
    # What its last digit counts.
    unit: float = 0.0
    percent: bool = False
    # For one inside a text, the words on either side. None for a bare number.
    beside: frozenset[str] | None = None
    # It follows a colon, where results stand.
    announced: bool = False
    made_of: frozenset["Literal"] = frozenset()

    @property
    def roots(self) -> frozenset["Literal"]:
        return self.made_of or frozenset([self])

    @property
    def is_year(self) -> bool:
        return bool(re.fullmatch(r"(?:19|20)\d\d", self.text))

    @property
    def is_plain(self) -> bool:
        """Such as any formula holds."""
        return self.size in (0, 1, 2, 100, 1000, 1e6, *_UNITS) or self.is_year

    @property
    def is_distinct(self) -> bool:
        """Whether data is unlikely to give the same number by chance."""
        return not self.is_plain and (significant_digits(self.size) > 2 or self.size > 1000)


class Value(NamedTuple):
    from_data: bool = False
    # All that it is made of or, if it comes from data, those that may still show in it.
    literals: frozenset[Literal] = frozenset()
    # The number, text or list itself, where that is known.
    constant: object = None
    # For a text that was put together, its pieces.
    pieces: "tuple[str | Value, ...]" = ()
    # The lists of numbers in it, which may be added up.
    series: frozenset[tuple[float, ...]] = frozenset()
    # For an open file, its path.
    path: str = ""


DATA, NOTHING = Value(from_data=True), Value()


class Flow:
    """What one step leaves to the next."""

    def __init__(self) -> None:
        self.variables: dict[str, Value] = {}
        self.sql_tables: dict[str, Value] = {}
        self.files: dict[str, Value] = {}
        # Thresholds, rates and options: they steer the work on data, and are no result of it.
        self.settings: set[Literal] = set()
        # Amounts that were typed in under a result's name, and that data was then worked with.
        self.assumed: set[Literal] = set()
        # What became text, and so may stand in a report.
        self.worded: set[Literal] = set()

    def steers(self, literals: Iterable[Literal], as_factor: bool = False) -> None:
        for each in literals:
            small = each.size < 100 or math.log10(each.size).is_integer()
            if each.is_plain or (significant_digits(each.size) <= 3 and (small or not as_factor)):
                self.settings.add(each)

    def read(self, path: str) -> Value:
        return joined([self.files.get(tidy_path(path), DATA)])


class Step:
    """One step's code, and what it is found to put out."""

    def __init__(self, number: int, flow: Flow, reads: Iterable[str]) -> None:
        self.number = number
        self.flow = flow
        # What the files that it was seen to read hold. None if it read none.
        read = [flow.read(path) for path in reads]
        self.read = joined(read) if read else None
        # Whether data decides if, or how often, the code that is being followed runs.
        self.steered = False
        self.printed: list[Value] = []
        self.shown: list[Value] = []
        # What went into files whose names the code does not spell out.
        self.written: list[Value] = []

    def number_at(self, number: float, line: int) -> Value:
        if not abs(number) < 1e30:
            return NOTHING
        text = repr(abs(number))
        unit = 10.0 ** -len(text.partition(".")[2])
        literal = Literal(text, abs(float(number)), self.number, line, unit)
        return Value(literals=frozenset([literal]), constant=number)

    def text_at(self, text: str, line: int, last_line: int = 0) -> Value:
        literals = frozenset(self._in_text(text, line, last_line or line))
        self.flow.worded |= literals
        return Value(literals=literals, constant=text)

    def _in_text(self, text: str, line: int, last_line: int) -> Iterator[Literal]:
        if not re.search(r"[\d ]", text):
            return
        prose = without_other_digits(_PLACEHOLDER.sub(lambda m: " " * len(m[0]), text))
        reached = 0
        for each in written_numerals(prose):
            line, reached = line + text.count("\n", reached, each.start), each.start
            before = text[max(0, each.start - 40) : each.start]
            yield Literal(
                text[each.start : each.end],
                each.size,
                self.number,
                min(line, last_line),
                each.unit,
                each.percent,
                words_beside(text, each.start, each.end),
                announced=bool(re.search(r":\W*\Z", before)),
            )


def words_beside(text: str, start: int, end: int) -> frozenset[str]:
    before = _WORD.findall(text[max(0, start - 40) : start].rpartition("\n")[2])
    after = _WORD.findall(text[end : end + 40].partition("\n")[0])
    return frozenset([*before[-1:], *after[:1]])


def significant_digits(size: float) -> int:
    return len(f"{size:.11e}".partition("e")[0].replace(".", "").rstrip("0"))


def tidy_path(path: str) -> str:
    return path.removeprefix(f"{FOLDER}/").removeprefix("./")


def joined(values: Iterable[Value]) -> Value:
    """Something that holds all of these."""
    every = list(values)
    return Value(
        any(value.from_data for value in every),
        frozenset().union(*(value.literals for value in every)),
        series=frozenset().union(*(value.series for value in every)),
    )


def roots(literals: Iterable[Literal]) -> frozenset[Literal]:
    return frozenset().union(*(literal.roots for literal in literals))


def made_from(source: Value, numbers: Iterable[float]) -> frozenset[Literal]:
    if not (parts := roots(source.literals)):
        return frozenset()
    first = min(parts, key=lambda part: (part.step, part.line))
    sizes = (abs(float(number)) for number in numbers if abs(number) < 1e30)
    return frozenset(
        Literal(f"{size:.12g}", size, first.step, first.line, made_of=parts) for size in sizes
    )


def with_totals(value: Value) -> Value:
    """Adds what summing or averaging its lists may give, to tell that from data's results."""
    totals: set[float] = set()
    for numbers in sorted(value.series, key=len)[-MOST_LISTS:]:
        totals |= {sum(numbers), sum(numbers) / len(numbers)}
        is_short = len(numbers) <= GROUPED and not value.from_data
        for count in range(2, len(numbers) if is_short else 0):
            totals.update(map(sum, combinations(numbers, count)))
    return joined([value, Value(literals=made_from(value, totals))])
