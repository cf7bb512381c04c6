"""The kind of a file, told by its content."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, cast
from zipfile import BadZipFile, ZipFile

from desktop_agent_sandbox.protocol.tables import Note
from desktop_agent_sandbox.tables.errors import NoTableError, TableError, damaged, encrypted
from desktop_agent_sandbox.tables.formats.encoding import detect_encoding, encoding_name, open_text
from desktop_agent_sandbox.tables.options import Options

Format = (
    Literal["xlsx", "ods", "xls", "Parquet", "SQLite", "JSON", "CSV", "SPSS", "Stata", "SAS"]
    | Literal["OFX", "CAMT", "MT940", "PDF", "HTML", "Word", "slides", "picture"]
    | Literal["ZIP", "web archive"]
)
NoTable = Literal["compressed", "Office", "XML", "binary"]
FileKind = Format | NoTable | Literal["encrypted"]

SUFFIXES: dict[Format, tuple[str, ...]] = {
    "xlsx": (".xlsx", ".xlsm", ".xlsb"),
    "ods": (".ods",),
    "xls": (".xls",),
    "Parquet": (".parquet",),
    "SQLite": (".sqlite", ".sqlite3", ".db"),
    "PDF": (".pdf",),
    "Word": (".docx", ".docm", ".dotx"),
    "slides": (".pptx", ".pptm", ".ppsx"),
    "JSON": (".json", ".jsonl", ".ndjson"),
    "HTML": (".html", ".htm"),
    "CSV": (".csv", ".tsv", ".tab", ".psv"),
    "OFX": (".ofx", ".qfx", ".qbo"),
    "CAMT": (".xml", ".camt", ".053", ".c53"),
    "MT940": (".sta", ".mt940", ".940", ".swi"),
    "SPSS": (".sav", ".zsav"),
    "Stata": (".dta",),
    "SAS": (".sas7bdat", ".xpt"),
    "picture": (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".webp", ".tif", ".tiff"),
    "ZIP": (".zip",),
    "web archive": (".mht", ".mhtml"),
}
_REFUSALS: dict[FileKind, str] = {
    "compressed": "This file is compressed. Unpack it, then read what is inside.",
    "Office": "This is an old Office or Windows file, not a table.",
    "XML": "This is XML, not a table. Try pd.read_xml(), or lxml.",
    "binary": "This is not a table: it holds binary data of an unknown kind.",
}
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_SIGNATURES: dict[Format, bytes] = {
    "xls": rb"\xd0\xcf\x11\xe0|\x09[\x00\x02\x04\x08][\x04-\x10]\x00",
    "Parquet": rb"PAR1\x15",
    "SQLite": rb"SQLite format 3\x00",
    "PDF": rb"\s*%PDF-\d",
    "SPSS": rb"\$FL[23]",
    "Stata": rb"<stata_dta>|[\x68\x69\x6c\x6e-\x73][\x01\x02]\x01\x00",
    "SAS": rb"\x00{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB",
}
_TEXT_SIGNATURES: dict[Format, str] = {
    "OFX": r"(?i)\A\s*(?:OFXHEADER\s*:|(?:<[?!][^>]*>\s*)*<OFX[\s>])",
    "CAMT": r"\A\s*<(?s:.*?)<(?:\w+:)?BkToCstmr(?:Stmt|AcctRpt|DbtCdtNtfctn)",
    "MT940": r"(?s)(?<![^\r\n@:]):20:.{0,400}?[\r\n@]:25P?:.{0,400}?[\r\n@]:6[01][FM]?:",
    "web archive": r"(?i)\A\s*(?:[\w \t].*\n){0,30}?Content-Type:\s*multipart/related",
}
_PICTURE = (
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|BM....\0\0|RIFF....WEBP|II\*\x00|MM\x00\*"
    rb"|....ftyp(?:hei[cx]|mif1|avif)"
)
_COMPRESSED = rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd"
_START_CHARACTERS = 2**14
_JSON_START = r'\s*(?:(?://|```).*+\s*)*(?:\{\s*(?:["}]|//)|\[\s*(?:[{\[]|//|\]\s*$))'


@dataclass(frozen=True)
class TableFile:
    path: Path
    format: Format
    encoding: str
    notes: list[Note]


def identify(path: Path, options: Options) -> TableFile:
    """The file as a source of tables. Raises, with the cause, if it cannot be one."""
    if path.name.startswith("~$"):
        raise NoTableError(f'This is the lock file that Office keeps for "{path.name[2:]}".')
    if not path.stat().st_size:
        raise TableError("This file is empty (0 bytes). Save or download it again.")
    suffix = path.suffix.lower()
    kind, encoding = recognise(path, suffix, options)
    if kind == "encrypted":
        raise encrypted(
            "document" if suffix in (*SUFFIXES["Word"], *SUFFIXES["slides"]) else "workbook"
        )
    if kind in _REFUSALS:
        raise NoTableError(_REFUSALS[kind])
    if encoding and _is_blank(_start_of_text(path, encoding)):
        raise TableError("This file is empty: it holds only blank lines. Save it again.")
    found, notes = cast(Format, kind), []
    # Excel saves workbooks as .xml too.
    others = {other for own in SUFFIXES.values() for other in own} - {".xml", *SUFFIXES[found]}
    if suffix in others:
        notes.append(Note("format", f"Named {suffix}, but read as {found}, which it really is"))
    if encoding and not options.encoding and not encoding.startswith("utf"):
        text = f"Text read as {encoding_name(encoding)}; if letters look wrong, set encoding="
        notes.append(Note("format", text))
    return TableFile(path, found, encoding, notes)


def recognise(path: Path, suffix: str, options: Options) -> tuple[FileKind, str]:
    """The kind of any file, and its encoding if it is text."""
    if kind := _binary_kind(path, suffix):
        return kind, ""
    if not (encoding := detect_encoding(path, options)):
        return "binary", ""
    return "CSV" if options.sep else _text_kind(_start_of_text(path, encoding), suffix), encoding


def _binary_kind(path: Path, suffix: str) -> FileKind | None:
    with path.open("rb") as file:
        start = file.read(2**12)
        if start.startswith(_COMPOUND_FILE):
            if "EncryptedPackage".encode("utf-16-le") in start + file.read(2**20):
                return "encrypted"
            if suffix in (".doc", ".dot", ".ppt", ".pps", ".msg", ".vsd", ".pub", ".msi", ".db"):
                return "Office"
    if start.startswith(b"PK\x03\x04"):
        return _zipped_kind(path, suffix)
    if re.match(_PICTURE, start, re.DOTALL):
        return "picture"
    if re.match(_COMPRESSED, start):
        return "compressed"
    return next((name for name, mark in _SIGNATURES.items() if re.match(mark, start)), None)


def _zipped_kind(path: Path, suffix: str) -> FileKind:
    try:
        with ZipFile(path) as archive:
            names = archive.namelist()
    except BadZipFile:
        raise damaged("file", "the end of its ZIP archive is missing") from None
    if any(name.lower().startswith(("xl/", "xl\\")) for name in names):
        return "xlsx"
    if "content.xml" in names and suffix not in (".odt", ".odp", ".odg"):
        return "ods"
    if "word/document.xml" in names:
        return "Word"
    return "slides" if "ppt/presentation.xml" in names else "ZIP"


def _start_of_text(path: Path, encoding: str) -> str:
    with open_text(path, encoding) as file:
        return file.read(_START_CHARACTERS)


def _is_blank(start: str) -> bool:
    return not start.strip() and len(start) < _START_CHARACTERS


def _text_kind(start: str, suffix: str) -> FileKind:
    if re.match(_JSON_START, start) or (suffix in SUFFIXES["JSON"] and start.lstrip()[:1] in "[{"):
        return "JSON"
    for kind, mark in _TEXT_SIGNATURES.items():
        if re.search(mark, start):
            return kind
    is_markup = start.lstrip().startswith("<")
    if is_markup and re.search(r"<(?:!doctype html|html|body|table)\b", start, re.IGNORECASE):
        return "HTML"
    if suffix in SUFFIXES["HTML"] or (is_markup and "office:spreadsheet" in start):
        return "HTML"
    if is_markup and re.match(r"\s*<(?:\?xml|\w+[^>]*>\s*<)", start):
        return "XML"
    return "CSV"
