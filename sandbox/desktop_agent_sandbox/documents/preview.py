"""A document cut down to what the window shows."""

from collections.abc import Iterable, Iterator
from mimetypes import guess_type
from pathlib import Path

from msgspec.structs import replace

from desktop_agent_sandbox.documents.contents import BODY, Contents, DocumentError, legible
from desktop_agent_sandbox.documents.pages import Painter, painter, pdf_picture, slides_differ
from desktop_agent_sandbox.documents.pictures import as_png, fitted, open_picture, placed
from desktop_agent_sandbox.documents.reading import is_pdf, open_pdf, pdf_page, read_document
from desktop_agent_sandbox.protocol.documents import (
    PAGES_AT_ONCE,
    Block,
    Document,
    Paragraph,
    Part,
    Picture,
    Table,
)
from desktop_agent_sandbox.protocol.text import counted

PIXELS = 1400
MOST_BYTES = 200 << 20
MOST_BLOCKS, MOST_CHARACTERS, MOST_PICTURES, MOST_ROWS = 5_000, 400_000, 30, 200
CUT = "This document is long, so the rest of it is not shown here."


def show_document(path: str, start: int = 0) -> Document:
    """A Word file, a picture, or slides or pages from the index `start`. A bad one is an error."""
    try:
        is_picture = (guess_type(path)[0] or "").startswith("image/")
        return (_picture if is_picture else preview)(content_of(Path(path)), start)
    except DocumentError as error:
        return Document(error=str(error))


def _picture(content: bytes, page: int) -> Document:
    picture = open_picture(content)
    picture.seek(page)
    return Document((Part("", png=as_png(fitted(picture, PIXELS))),))


def content_of(file: Path) -> bytes:
    if file.name.startswith("~$"):
        raise DocumentError(f'This is the lock file that Office keeps for "{file.name[2:]}".')
    if not file.is_file():
        raise DocumentError("There is no such file.")
    if file.stat().st_size > MOST_BYTES:
        raise DocumentError(f"This file is over {MOST_BYTES >> 20} MB. Open it in its own program.")
    try:
        return file.read_bytes()
    except OSError as error:
        raise DocumentError(f"This file could not be opened: {error.strerror}.") from None


def preview(content: bytes, start: int = 0) -> Document:
    end = start + PAGES_AT_ONCE
    if is_pdf(content):
        # Only the pages that are shown are read, so that a long PDF opens as fast as a short one.
        with open_pdf(content) as pdf:
            count = len(pdf)
            pages = {at: pdf_page(pdf, at) for at in range(start, min(end, count))}
        parts = [
            Part(f"{page.name} of {count:,}", page.blocks, as_png(pdf_picture(content, at, PIXELS)))
            for at, page in pages.items()
        ]
        return capped(parts, more=max(count - end, 0))
    contents = read_document(content)
    if contents.kind == "Word":
        sections = sorted(contents.sections, key=lambda each: not each.name.startswith("Header"))
        named = len(sections) > 1
        parts = [Part(s.name if s.name != BODY or named else "", s.blocks) for s in sections]
        return capped(parts, list(differences(contents)))
    pictures = Pictures(content, contents)
    slides = list(enumerate(contents.sections))[start:end]
    parts = [Part(slide.name, slide.blocks, pictures.png(at)) for at, slide in slides]
    return capped(
        parts, [*slides_differ(contents), *pictures.faults], max(len(contents.sections) - end, 0)
    )


def differences(contents: Contents) -> Iterator[str]:
    """How a Word file that we lay out differs from what Word would show, apart from its fonts."""
    has = contents.features
    if changes := has["tracked change"]:
        yield f"It is shown with its {counted(changes, 'tracked change')} accepted."
    if has["imported part"]:
        yield "Text that is embedded as another kind of file is left out."
    shown = {"chart": "a table of its figures", "diagram": "a list", "equation": "plain text"}
    yield from (f"Each {kind} is shown as {form}." for kind, form in shown.items() if has[kind])


class Pictures:
    """The slides or pages of one file. One that cannot be drawn has no picture, and a fault."""

    def __init__(self, content: bytes, contents: Contents) -> None:
        self.faults: list[str] = []
        self._paint: Painter | None = None
        try:
            self._paint = painter(content, contents)
        except DocumentError as error:
            self.faults.append(str(error))

    def png(self, index: int, pixels: int = PIXELS) -> bytes:
        try:
            return as_png(self._paint(index, pixels)) if self._paint else b""
        except DocumentError as error:
            self.faults.append(str(error))
            return b""


def capped(parts: Iterable[Part], notes: Iterable[str] = (), more: int = 0) -> Document:
    room = _Room()
    kept = [replace(part, blocks=legible(room.take(part.blocks, not part.png))) for part in parts]
    return Document(tuple(kept), (*notes, *dict.fromkeys(room.notes)), more)


class _Room:
    def __init__(self) -> None:
        self._blocks, self._characters, self._pictures = MOST_BLOCKS, MOST_CHARACTERS, MOST_PICTURES
        self.notes: list[str] = []

    def take(self, blocks: Iterable[Block], draws: bool) -> tuple[Block, ...]:
        kept = []
        for block in blocks:
            if self._is_full():
                break
            kept.append(self._block(block, draws))
        return tuple(kept)

    def _is_full(self) -> bool:
        if full := min(self._blocks, self._characters) <= 0:
            self.notes.append(CUT)
        return full

    def _block(self, block: Block, draws: bool) -> Block:
        self._blocks -= 1
        match block:
            case Paragraph():
                spans = []
                for span in block.spans:
                    spans.append(replace(span, text=span.text[: self._characters]))
                    self._characters -= len(span.text) + 10
                    if self._is_full():
                        break
                return replace(block, spans=tuple(spans))
            case Picture():
                self._pictures -= draws
                if draws and self._pictures < 0:
                    self.notes.append(f"Only the first {MOST_PICTURES} pictures are drawn.")
                picture = placed(block, PIXELS) if draws and self._pictures >= 0 else None
                return replace(block, content=as_png(picture) if picture else b"", crop=())
            case Table():
                if len(block.rows) > MOST_ROWS:
                    self.notes.append(f"Only the first {MOST_ROWS} rows of a table are shown.")
                rows = []
                for row in block.rows[:MOST_ROWS]:
                    if self._is_full():
                        break
                    self._blocks -= sum(not cell.blocks for cell in row)
                    rows.append(tuple(replace(c, blocks=self.take(c.blocks, draws)) for c in row))
                return replace(block, rows=tuple(rows))
