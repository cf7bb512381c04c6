"""Which format a file is in, going by its content, and the parts that it has."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal
from zipfile import BadZipFile, ZipFile

from desktop_agent_sandbox.protocol.tables import Note
from desktop_agent_sandbox.tables.errors import NoTableError, TableError, damaged, encrypted
from desktop_agent_sandbox.tables.formats.encoding import detect_encoding, open_text
from desktop_agent_sandbox.tables.options import Options
from desktop_agent_sandbox.tables.sheet import Part

Format = Literal["xlsx", "ods", "xls", "Parquet", "SQLite", "PDF", "JSON", "HTML", "CSV"]

_SUFFIXES: dict[Format, tuple[str, ...]] = {
    "xlsx": (".xlsx", ".xlsm", ".xlsb"),
    "ods": (".ods",),
    "xls": (".xls",),
    "Parquet": (".parquet",),
    "SQLite": (".sqlite", ".sqlite3", ".db"),
    "PDF": (".pdf",),
    "JSON": (".json", ".jsonl", ".ndjson"),
    "HTML": (".html", ".htm"),
    "CSV": (".csv", ".tsv", ".tab", ".psv"),
}
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_SIGNATURES: dict[Format, bytes] = {
    "xls": rb"\xd0\xcf\x11\xe0|\x09[\x00\x02\x04\x08][\x04-\x10]\x00",
    "Parquet": rb"PAR1\x15",
    "SQLite": rb"SQLite format 3\x00",
    "PDF": rb"\s*%PDF-\d",
}
_PICTURE = rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\x00|MM\x00\*"
_COMPRESSED = rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd"
_JSON_START = r'\s*(?:(?://|```).*\s*)*(?:\{\s*(?:["}]|//)|\[\s*(?:[{\[]|//|\]\s*$))'


@dataclass(frozen=True)
class TableFile:
    path: Path
    format: Format
    encoding: str
    notes: list[Note]


def identify(path: Path, options: Options) -> TableFile:
    with path.open("rb") as file:
        start = file.read(2**12)
    if path.name.startswith("~$"):
        raise NoTableError(f'This is the lock file that Office keeps for "{path.name[2:]}".')
    if not start:
        raise TableError("This file is empty (0 bytes). Save or download it again.")
    encoding, notes = "", list[Note]()
    found = _binary_format(path, start)
    if found is None:
        encoding, notes = detect_encoding(path, options)
        found = _text_format(path, encoding, options)
    suffix = path.suffix.lower()
    if suffix not in _SUFFIXES[found] and any(suffix in known for known in _SUFFIXES.values()):
        notes.insert(0, Note("format", f"Named {suffix}, but read as {found}, which it really is"))
    return TableFile(path, found, encoding, notes)


def _binary_format(path: Path, start: bytes) -> Format | None:
    if start.startswith(b"PK\x03\x04"):
        return _zipped_format(path)
    if start.startswith(_COMPOUND_FILE):
        with path.open("rb") as file:
            content = file.read(2**20)
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise encrypted("workbook")
        if path.suffix.lower() in (".doc", ".ppt", ".msg", ".db"):
            raise NoTableError("This is an old Office or Windows file, not a table.")
    if re.match(_PICTURE, start, re.DOTALL):
        raise NoTableError("This is a picture, not a table. Open it with PIL.Image.open().")
    if re.match(_COMPRESSED, start):
        raise NoTableError("This file is compressed. Unpack it, then read what is inside.")
    return next((name for name, mark in _SIGNATURES.items() if re.match(mark, start)), None)


def _zipped_format(path: Path) -> Format:
    try:
        with ZipFile(path) as archive:
            names = archive.namelist()
    except BadZipFile:
        raise damaged("file", "the end of its ZIP archive is missing") from None
    if any(name.lower().startswith(("xl/", "xl\\")) for name in names):
        return "xlsx"
    if "content.xml" in names and path.suffix.lower() not in (".odt", ".odp"):
        return "ods"
    if "word/document.xml" in names:
        raise NoTableError("This is a Word document, not a table. Open it with docx.Document().")
    if "ppt/presentation.xml" in names:
        raise NoTableError("This is a presentation, not a table. Open it with pptx.Presentation().")
    raise NoTableError("This is a ZIP archive. Unpack it with zipfile, then read what is inside.")


def _text_format(path: Path, encoding: str, options: Options) -> Format:
    with open_text(path, encoding) as file:
        start = file.read(2**14)
    if not start.strip() and len(start) < 2**14:
        raise TableError("This file is empty: it holds only blank lines. Save it again.")
    suffix = path.suffix.lower()
    if options.sep:
        return "CSV"
    if re.match(_JSON_START, start) or (suffix in _SUFFIXES["JSON"] and start.lstrip()[:1] in "[{"):
        return "JSON"
    is_markup = start.lstrip().startswith("<")
    if is_markup and re.search(r"<(?:!doctype html|html|body|table)\b", start, re.IGNORECASE):
        return "HTML"
    if suffix in _SUFFIXES["HTML"] or (is_markup and "office:spreadsheet" in start):
        return "HTML"
    if is_markup and re.match(r"\s*<(?:\?xml|\w+[^>]*>\s*<)", start):
        raise NoTableError("This is XML, not a table. Try pd.read_xml(), or lxml.")
    return "CSV"


@contextmanager
def open_parts(source: TableFile, options: Options) -> Iterator[list[Part]]:
    with ExitStack() as stack:
        yield _parts(source, options, stack)


def _parts(source: TableFile, options: Options, stack: ExitStack) -> list[Part]:
    # Each reader is imported when it is first needed, with the libraries behind it.
    path = source.path
    match source.format:
        case "CSV":
            from desktop_agent_sandbox.tables.formats.delimited import read_delimited

            return [Part(None, partial(read_delimited, path, source.encoding, options))]
        case "xlsx" | "ods" | "xls":
            from desktop_agent_sandbox.tables.formats.workbooks import workbook_parts

            return workbook_parts(path, options, stack, zipped=source.format != "xls")
        case "JSON":
            from desktop_agent_sandbox.tables.formats.json_tables import json_parts

            return json_parts(path, source.encoding, options)
        case "Parquet":
            from desktop_agent_sandbox.tables.formats.databases import read_parquet

            return [Part(None, partial(read_parquet, path, options))]
        case "SQLite":
            from desktop_agent_sandbox.tables.formats.databases import sqlite_parts

            return sqlite_parts(path, options, stack)
        case "HTML":
            from desktop_agent_sandbox.tables.formats.documents import html_parts

            return html_parts(path, source.encoding)
        case "PDF":
            from desktop_agent_sandbox.tables.formats.documents import pdf_parts

            return pdf_parts(path, options)
