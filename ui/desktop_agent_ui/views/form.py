"""A page of named fields."""

from collections.abc import Mapping
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QLayout,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from desktop_agent_ui.controls import Margins, drop_down, label

T = TypeVar("T")


class FormPage(QWidget):
    def __init__(self, margins: Margins = (20, 20, 20, 8), name_width: int = 0) -> None:
        """Forms with the same `name_width` line up."""
        super().__init__()
        self._name_width = name_width
        self._form = QFormLayout(self)
        self._form.setContentsMargins(*margins)
        self._form.setHorizontalSpacing(18)
        self._form.setVerticalSpacing(9)
        self._form.setLabelAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)

    def add(self, name: str, field: QWidget | QLayout) -> None:
        title = label(name)
        title.setMinimumWidth(self._name_width)
        if name:
            title.setFixedHeight(31)
        if name and isinstance(field, QWidget):
            field.setAccessibleName(name)
        self._form.addRow(title, field)

    def show_row(self, field: QWidget | QLayout, shown: bool) -> None:
        self._form.setRowVisible(field, shown)

    def text(self, name: str, value: str, example: str) -> QLineEdit:
        self.add(name, field := QLineEdit(value, placeholderText=example))
        return field

    def number(self, name: str, value: int, least: int, unit: str = "") -> QSpinBox:
        field = QSpinBox(minimum=min(least, value), maximum=100_000_000, suffix=f" {unit}".rstrip())
        field.setValue(value)
        self._add_number(name, field)
        return field

    def decimal(self, name: str, value: float, least: float, most: float) -> QDoubleSpinBox:
        field = QDoubleSpinBox(minimum=min(least, value), maximum=max(most, value), singleStep=0.1)
        field.setValue(value)
        self._add_number(name, field)
        return field

    def choice(self, name: str, value: T, options: Mapping[T, str]) -> QComboBox:
        self.add(name, field := drop_down(name))
        for option, text in options.items():
            field.addItem(text, option)
        field.setCurrentIndex(list(options).index(value))
        return field

    def _add_number(self, name: str, field: QAbstractSpinBox) -> None:
        field.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        field.setFixedWidth(170)
        self.add(name, field)
