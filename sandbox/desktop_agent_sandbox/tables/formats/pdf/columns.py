"""A table's columns, from how its phrases line up, and their names."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

from desktop_agent_sandbox.tables.formats.pdf.lines import Line, Phrase, is_day, phrase_of
from desktop_agent_sandbox.tables.formats.pdf.page import Box, overlap
from desktop_agent_sandbox.tables.formats.pdf.rules import Rules
from desktop_agent_sandbox.tables.values.numerals import parse_numeral


@dataclass(eq=False)
class Column(Box):
    lines: set[Line] = field(default_factory=set)
    figures: int = 0
    days: int = 0
    texts: int = 0
    name: str = ""

    @property
    def numeric(self) -> bool:
        return self.figures > self.texts + self.days

    @property
    def dated(self) -> bool:
        return self.days > self.texts + self.figures

    def take(self, phrase: Phrase, line: Line) -> None:
        self.left, self.right = min(self.left, phrase.left), max(self.right, phrase.right)
        self.lines.add(line)
        self.figures += phrase.figure
        self.days += is_day(phrase.text)
        self.texts += phrase.wordy

    def absorb(self, other: "Column") -> None:
        self.right = other.right
        self.lines |= other.lines
        self.count(other)

    def count(self, other: "Column") -> None:
        """Adds what another part of this column holds."""
        self.figures += other.figures
        self.days += other.days
        self.texts += other.texts


def under(box: Box, columns: list[Column]) -> list[Column]:
    return [column for column in columns if column.left < box.right and box.left < column.right]


def add_line(line: Line, columns: list[Column]) -> None:
    """Widens the columns by the line's phrases. One that lies across several says nothing."""
    for phrase in line.phrases:
        met = under(phrase, columns)
        # A label such as "Subtotal" may stand among the figures, and is no part of their column.
        among = any(c.numeric and c.left < phrase.right for c in columns[1:])
        if phrase is line.phrases[0] and phrase.wordy and among and all(c.numeric for c in met):
            continue
        if not met:
            met = [Column(phrase.left, phrase.top, phrase.right, phrase.bottom)]
            columns += met
            columns.sort(key=lambda column: column.left)
        if len(met) == 1 and not (phrase.wordy and met[0].numeric and phrase.left < met[0].left):
            met[0].take(phrase, line)


def aligned(lines: Iterable[Line]) -> list[Column]:
    columns: list[Column] = []
    for line in sorted(lines, key=lambda line: (not line.figures, -len(line.phrases))):
        if (
            len(line.phrases) > 1
            or not columns
            or under(line, columns)
            or line.right < columns[0].left
        ):
            add_line(line, columns)
    return columns


def columns_of(header: list[Line], body: list[Line], rules: Rules, ruled: bool) -> list[Column]:
    columns: list[Column] = []
    for column in aligned(body):
        if columns and _are_one(columns[-1], column, header, rules, ruled):
            columns[-1].absorb(column)
        else:
            columns.append(column)
    _name(columns, header, rules)
    return columns


def _are_one(one: Column, other: Column, header: list[Line], rules: Rules, ruled: bool) -> bool:
    """Whether only an indent, or the spacing of justified text, set these two apart."""
    if any(rules.walls(one.x, other.x, line.y) for line in one.lines | other.lines):
        return False
    together = len(one.lines & other.lines)
    names = [
        {p for line in header for p in line.phrases if overlap(p, c) > 0} for c in (one, other)
    ]
    both_named = bool(names[0] - names[1] and names[1] - names[0])
    if not together:
        if one.numeric and other.numeric:
            close = bool(names[0] & names[1]) and overlap(one, other) > -one.height
            return not both_named and (close or (_is_sided(one) and _is_sided(other)))
        return not both_named and (ruled or not other.numeric)
    values = any(column.numeric or column.dated for column in (one, other))
    rare = together * 2 < max(len(one.lines), len(other.lines))
    if ruled:
        return (rare and not (both_named and values)) or not (values or both_named)
    return bool(header) and rare and not names[1] - names[0] and one.texts > 0 and not other.numeric


def _is_sided(column: Column) -> bool:
    """Whether each amount says which way it goes, as S and H do on a German statement."""
    cells = (p.text for line in column.lines for p in line.phrases if overlap(p, column) > 0)
    return all(numeral.side for numeral in map(parse_numeral, cells) if numeral)


def _name(columns: list[Column], header: list[Line], rules: Rules) -> None:
    """Names the columns from the bottom line up, and adds those that have a name and no cell."""
    for line in reversed(header):
        marked = {phrase: _marked_out(phrase, line, columns, rules) for phrase in line.phrases}
        spans = {phrase: span or _below(phrase, line, columns) for phrase, span in marked.items()}
        names = [column.name for column in columns if column.name]
        repeated = len(set(names)) < len(names)
        for phrase, span in spans.items():
            if not span:
                taken = [column for other in spans.values() for column in other]
                span += _nearest(phrase, line, columns, taken, rules, repeated)
        groups = len({phrase.text for phrase in spans}) == len(spans) < len(columns) / 2
        if repeated and groups and not any(marked.values()):
            _widen(spans, columns)
        for column in columns:
            above = " ".join(phrase.text for phrase, span in spans.items() if column in span)
            column.name = wrapped(above, column.name)


