"""Making a workbook's file follow the changes, in parts that openpyxl knows and in the rest."""

import re
from collections.abc import Iterator
from html import escape, unescape
from itertools import groupby
from typing import Any

from desktop_agent_sandbox.workbook.editing.references import (
    ROWS,
    Change,
    Move,
    Place,
    Rename,
    Shift,
    Shifts,
    address,
    area_of,
    copied,
)
from desktop_agent_sandbox.workbook.package import Package, add, cells_of, name_of

# Each change, with the name that one sheet had when it was made.
Steps = list[tuple[Change, str]]
SHAPE = re.compile(r"(?s)<(\w+:)shape\b.*?</\1shape>")
_FORMULAS = ("f", "formula", "formula1", "formula2")
_FORMULA_ATTRIBUTES = ("textlink", "fmlaLink", "fmlaRange", "linkedCell", "listFillRange")
_RULES = ("conditionalFormatting", "dataValidation")
# Excel takes one of these without children for damage.
_LISTS = (
    "mergeCells hyperlinks dataValidations conditionalFormattings sparklines sparklineGroups "
    "ignoredErrors protectedRanges ext extLst"
)


def rewrite(package: Package, changes: list[Change], titles: dict[str, str]) -> None:
    """`titles` has each sheet's part, with its name before the changes.

    Tables, widths and page breaks are left, since openpyxl holds all that moves in them.
    """
    anywhere = [(change, "") for change in changes]
    for name in package.xml(package.workbook).iter("{*}definedName"):
        for change in changes:
            name.text = change.formula(name.text or "", "", named=True)
    for cache in package.linked(package.workbook, "pivotCacheDefinition"):
        for source in package.xml(cache).iter("{*}worksheetSource", "{*}rangeSet"):
            if not any(name.endswith("}id") for name in source.attrib):
                _rewrite_source(source, changes)
    for part, title in titles.items():
        steps = list(_steps(changes, title))
        sheet = package.xml(part)
        _rewrite_cells(sheet, steps)
        for element in [each for each in sheet if name_of(each) != "sheetData"]:
            _rewrite(element, steps)
        for each in package.linked(part, "drawing", "comments", "threadedComment", "ctrlProp"):
            _rewrite(package.xml(each), steps)
        for each in package.linked(part, "pivotTable"):
            _rewrite(package.xml(each).find("{*}location"), steps)
        for each in package.linked(part, "vmlDrawing"):
            package[each] = _rewritten_shapes(package[each], steps)
        for chart in charts_of(package, part):
            for element in package.xml(chart).iter("{*}f", "{*}sqref"):
                element.text = _formula(element.text or "", anywhere)
            for name in package.xml(chart).iterfind("{*}pivotSource/{*}name"):
                for change in (each for each in changes if isinstance(each, Rename)):
                    name.text = name.text.replace(f"]{change.sheet}!", f"]{change.title}!")


def charts_of(package: Package, sheet: str) -> Iterator[str]:
    for drawing in package.linked(sheet, "drawing"):
        yield from package.linked(drawing, "chart", "chartEx")


def spell_out(sheet: Any) -> None:
    """Give each row and cell its address, and each cell of a filled range its own formula."""
    shared: dict[str, tuple[str, Place]] = {}
    number = 0
    for line in sheet.iterfind("{*}sheetData/{*}row"):
        line.set("r", str(number := int(line.get("r", number + 1))))
    for row, column, cell in cells_of(sheet):
        cell.set("r", address(place := (row, column)))
        if (formula := cell.find("{*}f")) is not None and formula.get("t") == "shared":
            if formula.text:
                shared[formula.get("si")] = formula.text, place
            elif formula.get("si") in shared:
                formula.text = copied(*shared[formula.get("si")], place)
            for name in ("t", "si", "ref"):
                formula.attrib.pop(name, None)


def _steps(changes: list[Change], title: str) -> Iterator[tuple[Change, str]]:
    for change in changes:
        yield change, title
        if isinstance(change, Rename) and change.is_on(title):
            title = change.title


def _in_runs(steps: Steps) -> Iterator[tuple[Change, str]]:
    def kind(step: tuple[Change, str]) -> object:
        return isinstance(change := step[0], Shift) and (change.sheet, change.axis)

    for _, group in groupby(steps, kind):
        run = list(group)
        shifts = tuple(change for change, _ in run if isinstance(change, Shift))
        yield from [(Shifts(shifts[0].sheet, shifts), run[0][1])] if shifts else run


def _own(steps: Steps) -> list[Change]:
    return [change for change, home in steps if change.is_on(home)]


def _formula(text: str, steps: Steps) -> str:
    for change, home in steps:
        text = change.formula(text, home)
    return text


def _rewrite_source(source: Any, changes: list[Change]) -> None:
    for change in (each for each in changes if each.is_on(source.get("sheet", ""))):
        if isinstance(change, Rename):
            source.set("sheet", change.title)
        if cells := change.cells(source.get("ref", "")):
            source.set("ref", cells)


