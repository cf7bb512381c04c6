"""The file that an edited workbook is saved as."""

import io
import re
import warnings
from itertools import count
from typing import Any

from lxml import etree

from desktop_agent_sandbox.workbook.editing import attachments, splicing, tracing
from desktop_agent_sandbox.workbook.editing.drawings import save_drawings
from desktop_agent_sandbox.workbook.editing.edits import ARRAYS, EditError, edits_of
from desktop_agent_sandbox.workbook.editing.references import (
    Place,
    Shift,
    address,
    area_of,
    references,
)
from desktop_agent_sandbox.workbook.editing.rewriting import rewrite, spell_out
from desktop_agent_sandbox.workbook.editing.runs import keep_runs
from desktop_agent_sandbox.workbook.editing.sheets import grow_tables
from desktop_agent_sandbox.workbook.editing.spelling import spell_sheet
from desktop_agent_sandbox.workbook.editing.tables import save_tables
from desktop_agent_sandbox.workbook.editing.widths import keep_usual_widths
from desktop_agent_sandbox.workbook.features import count_features, lost_features
from desktop_agent_sandbox.workbook.package import LINK_ID, Package, add, name_of, parse
from desktop_agent_sandbox.workbook.parts import MAIN
from desktop_agent_sandbox.workbook.saving import Notes, rewritten

_BLANK = f'<worksheet xmlns="{MAIN}"><dimension ref="A1"/><sheetData/></worksheet>'.encode()
_TYPES = {
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml",
    ".xltx": "application/vnd.openxmlformats-officedocument.spreadsheetml.template.main+xml",
    ".xlsm": "application/vnd.ms-excel.sheet.macroEnabled.main+xml",
    ".xltm": "application/vnd.ms-excel.template.macroEnabled.main+xml",
}
# openpyxl has no way to remove these, so a loss of one was never asked for.
_OUT_OF_REACH = re.compile("macros|pivot|slicer|data |external|sparkline|shape|control|embedded")


def edited(book: Any, suffix: str) -> tuple[bytes, Notes]:
    """The file that a workbook came from, with its edits."""
    edits = edits_of(book)
    assert edits.origin
    _drop_stranded_names(book)
    _select_one_sheet(book)
    for sheet in book.worksheets:
        grow_tables(sheet)
        keep_usual_widths(sheet)
    source = _source(book)
    written, styled = splicing.Cells(), splicing.Cells()
    for sheet in book.worksheets:
        written[sheet], styled[sheet] = edits.changed(sheet)
        _clear_spills(sheet, written[sheet])
    for use in tracing.stranded(book, source) if edits.results_only else ():
        if use.place:
            written[book[use.home]].add(use.place)
    with warnings.catch_warnings(action="ignore"):
        stored = splicing.without_cells(source)
    package = splicing.splice(book, source, stored, written, styled)
    for sheet, part in zip(book._sheets, package.sheets().values(), strict=True):
        twin, loaded = stored[sheet.title], edits.sheets.get(sheet)
        save_drawings(package, part, sheet, twin, loaded.drawn if loaded else [])
        if sheet in written:
            save_tables(package, part, sheet, twin)
            attachments.save_pivots(package, part, sheet, twin)
            attachments.save_comments(package, part, sheet, twin)
            attachments.save_hyperlinks(package, part, sheet, twin)
            keep_runs(package, source, part, sheet, written[sheet])
            if package[part] != source[part]:
                spell_sheet(package, part, written[sheet])
    attachments.save_names(package, book, stored)
    _check(book, source, package)
    remarks = [*edits.remarks, *tracing.stopping_short(package, written)]
    remarks += _set_type(package, suffix)
    if (frames := rewritten.get(edits.origin.path)) and set(book.sheetnames) - frames:
        remarks.append("Sheets that were not written stay. To remove one, use del book[name].")
    if edits.results_only:
        remarks.append(
            "It was loaded with data_only=True, and the cells that were not written keep their "
            "formulas. For a copy with values only, set cell.value = cell.value for each cell."
        )
    return package.content(), Notes(tuple(dict.fromkeys(remarks)), _deleted_along(book, source))


def _deleted_along(book: Any, source: Package) -> tuple[str, ...]:
    edits = edits_of(book)
    deletes = any(isinstance(each, Shift) and each.count < 0 for each in edits.changes)
    if not deletes or any(sheet not in book._sheets for sheet in edits.sheets):
        return ()
    contents = book._paper_source, source.content(compressed=False)
    return tuple(lost_features(*(count_features(io.BytesIO(each)) for each in contents)))


def _source(book: Any) -> Package:
    """The original file with the workbook's sheets, after it has followed the changes."""
    edits = edits_of(book)
    package = Package(book._paper_source)
    parts = package.sheets()
    for part in (package.workbook, *package.linked(package.workbook, "styles"), *parts.values()):
        _drop_prefix(package, part)
    kept = {parts[each.title]: each.title for s, each in edits.sheets.items() if s in book._sheets}
    for part in kept:
        if edits.results_only or re.search(rb"<(?:row|c)(?![^>]* r=)[ >]", package[part]):
            spell_out(package.xml(part))
    is_rearranged = book._sheets != list(edits.sheets)
    if is_rearranged or edits.changes:
        _arrange(book, package)
        for link in package.links(package.workbook):
            if link.kind == "calcChain":
                package.unlink(package.workbook, link.id)
    if edits.changes:
        rewrite(package, edits.changes, kept)
    return package


