"""openpyxl's ways to insert, delete, move and copy, made to work as Excel's do."""

import re
from copy import copy, deepcopy
from typing import Any

from openpyxl.worksheet.table import TableColumn

from desktop_agent_sandbox.workbook.editing.edits import ARRAYS, EditError, drawn_on, edits_of
from desktop_agent_sandbox.workbook.editing.following import follow
from desktop_agent_sandbox.workbook.editing.references import (
    COLUMNS,
    LIMITS,
    ROWS,
    Area,
    Growth,
    Headings,
    Move,
    Place,
    Rename,
    Shift,
    address,
    area_of,
    copied,
    references,
)
from desktop_agent_sandbox.workbook.editing.tables import data_rows, fill, fit

_TOTAL = re.compile(r"(?i)\s*(grand |sub-?)?totals?\b")


def insert_rows(sheet: Any, idx: int, amount: int = 1) -> None:
    _shift(sheet, ROWS, idx, amount, 1)


def delete_rows(sheet: Any, idx: int, amount: int = 1) -> None:
    _shift(sheet, ROWS, idx, amount, -1)


def insert_cols(sheet: Any, idx: int, amount: int = 1) -> None:
    _shift(sheet, COLUMNS, idx, amount, 1)


def delete_cols(sheet: Any, idx: int, amount: int = 1) -> None:
    _shift(sheet, COLUMNS, idx, amount, -1)


def _shift(sheet: Any, axis: int, at: int, amount: int, sign: int) -> None:
    if amount <= 0:
        return
    shift = Shift(sheet.title, axis, max(int(at), 1), int(amount) * sign)
    if axis == ROWS and sign < 0:
        shift = _sparing_a_row(sheet, shift)
    _check(sheet, shift)
    for name, table in list(dict.items(sheet.tables)):
        if axis == COLUMNS or not shift.cells(table.ref):
            _shift_table(sheet, name, table, shift)
        elif not shift.place(area_of(table.ref).last):
            table.totalsRowCount = None
    follow(sheet.parent, shift)
    _remark_on_indirect(sheet)
    if shift.count <= 0:
        return
    new = range(shift.at, shift.at + shift.count)
    for table in sheet.tables.values() if axis == ROWS else ():
        if shift.at in (rows := data_rows(table)):
            for row in new:
                fill(sheet, table, row, row - 1 if shift.at > rows[0] else new.stop)
    for place, model in [each for each in sheet._cells.items() if each[0][axis] == shift.at - 1]:
        for number in new if model.has_style and not _is_heading(sheet, place) else ():
            sheet.cell(*shift.along(place, number))._style = copy(model._style)


def _is_heading(sheet: Any, place: Place) -> bool:
    """Whether a cell is likely to be a heading, whose looks would not suit the new cells."""
    cell, under = sheet._cells[place], sheet._cells.get((place[0] + 1, place[1]))
    is_bold_text = cell.data_type == "s" and cell.font.b
    return bool(is_bold_text and (under is None or under._value is None))


def _sparing_a_row(sheet: Any, shift: Shift) -> Shift:
    """A table must keep one row. Where all are deleted, the first is emptied instead."""
    for table in sheet.tables.values():
        rows = data_rows(table)
        if (
            shift.at == rows.start
            and shift.at - shift.count >= rows.stop
            and shift.cells(table.ref)
        ):
            places = [place for place in sheet._cells if place[ROWS] == shift.at]
            styles = {place[COLUMNS]: sheet._cells.pop(place)._style for place in places}
            if loaded := edits_of(sheet.parent).sheets.get(sheet):
                loaded.emptied.setdefault(table.displayName, styles)
            return Shift(shift.sheet, ROWS, shift.at + 1, shift.count + 1)
    return shift


