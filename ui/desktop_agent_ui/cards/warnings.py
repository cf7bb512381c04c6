"""The warnings above an answer. Those of a saved script can be accepted."""

from collections.abc import Sequence

from PySide6.QtWidgets import QFrame

from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import run_in_background
from desktop_agent_ui.controls import button, column, paragraph, row

OFFER = "Each run warns of this until it is mended. If all is as it should be, accept it."
ACCEPTED = "Accepted for this input. This run's files still wait, unless you have applied them."


class WarningsBox(QFrame):
    def __init__(self, backend: Backend, texts: Sequence[str], preset: str, run: str) -> None:
        """`preset` is empty unless a saved script made the run."""
        super().__init__()
        self.setProperty("role", "alert")
        self.setAccessibleName("Warnings")
        title = paragraph(f"{counted(len(texts), 'warning')}: check before you use this", "caution")
        layout = column(title, *map(paragraph, texts), gap=6, margins=(14, 10, 14, 10))
        self.setLayout(layout)
        if not preset:
            return

        def accept() -> None:
            run_in_background(
                self, lambda: backend.service.presets.accept_warnings(preset, run), accepted
            )

        def accepted(warnings: list[str]) -> None:
            accept_button.hide()
            hint.setText(ACCEPTED)

        hint = paragraph(OFFER, "muted")
        accept_button = button("Accept", accept, name="Accept the warnings")
        line = row(hint, accept_button, margins=(0, 4, 0, 0))
        line.setStretch(0, 1)
        layout.addLayout(line)
