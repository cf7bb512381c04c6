"""The left pane: past tasks by day, with search."""

from collections.abc import Sequence
from datetime import date
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QColor, QFont, QKeySequence, QPainter
from PySide6.QtWidgets import (
    QFrame,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from desktop_agent.problems import Problem
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import Newest, run_in_background
from desktop_agent_ui.controls import (
    STRETCH,
    button,
    column,
    draw_text,
    paragraph,
    row,
    say,
    tooltip,
)
from desktop_agent_ui.theme import colours

if TYPE_CHECKING:
    from desktop_agent.history.log import TaskSummary

TASK = Qt.ItemDataRole.UserRole
SUBTITLE = Qt.ItemDataRole.AccessibleDescriptionRole
STATE = TASK + 10
MOST_LISTED = 500
ROW_HEIGHT = 48


def day_name(day: date, today: date) -> str:
    age = (today - day).days
    if age in (0, 1):
        return ("Today", "Yesterday")[age]
    if 1 < age < 7:
        return f"{day:%A}"
    return f"{day.day} {day:%B}" + ("" if day.year == today.year else f" {day.year}")


class Rows(QStyledItemDelegate):
    """Draws a heading where a row has no task, and otherwise a title above a subtitle."""

    def sizeHint(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> QSize:
        return QSize(0, ROW_HEIGHT if index.data(TASK) else 38)

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        # Slow to load, and there are no rows to paint until the window has started.
        from PySide6.QtWidgets import QStyle

        look, area = colours(), option.rect

        def write(text: str, top: int, pixels: int, bold: bool, ink: str, whole: str = "") -> None:
            font = QFont(option.font)
            font.setPixelSize(pixels)
            font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
            painter.setFont(font)
            painter.setPen(QColor(ink))
            metrics = painter.fontMetrics()
            room = area.width() - 20 - metrics.horizontalAdvance(whole)
            cut = metrics.elidedText(text, Qt.TextElideMode.ElideRight, room)
            # A letter or two of a name tell nothing.
            shown = (cut if cut == text or len(cut) > 4 else "") + whole
            shown = metrics.elidedText(
                shown.removeprefix(" · "), Qt.TextElideMode.ElideRight, area.width() - 12
            )
            draw_text(painter, area.adjusted(12, top, 0, 0), Qt.AlignmentFlag.AlignLeft, shown)

        painter.save()
        if index.data(TASK):
            selected = bool(option.state & QStyle.StateFlag.State_Selected)
            pointed = QStyle.StateFlag.State_MouseOver | QStyle.StateFlag.State_HasFocus
            if selected or option.state & pointed:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(look.selected if selected else look.tint))
                painter.drawRoundedRect(area.adjusted(0, 1, 0, -1), 7, 7)
            write(index.data(), 7, 13, selected, look.text)
            # A folder's long name gives way to the state that follows it.
            state = index.data(STATE) or ""
            write(index.data(SUBTITLE).removesuffix(state), 26, 12, False, look.muted, state)
        else:
            write(index.data(), 15, 12, True, look.muted)
        painter.restore()


class HistoryPane(QFrame):
    new_wanted = Signal()
    settings_wanted = Signal()
    # Each of these carries a task's id.
    chosen = Signal(str)
    rename_wanted = Signal(str)
    delete_wanted = Signal(str)
    loaded = Signal()

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self.setProperty("role", "sidebar")
        self.setMinimumWidth(170)
        self._backend = backend
        self._newest = Newest()
        self._current: str | None = None
        self._shown: object = None
        # The tasks whose runs wait for a reply.
        self.waiting: set[str | None] = set()
        self.titles: dict[str, str] = {}
        self.search = QLineEdit(placeholderText="Search")
        # Only when it is needed, since loading its icon would slow the start.
        self.search.textEdited.connect(lambda: self.search.setClearButtonEnabled(True))
        self.search.setAccessibleName("Search tasks")
        self._empty = paragraph(role="small")
        self._empty.setContentsMargins(12, 14, 8, 0)
        self._empty.hide()
        self.list = QListWidget()
        self.list.setMouseTracking(True)
        self.list.setProperty("role", "history")
        self.list.setAccessibleName("Tasks")
        self.list.setItemDelegate(Rows(self.list))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        top = column(
            button("+  New task", self.new_wanted.emit, name="New task"),
            self.search,
            gap=9,
            margins=(8, 0, 8, 8),
        )
        bottom = row(
            button("Settings", self.settings_wanted.emit, "nav"), STRETCH, margins=(8, 8, 0, 0)
        )
        # Filled once the window has started.
        self.presets = column()
        parts = (top, self.presets, self._empty, self.list, bottom)
        self.setLayout(column(*parts, gap=0, margins=(8, 16, 8, 16)))

        pause = QTimer(self, singleShot=True, interval=150)
        pause.timeout.connect(self.refresh)
        self.search.textChanged.connect(lambda: pause.start())
        self.list.itemSelectionChanged.connect(self._selected)
        self.list.customContextMenuRequested.connect(self._show_menu)
        delete = QAction(self.list, shortcutContext=Qt.ShortcutContext.WidgetShortcut)
        delete.setShortcut(QKeySequence.StandardKey.Delete)
        delete.triggered.connect(lambda: self._current and self.delete_wanted.emit(self._current))
        self.list.addAction(delete)

    def refresh(self) -> None:
        backend, wanted = self._backend, self.search.text().strip()
        self._newest.next()
        run_in_background(
            self, lambda: backend.service.tasks(wanted), self._newest.only(self._show), self._fail
        )

    def mark(self, task_id: str | None) -> None:
        self._current = task_id
        self.list.blockSignals(True)
        self.list.clearSelection()
        for position in range(self.list.count()):
            if task_id and self.list.item(position).data(TASK) == task_id:
                self.list.setCurrentRow(position)
        self.list.blockSignals(False)

    def step(self, by: int) -> None:
        """Choose the task above or below the current one."""
        rows = (self.list.item(position).data(TASK) for position in range(self.list.count()))
        listed = list(filter(None, rows))
        position = listed.index(self._current) + by if self._current in listed else 0
        if 0 <= position < len(listed):
            self.chosen.emit(listed[position])

    def _show(self, tasks: Sequence["TaskSummary"]) -> None:
        today, searching = date.today(), self.search.text().strip()
        say(
            self._empty,
            "" if tasks else "No task matches." if searching else "Your tasks will be listed here.",
        )
        if self._shown == (tasks, today, self.waiting):
            return
        self._shown = tasks, today, self.waiting
        self.titles.update({task.id: task.title for task in tasks})
        place = self.list.verticalScrollBar().value()
        self.list.blockSignals(True)
        self.list.clear()
        for day, of_day in groupby(
            tasks[:MOST_LISTED], lambda task: date.fromtimestamp(task.updated)
        ):
            self._add_heading(day_name(day, today))
            for task in of_day:
                item = QListWidgetItem(task.title, self.list)
                facts = [Path(task.folder).name, task.status]
                if task.id in self.waiting:
                    facts = ["Needs your reply"]
                item.setData(TASK, task.id)
                item.setData(SUBTITLE, " · ".join(filter(None, facts)))
                item.setData(STATE, "".join(f" · {fact}" for fact in facts[1:] if fact))
                item.setToolTip(tooltip(f"{task.title}\n{task.folder}\n{task.status}".strip()))
        if len(tasks) > MOST_LISTED:
            self._add_heading("Search to find older tasks")
        self.mark(self._current)
        self.list.doItemsLayout()
        self.list.verticalScrollBar().setValue(place)
        self.loaded.emit()

    def _add_heading(self, text: str) -> None:
        QListWidgetItem(text, self.list).setFlags(Qt.ItemFlag.NoItemFlags)

    def _fail(self, problem: Problem) -> None:
        say(self._empty, str(problem))

    def _selected(self) -> None:
        for item in self.list.selectedItems():
            self.chosen.emit(item.data(TASK))

    def _show_menu(self, where: QPoint) -> None:
        item = self.list.itemAt(where)
        if item and (task_id := item.data(TASK)):
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addAction("Rename…", lambda: self.rename_wanted.emit(task_id))
            menu.addAction("Delete…", lambda: self.delete_wanted.emit(task_id))
            menu.popup(self.list.viewport().mapToGlobal(where))
