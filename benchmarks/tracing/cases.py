"""A right solution, with the true rows of each figure in its answer."""

from pathlib import Path
from typing import NamedTuple


class TrueFigure(NamedTuple):
    text: str
    # The line of the answer that holds it.
    line: str
    # Each with its file and its line.
    rows: list[tuple[str, int]]


class Case(NamedTuple):
    name: str
    folder: Path
    request: str
    language: str
    code: str
    figures: list[TrueFigure]