def _check(sheet: Any, shift: Shift) -> None:
    def refuse(what: str, way: str) -> None:
        raise EditError(f"That would {what} on the sheet {sheet.title!r}. {way} Nothing changed.")

    for place, cell in sheet._cells.items():
        if shift.count > 0:
            if place[shift.axis] + shift.count > LIMITS[shift.axis] and cell._value is not None:
                refuse("push cells off the edge", "Insert fewer, or use a new sheet.")
        elif (
            isinstance(array := cell._value, ARRAYS)
            and shift.cells(array.ref)
            and not shift.place(place)
        ):
            refuse(f"cut the array formula in {address(place)}", "Clear that cell first.")
    for pivot in sheet._pivots:
        first, last = (corner[shift.axis] for corner in area_of(pivot.location.ref))
        span = shift.span(first, last)
        if not span or span[1] - span[0] != last - first:
            refuse(f"cut the pivot table at {pivot.location.ref}", "Change its source instead.")
    for table in sheet.tables.values() if shift.axis == ROWS else ():
        corner = area_of(table.ref).first
        if shift.cells(table.ref) and table.headerRowCount != 0 and not shift.place(corner):
            refuse(f"delete the headings of the table {table.displayName}", "Start a row lower.")


def _shift_table(sheet: Any, key: str, table: Any, shift: Shift) -> None:
    if table.tableColumns:
        fit(sheet, table)
    (top, left), (bottom, right) = area_of(table.ref)
    columns = dict(enumerate(table.tableColumns, left))
    gone = [n for n in columns if not shift.area(Area((top, n), (bottom, n)))]
    if names := tuple((columns.pop(n).name, "") for n in gone):
        follow(sheet.parent, Headings(sheet.title, table.displayName, names))
    kept = list(columns.values())
    if kept and shift.count > 0 and left < shift.at <= right:
        ids = range(last := max(each.id for each in kept) + 1, last + shift.count)
        kept[shift.at - left : shift.at - left] = [TableColumn(id=n, name=f"New {n}") for n in ids]
    table.tableColumns = kept
    if not shift.cells(table.ref):
        del sheet.tables[key]


def _remark_on_indirect(sheet: Any) -> None:
    edits = edits_of(sheet.parent)
    if (
        sum(isinstance(each, Shift | Rename) and each.is_on(sheet.title) for each in edits.changes)
        > 1
    ):
        return
    for other in sheet.parent.worksheets:
        for cell in (each for each in other._cells.values() if each.data_type == "f"):
            text = str(getattr(cell._value, "text", cell._value))
            if "INDIRECT(" in text.upper() and (other is sheet or sheet.title in text):
                edits.remarks.append(
                    f"INDIRECT, as in {other.title}!{cell.coordinate}, builds its address from "
                    f"text, which did not follow the change to {sheet.title}. Check it."
                )
                return


def move_range(
    sheet: Any, cell_range: Any, rows: int = 0, cols: int = 0, translate: bool = False
) -> None:
    block = area_of(getattr(cell_range, "coord", cell_range))
    move = Move(sheet.title, block, (rows, cols))
    if not all(Area((1, 1), LIMITS).holds(corner) for corner in move.area(block) or ()):
        raise EditError("That would move cells off the sheet. Nothing changed.")
    cells = (each for each in sheet._cells.items() if translate and block.holds(each[0]))
    formulas = [(cell, place, cell._value) for place, cell in cells if cell.data_type == "f"]
    follow(sheet.parent, move)
    for cell, place, text in formulas:
        if isinstance(text, str):
            cell._value = copied(text, place, (cell.row, cell.column))


def rename(sheet: Any, title: str) -> None:
    """Called just before a sheet takes its new name."""
    if sheet in sheet.parent._sheets and not sheet.parent.write_only and _is_used(sheet):
        follow(sheet.parent, Rename(sheet.title, title))
        _remark_on_indirect(sheet)


def _is_used(sheet: Any) -> bool:
    # Formulas that name a new sheet's first title mean another sheet, which is yet to come.
    return sheet in edits_of(sheet.parent).sheets or bool(getattr(sheet, "_cells", None))


