"""Finding what an edit left behind: references to a deleted sheet, and ranges that stop short."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from desktop_agent_sandbox.protocol.text import some_of
from desktop_agent_sandbox.workbook.editing.edits import edits_of
from desktop_agent_sandbox.workbook.editing.references import Area, Place, area_of, references
from desktop_agent_sandbox.workbook.editing.rewriting import charts_of
from desktop_agent_sandbox.workbook.editing.sheets import is_total
from desktop_agent_sandbox.workbook.package import Package, name_of, parse

_NAMED = 8


class Use(NamedTuple):
    """One reference, and what holds it."""

    holder: str
    # The holder's sheet and cell, as far as it has them.
    home: str
    place: Place | None
    # A sheet, or a table.
    target: str
    area: Area | None


def uses(package: Package) -> Iterator[Use]:
    for holder, home, place, text in _formulas(package):
        yield from (Use(holder, home, place, *each) for each in references(text or "", home))


def _formulas(package: Package) -> Iterator[tuple[str, str, Place | None, str]]:
    for name in parse(package[package.workbook]).iter("{*}definedName"):
        if name.get("name") != "_xlnm.Print_Titles" and not name.get("hidden"):
            yield f"the name {name.get('name').removeprefix('_xlnm.')}", "", None, name.text
    for cache in package.linked(package.workbook, "pivotCacheDefinition"):
        for source in parse(package[cache]).iterfind(".//{*}worksheetSource[@sheet][@ref]"):
            sheet = source.get("sheet").replace("'", "''")
            yield "a pivot table's source", "", None, f"'{sheet}'!{source.get('ref')}"
    for title, part in package.sheets().items():
        for each in parse(package[part]).iter("{*}f", "{*}formula", "{*}formula1"):
            parent = each.getparent()
            if name_of(parent) == "c":
                cell = parent.get("r")
                yield f"{title}!{cell}", title, area_of(cell).first, each.text
            else:
                kind = "sparkline" if name_of(parent) == "sparkline" else "rule"
                yield f"a {kind} on {title}", title, None, each.text
        for chart in charts_of(package, part):
            for each in parse(package[chart]).iter("{*}f"):
                yield f"a chart on {title}", "", None, each.text


def stranded(book: Any, package: Package) -> list[Use]:
    """The references to sheets and tables that the code deleted."""
    loaded = edits_of(book).sheets
    was = [sheet.title for sheet in loaded]
    was += [f"{name}[]" for held in loaded.values() for name in held.tables]
    tables = (
        f"{each.displayName}[]" for sheet in book.worksheets for each in sheet.tables.values()
    )
    gone = set(map(str.casefold, was)) - set(map(str.casefold, (*book.sheetnames, *tables)))
    return [use for use in uses(package) if use.target.casefold() in gone] if gone else []


def listed(holders: list[str]) -> str:
    return some_of(list(dict.fromkeys(holders)), _NAMED)


def stopping_short(package: Package, written: dict[Any, set[Place]]) -> Iterator[str]:
    """A remark on each range that ends just before cells that the code filled."""
    added = {sheet.title.casefold(): _added(sheet, places) for sheet, places in written.items()}
    rewritten = {sheet.title: places for sheet, places in written.items()}
    short: dict[str, list[str]] = {}
    for use in uses(package) if any(added.values()) else ():
        if not use.area or use.place in rewritten.get(use.home, ()):
            continue
        (top, left), (bottom, right) = use.area
        if use.place and use.home == use.target and _is_running(use.place, use.area):
            continue
        new = added.get(use.target.casefold(), {})
        is_above = top < bottom and any(left <= each <= right for each in new.get(bottom + 1, ()))
        # A row's sum has missed a new column, or a chart has no series for it.
        is_line = (top == bottom and left < right) or use.holder.startswith("a chart")
        if is_above or (is_line and right + 1 in new.get(top, ())):
            short.setdefault(use.target, []).append(f"{use.holder} ({use.area})")
    for sheet, holders in short.items():
        yield (
            f"These did not grow, and stop just short of the cells added to {sheet}: "
            f"{listed(holders)}. Extend those that should include them, and save again."
        )


def _is_running(place: Place, area: Area) -> bool:
    """Whether a range ends beside its formula, as that of a running total does."""
    (top, _), (bottom, right) = area
    return place[0] == bottom if top < bottom else place[0] != top and place[1] == right


def _added(sheet: Any, written: set[Place]) -> dict[int, list[int]]:
    """By row, the columns of cells that were empty and now carry on from a filled one."""
    held, found = edits_of(sheet.parent).held(sheet), dict[int, list[int]]()

    def was_filled(row: int, column: int) -> bool:
        return (row, column) in held and held[row, column].value is not None

    cells = [cell for place in written if (cell := sheet._cells.get(place))] if held else []
    totals = {cell.row for cell in cells if is_total(cell)}
    for cell in cells:
        row, column = cell.row, cell.column
        is_new = cell._value is not None and not was_filled(row, column) and row not in totals
        is_row_total = cell.data_type == "f" and any(
            area and area.first != area.last and area.last == (row, column - 1)
            for _, area in references(str(cell._value), "")
        )
        follows = was_filled(row - 1, column) or (was_filled(row, column - 1) and not is_row_total)
        if is_new and follows:
            found.setdefault(row, []).append(column)
    return found
