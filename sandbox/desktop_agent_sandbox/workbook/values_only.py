"""For readers of a workbook's values: the results that it lacks, and a note of the rest."""

import io
import sys
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from desktop_agent_sandbox.protocol.tables import Note
from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_sandbox.workbook.calculation.missing import lacks_results
from desktop_agent_sandbox.workbook.calculation.values import Place, named
from desktop_agent_sandbox.workbook.parts import sheet_members
from desktop_agent_sandbox.workbook.saving import path_of

# Each is told of a file that a library has opened for its values, with the cells left empty.
listeners: list[Callable[[Path, Sequence[Place]], None]] = []


def notes_on(empty: Sequence[Place], sheet: str | None = None) -> list[Note]:
    """The warning for one sheet, or for all."""
    cells = [place for place in empty if sheet in (None, place[0])]
    text = (
        f"{counted(len(cells), 'formula')} with no saved result could not be calculated with "
        f"certainty, and read as blank ({named(cells)}); opening and saving the file in Excel "
        "calculates them"
    )
    return [Note("ambiguous", text, warns=True)] * bool(cells)


def warn(path: Path, empty: Sequence[Place]) -> None:
    """A listener for an export, which has no receipt."""
    for note in notes_on(empty):
        print(f"Warning: {path.name}: {note.text}.", file=sys.stderr)


def _completed(file: Any) -> Any:
    """A path or an open file as it is, or a copy in memory if it lacks some results."""
    path, empty = path_of(file), tuple[Place, ...]()
    # The library that is to read it names the damage.
    with suppress(BadZipFile, OSError, zlib.error, SyntaxError), ZipFile(file) as archive:
        if archive.fp and lacks_results(archive, sheet_members(archive).values()):
            from desktop_agent_sandbox.workbook.calculation.results import fill_in

            archive.fp.seek(0)
            calculated = fill_in(archive.fp.read())
            file, empty = io.BytesIO(calculated.content), calculated.empty
    if path:
        for listener in listeners:
            listener(path, empty)
    return file


def _hook_openpyxl(openpyxl: Any) -> None:
    reader = openpyxl.reader.excel.ExcelReader
    start = reader.__init__

    @wraps(start)
    def start_with_results(self: Any, file: Any, *args: Any, **options: Any) -> None:
        data_only = args[2] if args[2:] else options.get("data_only")
        start(self, _completed(file) if data_only else file, *args, **options)

    reader.__init__ = start_with_results


def _hook_calamine(calamine: Any) -> None:
    load = calamine.load_workbook

    @wraps(load)
    def load_with_results(path_or_filelike: Any, *args: Any, **options: Any) -> Any:
        # calamine reads a file from where it stands, and the search for a ZIP archive moves that.
        file = _completed(path_or_filelike)
        if hasattr(file, "seek"):
            file.seek(0)
        return load(file, *args, **options)

    calamine.load_workbook = load_with_results


# pandas reads through these two.
READERS: dict[str, Callable[[Any], None]] = {
    "openpyxl": _hook_openpyxl,
    "python_calamine": _hook_calamine,
}
