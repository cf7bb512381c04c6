"""One step: what it does and how it went, opening to all that it was given and gave."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QWidget

from desktop_agent.events import StepResult
from desktop_agent.history.receipt_text import tool_title
from desktop_agent.history.transcript import Step
from desktop_agent_sandbox.protocol.steps import Status
from desktop_agent_ui.cards.step_body import StepBody, is_code
from desktop_agent_ui.controls import Line, button, column, label, paragraph, row, set_role
from desktop_agent_ui.views.markdown import MarkdownView

# A mark, its colour, and the state in words.
STATES: dict[Status | None, tuple[str, str, str]] = {
    None: ("●", "info", "Running"),
    "ok": ("✓", "good", "Done"),
    "error": ("✗", "bad", "Failed"),
    "timeout": ("✗", "bad", "Took too long"),
    "out_of_memory": ("✗", "bad", "Out of memory"),
    "disk_full": ("✗", "bad", "Disk full"),
    "crashed": ("✗", "bad", "Crashed"),
    "stopped": ("■", "section", "Stopped"),
}


def duration(seconds: float) -> str:
    if seconds < 59.95:
        return f"{max(seconds, 0.1):.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s"


class StepCard(QFrame):
    unfolded = Signal()

    def __init__(self, step: Step, direct: bool) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.step = step
        self._direct = direct
        self._live: str | None = None
        self._noun = "code" if is_code(step) else "details"
        self._body: StepBody | None = None
        self._nested: QBoxLayout | None = None
        self._mark = label()
        self._mark.setFixedWidth(14)
        self._facts = label(role="small")
        name = f"{self._noun.title()} of step {step.number}"
        self._toggle = button(f"Show {self._noun}", self.toggle, "quiet", name)
        caption = Line(step.caption or f"Step {step.number}")
        heading = row(self._mark, caption, self._facts, self._toggle)
        self._layout = column(heading, gap=4, margins=(13, 6, 9, 6))
        self.setLayout(self._layout)

    def show_step(self, step: Step, live_output: str) -> None:
        if step is self.step and live_output == self._live:
            return
        changed = step is not self.step or self._live is None
        self.step, self._live = step, live_output
        if self._body:
            self._body.show_output(step.result, live_output)
        if changed:
            self._show_state()
            if step.result:
                self._add_outcome(step.result)

    def nest(self, card: QWidget) -> None:
        """Add one of the cards of the sub-agent that does this step."""
        if self._nested is None:
            self._nested = column(gap=6, margins=(22, 4, 4, 6))
            # Below the heading and what it opens to, and above how the step ended.
            self._layout.insertLayout(2 if self._body else 1, self._nested)
        self._nested.addWidget(card)

    def toggle(self) -> None:
        self._set_open(self._body is None or self._body.isHidden())

    def point_at(self, text: str) -> None:
        """Open, and pick `text` out in the output."""
        self._set_open(True).output.point_at(text)
        set_role(self, "pointed")
        QTimer.singleShot(2500, self, lambda: set_role(self, "card"))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        on_heading = event.position().y() <= self._toggle.geometry().bottom() + 6
        if event.button() == Qt.MouseButton.LeftButton and on_heading:
            self.toggle()

    def _show_state(self) -> None:
        step, result = self.step, self.step.result
        mark, role, state = STATES[result.status if result else None]
        self._mark.setText(mark)
        self._mark.setAccessibleName(state)
        set_role(self._mark, role)
        self.setAccessibleName(f"Step {step.number}, {state}: {step.caption}")
        tool = tool_title(step.tool)
        facts = [] if is_code(step) or step.caption.startswith(f"{tool}:") else [tool[:28]]
        if result is None or result.status != "ok":
            facts.append(state)
        if result and (result.seconds or result.status == "ok"):
            facts.append(duration(result.seconds))
        self._facts.setText(" · ".join(facts))

    def _add_outcome(self, result: StepResult) -> None:
        notes: list[QWidget] = []
        if result.status == "error" and (error := result.error):
            notes.append(Line(f"{error.type}: {error.message[:300]}", "error"))
        if warnings := "\n".join(filter(None, [*result.warnings, result.notice])):
            notes.append(paragraph(warnings, "warning"))
        if self.step.role == "talk" and result.value:
            notes.append(said := MarkdownView(f"Reply in step {self.step.number}", pixels=13))
            said.show_markdown(result.value)
        for note in notes:
            self._layout.addLayout(row(note, margins=(22, 0, 0, 0)))

    def _set_open(self, opened: bool) -> StepBody:
        if self._body is None:
            self._body = StepBody(self.step, self._direct)
            self._layout.insertWidget(1, self._body)
            self._body.show_output(self.step.result, self._live or "")
        self._body.setVisible(opened)
        self._toggle.setText(f"{'Hide' if opened else 'Show'} {self._noun}")
        if opened:
            self.unfolded.emit()
        return self._body
