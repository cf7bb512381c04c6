"""One sheet of a file, or a part of a long one, for the window."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Literal
from zipfile import ZipFile, is_zipfile

from msgspec.structs import replace

from desktop_agent_sandbox.protocol.sheets import (
    MAX_CELLS,
    MAX_COLUMNS,
    MAX_ROWS,
    MAX_TEXT,
    Look,
    SheetCell,
    SheetView,
    Tab,
    column_letters,
)
from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_sandbox.workbook.cells import ERRORS, Cell, SheetReader, read_sheets
from desktop_agent_sandbox.workbook.miniature import as_number, shown_texts
from desktop_agent_sandbox.workbook.parts import links, sheet_members
from desktop_agent_sandbox.workbook.view.drawings import add_sparklines, read_drawings
from desktop_agent_sandbox.workbook.view.layout import Layout
from desktop_agent_sandbox.workbook.view.looks import Palette, format_colour
from desktop_agent_sandbox.workbook.view.page import Draft, Page
from desktop_agent_sandbox.workbook.view.rules import apply_rules, style_tables

_NOT_DRAWN = {"comments": "comments", "ctrlProp": "form controls", "oleObject": "embedded files"}
VALUES_ONLY = "Only values are shown for this file, without its formulas, formatting or charts."
_DATE_FORMATS = {"date": "yyyy-mm-dd", "datetime": "yyyy-mm-dd hh:mm", "time": "hh:mm:ss"}
_MAX_VALUES = 20_000_000
# So many formatted but empty rows are shown below the last that holds anything.
_ROWS_BELOW = 100


def view_sheet(path: str, name: str | None, first: int) -> SheetView:
    """The sheet `name` from row `first` on. With no name, the one that the workbook opens at."""
    file = Path(path)
    # Not a link, which could lead anywhere, nor a pipe, which would never end.
    if file.is_symlink() or not file.is_file():
        return SheetView(error="This file is no longer there, or is no ordinary file.")
    for read in (_in_full, _by_values) if is_zipfile(file) else (_by_values,):
        try:
            if view := read(file, name, first):
                return view
        except MemoryError:
            return SheetView(error="This workbook is too large to show. Open it in Excel.")
        except (KeyboardInterrupt, SystemExit):
            raise
        # Each parser fails in its own way on a damaged file, and those in Rust with no `Exception`.
        except BaseException:
            continue
    return SheetView(
        error="This file cannot be shown as a sheet. It may be damaged, have a password, or be "
        "another kind of file under a workbook's name."
    )


def _chosen(tabs: tuple[Tab, ...], name: str | None) -> str:
    return min(tabs, key=lambda tab: (tab.name != name, tab.hidden)).name


def _in_full(file: Path, name: str | None, first: int) -> SheetView | None:
    with file.open("rb") as content, ZipFile(file) as archive:
        members = sheet_members(archive)
        sheets = {sheet.name: sheet for sheet in read_sheets(content)} if members else {}
        if not sheets:
            return None
        tabs = tuple(Tab(each, each in sheets and sheets[each].hidden) for each in members)
        active = (sheet.name for sheet in sheets.values() if sheet.active and not sheet.hidden)
        name = _chosen(tabs, name or next(active, None))
        member, any_sheet = members[name], next(iter(sheets.values()))
        palette = Palette(archive, any_sheet.indexed_colours())
        page = Page(palette.look(any_sheet.style(0)))
        layout = Layout(archive, member, page.plain.points)
        frozen = range(1, layout.frozen_rows + 1)
        first = first if len(frozen) + 1 < first <= layout.rows else 1
        rows = range(first, min(first + MAX_ROWS, layout.rows + _ROWS_BELOW))
        last = rows[-1]
        if sheet := sheets.get(name):
            above = sheet.rows(frozen) if first > 1 else ()
            last = _fill(page, _drafts(sheet, chain(above, sheet.rows(rows)), palette), last)
        page.rows = sorted({*frozen, *range(first, last + 1)})
        page.whole = first == 1 and last >= layout.rows
        style_tables(page, archive, member, palette)
        apply_rules(page, layout.root, any_sheet.rule_styles(), palette)
        add_sparklines(page, layout, sheets.values(), palette)
        drawings = read_drawings(archive, member, sheets.values(), page, layout, palette)
        page.omitted += filter(None, (_NOT_DRAWN.get(each.kind) for each in links(archive, member)))

    shown = set(page.rows)
    merged = (area for area in layout.merged if area[0] in shown and area[1] <= MAX_COLUMNS)
    return replace(
        _view(page, tabs, name, range(first, last + 1), layout.rows),
        usual_width=layout.usual_width,
        usual_height=layout.usual_height,
        widths=layout.widths,
        heights={y: layout.heights[y] for y in shown & layout.heights.keys()},
        hidden_rows=frozenset(shown & layout.hidden_rows),
        hidden_columns=frozenset(layout.hidden_columns),
        merged=tuple(merged)[:MAX_CELLS],
        frozen_rows=layout.frozen_rows,
        frozen_columns=layout.frozen_columns,
        gridlines=layout.gridlines and name in sheets,
        drawings=tuple(drawings),
    )


Rows = Iterable[tuple[int, Iterable[tuple[int, Draft]]]]


def _drafts(sheet: SheetReader, rows: Iterable[tuple[int, list[Cell]]], palette: Palette) -> Rows:
    styles: dict[int, tuple[Look, str]] = {}

    def draft(cell: Cell) -> tuple[int, Draft]:
        if cell.style not in styles:
            look = palette.look(sheet.style(cell.style))
            styles[cell.style] = look, sheet.number_format(cell.style)
        look, code = styles[cell.style]
        return cell.column, Draft(look, cell.value, cell.formula, code)

    return ((y, map(draft, cells)) for y, cells in rows)


def _by_values(file: Path, name: str | None, first: int) -> SheetView:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    with file.open("rb") as content, CalamineWorkbook.from_filelike(content) as book:
        tabs = tuple(
            Tab(s.name, s.visible != SheetVisibleEnum.Visible) for s in book.sheets_metadata
        )
        name = _chosen(tabs, name)
        sheet = book.get_sheet_by_name(name)
        height, width = (size + 1 for size in sheet.end or (-1, -1))
        if height * width > _MAX_VALUES:
            raise MemoryError
        first = first if first <= height else 1
        rows = sheet.to_python(skip_empty_area=False, nrows=first + MAX_ROWS - 1)[first - 1 :]
    page = Page(Look())

    def drafts(row: Iterable[object]) -> Iterable[tuple[int, Draft]]:
        for x, value in enumerate(row, 1):
            if value != "":
                code = _DATE_FORMATS.get(type(value).__name__, "General")
                yield x, Draft(page.plain, value, number_format=code)

    last = _fill(page, enumerate(map(drafts, rows), first), first + len(rows) - 1)
    view = _view(page, tabs, name, range(first, last + 1), height)
    return replace(view, usual_width=110, notes=(VALUES_ONLY, *view.notes))


def _fill(page: Page, rows: Rows, last: int) -> int:
    """Take rows until the page is full. Gives the last that it covers."""
    for y, cells in rows:
        for x, cell in cells:
            if cell.value is not None or cell.formula:
                if x > MAX_COLUMNS:
                    page.omitted.append(f"the columns after {column_letters(MAX_COLUMNS)}")
                    break
                page.columns = max(page.columns, x)
            elif x > MAX_COLUMNS or not (cell.look.fill is not None or any(cell.look.edges)):
                continue
            page.cells[y, x] = cell
        if len(page.cells) >= MAX_CELLS:
            return y
    return last


def _view(page: Page, tabs: tuple[Tab, ...], name: str, rows: range, total: int) -> SheetView:
    looks = {page.plain: 0}
    texts = shown_texts([(cell.value, cell.number_format) for cell in page.cells.values()])
    cells = []
    for ((y, x), cell), text in zip(page.cells.items(), texts, strict=True):
        look, content = cell.look, cell.formula
        kind: Literal["text", "number", "error", "unknown"] = "text"
        if (number := as_number(cell.value)) is not None:
            kind = "number"
            whole = f"{cell.value:.15g}" if isinstance(cell.value, float) else str(cell.value)
            content = content or whole.removesuffix(" 00:00:00")
            if (colour := format_colour(number, cell.number_format)) is not None:
                look = replace(look, colour=colour)
        elif cell.value is None and cell.formula:
            kind = "unknown"
        elif text in ERRORS:
            kind = "error"
        at = looks.setdefault(look, len(looks))
        content = "" if content == text else content
        if text or content or at or cell.spark:
            cells.append(SheetCell(y, x, _clip(text), _clip(content), kind, at, cell.spark))
    notes = []
    if unknown := sum(cell.kind == "unknown" for cell in cells):
        lacking = counted(unknown, "formula has", "formulas have")
        notes.append(f"{lacking} no stored result. Excel calculates on opening.")
    if page.omitted:
        notes.append(f"Not shown: {', '.join(dict.fromkeys(page.omitted))}.")
    return SheetView(
        tabs[:MAX_COLUMNS],
        name,
        first=rows.start,
        last=rows.stop - 1,
        rows=total,
        cells=tuple(cells),
        looks=tuple(looks),
        notes=tuple(notes),
    )


def _clip(text: str) -> str:
    return text if len(text) <= MAX_TEXT else text[:MAX_TEXT] + "…"
