"""The answer, and under it the app's own account of what it rests on."""

from collections.abc import Sequence
from contextlib import suppress

from PySide6.QtCore import QUrl, Signal
from PySide6.QtGui import QCursor, QDesktopServices, QGuiApplication, QImage
from PySide6.QtWidgets import QLayout, QToolTip, QWidget

from desktop_agent.events import Answered, Chart, Figure, MadeFile, ScriptUse
from desktop_agent.history.receipt_text import receipt_details, receipt_line
from desktop_agent.history.transcript import Item
from desktop_agent.problems import Problem
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import Newest, run_in_background
from desktop_agent_ui.cards.displays import load_picture
from desktop_agent_ui.cards.file import open_made_file
from desktop_agent_ui.cards.warnings import WarningsBox
from desktop_agent_ui.controls import acknowledge, button, column, frame, paragraph, row, tooltip
from desktop_agent_ui.views.markdown import MarkdownView, figure_hint, pictures_named

MOST_DETAILS = 200
# In large print, a longer line would wrap, and a printed table would fall apart.
LARGE_LINE = 64
CAVEAT = (
    "A blue figure was worked out by a step: click it to see its rows. That does not show that the "
    "step's method is right. A dotted figure needs checking: point at it to see why."
)


class AnswerCard(QWidget):
    figure_chosen = Signal(object)
    unfolded = Signal()

    def __init__(
        self, backend: Backend, answer: Answered, run: str = "", script: ScriptUse | None = None
    ) -> None:
        super().__init__()
        self._backend = backend
        self._answer = answer
        self._newest = Newest()
        self._run_that_made: dict[str, str] = {}
        # What a script prints is its result, and no aside.
        is_large = script and all(len(line) <= LARGE_LINE for line in answer.text.splitlines())
        self.text = MarkdownView("Answer", pixels=15, code_pixels=17 if is_large else 0)
        self.text.figure_clicked.connect(self._figure_clicked)
        self.text.file_clicked.connect(self._open_file)
        self.text.source_clicked.connect(lambda url: QDesktopServices.openUrl(QUrl(url)))
        grounded = answer.receipt.reads or answer.receipt.sources or answer.receipt.queries
        role = "small" if grounded and not answer.receipt.unfound_links else "warning"
        receipt = paragraph(receipt_line(answer), role)
        receipt.setAccessibleName("Receipt")
        self._toggle = button("Show receipt", self._toggle_details, "quiet")
        self._copy = button("Copy", self._copy_answer, "quiet", "Copy answer")
        line = row(receipt, self._toggle, self._copy, gap=5)
        line.setStretch(0, 1)
        self._details = paragraph(role="small")
        self._well = frame(column(self._details, margins=(14, 10, 14, 10)), "well")
        self._well.hide()
        parts: list[QWidget | QLayout] = [self.text, line, self._well]
        if answer.receipt.warnings:
            preset = script.preset if script else ""
            parts.insert(0, WarningsBox(backend, answer.receipt.warnings, preset, run))
        self.setLayout(column(*parts, gap=6, margins=(0, 9, 0, 5)))

    def show_with(self, items: Sequence[Item]) -> None:
        """Show the answer, letting it refer to the files and charts among `items`."""
        blobs: dict[str, str] = {}
        for item in items:
            match item.content:
                case Chart(paths=paths, blob=blob):
                    blobs.update(dict.fromkeys(paths, blob))
                    self._run_that_made.update(dict.fromkeys(paths, item.run))
                case MadeFile(path=path, png_blob=blob):
                    self._run_that_made[path] = item.run
                    # A chart's own picture is sharper than its file's thumbnail.
                    if blob:
                        blobs.setdefault(path, blob)
        self._render({})
        self._newest.next()
        if wanted := pictures_named(self._answer.text, list(blobs)):
            backend, chosen = self._backend, {path: blobs[path] for path in wanted}
            run_in_background(self, lambda: _load(backend, chosen), self._newest.only(self._render))

    def _render(self, pictures: dict[str, QImage]) -> None:
        answer, files = self._answer, list(self._run_that_made)
        sources = answer.receipt.sources
        self.text.show_markdown(answer.text, answer.figures, files, pictures, sources)

    def _figure_clicked(self, figure: Figure) -> None:
        if figure.step is None:
            QToolTip.showText(QCursor.pos(), tooltip(figure_hint(figure)), self)
        else:
            self.figure_chosen.emit(figure)

    def _open_file(self, path: str) -> None:
        open_made_file(self, self._backend, self._run_that_made[path], path)

    def _toggle_details(self) -> None:
        opening = self._well.isHidden()
        lines = receipt_details(self._answer) or ["No step read a file from the folder."]
        # What is missing comes last, and must not be the part that is cut.
        if (hidden := len(lines) - MOST_DETAILS) > 0:
            half = MOST_DETAILS // 2
            lines[half:-half] = [f"… and {hidden:,} more …"]
        self._details.setText("\n".join([*lines, "", CAVEAT] if self._answer.figures else lines))
        self._well.setVisible(opening)
        self._toggle.setText("Hide receipt" if opening else "Show receipt")
        if opening:
            self.unfolded.emit()

    def _copy_answer(self) -> None:
        QGuiApplication.clipboard().setText(self._answer.text)
        acknowledge(self._copy, "Copied")


def _load(backend: Backend, blobs: dict[str, str]) -> dict[str, QImage]:
    pictures = {}
    for path, blob in blobs.items():
        # The picture's own card says what is wrong with it.
        with suppress(OSError, Problem):
            pictures[path] = load_picture(backend, blob)
    return pictures
