"""Finding the workbook that a new one was made from, however it was copied or saved.

Every program stamps a workbook with the moment of its creation, and keeps that through later saves.
"""

import re
import tempfile
import time
import zlib
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from desktop_agent_sandbox.protocol.documents import has_pages
from desktop_agent_sandbox.protocol.review import Copy
from desktop_agent_sandbox.review import compare_files
from desktop_agent_sandbox.review.documents import document_origin
from desktop_agent_sandbox.workbook.parts import pieces, sheet_members

SECONDS = 120
_UNREADABLE = (OSError, BadZipFile, ParseError, KeyError, RuntimeError, zlib.error)
_NOT_COMPARED = "there was no time to compare it"
_CREATED = re.compile(rb":created\b[^>]*>([^<]{0,19})")
_CELL = re.compile(rb'r="([A-Z]+\d+)"[^>]*>(?:<f[^>]*>([^<]*)|<v>([^<]*))')
_MAX_RIVALS, _MAX_SHEETS = 40, 20


class _Workbook(NamedTuple):
    name: str
    file: Path
    # Empty if it has no such stamp.
    created: bytes
    sheets: frozenset[str]


def trace_copies(
    new: list[str], opened: list[str], others: list[str], earlier: dict[str, bytes]
) -> list[Copy]:
    end = time.monotonic() + SECONDS
    copies = []
    with tempfile.TemporaryDirectory() as folder:
        files = {name: Path(name) for name in (*opened, *others)}
        for number, (name, content) in enumerate(earlier.items()):
            files[name] = Path(folder, f"{number}{Path(name).suffix}")
            files[name].write_bytes(content)
        books = (_workbook(name, file) for name, file in files.items() if not has_pages(name))
        known = list(filter(None, books))
        for name in new:
            if has_pages(name):
                origin = document_origin(Path(name), {each: files[each] for each in opened})
            else:
                book = _workbook(name, Path(name))
                found = book and _origin(book, known, set(opened))
                origin = found.name if found else None
            if origin:
                in_time = time.monotonic() < end
                losses = _losses(files[origin], name) if in_time else (_NOT_COMPARED,)
                copies.append(Copy(name, origin, losses))
    _cells.cache_clear()
    return copies


def _losses(origin: Path, copy: str) -> tuple[str, ...]:
    comparison = compare_files(str(origin), copy)
    # A copy that is too large to compare by cell is still known to have kept its parts.
    is_damaged = comparison.summary.startswith("Could not")
    return ("it cannot be read",) if is_damaged else comparison.losses


def _workbook(name: str, file: Path) -> _Workbook | None:
    if file.is_file() and not file.is_symlink():
        with suppress(*_UNREADABLE), ZipFile(file) as archive:
            created = b""
            with suppress(KeyError), archive.open("docProps/core.xml") as properties:
                created = b"".join(_CREATED.findall(properties.read(2**16)))
            return _Workbook(name, file, created, frozenset(sheet_members(archive)))
    return None


def _origin(new: _Workbook, known: list[_Workbook], opened: set[str]) -> _Workbook | None:
    stamped = [
        old
        for old in known
        if old.created == new.created and (old.name in opened or old.sheets & new.sheets)
    ]
    # Read as tables and written out again sheet for sheet, which leaves no stamp.
    rebuilt = [
        o for o in known if o.name in opened and len(o.sheets) > 1 and o.sheets <= new.sheets
    ]
    # Each month's file may have come from one template, and then they all bear its stamp.
    rivals = [old for old in stamped if old.name in opened] or stamped or rebuilt
    if len(rivals) < 2:
        return next(iter(rivals), None)

    def likeness(old: _Workbook) -> float:
        was, now = _cells(old.file), _cells(new.file)
        return len(was & now) / (len(was | now) or 1)

    return max(rivals[:_MAX_RIVALS], key=likeness)


@cache
def _cells(file: Path) -> set[int]:
    """A mark for each cell at the top of each sheet, the same for the same place and content."""
    found: set[int] = set()
    with suppress(*_UNREADABLE), ZipFile(file) as archive:
        for sheet, member in islice(sheet_members(archive).items(), _MAX_SHEETS):
            top = next(pieces(archive, member), b"")[: 2**18]
            found.update(hash((sheet, cell)) for cell in _CELL.findall(top))
    return found
