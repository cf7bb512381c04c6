"""Asking the files beside a file what its own cells leave open, such as the order of its dates."""

import os
import re
import time
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import chain, islice, zip_longest
from pathlib import Path
from zipfile import ZipFile

from desktop_agent_sandbox.protocol.tables import DATA_SUFFIXES
from desktop_agent_sandbox.tables.formats.detect import SUFFIXES
from desktop_agent_sandbox.tables.habits import Habits, Sign, agreed, lessons, open_questions
from desktop_agent_sandbox.tables.options import Options
from desktop_agent_sandbox.tables.sheet import Table

Reader = Callable[[Path, Options], Iterator[Table]]

_ASKED = 24
# Of the kinds that are slow to read, such as PDF.
_ASKED_OF_OTHER_KINDS = 4
_ROWS_ASKED = 2_000
# A text file is sampled quickly whatever its size.
_TEXT_SUFFIXES = (*SUFFIXES["CSV"], ".txt")
_MAX_BYTES = 2**21
_SEARCHED_BYTES = 2**17
_ZERO_LED_CELL = re.compile(rb'0(?<=[,;\t|">\n]0)[0-9]{2,}[,;\t|"<\r\n]')


def habits_beside(file: Path, table: Table, options: Options, read: Reader) -> Habits:
    """What the nearest files and sheets with the table's columns agree on, and it does not show."""
    questions = open_questions(table.signs)
    if not questions:
        return {}
    is_unsure = any(question.about != "codes" for question in questions)
    layout = Options(options.header, options.skiprows, options.sep, options.encoding)
    layout = replace(layout, sure_names=options.sure_names, sample=_ROWS_ASKED, ocr=False)
    found: list[Sign] = []
    for path, version in _nearest(file.absolute(), with_itself=table.sheet is not None):
        if time.monotonic() > options.deadline:
            break
        same_kind = path.suffix.lower() == file.suffix.lower()
        if (is_unsure and same_kind) or (path.name != file.name and _may_hold_codes(path, version)):
            for names, signs in _signs(path, version, layout, read):
                found += signs if names == _shape(table) else ()
    return lessons(table.signs, agreed(found))


def _shape(table: Table) -> frozenset[str]:
    return frozenset(map(table.key, [*table.frame.columns, *table.unconverted]))


def _nearest(file: Path, *, with_itself: bool) -> Iterator[tuple[Path, object]]:
    """The files that are nearest by name, each with what changes when it does."""
    suffix = file.suffix.lower()
    is_data = suffix in DATA_SUFFIXES or suffix in _TEXT_SUFFIXES
    count = _ASKED if is_data else _ASKED_OF_OTHER_KINDS
    with suppress(OSError):
        kinds = DATA_SUFFIXES | {suffix} if is_data else frozenset({suffix})
        names = _listing(file.parent, file.parent.stat().st_mtime_ns, kinds)
        at = bisect_left(names, file.name)
        pairs = zip_longest(names[at + 1 : at + count + 1], names[max(at - count, 0) : at][::-1])
        others = islice(filter(None, chain.from_iterable(pairs)), count)
        for path in map(file.with_name, [*[file.name] * with_itself, *others]):
            status = path.stat()
            if status.st_size < _MAX_BYTES or path.suffix.lower() in _TEXT_SUFFIXES:
                yield path, (status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=16)
def _listing(folder: Path, version: object, suffixes: frozenset[str]) -> list[str]:
    with os.scandir(folder) as entries:
        names = [entry.name for entry in entries if entry.is_file()]
    names = [name for name in names if not name.startswith((".", "~$"))]
    return sorted(name for name in names if os.path.splitext(name)[1].lower() in suffixes)


@lru_cache(maxsize=1024)
def _may_hold_codes(path: Path, version: object) -> bool:
    """Nearly every table has whole numbers, so only a file with a cell such as 02134 is asked."""
    with suppress(Exception):
        if path.suffix.lower() == ".xlsx":
            with ZipFile(path) as archive, archive.open("xl/sharedStrings.xml") as texts:
                return bool(_ZERO_LED_CELL.search(texts.read(_SEARCHED_BYTES)))
        if path.suffix.lower() in _TEXT_SUFFIXES:
            with path.open("rb") as file:
                return bool(_ZERO_LED_CELL.search(file.read(_SEARCHED_BYTES)))
    return False


@lru_cache(maxsize=1024)
def _signs(
    path: Path, version: object, options: Options, read: Reader
) -> list[tuple[frozenset[str], set[Sign]]]:
    # A file that cannot be read has nothing to say, and nobody asked for it.
    with suppress(Exception):
        return [(_shape(table), table.signs) for table in islice(read(path, options), _ASKED)]
    return []