def _drop_prefix(package: Package, part: str) -> None:
    """paper-xlsx splices only into XML whose tags have no prefix."""
    if re.search(rb"<\w+:(worksheet|workbook|styleSheet)\b", package[part][:500]):
        old = parse(package[part])
        others = {prefix: name for prefix, name in old.nsmap.items() if prefix and name != MAIN}
        new = etree.Element(old.tag, old.attrib, nsmap={None: MAIN, **others})
        new.extend(old)
        package[part] = etree.tostring(new, encoding="UTF-8")


def _arrange(book: Any, package: Package) -> None:
    """Add, remove, name and order the file's sheets as the workbook has them."""
    loaded, parts = edits_of(book).sheets, package.sheets()
    root = package.xml(package.workbook)
    tabs = root.find("{*}sheets")
    before, after = {tab.get("name"): tab for tab in tabs}, []
    ids = count(max(int(tab.get("sheetId")) for tab in tabs) + 1)
    for sheet in book._sheets:
        if sheet in loaded:
            tab = before[loaded[sheet].title]
        elif sheet in book.chartsheets:
            raise EditError("A chart sheet cannot be added. Put the chart on a new worksheet.")
        else:
            part = package.create("xl/worksheets/sheet{}.xml", _BLANK, "spreadsheetml.worksheet")
            tab = add(tabs, "sheet", name="", sheetId=next(ids))
            tab.set(LINK_ID, package.link(package.workbook, "worksheet", part))
        tab.set("name", sheet.title)
        after.append(tab)
    has_slicers = package.linked(package.workbook, "slicerCache", "timelineCache")
    for title, tab in before.items():
        if tab not in after:
            if has_slicers and package.linked(parts[title], "slicer", "timeline", "pivotTable"):
                raise EditError(
                    f"The sheet {title!r} cannot be deleted, because slicers depend on it. Hide it "
                    "with sheet_state = 'hidden', or leave it to the person. Nothing was saved."
                )
            package.unlink(package.workbook, tab.get(LINK_ID))
    tabs[:] = after
    for name in root.findall("{*}definedNames/*[@localSheetId]"):
        if (tab := list(before.values())[int(name.get("localSheetId"))]) in after:
            name.set("localSheetId", str(after.index(tab)))
        else:
            name.getparent().remove(name)
    root[:] = [each for each in root if name_of(each) != "definedNames" or len(each)]


def _drop_stranded_names(book: Any) -> None:
    gone = {sheet.title for sheet in edits_of(book).sheets} - set(book.sheetnames)
    for name in book.defined_names.values() if gone else ():
        if any(sheet in gone for sheet, _ in references(name.value or "", "")):
            name.value = "#REF!"


def _select_one_sheet(book: Any) -> None:
    """With two tabs selected, what the person types goes into both sheets."""
    visible = [sheet for sheet in book._sheets if sheet.sheet_state == "visible"]
    if not visible:
        raise EditError("A workbook needs a sheet that is not hidden. Nothing was saved.")
    if book.active not in visible:
        book.active = visible[0]
    if book.active is not edits_of(book).active:
        for sheet in book.worksheets:
            sheet.sheet_view.tabSelected = sheet is book.active or None
        book.views[0].activeTab = book._sheets.index(book.active)
        book.views[0].firstSheet = min(book.views[0].firstSheet or 0, book.views[0].activeTab)


def _clear_spills(sheet: Any, written: set[Place]) -> None:
    """An array formula that is replaced takes the values that it spilled with it."""
    held = edits_of(sheet.parent).held(sheet)
    for first, before in held.items() if written else ():
        if not isinstance(before.value, ARRAYS):
            continue
        (top, left), (bottom, right) = area_of(before.value.ref)
        places = {(r, c) for r in range(top, bottom + 1) for c in range(left, right + 1)}
        if first in written:
            for place in places - written:
                sheet._cells.pop(place, None)
            written |= places
        elif inside := places & written:
            raise EditError(
                f"{sheet.title}!{address(min(inside))} is filled by the array formula in "
                f"{address(first)}. Change or clear that formula instead. Nothing was saved."
            )


def _check(book: Any, source: Package, package: Package) -> None:
    if stranded := tracing.stranded(book, package):
        raise EditError(
            f"{stranded[0].target!r} was deleted, but is still used by "
            f"{tracing.listed([use.holder for use in stranded])}. Keep it (a sheet can be hidden), "
            "or first put values in place of those formulas. Nothing was saved."
        )
    before, after = (count_features(io.BytesIO(each.content(False))) for each in (source, package))
    # A chart takes the shapes and the data within it along when it is removed.
    lost = lost_features(before, after)
    if not any("chart" in each for each in lost) and any(map(_OUT_OF_REACH.search, lost)):
        raise EditError(
            f"Saving would lose {', '.join(lost)}. Load the workbook again, and make the edit "
            "on a new sheet or in a new workbook. Nothing was saved."
        )


def _set_type(package: Package, suffix: str) -> list[str]:
    """Excel does not open a file whose contents disagree with its name."""
    if suffix in _TYPES:
        package.set_type(package.workbook, _TYPES[suffix])
    macros = [link for link in package.links(package.workbook) if link.kind == "vbaProject"]
    if macros and suffix in (".xlsx", ".xltx"):
        package.unlink(package.workbook, macros[0].id)
        return [
            f"The macros were left out, as {suffix} cannot hold them. Save as .xlsm to keep them."
        ]
    return []
