"""The offer to make a connection of a password or an address that was typed into a request."""

from collections.abc import Callable

from PySide6.QtWidgets import QDialog, QLayout, QWidget

from desktop_agent.connections.secrets import Found
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.connections.form import ConnectionForm
from desktop_agent_ui.controls import STRETCH, button, column, paragraph, row
from desktop_agent_ui.messages import present

WHY = (
    "Nothing has been sent. The model would see it, and it would stay in the history and in every "
    "export. A connection keeps it from all three, and lets the task read that data."
)


class Offer(QDialog):
    def __init__(
        self,
        parent: QWidget,
        backend: Backend,
        found: Found,
        connected: Callable[[str], object],
        send: Callable[[], object],
    ) -> None:
        """`connected` is given the name of the new connection."""
        super().__init__(parent)
        self.setWindowTitle("Desktop Agent")

        def make() -> None:
            self.accept()
            form = ConnectionForm(parent, backend)
            form.fill(found.url, found.password)
            form.saved.connect(connected)
            present(form)

        def send_anyway() -> None:
            self.accept()
            send()

        what = "a password" if found.password else "the address of a database"
        title, why = paragraph(f"Your request seems to hold {what}", "title"), paragraph(WHY)
        why.setFixedWidth(460)
        agree = button("Make a connection…", make, "primary")
        buttons = row(button("Send it as it is", send_anyway), STRETCH, margins=(0, 8, 0, 0))
        for each in (button("Cancel", self.reject), agree):
            buttons.addWidget(each)
        layout = column(title, why, buttons, gap=10, margins=(24, 22, 24, 20))
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)
        agree.setDefault(True)
        agree.setFocus()
