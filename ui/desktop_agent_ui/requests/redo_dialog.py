"""Changing a request or its model, before it is run again from where the task then stood."""

from msgspec.structs import replace
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QCheckBox

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.connections.secrets import found_in
from desktop_agent.events import Logged
from desktop_agent.models.providers import destination
from desktop_agent.problems import Problem
from desktop_agent.runs.tasks import Launch
from desktop_agent.service.branches import BranchPoint
from desktop_agent.settings import Settings
from desktop_agent_sandbox.protocol.text import counted, some_of
from desktop_agent_ui.controls import column, drop_down, frame, paragraph, say
from desktop_agent_ui.open_task import OpenTask, selection_of
from desktop_agent_ui.panels.chips import model_label
from desktop_agent_ui.presets.dialog_base import Form, PresetDialog, text_box
from desktop_agent_ui.presets.run_form import who_sees
from desktop_agent_ui.window import Window

NAMED = 8
KEPT = "They stay, and the model is told so. Review what it does to them."
DIRECT = "This task works on the folder itself, so they cannot be undone. The model is told so."


class RedoDialog(PresetDialog):
    def __init__(self, window: Window, point: BranchPoint, other_model: bool) -> None:
        title = "Try another model" if other_model else "Edit this request"
        super().__init__(window, title, "Run again")
        self._window, self._task, self._point = window, window.task, point
        task, saved = window.task, window.backend.settings
        known = dict.fromkeys([task.model, point.start.model, saved.model, *saved.recent_models])
        self._models = [model for model in known if model.name]
        form = Form(top=4)
        self._request = form.field("Request", text_box(point.start.request, height=96))
        self._request.moveCursor(QTextCursor.MoveOperation.End)
        self._model = form.field("Model", drop_down("Model"))
        self._model.addItems([model_label(model) for model in self._models])
        private = point.is_private or task.privacy == "structure"
        self._private = QCheckBox("Show it structure only")
        self._private.setChecked(private)
        self._private.setEnabled(not private)
        self._sees = paragraph(role="small")
        form.add("", column(self._private, self._sees, gap=5))
        self.body.addWidget(form)
        if other_model and len(self._models) < 2:
            hint = "No other model has been set up yet. You can add one in Settings."
            self.body.addWidget(paragraph(hint, "warning"))
        self._undo = QCheckBox("Undo these first")
        self._undo.setChecked(bool(point.applied) and not task.direct)
        self._kept = paragraph(role="small")
        if point.applied:
            heading = paragraph("Already in your folder, from this request on", "strong")
            parts = heading, paragraph(some_of(point.applied, NAMED)), self._undo, self._kept
            self.body.addWidget(frame(column(*parts, gap=6, margins=(14, 10, 14, 10)), "alert"))
            self._undo.setVisible(not task.direct)
        self.body.addWidget(paragraph(_what_happens(point), "small"))
        self.body.addStretch(1)
        if other_model:
            self._model.setCurrentIndex(self._other_model())
        for changed in (self._model.currentIndexChanged, self._private.toggled, self._undo.toggled):
            changed.connect(self._describe)
        self._describe()
        (self._model if other_model else self._request).setFocus()

    def submit(self) -> None:
        backend, task, run = self._window.backend, self._task, self._point.run
        request, settings = self._request.toPlainText().strip(), self._settings()
        given, undo = selection_of(task.only, task.without), self._undo.isChecked()

        def launch(progress: Progress, cancel: Cancel) -> tuple[Launch, list[Logged]]:
            if not request:
                raise Problem("The request is empty.", "Say what you want done.")
            found, sent = found_in(request), self._point.start.request
            if found and found.password and any(piece not in sent for piece in found.pieces):
                raise Problem(
                    "The request seems to hold a password.",
                    "Take it out, and make a connection in Settings.",
                )
            ready = backend.service.branches.launch(run, request, settings, given, undo)
            return replace(
                ready, network=task.network, connections=task.connections
            ), ready.task.log

        def start(ready: tuple[Launch, list[Logged]]) -> None:
            self.accept()
            self._window.begin(OpenTask.launched(backend, *ready, request))

        self.attempt(launch, start)

    def _other_model(self) -> int:
        """The first that sends the data nowhere new. Any other is for the person to choose."""
        used = self._point.start.model
        alike = (m != used and destination(m) == destination(used) for m in self._models)
        return next((at for at, is_alike in enumerate(alike) if is_alike), 0)

    def _settings(self) -> Settings:
        return replace(
            self._window.backend.settings,
            model=self._models[self._model.currentIndex()],
            privacy="structure" if self._private.isChecked() else "full",
        )

    def _describe(self) -> None:
        settings = self._settings()
        earlier = self._point.earlier and settings.privacy == "full"
        also = " It also gets the earlier requests, with their results." * bool(earlier)
        self._sees.setText(who_sees(settings) + also)
        if self._point.applied:
            say(self._kept, "" if self._undo.isChecked() else DIRECT if self._task.direct else KEPT)
        if self.isVisible():
            self.fit()


def _what_happens(point: BranchPoint) -> str:
    later = f", with its {counted(point.later, 'later request')}" * bool(point.later)
    return (
        "The task and its waiting changes go back to how they were before this request. "
        f"The present version stays in the history{later}."
    )
