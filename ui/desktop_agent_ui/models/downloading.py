"""The download of a built-in model. It belongs to the app, so it outlives the Settings dialog."""

from PySide6.QtCore import QCoreApplication, QObject, Signal

from desktop_agent.cancel import Cancel
from desktop_agent.events import Working
from desktop_agent.models.catalogue import Offer
from desktop_agent.problems import Problem
from desktop_agent.settings import ModelChoice
from desktop_agent_ui.backend import Backend, with_model
from desktop_agent_ui.background import Feed, run_in_background


class Download(QObject):
    progressed = Signal()
    # It has begun or ended.
    turned = Signal()

    def __init__(self, backend: Backend) -> None:
        super().__init__(backend)
        self._backend = backend
        self._cancel = Cancel()
        self.offer: Offer | None = None
        self.report = Working("")
        self.problem: Problem | None = None
        for news in (self.progressed, self.turned):
            news.connect(self._tell_the_window)
        if app := QCoreApplication.instance():
            app.aboutToQuit.connect(self.cancel)

    @classmethod
    def of(cls, backend: Backend) -> "Download":
        return backend.findChild(cls) or cls(backend)

    def start(self, offer: Offer) -> None:
        backend, cancel, feed = self._backend, Cancel(), Feed[Working](self, self._receive)
        self.offer, self._cancel, self.problem = offer, cancel, None
        self.report = Working("Connecting…")
        self.turned.emit()

        def work() -> None:
            backend.service.models.download(
                offer, lambda *report: feed.put(Working(*report)), cancel
            )

        def ended() -> None:
            feed.close()
            self.offer = None
            self.turned.emit()

        def done(_: None) -> None:
            if not backend.settings.model.name:
                backend.change(with_model(backend.settings, ModelChoice(offer.model_name)))

        def failed(problem: Problem) -> None:
            self.problem = problem
            self.turned.emit()

        run_in_background(self, work, done, failed, always=ended)

    def cancel(self) -> None:
        self._cancel.set()

    def _receive(self, reports: list[Working]) -> None:
        self.report = reports[-1]
        self.progressed.emit()

    def _tell_the_window(self) -> None:
        # By way of the backend, so that the window can start without this package.
        self._backend.download = (
            self.offer.model_name if self.offer else "",
            self.report.fraction or 0,
        )
        self._backend.download_changed.emit()
