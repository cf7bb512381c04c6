"""The lines of a text file around one of them, numbered as an editor numbers them."""

from itertools import islice
from pathlib import Path

from desktop_agent_sandbox.protocol.frames import well_formed
from desktop_agent_sandbox.tables.formats.encoding import detect_encoding, open_text
from desktop_agent_sandbox.tables.options import Options

_LONGEST = 2000


def lines_of(path: str, first: int, count: int) -> list[str]:
    with open_text(Path(path), detect_encoding(Path(path), Options()) or "utf-8") as file:
        lines = islice(file, first - 1, first - 1 + count)
        return [well_formed(line[:_LONGEST].rstrip("\r\n")) for line in lines]
