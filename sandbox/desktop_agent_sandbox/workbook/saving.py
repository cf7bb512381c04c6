"""The one way by which a step's code saves a workbook, whichever library made it."""

import os
from collections import deque
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple

from desktop_agent_sandbox.workbook.calculation.missing import has_formulas
from desktop_agent_sandbox.workbook.calculation.values import Calculated


class Origin(NamedTuple):
    """The file that a workbook was loaded from."""

    # None if it was loaded from memory.
    path: Path | None
    # As it was then, with its stored results.
    content: bytes


class Notes(NamedTuple):
    """What an edit knows of itself."""

    # For the model. They name sheets, tables and addresses, and never what a cell holds.
    remarks: tuple[str, ...] = ()
    # What was in the rows and columns that it deleted, such as "1 merged range".
    deleted: tuple[str, ...] = ()


class Saved(NamedTuple):
    """A workbook that is now whole on the disk."""

    path: Path
    # None for one that the code made from nothing.
    origin: Origin | None
    calculated: Calculated
    remarks: tuple[str, ...] = ()
    deleted: tuple[str, ...] = ()


# Each is called after each save to a file.
listeners: list[Callable[[Saved], None]] = []
# The workbooks that the code read as tables, each with the sheet that it read last.
_read: dict[Path, str | int] = {}
_made: set[Path] = set()
_overwritten: dict[Path, Origin] = {}
# Those that the code wrote frames over, and so takes for new, each with the sheets that it wrote.
rewritten: dict[Path | None, set[str]] = {}
# The latest that were saved to memory, which the code may yet write to a file.
_in_memory: deque[tuple[Origin | None, Calculated, Notes]] = deque(maxlen=50)


def note_read(file: Any, sheet: object) -> None:
    path = path_of(file)
    if path and path.suffix.lower() in (".xlsx", ".xlsm") and path not in _made:
        _read[path] = sheet if isinstance(sheet, str | int) else 0


def sheet_read(file: Any) -> str | int | None:
    """The sheet that was read of a workbook which the code found there, if one was.

    Writing to such a file edits it. Any other is an output, which is made afresh.
    """
    path = path_of(file)
    return _read.get(path) if path and path.is_file() else None


def before_overwriting(file: Any) -> None:
    """Keep a workbook that was read, to tell what the one that takes its place lacks."""
    if sheet_read(file) is not None and (path := path_of(file)):
        _overwritten.setdefault(path, Origin(path, path.read_bytes()))


def save(
    content: bytes, target: Any, origin: Origin | None = None, notes: Notes | None = None
) -> None:
    """Write a workbook to a path or an open file."""
    path = path_of(target)
    if path and not origin:
        before_overwriting(path)
        origin = _overwritten.pop(path, None)
        _read.pop(path, None)
        _made.add(path)
    calculated = _calculated(content, origin)
    content = calculated.content
    if hasattr(target, "write"):
        if origin and target.seekable():
            # pandas appends through the handle that it read the workbook from.
            target.seek(0)
            target.truncate()
        target.write(content)
        target.flush()
    else:
        Path(os.fsdecode(target)).write_bytes(content)
    if path:
        _tell(Saved(path, origin, calculated, *notes or ()))
    else:
        _in_memory.append((origin, calculated, notes or Notes()))


def find_saves_among(written: Collection[str]) -> None:
    """Tell of each of these files that holds a workbook which was saved to memory."""
    paths = [path for path in map(Path, written if _in_memory else ()) if path.is_file()]
    for origin, calculated, notes in list(_in_memory):
        alike = (path for path in paths if path.stat().st_size == len(calculated.content))
        for path in (path for path in alike if path.read_bytes() == calculated.content):
            _tell(Saved(path, origin, calculated, *notes))
    # The last may be written by a later step.
    while len(_in_memory) > 1:
        _in_memory.popleft()


def _tell(saved: Saved) -> None:
    for listener in listeners:
        listener(saved)


def _calculated(content: bytes, origin: Origin | None) -> Calculated:
    if not has_formulas(content):
        return Calculated(content)
    from desktop_agent_sandbox.workbook.calculation.results import calculate

    return calculate(content, origin.content if origin else None)


def path_of(file: Any) -> Path | None:
    """The path of a file that is given by its name, or is open. None for one in memory."""
    name = file if isinstance(file, str | bytes | os.PathLike) else getattr(file, "name", None)
    is_named = isinstance(name, str | bytes | os.PathLike)
    return Path(os.path.abspath(os.fsdecode(name))) if name and is_named else None
