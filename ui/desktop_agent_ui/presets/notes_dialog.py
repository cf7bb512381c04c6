"""A folder's standing notes."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from desktop_agent.settings import notes_for, with_notes
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.controls import paragraph
from desktop_agent_ui.presets.dialog_base import PresetDialog, text_box


class NotesDialog(PresetDialog):
    def __init__(self, parent: QWidget, backend: Backend, folder: Path) -> None:
        super().__init__(parent, f"Notes for {folder.name or folder}", "Save")
        self._backend = backend
        self._folder = folder
        example = "Revenue excludes VAT. The year starts in April."
        self._text = text_box(notes_for(backend.settings, folder), example)
        self._text.setAccessibleName("Notes")
        told = "The model gets these in each task in this folder, even if it sees only structure."
        self.body.addWidget(paragraph(told, "muted"))
        self.body.addWidget(self._text)
        self._text.setFocus()

    def submit(self) -> None:
        backend = self._backend
        backend.change(with_notes(backend.settings, self._folder, self._text.toPlainText()))
        self.accept()
