"""`read_text`: all that a document or a picture says."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from desktop_agent_sandbox.documents.contents import DocumentError
from desktop_agent_sandbox.documents.reading import document_text, lines, open_pdf, pdf_page
from desktop_agent_sandbox.protocol.tables import Note, Read
from desktop_agent_sandbox.tables.errors import TableError
from desktop_agent_sandbox.tables.formats.detect import recognise
from desktop_agent_sandbox.tables.formats.encoding import open_text
from desktop_agent_sandbox.tables.formats.pdf.lines import is_day, is_figure, lines_of
from desktop_agent_sandbox.tables.formats.pdf.page import Page
from desktop_agent_sandbox.tables.formats.pdf.rules import Rules
from desktop_agent_sandbox.tables.formats.pdf.scans.doubts import SURE, doubt_note
from desktop_agent_sandbox.tables.formats.pdf.scans.reading import Scanner
from desktop_agent_sandbox.tables.limits import require_memory
from desktop_agent_sandbox.tables.listeners import listeners
from desktop_agent_sandbox.tables.options import Options
from desktop_agent_sandbox.tables.paths import existing_file

# A page with more is no picture, which spares taking it apart.
_FEW_WORDS = 60


def read_text(path: str | os.PathLike[str]) -> str:
    """The text of a PDF, a picture, or a Word, PowerPoint or text file. Scans are read by OCR."""
    file = existing_file(path)
    notes: list[Note] = []
    try:
        require_memory(file.stat().st_size * 5, "Split it first.")
        text = _text(file, notes)
    except (TableError, DocumentError) as error:
        raise type(error)(f"{file.name}: {error}") from None
    # Under a name of its own, so that it does not take the place of a table of the same file.
    for listener in listeners:
        listener(Read(os.path.abspath(file), "text", notes=tuple(notes)))
    return text


def _text(file: Path, notes: list[Note]) -> str:
    kind, encoding = recognise(file, file.suffix.lower(), Options())
    if kind in ("PDF", "picture"):
        return "\n\n".join(_pages(file.read_bytes(), kind == "PDF", notes))
    if encoding:
        with open_text(file, encoding) as text:
            return text.read().replace("\r\n", "\n")
    if kind in ("xlsx", "xls", "ods"):
        raise TableError("This is a workbook. Read it with read_table().")
    return document_text(file)


def _pages(content: bytes, is_pdf: bool, notes: list[Note]) -> Iterator[str]:
    scanner = Scanner()
    scanned: list[Page] = []
    has_text = False
    if is_pdf:
        from desktop_agent_sandbox.tables.formats.pdf.parsing import read_page

        with open_pdf(content) as pdf:
            for index in range(len(pdf)):
                own = list(lines(pdf_page(pdf, index).blocks))
                is_bare = sum(len(line.split()) for line in own) < _FEW_WORDS
                is_pictured = is_bare and read_page(pdf, index)[0].pictured
                if is_pictured and (page := scanner.pdf_page(pdf, index)):
                    scanned.append(page)
                    own = _lines(page)
                has_text |= bool(own)
                yield "\n".join([f"[Page {index + 1}]", *own])
    else:
        scanned = list(scanner.picture_pages(content))
        for page in scanned:
            yield "\n".join([*[f"[Page {page.number}]"] * (len(scanned) > 1), *_lines(page)])
    if scanner.unread and not (scanned or has_text):
        raise TableError(scanner.cause)
    notes += scanner.notes()
    doubtful = [
        (word.text, f"page {page.number}")
        for page in scanned
        for word in page.words
        if word.confidence < SURE
        and (is_figure(word.text) or is_day(word.text) or re.search(r"\d[.,]\d", word.text))
    ]
    notes += [doubt_note(doubtful)] if doubtful else []


def _lines(page: Page) -> list[str]:
    """Two spaces stand between what may be two cells."""
    found = lines_of(page.words, Rules(page.rules, []))
    return ["  ".join(phrase.text for phrase in line.phrases) for line in found]
