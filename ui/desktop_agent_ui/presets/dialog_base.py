"""What the presets' dialogs share: a title, a body, a line for faults, and slow work."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.events import Working
from desktop_agent.problems import Problem
from desktop_agent_ui.background import Feed, run_in_background
from desktop_agent_ui.controls import (
    STRETCH,
    ProgressLine,
    button,
    column,
    frame,
    paragraph,
    row,
    say,
)
from desktop_agent_ui.views.form import FormPage

T = TypeVar("T")
W = TypeVar("W", bound=QWidget)


class PresetDialog(QDialog):
    def __init__(self, parent: QWidget, title: str, verb: str, width: int = 560) -> None:
        super().__init__(parent.window())
        self.setWindowTitle("Desktop Agent")
        self.setMinimumWidth(width)
        self._cancel = Cancel()
        self.body = column(gap=10)
        self._content = frame(self.body)
        self._fault = paragraph(role="error")
        self._fault.hide()
        self._progress = ProgressLine()
        self.agree = button(verb, self.submit, "primary")
        self.buttons = row(STRETCH, button("Cancel", self.reject), self.agree, margins=(0, 6, 0, 0))
        parts = (paragraph(title, "title"), self._content, self._fault, self._progress)
        layout = column(*parts, self.buttons, gap=10, margins=(24, 22, 24, 20))
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.agree.setDefault(True)
        # Waking what waits may mean a call to the engine.
        self.rejected.connect(lambda: run_in_background(parent, self._cancel.set))

    def submit(self) -> None:
        raise NotImplementedError

    def attempt(self, work: Callable[[Progress, Cancel], T], done: Callable[[T], object]) -> None:
        """The dialog stays open, with all that was typed, if the work fails."""
        feed = Feed[Working](self, lambda news: self._report(news[-1].text, news[-1].fraction))

        def ended() -> None:
            feed.close()
            self._report("", None)
            self._enable(True)

        self._enable(False)
        say(self._fault, "")
        run_in_background(
            self,
            lambda: work(lambda *report: feed.put(Working(*report)), self._cancel),
            done,
            self.refuse,
            always=ended,
        )

    def refuse(self, problem: Problem) -> None:
        say(self._fault, str(problem))
        self.fit()

    def fit(self) -> None:
        """Grow, about the middle, for text that wraps and that Qt would otherwise cut."""
        if layout := self.layout():
            layout.activate()
            if (more := self.heightForWidth(self.width()) - self.height()) > 0:
                top = self.screen().availableGeometry().top()
                self.move(self.x(), max(top, self.y() - more // 2))
                self.resize(self.width(), self.height() + more)

    def _report(self, text: str, fraction: float | None) -> None:
        self._progress.report(text, fraction)
        self.fit()

    def _enable(self, enabled: bool) -> None:
        self._content.setEnabled(enabled)
        self.agree.setEnabled(enabled)


class Form(FormPage):
    def __init__(self, top: int) -> None:
        super().__init__(margins=(0, top, 0, 0))
        self._form.setLabelAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop)

    def field(self, name: str, field: W, *beside: QWidget) -> W:
        field.setAccessibleName(name)
        short = name if len(name) <= 40 else f"{name[:39]}…"
        self.add(short, row(field, *beside) if beside else field)
        return field


def text_box(text: str, example: str = "", role: str = "box", height: int = 0) -> QPlainTextEdit:
    box = QPlainTextEdit(placeholderText=example, tabChangesFocus=True)
    box.setPlainText(text)
    box.setProperty("role", role)
    if height:
        box.setFixedHeight(height)
    return box
