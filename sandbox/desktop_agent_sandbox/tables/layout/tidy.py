"""From a sheet of cells to its clean tables, with a note of every guess and every row left out."""

import time
from collections import defaultdict
from dataclasses import replace
from itertools import takewhile

import numpy as np
import pandas as pd

from desktop_agent_sandbox.protocol.tables import Note
from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_sandbox.tables.errors import TableError, listed
from desktop_agent_sandbox.tables.layout.appearance import (
    set_aside_notes,
    side_notes,
    unit_columns,
    without_unwanted,
)
from desktop_agent_sandbox.tables.layout.blocks import is_list_of_facts, split_tables
from desktop_agent_sandbox.tables.layout.footnotes import remark_rows, repeated_headers
from desktop_agent_sandbox.tables.layout.header import (
    distinct,
    find_header,
    header_names,
    numbering_rows,
    year_in_doubt,
)
from desktop_agent_sandbox.tables.layout.numbering import first_rows, numbered, sure_header
from desktop_agent_sandbox.tables.layout.totals import without_totals
from desktop_agent_sandbox.tables.options import Options
from desktop_agent_sandbox.tables.sheet import Block, Indices, Sheet, Table, each_column
from desktop_agent_sandbox.tables.values.cells import Kind, has_values, kind_of
from desktop_agent_sandbox.tables.values.columns import Converter, Values
from desktop_agent_sandbox.tables.values.conventions import Conventions, Remark, conventions_of

_ALWAYS_CONVERTED = 100


def tidy_tables(sheet: Sheet, options: Options) -> list[Table]:
    if not sheet.columns:
        return []
    columns = np.arange(len(sheet.columns))
    if sheet.names is not None:
        body = Block(sheet, np.arange(len(sheet.columns[0])), columns)
        notes = list(sheet.notes)
        names, real = _shown(distinct(sheet.names), body, options, notes)
        conventions = conventions_of(body, options, names)
        frame = _frame(body, names, conventions, notes)
        notes += side_notes(frame)
        table = Table(frame, sheet.lines_of(body.rows), notes, sheet.unread, real_names=real)
        return [replace(table, unconverted=names[frame.shape[1] :], signs=conventions.signs)]

    rows = np.flatnonzero(sheet.filled.any(axis=0))
    whole = Block(sheet, rows[np.searchsorted(rows, options.skiprows) :], columns)
    if not len(whole.rows):
        return []
    is_one = sheet.printed or options.keep_rows or options.header != "auto"
    blocks = [whole] if is_one else split_tables(whole)
    titles: list[str] = []
    while len(blocks) > 1 and is_list_of_facts(blocks[0]) and not is_list_of_facts(blocks[-1]):
        titles += _lines(blocks.pop(0))
    return [_table(block, [] if n else titles, options) for n, block in enumerate(blocks)]


