"""What kind of file this is, by its content, since the original may be stored under any name."""

import re
from pathlib import Path
from typing import Literal
from zipfile import ZipFile

from desktop_agent_sandbox.review import limits
from desktop_agent_sandbox.review.limits import TooLarge
from desktop_agent_sandbox.review.sheets import separator_of
from desktop_agent_sandbox.review.text import is_text

# A "workbook" is read with its formulas, and a "spreadsheet" (xls, xlsb, ods) by its values only.
Format = Literal["workbook", "spreadsheet", "parquet", "delimited", "text", "image", "other"]

_IMAGE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|BM....\0\0|II\*\0|MM\0\*|RIFF....WEBP", re.S)
_DELIMITED_SUFFIXES = (".csv", ".tsv", ".tab", ".psv")


def format_of(path: Path, suffix: str) -> Format:
    with path.open("rb") as file:
        start = file.read(8192)
    if start.startswith(b"PK\3\4"):
        return _archive_format(path)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        return "spreadsheet" if suffix in ("", ".xls") else "other"
    if _IMAGE.match(start):
        return "image"
    if not is_text(start):
        return "parquet" if start.startswith(b"PAR1") else "other"
    if suffix in _DELIMITED_SUFFIXES or (not suffix and _is_regular(start)):
        return "delimited"
    return "text"


def _archive_format(path: Path) -> Format:
    with ZipFile(path) as archive:
        names = archive.namelist()
        kind: Format = "other"
        if "xl/workbook.xml" in names:
            kind = "workbook"
        elif "xl/workbook.bin" in names:
            kind = "spreadsheet"
        elif "mimetype" in names:
            with archive.open("mimetype") as part:
                kind = "spreadsheet" if b".spreadsheet" in part.read(100) else "other"
        unpacked = sum(part.file_size for part in archive.infolist())
    if kind != "other" and unpacked > limits.MAX_UNPACKED_BYTES:
        raise TooLarge
    return kind


def _is_regular(start: bytes) -> bool:
    text = re.sub(r'"[^"]*"', "", start.decode("latin-1"))
    mark = separator_of(text)[0]
    counts = [line.count(mark) for line in text.split("\n")[:-1]]
    return len(counts) > 1 and counts[0] > 0 and len(set(counts)) == 1
