"""The way in which a file is compared, which follows from the kind that the reader takes it for."""

from pathlib import Path
from typing import Literal, NamedTuple
from zipfile import ZipFile

from desktop_agent_sandbox.review import limits
from desktop_agent_sandbox.review.limits import TooLarge
from desktop_agent_sandbox.tables.formats.detect import SUFFIXES, FileKind, recognise
from desktop_agent_sandbox.tables.formats.dialect import NO_SEPARATOR, sniff, start_of
from desktop_agent_sandbox.tables.formats.encoding import open_text
from desktop_agent_sandbox.tables.options import Options

# A "workbook" is read with its formulas, and a "spreadsheet" (xls, xlsb, ods) by its values only.
Format = Literal[
    "workbook", "spreadsheet", "parquet", "delimited", "text", "image", "document", "other"
]

_FORMATS: dict[FileKind, Format] = {
    "xls": "spreadsheet",
    "Parquet": "parquet",
    "picture": "image",
    "Word": "document",
    "slides": "document",
    "PDF": "document",
    "CSV": "text",
    "JSON": "text",
    "HTML": "text",
    "XML": "text",
    "OFX": "text",
    "CAMT": "text",
    "MT940": "text",
    "web archive": "text",
}


class File(NamedTuple):
    path: Path
    format: Format
    # Empty unless it is text.
    encoding: str


def file_at(path: Path, suffix: str) -> File:
    """The suffix comes apart from the path, since an original may be stored under any name."""
    kind, encoding = recognise(path, suffix, Options())
    if kind in ("xlsx", "ods"):
        return File(path, _archive_format(path), encoding)
    if kind == "CSV" and (suffix in SUFFIXES["CSV"] or (not suffix and _has_cells(path, encoding))):
        return File(path, "delimited", encoding)
    return File(path, _FORMATS.get(kind, "other"), encoding)


def _archive_format(path: Path) -> Format:
    with ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > limits.MAX_UNPACKED_BYTES:
            raise TooLarge
        return "workbook" if "xl/workbook.xml" in archive.namelist() else "spreadsheet"


def _has_cells(path: Path, encoding: str) -> bool:
    with open_text(path, encoding) as file:
        return sniff(start_of(file), None).separator != NO_SEPARATOR
