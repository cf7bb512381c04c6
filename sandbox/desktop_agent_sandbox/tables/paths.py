"""The files that a path, a pattern or a list of them means."""

import difflib
import glob
import os
import re
import unicodedata
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from desktop_agent_sandbox.protocol.queries import S3
from desktop_agent_sandbox.tables.errors import listed

PathLike = str | os.PathLike[str]


def is_in_storage(paths: object) -> bool:
    first = next(iter(paths), None) if isinstance(paths, list | tuple) else paths
    return isinstance(first, str) and first.startswith(S3)


def is_one_file(path: object) -> bool:
    """Brackets are common in names, so a file of that very name comes before a pattern."""
    if not isinstance(path, str | os.PathLike):
        return False
    return not glob.has_magic(str(path)) or any(form.exists() for form in _forms(Path(path)))


def matching_files(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    """A pattern's files come in the order of their names, and a list keeps its own."""
    each = [paths] if isinstance(paths, str | os.PathLike) else paths
    if not isinstance(each, Iterable) or hasattr(each, "read") or hasattr(each, "columns"):
        raise TypeError(f"read_table takes a path, a pattern or a list, not {type(each).__name__}.")
    given = list(each)
    # A folder's listing includes the lock file that Office keeps beside an open workbook.
    wanted = [path for path in given if not os.path.basename(path).startswith("~$")] or given
    if not wanted:
        raise FileNotFoundError("read_table was given an empty list of files.")
    return list(dict.fromkeys(file for path in wanted for file in _matches(path)))


def _matches(pattern: PathLike) -> list[Path]:
    if is_one_file(pattern):
        return [existing_file(pattern)]
    found = {
        Path(name)
        for form in _forms(Path(pattern))
        for name in glob.glob(_in_any_case(form), recursive=True)
    }
    if files := [file for file in found if file.is_file() and not file.name.startswith("~$")]:
        return sorted(files, key=_in_counting_order)
    raise FileNotFoundError(f'No file matches "{pattern}". {_nearest_files(Path(pattern))}')


def _in_any_case(pattern: Path) -> str:
    """To a person, "Sales April.CSV" is one of "sales *.csv"."""

    def either(match: re.Match[str]) -> str:
        return match[0] if len(match[0]) > 1 else f"[{match[0].lower()}{match[0].upper()}]"

    return str(pattern.parent / re.sub(r"\[.+?\]|[^\W\d_ß]", either, pattern.name))


def _in_counting_order(file: Path) -> tuple[str, str]:
    """Week 2 comes before week 10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), str(file).casefold()), str(file)


def _forms(file: Path) -> list[Path]:
    """macOS stores an accent apart from its letter, and nobody types it so."""
    forms = (Path(unicodedata.normalize(form, str(file))) for form in ("NFC", "NFD"))
    return list(dict.fromkeys([file, *forms]))


def existing_file(path: PathLike) -> Path:
    file = Path(path)
    if file.is_file():
        return file
    if file.is_dir():
        names = sorted(name for name in os.listdir(file) if not name.startswith("."))
        raise IsADirectoryError(
            f'"{file}" is a folder. Read one file of it, or several with a pattern such as '
            f'"{file / "*.csv"}". It has {listed(names, 8, 200) or "no files"}.'
        )
    if same := next(filter(Path.is_file, _forms(file)), None):
        return same
    raise FileNotFoundError(f'There is no file "{file}". {_nearest_files(file)}')


def _nearest_files(missing: Path) -> str:
    folder = missing.parent if missing.parent.is_dir() and not missing.is_absolute() else Path()
    found = (Path(top, name) for top, _, names in os.walk(folder) for name in sorted(names))
    files = [file for file in islice(found, 5000) if not file.name.startswith((".", "~$"))]
    by_name = {file.name.casefold(): str(file) for file in reversed(files)}
    if close := difflib.get_close_matches(missing.name.casefold(), by_name):
        return f"Did you mean {listed([by_name[name] for name in close], 3, 200)}?"
    return f"The folder has {listed([str(file) for file in files], 8, 200) or 'no files'}."
