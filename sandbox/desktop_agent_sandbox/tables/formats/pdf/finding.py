"""The tables of a run of pages, each joined from its pieces."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median

from desktop_agent_sandbox.tables.formats.pdf.columns import Column, columns_of, under, wrapped
from desktop_agent_sandbox.tables.formats.pdf.gutters import text_columns
from desktop_agent_sandbox.tables.formats.pdf.lines import (
    Line,
    is_number,
    lines_of,
    without_ornament,
)
from desktop_agent_sandbox.tables.formats.pdf.page import Box, Page, Word, around, overlap
from desktop_agent_sandbox.tables.formats.pdf.panels import parting, unfolded
from desktop_agent_sandbox.tables.formats.pdf.regions import find_regions
from desktop_agent_sandbox.tables.formats.pdf.roles import CAPTION
from desktop_agent_sandbox.tables.formats.pdf.rows import Row, rows_of
from desktop_agent_sandbox.tables.formats.pdf.rules import Rules
from desktop_agent_sandbox.tables.layout.totals import is_total_label
from desktop_agent_sandbox.tables.values.numerals import parse_numeral

_AMOUNT = re.compile(r"\d[.,]\d")
# Its height, in points.
_LETTERHEAD = 150
_PERIOD = re.compile(r"\b(?:(?:19|20)\d\d|\d\d?[/.]\d\d)\b")
_RUNS_ON = re.compile(
    r"(?i)\b(?:cont(?:inu\w+|'?d|\.)|fortsetzung|suite|vervolg|page|seite|página)"
)


@dataclass(eq=False)
class Printed:
    """A table as it is printed."""

    columns: list[Column]
    rows: list[Row]
    ruled: bool
    # The number in its caption, such as "2" for "Table 2. Sales".
    caption: str = ""
    # The line that stands right over it.
    title: str = ""
    # Footnote marks were left out of its cells.
    marked: bool = False
    # All the text of the first page and of its own, which says what year its dates are in.
    context: str = ""
    # The text at the top of the first page.
    letterhead: str = ""
    # By page, the lines with figures in line with its columns that no table has.
    strays: list[tuple[int, str]] = field(default_factory=list)
    # The titles of the sections whose amounts were given a minus, as money that went out.
    negated: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]


def find_tables(pages: Iterable[Page]) -> list[Printed]:
    tables: list[Printed] = []
    # Those of the last page that had any, from the top down.
    recent: list[Printed] = []
    # The text around the tables of earlier pages, where a letterhead shows by coming again.
    seen: set[str] = set()
    front = letterhead = ""
    for page in pages:
        text = " ".join(word.text for word in page.words)
        if text and not front:
            top = min(word.top for word in page.words)
            front = text
            letterhead = " ".join(w.text for w in page.words if w.y < top + _LETTERHEAD)
        current: list[Printed] = []
        pieces, left_out = _pieces(page)
        areas: dict[Printed, list[Box]] = defaultdict(list)
        for piece in pieces:
            lines = {line for column in piece.columns for line in column.lines}
            earlier = _unfinished(piece, current, recent)
            table = next((table for table in earlier if _join(table, piece, seen)), None)
            if table is None and _is_table(piece):
                tables.append(table := piece)
                piece.context, piece.letterhead = f"{front} {text}", letterhead
                if earlier and _may_run_on(earlier[0], piece):
                    earlier[0].strays.append((page.number, " ".join(piece.rows[0].cells)))
            if table is None:
                left_out += sorted(lines, key=lambda line: line.y)
                continue
            areas[table] += lines
            if table not in current:
                current.append(table)
        recent = current or [table for table in recent if table.rows[-1].page >= page.number - 1]
        for table in recent:
            strays = (line for line in left_out if _is_stray(line, table, areas[table]))
            table.strays += [(page.number, line.text) for line in strays]
        seen.update(line.text for line in left_out)
    return tables


def _unfinished(piece: Printed, current: list[Printed], recent: list[Printed]) -> list[Printed]:
    """The tables that a piece could be the rest of. A small box may stand between the two."""
    found = []
    for table in reversed([table for table in recent if table not in current] + current):
        # A header that comes again on one page starts another table, except in a list by date.
        if table not in current or not any(piece.names) or table.columns[0].dated:
            found.append(table)
        if _weight(table) > 3 and (table in current or not any(piece.names)):
            break
    return found


def _may_run_on(table: Printed, piece: Printed) -> bool:
    """Whether a piece that does not fit looks like more rows all the same."""
    kinds = [(any(c.numeric for c in t.columns), t.columns[0].dated) for t in (table, piece)]
    shared = set(piece.names) & set(table.names) - {""}
    bare = not (piece.caption or piece.title or (any(piece.names) and (shared or not kinds[0][1])))
    wide = len(piece.columns) > max(2, len(table.columns) - 2)
    return bare and wide and kinds[0] == kinds[1] and kinds[0][0] and _weight(table) > 3


def _weight(table: Printed) -> int:
    """How many rows of numbers it has on its last page, up to a handful."""
    rows = [row for row in table.rows[-9:] if row.page == table.rows[-1].page]
    return sum(any(map(is_number, row.cells[1:])) for row in rows) * (len(table.columns) > 2)


def _pieces(page: Page) -> tuple[list[Printed], list[Line]]:
    """What could be tables on one page, and the lines that are in none of them."""
    words, typed = without_ornament(page.words)
    if not words:
        return [], []
    # A word such as COPY may be stamped across the page.
    largest = 3.5 * median(word.height for word in words)
    words = [word for word in words if word.height < largest]
    rules = Rules(page.rules + typed, page.shading)
    found = [_pieces_among(own, rules, page.number) for own in text_columns(words, rules)]
    return [p for pieces, _ in found for p in pieces], [line for _, rest in found for line in rest]


def _pieces_among(words: list[Word], rules: Rules, page: int) -> tuple[list[Printed], list[Line]]:
    regions = find_regions(words, rules)
    used = {word for region in regions for line in region.lines for word in line.words}
    rest = lines_of([word for word in words if word not in used], rules)
    pieces: list[Printed] = []
    for region in regions:
        columns = columns_of(region.header, region.body, rules, region.ruled)
        rows, area = rows_of(region.body, columns, rules, page), around(region.lines)
        above = [line for line in rest if 0 < area.top - line.y < 7 * line.height]
        if not region.ruled and (x := parting(columns, rows, [*above[-1:], *region.header])):
            own = [word for line in (*above[-1:], *region.lines) for word in line.words]
            rest = [line for line in rest if line not in above[-1:]]
            for side in ([w for w in own if w.x < x], [w for w in own if w.x >= x]):
                found, left_out = _pieces_among(side, rules, page)
                pieces += found
                rest = sorted(rest + left_out, key=lambda line: line.y)
            continue
        columns, rows = unfolded(columns, rows)
        captions = [m[1].rstrip(".") for line in above if (m := CAPTION.match(line.text))]
        marked = any(word.marked for line in region.body for word in line.words)
        close = [line for line in above[-1:] if area.top - line.bottom < 2.5 * line.height]
        title = "".join(line.text for line in close if len(line.phrases) == 1)
        if not _is_chart(columns, rows):
            pieces.append(
                Printed(columns, rows, region.ruled, "".join(captions[-1:]), title, marked)
            )
    return pieces, rest


def _is_chart(columns: list[Column], rows: list[Row]) -> bool:
    """Whether its only figures fall in even steps, as those on an axis do."""
    scales = []
    for index, column in enumerate(columns):
        numerals = filter(None, (parse_numeral(row.cells[index]) for row in rows))
        values = [numeral.value(".") for numeral in numerals]
        steps = {round(a - b, 6) for a, b in pairwise(values)}
        if column.numeric:
            even = len(values) > 4 and len(steps) == 1 and min(steps) > 0
            scales.append(even and not (column.name and all(values)))
    return bool(scales) and all(scales)


def _is_table(piece: Printed) -> bool:
    full = [row for row in piece.rows if sum(map(bool, row.cells)) > 1]
    named = sum(map(bool, piece.names)) + bool(piece.caption) > 1
    filled = sum(bool(cell) for row in piece.rows for cell in row.cells)
    if len(full) + named < 2 or (not named and filled * 2 < len(piece.rows) * len(piece.columns)):
        return False
    # A sentence gives its text to every column that it runs over.
    names = [name for name in piece.names if name]
    if not piece.ruled and len(full) < 3 and len(set(names)) < len(names):
        return False
    values = any(column.numeric or column.dated for column in piece.columns)
    return piece.ruled or values or (len(full) > 2 and len(full) * 3 > len(piece.rows) * 2)


def _is_stray(line: Line, table: Printed, rows: list[Box]) -> bool:
    """Whether it has an amount set exactly as a column's are, or a number there by the rows."""
    # A short number by itself is the page's.
    close = line.figures and any(abs(line.y - row.y) < 1.8 * line.height for row in rows)
    return any(
        (close and (len(line.phrases) > 1 or len(phrase.text) > 2))
        or (_AMOUNT.search(phrase.text) and abs(column.right - phrase.right) < 1.5)
        for phrase in line.phrases
        if is_number(phrase.text)
        for column in under(phrase, table.columns[1:])
        if column.numeric and len(column.lines) > 1
    )


