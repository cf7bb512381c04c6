"""What a printed number is the number of, and whether a text gives it to something else."""

import bisect
import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import takewhile
from typing import NamedTuple

from desktop_agent.checks.figures.prose import MONTH, THING, YEAR, printed_figures
from desktop_agent.history.cell_text import MONTHS

Words = frozenset[str]

# The rows on either side of a number's own, among which its label may have been mistaken.
NEIGHBOURS = 60
LONGEST_LINE = 2000
_NUMBER = re.compile(r"(?<![\w.])(?<!\w-)\d[\d,]*(?:\.\d+)?(?![\w-])")
_WORD = re.compile(
    rf"(?P<year>\b{YEAR})-(?P<month>0[1-9]|1[0-2])(?:-\d\d)?\b|(?P<name>\b{MONTH})|\b{THING} \d+\b"
    rf"|(?<![\d,.]){YEAR}(?![\d,]|\.\d)|[^\W\d_][^\W_]*(?:-\d+)?"
)
_COMMON = re.compile(
    r"totals?|sum|all|grand|overall|name|values?|dtype|np|float64|int64|the|of|in|is|was|and|for"
    r"|to|by|on|with|nan|none|true|false|other"
)
SENTENCE_END = re.compile(r"[.!?](?=\s)|\n")
_CLAUSE_END = re.compile(r"[,;](?=\s)|\b(?:and|but|while|whereas|und|et|vs|versus|against|then)\b")
_COMPARED_WITH = re.compile(
    r"\b(?:than|beats?|beating|ahead of|over|above|below|behind|after|before|since|from|except"
    r"|excluding|without|outside|not|unlike|compared \w+|(?:up|down|higher|lower)\W+on|between"
    r"|overtook|led|leads|trail\w+|out\w+|exceed\w+|als|vor|nach)"
    r" [*_]*(?:the )?[\w-]+(?: [A-Z0-9][\w-]*)*",
)


class Label(NamedTuple):
    own: Words
    # Those of the numbers beside it.
    others: list[Words]
    # Whether it names a row of a table. Headings and captions are words that prose uses freely.
    is_row: bool


class Context(NamedTuple):
    """The words round a written figure."""

    # Those that it is said of.
    subject: Words
    # Those too that come before it, and belong to no other figure.
    nearby: Words


@lru_cache(maxsize=4096)
def words(text: str) -> Words:
    found: set[str] = set()
    for word in _WORD.finditer(text):
        if word["month"]:
            found |= {word["year"], "@" + MONTHS[int(word["month"]) - 1]}
        elif not _COMMON.fullmatch(word[0].casefold()):
            found.add("@" + word[0][:3] if word["name"] else word[0].casefold())
    if found & {"average", "avg"}:
        found = found - {"average", "avg"} | {"mean"}
    # Alone, a small "a" is an article, and a capital one a name.
    return frozenset(found - (set() if re.search(r"\bA\b(?! [a-z]+ )", text) else {"a"}))


def context_of(text: str, start: int, end: int, previous: int, following: int) -> Context:
    """`previous` is where the figure before it ends, and `following` where the next begins."""
    opening = text.rfind("\n", 0, start) + 1
    line = text[opening:].partition("\n")[0][:LONGEST_LINE]
    if line.count("|") > 1:
        cells, column = line.split("|"), line[: start - opening].count("|")
        lines = text[max(0, opening - 8000) : opening].splitlines()
        above = list(takewhile(lambda each: "|" in each, reversed(lines)))
        header = above[-1].split("|") if above else []
        named = words(" | ".join([*cells, *header[column : column + 1]]))
        return Context(named, named)
    sentence = SENTENCE_END.split(text[opening:start])[-1]
    before = sentence
    if previous > start - len(sentence):
        # What follows the figure before, up to the end of its clause, is said of that one.
        before = _CLAUSE_END.split(text[previous:start], maxsplit=1)[-1]
    after = _CLAUSE_END.split(SENTENCE_END.split(text[end:following])[0])[0]
    if following < len(text) and end + len(after) == following:
        after = ""
    clause = f"{_CLAUSE_END.split(before)[-1]} {after}"
    # "March was best, with 410" says it of March.
    if words(clause) <= {"at"}:
        clause = before
    respectively = "respectively" in SENTENCE_END.split(text[end : end + 200])[0]
    nearby = words(f"{sentence if respectively else before} {after}")
    return Context(words(_COMPARED_WITH.sub(" ", clause)), nearby)


