"""A Word file's blocks set in lines and rows, and those on pages. Sizes are in points."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, groupby
from typing import NamedTuple

from msgspec.structs import replace

from desktop_agent_sandbox.protocol.documents import (
    Block,
    Cell,
    Look,
    Paragraph,
    Picture,
    Span,
    Table,
    every_block,
    paragraphs,
)

# The width of a text in a look.
Measure = Callable[[str, Look], float]

USUAL_SIZE, LEADING, GAP, INDENT, PADDING = 11, 1.3, 7, 18, 4
HEADING_SIZES = (18, 14, 12)
HEADING_FILL = "EEF1F6"
# A line may end after a space, or beside an ideograph.
_WORD = re.compile(r"\n|[\u2e80-\ud7af][、。，]?|[^\s\u2e80-\ud7af]+(?:[\xa0\u202f]\S+)* *|\s")
_AMOUNT = re.compile(r"[-−+(]?\W{0,2}\d[\d.,'\s]*\W{0,2}")


class Text(NamedTuple):
    text: str
    look: Look
    width: float


class Box(NamedTuple):
    """The edges of a cell."""

    width: float
    height: float
    fill: str


# Something to draw, after its left and its top. A text has its baseline for a top.
Mark = tuple[float, float, Text | Box | Picture]


class Strip(NamedTuple):
    """A line, a picture or a table's row: what is never split between pages."""

    height: float
    marks: tuple[Mark, ...] = ()
    keep_with_next: bool = False
    new_page: bool = False
    # A table's heading, to be repeated if this row begins a page.
    heading: "Strip | None" = None


def moved(strips: Iterable[Strip], left: float, top: float) -> Iterator[Mark]:
    for strip in strips:
        yield from ((left + x, top + y, mark) for x, y, mark in strip.marks)
        top += strip.height


def height_of(strips: Iterable[Strip]) -> float:
    return sum(strip.height for strip in strips)


def paginated(strips: list[Strip], height: float) -> list[list[Strip]]:
    pages: list[list[Strip]] = [[]]
    used = 0.0
    for at, strip in enumerate(strips):
        needed = strip.height
        for this, following in zip(strips[at : at + 6], strips[at + 1 : at + 7], strict=False):
            if not this.keep_with_next or needed + following.height > height:
                break
            needed += following.height
        if pages[-1] and (strip.new_page or (strip.marks and used + needed > height)):
            repeats = strip.heading and strip.heading.height + strip.height <= height
            pages.append([strip.heading] if strip.heading and repeats else [])
            used = height_of(pages[-1])
        if strip.marks or pages[-1]:
            pages[-1].append(strip)
            used += strip.height
    return pages if pages[-1] else pages[:-1] or pages


