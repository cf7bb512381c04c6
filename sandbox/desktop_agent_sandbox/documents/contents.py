"""A document as it is read: whole, and with what only a review or a printer needs."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from desktop_agent_sandbox.protocol.documents import Block, Kind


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


@dataclass
class Contents:
    kind: Kind
    sections: list[Section]
    # How many it has of the things that an edit can lose, by their names.
    features: Counter[str] = field(default_factory=Counter)
    paper: Paper = field(default_factory=Paper)
