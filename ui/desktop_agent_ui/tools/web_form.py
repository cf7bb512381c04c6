"""The form in which a person chooses web access and a search service."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit

from desktop_agent.cancel import Cancel
from desktop_agent.settings import Web
from desktop_agent.tools.web.choices import SERVICES
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import run_in_background
from desktop_agent_ui.controls import NO_MARGINS, button, paragraph, row
from desktop_agent_ui.tools.trial import Test, Trial
from desktop_agent_ui.views.form import FormPage

NAME_WIDTH = 110


class WebForm(FormPage):
    changed = Signal()

    def __init__(self, backend: Backend, closed: Cancel) -> None:
        super().__init__(NO_MARGINS, NAME_WIDTH)
        self._backend = backend
        self._saved = saved = backend.settings.web
        self._service = self.choice("Web access", saved.service, SERVICES)
        address = saved.address if saved.service == "searxng" else ""
        self._address = self.text("Search address", address, "http://127.0.0.1:8888")
        self._key = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self._key.setAccessibleName("Search key")
        self._forget = button("Remove", self._forget_key, "link", "Remove the search key")
        self._key_row = row(self._key, self._forget)
        self.add("Search key", self._key_row)
        self._private = self.text(
            "Private sites", ", ".join(saved.private), "Those it may read, such as wiki.example.com"
        )
        self._trial = Trial(self, "the search service", closed, self._test)
        self._testing = row(self._trial.button, gap=12)
        self._testing.addWidget(self._trial.outcome, 1000)
        self._testing.addStretch(1)
        self.add("", self._testing)
        self._note = paragraph("The model gets these tools only while the network is on.", "small")
        self.add("", self._note)
        self._show_what_applies()
        self._service.currentIndexChanged.connect(self._show_what_applies)
        self._address.editingFinished.connect(self.changed)

    @property
    def web(self) -> Web:
        """The choice as it was typed, not yet checked."""
        service, saved = self._service.currentData(), self._saved
        # You.com's address has no field, and stays as the command line may have set it.
        kept = saved.address if service == saved.service else ""
        address = self._address.text() if service == "searxng" else kept
        private = (each.strip() for each in self._private.text().split(","))
        return Web(service, address, tuple(filter(None, private)))

    @property
    def key(self) -> str:
        """The typed key, or nothing if the one that is kept is to stay."""
        return self._key.text().strip() if self._service.currentData() == "you" else ""

    def look_for_key(self) -> None:
        backend, web = self._backend, self.web
        if web.service == "you":
            run_in_background(
                self, lambda: backend.service.tools.has_search_key(web), self._show_key
            )

    def _show_key(self, has_key: bool) -> None:
        saved = "A key is saved. Type to replace it"
        self._key.setPlaceholderText(saved if has_key else "From your You.com account")
        self._forget.setVisible(has_key and self.web.service == "you")

    def _forget_key(self) -> None:
        backend, web = self._backend, self.web
        run_in_background(
            self, lambda: backend.service.tools.keep_search_key(web, ""), always=self.look_for_key
        )

    def _show_what_applies(self) -> None:
        service = self._service.currentData()
        self.show_row(self._address, service == "searxng")
        self.show_row(self._key_row, service == "you")
        self._forget.hide()
        self.show_row(self._private, service != "off")
        self.show_row(self._testing, service in ("searxng", "you"))
        self.show_row(self._note, service != "off")
        self._trial.outcome.clear()
        if self.isVisible():
            self.look_for_key()
            self.changed.emit()

    def _test(self) -> Test:
        backend, web, key = self._backend, self.web, self.key
        return lambda cancel: backend.service.tools.try_search(web, cancel, key)
