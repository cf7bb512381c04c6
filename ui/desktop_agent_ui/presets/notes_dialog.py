"""A folder's standing notes."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from desktop_agent.presets.notes import notes_for, with_notes
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.controls import paragraph
from desktop_agent_ui.presets.dialog_base import PresetDialog, text_box


class NotesDialog(PresetDialog):
    def __init__(self, parent: QWidget, core: Backend, folder: Path) -> None:
        super().__init__(parent, f"Notes for {folder.name or folder}", "Save")
        self._core = core
        self._folder = folder
        example = "Revenue excludes VAT. The year starts in April."
        self._text = text_box(notes_for(core.settings, folder), example)
        self._text.setAccessibleName("Notes")
        told = "The model gets these in each task in this folder, even if it sees only structure."
        self.body.addWidget(paragraph(told, "muted"))
        self.body.addWidget(self._text)
        self._text.setFocus()

    def submit(self) -> None:
        core = self._core
        core.change(with_notes(core.settings, self._folder, self._text.toPlainText()))
        self.accept()
