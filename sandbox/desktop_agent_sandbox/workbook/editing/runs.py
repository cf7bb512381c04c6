"""Keeping the formatting within a cell whose text the code altered or moved.

openpyxl gives the code such a cell as plain text, so what the code writes back is plain too.
"""

import re
from copy import deepcopy
from difflib import SequenceMatcher
from itertools import accumulate, groupby
from typing import Any, NamedTuple

from desktop_agent_sandbox.workbook.editing.edits import edits_of
from desktop_agent_sandbox.workbook.editing.references import Place, address
from desktop_agent_sandbox.workbook.package import Package, add, parse

_WORDS = re.compile(r"(?s)\w+|.")
_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
# Text that shares less than this with the old is new, and takes the cell's own format.
_ALIKE = 0.5


class _Rich(NamedTuple):
    text: str
    # For each letter, the element that formats it, if any.
    looks: list[Any]


def keep_runs(
    package: Package, source: Package, part: str, sheet: Any, written: set[Place]
) -> None:
    held = edits_of(sheet.parent).held(sheet)
    texts = {address(p) for p in written if p in held and type(held[p].value) is str}
    old = _rich_cells(source, part, texts) if texts else {}
    by_text = {rich.text: rich for rich in old.values()}
    new = {}
    for cell in (sheet._cells.get(place) for place in written if old):
        if cell and cell.data_type == "s" and type(text := cell._value) is str:
            rich = by_text.get(text) or old.get(cell.coordinate)
            if rich and (looks := _looks(rich, text)):
                new[cell.coordinate] = _Rich(text, looks)
    for cell in package.xml(part).iterfind("{*}sheetData/*/{*}c") if new else ():
        if rich := new.get(cell.get("r")):
            _write(cell, rich)


def _rich_cells(source: Package, part: str, wanted: set[str]) -> dict[str, _Rich]:
    shared = [source[each] for each in source.linked(source.workbook, "sharedStrings")]
    if not any(b"rPr>" in xml for xml in (*shared, source[part])):
        return {}
    strings = [each for xml in shared for each in parse(xml).iterfind("{*}si")]
    found = {}
    for cell in parse(source[part]).iterfind("{*}sheetData/*/{*}c"):
        if cell.get("r") in wanted:
            number = cell.findtext("{*}v") if cell.get("t") == "s" else None
            runs = strings[int(number)].findall("{*}r") if number else cell.findall("{*}is/{*}r")
            texts = [run.findtext("{*}t") or "" for run in runs]
            looks = [r.find("{*}rPr") for r, text in zip(runs, texts, strict=True) for _ in text]
            if looks:
                found[cell.get("r")] = _Rich("".join(texts), looks)
    return found


def _looks(old: _Rich, text: str) -> list[Any]:
    """A word that stayed keeps its looks, and a new one takes those of the place where it is."""
    before, after = _WORDS.findall(old.text), _WORDS.findall(text)
    matcher = SequenceMatcher(None, [*map(str.casefold, before)], [*map(str.casefold, after)])
    if matcher.ratio() < _ALIKE:
        return []
    starts, looks = [0, *accumulate(map(len, before))], []
    for kind, first, last, start, stop in matcher.get_opcodes():
        at, end = starts[first], starts[last]
        letters = range(sum(map(len, after[start:stop])))
        if kind == "equal":
            looks += [old.looks[min(at + n, end - 1)] for n in letters]
        else:
            looks += [old.looks[max(at - (kind == "insert"), 0)] for _ in letters]
    return looks


def _write(cell: Any, rich: _Rich) -> None:
    del cell[:]
    cell.set("t", "inlineStr")
    holder = add(cell, "is")
    for look, letters in groupby(zip(rich.looks, rich.text, strict=True), lambda each: each[0]):
        run = add(holder, "r")
        run.extend([] if look is None else [deepcopy(look)])
        add(run, "t", **{_SPACE: "preserve"}).text = "".join(letter for _, letter in letters)
