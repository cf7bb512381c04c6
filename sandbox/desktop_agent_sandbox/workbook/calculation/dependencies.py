"""Which cells each formula reads. Where its text does not tell, it is taken to read too many."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache, cached_property
from typing import NamedTuple

from desktop_agent_sandbox.workbook.calculation.book import Book, Formula, Table
from desktop_agent_sandbox.workbook.calculation.patterns import (
    BRACKETS,
    GAP,
    LAST_COLUMN,
    LAST_ROW,
    Corner,
    Line,
    Pattern,
    number,
    pattern_of,
)
from desktop_agent_sandbox.workbook.calculation.values import Place

_TOKEN = re.compile(
    rf""" "[^"]*"
    | (?: (?P<sheets> '(?:[^']|'')+' | (?:\[\d+\])?[\w.]+(?::[\w.]+)? | \[\d+\] ) ! )?
      (?: (?P<area>{GAP}) | (?P<word>[\w.\\?]+)? (?P<columns>{BRACKETS})
        | (?P<name>[\w.\\?]+) (?P<call>\()? )
    | (?P<colon>:)""",
    re.VERBOSE,
)
_COLUMN_NAME = re.compile(r"\[@?((?:'.|[^\[\]'])*)\]")
# These read cells that they do not name: on the sheets that they do name, or on any.
_ROAMING, _ANYWHERE = {"OFFSET", "GETPIVOTDATA", ":"}, {"INDIRECT"}
# These stretch their last argument to the size of their first.
_STRETCHING = {"SUMIF", "AVERAGEIF", "LOOKUP"}
_ROWS, _COLUMNS = ((True, 1), (True, LAST_ROW)), ((True, 1), (True, LAST_COLUMN))
# Among the functions, for a formula that refers to another file.
ANOTHER_FILE = "[]"


class _Area(NamedTuple):
    sheet: str
    rows: tuple[Line, Line] = _ROWS
    columns: tuple[Line, Line] = _COLUMNS


class Inputs(NamedTuple):
    """What a formula uses, through any names too."""

    areas: list[_Area]
    # In capitals, with no prefix.
    functions: set[str]
    # The names and tables, as they are defined.
    definitions: list[object]


class Dependencies:
    def __init__(self, book: Book) -> None:
        self._book = book
        self._sheets = {name.lower(): name for name in book.members}
        self._names = {name for name, _ in book.names}
        self._inputs = cache(self._find_inputs)

    def inputs(self, place: Place) -> Inputs:
        return self._inputs(self._book.formulas[place], place[0])

    def calling(self, *functions: str) -> set[Place]:
        """The formulas that use one of these functions."""
        return {place for name in functions for place in self._callers.get(name, ())}

    def cells_read(self, places: Iterable[Place]) -> int:
        """How many cells these formulas read between them, as a measure of the work."""
        return sum(
            min(bottom - top + 1, self._size[0]) * min(right - left + 1, self._size[1])
            for place in places
            for _, top, bottom, left, right in self._areas(place)
        )

    def dependents(self, cells: Iterable[Place], among: Collection[Place]) -> set[Place]:
        """Those of the formulas that read any of these cells, directly or through each other."""
        found: set[Place] = set()
        waiting, seen = list(cells), set()
        blocks, levels = self._readers if waiting else ({}, set())
        while waiting:
            sheet, row, column = waiting.pop()
            for level in levels:
                for span, areas in blocks.get((sheet, level, row >> level), {}).items():
                    if span[0] <= column <= span[1] and id(areas) not in seen:
                        seen.add(id(areas))
                        readers = [each for each in areas if id(each) not in seen]
                        seen.update(map(id, readers))
                        new = {p for each in readers for p in each if p in among} - found
                        found |= new
                        waiting += (cell for place in new for cell in self._book.cells_of(place))
        return found

    @cached_property
    def _callers(self) -> dict[str, list[Place]]:
        callers = defaultdict(list)
        for place in self._book.formulas:
            for function in self.inputs(place).functions:
                callers[function].append(place)
        return callers

    @cached_property
    def _size(self) -> tuple[int, int]:
        _, rows, columns = zip(*self._book.constants, *self._book.formulas, strict=True)
        return max(rows), max(columns)

    @cached_property
    def _readers(
        self,
    ) -> tuple[dict[tuple[str, int, int], dict[tuple[int, int], list[list[Place]]]], set[int]]:
        """The formulas that read each block of 1, 2, 4, 8... rows, by the columns that they read.

        Any range is a few such blocks, so even a column of running totals is quick to search.
        """
        by_area = defaultdict(list)
        for place in self._book.formulas:
            for area in self._areas(place):
                by_area[area].append(place)
        blocks: dict[tuple[str, int, int], dict[tuple[int, int], list[list[Place]]]] = {}
        for (sheet, top, bottom, left, right), readers in by_area.items():
            while top <= bottom:
                level = min(top & -top, bottom - top + 1).bit_length() - 1
                block = blocks.setdefault((sheet, level, top >> level), {})
                block.setdefault((left, right), []).append(readers)
                top += 1 << level
        return blocks, {level for _, level, _ in blocks}

    def _areas(self, place: Place) -> list[tuple[str, int, int, int, int]]:
        """Each one's sheet, its first and last row, and its first and last column."""
        (_, row, column), inputs, areas = place, self.inputs(place), []
        for sheet, rows, columns in inputs.areas:
            top, bottom = sorted([number(line, row, LAST_ROW) for line in rows])
            left, right = sorted([number(line, column, LAST_COLUMN) for line in columns])
            areas.append((sheet, top, bottom, left, right))
        if areas and inputs.functions & _STRETCHING:
            down, across = max(a[2] - a[1] for a in areas), max(a[4] - a[3] for a in areas)
            return [(s, top, top + down, left, left + across) for s, top, _, left, _ in areas]
        return areas

    def _find_inputs(self, formula: Formula, sheet: str) -> Inputs:
        inputs = Inputs([], set(), [])
        self._gather(formula.pattern, sheet, inputs)
        if formula.kind == "dataTable" or inputs.functions & _ANYWHERE:
            inputs.areas[:] = map(_Area, self._book.members)
        elif inputs.functions & _ROAMING:
            inputs.areas[:] = map(_Area, sorted({area.sheet for area in inputs.areas}))
        return inputs

    def _gather(self, pattern: Pattern, own: str, inputs: Inputs) -> None:
        corners = iter(pattern.areas)
        for token in _TOKEN.finditer(pattern.text):
            sheets = self._named_sheets(token["sheets"]) if token["sheets"] else [own]
            word = (token["name"] or token["word"] or "").lower()
            if "[" in (token["sheets"] or ""):
                inputs.functions.add(ANOTHER_FILE)
            if token["area"]:
                area = next(corners)
                inputs.areas.extend(_area(sheet, area[0], area[-1]) for sheet in sheets)
            elif token["colon"]:
                inputs.functions.add(":")
            elif token["call"] and word not in self._names and not word.startswith("_xlpm."):
                inputs.functions.add(re.sub(r"_xl\w+\.", "", word).upper())
            for name, table in self._book.tables.items():
                if name == word or (token["columns"] and not word and table.sheet == own):
                    inputs.definitions.append(table)
                    inputs.areas.append(_table_area(table, (token["columns"] or "").lower()))
            for sheet in sheets if word else ():
                text = self._book.names.get((word, sheet)) or self._book.names.get((word, None))
                if text and text not in inputs.definitions:
                    inputs.definitions.append(text)
                    # A name's relative references are stored as if it were used in A1.
                    self._gather(pattern_of(text, 1, 1), own, inputs)

    def _named_sheets(self, text: str) -> list[str]:
        """One sheet, all from one to another, or none that this workbook has."""
        ends = text.removeprefix("'").removesuffix("'").replace("''", "'").lower().split(":")
        order = list(self._sheets)
        places = [order.index(end) for end in ends if end in order]
        return [*self._sheets.values()][min(places) : max(places) + 1] if places else []


def _area(sheet: str, first: Corner, last: Corner) -> _Area:
    rows = (first[0], last[0]) if first[0] and last[0] else _ROWS
    return _Area(sheet, rows, (first[1], last[1]) if first[1] and last[1] else _COLUMNS)


def _table_area(table: Table, brackets: str) -> _Area:
    top, left, bottom, right = table.bounds
    names = [re.sub("'(.)", r"\1", name) for name in _COLUMN_NAME.findall(brackets)]
    named = [name for name in names if name in table.columns or not name.startswith("#")]
    if named and set(named) <= set(table.columns):
        columns = [left + table.columns.index(name) for name in named]
        left, right = min(columns), max(columns)
    this_row = "#this row" in names or brackets.startswith("[@")
    rows = ((False, 0), (False, 0)) if this_row else ((True, top), (True, bottom))
    return _Area(table.sheet, rows, ((True, left), (True, right)))
