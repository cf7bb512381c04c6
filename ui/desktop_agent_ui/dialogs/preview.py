"""What the model would be sent if the typed request were run now."""

from typing import Any

from PySide6.QtWidgets import QDialog, QWidget

from desktop_agent.cancel import Cancel
from desktop_agent.history.request_text import request_text
from desktop_agent.models.providers import destination
from desktop_agent.problems import Problem
from desktop_agent_ui.background import run_in_background
from desktop_agent_ui.controls import STRETCH, button, column, label, paragraph, reading_box, row
from desktop_agent_ui.open_task import OpenTask

LATER = {
    "full": "Later requests add what each step prints, which can be any value.",
    "structure": "Later requests add only whether each step worked, and the sizes of its tables.",
}


class PreviewDialog(QDialog):
    def __init__(self, parent: QWidget, task: OpenTask) -> None:
        super().__init__(parent)
        self.setWindowTitle("Desktop Agent")
        self._text = reading_box("The first request", "Looking at the folder…")
        facts = (
            f"Nothing has been sent. If you press Run, this goes to {destination(task.model)}, "
            f"word for word. {LATER[task.privacy]}"
        )
        close = button("Close", self.accept, "primary")
        parts = (label("What will be sent", "title"), paragraph(facts, "muted"), self._text)
        self.setLayout(column(*parts, row(STRETCH, close), margins=(24, 22, 24, 20)))
        self.resize(760, 640)
        close.setFocus()
        cancel = Cancel()
        self.finished.connect(lambda: run_in_background(parent, cancel.set))
        run_in_background(self, task.preview(cancel), self._show, self._fail)

    def _show(self, request: dict[str, Any]) -> None:
        self._text.setPlainText(request_text(request))
        # The app's standing instructions come first, and the person's own data after them.
        if not (found := self._text.document().find("── user ──")).isNull():
            self._text.verticalScrollBar().setValue(found.block().firstLineNumber())

    def _fail(self, problem: Problem) -> None:
        self._text.setPlainText(str(problem))
