"""What a task shows before its first request."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from desktop_agent_ui.controls import STRETCH, button, column, frame, paragraph, row

EXAMPLES = (
    "Describe the tables in this folder, and what looks wrong in them",
    "Merge the files into one workbook and chart the totals",
    "Find duplicate rows and list them in a new file",
)


class Welcome(QWidget):
    folder_wanted = Signal()
    model_wanted = Signal()
    example_chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._title = paragraph(role="hero")
        self._promise = paragraph(role="muted")
        for text in (self._title, self._promise):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._folder = button("Choose a folder…", self.folder_wanted.emit, "primary")
        self._model = button("Choose a model…", self.model_wanted.emit)
        examples = [button(text, partial(self.example_chosen.emit, text)) for text in EXAMPLES]
        self._examples = frame(column(*examples))
        choices = row(STRETCH, self._folder, self._model, STRETCH, margins=(0, 6, 0, 0))
        middle = frame(column(self._title, self._promise, choices, self._examples, gap=12))
        middle.setFixedWidth(460)
        self.setLayout(column(STRETCH, row(STRETCH, middle, STRETCH), STRETCH))

    def describe(self, folder: str, direct: bool, has_model: bool) -> None:
        self._title.setText(
            f"What should be done in {folder}?" if folder else "Start with a folder"
        )
        if not folder:
            promise = (
                "Choose one, or drop it on this window, and say what you want in your own words. "
                "Drop files to give the task only those."
            )
        elif direct:
            promise = "Code will change this folder itself, with no review and no undo."
        else:
            promise = (
                "Code works on a copy, with no network. Nothing of yours is overwritten, "
                "moved or deleted until you have seen the change."
            )
        self._promise.setText(promise)
        self._folder.setVisible(not folder)
        self._model.setVisible(not has_model)
        self._examples.setVisible(bool(folder) and has_model)