def _rewrite_cells(sheet: Any, steps: Steps) -> None:
    if (data := sheet.find("{*}sheetData")) is None:
        return
    spell_out(sheet)
    steps = list(_in_runs(steps))
    for formula in data.iter("{*}f"):
        formula.text = formula.text and _formula(formula.text, steps)
        for name in {"ref", "r1", "r2"}.intersection(formula.attrib):
            formula.set(name, _formula(formula.get(name), steps))
    if not (moves := [each for each in _own(steps) if isinstance(each, Shifts | Move)]):
        return
    rows = {int(row.get("r")): row for row in data.iterfind("{*}row")}
    cells = {(row, column): cell for row, column, cell in cells_of(sheet)}
    for move in moves:
        move.move(cells)
        if isinstance(move, Shifts) and move.shifts[0].axis == ROWS:
            rows = {new[ROWS]: row for old, row in rows.items() if (new := move.place((old, 1)))}
    for number in {row for row, _ in cells} - rows.keys():
        rows[number] = add(data, "row")
    for number, row in rows.items():
        del row[:]
        row.set("r", str(number))
        row.attrib.pop("spans", None)
    for place in sorted(cells):
        cells[place].set("r", address(place))
        rows[place[ROWS]].append(cells[place])
    data[:] = [rows[number] for number in sorted(rows)]


def _rewrite(element: Any, steps: Steps, cells: str = "") -> None:
    """Rewrite an element and those within it. `cells` are those of the rule that it is in."""
    tag = name_of(element)
    if tag in ("sheetViews", "customSheetViews") or not isinstance(element.tag, str):
        return
    inner = element.find("{*}sqref")
    holder = next((name for name in ("sqref", "ref") if element.get(name)), None)
    if holder or inner is not None:
        before = after = element.get(holder) if holder else inner.text
        for change in _own(steps):
            after = change.cells(after, rule=tag in _RULES)
        is_one_cell = after and tag == "mergeCell" and len(set(area_of(after))) == 1
        if not after or is_one_cell:
            _remove(element)
            return
        if holder:
            element.set(holder, after)
        else:
            inner.text = after
        cells = before if tag in _RULES else ""
    if tag in _FORMULAS and element.text:
        element.text = _rule(element.text, steps, cells)
    if tag == "cfvo" and element.get("val"):
        element.set("val", _rule(element.get("val"), steps, cells))
    is_inside = tag == "hyperlink" and not any(name.endswith("}id") for name in element.attrib)
    for name in (*_FORMULA_ATTRIBUTES, *["location"] * is_inside):
        if element.get(name):
            element.set(name, _formula(element.get(name), steps))
    if element.find("{*}from/{*}row") is not None and element.get("editAs") != "absolute":
        _move_anchor(element, steps)
    for each in list(element):
        _rewrite(each, steps, cells)


def _rule(text: str, steps: Steps, cells: str) -> str:
    for change, home in steps:
        text = change.rule(text, home, cells)
        cells = change.cells(cells, rule=True) if change.is_on(home) else cells
    return text


def _remove(element: Any) -> None:
    parent = element.getparent()
    parent.remove(element)
    if parent.get("count"):
        parent.set("count", str(len(parent)))
    if name_of(element) == "sparklines" or (name_of(parent) in _LISTS.split() and not len(parent)):
        _remove(parent)


def _move_anchor(anchor: Any, steps: Steps) -> None:
    ends = [end for tag in ("from", "to") if (end := anchor.find(f"{{*}}{tag}")) is not None]
    marks = [(end.find("{*}row"), end.find("{*}col")) for end in (ends[0], ends[-1])]
    start, end = ((int(row.text) + 1, int(column.text) + 1) for row, column in marks)
    resizes = anchor.get("editAs") != "oneCell" and name_of(anchor) != "anchor"
    for change in _own(steps):
        start, end = change.corners(start, end, resizes)
    for (row, column), place in zip(marks, (start, end), strict=True):
        row.text, column.text = (str(number - 1) for number in place)


def note_place(shape: str) -> Place | None:
    """The cell of the comment that a shape is the box of."""
    row, column = (re.search(rf":{tag}>\s*(\d+)", shape) for tag in ("Row", "Column"))
    return (int(row[1]) + 1, int(column[1]) + 1) if row and column else None


def _rewritten_shapes(content: bytes, steps: Steps) -> bytes:
    """The boxes of comments and controls. Excel does not always write them as valid XML."""

    def anchor(match: re.Match[str]) -> str:
        numbers = [int(each) for each in match[2].split(",")]
        start, end = (numbers[2] + 1, numbers[0] + 1), (numbers[6] + 1, numbers[4] + 1)
        for change in _own(steps):
            start, end = change.corners(start, end, False)
        numbers[::2] = (number - 1 for number in (*reversed(start), *reversed(end)))
        return match[1] + ", ".join(map(str, numbers))

    def link(match: re.Match[str]) -> str:
        return match[1] + escape(_formula(unescape(match[2]), steps), quote=False)

    def shape(match: re.Match[str]) -> str:
        text = match[0]
        if place := note_place(text):
            for change in _own(steps):
                if not (place := change.place(place)):
                    return ""
            text = re.sub(r"(?<=:Row>)\s*\d+", str(place[0] - 1), text)
            text = re.sub(r"(?<=:Column>)\s*\d+", str(place[1] - 1), text)
        text = re.sub(r"(:Anchor>)\s*((?:\d+\s*,\s*){7}\d+)", anchor, text)
        return re.sub(r"(<\w+:Fmla(?:Link|Range|Pict)>)([^<]+)", link, text)

    text = content.decode(errors="surrogateescape")
    return SHAPE.sub(shape, text).encode(errors="surrogateescape")
