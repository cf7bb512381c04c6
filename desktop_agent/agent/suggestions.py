"""Three tasks that suit a folder. They are made of file and column names, and quote no value."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import combinations, islice
from pathlib import PurePosixPath

from msgspec import Struct

from desktop_agent.history.receipt_text import is_data_file
from desktop_agent_sandbox.protocol.tables import Column, FileInfo

SUGGESTED = 3
LONGEST_NAME = 40
# Two tables are of one kind if they share this much of their columns.
ALIKE = 0.7
KINDS_PAIRED = 12

NAMELESS = re.compile(r"column_\d+|Unnamed: \d+")
KEY = re.compile(
    r"(?i:(?:^|[\W_])(?:id|no|nr|number|code|key|ref|reference|invoice|sku|e?mail)\W*$)|[a-z]I[Dd]$"
)
NO_AMOUNT = re.compile(r"(?i)(?:^|[\W_])(?:year|month|week|day|zip|postcode|phone|lat|lon)\b")
AMOUNT = re.compile(r"(?i)revenue|sales|amount|total|salary|gross|cost|spend|profit|umsatz|betrag")
GROUP = re.compile(
    r"(?i)region|category|department|team|country|city|shop|store|product|type|status|group|class"
)
PICTURES = {".jpg", ".jpeg", ".png", ".tif", ".tiff"}
DOCUMENTS = {".docx", ".pptx", ".pdf", ".txt", ".md"}

FOR_NO_FILES = (
    "Make a workbook for a monthly budget, with totals and a chart",
    "Make a repayment schedule for a loan of 20,000 over 5 years at 6%",
    "Make a timesheet for this month, with a row for each working day",
)
FOR_ANY_TABLES = (
    "Describe the tables in this folder, and what looks wrong in them",
    "Find duplicate rows, and list them in a new workbook",
    "Write a one-page Word report on this data, with charts",
)
FOR_ANY_FILES = (
    "List the files in a workbook, with their kinds and sizes",
    "Find the files that are exact copies of each other",
    "Give the files tidy names that follow one pattern",
)


class _Table(Struct, frozen=True):
    path: str
    # By their names in small letters.
    columns: dict[str, Column]

    @property
    def amount(self) -> str:
        numbers = self._named("number") + self._named("integer")
        return _likeliest([name for name in numbers if not NO_AMOUNT.search(name)], AMOUNT)

    @property
    def group(self) -> str:
        return _likeliest(self._named("text"), GROUP)

    @property
    def dated(self) -> bool:
        return bool(self._named("date"))

    def is_like(self, other: "_Table") -> bool:
        mine, theirs = self.columns.keys(), other.columns.keys()
        return len(mine & theirs) >= ALIKE * len(mine | theirs)

    def key_to(self, other: "_Table") -> str:
        shared = [column for name, column in self.columns.items() if name in other.columns]
        keys = [column for column in shared if KEY.search(column.name)]
        keys += [column for column in shared if column.type == "text"]
        return keys[0].name if keys else ""

    def _named(self, kind: str) -> list[str]:
        return [c.name for c in self.columns.values() if c.type == kind and not KEY.search(c.name)]


def suggest(paths: Collection[str], profiles: Iterable[FileInfo]) -> list[str]:
    """`profiles` may cover only some of `paths`, or none."""
    # The person may yet turn to structure mode, with the suggestion already in the request.
    tables = [table for info in profiles if (table := _main_table(info.with_sure_names()))]
    ideas = [*_from_columns(_by_kind(tables)), *_from_file_names(paths)]
    return list(islice(dict.fromkeys(ideas), SUGGESTED))


def _main_table(info: FileInfo) -> _Table | None:
    filled = [table for table in info.tables if table.rows != 0]
    widest = max((table.columns for table in filled), key=len, default=())
    columns = {
        column.name.casefold(): column
        for column in widest
        if column.name.isprintable() and 0 < len(column.name) <= LONGEST_NAME
        if not NAMELESS.fullmatch(column.name)
    }
    return _Table(info.path, columns) if columns and info.path.isprintable() else None


def _by_kind(tables: list[_Table]) -> list[list[_Table]]:
    """The kind with the most files comes first, and then the one that has the most to chart."""
    kinds: list[list[_Table]] = []
    for table in tables:
        if kind := next((kind for kind in kinds if kind[0].is_like(table)), None):
            kind.append(table)
        else:
            kinds.append([table])
    return sorted(kinds, key=lambda kind: (-len(kind), not kind[0].amount, not kind[0].dated))


def _from_columns(kinds: list[list[_Table]]) -> Iterator[str]:
    if not kinds:
        return
    table, *others = kinds[0]
    source = f"“{table.path}”"
    if len(others) > 1:
        # Not "all the files", since an earlier merge of them has the same columns.
        source = f"the files like “{_typical([each.path for each in kinds[0]])}”"
        yield f"Merge {source} into one workbook"
    elif others:
        yield f"Compare {source} with “{others[0].path}”, and list the rows that differ"
    else:
        yield from islice(_pairings([kind[0] for kind in kinds[:KINDS_PAIRED]]), 1)
    if table.group:
        yield f"Chart {table.amount or 'the number of rows'} by {table.group} in {source}"
    if table.dated:
        yield f"Show how {table.amount or 'the number of rows'} changes by month in {source}"
    elif table.amount:
        yield f"Show how {table.amount} is spread in {source}, and list the outliers"
    yield f"Check {source} for duplicates, blanks and values that look wrong"


def _typical(paths: list[str]) -> str:
    shapes = [re.sub(r"\d+", "#", PurePosixPath(path).stem) for path in paths]
    return paths[shapes.index(Counter(shapes).most_common(1)[0][0])]


def _pairings(tables: list[_Table]) -> Iterator[str]:
    for one, other in combinations(tables, 2):
        key = one.key_to(other)
        if one.amount and other.amount and one.dated and other.dated and (key or len(tables) == 2):
            by = f" by {key}" if KEY.search(key) else ""
            yield f"Reconcile “{one.path}” with “{other.path}”{by}, and list what does not match"
        elif key:
            yield f"Join “{one.path}” to “{other.path}” by {key}, and list the rows with no match"


def _from_file_names(paths: Collection[str]) -> Iterator[str]:
    suffixes = {PurePosixPath(path).suffix.lower() for path in paths}
    if any(map(is_data_file, paths)):
        yield from FOR_ANY_TABLES
    if ".pdf" in suffixes:
        yield "Copy the tables in the PDF files into one workbook"
    if suffixes & DOCUMENTS:
        yield "Summarise each document in a few sentences"
    if suffixes & PICTURES:
        yield "Sort the pictures into folders by the month in which they were taken"
    yield from FOR_ANY_FILES if paths else FOR_NO_FILES


def _likeliest(names: list[str], usual: re.Pattern[str]) -> str:
    return next(filter(usual.search, names), names[0] if names else "")
