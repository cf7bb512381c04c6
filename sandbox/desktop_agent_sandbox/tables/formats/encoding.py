"""The encoding of a text file. chardet tells it, for the reader and the review alike."""

import codecs
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

import chardet

from desktop_agent_sandbox.tables.errors import TableError
from desktop_agent_sandbox.tables.options import Options

# chardet's "modern web", with what Excel saves as CSV for the Macintosh.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (*range(1250, 1259), 874, 932, 949)),
    *("gb18030", "big5hkscs", "euc_jis_2004", "koi8-r", "koi8-u", "mac-roman"),
)
# chardet knows words. It would take the sign in "£5" for a Polish letter, and a file
# with Hive's separator, the byte 1, for binary data.
_NO_LETTER = re.compile(rb"(?<![@-\xff\0])[\x80-\xff](?![@-\xff\0])|\x01")
_FIRST_CELLS = 6
_CHUNK = 2**16
_EVIDENCE_BYTES = 2**21
_SAMPLED_CHUNKS = 64


def detect_encoding(path: Path, options: Options) -> str | None:
    """The codec's name, or None if the file is not text."""
    if options.encoding:
        try:
            return codecs.lookup(options.encoding).name
        except LookupError:
            raise TableError(
                f"There is no encoding {options.encoding!r}. Leave it out to have it detected."
            ) from None
    sampled = options.sample and not options.count
    cells = _telling_cells(islice(_chunks(path), _SAMPLED_CHUNKS if sampled else None))
    name = chardet.detect(
        _NO_LETTER.sub(b" ", cells),
        include_encodings=_ENCODINGS,
        max_bytes=_EVIDENCE_BYTES,
        prefer_superset=not cells.isascii(),
        compat_names=False,
    )["encoding"]
    return "utf-8" if name == "ascii" else name


def open_text(path: Path, encoding: str) -> TextIO:
    """A byte that does not fit the encoding is read as U+FFFD."""
    name = "utf-8-sig" if encoding == "utf-8" else encoding
    return path.open(encoding=name, errors="replace", newline="")


def encoding_name(encoding: str) -> str:
    """The encoding's name as a person knows it."""
    if encoding == "utf-8-sig":
        return "UTF-8 with a byte order mark"
    return encoding.replace("cp125", "Windows-125").replace("utf", "UTF")


def _chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK) + file.readline(_EVIDENCE_BYTES):
            yield chunk


def _telling_cells(chunks: Iterator[bytes]) -> bytes:
    """The first cells, and each later one that is not ASCII, once.

    chardet weighs only the start of what it is given, which in a table is mostly digits.
    """
    first: list[bytes] = []
    later: dict[bytes, bytes] = {}
    seen = 0
    for chunk in chunks:
        if first and chunk.isascii():
            continue
        cells = re.split(rb"[,;\t\r\n\x1a\x1b\x1f]", chunk)
        if not first:
            first, cells = cells[:_FIRST_CELLS], cells[_FIRST_CELLS:]
        for cell in cells:
            if not cell.isascii():
                later.setdefault(cell.translate(None, b"0123456789"), cell)
        if (seen := seen + len(chunk)) > _EVIDENCE_BYTES:
            break
    return b" ".join([*first, *later.values()])
