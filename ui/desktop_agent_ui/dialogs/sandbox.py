"""What works on this computer and what does not, with a way to prepare the sandbox."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from desktop_agent.engines.doctor import Check
from desktop_agent.problems import Problem
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import run_in_background
from desktop_agent_ui.controls import (
    STRETCH,
    ProgressLine,
    button,
    clear,
    column,
    frame,
    label,
    paragraph,
    row,
    scrolling,
)
from desktop_agent_ui.preparation import what_it_takes
from desktop_agent_ui.views.folded_details import FoldedDetails

MARKS = {"ok": ("✓", "good"), "warning": ("!", "caution"), "problem": ("✗", "bad")}


class SandboxDialog(QDialog):
    def __init__(self, parent: QWidget, backend: Backend) -> None:
        super().__init__(parent)
        self.setWindowTitle("Check the sandbox")
        self._backend = backend
        self._preparation = backend.preparation
        self._checks = column(gap=14)
        self._progress = ProgressLine()
        self._set_up = button("Set up", self._preparation.start, "primary")
        self._cancel = button("Cancel", self._preparation.cancel)
        self._again = button("Check again", self._check)
        intro = paragraph(f"All code runs in a sandbox. {what_it_takes()}", "muted")
        body = column(
            paragraph("The sandbox", "title"),
            intro,
            self._checks,
            STRETCH,
            gap=12,
            margins=(22, 20, 22, 12),
        )
        buttons = row(
            self._again, STRETCH, button("Close", self.reject), self._cancel, self._set_up
        )
        footer = frame(column(self._progress, buttons, gap=10, margins=(20, 12, 20, 14)), "footer")
        self.setLayout(column(scrolling(body), footer, gap=0))
        self.resize(620, 540)
        self._preparation.changed.connect(self._follow)
        (self._follow if self._preparation.progress else self._check)()

    def _check(self) -> None:
        backend = self._backend
        self._busy("Running a trial step in each engine…")
        run_in_background(
            self, lambda: backend.service.doctor(), self._show, self._fail, always=self._busy
        )

    def _follow(self) -> None:
        state = self._preparation
        if state.progress:
            self._busy(state.progress.text, state.progress.fraction)
        elif state.engine:
            self._check()
        else:
            self._busy()
            if state.problem:
                self._fail(state.problem)

    def _busy(self, doing: str = "", fraction: float | None = None) -> None:
        self._progress.report(doing, fraction)
        self._cancel.setVisible(self._preparation.progress is not None)
        self._set_up.setEnabled(not doing)
        self._again.setEnabled(not doing)

    def _fail(self, problem: Problem) -> None:
        self._show([Check("Sandbox", "problem", problem.cause, problem.fix)])
        details = FoldedDetails()
        self._checks.addWidget(details)
        details.set_text(problem.details)

    def _show(self, checks: list[Check]) -> None:
        clear(self._checks)
        for check in checks:
            mark = label(*MARKS[check.state])
            mark.setAccessibleName(check.state)
            mark.setFixedWidth(16)
            mark.setAlignment(Qt.AlignmentFlag.AlignTop)
            words = column(paragraph(check.name, "strong"), paragraph(check.detail), gap=2)
            if check.fix:
                words.addWidget(paragraph(check.fix, "muted"))
            self._checks.addWidget(frame(row(mark, words)))
