"""Pieces of HTML, made so that no text from a file, a person or a model becomes markup."""

import re
import struct
from collections.abc import Sequence
from html import escape

from markdown_it import MarkdownIt

from desktop_agent.events import Answered
from desktop_agent.history.wording import count
from desktop_agent_sandbox.protocol.tables import Cell, Grid

ROWS, COLUMNS = 100, 40
CELL_LENGTH = 500
MOST_DECIMALS = 6
PAGE_WIDTH = 640
# Private-use characters that carry the places of unverified figures through the parser.
OPEN, CLOSE = "\uf8f0", "\uf8f1"


def answer_html(answer: Answered) -> str:
    text = re.sub(f"[{OPEN}{CLOSE}]", "\ufffd", answer.text)
    for figure in sorted(answer.figures, key=lambda figure: -figure.start):
        if figure.step is None:
            start, end = figure.start, figure.end
            text = f"{text[:start]}{OPEN}{text[start:end]}{CLOSE}{text[end:]}"
    parser = MarkdownIt("js-default", {"breaks": True}).disable("reference")
    # No address is kept, and no other text of the model's reaches an attribute.
    for rule in ("link_open", "link_close"):
        parser.add_render_rule(rule, lambda *_: "")
    parser.add_render_rule("image", lambda _, tokens, at, *rest: escape(tokens[at].content))
    parser.add_render_rule("fence", lambda _, tokens, at, *rest: _pre(tokens[at].content))
    html: str = parser.render(text)
    return html.replace(OPEN, '<span class="unverified">').replace(CLOSE, "</span>")


def table_html(grid: Grid) -> str:
    shown = list(zip(grid.columns, grid.cells, strict=True))[:COLUMNS]
    sides = ["right" if column.type in ("integer", "number") else "left" for column, _ in shown]
    rows = list(zip(*(_written(cells[:ROWS]) for _, cells in shown), strict=True))

    def line(tag: str, texts: Sequence[str]) -> str:
        pairs = zip(sides, texts, strict=True)
        cells = (f'<{tag} align="{side}">{escape(text)}</{tag}>' for side, text in pairs)
        return f"<tr>{''.join(cells)}</tr>"

    size = count(grid.rows, "row")
    if len(rows) < grid.rows:
        size = f"The first {len(rows):,} of {size}"
    if len(grid.columns) > COLUMNS:
        size += f", and the first {COLUMNS} of {len(grid.columns):,} columns"
    head = line("th", [column.name for column, _ in shown])
    body = "\n".join(line("td", row) for row in rows)
    return f'<table><thead>{head}</thead><tbody>{body}</tbody></table><p class="small">{size}</p>'


def picture_width(png: bytes) -> int:
    """Charts are drawn at twice a screen's density."""
    (pixels,) = struct.unpack(">I", png[16:20].rjust(4, b"\0"))
    return min(int(pixels) // 2, PAGE_WIDTH)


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
