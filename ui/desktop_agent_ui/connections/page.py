"""Every connection, with a test. A change here is saved at once."""

from functools import partial

from msgspec.structs import replace
from PySide6.QtWidgets import QFrame, QWidget

from desktop_agent.cancel import Cancel
from desktop_agent.settings import Connection
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import run_in_background
from desktop_agent_ui.connections.form import ConnectionForm
from desktop_agent_ui.connections.trial import ConnectionTrial
from desktop_agent_ui.controls import (
    STRETCH,
    Line,
    button,
    clear,
    column,
    frame,
    paragraph,
    row,
    scrolling,
)
from desktop_agent_ui.messages import confirm, present

ABOUT = (
    "A task can read from the databases, warehouses and S3 storage that you give it. It can change "
    "nothing there, and neither the model nor its code ever gets the password."
)


class ConnectionsPage(QWidget):
    def __init__(self, backend: Backend, closed: Cancel) -> None:
        """`closed` is set when the dialog closes, and ends any test."""
        super().__init__()
        self._backend = backend
        self._closed = closed
        self._shown: tuple[Connection, ...] = ()
        self._cards = column(gap=6)
        add = row(button("Add a connection…", partial(self._edit, None)), STRETCH)
        about = paragraph(ABOUT, "muted")
        body = column(about, self._cards, add, STRETCH, gap=12, margins=(20, 18, 20, 14))
        self.setLayout(column(scrolling(body)))
        backend.settings_changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        if self._shown != (connections := self._backend.settings.connections):
            self._shown = connections
            clear(self._cards)
            for connection in connections:
                self._cards.addWidget(self._card(connection))

    def _card(self, connection: Connection) -> QFrame:
        name = connection.name
        trial = ConnectionTrial(self._backend, name, self._closed, lambda: (connection, None))
        facts = connection.url + " · structure only" * (connection.privacy == "structure")
        top = row(
            column(Line(name, "strong"), Line(facts, "small"), gap=2),
            trial.button,
            button("Edit…", partial(self._edit, connection), name=f"Edit {name}"),
            button("Remove…", partial(self._ask_to_remove, name), name=f"Remove {name}"),
        )
        return frame(column(top, trial, gap=4, margins=(12, 8, 12, 8)), "card")

    def _edit(self, connection: Connection | None) -> None:
        present(ConnectionForm(self.window(), self._backend, connection))

    def _ask_to_remove(self, name: str) -> None:
        backend = self._backend

        def remove() -> tuple[Connection, ...]:
            backend.service.connections.remove(name)
            return backend.service.connections.all()

        def removed(left: tuple[Connection, ...]) -> None:
            backend.change(replace(backend.settings, connections=left))

        text = "Its password is forgotten, and presets that read from it will fail."
        then = partial(run_in_background, backend, remove, removed)
        confirm(self, f"Remove the connection {name}?", text, "Remove", then)
