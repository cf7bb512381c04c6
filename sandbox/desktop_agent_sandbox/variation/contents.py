"""What the files that a script wrote hold, so that two of its runs can be compared."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, zip_longest
from pathlib import Path

from desktop_agent_sandbox.documents.contents import DocumentError
from desktop_agent_sandbox.documents.reading import document_text
from desktop_agent_sandbox.protocol.documents import has_pages
from desktop_agent_sandbox.protocol.frames import well_formed
from desktop_agent_sandbox.protocol.variation import Content, LabelledLine
from desktop_agent_sandbox.variation.cells import period_in
from desktop_agent_sandbox.variation.documents import Sheet, open_document

MAX_BYTES = 2_000_000
MAX_CHARACTERS = 200_000
MAX_LINES = 1000
# A label is among the first cells of its row or column.
LABEL_WITHIN = 6


def contents_of(paths: list[str]) -> dict[str, Content]:
    files = {path: Path(path) for path in paths}
    return {
        path: _content(file)
        for path, file in files.items()
        if file.is_file() and file.stat().st_size <= MAX_BYTES
    }


def _content(file: Path) -> Content:
    if not (document := open_document(file, formulas=True)):
        return Content(_prose(file)[:MAX_CHARACTERS])
    rows = (row for sheet in document.sheets for row in ([sheet.name], *sheet.rows))
    text = "\n".join("\t".join(map(str, row)) for row in rows)
    lines = (line for sheet in document.sheets for line in _labelled(sheet))
    names = tuple(sheet.name for sheet in document.sheets)
    return Content(well_formed(text[:MAX_CHARACTERS]), tuple(islice(lines, MAX_LINES)), names)


def _labelled(sheet: Sheet) -> Iterator[LabelledLine]:
    columns = zip_longest(*sheet.rows[:MAX_LINES])
    for is_row, lines in ((True, sheet.rows[:MAX_LINES]), (False, list(columns))):
        for number, cells in enumerate(lines, 1):
            labels = [each for each in map(period_in, cells[:LABEL_WITHIN]) if each]
            if len(labels) == 1:
                filled = [(at, str(c).removesuffix(".0")) for at, c in enumerate(cells) if c]
                digest = zlib.crc32(ascii(filled).encode())
                yield LabelledLine(sheet.name, is_row, number, labels[0], digest)


def _prose(file: Path) -> str:
    if has_pages(file.name):
        with suppress(DocumentError):
            return document_text(file)
    content = file.read_bytes()
    return "" if b"\0" in content else content.decode(errors="replace")
