"""The tables of a PDF file."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from desktop_agent_sandbox.protocol.tables import Note
from desktop_agent_sandbox.tables.errors import NoTableError, TableError
from desktop_agent_sandbox.tables.formats.pdf.finding import Printed, find_tables
from desktop_agent_sandbox.tables.formats.pdf.page import Page
from desktop_agent_sandbox.tables.formats.pdf.parsing import open_document, read_page
from desktop_agent_sandbox.tables.formats.pdf.sheets import pages_named, parts_of
from desktop_agent_sandbox.tables.limits import MAX_PDF_PAGES, require_memory
from desktop_agent_sandbox.tables.options import Options
from desktop_agent_sandbox.tables.sheet import Part

_WORDS_PER_ROW = 15
_LEAST_SAMPLE_PAGES = 5


@dataclass
class _Reading:
    tables: list[Printed] = field(default_factory=list)
    # The numbers of the pages that are pictures, and of those with nothing on them.
    pictured: list[int] = field(default_factory=list)
    blank: list[int] = field(default_factory=list)
    has_text: bool = False
    # A sample ended before the last page.
    cut: bool = False


def pdf_parts(path: Path, options: Options) -> list[Part]:
    require_memory(path.stat().st_size * 3, "Split it first.")
    reading = _read(path.read_bytes(), None if options.count else options.sample)
    if not reading.has_text:
        raise NoTableError("This PDF holds pictures and no text, as a scan does. It needs OCR.")
    notes = []
    if reading.pictured:
        text = f"A picture with no text fills {pages_named(reading.pictured)}"
        notes.append(Note("ambiguous", f"{text}, so any rows there were not read", warns=True))
    if reading.blank:
        notes.append(Note("layout", f"There is nothing on {pages_named(reading.blank)}"))
    if not reading.tables:
        where = " on its first pages" * reading.cut
        unread = "".join(f" {note.text}." for note in notes if note.warns)
        raise NoTableError(f"This PDF has no table{where}.{unread} Read its text with pdfplumber.")
    return parts_of(reading.tables, notes, options, None if reading.cut else 0)


# A file's tables are mostly asked for one after another.
@lru_cache(maxsize=1)
def _read(content: bytes, sample: int | None) -> _Reading:
    reading = _Reading()
    reading.tables = find_tables(_pages(content, sample, reading))
    return reading


def _pages(content: bytes, sample: int | None, reading: _Reading) -> Iterator[Page]:
    """The pages, one at a time, with what is learnt of them on the way put into `reading`."""
    words = 0
    with open_document(content) as document:
        if len(document) > MAX_PDF_PAGES and not sample:
            raise TableError(f"This PDF has over {MAX_PDF_PAGES:,} pages. Split it first.")
        for index in range(len(document)):
            enough = sample and index >= _LEAST_SAMPLE_PAGES and words > sample * _WORDS_PER_ROW
            if enough or index == MAX_PDF_PAGES:
                reading.cut = True
                return
            for page in read_page(document, index):
                words += len(page.words)
                reading.has_text |= bool(page.words)
                if page.pictured or not page.words:
                    (reading.pictured if page.pictured else reading.blank).append(page.number)
                yield page
