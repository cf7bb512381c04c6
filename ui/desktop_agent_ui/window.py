"""The main window: which task is shown, and the commands that change that.

It is built in two stages, so that the person can type before the rest has been imported.
"""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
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
from desktop_agent_ui.background import Newest, run_in_background, wait_for_background
from desktop_agent_ui.controls import column, frame
from desktop_agent_ui.core import Core
from desktop_agent_ui.dialogs.messages import (
    ask_for_folder,
    ask_for_text,
    confirm,
    present,
    show_problem,
    tell,
)
from desktop_agent_ui.dropping import dropped_paths, folder_holding
from desktop_agent_ui.menus import add_menus
from desktop_agent_ui.open_task import OpenTask
from desktop_agent_ui.panels.centre import CentrePane
from desktop_agent_ui.panels.history import HistoryPane
from desktop_agent_ui.theme import apply_theme, colours

if TYPE_CHECKING:
    from desktop_agent.service.presets import Launch

# Each keeps a sandbox and a working copy, and with them its variables.
IDLE_TASKS_KEPT_WARM = 3
DIRECT_WARNING = (
    "Code written by the model will change your real files as it runs. You will not see the "
    "changes first, and they cannot be undone. It can read every file in the folder, even one "
    "that you left out.\n\nUse this only for a folder that is too large to copy and has a backup."
)


