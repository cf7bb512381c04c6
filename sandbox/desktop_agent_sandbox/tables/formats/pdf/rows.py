"""A table's rows: which of its lines belong together, and which cells span several rows."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from desktop_agent_sandbox.tables.formats.pdf.columns import Column, cells_of, wrapped
from desktop_agent_sandbox.tables.formats.pdf.lines import Line, Phrase, is_day
from desktop_agent_sandbox.tables.formats.pdf.page import Box, around
from desktop_agent_sandbox.tables.formats.pdf.rules import Rules

_UNFINISHED = re.compile(r"(?:[-,/&–]|\b(?:and|or|of|for|in|to|the|with|by|und|et|de))$")


@dataclass(eq=False)
class Row:
    page: int
    cells: list[str]
    # That of its least certain word, by column.
    confidence: list[float]
    # The columns in which it shares a cell with the row above.
    merged: set[int] = field(default_factory=set)


@dataclass(eq=False)
class _Line:
    box: Line
    cells: list[list[Phrase]]
    # The columns of figures in which it has one.
    amounts: set[int]

    def text(self, index: int) -> str:
        return " ".join(phrase.text for phrase in self.cells[index])

    @property
    def filled(self) -> list[int]:
        return [index for index, cell in enumerate(self.cells) if cell]


def rows_of(body: list[Line], columns: list[Column], rules: Rules, page: int) -> list[Row]:
    numeric = [i for i, column in enumerate(columns) if i and column.numeric]
    lines = []
    for line in body:
        cells = cells_of(line, columns, rules)
        amounts = {i for i in numeric if any(not p.wordy or len(p.text) < 3 for p in cells[i])}
        lines.append(_Line(line, cells, amounts))
    if columns[0].dated:
        _take_asides(lines, details := max(range(len(columns)), key=lambda i: columns[i].texts))
        _take_second_dates(lines, details)
    bands = _bands(lines, columns, rules)
    if not _are_rows(bands) and _are_rows(shaded := _bands(lines, columns, rules.shaded)):
        bands = shaded
    by_rule, hanging, sitting = _are_rows(bands), _hangs(lines), _sits(lines)
    groups: list[list[_Line]] = []
    for band in bands:
        if by_rule and _is_one_row(band):
            groups.append(band)
        elif numeric:
            groups += _by_amounts(band, columns, hanging, sitting)
        else:
            groups += _by_first_cell(band)
    rows = [_row(group, page) for group in groups]
    if by_rule:
        _merge_down(rows, groups, columns, rules)
    return rows


def _take_asides(lines: list[_Line], details: int) -> None:
    """Small figures under a payment's own, as in a foreign currency, are part of its details."""
    payment = None
    for line in lines:
        smaller = payment and line.box.height < 0.88 * payment.box.height and not line.cells[0]
        if payment and smaller and line.amounts <= payment.amounts:
            for index in sorted(line.amounts - {details}):
                line.cells[details] += line.cells[index]
                line.cells[index] = []
            line.amounts = set()
        elif line.amounts:
            payment = line


def _take_second_dates(lines: list[_Line], details: int) -> None:
    """Where each payment has its value date under its own, that goes with its details too."""
    paid = [line for line in lines if line.amounts and is_day(line.text(0))]
    seconds = [b for a, b in pairwise(lines) if a in paid and not b.amounts and is_day(b.text(0))]
    if details and len(seconds) > 0.8 * len(paid):
        for line in seconds:
            line.cells[details] += line.cells[0]
            line.cells[0] = []


def _row(lines: list[_Line], page: int) -> Row:
    cells, confidence = [], []
    for index in range(len(lines[0].cells)):
        text = ""
        for line in lines:
            text = wrapped(text, line.text(index))
        words = [word for line in lines for phrase in line.cells[index] for word in phrase.words]
        cells.append(text)
        confidence.append(min((word.confidence for word in words), default=1.0))
    return Row(page, cells, confidence)


def _crossed(one: Box, other: Box, columns: list[Column], rules: Rules) -> list[bool]:
    """For each column, whether a rule runs through it between two lines."""
    between = rules.between(one.y, other.y)
    return [any(rule.left <= column.x <= rule.right for rule in between) for column in columns]


