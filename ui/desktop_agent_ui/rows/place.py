"""A person's file, opened at one row's line or page. It is read in the sandbox."""

from functools import partial
from pathlib import Path, PurePosixPath

from PySide6.QtGui import QColor, QTextCursor, QTextFormat
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QWidget

from desktop_agent_sandbox.protocol.documents import Document, has_pages
from desktop_agent_sandbox.protocol.lineage import SourceSheet
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import run_in_background
from desktop_agent_ui.documents.pane import DocumentPane
from desktop_agent_ui.sheets.workbook import WorkbookView, is_workbook
from desktop_agent_ui.theme import colours
from desktop_agent_ui.views.full import fill_window

LINES_AROUND = 1000
TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".psv", ".txt", ".dat")


def name_of_place(sheet: SourceSheet, number: int) -> str:
    """Empty for a file in which rows have no place to be seen, such as a database."""
    name = PurePosixPath(sheet.file).name
    if sheet.paged:
        return f"{name} at page {number:,}" if has_pages(name) else name
    if is_workbook(name):
        return f"{name} at row {number:,}"
    return f"{name} at line {number:,}" if name.lower().endswith(TEXT_SUFFIXES) else ""


def open_place(
    owner: QWidget, backend: Backend, folder: Path, sheet: SourceSheet, number: int
) -> None:
    path, show = sheet.file, partial(fill_window, owner, name_of_place(sheet, number))
    if sheet.paged:

        def show_pages(document: Document) -> None:
            show(DocumentPane(path, document=document, large=True))

        run_in_background(
            owner,
            lambda: backend.service.reader.document(folder, folder / path, number - 1),
            show_pages,
        )
    elif is_workbook(path):
        workbook = WorkbookView(
            path, lambda name, first: backend.service.sheet(folder, path, name, first)
        )
        workbook.go_to(sheet.sheet, (number, 1))
        show(workbook)
    else:
        first = max(1, number - LINES_AROUND)

        def show_lines(lines: list[str]) -> None:
            view = _text(path, lines, first, number)
            show(view)
            view.centerCursor()

        run_in_background(
            owner,
            lambda: backend.service.reader.lines(folder, path, first, 2 * LINES_AROUND),
            show_lines,
        )


def _text(path: str, lines: list[str], first: int, chosen: int) -> QPlainTextEdit:
    view = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
    view.setProperty("role", "code")
    view.setAccessibleName(f"Lines of {path}")
    view.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
    width = len(str(first + len(lines)))
    # Qt would start a new line at either of these.
    flat = (line.replace("\u2028", " ").replace("\u2029", " ") for line in lines)
    view.setPlainText("\n".join(f"{n:>{width}}  {line}" for n, line in enumerate(flat, first)))
    mark = QTextEdit.ExtraSelection()
    mark.cursor = QTextCursor(view.document().findBlockByNumber(chosen - first))
    mark.format.setBackground(QColor(colours().selected))
    mark.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
    view.setTextCursor(mark.cursor)
    view.setExtraSelections([mark])
    return view
