"""A folder's path, which can be typed or chosen."""

from pathlib import Path

from PySide6.QtWidgets import QLineEdit

from desktop_agent_ui.controls import button
from desktop_agent_ui.dialogs.messages import ask_for_folder
from desktop_agent_ui.presets.dialog_base import Form


def add_folder_field(form: Form, path: str, example: str = "") -> QLineEdit:
    field = QLineEdit(path, placeholderText=example)

    def browse() -> None:
        ask_for_folder(field, folder_in(field), lambda folder: field.setText(str(folder)))

    return form.field("Folder", field, button("Choose…", browse, name="Choose the folder"))


def folder_in(field: QLineEdit) -> Path | None:
    return Path(field.text().strip()) if field.text().strip() else None
