"""A task as the window holds it: its log, what is happening in it now, and what is typed for it."""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal

from desktop_agent.cancel import Cancel
from desktop_agent.events import (
    Asked,
    Live,
    Logged,
    RunEnded,
    RunStarted,
    ScriptUse,
    Subject,
    Working,
)
from desktop_agent.history.private_folders import Ruling, fixed_ruling
from desktop_agent.history.transcript import Transcript
from desktop_agent.policy import load_policy
from desktop_agent.problems import Problem
from desktop_agent.settings import Consent, ModelChoice, Privacy, Settings, private_among
from desktop_agent_ui.backend import Backend, with_model
from desktop_agent_ui.background import Feed, run_in_background
from desktop_agent_ui.live_run import IDLE, LiveRun

if TYPE_CHECKING:
    from desktop_agent.folder import Selection
    from desktop_agent.runs.task import RunSummary, Task
    from desktop_agent.runs.tasks import Launch
    from desktop_agent.tools.person import Person


def selection_of(only: tuple[str, ...], without: tuple[str, ...] = ()) -> "Selection":
    # The package is slow to import, and the window starts without it.
    from desktop_agent.folder import Selection

    return Selection(only, without)


class OpenTask(QObject):
    # The log, or the text that is streaming in, has grown.
    grew = Signal()
    # Anything else that the composer shows.
    state_changed = Signal()
    # A run has begun, paused or ended, so the history and the changes may differ.
    run_turned = Signal()
    # A run waits for a reply, or has ended after this many seconds.
    asked = Signal()
    ended = Signal(float)
    # A request could not be carried out. It is offered for typing again.
    request_returned = Signal(str)

    def __init__(
        self,
        backend: Backend,
        folder: Path | None,
        direct: bool = False,
        only: tuple[str, ...] = (),
    ) -> None:
        super().__init__(backend)
        self._backend = backend
        self._task: Task | None = None
        # Held while the core's task is made or closed.
        self._lock = threading.Lock()
        self._warming: Cancel | None = None
        self._request = ""
        self._sent_subject: Subject | None = None
        self._own_model: ModelChoice | None = None
        self.folder = folder
        self.direct = direct
        self.only = only
        self.without: tuple[str, ...] = ()
        # Structure only, whatever its folder says: the person chose it, or the task has run so.
        self.private = False
        self.network = False
        # By name. Some may have been removed since.
        self._connections: tuple[str, ...] = ()
        self.draft = ""
        # What the typed request is about.
        self.subject: Subject | None = None
        self.log: list[Logged] = []
        self.transcript = Transcript()
        self.preparing = IDLE
        self.ready = False
        self.problem: Problem | None = None
        self.live: LiveRun | None = None

    @classmethod
    def reopened(cls, backend: Backend, task: "Task", log: list[Logged]) -> "OpenTask":
        opened = cls(backend, task.folder, task.direct, task.selection.only)
        opened._task = task
        opened._own_model = task.model
        opened.without = task.selection.without
        opened._take(log)
        return opened

    @classmethod
    def launched(
        cls, backend: Backend, launch: "Launch", log: Sequence[Logged] = (), request: str = ""
    ) -> "OpenTask":
        """A preset's run or a branch's, under way. A follow-up keeps its model and privacy."""

        def done(summary: "RunSummary") -> None:
            if summary.outcome == "completed" and summary.reason:
                opened._set_problem(Problem(summary.reason))

        opened = cls.reopened(backend, launch.task, list(log))
        opened._request = request
        opened.only, opened.without = launch.selection.only, launch.selection.without
        opened._own_model = launch.settings.model if launch.settings.model.name else None
        opened.private = launch.settings.privacy == "structure"
        opened.network = launch.network and load_policy().network
        opened._connections = launch.connections
        opened._start(launch.run, done)
        return opened

    @property
    def id(self) -> str | None:
        """None until the task is in the history."""
        return self._task.id if self._task and self.log else None

    @property
    def begun(self) -> bool:
        return bool(self.log) or self.running

    @property
    def running(self) -> bool:
        return self.live is not None

    @property
    def stopping(self) -> bool:
        return self.live is not None and self.live.cancel.is_set()

    @property
    def waiting(self) -> Asked | None:
        """What a run in this window has asked, and waits for."""
        return self.transcript.waiting if self.running else None

    @property
    def warm(self) -> bool:
        return self._warming is not None

    @property
    def runs(self) -> list[tuple[str, str]]:
        """Each run's id and request, oldest first."""
        return [(run, start.request) for run, start in self.transcript.starts.items()]

    @property
    def model(self) -> ModelChoice:
        """Once it has run, a task keeps its model: its data goes elsewhere only by choice."""
        return self._own_model or self._backend.settings.model

    @property
    def connections(self) -> tuple[str, ...]:
        saved = {each.name for each in self._backend.settings.connections}
        return tuple(name for name in self._connections if name in saved)

    @property
    def has_no_folder(self) -> bool:
        """Whether it works in one that the app has made for a connection's results."""
        return self.folder is not None and self.folder.parent == self._backend.results

    @property
    def ruling(self) -> Ruling:
        usual = self._backend.settings.privacy
        ruling = fixed_ruling() or Ruling(usual)
        if self.folder:
            given = ((), ()) if self.direct else (self.only, self.without)
            ruling = self._backend.private_folders.ruling(self.folder, usual, *given)
        if reason := private_among(self._backend.settings, self.connections):
            return Ruling("structure", reason)
        return replace(ruling, privacy="structure") if self.private else ruling

    @property
    def privacy(self) -> Privacy:
        return self.ruling.privacy

    def choose_privacy(self, privacy: Privacy) -> None:
        """For this task, and for later ones on its folder. Raises `Problem` if it is not kept."""
        self.private = privacy == "structure"
        try:
            if self.folder:
                self._backend.private_folders.choose(self.folder, privacy)
        finally:
            self.state_changed.emit()

    def script_of(self, run: str) -> ScriptUse | None:
        start = self.transcript.starts.get(run)
        return start.script if start else None

    def use_model(self, model: ModelChoice) -> None:
        """Choose a model for new tasks, and for this one unless it is running."""
        if self._own_model and not self.running:
            self._own_model = model
        self._backend.change(with_model(self._backend.settings, model))

    def leave_out(self, paths: tuple[str, ...]) -> None:
        self.without = paths
        self.state_changed.emit()

    def give(self, connections: tuple[str, ...]) -> None:
        self._connections = connections
        self.state_changed.emit()

    def allow_network(self, allowed: bool) -> None:
        self.network = allowed
        self.state_changed.emit()

    def ask_about(self, subject: Subject | None) -> None:
        self.subject = subject
        self.state_changed.emit()

    def catch_up(self) -> None:
        """Take in what another process has added to this task."""

        def show(log: list[Logged]) -> None:
            if not self.running and (new := [each for each in log if each.id > self.log[-1].id]):
                self._take(new)
                self.grew.emit()
                self.state_changed.emit()
                self.run_turned.emit()

        if self.id and not self.running:
            run_in_background(self, lambda: self._core_task().log, show)

    def warm_up(self) -> None:
        """Make the working copy and start the sandbox, while the person types."""
        if self.folder is None or self.warm or self.running:
            return
        cancel = self._warming = Cancel()
        chosen = self.only, self.without
        feed = Feed[Working](self, lambda batch: self._prepared_to(batch[-1]))

        def work() -> None:
            self._core_task().warm(
                selection_of(*chosen), lambda *report: feed.put(Working(*report)), cancel
            )

        def ended() -> None:
            feed.close()
            self._prepared_to(IDLE)

        def failed(problem: Problem) -> None:
            # A run meets the same problem, and reports it in the transcript.
            if not self.running and not cancel.is_set():
                self._set_problem(problem)

        def done(_: None) -> None:
            self.ready = not cancel.is_set()
            self.state_changed.emit()

        self._set_problem(None)
        run_in_background(self, work, done, failed, always=ended)

    def warm_up_again(self) -> None:
        self._warming = None
        self.warm_up()

    def run(self, request: str, subject: Subject | None = None) -> None:
        if self.running:
            return
        self._request = request
        self._own_model = self.model
        settings, chosen = self._settings(), (self.only, self.without)
        # A choice that was made before this folder was, and came along with the typed text.
        brought = self.private and not self.begun

        def work(
            listen: Callable[[Logged | Live], None], cancel: Cancel, person: "Person"
        ) -> "RunSummary":
            from desktop_agent.runs.task import Opening

            task, given = self._core_task(), selection_of(*chosen)
            if brought:
                task.choose_privacy("structure")
            return task.run(
                request, settings, given, listen, cancel, person=person, opening=Opening(subject)
            )

        self._start(work)

    def preview(self, cancel: Cancel) -> Callable[[], dict[str, Any]]:
        """Returns the slow work that gives the first request of a run of the typed text."""
        request, settings, chosen = self.draft.strip(), self._settings(), (self.only, self.without)
        allows, subject = Consent(network=self.network, connections=self.connections), self.subject
        self.warm_up()

        def work() -> dict[str, Any]:
            from desktop_agent.tools.person import Person

            selection = selection_of(*chosen)
            return self._core_task().preview(
                request, settings, selection, cancel, Person(allows), subject
            )

        return work

    def _settings(self) -> Settings:
        return replace(self._backend.settings, model=self.model, privacy=self.privacy)

    def _start(
        self,
        work: Callable[[Callable[[Logged | Live], None], Cancel, "Person"], "RunSummary"],
        done: Callable[["RunSummary"], object] | None = None,
    ) -> None:
        live = self.live = LiveRun()
        allows = Consent(network=self.network, connections=self.connections)
        self._warming = self._warming or Cancel()
        feed = Feed[Logged | Live](self, partial(self._receive, live))

        def run() -> "RunSummary":
            from desktop_agent.tools.person import Person

            return work(feed.put, live.cancel, Person(allows, live.ask))

        def ended() -> None:
            feed.close()
            self.live = None
            self.grew.emit()
            self.state_changed.emit()
            self.run_turned.emit()
            self.ended.emit(live.seconds)

        def failed(problem: Problem) -> None:
            self._set_problem(problem)
            self._return_request()

        self._set_problem(None)
        self.grew.emit()
        run_in_background(self, run, done, failed, always=ended)

    def stop(self) -> None:
        if self.live:
            # Waking what waits may mean a call to the engine.
            run_in_background(self, self.live.cancel.set, always=self.state_changed.emit)

    def release(self) -> Callable[[], None]:
        """Returns the slow work that ends all activity and frees the sandbox and working copy."""
        tokens = [each for each in (self.live.cancel if self.live else None, self._warming) if each]
        self._warming = None
        self.ready = False

        def free() -> None:
            for token in tokens:
                token.set()
            with self._lock:
                if self._task:
                    self._task.close()

        return free

    def _core_task(self) -> "Task":
        with self._lock:
            if self._task is None:
                assert self.folder
                self._task = self._backend.service.new_task(
                    self.folder, self.direct, only_some=bool(self.only)
                )
            return self._task

    def _receive(self, live: LiveRun, batch: list[Logged | Live]) -> None:
        for news in batch:
            live.take(news)
        logged = [news for news in batch if isinstance(news, Logged)]
        waited = self.waiting
        self._take(logged)
        self.grew.emit()
        events = [each.event for each in logged]
        if any(isinstance(e, RunEnded) and e.outcome in ("failed", "missed") for e in events):
            self._return_request()
        if self.waiting is not waited or any(isinstance(e, RunStarted) for e in events):
            self.state_changed.emit()
            self.run_turned.emit()
            if self.waiting:
                self.asked.emit()

    def _take(self, log: list[Logged]) -> None:
        self.log += log
        for logged in log:
            self.transcript.add(logged)
        if log:
            self.network = self.transcript.network and load_policy().network
        for start in (each.event for each in log if isinstance(each.event, RunStarted)):
            self.private, self._sent_subject = start.privacy == "structure", start.subject
            self._connections = start.connections

    def _return_request(self) -> None:
        if not self.draft.strip():
            self.draft = self._request
            self.ask_about(self.subject or self._sent_subject)
            self.request_returned.emit(self._request)

    def _prepared_to(self, report: Working) -> None:
        self.preparing = report
        self.state_changed.emit()

    def _set_problem(self, problem: Problem | None) -> None:
        self.problem = problem
        self.state_changed.emit()
