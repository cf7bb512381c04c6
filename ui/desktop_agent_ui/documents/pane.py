"""A document's preview or its changes, with the notes and buttons that go with them."""

from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from desktop_agent.events import Answered, Logged
from desktop_agent.problems import Problem
from desktop_agent_sandbox.protocol.documents import Document, PdfFile
from desktop_agent_sandbox.protocol.text import some_of
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import run_in_background
from desktop_agent_ui.controls import STRETCH, acknowledge, button, column, paragraph, row, say
from desktop_agent_ui.documents.view import DocumentView
from desktop_agent_ui.messages import ask_where_to_save, tell
from desktop_agent_ui.views.full import fill_window


class Source(NamedTuple):
    """Where a document can be read. Its methods are slow."""

    backend: Backend
    # Gives the task's folder and the file, which may be waiting outside it.
    find: Callable[[], tuple[Path, Path]]

    def read(self, start: int) -> Document:
        return self.backend.service.reader.document(*self.find(), start)

    def save_pdf(self, file: Path) -> PdfFile:
        from desktop_agent.service.export import save_export

        pdf = self.backend.service.reader.document_as_pdf(*self.find())
        save_export(file, pdf.content)
        return pdf


def made_by(backend: Backend, run: str, path: str) -> Source:
    return Source(backend, lambda: backend.service.made_file(run, path))


def doubted_figures(log: Sequence[Logged], run: str, path: str) -> list[str]:
    """Those of earlier runs too, since a later edit may leave them in the file."""
    end = max((at for at, logged in enumerate(log, 1) if logged.run == run), default=0)
    answers = (logged.event for logged in log[:end] if isinstance(logged.event, Answered))
    return [text for each in answers for file, text in each.receipt.doubted_figures if file == path]


class DocumentPane(QWidget):
    read = Signal()

    def __init__(
        self,
        path: str,
        source: Source | None = None,
        document: Document | None = None,
        doubted: Sequence[str] = (),
        large: bool = False,
    ) -> None:
        """Without a `document`, it is read from `source`."""
        super().__init__()
        self._path, self._source, self._doubted = path, source, doubted
        is_review = bool(document and document.is_review)
        self._document = Document()
        name = f"Changes to {path}" if is_review else f"Preview of {path}"
        self.view = DocumentView(name, doubted, is_review, large)
        self._doubts, self._error = paragraph(role="warning"), paragraph(role="error")
        self._notes = paragraph("Reading it in the sandbox…", "small")
        self._find = button("Find", self.view.go_to_doubt, "quiet", "Find the doubted figure")
        self._more = button("", self._read_on, "link")
        self._pdf = button("Save as PDF", self._ask_where, "quiet", f"Save {path} as PDF")
        self._fill = button("Fill window", self._fill_window, "quiet", f"Fill window: {name}")
        self._can_fill = not large
        doubts = row(self._doubts, self._find)
        doubts.setStretch(0, 1)
        tools = row(self._more, STRETCH, self._pdf, self._fill, gap=2)
        layout = column(doubts, self.view, self._error, self._notes, tools, gap=4)
        layout.setStretchFactor(self.view, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.view)
        for part in (self._doubts, self._find, self.view, self._error):
            part.hide()
        for part in (self._more, self._pdf, self._fill):
            part.hide()
        if document:
            self._add(document)
        else:
            self._read_on()

    def _read_on(self) -> None:
        if source := self._source:
            start = len(self._document.parts)
            self._more.setEnabled(False)
            run_in_background(
                self,
                lambda: source.read(start),
                self._add,
                self._fail,
                always=lambda: self._more.setEnabled(True),
            )

    def _fail(self, problem: Problem) -> None:
        self._add(replace(self._document, parts=(), error=str(problem)))

    def _add(self, read: Document) -> None:
        self._document = document = replace(read, parts=self._document.parts + read.parts)
        self.view.show_parts(document.parts)
        say(self._error, document.error)
        notes = list(document.notes)
        if document.more and not self._source:
            notes.append(f"{document.more:,} more are not shown here.")
        say(self._notes, " ".join(notes))
        figures = list(dict.fromkeys(text for _, text in self.view.marked))
        say(self._doubts, f"Marked as doubtful: {some_of(figures, 5)}" if figures else "")
        self._more.setText(f"Show more ({document.more:,} left)")
        is_office = bool(self._source) and not self._path.lower().endswith(".pdf")
        for part, wanted in (
            (self.view, True),
            (self._find, figures),
            (self._more, document.more and self._source),
            (self._pdf, is_office),
            (self._fill, self._can_fill),
        ):
            part.setVisible(bool(wanted and document.parts))
        self.read.emit()

    def _fill_window(self) -> None:
        facts = self._path, self._source, self._document, self._doubted
        fill_window(self, self._path, DocumentPane(*facts, large=True))

    def _ask_where(self) -> None:
        ask_where_to_save(self, PurePosixPath(self._path).stem, {"PDF": "pdf"}, self._save_pdf)

    def _save_pdf(self, file: Path) -> None:
        def saved(pdf: PdfFile) -> None:
            acknowledge(self._pdf, "Saved")
            if pdf.notes:
                tell(self, f"Saved {file.name}", " ".join(pdf.notes))

        if source := self._source:
            self._pdf.setEnabled(False)
            run_in_background(
                self,
                lambda: source.save_pdf(file),
                saved,
                always=lambda: self._pdf.setEnabled(True),
            )