class Window(QMainWindow):
    task_shown = Signal(object)
    tab_wanted = Signal(int)
    # The shown task, or its state, has changed.
    refreshed = Signal()
    # The person is back from another program, where files may have changed.
    returned = Signal()

    def __init__(self, core: Core) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.setWindowTitle("Desktop Agent")
        self.core = core
        self._theme = core.settings.theme
        apply_theme(self._theme)
        self._colours = colours()
        self._opening = Newest()
        self._painted = self._leaving = False
        # The most recently shown is last.
        self._tasks: list[OpenTask] = []
        self.task = self._adopt(OpenTask(core, self._last_folder()))
        self.history = HistoryPane(core)
        self._centre = CentrePane(core, self.task)
        self.composer = self._centre.composer
        self._side = column()
        self._lay_out()
        self._connect()
        add_menus(self)
        self._refresh()
        self.composer.field.setFocus()

    def new_task(self) -> None:
        if self.task.begun:
            self._show(self._adopt(OpenTask(self.core, self._last_folder())))
        self.composer.field.setFocus()

    def browse(self) -> None:
        ask_for_folder(self, self.task.folder, self.choose_folder)

    def choose_folder(self, folder: Path, only: tuple[str, ...] = (), direct: bool = False) -> None:
        """A task keeps its folder, so this starts another, and takes along what was typed."""
        task = OpenTask(self.core, folder, direct, only)
        task.draft, task.privacy, self.task.draft = self.task.draft, self.task.privacy, ""
        if not only:
            self.core.remember_folder(folder)
        self._show(self._adopt(task))
        task.warm_up()

    def open_task(self, task_id: str) -> None:
        core = self.core
        self._opening.next()
        if known := self._find(task_id):
            self._show(known)
            known.catch_up()
            return
        run_in_background(
            self,
            lambda: (task := core.service.open_task(task_id), task.log),
            self._opening.only(
                lambda found: self._show(self._adopt(OpenTask.reopened(core, *found)))
            ),
        )

    def run_preset(self, launch: "Launch") -> None:
        self._show(self._adopt(OpenTask.launched(self.core, launch)))

    def rename(self, task_id: str) -> None:
        def save(title: str) -> None:
            service = self.core.service
            run_in_background(
                self, lambda: service.rename_task(task_id, title), lambda _: renamed(title)
            )

        def renamed(title: str) -> None:
            self.history.titles[task_id] = title
            self.history.refresh()

        ask_for_text(self, "Rename this task", self.history.titles.get(task_id, ""), save)

    def delete(self, task_id: str) -> None:
        def deleted(_: None) -> None:
            if task := self._find(task_id):
                if task is self.task:
                    self.new_task()
                self._drop(task)
            self.history.refresh()

        if (task := self._find(task_id)) and task.running:
            tell(self, "This task is running", "Stop it first, then delete it.")
            return
        confirm(
            self,
            "Delete this task?",
            f"“{self.history.titles.get(task_id, '')}” leaves the history, with its charts, any "
            "changes that wait, and its Undo. The files in your folder stay as they are.",
            "Delete",
            lambda: run_in_background(
                self, lambda: self.core.service.delete_task(task_id), deleted
            ),
        )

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
        for task in self._tasks:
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

        if any(task.running for task in self._tasks) and not self._leaving:
            event.ignore()
            text = "Quitting stops it. Its steps stay in the history, and nothing more is applied."
            confirm(self, "A task is still running", text, "Stop and quit", leave)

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
        self.setMinimumSize(980, 600)
        size = self.screen().availableSize() * 0.96
        width = max(min(size.width(), 1360), self.minimumWidth())
        self.resize(width, min(size.height(), 900))
        side = frame(self._side)
        side.setMinimumWidth(270)
        panes = QSplitter(handleWidth=1, childrenCollapsible=False)
        for pane, stretch in ((self.history, 1), (self._centre, 3), (side, 1)):
            panes.addWidget(pane)
            panes.setStretchFactor(panes.count() - 1, stretch)
        panes.setSizes([round(width * share) for share in (0.174, 0.576, 0.25)])
        self.setCentralWidget(panes)

    def _connect(self) -> None:
        history, centre, composer = self.history, self._centre, self.composer
        history.new_wanted.connect(self.new_task)
        history.chosen.connect(self.open_task)
        history.rename_wanted.connect(self.rename)
        history.delete_wanted.connect(self.delete)
        history.loaded.connect(self._refresh)
        history.settings_wanted.connect(self.open_settings)
        centre.settings_wanted.connect(self.open_settings)
        centre.folder_wanted.connect(self.browse)
        composer.check_wanted.connect(self.check_sandbox)
        composer.folder_chip.chosen.connect(self.choose_folder)
        composer.folder_chip.direct_wanted.connect(self._switch_direct)
        self.core.settings_changed.connect(self._settings_changed)
        QGuiApplication.styleHints().colorSchemeChanged.connect(
            self._restyle, Qt.ConnectionType.QueuedConnection
        )

    def _load(self) -> list[str]:
        import desktop_agent_ui.panels.side
        import desktop_agent_ui.presets.placing
        import desktop_agent_ui.transcript  # noqa: F401

        return self.core.service.recover()

    def _started_badly(self, problem: Problem) -> None:
        self._finish_starting([str(problem)])

    def _finish_starting(self, notices: list[str]) -> None:
        from desktop_agent_ui.panels.side import SidePane
        from desktop_agent_ui.presets.placing import place_presets

        side = SidePane(self.core, self.task)
        self._side.addWidget(side)
        self.task_shown.connect(side.show_task)
        self.tab_wanted.connect(side.tabs.setCurrentIndex)
        side.folder_changed.connect(self.history.refresh)
        for refresh in (side.refresh, self.history.refresh, lambda: self.task.catch_up()):
            self.returned.connect(refresh)
        self.history.refresh()
        place_presets(self, self._centre)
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

    def _find(self, task_id: str) -> OpenTask | None:
        return next((task for task in self._tasks if task.id == task_id), None)

    def _adopt(self, task: OpenTask) -> OpenTask:
        self._tasks.append(task)
        task.run_turned.connect(self._run_turned)
        return task

    def _drop(self, task: OpenTask) -> None:
        if task in self._tasks:
            self._tasks.remove(task)
            run_in_background(self, task.release(), always=task.deleteLater)

    def _show(self, task: OpenTask) -> None:
        self._opening.next()
        self.task = task
        self._tasks.remove(task)
        self._tasks.append(task)
        self._centre.show_task(task)
        self.task_shown.emit(task)
        self._refresh()
        self._trim()

    def _trim(self) -> None:
        """Let go of tasks that never ran, and of the sandboxes that have been idle longest."""
        idle = [task for task in self._tasks if task is not self.task and not task.running]
        kept = [task for task in idle if task.warm and task.log][-IDLE_TASKS_KEPT_WARM:]
        for task in idle:
            if task in kept:
                continue
            if not (task.log and task.draft):
                self._drop(task)
            elif task.warm:
                run_in_background(self, task.release())

    def _run_turned(self) -> None:
        self.history.refresh()
        self._refresh()

    def _refresh(self) -> None:
        title = self.history.titles.get(self.task.id or "", "")
        self._centre.show_title(title or next((text for _, text in self.task.runs), "New task"))
        self.history.mark(self.task.id)
        self.refreshed.emit()

    def _switch_direct(self, direct: bool) -> None:
        folder = self.task.folder
        assert folder
        switch = partial(self.choose_folder, folder, direct=direct)
        if direct:
            confirm(
                self,
                f"Work on {folder.name or folder} directly?",
                DIRECT_WARNING,
                "Work directly",
                switch,
            )
        else:
            switch()

    def _settings_changed(self) -> None:
        if self._theme != self.core.settings.theme:
            self._theme = self.core.settings.theme
            self._restyle()

    def _restyle(self) -> None:
        apply_theme(self._theme)
        if self._colours != colours():
            self._colours = colours()
            # Rich text and code hold their colours, so they are drawn afresh.
            self._show(self.task)
