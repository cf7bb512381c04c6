"""A look at a file that is no table: a thumbnail, or the start of its text."""

from pathlib import Path

from desktop_agent_sandbox.protocol.documents import has_pages
from desktop_agent_sandbox.tables.formats.detect import SUFFIXES
from desktop_agent_sandbox.tables.formats.encoding import detect_encoding, open_text
from desktop_agent_sandbox.tables.options import Options

_CHARACTERS = 20_000
_PIXELS = 1024


def thumbnail(file: Path) -> bytes:
    """A picture as a small PNG, so that the window never parses the original. Else empty."""
    if file.suffix.lower() not in SUFFIXES["picture"]:
        return b""
    from desktop_agent_sandbox.documents.pictures import as_png, fitted, open_picture

    return as_png(fitted(open_picture(file.read_bytes()), _PIXELS))


def start_of_text(file: Path, ocr: bool) -> str:
    """The start of a file's text. Empty for a file that has none."""
    if ocr:
        from desktop_agent_sandbox.tables.text_reading import read_text

        return read_text(file)[:_CHARACTERS]
    if has_pages(file.name) and not file.name.startswith("~$"):
        from desktop_agent_sandbox.documents.reading import document_text

        return document_text(file, most_pages=3)[:_CHARACTERS]
    if encoding := detect_encoding(file, Options(sample=1)):
        with open_text(file, encoding) as text:
            return text.read(_CHARACTERS).replace("\r\n", "\n")
    return ""
