"""A Word, PowerPoint or PDF file's contents, text and tables. Its kind is told by its content."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from desktop_agent_sandbox.documents.contents import BODY, Contents, DocumentError, Section
from desktop_agent_sandbox.protocol.documents import (
    Block,
    Paragraph,
    Picture,
    Span,
    Table,
    every_block,
)

_DAMAGED = "This document is damaged or cut off. Save or download it again."
_ENCRYPTED = "This PDF is encrypted. Save a copy of it without the password."
_OLD = (
    "This document has a password, or is in the format of Office 2003. "
    "Save a copy of it as .docx or .pptx, without a password."
)


def document_text(path: Path, most_pages: int | None = None) -> str:
    """All of its text: a line for each paragraph or table row, under its page's or slide's name."""
    return "\n\n".join(
        "\n".join([*[f"[{section.name}]"] * (section.name != BODY), *lines(section.blocks)])
        for section in read_document(path.read_bytes(), most_pages).sections
    )


def document_tables(path: Path) -> list[Table]:
    """The tables in a Word file's body, or on slides. One that only holds others is left out."""
    contents = read_document(path.read_bytes())
    sections = contents.sections[:1] if contents.kind == "Word" else contents.sections
    tables = list(_tables(block for section in sections for block in section.blocks))
    return [each for each in tables if len(each.rows) > 2 or len(list(_tables([each]))) == 1]


def _tables(blocks: Iterable[Block]) -> Iterator[Table]:
    return (b for b in every_block(blocks) if isinstance(b, Table) and not b.chart)


def lines(blocks: Iterable[Block]) -> Iterator[str]:
    for block in blocks:
        match block:
            case Paragraph() if block.spans:
                yield f"{block.label} {block.text}".strip()
            case Picture():
                yield f"[Picture: {block.description}]" if block.description else "[Picture]"
            case Table():
                yield from [f"[{block.chart}]"] * bool(block.chart)
                for row in block.rows:
                    texts = {cell.column: cell.text for cell in row}
                    yield f"| {' | '.join(texts.get(at, '') for at in range(block.columns))} |"


def read_document(content: bytes, most_pages: int | None = None) -> Contents:
    """`most_pages` is for a PDF, each of whose pages takes time."""
    if is_pdf(content):
        with open_pdf(content) as pdf:
            pages = [pdf_page(pdf, index) for index in range(len(pdf))[:most_pages]]
        return Contents("PDF", pages, Counter(page=len(pages)))
    if not content:
        raise DocumentError("This file is empty (0 bytes). Save or download it again.")
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise DocumentError(_OLD)
    if content.startswith(b"PK"):
        # These need lxml, which an export that reads only PDFs does not install.
        from desktop_agent_sandbox.documents.office import Archive, name
        from desktop_agent_sandbox.documents.slides import read_slides
        from desktop_agent_sandbox.documents.word import read_word

        try:
            archive = Archive(content)
            main = archive.linked("", "officeDocument")
            if name(root := archive.xml(main)) == "document":
                return read_word(archive, main, root)
            if name(root) == "presentation":
                return read_slides(archive, main, root)
        except (BadZipFile, SyntaxError, zlib.error, EOFError, RuntimeError, UnicodeError):
            raise DocumentError(_DAMAGED) from None
    raise DocumentError("This is not a Word, PowerPoint or PDF file, whatever its name says.")


def is_pdf(content: bytes) -> bool:
    return b"%PDF-" in content[:1024] and not content.startswith(b"PK")


@contextmanager
def open_pdf(content: bytes) -> Iterator[Any]:
    import pypdfium2

    try:
        with closing(pypdfium2.PdfDocument(content)) as pdf:
            # Otherwise a form is drawn without what was typed into it.
            pdf.init_forms()
            yield pdf
    except pypdfium2.PdfiumError as error:
        is_locked = "password" in str(error) or "security" in str(error)
        raise DocumentError(_ENCRYPTED if is_locked else _DAMAGED) from None


def flattened_page(pdf: Any, index: int) -> Any:
    """The page, with what was typed into its form or onto it as part of its text."""
    from pypdfium2 import raw

    page = pdf[index]
    if raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) != raw.FLATTEN_SUCCESS:
        return page
    page.close()
    return pdf[index]


def pdf_page(pdf: Any, index: int) -> Section:
    with closing(flattened_page(pdf, index)) as page:
        found = page.get_textpage().get_text_bounded().splitlines()
    blocks = tuple(Paragraph((Span(line.strip()),)) for line in found if line.strip())
    return Section(f"Page {index + 1}", blocks, str(index))
