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

    def __init__(self, core: Backend) -> None:
        super().__init__(core)
        self._core = core
        self._cancel = Cancel()
        self.offer: Offer | None = None
        self.report = Working("")
        self.problem: Problem | None = None
        for news in (self.progressed, self.turned):
            news.connect(self._tell_the_window)
        if app := QCoreApplication.instance():
            app.aboutToQuit.connect(self.cancel)

    @classmethod
    def of(cls, core: Backend) -> "Download":
        return core.findChild(cls) or cls(core)

    def start(self, offer: Offer) -> None:
        core, cancel, feed = self._core, Cancel(), Feed[Working](self, self._receive)
        self.offer, self._cancel, self.problem = offer, cancel, None
        self.report = Working("Connecting…")
        self.turned.emit()

        def work() -> None:
            core.service.models.download(offer, lambda *report: feed.put(Working(*report)), cancel)

        def ended() -> None:
            feed.close()
            self.offer = None
            self.turned.emit()

        def done(_: None) -> None:
            if not core.settings.model.name:
                core.change(with_model(core.settings, ModelChoice(offer.model_name)))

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
        # By way of the core, so that the window can start without this package.
        self._core.download = (
            self.offer.model_name if self.offer else "",
            self.report.fraction or 0,
        )
        self._core.download_changed.emit()
