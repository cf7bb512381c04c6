"""Which encoding a text file is in."""

import codecs
import re
from pathlib import Path
from typing import TextIO

from desktop_agent_sandbox.protocol.tables import Note
from desktop_agent_sandbox.tables.errors import NoTableError, TableError
from desktop_agent_sandbox.tables.options import Options

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_LEGACY = (
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp874", "koi8_r"),
    *("cp932", "euc_jp", "gb18030", "cp950", "cp949", "mac_roman", "cp850"),
)
# What Western text never has: runs of accents, signs inside words, capitals after small letters.
_NOT_WESTERN = re.compile(
    r"[À-ÿ]{4}|[^\x00-\x7f\xa0’‘“”–—…€£°]{3}(?<![À-ÿ]{3})|[\ufffdƒ†‡ˆ‰‹›¤¦¨¬¯¸]"
    r"|[A-Za-z][¹³¾¼¥£¿±§‚„Ÿ][A-Za-z]|[a-z][À-ÖØ-ÞŠŽŒ¹]|(?<![^\s,;\"])[³£][a-z]|£[À-ÿ]"
)
_CHUNK = 2**20


def detect_encoding(path: Path, options: Options) -> tuple[str, list[Note]]:
    if options.encoding:
        try:
            return codecs.lookup(options.encoding).name.removesuffix("-sig"), []
        except LookupError:
            raise TableError(
                f"There is no encoding {options.encoding!r}. Leave it out to have it detected."
            ) from None
    with path.open("rb") as file:
        chunk = file.read(_CHUNK // 16 if options.sample and not options.count else _CHUNK)
        if wide := _wide_encoding(chunk):
            return wide, []
        if len(re.findall(rb"[\x00-\x08\x0e-\x19]", chunk[:4096])) > max(len(chunk[:4096]) / 25, 2):
            raise NoTableError("This is not a table: it holds binary data of an unknown kind.")
        decoder = codecs.getincrementaldecoder("utf-8")()
        while chunk:
            try:
                decoder.decode(chunk)
            except UnicodeDecodeError:
                return _legacy_encoding(chunk)
            chunk = b"" if options.sample else file.read(_CHUNK)
    return "utf-8", []


def open_text(path: Path, encoding: str) -> TextIO:
    """Stray bytes are read as Windows-1252, which is nearly always where they came from."""
    codecs.register_error("windows-1252", _as_windows)
    name = "utf-8-sig" if encoding == "utf-8" else encoding
    return path.open(encoding=name, errors="windows-1252", newline="")


def _as_windows(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


def _wide_encoding(start: bytes) -> str | None:
    for mark, name in _MARKS:
        if start.startswith(mark):
            return name
    even, odd = start[:2000:2].count(0), start[1:2000:2].count(0)
    if max(even, odd) > len(start[:2000]) / 5 and min(even, odd) * 10 < max(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _legacy_encoding(chunk: bytes) -> tuple[str, list[Note]]:
    as_utf8 = chunk.decode("utf-8", "replace")
    stray = as_utf8.count("\ufffd")
    if len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) >= 2 * stray:
        text = "Some characters are not UTF-8 and were read as Windows-1252 (see encoding=)"
        return "utf-8", [Note("format", text)]
    # The fields that are plain ASCII would only drown the evidence.
    fields = dict.fromkeys(f for f in re.split(rb"[,;\t\r\n]", chunk) if not f.isascii())
    evidence = b" ".join(list(fields)[:2000])
    name = "cp1252"
    if len(_NOT_WESTERN.findall(evidence.decode(name, "replace"))) * 10 > len(fields):
        from charset_normalizer import from_bytes

        best = from_bytes(evidence, cp_isolation=list(_LEGACY), threshold=0.5).best()
        name = best.encoding if best else name
    shown = name.replace("cp125", "Windows-125")
    return name, [Note("format", f"Text read as {shown}; if letters look wrong, set encoding=")]
