"""The main window: its panes, how they are wired together, and its start and end.

This is the first stage, in which the person can already type. `app` adds the rest.
"""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import QEvent, QSize, Qt, QTimer, Signal
from PySide6.QtGui import (
    QCloseEvent,
    QDragEnterEvent,
    QDragLeaveEvent,
    QDropEvent,
    QGuiApplication,
    QPaintEvent,
)
from PySide6.QtWidgets import QMainWindow, QSplitter

from desktop_agent_ui import notifications
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import run_in_background, wait_for_background
from desktop_agent_ui.controls import column, frame
from desktop_agent_ui.messages import (
    ask_for_folder,
    confirm,
    present,
)
from desktop_agent_ui.open_task import OpenTask
from desktop_agent_ui.open_tasks import OpenTasks, dropped_paths, folder_holding
from desktop_agent_ui.panels.centre import CentrePane
from desktop_agent_ui.panels.history import HistoryPane
from desktop_agent_ui.theme import apply_theme, colours

if TYPE_CHECKING:
    from desktop_agent.runs.tasks import Launch

MENUS = ("File", "Edit", "Task", "Presets", "View", "Help")


class Window(QMainWindow):
    first_painted = Signal()
    tab_wanted = Signal(int)
    # The shown task, or its state, has changed.
    refreshed = Signal()
    # The person is back from another program, where files may have changed.
    returned = Signal()

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.setWindowTitle("Desktop Agent")
        self.backend = backend
        self._theme = backend.settings.theme
        apply_theme(self._theme)
        self._colours = colours()
        self._painted = self._leaving = False
        self.tasks = OpenTasks(backend, OpenTask(backend, self._last_folder()))
        self.history = HistoryPane(backend)
        self.centre = CentrePane(backend, self.task)
        self.composer = self.centre.composer
        self.side = column()
        self._panes = QSplitter(handleWidth=1, childrenCollapsible=False)
        # They are filled once the window has started.
        self.menus = {name: self.menuBar().addMenu(f"&{name}") for name in MENUS}
        self._lay_out()
        self._connect()
        self._refresh()
        self.composer.field.setFocus()

    @property
    def task(self) -> OpenTask:
        return self.tasks.current

    def new_task(self) -> None:
        if self.task.begun:
            self.tasks.show(OpenTask(self.backend, self._last_folder()))
        self.task.allow_network(False)
        self.composer.field.setFocus()

    def begin(self, task: OpenTask) -> None:
        """Show a task that has just been made, with the keys going to its request box."""
        self.tasks.show(task)
        # Or they would go to some button, which the first space would press.
        self.composer.field.setFocus()

    def browse(self) -> None:
        ask_for_folder(self, self.task.folder, self.choose_folder)

    def choose_folder(self, folder: Path, only: tuple[str, ...] = (), direct: bool = False) -> None:
        """A task keeps its folder, so this starts another, and takes along what was typed."""
        task = OpenTask(self.backend, folder, direct, only)
        task.draft, self.task.draft = self.task.draft, ""
        task.private = self.task.private and not self.task.begun
        task.give(self.task.connections)
        if not only and not task.has_no_folder:
            self.backend.remember_folder(folder)
        self.begin(task)
        task.warm_up()

    def choose_connections(self, names: tuple[str, ...]) -> None:
        """A task needs no folder of the person's to use one."""
        task = self.task
        task.give(names)
        if task.folder is None or (task.has_no_folder and not task.begun):
            self.choose_no_folder()

    def choose_no_folder(self) -> None:
        backend, task = self.backend, self.task

        def show(folder: Path) -> None:
            if task is self.task and folder != task.folder:
                self.choose_folder(folder)

        if names := task.connections:
            run_in_background(self, lambda: backend.service.connections.folder(names[0]), show)

    def open_task(self, task_id: str) -> None:
        self.tasks.open(task_id)

    def run_preset(self, launch: "Launch") -> None:
        self.begin(OpenTask.launched(self.backend, launch))

    def prepare_for_newcomer(self) -> None:
        self.centre.prepare_for_newcomer()

    def try_example(self) -> None:
        self.new_task()
        self.centre.try_example()

    def open_settings(self, at_connections: bool = False) -> None:
        from desktop_agent_ui.dialogs.settings import SettingsDialog

        dialog = SettingsDialog(self, self.backend, self.task)
        if at_connections:
            dialog.tabs.setCurrentWidget(dialog.connections)
        present(dialog)

    def check_sandbox(self) -> None:
        from desktop_agent_ui.dialogs.sandbox import SandboxDialog

        dialog = SandboxDialog(self, self.backend)
        dialog.finished.connect(lambda: self.task.warm_up_again() if self.task.problem else None)
        present(dialog)

    def shut_down(self) -> None:
        """End every run and sandbox. This blocks, so it comes after the window has closed."""
        self.backend.preparation.cancel()
        for task in self.tasks:
            run_in_background(self, task.release())
        wait_for_background(seconds=8)
        self.backend.close()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._painted:
            self._painted = True
            QTimer.singleShot(0, self, self.first_painted.emit)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.returned.emit()

    def closeEvent(self, event: QCloseEvent) -> None:
        def leave() -> None:
            self._leaving = True
            self.close()

        if any(task.running for task in self.tasks) and not self._leaving:
            event.ignore()
            text = "Quitting stops it. Its steps stay in the history, and nothing more is applied."
            confirm(self, "A task is still running", text, "Stop and quit", leave)
        else:
            geometry, panes = bytes(self.saveGeometry().data()), tuple(self._panes.sizes())
            self.backend.change(replace(self.backend.settings, window=geometry, panes=panes))

    def focusNextPrevChild(self, forward: bool) -> bool:
        from desktop_agent_ui.keyboard import move_focus

        return move_focus(self, forward)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if dropped_paths(event):
            # Never a move: the program that the files came from would delete them.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            self.composer.show_drop_target(True)

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self.composer.show_drop_target(False)

    def dropEvent(self, event: QDropEvent) -> None:
        self.composer.show_drop_target(False)
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        run_in_background(
            self,
            partial(folder_holding, dropped_paths(event)),
            lambda found: self.choose_folder(*found),
        )

    def _lay_out(self) -> None:
        # What a full HD screen leaves at 200%.
        self.setMinimumSize(900, 480)
        settings = self.backend.settings
        if not (settings.window and self.restoreGeometry(settings.window)):
            self.resize((self.screen().availableSize() * 0.96).boundedTo(QSize(1360, 900)))
        side = frame(self.side)
        side.setMinimumWidth(270)
        for pane, stretch in ((self.history, 1), (self.centre, 3), (side, 1)):
            self._panes.addWidget(pane)
            self._panes.setStretchFactor(self._panes.count() - 1, stretch)
        usual = [round(self.width() * share) for share in (0.174, 0.576, 0.25)]
        self._panes.setSizes(settings.panes if len(settings.panes) == len(usual) else usual)
        self.setCentralWidget(self._panes)

    def _connect(self) -> None:
        history, centre, composer = self.history, self.centre, self.composer
        history.new_wanted.connect(self.new_task)
        history.chosen.connect(self.open_task)
        history.loaded.connect(self._refresh)
        history.settings_wanted.connect(self.open_settings)
        centre.settings_wanted.connect(self.open_settings)
        centre.folder_wanted.connect(self.browse)
        centre.example_ready.connect(self.run_preset)
        composer.check_wanted.connect(self.check_sandbox)
        composer.folder_chip.chosen.connect(self.choose_folder)
        composer.folder_chip.none_wanted.connect(self.choose_no_folder)
        composer.connections_chip.chosen.connect(self.choose_connections)
        composer.connections_chip.settings_wanted.connect(partial(self.open_settings, True))
        # The command line may have changed the folder's privacy.
        self.returned.connect(lambda: self.task.state_changed.emit())
        self.tasks.shown.connect(self._show)
        self.tasks.adopted.connect(self._watch)
        self._watch(self.task)
        self.backend.settings_changed.connect(self._settings_changed)
        QGuiApplication.styleHints().colorSchemeChanged.connect(
            self._restyle, Qt.ConnectionType.QueuedConnection
        )

    def _last_folder(self) -> Path | None:
        return next(map(Path, self.backend.settings.recent_folders), None)

    def _watch(self, task: OpenTask) -> None:
        task.run_turned.connect(self._run_turned)
        notifications.watch(self, task)

    def _show(self, task: OpenTask) -> None:
        self.centre.show_task(task)
        self._refresh()

    def _run_turned(self) -> None:
        self.history.waiting = {task.id for task in self.tasks if task.waiting}
        self.history.refresh()
        self._refresh()

    def _refresh(self) -> None:
        title = self.history.titles.get(self.task.id or "", "")
        self.centre.show_title(title or next((text for _, text in self.task.runs), "New task"))
        self.history.mark(self.task.id)
        self.refreshed.emit()

    def _settings_changed(self) -> None:
        if self._theme != self.backend.settings.theme:
            self._theme = self.backend.settings.theme
            self._restyle()

    def _restyle(self) -> None:
        apply_theme(self._theme)
        if self._colours != colours():
            self._colours = colours()
            # Rich text and code hold their colours, so they are drawn afresh.
            self.tasks.show(self.task)
