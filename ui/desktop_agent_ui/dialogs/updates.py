"""Help › Check for Updates."""

from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QDialog, QLayout, QWidget

from desktop_agent import __version__
from desktop_agent.problems import Problem
from desktop_agent_ui.background import run_in_background
from desktop_agent_ui.controls import STRETCH, button, column, paragraph, row

if TYPE_CHECKING:
    from desktop_agent.service.updates import Release


class UpdatesDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Updates")
        self._title = paragraph("Checking for updates…", "title")
        self._text = paragraph(f"You have version {__version__}.")
        self._text.setFixedWidth(420)
        self._buttons = row(STRETCH, button("Close", self.reject), margins=(0, 8, 0, 0))
        layout = column(self._title, self._text, self._buttons, gap=10, margins=(24, 22, 24, 20))
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)
        run_in_background(self, _ask, self._show, self._fail)

    def _show(self, release: "Release | None") -> None:
        if release is None:
            self._title.setText("Desktop Agent is up to date")
            return
        self._title.setText(f"Version {release.version} is available")
        self._text.setText(
            f"You have version {__version__}. Download the new one from "
            f"{urlsplit(release.page).hostname}, and install it over this one. "
            "Your tasks, presets and settings are kept."
        )
        self.accepted.connect(lambda: QDesktopServices.openUrl(QUrl(release.page)))
        self._buttons.addWidget(button("Open the download page", self.accept, "primary"))

    def _fail(self, problem: Problem) -> None:
        self._title.setText("Could not check for updates")
        self._text.setText(str(problem))


def _ask() -> "Release | None":
    from desktop_agent.service.updates import newer_release

    return newer_release()
