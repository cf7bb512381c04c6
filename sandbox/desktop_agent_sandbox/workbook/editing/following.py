"""Making openpyxl's objects follow a change, so that the code sees its effect at once.

`rewriting` makes the file follow the same change when it is saved.
"""

from collections.abc import Callable, Iterator
from copy import copy
from functools import cache, partial
from typing import Any

from openpyxl.cell import MergedCell
from openpyxl.chart.data_source import MultiLevelStrRef, NumRef, StrRef
from openpyxl.descriptors.serialisable import Serialisable
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.worksheet.merge import MergedCellRange

from desktop_agent_sandbox.workbook.editing.edits import ARRAYS, Held, drawn_on, edits_of
from desktop_agent_sandbox.workbook.editing.references import (
    COLUMNS,
    LIMITS,
    ROWS,
    Area,
    Change,
    Move,
    Rename,
    Shift,
    address,
    area_of,
)
from desktop_agent_sandbox.workbook.editing.widths import copy_column


def follow(book: Any, change: Change) -> None:
    edits_of(book).changes.append(change)
    for sheet in book.worksheets:
        if change.is_on(sheet.title) and isinstance(change, Shift | Move):
            _move_cells(sheet, change)
            _move_ranges(sheet, change)
            _move_pictures(sheet, change)
        if change.is_on(sheet.title) and isinstance(change, Shift):
            _move_layout(sheet, change)
        _rewrite_cells(sheet, change)
        _rewrite_rules(sheet, change)
    caches = {id(pivot.cache): pivot.cache for sheet in book.worksheets for pivot in sheet._pivots}
    for source in (each.cacheSource.worksheetSource for each in caches.values()):
        if source and change.is_on(source.sheet or ""):
            source.ref = change.cells(source.ref or "") or source.ref
            source.sheet = change.title if isinstance(change, Rename) else source.sheet
    for holder in (book, *book.worksheets):
        for name in holder.defined_names.values():
            name.value = name.value and change.formula(name.value, "", named=True)
    for sheet in book._sheets:
        for source in _inside(sheet._charts, set()):
            if isinstance(source, NumRef | StrRef | MultiLevelStrRef) and source.f:
                source.f = change.formula(str(source.f), "")


def _move_cells(sheet: Any, change: Change) -> None:
    edits = edits_of(sheet.parent)
    for place, cell in change.move(sheet._cells).items():
        cell.row, cell.column = place
        if link := cell.hyperlink:
            link.ref = address(place)
    sheet._current_row = max(sheet._cells, default=(0, 0))[ROWS]
    change.move(edits.held(sheet))
    if edits.results_only:
        written = sheet.parent._paper_ledger.value_overwrites
        written[sheet] = set(filter(None, map(change.place, written.get(sheet, ()))))


def _rewrite_cells(sheet: Any, change: Change) -> None:
    formula = cache(partial(change.formula, home=sheet.title))

    def rewritten(value: Any) -> Any:
        if not isinstance(value, ARRAYS):
            return formula(value)
        value = copy(value)
        for name, text in vars(value).items():
            if text and name in ("text", "ref", "r1", "r2"):
                setattr(value, name, formula(text))
        return value

    for cell in sheet._cells.values():
        if cell.data_type == "f":
            cell._value = rewritten(cell._value)
        if (link := cell.hyperlink) and link.location and not link.target:
            link.location = formula(link.location)
    held = edits_of(sheet.parent).held(sheet)
    for place, before in held.items():
        if before.kind == "f":
            held[place] = Held(rewritten(before.value), "f", before.style)
    for table in sheet.tables.values():
        for column in table.tableColumns:
            for each in (column.calculatedColumnFormula, column.totalsRowFormula):
                if each and each.attr_text:
                    each.attr_text = formula(each.attr_text)


def _rewrite_rules(sheet: Any, change: Change) -> None:
    def followed(holder: Any) -> tuple[str, Callable[[Any], Any]]:
        cells = str(holder.sqref)
        return (
            change.cells(cells, rule=True) if change.is_on(sheet.title) else cells,
            lambda text: text and change.rule(str(text), sheet.title, cells),
        )

    blocks = list(sheet.conditional_formatting)
    sheet.conditional_formatting._cf_rules.clear()
    for block in blocks:
        block.sqref, formula = followed(block)
        for rule in block.rules:
            rule.formula = [formula(each) for each in rule.formula]
            for scale in filter(None, (rule.colorScale, rule.dataBar, rule.iconSet)):
                for limit in (each for each in scale.cfvo if isinstance(each.val, str)):
                    limit.val = formula(limit.val)
        if block.sqref:
            sheet.conditional_formatting._cf_rules.setdefault(block, []).extend(block.rules)
    checks = sheet.data_validations.dataValidation
    for check in list(checks):
        had_cells = bool(check.sqref)
        check.sqref, formula = followed(check)
        check.formula1, check.formula2 = formula(check.formula1), formula(check.formula2)
        if had_cells and not check.sqref:
            checks[:] = [each for each in checks if each is not check]


