"""The fields in which a preset gets its folder and its parameters' values."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QLineEdit

from desktop_agent.presets.format import Parameter
from desktop_agent_ui.controls import button, drop_down
from desktop_agent_ui.messages import ask_for_file, ask_for_folder
from desktop_agent_ui.presets.dialog_base import Form

EXAMPLES = {"number": "A number, such as 1234.5", "date": "A date, such as 2025-04-30"}


class ValueFields:
    def __init__(
        self,
        form: Form,
        folder: QLineEdit,
        parameters: Sequence[Parameter],
        values: Mapping[str, str],
    ) -> None:
        self._folder = folder
        self._fields = {
            each.name: self._add(form, each, values.get(each.name, each.default))
            for each in parameters
        }

    @property
    def typed(self) -> dict[str, str]:
        return {
            name: field.currentText() if isinstance(field, QComboBox) else field.text()
            for name, field in self._fields.items()
        }

    @property
    def first_empty(self) -> QComboBox | QLineEdit | None:
        return next((self._fields[name] for name, text in self.typed.items() if not text), None)

    def _add(self, form: Form, parameter: Parameter, value: str) -> QComboBox | QLineEdit:
        if parameter.type == "choice":
            choices = form.field(parameter.title, drop_down(parameter.title))
            choices.addItems(parameter.choices)
            choices.setCurrentText(value)
            return choices
        field = QLineEdit(value, placeholderText=EXAMPLES.get(parameter.type, ""))
        if parameter.type != "file":
            return form.field(parameter.title, field)
        choose = button("Choose…", partial(self._browse, field), name=f"Choose {parameter.title}")
        return form.field(parameter.title, field, choose)

    def _browse(self, field: QLineEdit) -> None:
        folder = folder_in(self._folder)

        def chosen(file: Path) -> None:
            if folder is None:
                self._folder.setText(str(file.parent))
            root = folder or file.parent
            field.setText(str(file.relative_to(root) if file.is_relative_to(root) else file))

        ask_for_file(field, "Choose a file", str(folder or ""), "", chosen)


def add_folder_field(form: Form, path: str, example: str = "") -> QLineEdit:
    field = QLineEdit(path, placeholderText=example)

    def browse() -> None:
        ask_for_folder(field, folder_in(field), lambda folder: field.setText(str(folder)))

    return form.field("Folder", field, button("Choose…", browse, name="Choose the folder"))


def folder_in(field: QLineEdit) -> Path | None:
    return Path(field.text().strip()) if field.text().strip() else None
