"""What the Help menu tells of the app itself."""

from PySide6.QtGui import QGuiApplication, QIcon
from PySide6.QtWidgets import QDialog, QWidget

from desktop_agent import __version__
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import run_in_background
from desktop_agent_ui.controls import STRETCH, button, column, label, paragraph, reading_box, row
from desktop_agent_ui.messages import tell
from desktop_agent_ui.open_task import OpenTask
from desktop_agent_ui.theme import APP_ICON

ABOUT = (
    "Pick a folder and type a task. A model writes the code, and a sandbox runs it on a copy of "
    "the folder."
)
COPIED = "Paste them into your report. They hold no keys, names, paths or data, only this:"


def copy_diagnostics(window: QWidget, backend: Backend, task: OpenTask) -> None:
    from desktop_agent_ui.diagnostics import diagnostics

    text = diagnostics(backend.settings, task.model, task.log, window.screen())
    QGuiApplication.clipboard().setText(text)
    tell(window, "Diagnostics copied", f"{COPIED}\n\n{text}")


class AboutDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("About Desktop Agent")
        icon = label()
        icon.setPixmap(QIcon(str(APP_ICON)).pixmap(52))
        words = column(
            label(f"Desktop Agent {__version__}", "title"), paragraph(ABOUT, "muted"), gap=3
        )
        heading = row(icon, words, gap=16, margins=(0, 0, 0, 8))
        heading.setStretch(1, 1)
        licences = reading_box("Licences", "Loading…")
        close = button("Close", self.accept, "primary")
        parts = (
            heading,
            label("Licences", "section"),
            licences,
            row(STRETCH, close, margins=(0, 6, 0, 0)),
        )
        self.setLayout(column(*parts, margins=(24, 22, 24, 20)))
        self.resize(720, 540)
        close.setFocus()
        run_in_background(self, _notices, licences.setPlainText)


def _notices() -> str:
    from desktop_agent_ui.licences import notices

    return notices()