class Setter(NamedTuple):
    measure: Measure
    # The height of a page's text, which nothing may exceed.
    tallest: float
    scale: float = 1

    def strips(self, blocks: Iterable[Block], width: float, gap: float = GAP) -> list[Strip]:
        strips: list[Strip] = []
        for block in blocks:
            is_heading = isinstance(block, Paragraph) and block.level > 0
            if isinstance(block, Paragraph):
                space = GAP if is_heading and strips else 0
                strips.append(Strip(space, keep_with_next=True, new_page=block.new_page))
                strips += self._paragraph(block, width)
            elif isinstance(block, Table):
                strips += self._table(block, width)
            else:
                strips.append(self._picture(block, width))
            is_item = isinstance(block, Paragraph) and block.label and not is_heading
            strips.append(Strip(gap / 2 if is_item else gap, keep_with_next=is_heading))
        return strips[:-1]

    def _look(self, look: Look, level: int) -> Look:
        usual = HEADING_SIZES[min(level, 3) - 1] if level else USUAL_SIZE
        return replace(look, size=min(max(look.size or usual, 4), 72) * self.scale)

    def _words(self, paragraph: Paragraph) -> Iterator[Text]:
        for span in paragraph.spans:
            look = self._look(span.look, paragraph.level)
            for word in _WORD.findall(span.text.replace("\t", "    ")):
                yield Text(word, look, 0 if word == "\n" else self.measure(word, look))

    def _paragraph(self, paragraph: Paragraph, width: float) -> Iterator[Strip]:
        if not paragraph.spans:
            return
        left = min(INDENT * paragraph.depth * (not paragraph.level), width / 2)
        label: list[Mark] = []
        first = self._look(paragraph.spans[0].look, paragraph.level)
        if paragraph.label:
            look = Look(size=first.size, bold=first.bold, colour=first.colour)
            wide = self.measure(paragraph.label, look)
            label.append((left, 0, Text(paragraph.label, look, wide)))
            left += min(max(INDENT, wide + PADDING), width / 3)
        for line in self._wrapped(self._words(paragraph), width - left):
            size = max((word.look.size for word in line), default=first.size)
            runs = [(look, list(words)) for look, words in groupby(line, lambda word: word.look)]
            texts = [
                Text("".join(w.text for w in words), look, sum(w.width for w in words))
                for look, words in runs
            ]
            *lefts, end = accumulate((text.width for text in texts), initial=left)
            shift = (width - end) * {"left": 0, "center": 0.5, "right": 1}[paragraph.align]
            marks = [(x, size, mark) for x, _, mark in label]
            marks += [(x + shift, size, text) for x, text in zip(lefts, texts, strict=True)]
            yield Strip(size * LEADING, tuple(marks), keep_with_next=paragraph.level > 0)
            label = []

    def _wrapped(self, words: Iterable[Text], width: float) -> Iterator[list[Text]]:
        line: list[Text] = []
        used = 0.0
        for word in words:
            if word.text == "\n":
                yield line
                line, used = [], 0
                continue
            pieces = [word]
            if self.measure(word.text.rstrip(), word.look) > width + 0.01:
                pieces = [Text(c, word.look, self.measure(c, word.look)) for c in word.text]
            for piece in pieces:
                if line and used + self.measure(piece.text.rstrip(), piece.look) > width + 0.01:
                    yield line
                    line, used = [], 0
                line.append(piece)
                used += piece.width
        yield line

    def _picture(self, picture: Picture, width: float) -> Strip:
        wide, high = (side if side > 0 else 150 for side in (picture.width, picture.height))
        shrink = min(1, width / wide, (self.tallest - 2 * PADDING) / high)
        fitted = replace(picture, width=wide * shrink, height=high * shrink)
        return Strip(fitted.height, ((0, 0, fitted),))

    def _needs(self, table: Table) -> tuple[list[float], list[float]]:
        """The width that each column needs for its longest word, and for its longest line."""
        least, most = ([2.0 * PADDING + 6] * table.columns for _ in range(2))
        for cell in (cell for row in table.rows for cell in row if cell.across == 1):
            lines = [[word.width for word in self._words(p)] for p in paragraphs(cell.blocks)]
            lines += [[min(b.width, 150)] for b in every_block(cell.blocks) if type(b) is Picture]
            for widths in filter(None, lines):
                least[cell.column] = max(least[cell.column], min(max(widths), 150) + 2 * PADDING)
                most[cell.column] = max(most[cell.column], sum(widths) + 2 * PADDING)
        return least, most

    def _table(self, table: Table, width: float) -> Iterator[Strip]:
        if table.chart:
            yield from self._paragraph(Paragraph((Span(table.chart, Look(bold=True)),)), width)
        table = with_house_style(table)
        setter = self
        least, most = setter._needs(table)
        # Smaller type, rather than an amount split over two lines.
        while sum(least) > width and setter.scale > 0.4:
            setter = setter._replace(scale=setter.scale * 0.9)
            least, most = setter._needs(table)
        spare = max(width - sum(least), 0) / max(sum(most) - sum(least), 1)
        widths = [a + (b - a) * min(spare, 1) for a, b in zip(least, most, strict=True)]
        edges = list(accumulate((each * width / sum(widths) for each in widths), initial=0.0))
        heading = None
        for at, group in enumerate(_unsplit(table.rows)):
            for strip in setter._rows(group, edges):
                yield strip._replace(heading=heading, keep_with_next=not at)
            if not at and strip.height < self.tallest / 4:
                heading = strip

    def _rows(self, rows: list[tuple[Cell, ...]], edges: list[float]) -> Iterator[Strip]:
        """Rows that merged cells tie together. If they are taller than a page, they are split."""
        cells = [(top, cell) for top, row in enumerate(rows) for cell in row]
        widths = [edges[cell.column + cell.across] - edges[cell.column] for _, cell in cells]
        insides = [
            self.strips(cell.blocks, max(width - 2 * PADDING, 1), gap=2)
            for (_, cell), width in zip(cells, widths, strict=True)
        ]
        heights = [USUAL_SIZE * self.scale + 2.0 * PADDING] * len(rows)
        for (top, cell), inside in sorted(
            zip(cells, insides, strict=True), key=lambda c: c[0][1].down
        ):
            covered = heights[top : top + cell.down]
            lacking = height_of(inside) + 2 * PADDING - sum(covered)
            heights[top + len(covered) - 1] += max(lacking, 0)
        if sum(heights) <= self.tallest:
            marks: list[Mark] = []
            for (top, cell), width, inside in zip(cells, widths, insides, strict=True):
                x, y = edges[cell.column], sum(heights[:top])
                marks.append((x, y, Box(width, sum(heights[top : top + cell.down]), cell.fill)))
                marks += moved(inside, x + PADDING, y + PADDING)
            yield Strip(sum(heights), tuple(marks))
        elif len(rows) > 1:
            for row in rows:
                yield from self._rows([row], edges)
        else:
            pieces = [paginated(inside, self.tallest - 2 * PADDING) for inside in insides]
            for at in range(max(map(len, pieces))):
                parts = [piece[at] if at < len(piece) else [] for piece in pieces]
                height, marks = max(map(height_of, parts)) + 2 * PADDING, []
                for (_, cell), width, part in zip(cells, widths, parts, strict=True):
                    marks.append((edges[cell.column], 0, Box(width, height, cell.fill)))
                    marks += moved(part, edges[cell.column] + PADDING, PADDING)
                yield Strip(height, tuple(marks))