def _table(block: Block, titles: list[str], options: Options) -> Table:
    notes = list(block.sheet.notes)
    width = len(block.columns)
    places = np.flatnonzero(block.filled.any(axis=1))
    if len(places) < len(block.columns):
        block = Block(block.sheet, block.rows, block.columns[places])
    if options.header == "auto" and not options.keep_rows and (rows := numbering_rows(block)):
        text = f"{counted(len(rows), 'row')} that numbers the columns left out (see keep_rows=)"
        notes.append(Note("layout", text, len(rows)))
        block = block.without(rows)
    span = found = _header_rows(block, options)
    if options.sure_names and options.header == "auto":
        span = sure_header(block, found, notes)
    header, body = block.only(slice(span.start, span.stop)), block.only(slice(span.stop, None))
    if options.header == "auto":
        titles = titles + _lines(block.only(slice(span.start)))
        notes += _header_notes(titles, header.text(slice(None)))
        if len(span) == 1 and not titles and (year := year_in_doubt(header.text([0])[0], body)):
            text = f"{year} in the first row was taken for a column's name, and not for an amount"
            notes.append(Note("ambiguous", f"{text} (see header=)", warns=True))
    lines = body.rows
    if not options.keep_rows:
        body = _without_remarks(body, header, notes)

    # A column with neither a name nor a value is only spacing.
    kept = body.filled.any(axis=1) | header.filled.any(axis=1)
    if not kept.all():
        header, body = (Block(b.sheet, b.rows, b.columns[kept]) for b in (header, body))
    notes += _spacing_notes(lines, width - len(body.columns))
    written = _names(header, body, notes)
    names, real = _shown(written, body, options, notes)
    conventions = conventions_of(body, options, written, titles)
    # New columns, each by the sheet's rows.
    added: dict[str, dict[int, str]] = {}
    if not (options.keep_totals or options.keep_rows):
        body, added = without_totals(body, names, conventions, notes)
    body = without_unwanted(body, options, notes)
    frame = _frame(_merged_cells_filled(body, notes), names, conventions, notes)
    substantial = bool(found) and len(frame) > 0 and len(names) > 1
    rest = names[frame.shape[1] :]
    notes += set_aside_notes(body, frame, options) + side_notes(frame)
    for name, by_row in () if rest else (added | unit_columns(body, names, notes)).items():
        cells = [by_row.get(row) for row in body.rows.tolist()]
        frame[distinct([*frame.columns, name])[-1]] = pd.array(cells, dtype="str")
    pages = block.sheet.pages
    return Table(
        frame,
        block.sheet.lines_of(body.rows),
        notes,
        block.sheet.unread,
        substantial=substantial,
        unconverted=rest,
        real_names=real,
        header_moved=span != found,
        pages=None if pages is None else np.array(pages, np.int32)[body.rows],
        signs=conventions.signs,
    )


def _shown(
    names: list[str], body: Block, options: Options, notes: list[Note]
) -> tuple[list[str], dict[str, str]]:
    return numbered(names, first_rows(body), notes) if options.sure_names else (names, {})


def _header_rows(block: Block, options: Options) -> range:
    if options.header == "auto":
        found = find_header(block)
        # A printed table comes without its titles, so figures above a header would be rows.
        top = block.text(slice(found.start)) if block.sheet.printed else []
        return range(not has_values(top[0])) if any(map(has_values, top)) else found
    if not options.header:
        return range(0)
    first, last = (options.skiprows + pick(options.header) for pick in (min, max))
    if last > block.rows[-1]:
        raise TableError(f"header={last} is past the last row. Leave it out to have it detected.")
    # An empty row cannot be the header, so the next one is.
    start = int(np.searchsorted(block.rows, first))
    return range(start, max(int(np.searchsorted(block.rows, last, "right")), start + 1))


def _lines(block: Block) -> list[str]:
    return [" ".join(cell for cell in row if cell) for row in block.text(slice(None))]


def _header_notes(titles: list[str], header: list[list[str]]) -> list[Note]:
    notes, height = [], len(header)
    if titles:
        text = f"{counted(len(titles), 'line')} above the table left out: {listed(titles, 2, 60)}"
        notes.append(Note("layout", f"{text} (see header=)", len(titles)))
    if height == 0:
        text = "No header found, so the columns are numbered (header=0 takes the first row)"
        notes.append(Note("layout", text))
    elif height > 1:
        notes.append(Note("layout", f"Column names joined from {height} rows (see header=)"))
    elif all(cell.isdigit() for cell in header[0]):
        text = "The first row holds only numbers, and was taken as the header (see header=None)"
        notes.append(Note("ambiguous", text))
    return notes


def _spacing_notes(lines: Indices, columns: int) -> list[Note]:
    rows = int(lines[-1] - lines[0]) + 1 - len(lines) if len(lines) else 0
    spacing = [
        counted(n, noun) for n, noun in ((rows, "empty row"), (columns, "empty column")) if n
    ]
    return [Note("layout", f"{' and '.join(spacing)} left out")] if spacing else []


