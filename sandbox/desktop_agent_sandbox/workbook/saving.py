"""The one way by which a step's code saves a workbook, whichever library made it."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple


class Origin(NamedTuple):
    """The file that a workbook was loaded from."""

    # None if it was loaded from memory.
    path: Path | None
    # As it was then, with its stored results.
    content: bytes


class Saved(NamedTuple):
    """A workbook that is now whole on the disk."""

    path: Path
    # None for one that the code made from nothing.
    origin: Origin | None


# Each is called after each save to a file, and may write that file again in place.
listeners: list[Callable[[Saved], None]] = []


def save(content: bytes, target: Any, origin: Origin | None = None) -> None:
    """Write a workbook to a path or an open file."""
    path = path_of(target)
    if hasattr(target, "write"):
        if origin and path:
            # pandas appends through the handle that it read the workbook from.
            target.seek(0)
            target.truncate()
        target.write(content)
        target.flush()
    else:
        Path(os.fsdecode(target)).write_bytes(content)
    for listener in listeners if path else ():
        assert path
        listener(Saved(path, origin))


def path_of(file: Any) -> Path | None:
    """The path of a file that is given by its name, or is open. None for one in memory."""
    name = file if isinstance(file, str | bytes | os.PathLike) else getattr(file, "name", None)
    is_named = isinstance(name, str | bytes | os.PathLike)
    return Path(os.path.abspath(os.fsdecode(name))) if name and is_named else None
