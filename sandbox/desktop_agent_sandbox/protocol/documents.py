"""What a Word, PowerPoint or PDF file holds, as plain records. Sizes are in points."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Literal

from msgspec import Meta, Struct

OFFICE_SUFFIXES = (".docx", ".docm", ".dotx", ".pptx", ".pptm", ".ppsx")
SUFFIXES = (*OFFICE_SUFFIXES, ".pdf")
# Word allows 63, and PowerPoint 75.
MOST_COLUMNS = 100
# A preview draws this many slides or pages at a time.
PAGES_AT_ONCE = 8

Kind = Literal["Word", "slides", "PDF"]
Change = Literal["", "added", "removed", "restyled"]
Align = Literal["left", "center", "right"]
Colour = Annotated[str, Meta(pattern=r"^([0-9A-Fa-f]{6})?\Z")]
Columns = Annotated[int, Meta(ge=0, le=MOST_COLUMNS)]

_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


class Look(Struct, frozen=True, omit_defaults=True):
    bold: bool = False
    italic: bool = False
    underline: bool = False
    strike: bool = False
    raised: bool = False
    highlight: bool = False
    colour: Colour = ""
    # Nought and empty where the file does not say.
    size: float = 0
    font: str = ""
    link: str = ""


class Span(Struct, frozen=True, omit_defaults=True):
    text: str
    look: Look = Look()
    # The name of the field that works this text out, such as PAGE.
    field: str = ""
    change: Change = ""


class Paragraph(Struct, frozen=True, omit_defaults=True, tag="paragraph"):
    spans: tuple[Span, ...]
    # 1 for the largest heading, and 0 for other text.
    level: Annotated[int, Meta(ge=0, le=9)] = 0
    # The bullet or the number of an item in a list, and how deep that list is.
    label: str = ""
    depth: Annotated[int, Meta(ge=0, le=9)] = 0
    align: Align = "left"
    style: str = ""
    new_page: bool = False

    @property
    def text(self) -> str:
        # Otherwise a footnote's mark would become the last digit of the amount before it.
        return "".join(s.text.translate(_RAISED) if s.look.raised else s.text for s in self.spans)


class Picture(Struct, frozen=True, omit_defaults=True, tag="picture"):
    # As the file stores it. The host gets a PNG, or nothing if it cannot be drawn.
    content: bytes
    width: float
    height: float
    description: str = ""
    # The shares that are cut off at the left, top, right and bottom.
    crop: tuple[float, ...] = ()
    change: Change = ""


class Cell(Struct, frozen=True, omit_defaults=True):
    blocks: "tuple[Block, ...]"
    column: Columns
    # How many columns and rows it covers.
    across: Columns = 1
    down: Annotated[int, Meta(ge=1, le=1_000_000)] = 1
    fill: Colour = ""

    @property
    def text(self) -> str:
        return " ".join(" ".join(each.text for each in paragraphs(self.blocks)).split())


class Table(Struct, frozen=True, omit_defaults=True, tag="table"):
    # A merged cell is only in its first row.
    rows: tuple[tuple[Cell, ...], ...]
    # Set where these are the figures of a chart.
    chart: str = ""
    style: str = ""

    @property
    def columns(self) -> int:
        return max((cell.column + cell.across for row in self.rows for cell in row), default=0)


Block = Paragraph | Picture | Table


class Part(Struct, frozen=True, omit_defaults=True):
    """A slide, a page, or a Word file's body, header or notes. In a review, one changed passage."""

    name: str
    blocks: tuple[Block, ...] = ()
    png: bytes = b""
    # In a review: the slide or page as it was, and what the marks cannot show.
    before_png: bytes = b""
    remarks: tuple[str, ...] = ()


class Document(Struct, frozen=True, omit_defaults=True):
    """A file as the window shows it."""

    parts: tuple[Part, ...] = ()
    # What is left out, or shown in another way than its own program would.
    notes: tuple[str, ...] = ()
    # How many slides or pages follow these.
    more: int = 0
    # It holds only what an edit changed.
    is_review: bool = False
    error: str = ""


class PdfFile(Struct, frozen=True):
    content: bytes = b""
    notes: tuple[str, ...] = ()
    error: str = ""


def every_block(blocks: Iterable[Block]) -> Iterator[Block]:
    """The blocks, each table followed by those in its cells."""
    for block in blocks:
        yield block
        if isinstance(block, Table):
            yield from every_block(b for row in block.rows for cell in row for b in cell.blocks)


def paragraphs(blocks: Iterable[Block]) -> Iterator[Paragraph]:
    return (block for block in every_block(blocks) if isinstance(block, Paragraph))


def has_pages(path: str) -> bool:
    return path.lower().endswith(SUFFIXES)
