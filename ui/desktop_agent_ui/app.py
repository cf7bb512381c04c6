"""Starts the window."""

import builtins
import locale
import signal
import sys
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

if TYPE_CHECKING:
    from desktop_agent.settings import Places
    from desktop_agent_ui.backend import Backend
    from desktop_agent_ui.window import Window


def remove_import_hook() -> None:
    """PySide reads the source of every module imported after it, for a feature that is unused here.

    That slows each import, and breaks pydantic's, which litellm needs.
    """
    builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)


def start(places: "Places | None" = None) -> "Window":
    remove_import_hook()
    from desktop_agent.settings import Places
    from desktop_agent_ui.backend import Backend
    from desktop_agent_ui.theme import APP_ICON

    # Painting calls into Python many times a frame, and each call may wait this long for a worker.
    sys.setswitchinterval(0.0005)
    # Python would hold Ctrl+C back until Qt returned. Sandboxes end with their pipes.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # As an argument, because setStyle makes PySide build hundreds of enum members first.
    app = QApplication.instance() or QApplication([*sys.argv[:1], "-style", "fusion"])
    # Qt has set the desktop's language, in which `strftime` would now name months and days.
    locale.setlocale(locale.LC_TIME, "C")
    app.setApplicationName("Desktop Agent")
    window = open_window(Backend(places or Places.find()))
    window.setWindowIcon(QIcon(str(APP_ICON)))
    window.show()
    return window


def main() -> int:
    window = start()
    window.prepare_for_newcomer()
    status = QApplication.exec()
    window.shut_down()
    return status


def open_window(backend: "Backend") -> "Window":
    """The rest is imported after the first paint, while keys already reach the composer."""
    from desktop_agent_ui.background import run_in_background
    from desktop_agent_ui.window import Window

    window = Window(backend)
    finish = partial(_finish_starting, window)
    window.first_painted.connect(
        lambda: run_in_background(
            window, partial(_load, backend), finish, lambda problem: finish([str(problem)])
        )
    )
    return window


def _load(backend: "Backend") -> list[str]:
    import desktop_agent_ui.keyboard
    import desktop_agent_ui.menus
    import desktop_agent_ui.panels.side
    import desktop_agent_ui.presets.wiring
    import desktop_agent_ui.requests.wiring
    import desktop_agent_ui.transcript  # noqa: F401
    from desktop_agent_ui.memory import return_large_blocks_when_freed

    return_large_blocks_when_freed()
    return backend.service.recover()


def _finish_starting(window: "Window", notices: list[str]) -> None:
    from desktop_agent_ui.keyboard import FocusRings
    from desktop_agent_ui.menus import fill_menus
    from desktop_agent_ui.messages import show_problem, tell
    from desktop_agent_ui.panels.side import SidePane
    from desktop_agent_ui.presets.wiring import place_presets
    from desktop_agent_ui.requests.wiring import place_request_help
    from desktop_agent_ui.task_commands import connect_task_commands

    backend, history = window.backend, window.history
    side = SidePane(backend, window.task)
    window.side.addWidget(side)
    window.tasks.shown.connect(side.show_task)
    window.tab_wanted.connect(side.go_to)
    side.folder_changed.connect(history.refresh)
    for refresh in (side.refresh, history.refresh, lambda: window.task.catch_up()):
        window.returned.connect(refresh)
    history.refresh()
    connect_task_commands(window)
    fill_menus(window)
    place_presets(window)
    place_request_help(window)
    FocusRings(window)
    window.centre.start()
    # Loading may have found in the history that this folder is private.
    window.task.state_changed.emit()
    if notices:
        tell(window, "Since Desktop Agent last ran", "\n\n".join(notices))
    if backend.settings_problem:
        show_problem(window, backend.settings_problem)
    _preload_when_typing(window)


def _preload_when_typing(window: "Window") -> None:
    """The model's library takes seconds to load, and more memory than the rest of the window."""
    from desktop_agent_ui.background import run_in_background

    field, backend = window.composer.field, window.backend

    def preload() -> None:
        if field.toPlainText():
            field.textChanged.disconnect(preload)
            # If this fails, the first run fails in the same way, and says why.
            run_in_background(
                window, lambda: backend.service.preload_model_library(), failed=lambda _: None
            )

    field.textChanged.connect(preload)
    preload()