def _join(table: Printed, piece: Printed, seen: set[str]) -> bool:
    """Adds the piece to the table, if it is the rest of it."""
    if piece.caption not in ("", table.caption) or _is_retitled(table, piece, seen):
        return False
    places = _places(table, piece)
    if places is None or _starts_again(table, piece):
        return False
    for row in piece.rows:
        cells, confidence = [""] * len(table.columns), [1.0] * len(table.columns)
        for place, cell, sure in zip(places, row.cells, row.confidence, strict=True):
            cells[place] = wrapped(cells[place], cell)
            confidence[place] = min(confidence[place], sure)
        last = table.rows[-1]
        values = any(
            cell and (c.numeric or c.dated) for cell, c in zip(cells, table.columns, strict=True)
        )
        if row is piece.rows[0] and not values and not cells[0] and last.cells[0]:
            # The page broke inside a cell.
            last.cells = [wrapped(*pair) for pair in zip(last.cells, cells, strict=True)]
        else:
            table.rows.append(Row(row.page, cells, confidence, {places[i] for i in row.merged}))
    for place, column in zip(places, piece.columns, strict=True):
        table.columns[place].count(column)
    table.marked |= piece.marked
    return True


def _is_retitled(table: Printed, piece: Printed, seen: set[str]) -> bool:
    """Whether the two have titles of their own, such as "Deposits" and "Withdrawals"."""
    if not (table.title and piece.title and any(piece.names)) or piece.caption:
        return False
    period = table.columns[0].dated and _PERIOD.search(piece.title)
    return not (
        period or piece.title in seen or table.title in piece.title or _RUNS_ON.search(piece.title)
    )


