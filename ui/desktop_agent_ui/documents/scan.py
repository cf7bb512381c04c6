"""The offer to read a scan in the Files pane. It takes seconds, and at first a download."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from desktop_agent.cancel import Cancel
from desktop_agent.events import Working
from desktop_agent.problems import Problem
from desktop_agent_sandbox.protocol.tables import Preview
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import Feed, run_in_background
from desktop_agent_ui.controls import STRETCH, ProgressLine, button, column, paragraph, row

HINT = "This is a picture, so it is read by OCR, on this computer. That may first be downloaded."


class ScanOffer(QWidget):
    def __init__(
        self, backend: Backend, folder: Path, path: str, show: Callable[[Preview], object]
    ) -> None:
        super().__init__()
        self._backend, self._folder, self._path, self._show = backend, folder, path, show
        self._cancel = cancel = Cancel()
        self._start = button("Read its tables", self.read, "chip")
        self._hint = paragraph(HINT, "small")
        self._progress = ProgressLine()
        self.setLayout(column(row(self._start, STRETCH), self._hint, self._progress, gap=5))
        # Another file's preview would wait for this one.
        self.destroyed.connect(lambda: run_in_background(backend, cancel.set))

    def read(self) -> None:
        backend, folder, path, cancel = self._backend, self._folder, self._path, self._cancel
        feed = Feed[Working](
            self, lambda news: self._progress.report(news[-1].text, news[-1].fraction)
        )

        def work() -> Preview:
            return backend.service.reader.scan(
                folder, path, cancel, lambda *report: feed.put(Working(*report))
            )

        def fail(problem: Problem) -> None:
            self._show(Preview(error=str(problem)))

        self._start.hide()
        self._hint.hide()
        self._progress.report("Reading the picture…")
        run_in_background(self, work, self._show, fail, always=feed.close)
