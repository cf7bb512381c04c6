"""Preparing the sandbox, which goes on whichever page or dialog shows it."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from desktop_agent.cancel import Cancel
from desktop_agent.events import Working
from desktop_agent.problems import Problem
from desktop_agent.settings import find_bundle
from desktop_agent_ui.background import Feed, run_in_background

if TYPE_CHECKING:
    from desktop_agent.service import Service

LOOKING = Working("Looking for the sandbox")


def what_it_takes() -> str:
    """A sentence on what preparing the sandbox needs of the network and the disk."""
    # Docker and Podman use no bundle, so this cannot promise that nothing is downloaded.
    if find_bundle():
        return "It is set up once, and takes up to 2 GB of disk."
    return "It is downloaded once: about 350 MB, which take up to 2 GB of disk."


class Preparation(QObject):
    changed = Signal()
    cancelled = Signal()

    def __init__(self, parent: QObject, service: Callable[[], "Service"]) -> None:
        super().__init__(parent)
        self._service = service
        self._cancel = Cancel()
        # None while nothing is under way.
        self.progress: Working | None = None
        self.problem: Problem | None = None
        # The name of the engine, once the sandbox is ready on it.
        self.engine = ""
        # Why that engine took the place of another, if it did.
        self.notice = ""
        # What the person asked for meanwhile. It outlasts a failure, but not Cancel.
        self.waiting: Callable[[], object] | None = None

    @property
    def was_cancelled(self) -> bool:
        return self._cancel.is_set()

    def then(self, act: Callable[[], object]) -> None:
        self.waiting = act
        self.start()
        self.changed.emit()

    def start(self) -> None:
        if self.progress:
            return
        cancel = self._cancel = Cancel()
        feed = Feed[Working](self, lambda batch: self._report(batch[-1]))

        def prepare() -> tuple[str, str]:
            prepared = self._service().setup(lambda *report: feed.put(Working(*report)), cancel)
            return prepared.engine.name, prepared.notice

        def ended() -> None:
            feed.close()
            self._report(None)

        self.problem, self.engine, self.notice = None, "", ""
        self._report(LOOKING)
        run_in_background(self, prepare, self._succeed, self._fail, always=ended)

    def cancel(self) -> None:
        if self.progress:
            self.waiting = None
            run_in_background(self, self._cancel.set)
            self.cancelled.emit()

    def _report(self, progress: Working | None) -> None:
        self.progress = progress
        self.changed.emit()

    def _succeed(self, engine_and_notice: tuple[str, str]) -> None:
        self.engine, self.notice = engine_and_notice
        act, self.waiting = self.waiting, None
        self.changed.emit()
        if act:
            act()

    def _fail(self, problem: Problem) -> None:
        self.problem = problem
        self.changed.emit()
