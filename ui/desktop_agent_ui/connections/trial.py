"""A connection's Test button, with the lines that say how the test went."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from desktop_agent.cancel import Cancel, no_progress
from desktop_agent.connections import libraries
from desktop_agent.problems import Problem
from desktop_agent.service.connections import Tested
from desktop_agent.settings import Connection
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import run_in_background
from desktop_agent_ui.controls import button, column, paragraph, say, set_role
from desktop_agent_ui.messages import confirm

# Reads a form. Gives the connection, and its password unless that is the saved one.
Subject = Callable[[], tuple[Connection, str | None]]


class ConnectionTrial(QWidget):
    def __init__(self, backend: Backend, name: str, closed: Cancel, subject: Subject) -> None:
        super().__init__()
        self._backend = backend
        self._closed = closed
        self._subject = subject
        self.button = button("Test", self._start, name=f"Test {name}")
        self._outcome, self._warnings = paragraph(), paragraph(role="warning")
        self.setLayout(column(self._outcome, self._warnings, gap=3))
        self._say("", "small")

    def _start(self, may_download: bool = False) -> None:
        backend, closed, (connection, password) = self._backend, self._closed, self._subject()

        def test() -> Tested:
            connections = backend.service.connections
            return connections.test(
                connection, lambda *_: may_download, no_progress, closed, password
            )

        self.button.setEnabled(False)
        self._say("Downloading the driver, and testing…" if may_download else "Testing…", "small")
        run_in_background(
            self, test, self._worked, self._failed, lambda: self.button.setEnabled(True)
        )

    def _worked(self, tested: Tested) -> None:
        self._say(tested.text, "good", "\n".join(tested.warnings))

    def _failed(self, problem: Problem) -> None:
        if isinstance(problem, libraries.NeedsDriver):
            self._say(problem.cause, "small")
            again = partial(self._start, may_download=True)
            confirm(self, problem.question, libraries.WARNING, "Download", again)
        else:
            self._say(str(problem), "error")

    def _say(self, text: str, role: str, warnings: str = "") -> None:
        set_role(self._outcome, role)
        say(self._outcome, text)
        say(self._warnings, warnings)
        self.setVisible(bool(text))
