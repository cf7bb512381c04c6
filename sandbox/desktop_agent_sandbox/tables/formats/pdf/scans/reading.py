"""The pages of a picture or of a scanned PDF, read by OCR."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from hashlib import sha256
from typing import Any

import numpy as np
from PIL import Image

from desktop_agent_sandbox.documents.contents import DocumentError
from desktop_agent_sandbox.documents.pictures import fitted, open_picture
from desktop_agent_sandbox.protocol.tables import Note
from desktop_agent_sandbox.tables.errors import OCR_IS_OFF, TableError
from desktop_agent_sandbox.tables.formats.pdf.page import Page, pages_named
from desktop_agent_sandbox.tables.formats.pdf.scans.engine import NoOcrError, engine
from desktop_agent_sandbox.tables.limits import MAX_SCANNED_PAGES

# A4 at 200 dpi. A long receipt keeps its width, as only the area is bounded.
_PIXELS = 4_000_000
_LONGEST_SIDE = 6_000
_WHITE = 215
_LEGIBLE = 0.6
_PAGES_KEPT = 2 * MAX_SCANNED_PAGES

# A page takes seconds, and a step that ran out of time goes on from where it was.
_known: dict[bytes, Page] = {}


@dataclass
class Scanner:
    """Reads the pictured pages of one file, and keeps account of them."""

    is_on: bool = True
    read: list[int] = field(default_factory=list)
    # Those of them in which OCR made out little.
    illegible: list[int] = field(default_factory=list)
    unread: list[int] = field(default_factory=list)
    # Why those were not read.
    cause: str = ""

    def picture_pages(self, content: bytes) -> Iterator[Page]:
        try:
            picture = open_picture(content)
            for index in range(getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1):
                picture.seek(index)
                side = int(max(picture.size) * min(_scale(*picture.size), 1))
                if page := self._scan(partial(fitted, picture, side), index + 1):
                    yield page
        except DocumentError as error:
            raise TableError(str(error)) from None
        except (OSError, EOFError):
            raise TableError("This picture is damaged or cut off.") from None

    def pdf_page(self, document: Any, index: int) -> Page | None:
        with closing(document[index]) as page:
            scale = min(_scale(*page.get_size()), 4)
            return self._scan(lambda: page.render(scale).to_pil(), index + 1)

    def _scan(self, draw: Callable[[], Image.Image], number: int) -> Page | None:
        if not self.is_on:
            self.cause = f"{OCR_IS_OFF}."
        elif len(self.read) == MAX_SCANNED_PAGES:
            self.cause = f"OCR reads up to {MAX_SCANNED_PAGES} pages of a file. Split it first."
        elif not self.cause:
            try:
                page = _page(draw(), number)
            except NoOcrError as error:
                self.cause = str(error)
            else:
                self.read.append(number)
                faint = sum(word.confidence < _LEGIBLE for word in page.words)
                self.illegible += [number] * (page.pictured or faint * 4 > len(page.words))
                return page
        self.unread.append(number)
        return None

    def notes(self) -> Iterator[Note]:
        if self.read:
            yield Note("format", f"Read by OCR: {pages_named(self.read)}")
        if self.illegible:
            text = f"OCR could make out little on {pages_named(self.illegible)}"
            why = "It may be blurred, handwritten, or in a script that OCR does not know"
            yield Note("ambiguous", f"{text}. {why}", warns=True)
        if self.unread:
            text = f"A picture with no text fills {pages_named(self.unread)}"
            text = f"{text}, so any rows there were not read. {self.cause.removesuffix('.')}"
            yield Note("ambiguous", text, warns=True)


def _scale(width: float, height: float) -> float:
    return float(min((_PIXELS / (width * height)) ** 0.5, _LONGEST_SIDE / max(width, height)))


def _page(picture: Image.Image, number: int) -> Page:
    grey = np.asarray(picture.convert("L"))
    if grey.min() > _WHITE:
        return Page(number, [])
    if (key := sha256(grey.tobytes()).digest()) not in _known:
        # The engine brings the libraries that this module needs.
        engine()
        from desktop_agent_sandbox.tables.formats.pdf.scans.words import scanned_page

        if len(_known) == _PAGES_KEPT:
            del _known[next(iter(_known))]
        _known[key] = scanned_page(grey, number)
    return replace(_known[key], number=number)
