"""The steps of the first run: the sandbox, a model, and a first task."""

import re
from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFrame, QLayout, QProgressBar, QWidget

from desktop_agent.models.providers import destination
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.controls import (
    STRETCH,
    acknowledge,
    button,
    column,
    frame,
    label,
    paragraph,
    row,
    say,
    set_role,
)
from desktop_agent_ui.preparation import LOOKING, what_it_takes
from desktop_agent_ui.views.folded_details import FoldedDetails

PURPOSE = "All code runs in it."
COMMAND = re.compile(r"[Rr]un “(.+?)”")


class SetupStep(QFrame):
    def __init__(self, number: int, title: str, *parts: QWidget | QLayout) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._number = str(number)
        self._mark = label(self._number, "section")
        self._mark.setFixedWidth(16)
        self._mark.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.title = paragraph(title, "strong")
        self.text = paragraph(role="muted")
        self._heading = row(column(self.title, self.text, gap=5), gap=12)
        self._heading.setStretch(0, 1)
        body = column(self._heading, *parts)
        self.setLayout(row(self._mark, body, gap=10, margins=(18, 14, 18, 14)))

    def add_at_the_side(self, control: QWidget) -> None:
        self._heading.addWidget(control, alignment=Qt.AlignmentFlag.AlignTop)

    def show_number(self, shown: bool) -> None:
        self._mark.setVisible(shown)

    def mark(self, done: bool, failed: bool = False) -> None:
        sign, role = ("✓", "good") if done else ("!", "caution") if failed else ("", "section")
        self._mark.setText(sign or self._number)
        set_role(self._mark, role)


class SandboxStep(SetupStep):
    def __init__(self, backend: Backend) -> None:
        self._bar = QProgressBar(textVisible=False)
        self._bar.setAccessibleName("Preparing the sandbox")
        self._doing = paragraph(role="small")
        self._fix = paragraph()
        self._copy = button("Copy the command", self._copy_command, "chip")
        self._waiting = paragraph("The example starts as soon as the sandbox is ready.", "info")
        self._copying = frame(row(self._copy, STRETCH))
        self._details = FoldedDetails()
        parts = self._bar, self._doing, self._fix, self._copying, self._details, self._waiting
        super().__init__(1, "", *parts)
        self._preparation = backend.preparation
        self._act = button("", self._start_or_cancel)
        self.add_at_the_side(self._act)
        self._preparation.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        state = self._preparation
        progress, problem = state.progress, state.problem
        if state.engine:
            words = (
                "The sandbox is ready",
                state.notice or f"All code runs in it, on {state.engine}.",
            )
            verb = ""
        elif progress:
            words = "Preparing the sandbox", PURPOSE if progress is LOOKING else what_it_takes()
            verb = "Cancel"
        elif problem:
            words, verb = ("The sandbox is not ready", problem.cause), "Retry"
        else:
            words = "Prepare the sandbox", f"{PURPOSE} {what_it_takes()}"
            verb = "Resume" if state.was_cancelled else "Prepare"
        self.mark(done=bool(state.engine), failed=problem is not None)
        self.title.setText(words[0])
        say(self.text, words[1])
        self._act.setText(verb)
        self._act.setVisible(bool(verb))
        fraction = progress.fraction if progress else None
        self._bar.setMaximum(0 if fraction is None else 100)
        self._bar.setValue(round(100 * (fraction or 0)))
        self._bar.setVisible(progress is not None)
        say(self._doing, f"{progress.text}…" if progress else "")
        say(self._fix, problem.fix if problem else "")
        self._details.set_text(problem.details if problem else "")
        self._copying.setVisible(bool(COMMAND.search(self._fix.text())))
        self._waiting.setVisible(state.waiting is not None and progress is not LOOKING)

    def _start_or_cancel(self) -> None:
        (self._preparation.cancel if self._preparation.progress else self._preparation.start)()

    def _copy_command(self) -> None:
        QGuiApplication.clipboard().setText(COMMAND.findall(self._fix.text())[0])
        acknowledge(self._copy, "Copied")


class ModelStep(SetupStep):
    def __init__(self, backend: Backend, choose: Callable[[], object]) -> None:
        super().__init__(2, "")
        self._backend = backend
        self._choose = button("", choose)
        self.add_at_the_side(self._choose)
        backend.settings_changed.connect(self._refresh)
        backend.download_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        model, (coming, fraction) = self._backend.settings.model, self._backend.download
        if coming and model.name in ("", coming):
            words = "Downloading the model", f"{fraction:.0%} of {coming} is here."
        elif model.name:
            words = "A model is chosen", f"{model.name}. What it sees goes to {destination(model)}."
        else:
            words = "Pick a model", "It writes the code: on this computer, or at a provider."
        self.mark(done=bool(model.name) and coming != model.name)
        self.title.setText(words[0])
        self.text.setText(words[1])
        self._choose.setText("Change…" if model.name or coming else "Choose a model…")


class TaskStep(SetupStep):
    def __init__(self, choose_folder: Callable[[], object], example: Callable[[], object]) -> None:
        choices = row(
            button("Try the example", example, "primary"),
            button("Choose a folder…", choose_folder),
            STRETCH,
            margins=(0, 3, 0, 0),
        )
        super().__init__(3, "Give it a task", choices)
        self.text.setText(
            "The example tidies a made-up bakery's sales files, and needs no model. For your own "
            "work, choose a folder or drop one on this window."
        )
