"""The changes to openpyxl and XlsxWriter that lead every save of a workbook to `saving.save`."""

import io
from collections.abc import Callable
from functools import wraps
from typing import Any

from desktop_agent_sandbox.workbook.saving import Origin, path_of, save


def _wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Put `wrapper` in place of a method. It is given the method first."""
    method = getattr(owner, name)
    setattr(owner, name, wraps(method)(lambda *args, **options: wrapper(method, *args, **options)))


def _hook_openpyxl(openpyxl: Any) -> None:
    def start(method: Any, reader: Any, file: Any, *args: Any, **options: Any) -> None:
        method(reader, file, *args, **options)
        reader.origin = reader._source_blob and Origin(path_of(file), reader._source_blob)

    def read(method: Any, reader: Any) -> None:
        method(reader)
        reader.wb._origin = reader.origin
        reader.wb._paper_source_identity = None

    def save_book(method: Any, book: Any, filename: Any, **options: Any) -> None:
        method(book, content := io.BytesIO(), **options)
        save(content.getvalue(), filename, getattr(book, "_origin", None))

    _wrap(openpyxl.reader.excel.ExcelReader, "__init__", start)
    _wrap(openpyxl.reader.excel.ExcelReader, "read", read)
    _wrap(openpyxl.Workbook, "save", save_book)


def _hook_xlsxwriter(xlsxwriter: Any) -> None:
    def store(method: Any, book: Any) -> None:
        target, book.filename = book.filename, io.BytesIO()
        try:
            method(book)
            save(book.filename.getvalue(), target)
        finally:
            book.filename = target

    _wrap(xlsxwriter.Workbook, "_store_workbook", store)


HOOKS: dict[str, Callable[[Any], None]] = {
    "openpyxl": _hook_openpyxl,
    "xlsxwriter": _hook_xlsxwriter,
}
