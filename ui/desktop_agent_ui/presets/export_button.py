"""The Export button, and its menu of formats."""

from functools import partial
from pathlib import Path
from typing import Literal

from PySide6.QtWidgets import QMenu, QPushButton

from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import run_in_background
from desktop_agent_ui.controls import acknowledge
from desktop_agent_ui.messages import ask_where_to_save

Suffix = Literal["html", "pdf", "ipynb", "py"]
KINDS: dict[Suffix, str] = {
    "html": "Report as a web page",
    "pdf": "Report as PDF",
    "ipynb": "Jupyter notebook",
    "py": "Python script",
}


class ExportButton(QPushButton):
    def __init__(self, backend: Backend) -> None:
        super().__init__("Export")
        self._backend = backend
        self._task_id = self._title = ""
        menu = QMenu("&Export", self)
        for suffix, kind in KINDS.items():
            menu.addAction(f"{kind}…", partial(self._ask_where, suffix))
        self.setMenu(menu)
        self.setAutoDefault(True)
        self.show_task("", "")

    def show_task(self, task_id: str, title: str) -> None:
        self._task_id, self._title = task_id, title
        self.setVisible(bool(task_id))
        self.menu().menuAction().setEnabled(bool(task_id))

    def _ask_where(self, suffix: Suffix) -> None:
        export = partial(self._export, self._task_id, suffix)
        ask_where_to_save(self, self._title, {KINDS[suffix]: suffix}, export)

    def _export(self, task_id: str, suffix: Suffix, file: Path) -> None:
        backend = self._backend

        def work() -> None:
            from desktop_agent.service.export import export_task, save_export
            from desktop_agent_ui.presets.export_pdf import as_pdf

            content = export_task(backend.service, task_id, "html" if suffix == "pdf" else suffix)
            save_export(file, as_pdf(content.decode()) if suffix == "pdf" else content)

        self.setEnabled(False)
        run_in_background(
            self, work, lambda _: acknowledge(self, "Saved"), always=lambda: self.setEnabled(True)
        )
