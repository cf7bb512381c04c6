"""The tasks that the window holds, which of them it shows, and the folder that a drop means."""

import os
from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QDropEvent

from desktop_agent.problems import Problem
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import Newest, run_in_background
from desktop_agent_ui.open_task import OpenTask

# Each keeps a sandbox and a working copy, and with them its variables.
IDLE_TASKS_KEPT_WARM = 3


class OpenTasks(QObject):
    # Each of these carries the task.
    adopted = Signal(object)
    shown = Signal(object)

    def __init__(self, backend: Backend, first: OpenTask) -> None:
        super().__init__(backend)
        self._backend = backend
        self._opening = Newest()
        # The most recently shown is last.
        self._tasks = [first]

    def __iter__(self) -> Iterator[OpenTask]:
        return iter(self._tasks)

    @property
    def current(self) -> OpenTask:
        return self._tasks[-1]

    def find(self, task_id: str) -> OpenTask | None:
        return next((task for task in self._tasks if task.id == task_id), None)

    def open(self, task_id: str) -> None:
        backend = self._backend
        self._opening.next()
        if known := self.find(task_id):
            self.show(known)
            known.catch_up()
            return
        run_in_background(
            self,
            lambda: (task := backend.service.open_task(task_id), task.log),
            self._opening.only(lambda found: self.show(OpenTask.reopened(backend, *found))),
        )

    def show(self, task: OpenTask) -> None:
        self._opening.next()
        if task in self._tasks:
            self._tasks.remove(task)
        else:
            self.adopted.emit(task)
        self._tasks.append(task)
        self.shown.emit(task)
        self._trim()

    def drop(self, task: OpenTask) -> None:
        if task in self._tasks[:-1]:
            self._tasks.remove(task)
            run_in_background(self, task.release(), always=task.deleteLater)

    def _trim(self) -> None:
        """Let go of tasks that never ran, and of the sandboxes that have been idle longest."""
        idle = [task for task in self._tasks[:-1] if not task.running]
        kept = [task for task in idle if task.warm and task.log][-IDLE_TASKS_KEPT_WARM:]
        for task in idle:
            if task in kept:
                continue
            if not (task.log and task.draft):
                self.drop(task)
            elif task.warm:
                run_in_background(self, task.release())


def dropped_paths(event: QDropEvent) -> list[Path]:
    return [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]


def folder_holding(paths: list[Path]) -> tuple[Path, tuple[str, ...]]:
    """The folder that a drop means, and the part of it that was dropped, if not all."""
    if len(paths) == 1 and paths[0].is_dir():
        return paths[0], ()
    try:
        folder = Path(os.path.commonpath([path.parent for path in paths]))
    except ValueError as error:
        raise Problem(
            "These files are on different drives.", "Put them in one folder first."
        ) from error
    return folder, tuple(path.relative_to(folder).as_posix() for path in paths)
