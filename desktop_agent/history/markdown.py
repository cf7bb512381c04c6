"""How an answer's Markdown is read, in the window and in exports alike."""

import re
from types import SimpleNamespace
from typing import Any

from markdown_it import MarkdownIt, helpers

_FILE_NAME = re.compile(r'(?:[^<>"()\n]|\([^()\n]*\))+\.\w+(?=\))')


def with_file_links(parser: MarkdownIt) -> MarkdownIt:
    """Lets a link name a file as it is spelled. Strict Markdown ends an address at a space."""
    own = vars(helpers) | {"parseLinkDestination": _destination}
    vars(parser)["helpers"] = SimpleNamespace(**own)
    return parser


def _destination(text: str, start: int, end: int) -> Any:
    name = _FILE_NAME.match(text, start, end)
    if name and " " in name[0]:
        return SimpleNamespace(ok=True, pos=name.end(), str=name[0])
    return helpers.parseLinkDestination(text, start, end)
