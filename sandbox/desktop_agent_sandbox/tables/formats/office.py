"""Tables inside Word and PowerPoint files."""

import re
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from desktop_agent_sandbox.documents.contents import DocumentError
from desktop_agent_sandbox.documents.reading import document_tables
from desktop_agent_sandbox.protocol.documents import Cell, Span, Table, paragraphs
from desktop_agent_sandbox.protocol.tables import Note
from desktop_agent_sandbox.tables.errors import NoTableError, TableError, listed
from desktop_agent_sandbox.tables.sheet import Merge, Part, Sheet, sheet_of
from desktop_agent_sandbox.tables.values.marks import on_one_line

_FOOTNOTE = re.compile(r"(?<=[\d%)])(?<![×x·]10)(?<![×x·] 10) ?[⁰¹²³⁴⁵⁶⁷⁸⁹]+$")


def office_parts(path: Path) -> list[Part]:
    try:
        tables = document_tables(path)
    except DocumentError as error:
        raise TableError(str(error)) from None
    if not tables:
        raise NoTableError("This document has no table in it. read_text() gives its text.")
    return [
        Part(f"Table {number}" if tables[1:] else None, partial(_sheet, table))
        for number, table in enumerate(tables, 1)
    ]


def _sheet(table: Table) -> Sheet:
    columns = range(table.columns)
    texts = ({cell.column: _FOOTNOTE.sub("", _text(cell)) for cell in row} for row in table.rows)
    sheet = sheet_of([[row.get(column, "") for column in columns] for row in texts])
    sheet.merges = [
        Merge(top, cell.column, top + cell.down - 1, cell.column + cell.across - 1)
        for top, row in enumerate(table.rows)
        for cell in row
        if (cell.down, cell.across) != (1, 1)
    ]
    sheet.looks.struck = {top for top, row in enumerate(table.rows) if any(map(_is_struck, row))}
    if marked := [c.text for row in table.rows for c in row if _FOOTNOTE.search(c.text)]:
        sheet.notes.append(
            Note("layout", f"Raised digits were taken for footnote marks: {listed(marked)}")
        )
    return sheet


def _spans(cell: Cell) -> list[Span]:
    return [span for each in paragraphs(cell.blocks) for span in each.spans if span.text.strip()]


def _is_struck(cell: Cell) -> bool:
    return {span.look.strike for span in _spans(cell)} == {True}


def _text(cell: Cell) -> str:
    """Without what is struck out beside other text, such as an old price."""
    whole = _is_struck(cell)
    kept = (
        replace(each, spans=tuple(span for span in each.spans if whole or not span.look.strike))
        for each in paragraphs(cell.blocks)
    )
    return on_one_line(line for each in kept for line in each.text.splitlines())
