"""`write_pdf`: a Word or PowerPoint document as a PDF, drawn by matplotlib's PDF writer."""

import io
import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.backends import backend_pdf
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path as Outline
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D
from msgspec.structs import replace
from PIL import Image

from desktop_agent_sandbox.documents.contents import BODY, Contents, DocumentError, Paper, legible
from desktop_agent_sandbox.documents.layout import (
    GAP,
    Box,
    Mark,
    Setter,
    Strip,
    Text,
    height_of,
    moved,
    paginated,
)
from desktop_agent_sandbox.documents.pages import not_in_the_font, painter, slides_differ
from desktop_agent_sandbox.documents.pictures import placed
from desktop_agent_sandbox.documents.preview import content_of, differences
from desktop_agent_sandbox.documents.reading import lines, read_document
from desktop_agent_sandbox.documents.slides import COMMENT, NOTES
from desktop_agent_sandbox.protocol.documents import Block, Look, Paragraph, PdfFile, Span
from desktop_agent_sandbox.protocol.text import counted

PIXELS = 2000
# The font is wider than those that documents name, so it is set smaller to take the same room.
NARROWING, RAISED = 0.88, 0.65
RULE, LINK, HIGHLIGHT = "#b8bfcc", "2F5FE0", "#fff3a3"


def write_pdf(document: Any, path: str | os.PathLike[str]) -> None:
    """Save a python-docx Document, a python-pptx Presentation, or such a file, as a PDF."""
    if Path(path).suffix.lower() != ".pdf":
        raise DocumentError('The PDF\'s name comes second: write_pdf(document, "report.pdf").')
    if isinstance(document, str | os.PathLike) and os.path.isfile(document):
        content = content_of(Path(document))
    elif type(document).__module__.startswith(("docx.", "pptx.")) and hasattr(document, "save"):
        document.save(saved := io.BytesIO())
        content = saved.getvalue()
    else:
        raise DocumentError(
            "write_pdf takes a docx.Document(), a pptx.Presentation(), or the name of such a file."
        )
    pdf = printed(content)
    Path(path).write_bytes(pdf.content)
    for note in pdf.notes:
        print(f"{path}: {note}", file=sys.stderr)


def print_document(path: str) -> PdfFile:
    try:
        return printed(content_of(Path(path)))
    except DocumentError as error:
        return PdfFile(error=str(error))


def printed(content: bytes) -> PdfFile:
    contents = read_document(content)
    if contents.kind == "PDF":
        return PdfFile(content)
    # Type 42 fonts keep the text searchable.
    with rc_context({"pdf.fonttype": 42}), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        printer = _Printer(contents.paper)
        if contents.kind == "Word":
            notes = list(_print_word(contents, printer))
        else:
            notes = list(_print_slides(content, contents, printer))
        pdf = printer.finish()
    lacking = (re.match(r"Glyph (\d+)", str(each.message)) for each in caught)
    letters = {chr(int(found[1])) for found in lacking if found}
    if letters and contents.kind == "Word":
        notes.append(not_in_the_font(letters))
    return PdfFile(pdf, tuple(notes))


def _print_word(contents: Contents, printer: "_Printer") -> Iterator[str]:
    paper, parts = (
        contents.paper,
        {each.name: legible(each.blocks) for each in reversed(contents.sections)},
    )
    width = paper.width - paper.left - paper.right
    margins = Setter(_measure, paper.height / 5)

    def margin(name: str, page: int, pages: int) -> list[Strip]:
        blocks = parts.get(f"{name} of the first page") if page == 1 else None
        return margins.strips(_numbered(blocks or parts.get(name, ()), page, pages), width, gap=2)

    top, bottom = (
        min(max(side, *(height_of(margin(name, n, 9)) + 5 * GAP for n in (1, 2))), paper.height / 3)
        for name, side in (("Header", paper.top), ("Footer", paper.bottom))
    )
    blocks = list(parts[BODY])
    for name in ("Footnotes", "Endnotes"):
        if name in parts:
            blocks += [Paragraph((Span(name, Look(bold=True)),), level=3), *parts[name]]
    height = paper.height - top - bottom
    pages = paginated(Setter(_measure, height).strips(blocks, width), height)
    for number, page in enumerate(pages, 1):
        header, footer = (margin(name, number, len(pages)) for name in ("Header", "Footer"))
        printer.new_page()
        printer.draw(moved(header, paper.left, top - height_of(header) - 2 * GAP))
        printer.draw(moved(page, paper.left, top))
        printer.draw(moved(footer, paper.left, paper.height - bottom + 2 * GAP))
    yield from differences(contents)
    if printer.undrawn:
        yield f"{counted(printer.undrawn, 'picture')} could not be drawn."
    if comments := contents.features["comment"]:
        yield f"The PDF leaves out {counted(comments, 'comment')}."


