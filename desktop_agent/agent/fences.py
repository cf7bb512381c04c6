"""Finding fenced blocks in a reply.

A Markdown parser will not do: models put a block that holds ``` inside a fence of the same three.
"""

import re
from collections.abc import Iterator

from msgspec import Struct

OPENING = re.compile(
    r"(?:^(?P<indent>[ \t]*)|(?<=[:.] ))(?P<mark>`{3,}|~{3,})[ \t]*(?P<label>[\w+-]*)[^`\n]*\n",
    re.M,
)
PYTHON_TEXT = re.compile(
    r"""\#.*
      | (?P<triple>\"{3}|'{3}) (?:\\[\s\S]|[^\\])*? (?:(?P=triple)|(?P<open>\Z))
      | (?P<single>["']) (?:\\[\s\S]|[^\\\n])*? (?P=single)""",
    re.X,
)
HERE_DOCUMENT = re.compile(
    r"""(?<!<)<<-?[ \t]*['"]?(?P<word>[A-Za-z_]\w*)[\s\S]*?(?:^\t*(?P=word)$|(?P<open>\Z))""", re.M
)


class Block(Struct, frozen=True):
    label: str
    body: str
    start: int
    end: int
    closed: bool


def blocks(text: str) -> Iterator[Block]:
    position = 0
    while opening := OPENING.search(text, position):
        block = _block(text, opening)
        yield block
        position = block.end


def _block(text: str, opening: re.Match[str]) -> Block:
    label, mark = opening["label"].lower(), opening["mark"]
    # Some models close the fence on the last line of code.
    closings = list(re.compile(rf"{mark}{mark[0]}*[ \t]*$", re.M).finditer(text, opening.end()))
    quoting = PYTHON_TEXT if label.startswith("py") else HERE_DOCUMENT if "sh" in label else None
    outside_quotes = (
        closing
        for closing in closings
        if not quoting or not _ends_in_quote(quoting, text[opening.end() : closing.start()])
    )
    # With a quote that never ends, the model learns more from a syntax error than from a nudge.
    closing = next(outside_quotes, closings[-1] if closings else None)
    body = text[opening.end() : closing.start() if closing else None]
    if indent := opening["indent"]:
        body = re.sub(rf"(?m)^{indent}", "", body)
    end = closing.end() if closing else len(text)
    return Block(label, body.rstrip(), opening.start(), end, closed=closing is not None)


def _ends_in_quote(quoting: re.Pattern[str], code: str) -> bool:
    return any(match["open"] is not None for match in quoting.finditer(code))
