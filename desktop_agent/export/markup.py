"""Pieces of HTML, made so that no text from a file, a person or a model becomes markup."""

import re
import struct
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from desktop_agent.events import Answered
from desktop_agent.history.links import source_at
from desktop_agent.history.markdown import with_file_links
from desktop_agent_sandbox.protocol.tables import Cell, Grid
from desktop_agent_sandbox.protocol.text import counted

ROWS, COLUMNS = 100, 40
CELL_LENGTH = 500
MOST_DECIMALS = 6
PAGE_WIDTH = 640
PAGE_CHARACTERS = 82
# A cell up to this long stays on one line.
UNBROKEN = 22
# Private-use characters that carry the places of unverified figures through the parser.
OPEN, CLOSE = "\uf8f0", "\uf8f1"


class _Column(NamedTuple):
    numeric: bool
    name: str
    texts: list[str]

    @property
    def width(self) -> int:
        """The width in characters, with the padding."""
        return min(max(map(len, [self.name, *self.texts])), UNBROKEN) + 3


def answer_html(answer: Answered) -> str:
    text = re.sub(f"[{OPEN}{CLOSE}]", "\ufffd", answer.text)
    for figure in sorted(answer.figures, key=lambda figure: -figure.start):
        if figure.step is None:
            start, end = figure.start, figure.end
            text = f"{text[:start]}{OPEN}{text[start:end]}{CLOSE}{text[end:]}"
    parser = with_file_links(MarkdownIt("js-default", {"breaks": True}).disable("reference"))
    # No text of the model's reaches an attribute.
    parser.add_render_rule("link_open", lambda *_: "")
    parser.add_render_rule("link_close", lambda _, tokens, at, *rest: _cited(tokens, at, answer))
    parser.add_render_rule("image", lambda _, tokens, at, *rest: escape(tokens[at].content))
    parser.add_render_rule("fence", lambda _, tokens, at, *rest: _pre(tokens[at].content))
    html: str = parser.render(text)
    return html.replace(OPEN, '<span class="unverified">').replace(CLOSE, "</span>")


def table_html(grid: Grid) -> str:
    columns = [
        _Column(column.type in ("integer", "number"), column.name, _written(cells[:ROWS]))
        for column, cells in zip(grid.columns[:COLUMNS], grid.cells, strict=False)
    ]
    size = counted(grid.rows, "row")
    if columns and len(columns[0].texts) < grid.rows:
        size = f"The first {len(columns[0].texts):,} of {size}"
    if len(grid.columns) > COLUMNS:
        size += f", and the first {COLUMNS} of {len(grid.columns):,} columns"
    return "\n".join([*map(_table, _bands(columns)), f'<p class="small">{size}</p>'])


def picture_width(png: bytes) -> int:
    """The width at which to show a chart, which is drawn at twice a screen's density."""
    (pixels,) = struct.unpack(">I", png[16:20].rjust(4, b"\0"))
    return min(int(pixels) // 2, PAGE_WIDTH)


def _cited(tokens: Sequence[Token], closing: int, answer: Answered) -> str:
    """A link to one of the answer's sources keeps that address, as text."""
    link = next(token for token in reversed(tokens[:closing]) if token.type == "link_open")
    source = source_at(str(link.attrs["href"]), answer.receipt.sources)
    return f" ({escape(source.url)})" if source and link.info != "auto" else ""


def _bands(columns: list[_Column]) -> list[list[_Column]]:
    """A table too wide for a page goes on underneath, beside its first column again."""
    bands = [columns[:2]]
    for column in columns[2:]:
        if sum(each.width for each in [*bands[-1], column]) > PAGE_CHARACTERS:
            bands.append(columns[:1])
        bands[-1].append(column)
    return bands


def _table(columns: list[_Column]) -> str:
    def line(tag: str, texts: Sequence[str]) -> str:
        cells = []
        for column, text in zip(columns, texts, strict=True):
            side = "right" if column.numeric else "left"
            whole = ' style="white-space: nowrap"' if len(text) <= UNBROKEN else ""
            cells.append(f'<{tag} align="{side}"{whole}>{escape(text)}</{tag}>')
        return f"<tr>{''.join(cells)}</tr>"

    head = line("th", [column.name for column in columns])
    rows = zip(*(column.texts for column in columns), strict=True)
    body = "\n".join(line("td", row) for row in rows)
    return f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"


def _pre(text: str) -> str:
    return f"<pre>{escape(text)}</pre>"


def _written(cells: Sequence[Cell]) -> list[str]:
    """A column's fractions all get the fewest decimals that show each of them."""
    numbers = [cell for cell in cells if isinstance(cell, float)]
    enough = (n for n in range(MOST_DECIMALS) if all(abs(x - round(x, n)) < 1e-7 for x in numbers))
    decimals = next(enough, MOST_DECIMALS)

    def write(cell: Cell) -> str:
        if isinstance(cell, float):
            if cell and not 1e-4 <= abs(cell) < 1e16:
                return f"{cell:.6g}"
            # Whole numbers may be years or codes.
            return f"{cell:,.{decimals}f}" if decimals else f"{cell:.0f}"
        text = "" if cell is None else str(cell)
        return text if len(text) <= CELL_LENGTH else f"{text[:CELL_LENGTH]}…"

    return list(map(write, cells))
