"""Starts the window."""

import builtins
import signal
import sys
from typing import TYPE_CHECKING

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

if TYPE_CHECKING:
    from desktop_agent.settings import Places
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
    from desktop_agent_ui.window import Window

    # Painting calls into Python many times a frame, and each call may wait this long for a worker.
    sys.setswitchinterval(0.0005)
    # Python would hold Ctrl+C back until Qt returned. Sandboxes end with their pipes.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # As an argument, because setStyle makes PySide build hundreds of enum members first.
    app = QApplication.instance() or QApplication([*sys.argv[:1], "-style", "fusion"])
    app.setApplicationName("Desktop Agent")
    window = Window(Backend(places or Places.find()))
    window.setWindowIcon(QIcon(str(APP_ICON)))
    window.show()
    return window


def main() -> int:
    window = start()
    window.prepare_for_newcomer()
    status = QApplication.exec()
    window.shut_down()
    return status
