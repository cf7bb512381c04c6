"""What a task shows before its first request: the first run's steps, or tasks to start from."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QScrollArea

from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import Newest, run_in_background
from desktop_agent_ui.controls import STRETCH, clear, column, frame, paragraph, row, wrapping_button
from desktop_agent_ui.open_task import OpenTask, selection_of
from desktop_agent_ui.panels.first_steps import ModelStep, SandboxStep, TaskStep
from desktop_agent_ui.preparation import LOOKING

WIDEST = 540
INTRODUCTION = "Say what you want done with the files in a folder, in your own words."
SAFE = "Nothing of yours is overwritten, moved or deleted until you have seen the change."
READS_ONLY = "The task can only read. The server does the heavy work, and only results come here."
DIRECT = "Code will change this folder itself, with no review and no undo."


class Welcome(QScrollArea):
    folder_wanted = Signal()
    model_wanted = Signal()
    example_wanted = Signal()
    suggestion_chosen = Signal(str)

    def __init__(self, backend: Backend, task: OpenTask) -> None:
        super().__init__(widgetResizable=True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._backend = backend
        self._task = task
        self._started = False
        self._newest = Newest()
        # What the suggestions were last asked for with, and what they are.
        self._basis: object = None
        self._suggested: list[str] = []
        self._title = paragraph(role="hero")
        self._promise = paragraph(role="muted")
        for text in (self._title, self._promise):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._sandbox = SandboxStep(backend)
        self._model = ModelStep(backend, self.model_wanted.emit)
        self._first_task = TaskStep(self.folder_wanted.emit, self.example_wanted.emit)
        self._suggestions = column()
        words = column(self._title, self._promise, gap=10, margins=(0, 0, 0, 12))
        page = frame(column(words, self._sandbox, self._model, self._first_task, self._suggestions))
        page.setMaximumWidth(WIDEST)
        middle = row(STRETCH, page, STRETCH, gap=0, margins=(27, 12, 20, 12))
        middle.setStretch(1, 1000)
        self.setWidget(frame(column(STRETCH, middle, STRETCH, gap=0)))
        backend.settings_changed.connect(self._refresh)
        backend.preparation.changed.connect(self._refresh)
        task.state_changed.connect(self._refresh)
        self._refresh()

    def start(self) -> None:
        """The service has loaded, so the folder can be looked at."""
        self._started = True
        self._refresh()

    def show_task(self, task: OpenTask) -> None:
        self._task.state_changed.disconnect(self._refresh)
        self._task = task
        task.state_changed.connect(self._refresh)
        self._show_suggestions([])
        self._basis = None
        self._refresh()

    def _refresh(self) -> None:
        task, preparation = self._task, self._backend.preparation
        folder = task.folder
        if task.has_no_folder and not task.direct:
            self._title.setText(
                f"What do you want from {', '.join(task.connections) or 'your data'}?"
            )
            self._promise.setText(READS_ONLY)
        elif folder:
            self._title.setText(f"What should be done in {folder.name or folder}?")
            network = "and may use the network" if task.network else "with no network"
            on_a_copy = f"Code works on a copy, {network}. {SAFE}"
            self._promise.setText(DIRECT if task.direct else on_a_copy)
        else:
            self._title.setText("Welcome to Desktop Agent")
            self._promise.setText(f"{INTRODUCTION} {SAFE}")
        downloading = preparation.progress not in (None, LOOKING)
        stuck = bool(preparation.waiting and preparation.problem)
        self._sandbox.setVisible(not folder or downloading or stuck)
        self._model.setVisible(not folder or not self._backend.settings.model.name)
        self._first_task.setVisible(not folder)
        for step in (self._sandbox, self._model):
            step.show_number(not folder)
        self._suggest()

    def _suggest(self) -> None:
        """From the files' names at first, and again once the sandbox has seen their columns."""
        backend, task = self._backend, self._task
        basis = task.ready, task.without, task.privacy
        if not self._started or basis == self._basis:
            return
        self._basis = basis
        self._newest.next()
        if (folder := task.folder) and not task.begun:
            chosen, direct = (task.only, task.without), task.direct
            run_in_background(
                self,
                lambda: backend.service.suggestions(folder, selection_of(*chosen), direct),
                self._newest.only(self._show_suggestions),
                # The Files tab says what is wrong with the folder.
                self._newest.only(lambda _: self._show_suggestions([])),
            )

    def _show_suggestions(self, requests: list[str]) -> None:
        if requests != self._suggested:
            self._suggested = requests
            clear(self._suggestions)
            for request in requests:
                choose = partial(self.suggestion_chosen.emit, request)
                self._suggestions.addWidget(wrapping_button(request, choose))
