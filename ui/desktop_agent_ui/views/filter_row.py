"""A field above each of a table's columns, in which to type or pick its filter."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QMenu, QWidget, QWidgetAction

from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_ui.theme import DOWN_ICON
from desktop_agent_ui.views.table_filters import as_listed, example_for, listed, listing
from desktop_agent_ui.views.table_grid import GridView

HEIGHT, NARROWEST_FIELD, MOST_LISTED = 34, 92, 500


class FilterRow(QWidget):
    """Fields are made as their columns come into view, since a table may have thousands."""

    changed = Signal()

    def __init__(self, view: GridView) -> None:
        super().__init__()
        self.setFixedHeight(HEIGHT)
        self._view = view
        self._fields: dict[int, QLineEdit] = {}
        view.columns_moved.connect(self._place)

    @property
    def filters(self) -> dict[int, str]:
        return {at: field.text() for at, field in self._fields.items() if field.text().strip()}

    def field(self, section: int) -> QLineEdit:
        if section not in self._fields:
            column = self._view.table.grid.columns[section]
            field = self._fields[section] = QLineEdit(self, placeholderText=example_for(column))
            field.setAccessibleName(f"Filter {column.name}")
            field.setStyleSheet("padding: 2px 4px; font-size: 12px")
            field.textChanged.connect(self.changed)
            if column.type in ("text", "boolean"):
                place = QLineEdit.ActionPosition.TrailingPosition
                action = field.addAction(QIcon(str(DOWN_ICON)), place)
                action.setText("Choose values")
                action.setShortcut("Alt+Down")
                action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
                action.triggered.connect(lambda: self._offer_values(section))
        return self._fields[section]

    def clear(self) -> None:
        for field in self._fields.values():
            field.clear()

    def setVisible(self, visible: bool) -> None:
        super().setVisible(visible)
        self._place()

    def _place(self) -> None:
        if self.isHidden():
            return
        view, frozen = self._view, self._view.frozen_width
        first, last = view.columnAt(0), view.columnAt(view.viewport().width() - 1)
        seen = {*range(max(first, 0), view.table.columnCount() if last < 0 else last + 1)}
        for section in seen | self._fields.keys() | ({0} if frozen else set()):
            left = 0 if frozen and not section else view.columnViewportPosition(section)
            right = left + view.columnWidth(section)
            left = max(left, frozen) if section else left
            field = self.field(section)
            field.setGeometry(left + 5, 7, right - left - 10, HEIGHT - 8)
            field.setVisible(right - left > 24 and left < view.viewport().width())

    def _offer_values(self, section: int) -> None:
        field, states = self._fields[section], Qt.CheckState
        values = sorted(
            set(map(as_listed, set(self._view.table.grid.cells[section]))), key=str.casefold
        )
        chosen = {each.casefold() for each in listed(field.text())}
        choices = QListWidget()
        choices.setAccessibleName("Values")
        items = [QListWidgetItem(value, choices) for value in values[:MOST_LISTED]]
        for item in items:
            item.setCheckState(
                states.Checked if item.text().casefold() in chosen else states.Unchecked
            )
        choices.setFixedHeight(min(len(items), 10) * choices.sizeHintForRow(0) + 8)
        choices.itemChanged.connect(
            lambda: field.setText(
                listing(i.text() for i in items if i.checkState() == states.Checked)
            )
        )
        menu = QMenu(field)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        holder = QWidgetAction(menu)
        holder.setDefaultWidget(choices)
        menu.addAction(holder)
        if (more := len(values) - len(items)) > 0:
            menu.addAction(f"Type to find {counted(more, 'other value')}").setEnabled(False)
        menu.popup(field.mapToGlobal(field.rect().bottomLeft()))
        choices.setFocus()