def _without_remarks(body: Block, header: Block, notes: list[Note]) -> Block:
    if repeats := repeated_headers(body, header):
        text = f"{counted(len(repeats), 'repeated header row')} left out"
        notes.append(Note("layout", text, len(repeats)))
        body = body.without(repeats)
    if remarks := remark_rows(body):
        lines = listed(_lines(body.only(np.array(remarks))), 2, 60)
        text = f"{counted(len(remarks), 'line')} of notes left out: {lines} (see keep_rows=)"
        notes.append(Note("layout", text, len(remarks)))
    return body.without(remarks)


def _names(header: Block, body: Block, notes: list[Note]) -> list[str]:
    if not len(header.rows):
        return [f"column_{index + 1}" for index in range(len(body.columns))]
    written = header_names(header)
    named = [name or f"Unnamed: {index}" for index, name in enumerate(written)]
    if body.sheet.separator and not written[-1] and any(written):
        rows = counted(int(body.filled[-1].sum()), "row")
        text = f"More cells than the header has names in {rows}; values may be in the wrong column"
        notes.append(Note("ambiguous", text, warns=True))
    names = distinct(named)
    if renamed := [new for new, old in zip(names, named, strict=True) if new != old]:
        notes.append(Note("layout", f"Repeated column names numbered: {listed(renamed)}"))
    return names


def _merged_cells_filled(body: Block, notes: list[Note]) -> Block:
    """A label merged down over several rows belongs to each. An amount must count only once."""
    sheet = body.sheet
    sources: dict[int, np.ndarray] = {}
    inside = set(body.rows.tolist()) if sheet.merges else set()
    for top, left, bottom, _ in sheet.merges:
        if bottom > top and top in inside and left in body.columns:
            kind = kind_of(sheet.columns[left][top].as_py() or "")
            if kind is not Kind.NUMBER or left == body.columns[0]:
                if left not in sources:
                    sources[left] = np.arange(len(sheet.columns[left]))
                sources[left][top : bottom + 1] = top
    if not sources:
        return body
    notes.append(Note("layout", "Labels in merged cells repeated on each of their rows"))
    columns = [c.take(sources[i]) if i in sources else c for i, c in enumerate(sheet.columns)]
    return Block(replace(sheet, columns=columns), body.rows, body.columns)


def _frame(
    body: Block, names: list[str], conventions: Conventions, notes: list[Note]
) -> pd.DataFrame:
    options = conventions.options
    remarks: list[list[Remark]] = [[] for _ in names]

    def convert(index: int) -> Values | None:
        if index >= _ALWAYS_CONVERTED and time.monotonic() > options.deadline:
            return None
        name, text = names[index], body.column(index)
        wanted = options.type_of(name)
        converter = Converter(name, conventions, wanted, remarks[index], leads=index == 0)
        values = converter.convert(text, body.stored(index))
        if body.columns[index] in body.sheet.padded and values.dtype == "str":
            remarks[index].append(Remark("conversion", "spaces around the text removed"))
        return values

    converted = each_column(convert, range(len(names)), len(body.rows))
    notes += column_notes(dict(zip(names, remarks, strict=True)))
    columns = takewhile(lambda pair: pair[1] is not None, zip(names, converted, strict=True))
    # Copying joins the columns' blocks; with over 100, pandas warns of each column added.
    return pd.DataFrame(dict(columns), copy=len(names) > 50)


def column_notes(remarks: dict[str, list[Remark]]) -> list[Note]:
    columns = defaultdict(list)
    for name, own in remarks.items():
        for remark in own:
            columns[remark].append(name)
    notes = [
        Note(kind, f"{listed(names)}: {text}", warns=warns, columns=tuple(names) if warns else ())
        for (kind, text, warns), names in columns.items()
    ]
    routine = [note for note in notes if note.kind != "ambiguous"]
    if len(routine) > 10:
        rest = Note("conversion", f"{len(routine) - 8} more notes like these, on other columns")
        return [note for note in notes if note.kind == "ambiguous"] + routine[:8] + [rest]
    return notes
