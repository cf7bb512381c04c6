"""Tables inside Word and PowerPoint files."""

import re
from functools import partial
from pathlib import Path

from desktop_agent_sandbox.documents.contents import DocumentError
from desktop_agent_sandbox.documents.reading import document_tables
from desktop_agent_sandbox.protocol.documents import Table
from desktop_agent_sandbox.protocol.tables import Note
from desktop_agent_sandbox.tables.errors import NoTableError, TableError, listed
from desktop_agent_sandbox.tables.sheet import Merge, Part, Sheet, sheet_of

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
    texts = ({cell.column: _FOOTNOTE.sub("", cell.text) for cell in row} for row in table.rows)
    sheet = sheet_of([[row.get(column, "") for column in columns] for row in texts])
    sheet.merges = [
        Merge(top, cell.column, top + cell.down - 1, cell.column + cell.across - 1)
        for top, row in enumerate(table.rows)
        for cell in row
        if (cell.down, cell.across) != (1, 1)
    ]
    if marked := [c.text for row in table.rows for c in row if _FOOTNOTE.search(c.text)]:
        sheet.notes.append(
            Note("layout", f"Raised digits were taken for footnote marks: {listed(marked)}")
        )
    return sheet
