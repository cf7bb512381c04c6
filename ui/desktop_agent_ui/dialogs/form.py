"""A page of named fields."""

from collections.abc import Mapping
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QFormLayout,
    QLayout,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from desktop_agent_ui.controls import (
    label,
)

T = TypeVar("T")


class FormPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._form = QFormLayout(self)
        self._form.setContentsMargins(20, 20, 20, 8)
        self._form.setHorizontalSpacing(18)
        self._form.setVerticalSpacing(9)
        self._form.setLabelAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)

    def add(self, name: str, field: QWidget | QLayout) -> None:
        title = label(name)
        if name:
            title.setMinimumHeight(31)
        if name and isinstance(field, QWidget):
            field.setAccessibleName(name)
        self._form.addRow(title, field)

    def text(self, name: str, value: str, example: str) -> QLineEdit:
        self.add(name, field := QLineEdit(value, placeholderText=example))
        return field

    def number(self, name: str, value: int, least: int, unit: str = "") -> QSpinBox:
        field = QSpinBox(minimum=min(least, value), maximum=100_000_000, suffix=f" {unit}".rstrip())
        field.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        field.setValue(value)
        field.setFixedWidth(170)
        self.add(name, field)
        return field

    def choice(self, name: str, value: T, options: Mapping[T, str]) -> QComboBox:
        self.add(name, field := QComboBox())
        for option, text in options.items():
            field.addItem(text, option)
        field.setCurrentIndex(list(options).index(value))
        return field
