"""Keeping Excel tables in step with their cells, and saving them."""

import re
from copy import copy
from itertools import count
from typing import Any

from lxml import etree
from openpyxl.utils.escape import unescape
from openpyxl.worksheet.table import TableColumn

from desktop_agent_sandbox.workbook.editing.edits import EditError
from desktop_agent_sandbox.workbook.editing.following import follow
from desktop_agent_sandbox.workbook.editing.merging import differs, merge
from desktop_agent_sandbox.workbook.editing.references import (
    Area,
    Headings,
    area_of,
    copied,
)
from desktop_agent_sandbox.workbook.editing.spelling import spelled
from desktop_agent_sandbox.workbook.package import LINK_ID, Package, add, child, rendered


def data_rows(table: Any) -> range:
    (top, _), (bottom, _) = area_of(table.ref)
    return range(top + (table.headerRowCount != 0), bottom + 1 - (table.totalsRowCount or 0))


def fill(sheet: Any, table: Any, row: int, like: int) -> None:
    """Give a table's new row the formats of the row `like`, and the calculated columns."""
    (_, left), (_, right) = area_of(table.ref)
    rows, columns = data_rows(table), dict(enumerate(table.tableColumns, left))
    for column in range(left, right + 1):
        cell, model = sheet.cell(row, column), sheet.cell(like, column)
        # A date gets a format of openpyxl's choosing as it is written.
        if not cell.has_style or (cell.data_type == "d" and model.data_type == "d"):
            cell._style = copy(model._style)
        if cell._value is not None:
            continue
        declared = getattr(columns.get(column), "calculatedColumnFormula", None)
        beside = like - 1 if like < row else like + 1
        formula = _formula(sheet, like, column, row)
        if not formula or (beside in rows and _formula(sheet, beside, column, row) != formula):
            text = declared.attr_text if declared else ""
            formula = text and "=" + copied(text, (rows[0], column), (row, column))
        if formula:
            cell._value, cell.data_type = formula, "f"


def _formula(sheet: Any, source: int, column: int, row: int) -> str:
    cell = sheet._cells.get((source, column))
    is_plain = cell is not None and cell.data_type == "f" and isinstance(cell._value, str)
    return copied(cell._value, (source, column), (row, column)) if is_plain else ""


def fit(sheet: Any, table: Any, renames: bool = True) -> None:
    """Make a table's columns and filter match its range and headings, as Excel demands.

    With `renames`, a new heading in an old column's place is that column's new name.
    """
    (top, left), (_, right) = area_of(table.ref)
    if not table.tableColumns:
        table._initialise_columns()
    old = list(table.tableColumns)
    if table.headerRowCount != 0:
        names = _headings([sheet.cell(top, column) for column in range(left, right + 1)])
    else:
        names = [unescape(each.name) for each in old[: right + 1 - left]]
        names += [f"Column{n + 1}" for n in range(len(names), right + 1 - left)]
    by_name = {unescape(each.name): each for each in old}
    ids, columns, renamed = count(max(each.id for each in old) + 1), [], {}
    for position, name in enumerate(names):
        column = by_name.pop(name, None)
        former = unescape(old[position].name) if position < len(old) else None
        if column is None and renames and former in by_name and former not in names:
            column, renamed[former] = by_name.pop(former), name
        column = column or TableColumn(id=next(ids), name=name)
        if unescape(column.name) != name or "\n" in column.name:
            column.name = name.replace("\n", "_x000a_")
        columns.append(column)
    if table.tableType == "queryTable" and [each.id for each in columns] != [c.id for c in old]:
        raise EditError(
            f"The table {table.displayName} is filled by a query, so it cannot gain or lose "
            "columns. Put the column beside the table, with a gap. Nothing was saved."
        )
    table.tableColumns = columns
    if table.autoFilter is not None:
        table.autoFilter.ref = str(Area((top, left), (data_rows(table).stop - 1, right)))
    if changed := {**renamed, **dict.fromkeys(by_name, "")}:
        follow(sheet.parent, Headings(sheet.title, table.displayName, tuple(changed.items())))


def _headings(cells: list[Any]) -> list[str]:
    """Headings must be text, and no two alike."""
    names: list[str] = []
    for position, cell in enumerate(cells, 1):
        text = f"Column{position}" if cell._value in (None, "") else str(cell._value)
        name = base = unescape(re.sub(" 00:00:00$", "", text) if cell.data_type == "d" else text)
        numbers = count(2)
        while name.casefold() in map(str.casefold, names):
            name = f"{base}{next(numbers)}"
        if name != unescape(text) or cell.data_type != "s" or not cell._value:
            cell._value, cell.data_type = name, "s"
        names.append(name)
    return names


def save_tables(package: Package, part: str, sheet: Any, stored: Any) -> None:
    # A loaded table is known by its key, which stays when the table is renamed.
    now, before = dict(dict.items(sheet.tables)), dict(dict.items(stored.tables))
    for link in (each for each in package.links(part) if each.kind == "table"):
        name = package.xml(link.target).get("name") or package.xml(link.target).get("displayName")
        if name not in now:
            listed = child(package.xml(part), "tableParts")
            listed[:] = [each for each in listed if each.get(LINK_ID) != link.id]
            package.unlink(part, link.id)
        elif differs(old := _xml(before[name]), new := _xml(now.pop(name))):
            new.set("id", old.get("id"))
            merge(old, new, package.xml(link.target))
    for table in now.values():
        others = (
            each for one in package.sheets().values() for each in package.linked(one, "table")
        )
        table.id = max((int(package.xml(each).get("id")) for each in others), default=0) + 1
        content = etree.tostring(_xml(table))
        created = package.create("xl/tables/table{}.xml", content, "spreadsheetml.table")
        listed = child(package.xml(part), "tableParts")
        add(listed, "tablePart").set(LINK_ID, package.link(part, "table", created))
    if now or before.keys() != sheet.tables.keys():
        listed = child(package.xml(part), "tableParts")
        listed.set("count", str(len(listed)))
        if not len(listed):
            listed.getparent().remove(listed)


def _xml(table: Any) -> Any:
    tree = rendered(table.to_tree())
    for formula in tree.iter("{*}calculatedColumnFormula"):
        formula.text = spelled(formula.text or "", table.displayName)
    return tree
