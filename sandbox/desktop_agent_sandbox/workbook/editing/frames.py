"""Putting a DataFrame in place of a sheet's data, while the sheet itself stays."""

import io
import math
import warnings
from collections.abc import Callable
from contextlib import closing
from typing import Any

from openpyxl.reader.excel import load_workbook

from desktop_agent_sandbox.workbook.editing.edits import edits_of
from desktop_agent_sandbox.workbook.editing.following import follow
from desktop_agent_sandbox.workbook.editing.references import Area, Growth, Place, area_of
from desktop_agent_sandbox.workbook.editing.tables import fit


def replace(
    sheet: Any, values: dict[Place, Any], write: Callable[[], None], was_read: bool
) -> None:
    """`write` puts `values` into the sheet. `was_read` says that they may have come from it."""
    for merged in list(sheet.merged_cells.ranges):
        sheet.unmerge_cells(merged.coord)
    top = min((row for row, _ in values), default=1)
    before = {place: (cell._value, cell.data_type) for place, cell in sheet._cells.items()}
    # Under another heading, a column's formats would show its values as what they are not.
    same = {c for (r, c), new in values.items() if r == top and before.get((r, c), (0,))[0] == new}
    for place, cell in list(sheet._cells.items()):
        if place[1] in same:
            cell._value, cell.data_type = None, "n"
        else:
            del sheet._cells[place]
    write()
    results = _results(sheet) if was_read else {}
    for place, cell in sheet._cells.items():
        value, kind = before.get(place, (None, "n"))
        if cell._value == "":
            cell._value, cell.data_type = None, "n"
        if kind == "f" and place in values and _is_same(results.get(place, ...), cell._value):
            cell._value, cell.data_type = value, kind
        elif value != cell._value:
            cell._hyperlink = cell._comment = None
    for key, table in list(dict.items(sheet.tables)):
        _resize(sheet, key, table, values)
    if any(column not in same and value is not None for (_, column), (value, _) in before.items()):
        edits_of(sheet.parent).remarks.append(
            f"The sheet {sheet.title} was replaced by data with other headings, or in other cells. "
            "Check the formulas and charts that read it. To edit it, set its cells with openpyxl."
        )


def _results(sheet: Any) -> dict[Place, Any]:
    """What the sheet's formulas came to when the workbook was loaded."""
    edits = edits_of(sheet.parent)
    formulas = {place for place, each in edits.held(sheet).items() if each.kind == "f"}
    if not formulas or not edits.origin or edits.changes:
        return {}
    with warnings.catch_warnings(action="ignore"):
        book = load_workbook(io.BytesIO(edits.origin.content), read_only=True, data_only=True)
    with closing(book):
        (stored := book[edits.sheets[sheet].title]).reset_dimensions()
        return {
            (row, column): value
            for row, cells in enumerate(stored.values, 1)
            for column, value in enumerate(cells, 1)
            if (row, column) in formulas
        }


def _is_same(result: Any, value: Any) -> bool:
    if isinstance(result, int | float) and isinstance(value, int | float):
        return math.isclose(result, value, rel_tol=1e-12)
    return bool((result or None) == (value or None) if "" in (result, value) else result == value)


def _resize(sheet: Any, key: str, table: Any, values: dict[Place, Any]) -> None:
    old = area_of(table.ref)
    if not values or not old.holds(min(values)) or len(sheet.tables) > 1:
        del sheet.tables[key]
        return
    top, left = min(row for row, _ in values), min(column for _, column in values)
    bottom, right = max(top + 1, max(values)[0]), max(column for _, column in values)
    if bottom > old.last[0]:
        follow(sheet.parent, Growth(sheet.title, old, bottom - old.last[0]))
    table.ref, table.totalsRowCount = str(Area((top, left), (bottom, right))), None
    table.sortState = None
    if table.autoFilter is not None:
        table.autoFilter.filterColumn, table.autoFilter.sortState = [], None
    fit(sheet, table, renames=False)