def _marked_out(phrase: Phrase, line: Line, columns: list[Column], rules: Rules) -> list[Column]:
    """The columns that a name's box takes in, or else its underline."""
    left = max(rules.walls(-math.inf, phrase.x, phrase.y), default=-math.inf)
    right = min(rules.walls(phrase.x, math.inf, phrase.y), default=math.inf)
    boxed = [column for column in columns if left < column.x < right]
    if len(boxed) == 1:
        return boxed
    boxes = rules.between(phrase.y, phrase.bottom + phrase.height)
    if all(rules.walls(one.x, other.x, one.y) for one, other in pairwise(boxed)):
        boxes.insert(0, Box(left, phrase.top, right, phrase.bottom))
    for box in boxes:
        alone = [other for other in line.phrases if box.left < other.x < box.right] == [phrase]
        inside = [column for column in columns if box.left < column.x < box.right]
        if alone and 0 < len(inside) < len(columns):
            return inside
    return []


def _below(phrase: Phrase, line: Line, columns: list[Column]) -> list[Column]:
    """The columns under a name, less those that it only reaches into beside their own name."""
    met = under(phrase, columns)
    others = [other for other in line.phrases if other is not phrase]
    own = [c for c in met if all(overlap(other, c) < overlap(phrase, c) for other in others)]
    return own or met


def _nearest(
    phrase: Phrase,
    line: Line,
    columns: list[Column],
    taken: list[Column],
    rules: Rules,
    repeated: bool,
) -> list[Column]:
    free = [
        column
        for column in columns
        if column not in taken and not rules.walls(column.x, phrase.x, phrase.y)
    ]
    others = [box.x for box in (*taken, *line.phrases)]
    beside = [
        c for c in free if not any(min(c.x, phrase.x) < x < max(c.x, phrase.x) for x in others)
    ]
    near = [c for c in beside if repeated or not c.name or overlap(c, phrase) > -2 * phrase.height]
    # The name under it may be wider than its column's cells.
    near = near or [c for c in taken if c.name and overlap(c, phrase) > -3 * phrase.height]
    if near:
        return [max(near, key=lambda column: overlap(column, phrase))]
    columns.append(added := Column(phrase.left, phrase.top, phrase.right, phrase.bottom))
    columns.sort(key=lambda column: column.left)
    return [added]


def _widen(spans: dict[Phrase, list[Column]], columns: list[Column]) -> None:
    """Gives each group's name to the columns of its group that it does not reach over."""
    names = [column.name for column in columns]
    groups = {phrase: span for phrase, span in spans.items() if columns[0] not in span}
    for column in columns[1:]:
        if groups and names.count(column.name) > 1 and all(column not in s for s in spans.values()):
            open_to = [p for p, span in groups.items() if all(c.name != column.name for c in span)]
            if open_to:
                groups[min(open_to, key=lambda phrase: abs(phrase.x - column.x))].append(column)


def wrapped(above: str, below: str) -> str:
    """The text of a cell that runs over two lines."""
    broken = above.endswith("-") and above[-2:-1].isalnum()
    return f"{above}{'' if broken else ' '}{below}".strip()


def cells_of(line: Line, columns: list[Column], rules: Rules) -> list[list[Phrase]]:
    """The line's phrases by column."""
    cells: list[list[Phrase]] = [[] for _ in columns]
    for whole in line.phrases:
        for phrase in _cut(whole, columns):
            met = under(phrase, columns)
            if not met:
                met = [c for c in columns if not rules.walls(c.x, phrase.x, phrase.y)]
                met = [c for c in met if c.left < phrase.left or not (phrase.wordy and c.numeric)]
            elif phrase.wordy:
                met = met[:1]
            column = max(met or columns, key=lambda column: overlap(column, phrase))
            cells[columns.index(column)].append(phrase)
    return cells


def _cut(phrase: Phrase, columns: list[Column]) -> list[Phrase]:
    """Cells that nearly touch, parted where the later one lines up with its column."""
    for column in under(phrase, columns)[1:]:
        for index, word in enumerate(phrase.words[1:], 1):
            head, tail = phrase_of(phrase.words[:index]), phrase_of(phrase.words[index:])
            starts = abs(word.left - column.left) < 1 and not (head.wordy and column.numeric)
            ends = column.numeric and tail.figure and abs(tail.right - column.right) < 2
            if (starts or ends) and head.right < column.left + head.height * 2:
                return [head, *_cut(tail, columns)]
    return [phrase]