def _places(table: Printed, piece: Printed) -> list[int] | None:
    """Which of the table's columns each of the piece's is, or None if they are others."""
    ours, theirs = (
        [re.sub(r"\W|\(cont.*", "", n.casefold()) for n in t.names] for t in (table, piece)
    )
    in_order = list(range(len(ours)))
    # Over a list by date, lines that leave the dates unnamed are the page's head and no header.
    if any(theirs) and (theirs[0] or not ours[0] or not table.columns[0].dated):
        if theirs == ours:
            return in_order
        named = [name for name in theirs if name]
        if len(named) < 2 or named != [name for name in ours if name]:
            return None
    places = [max(in_order, key=lambda i: overlap(table.columns[i], c)) for c in piece.columns]
    pairs = [(table.columns[i], column) for i, column in zip(places, piece.columns, strict=True)]
    numeric = [a for a, b in pairs if b.numeric and a.numeric]
    close = all(overlap(a, b) > -2 * b.height and _alike(a, b) for a, b in pairs)
    if close and len(set(numeric)) == len(numeric) and len(set(places)) * 2 > len(ours):
        return places
    # Left and right pages may have different margins.
    if len(theirs) == len(ours) > 2 and piece.rows[0].page > table.rows[-1].page:
        return in_order if all(map(_alike, table.columns, piece.columns)) else None
    return None


def _alike(one: Column, other: Column) -> bool:
    if not one.figures + one.days + one.texts or not other.figures + other.days + other.texts:
        return True
    return one.dated == other.dated and (
        one.numeric == other.numeric or bool(other.numeric and one.figures)
    )


def _starts_again(table: Printed, piece: Printed) -> bool:
    """Whether the table ended in its total, and the piece has the same rows with other figures."""
    if not is_total_label(table.rows[-1].cells[0]) or not table.columns[0].texts:
        return False
    labels = [row.cells[0] for row in piece.rows]
    return labels == [row.cells[0] for row in table.rows[-len(labels) - 1 :]]
