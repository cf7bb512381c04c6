"""The middle pane: the task's title, its transcript or a welcome, and the composer."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QStackedLayout, QWidget

from desktop_agent.events import Subject
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import run_in_background
from desktop_agent_ui.controls import Line, column, frame, row
from desktop_agent_ui.messages import present
from desktop_agent_ui.open_task import OpenTask
from desktop_agent_ui.panels.composer import Composer

if TYPE_CHECKING:
    from desktop_agent_ui.panels.welcome import Welcome
    from desktop_agent_ui.transcript import TranscriptView


class CentrePane(QWidget):
    folder_wanted = Signal()
    settings_wanted = Signal()
    # It carries a `Launch`.
    example_ready = Signal(object)
    # Each of these carries a `ScriptUse`.
    repair_wanted = Signal(object)
    rerun_wanted = Signal(object)
    # Each of these carries a run's id. The first also says whether another model is wanted.
    redo_wanted = Signal(str, bool)
    run_chosen = Signal(str)
    # A run, and the `ShownBy` of one of its charts or tables.
    pin_wanted = Signal(str, object)

    def __init__(self, backend: Backend, task: OpenTask) -> None:
        super().__init__()
        self._backend = backend
        self._task = task
        self._transcript: TranscriptView | None = None
        self._welcome: Welcome | None = None
        # What was asked for before the service had loaded. None once it has.
        self._early: list[Callable[[], object]] | None = []
        self._title = Line(role="title")
        self.composer = Composer(backend, task)
        # These two get their buttons and notices once the window has started.
        self.heading = row(self._title, margins=(27, 0, 20, 0))
        self.notices = column()
        header = frame(self.heading, "header")
        header.setFixedHeight(58)
        self._pages = QStackedLayout()
        layout = column(header, self.notices, self._pages, self.composer, gap=0)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.composer.folder_chip.browse_wanted.connect(self.folder_wanted)
        self.composer.model_chip.settings_wanted.connect(self.settings_wanted)
        self.composer.run_wanted.connect(lambda text: self._run(text, self._task.subject))

    def start(self) -> None:
        """The service has loaded."""
        self._greet().start()
        early, self._early = self._early or [], None
        for act in early:
            act()

    def prepare_for_newcomer(self) -> None:
        """Someone who has a folder gets the sandbox as they type."""
        if self._task.folder is None:
            self._once_started(lambda: self._backend.preparation.start())

    def try_example(self) -> None:
        backend = self._backend

        def launch() -> None:
            run_in_background(self, lambda: backend.service.example(), self.example_ready.emit)

        self._once_started(lambda: backend.preparation.then(launch))

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._welcome is None:
            # After the first paint, which it would delay.
            QTimer.singleShot(0, self, self._greet)

    def show_title(self, title: str) -> None:
        self._title.setText(title[:300])

    def show_task(self, task: OpenTask) -> None:
        self._task = task
        self.composer.show_task(task)
        if self._transcript:
            self._pages.removeWidget(self._transcript)
            self._transcript.hide()
            self._transcript.deleteLater()
            self._transcript = None
        self._greet().show_task(task)
        if task.begun:
            self._show_transcript()

    def _once_started(self, act: Callable[[], object]) -> None:
        if self._early is None:
            act()
        else:
            self._early.append(act)

    def _greet(self) -> "Welcome":
        if self._welcome is None:
            from desktop_agent_ui.panels.welcome import Welcome

            self._welcome = Welcome(self._backend, self._task)
            self._welcome.folder_wanted.connect(self.folder_wanted)
            self._welcome.model_wanted.connect(self.settings_wanted)
            self._welcome.example_wanted.connect(self.try_example)
            self._welcome.suggestion_chosen.connect(self.composer.offer)
            self._backend.preparation.cancelled.connect(self._stop_warming)
            self._pages.addWidget(self._welcome)
        return self._welcome

    def _stop_warming(self) -> None:
        """A task that waits for the sandbox would otherwise take its preparation over."""
        if self._task.preparing.text and not self._task.running:
            run_in_background(self, self._task.release())

    def _show_transcript(self) -> "TranscriptView":
        if self._transcript is None:
            from desktop_agent_ui.transcript import TranscriptView

            self._transcript = TranscriptView(self._backend, self._task)
            self._transcript.retry_wanted.connect(self._run)
            self._transcript.settings_wanted.connect(self.settings_wanted)
            self._transcript.repair_wanted.connect(self.repair_wanted)
            self._transcript.rerun_wanted.connect(self.rerun_wanted)
            self._transcript.redo_wanted.connect(self.redo_wanted)
            self._transcript.run_chosen.connect(self.run_chosen)
            self._transcript.pin_wanted.connect(self.pin_wanted)
            self._transcript.subject_chosen.connect(self._ask_about)
            self._pages.addWidget(self._transcript)
            self._pages.setCurrentWidget(self._transcript)
        return self._transcript

    def _ask_about(self, subject: Subject) -> None:
        self._task.ask_about(subject)
        self.composer.field.setFocus()

    def _run(self, request: str, subject: Subject | None) -> None:
        from desktop_agent.connections.secrets import found_in

        if not (found := found_in(request)):
            self._send(request, subject)
            return
        from desktop_agent_ui.connections.offer import Offer

        def connected(name: str) -> None:
            self.composer.offer(found.cleaned(request, name))
            self.composer.connections_chip.chosen.emit((*self._task.connections, name))

        send = partial(self._send, request, subject)
        present(Offer(self.window(), self._backend, found, connected, send))

    def _send(self, request: str, subject: Subject | None) -> None:
        task = self._task
        if task.folder is None:
            self.folder_wanted.emit()
        elif not task.model.name:
            self.settings_wanted.emit()
        else:
            task.run(request, subject)
            if task.draft.strip() == request:
                task.ask_about(None)
                self.composer.offer("")
            self._show_transcript().follow()
