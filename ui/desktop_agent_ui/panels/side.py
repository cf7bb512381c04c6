"""The right pane: Files, Changes and Details, above the status line."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTabWidget, QWidget

from desktop_agent.history.receipt_text import usage_line
from desktop_agent.history.transcript import totals
from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.controls import Line, column, frame, label, row, set_role
from desktop_agent_ui.open_task import OpenTask
from desktop_agent_ui.panels.changes import ChangesTab
from desktop_agent_ui.panels.details import DetailsTab
from desktop_agent_ui.panels.files import FilesTab


class SidePane(QWidget):
    folder_changed = Signal()

    def __init__(self, backend: Backend, task: OpenTask) -> None:
        super().__init__()
        self._task = task
        self._logged = self._waiting = 0
        self._files, self._changes, self._details = (
            FilesTab(backend),
            ChangesTab(backend),
            DetailsTab(backend),
        )
        self.tabs = QTabWidget()
        self.tabs.tabBar().setAccessibleName("Right pane")
        self.tabs.addTab(self._files, "Files")
        self.tabs.addTab(self._changes, "Changes")
        self.tabs.addTab(self._details, "Details")
        self._dot = label("●")
        self._status = Line(role="small")
        self._status.setAccessibleName("Status")
        status = frame(row(self._dot, self._status, gap=6, margins=(19, 13, 12, 14)), "footer")
        self.setLayout(column(self.tabs, status, gap=0))
        self._changes.counted.connect(self._count_changes)
        self._changes.folder_changed.connect(self._files.refresh)
        self._changes.folder_changed.connect(self.folder_changed)
        self._attach(task)

    def show_task(self, task: OpenTask) -> None:
        self._task.grew.disconnect(self._grew)
        self._task.state_changed.disconnect(self._describe)
        self._task.run_turned.disconnect(self.refresh)
        if not task.log:
            self.tabs.setCurrentWidget(self._files)
        self._attach(task)

    def go_to(self, tab: int) -> None:
        self.tabs.setCurrentIndex(tab)
        self.tabs.setFocus()

    def refresh(self) -> None:
        self._files.refresh()
        self._changes.refresh()

    def _attach(self, task: OpenTask) -> None:
        self._task = task
        self._logged = len(task.log)
        task.grew.connect(self._grew)
        task.state_changed.connect(self._describe)
        task.run_turned.connect(self.refresh)
        for tab in (self._files, self._changes, self._details):
            tab.show_task(task)
        self._describe()

    def _grew(self) -> None:
        if self._logged != len(self._task.log):
            self._logged = len(self._task.log)
            self._details.refresh()
            self._describe()

    def _count_changes(self, waiting: int) -> None:
        self.tabs.setTabText(
            self.tabs.indexOf(self._changes), f"Changes ({waiting:,})" if waiting else "Changes"
        )
        if waiting > self._waiting:
            self.tabs.setCurrentWidget(self._changes)
        self._waiting = waiting

    def _describe(self) -> None:
        self._files.show_connections()
        task, so_far = self._task, totals(self._task.log)
        if so_far.engine:
            role = "good"
            text = f"{so_far.engine} · {counted(so_far.steps, 'step')} · {usage_line(so_far.usage)}"
        elif task.ready:
            role, text = "good", "The sandbox is ready"
        elif task.problem or (task.log and not task.running):
            role, text = "caution", "The sandbox has not started"
        elif task.warm:
            role, text = "info", "Getting the sandbox ready…"
        else:
            role, text = (
                "section",
                "The sandbox starts when you type" if task.folder else "No folder yet",
            )
        set_role(self._dot, "info" if task.running else role)
        self._status.setText(text)