def _unsplit(rows: Iterable[tuple[Cell, ...]]) -> Iterator[list[tuple[Cell, ...]]]:
    group: list[tuple[Cell, ...]] = []
    reach = 0
    for row in rows:
        reach = max([reach, 1, *(cell.down for cell in row)]) - 1
        group.append(row)
        if not reach:
            yield group
            group = []
    yield from filter(None, [group])


def with_house_style(table: Table) -> Table:
    """A shaded first row, and amounts at the right, in place of Word's own table styles."""

    def styled(cell: Cell, is_first: bool) -> Cell:
        is_plain = not any(s.look.colour for p in paragraphs(cell.blocks) for s in p.spans)
        fill = cell.fill or (HEADING_FILL if is_first and is_plain else "")
        if cell.column not in amounts or cell.across > 1:
            return replace(cell, fill=fill)
        blocks = (
            replace(b, align="right") if isinstance(b, Paragraph) and b.align == "left" else b
            for b in cell.blocks
        )
        return replace(cell, fill=fill, blocks=tuple(blocks))

    body = [cell for row in table.rows[1:] for cell in row if cell.text]
    amounts = {cell.column for cell in body if cell.column}
    amounts -= {cell.column for cell in body if not _AMOUNT.fullmatch(cell.text)}
    has_heading = len(table.rows) > 1
    rows = (tuple(styled(c, has_heading and not at) for c in r) for at, r in enumerate(table.rows))
    return replace(table, rows=tuple(rows))
