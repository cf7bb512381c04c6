"""The changes to openpyxl, XlsxWriter and pandas that make their edits whole.

Every save goes through `saving.save`. The rest of `editing` is imported when it is first needed.
"""

import io
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial, wraps
from importlib import import_module
from importlib.util import find_spec
from typing import Any
from zipfile import BadZipFile, ZipFile

from desktop_agent_sandbox.workbook import quirks, saving, values_only
from desktop_agent_sandbox.workbook.parts import column_letters, pieces
from desktop_agent_sandbox.workbook.saving import Origin, path_of, save


def install() -> None:
    """For an export, which has no hook that waits for a library's import."""
    if find_spec("openpyxl") and not find_spec("openpyxl.preserve"):
        raise ImportError(
            "This needs paper-xlsx, as openpyxl drops parts of the workbooks that it edits. "
            "Run `pip uninstall openpyxl`, and then `pip install paper-xlsx`."
        )
    values_only.listeners.append(values_only.warn)
    saving.listeners.append(lambda saved: values_only.warn(saved.path, saved.calculated.empty))
    for name, hook in (*values_only.READERS.items(), *HOOKS.items()):
        with suppress(ImportError):
            hook(import_module(name))


def _wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Put `wrapper` in place of a method. It is given the method first."""
    method = getattr(owner, name)
    setattr(owner, name, wraps(method)(lambda *args, **options: wrapper(method, *args, **options)))


def _hook_openpyxl(openpyxl: Any) -> None:
    reader, sheet = openpyxl.reader.excel.ExcelReader, openpyxl.worksheet.worksheet.Worksheet
    quirks.tolerate()
    _wrap(reader, "__init__", _open)
    _wrap(reader, "read", _read)
    _wrap(openpyxl.Workbook, "save", _save)
    _wrap(openpyxl.Workbook, "remove", lambda _, book, worksheet: book._sheets.remove(worksheet))
    _wrap(openpyxl.Workbook, "copy_worksheet", _copy_sheet)
    _wrap(openpyxl.workbook.child, "_record_rename", partial(_edit_sheet, "rename"))
    for name in ("insert_rows", "delete_rows", "insert_cols", "delete_cols", "move_range"):
        _wrap(sheet, name, partial(_edit_sheet, name))
    _wrap(sheet, "_add_column", _add_column)
    _wrap(sheet, "add_chart", _add_chart)
    _wrap(sheet, "add_image", _add_image)
    _wrap(sheet, "add_table", _add_table)
    # No part that openpyxl cannot read is lost any longer.
    warnings.filterwarnings("ignore", ".*not supported and will be removed", module="openpyxl")


def _open(
    method: Any, reader: Any, file: Any, read_only: bool = False, *args: Any, **options: Any
) -> None:
    from openpyxl.errors import PaperRefusal

    options["preserve"] = not read_only
    try:
        method(reader, file, read_only, *args, **options)
    except PaperRefusal as refusal:
        from desktop_agent_sandbox.workbook.package import Package

        # Excel opens archives with small flaws, such as a part that is there twice.
        try:
            content = Package(file).content()
        except BadZipFile:
            raise refusal from None
        method(reader, io.BytesIO(content), read_only, *args, **options)
    if copy := quirks.mended(reader.archive):
        reader.archive.close()
        method(reader, copy, read_only, *args, **options)
    reader.origin = reader._source_blob and Origin(path_of(file), reader._source_blob)


def _read(method: Any, reader: Any) -> None:
    if not reader.origin:
        method(reader)
        return
    from desktop_agent_sandbox.workbook.editing.loading import load

    load(method, reader)


def _save(method: Any, book: Any, filename: Any, **options: Any) -> None:
    from desktop_agent_sandbox.workbook.editing import books, edits, sheets

    if origin := edits.edits_of(book).origin:
        path = path_of(filename)
        content, notes = books.edited(book, path.suffix.lower() if path else "")
        save(content, filename, origin, notes)
        return
    for sheet in () if book.write_only or book.read_only else book.worksheets:
        sheets.grow_tables(sheet)
    method(book, file := io.BytesIO(), **options)
    save(_spelled(file.getvalue()), filename)


def _spelled(content: bytes) -> bytes:
    with ZipFile(io.BytesIO(content)) as archive:
        parts = (name for name in archive.namelist() if name.startswith("xl/works"))
        has_formulas = any(b"</f" in piece for name in parts for piece in pieces(archive, name))
    if not has_formulas:
        return content
    from desktop_agent_sandbox.workbook.editing.spelling import spelled_workbook

    return spelled_workbook(content)


def _edit_sheet(name: str, method: Any, *args: Any, **options: Any) -> None:
    from desktop_agent_sandbox.workbook.editing import sheets

    getattr(sheets, name)(*args, **options)


def _copy_sheet(method: Any, book: Any, from_worksheet: Any) -> Any:
    _edit_sheet("finish_copy", None, from_worksheet, sheet := method(book, from_worksheet))
    return sheet


def _add_column(method: Any, sheet: Any) -> Any:
    column = method(sheet)
    # For `widths.keep_usual_widths`.
    column._unset = column.width
    return column


def _seems_new(book: Any) -> bool:
    """Whether the code wrote frames over this workbook, and so takes it for a new one.

    What it adds then takes the place of what it added when it last ran.
    """
    origin = getattr(book, "_edits", None) and book._edits.origin
    return bool(origin and origin.path in saving.rewritten)


def _add_chart(method: Any, sheet: Any, chart: Any, anchor: object = None) -> None:
    _place(sheet.parent, sheet._charts, chart, anchor)


def _add_image(method: Any, sheet: Any, img: Any, anchor: object = None) -> None:
    _place(sheet.parent, sheet._images, img, anchor)


def _place(book: Any, drawn: list[Any], new: Any, anchor: object) -> None:
    new.anchor = anchor or new.anchor
    if _seems_new(book):
        drawn[:] = [old for old in drawn if _corner(old.anchor) != new.anchor]
    drawn.append(new)


def _corner(anchor: Any) -> str:
    corner = getattr(anchor, "_from", None)
    return f"{column_letters(corner.col + 1)}{corner.row + 1}" if corner else ""


def _add_table(method: Any, sheet: Any, table: Any) -> None:
    if _seems_new(sheet.parent):
        sheet.tables.pop(table.name, None)
    method(sheet, table)


def _hook_xlsxwriter(xlsxwriter: Any) -> None:
    def store(method: Any, book: Any) -> None:
        target, book.filename = book.filename, io.BytesIO()
        try:
            method(book)
            save(_spelled(book.filename.getvalue()), target)
        finally:
            book.filename = target

    _wrap(xlsxwriter.Workbook, "_store_workbook", store)


def _hook_pandas(pandas: Any) -> None:
    def parse(method: Any, reader: Any, sheet_name: Any = 0, *args: Any, **options: Any) -> Any:
        saving.note_read(reader.handles.handle, sheet_name)
        return method(reader, sheet_name, *args, **options)

    def choose(method: Any, kind: Any, path: Any, engine: Any = None, **options: Any) -> Any:
        # pandas would choose XlsxWriter, which cannot append.
        edits = options.get("mode") == "a" or saving.sheet_read(path) is not None
        return method(kind, path, engine or ("openpyxl" if edits else None))

    def start(method: Any, writer: Any, path: Any, *args: Any, **options: Any) -> None:
        is_new = options.get("mode", "w") == "w" and not isinstance(path, io.IOBase)
        if is_new and saving.sheet_read(path) is not None:
            if writer.engine == "openpyxl" and not options.get("engine_kwargs"):
                options.update(mode="a", if_sheet_exists="replace")
                writer._frames = saving.rewritten[path_of(path)] = set()
            else:
                saving.before_overwriting(path)
        method(writer, path, *args, **options)
        writer._path = path_of(path)

    def to_excel(method: Any, table: Any, excel_writer: Any, **options: Any) -> None:
        is_open = isinstance(excel_writer, pandas.ExcelWriter | io.IOBase)
        if not is_open and saving.sheet_read(excel_writer) is not None:
            with pandas.ExcelWriter(excel_writer, "openpyxl") as writer:
                to_excel(method, table, writer, **options)
            return
        if hasattr(excel_writer, "_frames"):
            sheet, names = saving.sheet_read(excel_writer._path), excel_writer.book.sheetnames
            usual = names[sheet] if isinstance(sheet, int) else sheet
            options.setdefault("sheet_name", usual if usual in names else "Sheet1")
        method(table, excel_writer, **options)

    _wrap(pandas.io.excel._base.BaseExcelReader, "parse", parse)
    _wrap(pandas.ExcelWriter, "__new__", choose)
    _wrap(pandas.ExcelWriter, "__init__", start)
    _wrap(pandas.core.generic.NDFrame, "to_excel", to_excel)
    _wrap(pandas.io.excel._openpyxl.OpenpyxlWriter, "_write_cells", _write_frame)


def _write_frame(
    method: Any,
    writer: Any,
    cells: Any,
    sheet_name: str,
    startrow: int = 0,
    startcol: int = 0,
    **options: Any,
) -> None:
    """pandas replaces a sheet by deleting it, with its charts, rules and widths."""
    # In a workbook that the code takes for new, a second frame joins the first on its sheet.
    frames: set[str] = getattr(writer, "_frames", set())
    is_first = sheet_name not in frames
    frames.add(sheet_name)
    if writer._if_sheet_exists != "replace" or sheet_name not in writer.sheets:
        method(writer, cells, sheet_name, startrow, startcol, **options)
        return
    from desktop_agent_sandbox.workbook.editing.frames import replace

    cells = list(cells)
    values = {(startrow + each.row + 1, startcol + each.col + 1): each.val for each in cells}
    write = partial(method, writer, cells, sheet_name, startrow, startcol, **options)
    writer._if_sheet_exists = "overlay"
    try:
        was_read = saving.sheet_read(writer._path) is not None
        if is_first:
            replace(writer.sheets[sheet_name], values, write, was_read)
        else:
            write()
    finally:
        writer._if_sheet_exists = "replace"


def _hook_read_table(module: Any) -> None:
    module.listeners.append(lambda read: saving.note_read(read.path, read.sheet))


HOOKS: dict[str, Callable[[Any], None]] = {
    "openpyxl": _hook_openpyxl,
    "xlsxwriter": _hook_xlsxwriter,
    "pandas": _hook_pandas,
    "desktop_agent_sandbox.tables.listeners": _hook_read_table,
}
