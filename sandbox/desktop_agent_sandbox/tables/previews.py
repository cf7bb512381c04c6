"""A look at a file that is no table: a thumbnail, or the start of its text."""

import io
from pathlib import Path
from zipfile import ZipFile

from desktop_agent_sandbox.tables.errors import damaged
from desktop_agent_sandbox.tables.formats.encoding import detect_encoding, open_text
from desktop_agent_sandbox.tables.formats.pdf.reading import open_pdf
from desktop_agent_sandbox.tables.limits import require_memory
from desktop_agent_sandbox.tables.options import Options

_CHARACTERS = 20_000
_PIXELS = 1024
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".webp", ".tif", ".tiff")


def thumbnail(file: Path) -> bytes:
    """A picture as a small PNG, so that the window never parses the original. Else empty."""
    if file.suffix.lower() not in _PICTURES:
        return b""
    from PIL import Image, ImageOps

    png = io.BytesIO()
    try:
        with Image.open(file) as picture:
            picture.draft("RGB", (_PIXELS, _PIXELS))
            require_memory(picture.width * picture.height * 12, "Open it in a picture viewer.")
            small = ImageOps.exif_transpose(picture).convert("RGBA")
            small.thumbnail((_PIXELS, _PIXELS))
            small.info.clear()
            small.save(png, "PNG", compress_level=1)
    except OSError as error:
        raise damaged("picture", error) from None
    return png.getvalue()


def start_of_text(file: Path) -> str:
    """The start of a file's text. Empty for a file that has none."""
    suffix = file.suffix.lower()
    if suffix == ".pdf":
        with open_pdf(file) as document:
            pages = [page.extract_text() for page in document.pages[:3]]
        return "\n\n".join(pages).strip()[:_CHARACTERS]
    if suffix == ".docx" and not file.name.startswith("~$"):
        return _word_text(file)[:_CHARACTERS]
    if encoding := detect_encoding(file, Options(sample=1)):
        with open_text(file, encoding) as text:
            return text.read(_CHARACTERS).replace("\r\n", "\n")
    return ""


def _word_text(file: Path) -> str:
    import docx
    from docx.text.paragraph import Paragraph

    with ZipFile(file) as archive:
        unpacked = sum(item.file_size for item in archive.infolist())
    require_memory(unpacked * 10, "Open it in a word processor.")
    lines = []
    for item in docx.Document(str(file)).iter_inner_content():
        if isinstance(item, Paragraph):
            pictures = ["[Picture]"] * len(item._element.xpath(".//w:drawing"))
            lines.append(" ".join(filter(None, [item.text, *pictures])))
        else:
            lines += ["\t".join(cell.text for cell in row.cells) for row in item.rows[:200]]
        if len(lines) > 1000:
            break
    return "\n".join(lines)
