"""A printed page as the table finder sees it, whether it came from a PDF or from a scan.

Places are measured from the top left, in points or in units of about that size, with the text
upright.
"""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby


@dataclass(eq=False)
class Box:
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    def holds(self, other: "Box") -> bool:
        """Whether the middle of the other box lies in this one."""
        return self.left <= other.x <= self.right and self.top <= other.y <= self.bottom


@dataclass(eq=False)
class Word(Box):
    """Its box is as high as its type is large, whichever letters it has."""

    text: str
    # From 0 to 1: how sure it is that the page says this.
    confidence: float = 1.0
    # A raised footnote mark beside it was left out.
    marked: bool = False


@dataclass
class Page:
    number: int
    words: list[Word]
    # Level and upright lines, as boxes with no thickness. They may come in pieces.
    rules: list[Box] = field(default_factory=list)
    shading: list[Box] = field(default_factory=list)
    # It is mostly a picture or a drawing, which may show a table that `words` lacks.
    pictured: bool = False


def around(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(
        *((box.left, box.top, box.right, box.bottom) for box in boxes), strict=True
    )
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


def overlap(one: Box, other: Box) -> float:
    """The width that two things share. If they share none, minus the gap between them."""
    return min(one.right, other.right) - max(one.left, other.left)


def is_right_to_left(text: str) -> bool:
    return unicodedata.bidirectional(text[0]) in ("R", "AL")


def pages_named(numbers: Iterable[int]) -> str:
    """As in "pages 2 to 5, 9"."""
    pages = sorted(set(numbers))
    runs = [[n for _, n in run] for _, run in groupby(enumerate(pages), lambda p: p[1] - p[0])]
    spans = [f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return f"page{'s' * (len(pages) > 1)} {', '.join(spans[:12])}{' and more' * (len(spans) > 12)}"