def _bands(lines: list[_Line], columns: list[Column], rules: Rules) -> list[list[_Line]]:
    bands = [lines[:1]]
    for above, line in pairwise(lines):
        if sum(_crossed(above.box, line.box, columns, rules)) * 2 >= len(columns):
            bands.append([])
        bands[-1].append(line)
    return bands


def _is_one_row(band: list[_Line]) -> bool:
    """Whether no column has two amounts, and no two lines start with a date."""
    amounts = [index for line in band for index in line.amounts]
    dated = [line for line in band if is_day(line.text(0))]
    labelled = [line for line in band if line.amounts and line.cells[0]]
    return len(amounts) == len(set(amounts)) and len(dated) < 2 and len(labelled) < 2


def _are_rows(bands: list[list[_Line]]) -> bool:
    """Whether rules part each row from the next, and not only sections or totals."""
    single = [band for band in bands if _is_one_row(band)]
    crowded = sum(bool(line.amounts) for band in bands if band not in single for line in band)
    return len(single) > max(1, crowded / 2) or (
        len(bands) == 1 and any(line.amounts for line in bands[0]) and bool(single)
    )


def _hangs(lines: list[_Line]) -> bool:
    """Whether it is usual here that more text follows under a row's amounts."""
    followed = sum(bool(above.amounts) and not line.amounts for above, line in pairwise(lines))
    return bool(lines[0].amounts) and followed * 2 > sum(bool(line.amounts) for line in lines)


def _sits(lines: list[_Line]) -> bool:
    """Whether each row's amounts are on its last line, with its date on the first."""
    opens = [is_day(line.text(0)) for line in lines]
    early = any(
        own and not x.amounts and len(x.filled) > 1 for own, x in zip(opens, lines, strict=True)
    )
    return early and all(x.amounts for x, own in zip(lines, opens[1:], strict=False) if own)


def _by_first_cell(lines: list[_Line]) -> list[list[_Line]]:
    groups = [lines[:1]]
    for line in lines[1:]:
        if (line.cells[0] and len(line.filled) > 1 and not line.text(0)[0].islower()) or len(
            line.filled
        ) == len(line.cells):
            groups.append([])
        groups[-1].append(line)
    return groups


def _by_amounts(
    lines: list[_Line], columns: list[Column], hanging: bool, sitting: bool
) -> list[list[_Line]]:
    """A row for each line of amounts, with the lines of text that belong to it."""
    groups: list[list[_Line]] = []
    loose: list[_Line] = []
    for line in [*lines, None]:
        if line and not line.amounts:
            loose.append(line)
            continue
        above = groups[-1] if groups else []
        if line and above and not loose and _completes(above, line):
            above.append(line)
            continue
        if sitting and line and not any(other.cells[0] for other in [*loose[1:], line]):
            up, down = 0, len(loose)
        else:
            up, down = _shares(above, loose, line, columns, hanging)
        above += loose[:up]
        groups += _labels(loose[up : len(loose) - down])
        if line:
            groups.append([*loose[len(loose) - down :], line])
        loose = []
    return groups


def _completes(row: list[_Line], line: _Line) -> bool:
    """Whether a line's amounts are the rest of the row above, set a little lower."""
    overlaps = line.box.top < row[-1].box.bottom - 0.15 * line.box.height
    return overlaps and not any(line.amounts & other.amounts for other in row)


def _labels(lines: list[_Line]) -> list[list[_Line]]:
    groups: list[list[_Line]] = []
    for line in lines:
        if groups and _reads_on(groups[-1][-1], line):
            groups[-1].append(line)
        else:
            groups.append([line])
    return groups


def _reads_on(above: _Line, line: _Line) -> bool:
    index = above.filled[0]
    text = line.text(index)
    return bool(text) and (
        text[0].islower() or text[0] == "(" or bool(_UNFINISHED.search(above.text(index)))
    )


