"""The tables of a PDF file, or of a picture."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from desktop_agent_sandbox.documents.contents import DocumentError
from desktop_agent_sandbox.documents.reading import open_pdf
from desktop_agent_sandbox.protocol.tables import Note
from desktop_agent_sandbox.tables.errors import NoTableError, TableError
from desktop_agent_sandbox.tables.formats.pdf.finding import Printed, find_tables
from desktop_agent_sandbox.tables.formats.pdf.page import Page, pages_named
from desktop_agent_sandbox.tables.formats.pdf.scans.doubts import compare_with_columns
from desktop_agent_sandbox.tables.formats.pdf.scans.reading import Scanner
from desktop_agent_sandbox.tables.formats.pdf.sections import with_sections_joined
from desktop_agent_sandbox.tables.formats.pdf.sheets import parts_of
from desktop_agent_sandbox.tables.limits import MAX_PDF_PAGES, require_memory
from desktop_agent_sandbox.tables.options import Options
from desktop_agent_sandbox.tables.sheet import Part

_WORDS_PER_ROW = 15
_LEAST_SAMPLE_PAGES = 5


@dataclass
class _Reading:
    scanner: Scanner
    tables: list[Printed] = field(default_factory=list)
    # The numbers of the pages with nothing on them.
    blank: list[int] = field(default_factory=list)
    has_text: bool = False
    # A sample ended before the last page.
    cut: bool = False


def pdf_parts(path: Path, options: Options, is_pdf: bool) -> list[Part]:
    require_memory(path.stat().st_size * 3, "Split it first.")
    sample = None if options.count else options.sample
    try:
        reading = _read(path.read_bytes(), is_pdf, sample, options.ocr)
    except DocumentError as error:
        raise TableError(str(error)) from None
    scanner, kind = reading.scanner, "PDF" if is_pdf else "picture"
    if scanner.unread:
        # OCR may be there the next time.
        _read.cache_clear()
    if not reading.has_text:
        raise NoTableError(scanner.cause or f"This {kind} has no text that can be read.")
    notes = list(scanner.notes())
    if reading.blank:
        notes.append(Note("layout", f"There is nothing on {pages_named(reading.blank)}"))
    if not reading.tables:
        where = " on its first pages" * reading.cut
        unread = "".join(f" {note.text}." for note in notes if note.warns)
        raise NoTableError(f"This {kind} has no table{where}.{unread} read_text() gives its text.")
    return parts_of(reading.tables, notes, options, None if reading.cut else 0)


# A file's tables are mostly asked for one after another.
@lru_cache(maxsize=1)
def _read(content: bytes, is_pdf: bool, sample: int | None, ocr: bool) -> _Reading:
    reading = _Reading(scanner := Scanner(ocr))
    pages = _pages(content, sample, reading) if is_pdf else scanner.picture_pages(content)
    reading.tables = find_tables(_noted(pages, reading))
    for table in reading.tables if scanner.read else ():
        compare_with_columns(table, scanner.read)
    reading.tables = with_sections_joined(reading.tables)
    return reading


def _noted(pages: Iterator[Page], reading: _Reading) -> Iterator[Page]:
    for page in pages:
        reading.has_text |= bool(page.words)
        if not (page.words or page.pictured):
            reading.blank.append(page.number)
        yield page


def _pages(content: bytes, sample: int | None, reading: _Reading) -> Iterator[Page]:
    """A PDF's pages, one at a time."""
    from desktop_agent_sandbox.tables.formats.pdf.parsing import read_page

    words = 0
    with open_pdf(content) as document:
        if len(document) > MAX_PDF_PAGES and not sample:
            raise TableError(f"This PDF has over {MAX_PDF_PAGES:,} pages. Split it first.")
        for index in range(len(document)):
            enough = sample and index >= _LEAST_SAMPLE_PAGES and words > sample * _WORDS_PER_ROW
            if enough or index == MAX_PDF_PAGES:
                reading.cut = True
                return
            pages = read_page(document, index)
            if pages[0].pictured:
                scanned = reading.scanner.pdf_page(document, index)
                pages = [scanned] if scanned else [page for page in pages if page.words]
            words += sum(len(page.words) for page in pages)
            yield from pages
