"""The changes to openpyxl, XlsxWriter and pandas that make their edits whole.

Every save goes through `saving.save`. The rest of `editing` is imported when it is first needed.
"""

import io
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial, wraps
from importlib import import_module
from importlib.util import find_spec
from typing import Any
from zipfile import BadZipFile, ZipFile

from desktop_agent_sandbox.workbook import saving, values_only
from desktop_agent_sandbox.workbook.parts import pieces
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
    _wrap(reader, "__init__", _open)
    _wrap(reader, "read", _read)
    _wrap(openpyxl.Workbook, "save", _save)
    _wrap(openpyxl.Workbook, "remove", lambda _, book, worksheet: book._sheets.remove(worksheet))
    _wrap(openpyxl.Workbook, "copy_worksheet", _copy_sheet)
    _wrap(openpyxl.workbook.child, "_record_rename", partial(_edit_sheet, "rename"))
    for name in ("insert_rows", "delete_rows", "insert_cols", "delete_cols", "move_range"):
        _wrap(sheet, name, partial(_edit_sheet, name))
    _wrap(sheet, "_add_column", _add_column)
    _wrap(sheet, "add_chart", lambda _, ws, chart, anchor=None: _place(ws._charts, chart, anchor))
    _wrap(sheet, "add_image", lambda _, ws, img, anchor=None: _place(ws._images, img, anchor))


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
            mended = Package(file).content()
        except BadZipFile:
            raise refusal from None
        method(reader, io.BytesIO(mended), read_only, *args, **options)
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
        content, remarks = books.edited(book, path.suffix.lower() if path else "")
        save(content, filename, origin, remarks)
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


def _place(drawn: list[Any], new: Any, anchor: object) -> None:
    new.anchor = anchor or new.anchor
    drawn.append(new)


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
        return method(kind, path, engine or ("openpyxl" if options.get("mode") == "a" else None))

    def start(method: Any, writer: Any, path: Any, *args: Any, **options: Any) -> None:
        if options.get("mode", "w") == "w":
            saving.before_overwriting(path)
        method(writer, path, *args, **options)
        writer._path = path_of(path)

    def to_excel(method: Any, table: Any, excel_writer: Any, **options: Any) -> None:
        is_path = isinstance(excel_writer, str | os.PathLike)
        if not is_path or (sheet := saving.sheet_read(excel_writer)) is None:
            method(table, excel_writer, **options)
            return
        with pandas.ExcelWriter(excel_writer, "openpyxl", mode="a", if_sheet_exists="replace") as w:
            names = w.book.sheetnames
            usual = names[sheet] if isinstance(sheet, int) else sheet
            method(table, w, **{"sheet_name": usual if usual in names else "Sheet1", **options})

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
        replace(writer.sheets[sheet_name], values, write, was_read)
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
