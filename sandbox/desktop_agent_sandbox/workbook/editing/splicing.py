"""Having paper-xlsx splice a workbook's cells, styles, rules and layout into its file.

paper-xlsx compares the workbook with a ledger of what it loaded, and refuses many edits. Here it
is given a file that has the right sheets and has followed the changes, and a ledger for that
file which shows it nothing of what the other modules save.
"""

import io
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from copy import copy
from typing import Any

from openpyxl.errors import PaperRefusal
from openpyxl.preserve import crosspart, ledger, pivots, regions, saver
from openpyxl.reader.excel import ExcelReader

from desktop_agent_sandbox.workbook.editing.edits import EditError, edits_of
from desktop_agent_sandbox.workbook.editing.references import Place
from desktop_agent_sandbox.workbook.package import Package, add, child, parse, rendered

Cells = dict[Any, set[Place]]
_CELL = re.compile(rb"(?s)<c(?: [^>]*)?(?:/>|(?<!/)>.*?</c>)")
_STYLES = "cellStyleXfs cellXfs cellStyles dxfs tableStyles colors extLst"
# It would have the code use the way that drops what openpyxl does not know.
_BAD_ADVICE = re.compile(r"[^.]*\b(preserve=\w+|lossy|lossily)\b[^.]*\.")


def without_cells(package: Package) -> Any:
    """All of a file but its cells, as openpyxl holds it."""
    bare = package.copy()
    for part in bare.sheets().values():
        bare[part] = _CELL.sub(b"", bare[part])
    for part in bare.linked(bare.workbook, "sharedStrings"):
        bare[part] = b"<sst/>"
    reader = ExcelReader(io.BytesIO(bare.content(compressed=False)), preserve=True)
    reader.read()
    return reader.wb


def splice(book: Any, source: Package, stored: Any, written: Cells, styled: Cells) -> Package:
    """`stored` is the workbook that `without_cells` made of `source`."""
    resolve = saver.resolve_dirty_cells

    def resolve_in_arrays(sheet: Any, cells: Any, scan: Any, **options: Any) -> Any:
        with _swapped(scan, "array_refs", ()):
            return resolve(sheet, cells, scan, **options)

    try:
        book._paper_ledger.check_style_registry(book)
        account = _ledger(book, stored, written, styled)
        named = _count_styles(book, source, account)
        with ExitStack() as stack:
            for owner, name, value in (
                (book, "_paper_ledger", account),
                (book, "_paper_source", source.content(compressed=False)),
                (book, "_named_styles", named),
                (saver, "resolve_dirty_cells", resolve_in_arrays),
                (crosspart, "WB_SPLICEABLE", {*crosspart.WB_SPLICEABLE, "workbookProtection"}),
            ):
                stack.enter_context(_swapped(owner, name, value))
            _refresh_pivots(book, account)
            saver.save_preserved(book, file := io.BytesIO())
    except PaperRefusal as refusal:
        raise EditError(
            f"{_BAD_ADVICE.sub('', str(refusal))} Load the workbook again, and leave out that "
            "edit or make it on a new sheet."
        ) from None
    package = Package(file.getvalue())
    _add_named_styles(book, package)
    if not book.calculation.forceFullCalc and b"forceFullCalc" in package[package.workbook]:
        # It would make Excel calculate every cell after each keystroke, for good.
        package.xml(package.workbook).find("{*}calcPr").attrib.pop("forceFullCalc", None)
    return package


def _ledger(book: Any, stored: Any, written: Cells, styled: Cells) -> Any:
    edits, fresh = edits_of(book), stored._paper_ledger
    account = copy(book._paper_ledger)
    for name in ("loaded_sheet_titles", "sheet_states", "sheet_order", "workbook_snapshot"):
        setattr(account, name, getattr(fresh, name))
    pairs = list(zip(book.worksheets, stored.worksheets, strict=True))
    for name in ("region_snapshots", "row_attr_snapshots", "pinned_regions"):
        setattr(account, name, {sheet: getattr(fresh, name)[twin] for sheet, twin in pairs})
    for sheet in book.worksheets:
        account.region_snapshots[sheet].update(
            hyperlinks=regions.hyperlink_signatures(sheet),
            tableParts=regions._render_tables(sheet),
        )
    account.comment_snapshots = {each: ledger._comment_snapshot(each) for each in book.worksheets}
    account.chartsheet_snapshots = {
        sheet: was for sheet, was in account.chartsheet_snapshots.items() if sheet in book._sheets
    }
    account.object_snapshots, account.added_sheets = {}, set()
    account.workbook_snapshot["definedNames"] = crosspart.render_workbook_elements(book).get(
        "definedNames"
    )
    account.template_flag = bool(book.template)
    account.value_overwrites = written
    account.cells = {sheet: written[sheet] | styled[sheet] for sheet in written}
    account.pivot_refresh_requests = set(account.pivot_refresh_requests)
    # Without its formulas, there is no telling which results depend on a cell.
    is_blind = edits.results_only and any(written.values())
    account.formulas_changed = bool(edits.changes) or is_blind or _wrote_formulas(book, written)
    return account


def _wrote_formulas(book: Any, written: Cells) -> bool:
    for sheet, places in written.items():
        held = edits_of(book).held(sheet)
        for place in places:
            cell, before = sheet._cells.get(place), held.get(place)
            if (cell and cell.data_type == "f") or (before and before.kind == "f"):
                return True
    return False


def _count_styles(book: Any, source: Package, account: Any) -> list[Any]:
    """Give the ledger the file's own counts. Gives a list as long as its named styles."""
    account.named_styles_len = len(book._named_styles)
    for part in source.linked(source.workbook, "styles"):
        styles, lengths = parse(source[part]), list(account._style_lengths)
        # openpyxl makes up borders for merged cells as it loads, which the file does not have.
        lengths[2] = len(styles.findall("{*}borders/{*}border"))
        account._style_fingerprint = ledger._style_fingerprint(book, lengths)[1]
        account._style_lengths = tuple(lengths)
        account.named_styles_len = len(styles.findall("{*}cellStyleXfs/{*}xf"))
        return [None] * account.named_styles_len
    return list(book._named_styles)


def _add_named_styles(book: Any, package: Package) -> None:
    for style in list(book._named_styles)[book._paper_ledger.named_styles_len :]:
        styles = package.xml(package.linked(package.workbook, "styles")[0])
        looks, names = (child(styles, tag, _STYLES) for tag in ("cellStyleXfs", "cellStyles"))
        if style.name in {each.get("name") for each in names}:
            continue
        look = style.as_xf()
        # The numbers of custom formats are openpyxl's own. The cells have theirs.
        look.numFmtId = look.numFmtId if look.numFmtId < 164 else 0
        name = add(names, "cellStyle", name=style.name, xfId=len(looks))
        if style.builtinId is not None:
            name.set("builtinId", str(style.builtinId))
        looks.append(rendered(look.to_tree()))
        for each in (looks, names):
            each.set("count", str(len(each)))


def _refresh_pivots(book: Any, account: Any) -> None:
    for impact in pivots.source_impacts(book, account):
        account.pivot_refresh_requests.add(impact["part"])
        edits_of(book).remarks.append(
            f"The source of the pivot table {', '.join(impact['pivots'])} changed. Excel refreshes "
            "it on opening; until then its cells hold the old figures, so do not quote them."
        )


@contextmanager
def _swapped(owner: Any, name: str, value: object) -> Iterator[None]:
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)
