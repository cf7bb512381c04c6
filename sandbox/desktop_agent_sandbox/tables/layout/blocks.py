"""Finding the separate tables on one sheet."""

import re
from itertools import pairwise
from operator import eq

import numpy as np
import pyarrow.compute as pc

from desktop_agent_sandbox.tables.sheet import Block
from desktop_agent_sandbox.tables.strings import as_mask
from desktop_agent_sandbox.tables.values.cells import (
    Kind,
    has_values,
    kind_of,
    value_columns,
    values_are_labels,
)

_MAX_CANDIDATES = 2_000
_PAGE = re.compile(r"\b(page|seite|página|continued)\b", re.IGNORECASE)
_NOT_YET_KNOWN = re.compile(
    r"(?i)t\.?b\.?[acd]\.?|to be .*|not .*|awaiting.*|see .*|pending|unknown|cancell?ed|void|free"
    r"|n/?[ac]|nil|none|poa|on (?:hold|request)|offen|unbekannt|folgt|pendiente|inconnu|[-?x]+"
)


def split_tables(block: Block) -> list[Block]:
    tables = []
    for band in _stacked(block):
        sides = _side_by_side(band)
        tables += sides if len(sides) == 1 else [t for side in sides for t in _stacked(side)]
    return tables


def is_list_of_facts(block: Block) -> bool:
    """Whether these are lines such as "Printed by | Ann" and "Year | 2025" above a report."""
    if len(block.rows) > 40 or np.median(block.counts) > 2:
        return False
    pairs = [[cell for cell in row if cell] for row in block.text(np.flatnonzero(block.counts > 1))]
    kinds = [kind_of(pair[1]) for pair in pairs]
    if len(pairs) < 2 or any(pair[0].endswith((":", "=")) for pair in pairs):
        return True
    if any(has_values(pair[:1]) for pair in pairs):
        return False
    return kinds[0].is_value or len(set(kinds[1:]) - {Kind.BLANK}) > 1 or len(pairs) == 2


def _stacked(block: Block) -> list[Block]:
    counts = block.counts
    wide = np.flatnonzero(counts > 1)
    if len(wide) < 3:
        return [block]
    # A header follows an empty row or a title, or starts with the same word as the first one.
    opens = np.zeros(len(counts), dtype=bool)
    opens[1:] = (np.diff(block.rows) > 1) | (counts[:-1] == 1)
    opens[1:] |= opens[:-1].copy()
    corner_column = block.column(int(block.filled[:, wide[0]].argmax()))
    if not has_values([corner_column[wide[0]].as_py()]):
        opens |= as_mask(pc.equal(corner_column, corner_column[wide[0]]))
    candidates = np.flatnonzero(opens & (counts > 1))
    candidates = candidates[candidates > wide[0]][:_MAX_CANDIDATES]

    cuts = [0]
    for position, row in zip(candidates.tolist(), block.text(candidates), strict=True):
        if _could_be_header(row) and _starts_table(block, cuts[-1], position, row):
            cuts.append(_first_title(block, cuts[-1], position))
    if len(cuts) == 1:
        return [block]
    return [block.only(slice(top, end)) for top, end in pairwise([*cuts, len(counts)])]


def _could_be_header(row: list[str]) -> bool:
    return not has_values(row) or values_are_labels(row, [["0.5"] * len(row)])


def _first_title(block: Block, top: int, header: int) -> int:
    """Where the table starts whose header this is: titles and group names belong to it."""
    start = header
    if not block.after_gap(start) and block.after_gap(start - 1):
        start -= not has_values(block.text([start - 1])[0])
    while start > top and block.counts[start - 1] == 1:
        start -= 1
        if block.after_gap(start):
            break
    return start