def _move_ranges(sheet: Any, change: Change) -> None:
    merged = [change.area(area_of(each.coord)) for each in sheet.merged_cells.ranges]
    areas = [area for area in merged if area and area.first != area.last]
    for first in (area.first for area in merged if area):
        # The merged range has lost the cell that it began with.
        if isinstance(cell := sheet._cells.get(first), MergedCell):
            del sheet._cells[first]
            sheet.cell(*first)._style = cell._style
    sheet.merged_cells.ranges = {MergedCellRange(sheet, str(area)) for area in areas}
    printed = (change.cells(each.coord) for each in sheet._print_area.ranges)
    sheet._print_area.ranges = {CellRange(each) for each in printed if each}
    _move_filter(sheet.auto_filter, change)
    for pivot in sheet._pivots:
        pivot.location.ref = change.cells(pivot.location.ref)
    for table in sheet.tables.values():
        table.ref = change.cells(table.ref)
        _move_filter(table.autoFilter, change)
        _move_sorting(table, change)


def _move_filter(held: Any, change: Change) -> None:
    if held is None or not held.ref:
        return
    (top, left), (bottom, _) = area_of(held.ref)
    held.ref = change.cells(held.ref) or None
    kept = []
    for column in held.filterColumn if held.ref else ():
        span = change.area(Area((top, left + column.colId), (bottom, left + column.colId)))
        if span:
            column.colId = span.first[1] - area_of(held.ref).first[1]
            kept.append(column)
    held.filterColumn = kept
    _move_sorting(held, change)


def _move_sorting(holder: Any, change: Change) -> None:
    if state := holder.sortState:
        parts = [state, *state.sortCondition]
        ranges = [change.cells(each.ref) for each in parts]
        if not all(ranges):
            holder.sortState = None
        for each, cells in zip(parts, ranges, strict=True):
            each.ref = cells or each.ref


def _move_pictures(sheet: Any, change: Change) -> None:
    for drawn in drawn_on(sheet):
        anchor = drawn.anchor
        if isinstance(anchor, str):
            drawn.anchor = address(change.corners(*area_of(anchor), False)[0])
        elif hasattr(anchor, "_from") and getattr(anchor, "editAs", None) != "absolute":
            marks = [anchor._from, getattr(anchor, "to", anchor._from)]
            start, end = ((mark.row + 1, mark.col + 1) for mark in marks)
            corners = change.corners(start, end, getattr(anchor, "editAs", None) != "oneCell")
            for mark, (row, column) in zip(marks, corners, strict=True):
                mark.row, mark.col = row - 1, column - 1


def _move_layout(sheet: Any, shift: Shift) -> None:
    (_move_rows if shift.axis == ROWS else _move_columns)(sheet, shift)
    breaks = (sheet.row_breaks, sheet.col_breaks)[shift.axis]
    for each in breaks.brk:
        each.id = (shift.span(0, each.id) or (0, 0))[1]
    breaks.brk = list({each.id: each for each in breaks.brk if each.id}.values())
    for name in ("_print_rows", "_print_cols"):
        if titles := getattr(sheet, name):
            cells = shift.cells(str(titles))
            setattr(sheet, name, type(titles)(cells) if cells else None)
    if (pane := sheet.sheet_view.pane) and pane.state in ("frozen", "frozenSplit"):
        before = (int(pane.ySplit or 0) + 1, int(pane.xSplit or 0) + 1)
        if shift.at < before[shift.axis]:
            after = shift.corners(before, before, False)[0]
            pane.ySplit, pane.xSplit = (number - 1 or None for number in after)
            pane.topLeftCell = address(after)
            if after == (1, 1):
                sheet.sheet_view.pane = None
                sheet.sheet_view.selection = [type(sheet.sheet_view.selection[0])()]


def _move_rows(sheet: Any, shift: Shift) -> None:
    rows = dict(sheet.row_dimensions)
    sheet.row_dimensions.clear()
    for number, row in rows.items():
        if place := shift.place((number, 1)):
            row.index = place[ROWS]
            sheet.row_dimensions[row.index] = row


def _move_columns(sheet: Any, shift: Shift) -> None:
    columns = list(sheet.column_dimensions.values())
    sheet.column_dimensions.clear()
    for column in columns:
        column.reindex()
        if span := shift.span(column.min, column.max):
            column.min, column.max = span[0], min(span[1], LIMITS[COLUMNS])
            column.index = get_column_letter(column.min)
            sheet.column_dimensions[column.index] = column
    for left in [each for each in sheet.column_dimensions.values() if each.max == shift.at - 1]:
        for number in range(shift.at, shift.at + shift.count) if not left.hidden else ():
            copy_column(sheet, left, number, number)


def _inside(value: Any, seen: set[int]) -> Iterator[Any]:
    """Each of openpyxl's objects within another, once."""
    if isinstance(value, list | tuple):
        for each in value:
            yield from _inside(each, seen)
    elif isinstance(value, Serialisable) and id(value) not in seen:
        seen.add(id(value))
        yield value
        yield from _inside(list(vars(value).values()), seen)
