"""The page that lists the models of servers that are running on this computer."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QRadioButton

from desktop_agent.models.local_servers import LocalServer
from desktop_agent.problems import Problem
from desktop_agent.settings import ModelChoice
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import run_in_background
from desktop_agent_ui.controls import button, clear, column, literal, paragraph, row, say
from desktop_agent_ui.models.source import SourcePage

NONE_FOUND = (
    "No Ollama, LM Studio or llama.cpp server is running on its usual port. Start one and look "
    "again, or give its address under Other."
)
LONGEST_NAME = 56


class FoundPage(SourcePage):
    def __init__(self, backend: Backend, before: ModelChoice) -> None:
        super().__init__()
        self._backend = backend
        # It stays chosen while its server is not running.
        self._chosen = ModelChoice(before.name, before.api_base)
        self._status = paragraph(role="muted")
        self._again = button("Look again", self._look)
        self._servers = column()
        top = row(self._status, self._again, gap=14)
        top.setStretch(0, 1)
        self.setLayout(column(top, self._servers))

    @property
    def model(self) -> ModelChoice:
        if self.is_blank:
            raise Problem("Choose one of the models that were found.")
        return self._chosen

    @property
    def is_blank(self) -> bool:
        return not self._chosen.name

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._look()

    def _look(self) -> None:
        say(self._status, "Looking for Ollama, LM Studio and llama.cpp…")
        self._again.setEnabled(False)
        backend = self._backend
        run_in_background(
            self,
            lambda: backend.service.models.local_servers(),
            self._show,
            always=lambda: self._again.setEnabled(True),
        )

    def _show(self, servers: list[LocalServer]) -> None:
        say(self._status, "These servers are running." if servers else NONE_FOUND)
        clear(self._servers)
        if not self.is_blank and all(self._chosen not in server.models for server in servers):
            servers = [
                *servers,
                LocalServer("Not found now", self._chosen.api_base, (self._chosen,)),
            ]
        for server in servers:
            self._servers.addSpacing(4)
            self._servers.addWidget(paragraph(f"{server.label} · {server.address}", "section"))
            for model in server.models:
                self._servers.addWidget(self._radio(model))
            if not server.models:
                self._servers.addWidget(paragraph("It has no model yet.", "small"))

    def _radio(self, model: ModelChoice) -> QRadioButton:
        name = model.name.partition("/")[2]
        shown = name if len(name) <= LONGEST_NAME else f"…{name[-LONGEST_NAME:]}"
        radio = QRadioButton(literal(shown))
        radio.setChecked(model == self._chosen)
        radio.clicked.connect(lambda: self._choose(model))
        return radio

    def _choose(self, model: ModelChoice) -> None:
        self._chosen = model
        self.changed.emit()