def _starts_table(block: Block, top: int, position: int, row: list[str]) -> bool:
    start = _first_title(block, top, position)
    opening = block.text(slice(top, min(start, top + 20)))
    above = block.text(slice(max(top, start - 10), start))
    below = block.text(slice(position + 1, position + 6))
    if not below or not any(has_values(r) and sum(map(bool, r)) > 1 for r in above):
        return False
    if has_values(row) and not values_are_labels(row, below):
        return False
    if row in opening:
        # The same header again is a page break, unless a new title comes with it.
        titles = [title for title in block.text(slice(start, position)) if title not in opening]
        return any(not _PAGE.search(" ".join(title)) for title in titles)
    if start == position and _is_odd_record(row, opening, [*above, *below]):
        return False
    if block.counts[position] < 0.7 * block.counts[position + 1]:
        return False
    heads_values = any(kind_of(row[index]) is not Kind.BLANK for index in value_columns(below))
    if block.after_gap(start):
        breaks_values = any(kind_of(row[index]) is Kind.TEXT for index in value_columns(above))
        similar = sum(sum(map(bool, other)) == block.counts[position] for other in below)
        return heads_values or (breaks_values and similar >= 2)
    # With no empty row to go by, the words must stand where only values would.
    typed = value_columns(below)
    return len(typed) > 1 and all(kind_of(row[index]) is Kind.TEXT for index in typed)


def _is_odd_record(row: list[str], opening: list[list[str]], around: list[list[str]]) -> bool:
    """Whether a row of words is a record after all, with something like "tbc" for its amount."""
    header = next(
        (other for other in opening if all(map(eq, map(bool, other), map(bool, row)))), []
    )
    records = [other for other in around if has_values(other)]
    typed = value_columns(records)
    if not header or has_values(header) or not typed:
        return False
    words = [index for index, cell in enumerate(row) if cell and index not in typed]
    if any(kind_of(other[i]).is_value for other in records for i in words):
        return False
    capitals = bool(words) and all(row[index][0].isupper() for index in words)
    return any(row[index] == other[index] for other in records for index in words) or all(
        _NOT_YET_KNOWN.fullmatch(row[index])
        or (capitals and row[index].islower() and header[index][:1].isupper())
        for index in typed
    )


def _side_by_side(block: Block) -> list[Block]:
    used = np.flatnonzero(block.filled.any(axis=1))
    groups = np.split(used, np.flatnonzero(np.diff(used) > 1) + 1)
    if len(groups) == 1:
        return [block]
    tables = [groups[0]]
    for group in groups[1:]:
        if _are_separate(_part(block, tables[-1]), _part(block, group)):
            tables.append(group)
        else:
            tables[-1] = np.concatenate([tables[-1], group])
    return [block] if len(tables) == 1 else [_part(block, columns) for columns in tables]


def _part(block: Block, columns: np.ndarray) -> Block:
    return Block(block.sheet, block.rows[block.filled[columns].any(axis=0)], block.columns[columns])


def _are_separate(left: Block, right: Block) -> bool:
    """Whether each side stands as a table of its own. An empty column is often only a spacer."""
    left, right = left.only(left.counts > 1), right.only(right.counts > 1)
    if min(len(left.rows), len(right.rows)) < 2:
        return False
    right_header, *right_rows = right.text(slice(0, 10))
    if has_values(right_header[:1]) or right.rows[-1] - right.rows[0] >= len(right.rows) + 1:
        return False
    labelled = not any(kind_of(row[0]) is Kind.NUMBER for row in right_rows)
    beside = left.text(np.flatnonzero(left.rows == right.rows[0]))
    if not beside or not _could_be_header(beside[0]):
        return not has_values(right_header) and abs(left.rows[0] - right.rows[0]) > (not labelled)
    if not labelled:
        return False
    if beside[0][0] == right_header[0]:
        return True
    # Under one header row, only a clear difference in length tells two tables apart.
    return bool(value_columns(right_rows)) and abs(_last_full_row(left) - _last_full_row(right)) > 1


def _last_full_row(block: Block) -> int:
    """The last row of data. Totals and footnotes fill only some columns, or hold no values."""
    start = max(len(block.rows) - 10, 0)
    usual = np.median(block.counts)
    rows = enumerate(block.text(slice(start, None)), start)
    full = [at for at, row in rows if block.counts[at] >= usual and has_values(row)]
    return int(block.rows[full[-1] if full else -1])
