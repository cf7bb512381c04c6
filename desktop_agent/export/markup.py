"""Pieces of HTML, made so that no text from a file, a person or a model becomes markup."""

import re
import struct
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from desktop_agent.events import Answered
from desktop_agent.history.cell_text import exact, formatter_in, is_numeric
from desktop_agent.history.links import source_at
from desktop_agent.history.markdown import with_file_links
from desktop_agent_sandbox.protocol.tables import Cell, Grid
from desktop_agent_sandbox.protocol.text import counted

ROWS, COLUMNS = 100, 40
CELL_LENGTH = 500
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
    values: list[Cell]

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
    columns = [_column(grid, section) for section in range(min(len(grid.columns), COLUMNS))]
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
    def cell(tag: str, column: _Column, text: str, value: Cell = None) -> str:
        side = "right" if column.numeric else "left"
        whole = ' style="white-space: nowrap"' if len(text) <= UNBROKEN else ""
        hint = f' title="{exact(value)}"' if isinstance(value, float) else ""
        return f'<{tag}{hint} align="{side}"{whole}>{escape(text)}</{tag}>'

    head = "".join(cell("th", column, column.name) for column in columns)
    rows = (
        "".join(cell("td", column, column.texts[at], column.values[at]) for column in columns)
        for at in range(len(columns[0].texts) if columns else 0)
    )
    body = "\n".join(f"<tr>{row}</tr>" for row in rows)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def _pre(text: str) -> str:
    return f"<pre>{escape(text)}</pre>"


def _column(grid: Grid, section: int) -> _Column:
    column, show = grid.columns[section], formatter_in(grid, section)
    cells = grid.cells[section][:ROWS]
    texts = [_cut(str(cell)) if column.type == "text" and cell else show(cell) for cell in cells]
    return _Column(is_numeric(column), column.name, texts, cells)


def _cut(text: str) -> str:
    return text if len(text) <= CELL_LENGTH else f"{text[:CELL_LENGTH]}…"
