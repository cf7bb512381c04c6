"""A file that a run made."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QFrame, QWidget

from desktop_agent.events import MadeFile
from desktop_agent.problems import Problem
from desktop_agent_sandbox.protocol.documents import has_pages
from desktop_agent_sandbox.protocol.text import counted, file_size
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import run_in_background
from desktop_agent_ui.cards.displays import TableCard, load_picture
from desktop_agent_ui.controls import Line, button, column, paragraph, row
from desktop_agent_ui.documents.pane import DocumentPane, made_by
from desktop_agent_ui.messages import show_problem
from desktop_agent_ui.open_file import is_document, open_document, safe_to_open, show_in_folder
from desktop_agent_ui.sheets.workbook import is_workbook, small_workbook
from desktop_agent_ui.views.code import CodeView
from desktop_agent_ui.views.picture import Picture


def open_made_file(
    owner: QWidget, backend: Backend, run: str, path: str, reveal: bool = False
) -> None:
    """Open the file if it is a document. Otherwise, or with `reveal`, show it in its folder."""

    def find() -> tuple[Path, bool]:
        file = backend.service.locate(run, path)
        if file is None:
            raise Problem(
                f"{path} is not in your folder.",
                "If it waits in Changes, apply it first. Otherwise it was moved or undone.",
            )
        return file, not reveal and safe_to_open(file)

    def hand_over(found: tuple[Path, bool]) -> None:
        file, may_open = found
        if not (open_document(file) if may_open else show_in_folder(file)):
            show_problem(owner, Problem("No program here could open it.", f"The file is {file}."))

    run_in_background(owner, find, hand_over)


class FileCard(QFrame):
    unfolded = Signal()
    cell_chosen = Signal(int, int)

    def __init__(self, backend: Backend, run: str, file: MadeFile) -> None:
        super().__init__()
        self.setProperty("role", "well")
        self._backend = backend
        self._run = run
        self._file = file
        self._preview: QWidget | None = None
        facts = [] if file.rows is None else [counted(file.rows, "row")]
        facts.append(file_size(file.size))
        heading = row(
            column(Line(file.path, "strong"), Line(" · ".join(facts), "small"), gap=2), gap=6
        )
        self._layout = column(heading, margins=(15, 7, 11, 8))
        self.setLayout(self._layout)
        for text in file.warnings:
            self._layout.addWidget(paragraph(text, "caution"))
        if (
            file.table
            or file.png_blob
            or file.text
            or is_workbook(file.path)
            or has_pages(file.path)
        ):
            self._toggle = button("Preview", self._toggle_preview, "quiet", f"Preview {file.path}")
            heading.addWidget(self._toggle)
        heading.addWidget(
            button(
                "Show in folder",
                lambda: open_made_file(self, backend, run, file.path, reveal=True),
                "quiet",
                f"Show {file.path} in its folder",
            )
        )
        if is_document(file.path):
            heading.addWidget(
                button(
                    "Open",
                    lambda: open_made_file(self, backend, run, file.path),
                    "link",
                    f"Open {file.path}",
                )
            )

    def _toggle_preview(self) -> None:
        opening = self._preview is None or self._preview.isHidden()
        if self._preview is None:
            self._preview = self._make_preview()
            self._layout.addWidget(self._preview)
        self._preview.setVisible(opening)
        self._toggle.setText("Hide preview" if opening else "Preview")
        if opening:
            self.unfolded.emit()

    def _make_preview(self) -> QWidget:
        backend, file = self._backend, self._file
        if is_workbook(file.path):
            return small_workbook(
                file.path, partial(backend.service.made_sheet, self._run, file.path)
            )
        if has_pages(file.path):
            source = made_by(backend, self._run, file.path)
            return DocumentPane(file.path, source, doubted=file.doubted)
        if file.table:
            table = TableCard(backend, file.table, file.path)
            table.cell_chosen.connect(self.cell_chosen)
            return table
        if not file.png_blob:
            text = CodeView(f"Start of {file.path}", most_lines=14)
            text.show_text(file.text)
            return text
        holder, layout = QWidget(), column()
        holder.setLayout(layout)

        def show(image: QImage) -> None:
            layout.addWidget(Picture(image, file.path, image.size().boundedTo(QSize(640, 360))))

        run_in_background(holder, lambda: load_picture(backend, file.png_blob), show)
        return holder