def finish_copy(source: Any, target: Any) -> None:
    """Add to a sheet's copy what openpyxl leaves out."""
    for name in ("conditional_formatting", "data_validations", "views", "auto_filter"):
        setattr(target, name, deepcopy(getattr(source, name)))
    for name in ("_print_area", "_print_rows", "_print_cols", "HeaderFooter", "protection"):
        setattr(target, name, deepcopy(getattr(source, name)))
    target.sheet_view.tabSelected = False
    if source in (edits := edits_of(source.parent)).sheets or drawn_on(source) or source.tables:
        edits.remarks.append(
            f"The copy of the sheet {source.title} has its cells, formats and rules. Any charts, "
            "pictures, shapes, sparklines, tables and pivot tables were not copied."
        )


def grow_tables(sheet: Any) -> None:
    """Take the rows that were written just under each table into it."""
    written = edits_of(sheet.parent).changed(sheet)[0] if sheet.tables else set()
    held = edits_of(sheet.parent).sheets.get(sheet)
    for key, table in list(dict.items(sheet.tables)):
        fit(sheet, table)
        # The range of a table that the code made is just what the code meant.
        if not held or key not in held.tables:
            continue
        (top, left), (bottom, right) = area = area_of(table.ref)
        others = [area_of(each.ref) for each in sheet.tables.values() if each is not table]
        count = 0
        while _is_new_row(sheet, table, bottom + count + 1, written, others):
            count += 1
        if count and table.totalsRowCount:
            _lift_over_totals(sheet, area, count)
            written = edits_of(sheet.parent).changed(sheet)[0]
        elif count:
            follow(sheet.parent, Growth(sheet.title, area, count))
            table.ref = str(Area((top, left), (bottom + count, right)))
        if styles := held.emptied.pop(table.displayName, None):
            first = data_rows(table)[0]
            for cell in (sheet.cell(first, column) for column in range(left, right + 1)):
                if not cell.has_style or cell.data_type == "d":
                    cell._style = styles.get(cell.column) or cell._style
            fill(sheet, table, first, first)
        # These include the rows by which the code itself made the table longer.
        for row in data_rows(table)[1:]:
            places = [(row, column) for column in range(left, right + 1)]
            was_empty = all(
                each not in held.cells or held.cells[each].value is None for each in places
            )
            if was_empty and written.intersection(places):
                fill(sheet, table, row, row - 1)
        fit(sheet, table)


def _is_new_row(sheet: Any, table: Any, row: int, written: set[Place], others: list[Area]) -> bool:
    (_, left), (_, right) = area_of(table.ref)
    places = [(row, column) for column in range(left, right + 1)]
    cells = [
        cell for each in places if (cell := sheet._cells.get(each)) and cell._value is not None
    ]
    if not cells or any(area.holds(each) for area in others for each in places):
        return False
    is_note = len(cells) == 1 and right - left > 1 and cells[0].data_type == "s"
    is_new = all((row, cell.column) in written for cell in cells)
    return is_new and not is_note and not any(map(is_total, cells))


def is_total(cell: Any) -> bool:
    """Whether a cell is a total's label, or sums up the cells above it."""
    if not isinstance(text := cell._value, str):
        return False
    if cell.data_type != "f":
        return bool(_TOTAL.match(text))
    above = (cell.row - 1, cell.column)
    found = [area for _, area in references(text, "")]
    if any(area and area.first != area.last and area.last == above for area in found):
        return True
    return "[" in text and not re.search(r"(?i)@|#This Row", text) and None in found


def _lift_over_totals(sheet: Any, table: Area, count: int) -> None:
    """Rows that were appended under a table's totals go above them."""
    (_, left), (bottom, right) = table
    lifted = {}
    for row in range(bottom + 1, bottom + count + 1):
        for column in range(left, right + 1):
            if cell := sheet._cells.pop((row, column), None):
                lifted[row - 1, column] = cell
    insert_rows(sheet, bottom, count)
    for place, old in lifted.items():
        if (value := old._value) is not None:
            if old.data_type == "f" and isinstance(value, str):
                value = copied(value, (old.row, old.column), place)
            cell = sheet.cell(*place)
            cell._value, cell.data_type = value, old.data_type
