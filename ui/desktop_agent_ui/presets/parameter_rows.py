"""Editing a preset's parameters, a row each."""

from typing import get_args

from msgspec.structs import replace
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from desktop_agent.presets.format import Parameter, ParameterType
from desktop_agent_ui.controls import STRETCH, button, column, row, scrolling

TYPES: tuple[ParameterType, ...] = get_args(ParameterType)
BETWEEN = " | "
EXAMPLES = {"choice": f"North{BETWEEN}South", "date": "2025-04-30", "file": "sales.csv"}


class ParameterRows(QWidget):
    def __init__(self, parameters: tuple[Parameter, ...]) -> None:
        super().__init__()
        self._rows: list[_Row] = []
        self._list = column(gap=6)
        add = button("Add a parameter", lambda: self._add(Parameter("")).name.setFocus(), "link")
        area = scrolling(column(self._list, row(add, STRETCH), STRETCH, gap=4))
        area.setMinimumHeight(112)
        self.setLayout(column(area))
        for parameter in parameters:
            self._add(parameter)

    def parameters(self) -> tuple[Parameter, ...]:
        given = (each.parameter() for each in self._rows if not each.isHidden())
        return tuple(parameter for parameter in given if parameter.name or parameter.default)

    def _add(self, parameter: Parameter) -> "_Row":
        self._rows.append(added := _Row(parameter))
        self._list.addWidget(added)
        added.show()
        return added


class _Row(QWidget):
    def __init__(self, parameter: Parameter) -> None:
        super().__init__()
        self._before = parameter
        self.name = QLineEdit(parameter.name, placeholderText="Name")
        self.name.setAccessibleName("Parameter name")
        self.name.setFixedWidth(110)
        self._type = QComboBox()
        self._type.setAccessibleName("Parameter type")
        self._type.addItems([kind.capitalize() for kind in TYPES])
        self._type.setCurrentIndex(TYPES.index(parameter.type))
        self._value = QLineEdit(BETWEEN.join(parameter.choices) or parameter.default)
        self._value.setAccessibleName("Parameter value")
        self._value.setCursorPosition(0)
        remove = button("Remove", self.hide, "quiet", "Remove this parameter")
        self.setLayout(row(self.name, self._type, self._value, remove, gap=6))
        self._type.currentIndexChanged.connect(self._hint)
        self._hint()

    def parameter(self) -> Parameter:
        before, kind, text = self._before, TYPES[self._type.currentIndex()], self._value.text()
        name = "_".join(self.name.text().split())
        choices = tuple(filter(None, map(str.strip, text.split("|")))) if kind == "choice" else ()
        default = before.default if before.default in choices else next(iter(choices), text)
        label = before.label if name == before.name else ""
        return replace(before, name=name, type=kind, label=label, default=default, choices=choices)

    def _hint(self) -> None:
        self._value.setPlaceholderText(EXAMPLES.get(TYPES[self._type.currentIndex()], "Value"))
