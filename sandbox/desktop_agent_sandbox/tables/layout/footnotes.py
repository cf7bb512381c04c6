"""Rows under the header that are not data: footnotes, comments and the header repeated."""

import re

import numpy as np
import pyarrow.compute as pc

from desktop_agent_sandbox.tables.layout.totals import is_total_label
from desktop_agent_sandbox.tables.sheet import Block
from desktop_agent_sandbox.tables.strings import as_mask
from desktop_agent_sandbox.tables.values.cells import Kind, kind_of, value_columns

_REMARK = re.compile(
    r"(?:(?:data )?sources?|notes?|nb|quelle|hinweis|fuente|notas?|fonte|bron|remarque|key)\s*[:.]"
    r"|(?:generated|printed|exported|created|prepared|downloaded|updated|last updated)"
    r"(?::| (?:on|by|at|from|with|in|\d))"
    r"|end of (?:report|file|data)|copyright|confidential|page \d|\(?\d+ (?:rows?|records?)\b"
    r"|[*†©※]|注[:：]|# |\(\d\) \w|\[\d\] \w|[-=_]{3}",
    re.IGNORECASE,
)
_MAX_FOOTNOTES = 60


def repeated_headers(body: Block, header: Block) -> list[int]:
    found: list[int] = []
    for names in header.text(slice(None)):
        if sum(map(bool, names)) > 1:
            index = next(index for index, name in enumerate(names) if name)
            alike = np.flatnonzero(as_mask(pc.equal(body.column(index), names[index])))
            rows = zip(alike.tolist(), body.text(alike), strict=True)
            found += [at for at, row in rows if [c.lstrip("\ufeff") for c in row] == names]
    return found


def remark_rows(body: Block) -> list[int]:
    if len(body.columns) < 2 or not len(body.rows):
        return []
    full = np.flatnonzero(body.counts[:1000] > 1)
    if not len(full):
        return []
    sample = body.only(full).spread()
    typed = set(value_columns(sample))
    end = _first_footnote(body, sample, typed)
    lone = np.flatnonzero(body.counts[:end] == 1)[:10_000]
    inside = [
        position
        for position, row in zip(lone.tolist(), body.text(lone), strict=True)
        if "".join(row).startswith("# ") or (len(row) > 2 and row[0] and _misplaced(row, typed))
    ]
    # Dashes right under the header underline it, or say that its columns have no units.
    first = [cell for cell in body.text([0])[0] if cell]
    ruled = end > 0 and len(first) > 1 and not "".join(first).strip("-=")
    return [*[0] * ruled, *inside, *range(end, len(body.rows))]


def _misplaced(row: list[str], typed: set[int]) -> bool:
    """Whether a row has words where the data has values, and no value there at all."""
    kinds = [kind_of(row[index]) for index in typed]
    return Kind.TEXT in kinds and not any(kind.is_value for kind in kinds)


def _first_footnote(body: Block, sample: list[list[str]], typed: set[int]) -> int:
    height = len(body.rows)
    # Most tables end in a full row, and a wide one is slow to turn into text.
    ends_full = body.counts[-1] == len(body.columns) > 2
    start = height if ends_full else max(height - _MAX_FOOTNOTES, 1)
    rows = dict(enumerate(body.text(slice(start, None)), start))
    usual = int(np.median([sum(map(bool, row)) for row in sample]))
    longest = max(len(cell) for row in sample for cell in row)

    # Only a run of sparse rows at the very end can be footnotes.
    top = height
    while top > start and _is_sparse(rows[top - 1], usual):
        top -= 1
    for position in range(top, height):
        row = rows[position]
        cells = [cell for cell in row if cell]
        lone_words = len(cells) == 1 and kind_of(cells[0]) is Kind.TEXT
        phrase = " " in cells[0] or len(cells[0]) > longest
        sentence = cells[0].count(" ") >= 4 and len(cells[0]) > longest
        later = [rows[p] for p in range(position + 1, height)]
        if (
            _is_labelled(cells)
            or (lone_words and (sentence or (phrase and body.after_gap(position))))
            or (_misplaced(row, typed) and (lone_words or body.after_gap(position)))
            or (lone_words and sum(_misplaced(r, typed) for r in later) >= 2)
        ) and not any(_is_record(r, typed) for r in later):
            return position
    return height


def _is_labelled(cells: list[str]) -> bool:
    if len(cells) > 1 and is_total_label(cells[0]):
        return False
    return bool(_REMARK.match(cells[0])) or cells[0].endswith(":")


def _is_sparse(row: list[str], usual: int) -> bool:
    cells = [cell for cell in row if cell]
    if len(cells) == 2 and usual == 2:
        return cells[0].endswith(":")
    return (
        len(cells) * 2 <= usual or len(cells) == 1 or (len(cells) < usual and _is_labelled(cells))
    )


def _is_record(row: list[str], typed: set[int]) -> bool:
    cells = [cell for cell in row if cell]
    values = sum(kind_of(row[index]).is_value for index in typed)
    return values > 0 and len(cells) > 1 and not _is_labelled(cells) and len(cells[-1]) < 30
