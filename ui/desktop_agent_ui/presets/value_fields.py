"""The fields in which a preset's parameters get their values."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QLineEdit

from desktop_agent.presets.format import Parameter
from desktop_agent_ui.controls import button, drop_down
from desktop_agent_ui.dialogs.messages import ask_for_file
from desktop_agent_ui.presets.dialog_base import Form
from desktop_agent_ui.presets.folder_field import folder_in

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
