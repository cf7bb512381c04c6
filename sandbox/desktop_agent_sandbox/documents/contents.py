"""A document as it is read: whole, and with what only a review or a printer needs."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from desktop_agent_sandbox.protocol.documents import Block, Kind, Paragraph, Table

# The name of the section that is a Word file's body.
BODY = "Text"


class DocumentError(ValueError):
    """A file that cannot be read as a document. The message names the cause and the next step."""


class Paper(NamedTuple):
    width: float = 595
    height: float = 842
    left: float = 72
    top: float = 72
    right: float = 72
    bottom: float = 72


class Section(NamedTuple):
    """A slide, a page, or a Word file's body, header, footer, notes or comments."""

    name: str
    blocks: tuple[Block, ...]
    # By which it is known in another version of the file, though its name or text has changed.
    key: str
    # Of a slide's whole markup, so it changes when a shape is only moved.
    digest: int = 0
    hidden: bool = False
    # Some of its shapes are hidden, or lie beside the slide.
    has_unseen: bool = False


@dataclass
class Contents:
    kind: Kind
    sections: list[Section]
    # How many it has of the things that an edit can lose, by their names.
    features: Counter[str] = field(default_factory=Counter)
    paper: Paper = field(default_factory=Paper)


def legible(blocks: tuple[Block, ...], fill: str = "") -> tuple[Block, ...]:
    """With no white text on white, nor black on black. Of backgrounds, only a cell's is drawn."""

    def lightness(colour: str) -> float:
        red, green, blue = bytes.fromhex(colour)
        return (0.3 * red + 0.6 * green + 0.1 * blue) / 255

    def ink(colour: str) -> str:
        paper = lightness(fill or "FFFFFF")
        if colour and abs(lightness(colour) - paper) > 0.2:
            return colour
        return "FFFFFF" if paper < 0.5 else ""

    def mended(block: Block) -> Block:
        if isinstance(block, Paragraph):
            spans = (
                replace(s, look=replace(s.look, colour=ink(s.look.colour))) for s in block.spans
            )
            return replace(block, spans=tuple(spans))
        if isinstance(block, Table):
            rows = (
                tuple(replace(c, blocks=legible(c.blocks, c.fill or fill)) for c in row)
                for row in block.rows
            )
            return replace(block, rows=tuple(rows))
        return block

    return tuple(map(mended, blocks))