def _numbered(blocks: Iterable[Block], page: int, pages: int) -> Iterator[Block]:
    numbers = {"PAGE": str(page), "NUMPAGES": str(pages)}
    for block in blocks:
        if isinstance(block, Paragraph):
            spans = (replace(s, text=numbers.get(s.field, s.text)) for s in block.spans)
            block = replace(block, spans=tuple(spans))
        yield block


def _print_slides(content: bytes, contents: Contents, printer: "_Printer") -> Iterator[str]:
    paint, paper = painter(content, contents), contents.paper
    shown = {at: slide for at, slide in enumerate(contents.sections) if not slide.hidden}
    if not shown:
        raise DocumentError("This presentation has no slide to show.")
    for at, slide in shown.items():
        printer.new_page()
        # Under the picture, so that the slide can be searched. Nothing that it does not show.
        on_it = (
            block
            for block in (() if slide.has_unseen else slide.blocks)
            if getattr(block, "label", "") not in (NOTES, COMMENT)
            if not getattr(block, "chart", "") and not hasattr(block, "crop")
        )
        texts = [Text(" ".join(line.split()), Look(size=4), 0) for line in lines(on_it)]
        printer.draw((10, 10 + 5 * row % (paper.height - 20), t) for row, t in enumerate(texts))
        printer.picture(paint(at, PIXELS), 0, 0, paper.width, paper.height)
    yield from slides_differ(contents)
    if hidden := len(contents.sections) - len(shown):
        yield f"The PDF leaves out {counted(hidden, 'hidden slide')}."


@cache
def _font(bold: bool, italic: bool, size: float) -> FontProperties:
    weight, slant = "bold" if bold else "normal", "oblique" if italic else "normal"
    return FontProperties(["DejaVu Sans"], slant, weight=weight, size=size)  # type: ignore[arg-type]


def _size(look: Look) -> float:
    return look.size * NARROWING * (RAISED if look.raised else 1)


def _measure(text: str, look: Look) -> float:
    return (_ink(f"|{text}|", look.bold) - _ink("||", look.bold)) * _size(look)


@cache
def _ink(text: str, bold: bool) -> float:
    return text_to_path.get_text_width_height_descent(text, _font(bold, False, 1), False)[0]


class _Printer:
    """A PDF that is being written. Places are counted from the top left corner of the page."""

    def __init__(self, paper: Paper) -> None:
        self._paper, self._output = paper, io.BytesIO()
        # With no date, the same document gives the same bytes.
        about = {"Creator": "Desktop Agent", "CreationDate": None}
        self._file: Any = backend_pdf.PdfFile(self._output, about)
        self._pen: Any = None
        self.undrawn = 0

    def new_page(self) -> None:
        if self._pen:
            self._pen.finalize()
        self._file.newPage(self._paper.width / 72, self._paper.height / 72)
        self._pen = backend_pdf.RendererPdf(self._file, 72, 0, 0)

    def finish(self) -> bytes:
        self._pen.finalize()
        self._file.finalize()
        self._file.close()
        return self._output.getvalue()

    def draw(self, marks: Iterable[Mark]) -> None:
        for x, y, mark in marks:
            if isinstance(mark, Text):
                self._text(x, y, mark)
            elif isinstance(mark, Box):
                self._box(x, y, mark.width, mark.height, mark.fill and f"#{mark.fill}", RULE)
            elif picture := placed(mark, PIXELS):
                self.picture(picture, x, y, mark.width, mark.height)
            else:
                self.undrawn += 1
                self._box(x, y, mark.width, mark.height, "", RULE)

    def picture(self, picture: Image.Image, x: float, y: float, wide: float, high: float) -> None:
        pixels = np.asarray(picture.convert("RGBA"))[::-1]
        bottom, size = self._paper.height - y - high, Affine2D().scale(wide, high)
        self._pen.draw_image(self._pen.new_gc(), x, bottom, pixels, size)

    def _text(self, x: float, y: float, text: Text) -> None:
        look, size = text.look, _size(text.look)
        colour = f"#{look.colour or (LINK if look.link else '000000')}"
        y -= look.raised * size / 2
        if look.highlight:
            self._box(x, y - size, text.width, size * 1.3, HIGHLIGHT)
        ink = self._pen.new_gc()
        ink.set_foreground(colour)
        font = _font(look.bold, look.italic, size)
        self._pen.draw_text(ink, x, self._paper.height - y, text.text, font, 0)
        for is_ruled, drop in ((look.underline, 0.12), (look.strike, -0.3)):
            if is_ruled:
                self._box(x, y + size * drop, text.width, size / 16, colour)

    def _box(self, x: float, y: float, wide: float, high: float, fill: str, rule: str = "") -> None:
        ink = self._pen.new_gc()
        ink.set_foreground(rule or fill)
        ink.set_linewidth(0.5 if rule else 0)
        place = Affine2D().scale(wide, high).translate(x, self._paper.height - y - high)
        self._pen.draw_path(ink, Outline.unit_rectangle(), place, to_rgba(fill) if fill else None)