def _shares(
    above: list[_Line],
    loose: list[_Line],
    below: _Line | None,
    columns: list[Column],
    hanging: bool,
) -> tuple[int, int]:
    """How many of the lines between two rows belong to the upper, and how many to the lower."""
    if not loose:
        return 0, 0
    chain = [*above[-1:], *loose, *filter(None, [below])]
    steps = [b.box.y - a.box.y for a, b in pairwise(chain)]
    size = loose[0].box.height
    # A row starts at its date or its code, wherever its amounts are.
    headless = below is not None and not below.cells[0]
    opening = [(n, line.text(0)) for n, line in enumerate(loose) if len(line.filled) > 1]
    if starts := [n for n, text in opening if is_day(text) or (text and headless)]:
        return starts[0] * bool(above), (len(loose) - starts[-1]) * headless
    tight = [step < min(min(steps) + 0.15 * size, 1.7 * size) or step < size for step in steps]
    spaced = above and below and any(tight) and not all(tight)
    up = down = 0
    while above and up < len(loose) and steps[up] < 3 * size and (tight[up] or not spaced):
        if not (spaced or _goes_up(chain[up], loose[up], chain[up + 2 : up + 3], columns, hanging)):
            break
        up += 1
    while below and up + down < len(loose) and steps[-1 - down] < 2 * size:
        if not _goes_down(
            chain[-2 - down],
            chain[-1 - down],
            below,
            columns,
            bool(spaced) and tight[-1 - down],
            steps[-1 - down] < size,
        ):
            break
        down += 1
    return up, down


def _goes_up(
    above: _Line, line: _Line, after: list[_Line], columns: list[Column], hanging: bool
) -> bool:
    index = line.filled[0]
    lacks = bool(after) and bool(after[0].amounts) and not after[0].cells[index]
    if (lacks and len(after[0].filled) == len(after[0].amounts)) or line.text(index).endswith(":"):
        return False
    if line.box.y - above.box.y < line.box.height:
        return True
    if index:
        onward = after and after[0].amounts and not after[0].cells[0] and _reads_on(line, after[0])
        return _reads_on(above, line) or not onward
    if not above.cells[0]:
        return len(above.filled) == len(above.amounts)
    if columns[0].numeric and line.text(0).isdigit() and above.text(0).isdigit():
        return False
    if columns[0].dated or columns[0].numeric:
        return len(line.filled) > 1 or not line.cells[0][0].wordy
    if after and _reads_on(line, after[0]) and not line.text(0)[0].islower():
        return False
    indent = line.box.left - above.box.left
    outdents = not after or after[0].box.left < line.box.left - 2
    return _reads_on(above, line) or (hanging and indent > -2) or (indent > 2 and outdents)


def _goes_down(
    line: _Line, below: _Line, row: _Line, columns: list[Column], tight: bool, overlaps: bool
) -> bool:
    index = line.filled[0]
    if overlaps or (not below.cells[index] and (index or len(row.filled) == len(row.amounts))):
        return True
    heading = line.text(index).endswith(":") or (not index and is_day(row.text(0)))
    if not below.cells[index] or heading or is_day(line.text(0)) or line.text(0).isdigit():
        return False
    # The next word would not have fitted on the line.
    last, following = line.cells[index][-1], below.cells[index][0].words[0]
    full = len(last.words) > 1 and last.right + following.width > columns[index].right
    indented = below.cells[index][0].left > line.cells[index][0].left + 2
    return _reads_on(line, below) or (full and (tight or indented)) or (tight and index > 0)


def _merge_down(
    rows: list[Row], groups: list[list[_Line]], columns: list[Column], rules: Rules
) -> None:
    """Makes one cell of those that the rules between their rows stop short of."""
    crossed = [_crossed(a[-1].box, b[0].box, columns, rules) for a, b in pairwise(groups)]
    for index, column in enumerate(columns):
        spans = [[0]]
        for number, own in enumerate(crossed, 1):
            if own[index] or not any(own):
                spans.append([])
            spans[-1].append(number)
        for span in spans:
            boxes = [p for n in span for line in groups[n] for p in line.cells[index]]
            texts = [rows[n].cells[index] for n in span if rows[n].cells[index]]
            if len(span) < 2 or not texts:
                continue
            close = around(boxes).height < 1.35 * sum(box.height for box in boxes)
            if len(texts) == 1 or (close and not column.numeric and len(texts) < len(span)):
                for n in span:
                    rows[n].cells[index] = " ".join(texts) if n == span[0] else ""
                    rows[n].merged |= {index} if n != span[0] else set()
