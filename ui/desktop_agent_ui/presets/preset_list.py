"""The presets, at the top of the sidebar."""

from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QMenu, QSizePolicy, QWidget

from desktop_agent.presets.schedules.store import summary_line
from desktop_agent.presets.store import is_starter
from desktop_agent.problems import Problem
from desktop_agent.service import Service
from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import Newest, run_in_background
from desktop_agent_ui.controls import STRETCH, button, column, label, row, tooltip
from desktop_agent_ui.messages import tell
from desktop_agent_ui.panels.history import ROW_HEIGHT, SUBTITLE, TASK, Rows
from desktop_agent_ui.presets.commands import PresetCommands

# Of the window's height. The rest of the list scrolls.
SHARE = 0.34
FAULT = Qt.ItemDataRole.UserRole + 1
# Starters fill the list up to this many rows. The others are folded away.
FEW = 3


class Entry(NamedTuple):
    name: str
    subtitle: str
    fault: str = ""
    # A starter that the person has not scheduled.
    is_spare: bool = False


class PresetList(QWidget):
    def __init__(self, backend: Backend, commands: PresetCommands, search: QLineEdit) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self._backend = backend
        self._commands = commands
        self._search = search
        self._newest = Newest()
        self._entries: list[Entry] = []
        self.list = QListWidget()
        self.list.setMouseTracking(True)
        self.list.setProperty("role", "history")
        self.list.setAccessibleName("Presets")
        self.list.setItemDelegate(Rows(self.list))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.list.setFixedHeight(0)
        menu = QMenu(self)
        menu.addAction("New Preset…", commands.new)
        menu.addAction("Import…", commands.import_file)
        add = button("Add", None, "quiet", "Add a preset")
        add.setMenu(menu)
        heading = row(label("Presets", "section"), STRETCH, add, margins=(12, 11, 8, 4))
        self._unfolded = False
        self._fold = button("", self._toggle_starters, "quiet")
        self._fold.hide()
        fold = row(self._fold, STRETCH, margins=(6, 0, 0, 0))
        self.setLayout(column(heading, self.list, fold, gap=0, margins=(0, 0, 0, 6)))
        self.list.itemClicked.connect(self._open)
        self.list.customContextMenuRequested.connect(self._show_menu)
        search.textChanged.connect(self._show)
        commands.changed.connect(self.refresh)
        search.window().installEventFilter(self)

    def refresh(self) -> None:
        def loaded(entries: list[Entry]) -> None:
            if entries != self._entries:
                self._entries = entries
                self._show()

        def failed(problem: Problem) -> None:
            loaded([Entry("Presets", "Cannot be read", str(problem))])

        backend = self._backend
        self._newest.next()
        run_in_background(
            self, lambda: _entries(backend.service), self._newest.only(loaded), failed
        )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._fit()
        return False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.list.currentItem():
            self._open(self.list.currentItem())
        else:
            super().keyPressEvent(event)

    def _show(self) -> None:
        words = self._search.text().casefold().split()
        self.list.clear()
        kept = max(FEW, sum(not entry.is_spare for entry in self._entries))
        more = len(self._entries[kept:])
        self._fold.setText("Show fewer" if self._unfolded else counted(more, "more starter"))
        self._fold.setVisible(bool(more) and not words)
        for name, subtitle, fault, _ in self._entries[: None if words or self._unfolded else kept]:
            if all(word in name.casefold() for word in words):
                item = QListWidgetItem(name, self.list)
                for role, text in ((TASK, name), (SUBTITLE, subtitle), (FAULT, fault)):
                    item.setData(role, text)
                item.setToolTip(tooltip(fault or name))
        self._fit()

    def _toggle_starters(self) -> None:
        self._unfolded = not self._unfolded
        self._show()

    def _fit(self) -> None:
        rows = min(self.list.count(), int(self.window().height() * SHARE / ROW_HEIGHT))
        self.list.setFixedHeight(rows * ROW_HEIGHT)

    def _open(self, item: QListWidgetItem) -> None:
        self.list.clearSelection()
        if fault := item.data(FAULT):
            tell(self, "This preset cannot be read", fault)
        else:
            self._commands.open(item.text())

    def _show_menu(self, where: QPoint) -> None:
        if item := self.list.itemAt(where):
            name, menu = item.text(), QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.aboutToHide.connect(self.list.clearSelection)
            if item.data(FAULT):
                menu.addAction("Delete…", lambda: self._commands.delete(name))
            else:
                menu.addAction("Run…", lambda: self._commands.run(name))
                for text, act in self._commands.for_preset(name).items():
                    menu.addAction(text, act)
            menu.popup(self.list.viewport().mapToGlobal(where))


def _entries(service: Service) -> list[Entry]:
    shelf = service.presets.all()
    schedules = service.schedules.all()
    entries = [Entry(b.file.name, "Cannot be read", f"{b.cause}\n\n{b.fix}") for b in shelf.broken]
    for file, preset in shelf.presets.items():
        subtitle = summary_line(preset, schedules)
        is_spare = is_starter(file) and subtitle == summary_line(preset)
        entries.append(Entry(preset.name, subtitle, is_spare=is_spare))
    return sorted(entries, key=lambda entry: entry.is_spare)