def mistaken_for(label: Label, context: Context) -> Words | None:
    """The neighbour that the text names, where it does not name the number's own label."""
    if label.own and not label.own <= context.nearby:
        for other in label.others:
            theirs, mine = other - label.own, label.own - other
            if theirs and mine and theirs <= context.subject and not mine & context.nearby:
                return theirs
    return None


class Layout:
    """An output as lines, in blocks of those that hold digits."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._blocks: dict[int, range] = {}
        self._sizes: dict[range, list[float]] = {}

    @cached_property
    def lines(self) -> list[str]:
        return self._text.split("\n")

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *(each.end() for each in re.finditer("\n", self._text))]

    def place(self, offset: int) -> tuple[int, int]:
        """The line and the column."""
        row = bisect.bisect_right(self._starts, offset) - 1
        return row, offset - self._starts[row]

    def block(self, row: int) -> range:
        if row not in self._blocks:
            first = last = row
            while first and re.search(r"\d", self.lines[first - 1]):
                first -= 1
            while last + 1 < len(self.lines) and re.search(r"\d", self.lines[last + 1]):
                last += 1
            self._blocks |= dict.fromkeys(range(first, last + 1), range(first, last + 1))
        return self._blocks[row]

    def sizes(self, block: range) -> list[float]:
        """All the numbers in a block, in rising order."""
        if block not in self._sizes:
            text = printed_figures("\n".join(self.lines[block.start : block.stop]))
            found = re.findall(r"(?<![\w.:/])(?<!\d-)\d+(?:,\d{3})*(?:\.\d+)?(?![\w:/-])", text)
            self._sizes[block] = sorted(float(each.replace(",", "")) for each in found)
        return self._sizes[block]

    def heading(self, offset: int) -> str:
        """The text that says what kind of number this is."""
        row, column = self.place(offset)
        block = self.block(row)
        above = self.lines[max(0, block.start - 2) : block.start]
        below = self.lines[block.stop - 1] if "Name:" in self.lines[block.stop - 1] else ""
        return " ".join([*above, self.lines[row][max(0, column - 80) : column + 40], below])

    def labels(self, offset: int) -> Iterator[Label]:
        row, column = self.place(offset)
        line, block = self.lines[row], self.block(row)
        if len(line) > LONGEST_LINE:
            return
        numbers = list(_NUMBER.finditer(line))
        own = next((n for n, number in enumerate(numbers) if number.end() > column), None)
        if own is None:
            return
        starts = [0, *(number.end() for number in numbers)]
        captions = [line[start : n.start()] for start, n in zip(starts, numbers, strict=False)]
        listed = len(numbers) > 1 and all(re.search(r"[^\W\d]", each) for each in captions)
        if listed and not re.search(rf"{THING} \d", line):
            captions[0] = re.split(r"[{\[]", captions[0])[-1]
            yield Label(words(captions[own]), list(map(words, captions)), is_row="{" in line)
            return
        rows = self.lines[max(block.start, row - NEIGHBOURS) : min(block.stop, row + NEIGHBOURS)]
        yield Label(words(line), [words(each[:LONGEST_LINE]) for each in rows], is_row=True)
        for header in self.lines[max(0, block.start - 2) : block.start]:
            if "\t" in line and header.count("\t") == line.count("\t"):
                names = list(map(words, header.split("\t")))
                yield Label(names[line[:column].count("\t")], names, is_row=False)
            elif ends := {name.end(): words(name[0]) for name in re.finditer(r"\S+", header)}:
                mine = ends.get(numbers[own].end(), frozenset())
                yield Label(mine, [ends[n.end()] for n in numbers if n.end() in ends], is_row=False)
