"""The main window: its panes, how they are wired together, and its start and end.

It is built in two stages, so that the person can type before the rest has been imported.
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

from desktop_agent.problems import Problem
from desktop_agent_ui import notifications, task_commands
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import run_in_background, wait_for_background
from desktop_agent_ui.controls import column, frame
from desktop_agent_ui.dialogs.messages import (
    ask_for_folder,
    confirm,
    present,
    show_problem,
    tell,
)
from desktop_agent_ui.dropping import dropped_paths, folder_holding
from desktop_agent_ui.open_task import OpenTask
from desktop_agent_ui.open_tasks import OpenTasks
from desktop_agent_ui.panels.centre import CentrePane
from desktop_agent_ui.panels.history import HistoryPane
from desktop_agent_ui.theme import apply_theme, colours

if TYPE_CHECKING:
    from desktop_agent.runs.tasks import Launch

MENUS = ("File", "Edit", "Task", "Presets", "View", "Help")


class Window(QMainWindow):
    tab_wanted = Signal(int)
    # The shown task, or its state, has changed.
    refreshed = Signal()
    # The person is back from another program, where files may have changed.
    returned = Signal()

    def __init__(self, core: Backend) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.setWindowTitle("Desktop Agent")
        self.core = core
        self._theme = core.settings.theme
        apply_theme(self._theme)
        self._colours = colours()
        self._painted = self._leaving = False
        self.tasks = OpenTasks(core, OpenTask(core, self._last_folder()))
        self.history = HistoryPane(core)
        self._centre = CentrePane(core, self.task)
        self.composer = self._centre.composer
        self._side = column()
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
            self.tasks.show(OpenTask(self.core, self._last_folder()))
        self.task.allow_network(False)
        self.composer.field.setFocus()

    def browse(self) -> None:
        ask_for_folder(self, self.task.folder, self.choose_folder)

    def choose_folder(self, folder: Path, only: tuple[str, ...] = (), direct: bool = False) -> None:
        """A task keeps its folder, so this starts another, and takes along what was typed."""
        task = OpenTask(self.core, folder, direct, only)
        task.draft, task.privacy, self.task.draft = self.task.draft, self.task.privacy, ""
        if not only:
            self.core.remember_folder(folder)
        self.tasks.show(task)
        task.warm_up()

    def open_task(self, task_id: str) -> None:
        self.tasks.open(task_id)

    def run_preset(self, launch: "Launch") -> None:
        self.tasks.show(OpenTask.launched(self.core, launch))

    def prepare_for_newcomer(self) -> None:
        self._centre.prepare_for_newcomer()

    def try_example(self) -> None:
        self.new_task()
        self._centre.try_example()

    def open_settings(self) -> None:
        from desktop_agent_ui.dialogs.settings import SettingsDialog

        present(SettingsDialog(self, self.core, self.task))

    def check_sandbox(self) -> None:
        from desktop_agent_ui.dialogs.sandbox import SandboxDialog

        dialog = SandboxDialog(self, self.core)
        dialog.finished.connect(lambda: self.task.warm_up_again() if self.task.problem else None)
        present(dialog)

    def shut_down(self) -> None:
        """End every run and sandbox. This blocks, so it comes after the window has closed."""
        self.core.preparation.cancel()
        for task in self.tasks:
            run_in_background(self, task.release())
        wait_for_background(seconds=8)
        self.core.close()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._painted:
            self._painted = True
            # The rest is imported in the background, while keys already reach the composer.
            QTimer.singleShot(
                0,
                self,
                lambda: run_in_background(
                    self, self._load, self._finish_starting, self._started_badly
                ),
            )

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
            self.core.change(replace(self.core.settings, window=geometry, panes=panes))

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
        settings = self.core.settings
        if not (settings.window and self.restoreGeometry(settings.window)):
            self.resize((self.screen().availableSize() * 0.96).boundedTo(QSize(1360, 900)))
        side = frame(self._side)
        side.setMinimumWidth(270)
        for pane, stretch in ((self.history, 1), (self._centre, 3), (side, 1)):
            self._panes.addWidget(pane)
            self._panes.setStretchFactor(self._panes.count() - 1, stretch)
        usual = [round(self.width() * share) for share in (0.174, 0.576, 0.25)]
        self._panes.setSizes(settings.panes if len(settings.panes) == len(usual) else usual)
        self.setCentralWidget(self._panes)

    def _connect(self) -> None:
        history, centre, composer = self.history, self._centre, self.composer
        history.new_wanted.connect(self.new_task)
        history.chosen.connect(self.open_task)
        history.rename_wanted.connect(partial(task_commands.rename, self))
        history.delete_wanted.connect(partial(task_commands.delete, self))
        history.loaded.connect(self._refresh)
        history.settings_wanted.connect(self.open_settings)
        centre.settings_wanted.connect(self.open_settings)
        centre.folder_wanted.connect(self.browse)
        centre.example_ready.connect(self.run_preset)
        composer.check_wanted.connect(self.check_sandbox)
        composer.folder_chip.chosen.connect(self.choose_folder)
        composer.folder_chip.direct_wanted.connect(partial(task_commands.work_directly, self))
        self.tasks.shown.connect(self._show)
        self.tasks.adopted.connect(self._watch)
        self._watch(self.task)
        self.core.settings_changed.connect(self._settings_changed)
        QGuiApplication.styleHints().colorSchemeChanged.connect(
            self._restyle, Qt.ConnectionType.QueuedConnection
        )

    def _load(self) -> list[str]:
        import desktop_agent_ui.keyboard
        import desktop_agent_ui.menus
        import desktop_agent_ui.panels.side
        import desktop_agent_ui.presets.wiring
        import desktop_agent_ui.transcript  # noqa: F401
        from desktop_agent_ui.memory import return_large_blocks_when_freed

        return_large_blocks_when_freed()
        return self.core.service.recover()

    def _started_badly(self, problem: Problem) -> None:
        self._finish_starting([str(problem)])

    def _finish_starting(self, notices: list[str]) -> None:
        from desktop_agent_ui.keyboard import FocusRings
        from desktop_agent_ui.menus import fill_menus
        from desktop_agent_ui.panels.side import SidePane
        from desktop_agent_ui.presets.wiring import place_presets

        side = SidePane(self.core, self.task)
        self._side.addWidget(side)
        self.tasks.shown.connect(side.show_task)
        self.tab_wanted.connect(side.go_to)
        side.folder_changed.connect(self.history.refresh)
        for refresh in (side.refresh, self.history.refresh, lambda: self.task.catch_up()):
            self.returned.connect(refresh)
        self.history.refresh()
        fill_menus(self)
        place_presets(self, self._centre)
        FocusRings(self)
        self._centre.start()
        if notices:
            tell(self, "Since Desktop Agent last ran", "\n\n".join(notices))
        if self.core.settings_problem:
            show_problem(self, self.core.settings_problem)
        # If this fails, the first run fails in the same way, and says why.
        run_in_background(
            self, lambda: self.core.service.preload_model_library(), failed=lambda _: None
        )

    def _last_folder(self) -> Path | None:
        return next(map(Path, self.core.settings.recent_folders), None)

    def _watch(self, task: OpenTask) -> None:
        task.run_turned.connect(self._run_turned)
        notifications.watch(self, task)

    def _show(self, task: OpenTask) -> None:
        self._centre.show_task(task)
        self._refresh()

    def _run_turned(self) -> None:
        self.history.waiting = {task.id for task in self.tasks if task.waiting}
        self.history.refresh()
        self._refresh()

    def _refresh(self) -> None:
        title = self.history.titles.get(self.task.id or "", "")
        self._centre.show_title(title or next((text for _, text in self.task.runs), "New task"))
        self.history.mark(self.task.id)
        self.refreshed.emit()

    def _settings_changed(self) -> None:
        if self._theme != self.core.settings.theme:
            self._theme = self.core.settings.theme
            self._restyle()

    def _restyle(self) -> None:
        apply_theme(self._theme)
        if self._colours != colours():
            self._colours = colours()
            # Rich text and code hold their colours, so they are drawn afresh.
            self.tasks.show(self.task)
