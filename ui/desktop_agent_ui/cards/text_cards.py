"""Cards that hold only words: the request, the model's remarks, notices and endings."""

import re
from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from desktop_agent.events import RunEnded
from desktop_agent.history.receipt_text import OUTCOMES
from desktop_agent_ui.controls import STRETCH, ProgressLine, button, column, paragraph, row
from desktop_agent_ui.live_run import IDLE, LiveRun
from desktop_agent_ui.views.markdown import MarkdownView

# Where a reply that is still streaming turns from prose to a call.
CALL = re.compile(r"^\s*(```|~~~|<tool_call>)", re.MULTILINE)
LONGEST_REQUEST = 6_000


class _Bubble(QLabel):
    WIDEST, PADDING = 540, 30

    def sizeHint(self) -> QSize:
        # A label that wraps would otherwise choose a narrow, tall shape.
        natural = self.fontMetrics().size(0, self.text()).width() + self.PADDING
        width = min(natural, self.WIDEST)
        return QSize(width, self.heightForWidth(width))


class RequestCard(QWidget):
    def __init__(self, text: str, about: str, actions: dict[str, Callable[[], object]]) -> None:
        super().__init__()
        bubble = _Bubble(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        bubble.setText(text if len(text) <= LONGEST_REQUEST else f"{text[:LONGEST_REQUEST]}…")
        bubble.setProperty("role", "request")
        bubble.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        bubble.setMinimumWidth(1)
        bubble.setIndent(0)
        layout = column(row(STRETCH, bubble), gap=2, margins=(40, 8, 0, 0 if actions else 8))
        if about:
            subject = paragraph(f"About {about}", "small")
            subject.setAlignment(Qt.AlignmentFlag.AlignRight)
            layout.insertWidget(0, subject)
        if actions:
            buttons = (button(name, act, "quiet") for name, act in actions.items())
            layout.addLayout(row(STRETCH, *buttons, gap=5))
        self.setLayout(layout)


class RemarkCard(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._text = self._thoughts = ""
        self._fold = button("Reasoning ▸", self._toggle, "quiet", "Show reasoning")
        self._reasoning = paragraph(role="small")
        self._remark = MarkdownView("The model's remark", pixels=14)
        self.setLayout(
            column(
                row(self._fold, STRETCH), self._reasoning, self._remark, gap=4, margins=(0, 3, 0, 0)
            )
        )
        for part in (self._fold, self._reasoning, self._remark):
            part.hide()

    def show_remark(self, text: str, reasoning: str) -> None:
        if text != self._text:
            self._remark.show_markdown(text)
        self._text, self._thoughts = text, reasoning
        self._remark.setVisible(bool(text.strip()))
        self._fold.setVisible(bool(reasoning))
        if not self._reasoning.isHidden():
            self._reasoning.setText(reasoning.strip())

    def _toggle(self) -> None:
        opening = self._reasoning.isHidden()
        self._reasoning.setText(self._thoughts.strip())
        self._reasoning.setVisible(opening)
        self._fold.setText("Reasoning ▾" if opening else "Reasoning ▸")


class LiveCard(QWidget):
    """What the model is writing, and what the run is doing."""

    def __init__(self) -> None:
        super().__init__()
        self._remark: RemarkCard | None = None
        self._doing = ProgressLine()
        self._layout = column(self._doing, gap=7)
        self.setLayout(self._layout)

    def show_run(self, run: LiveRun | None) -> None:
        prose, reasoning = (
            (CALL.split(run.reply, maxsplit=1)[0], run.reasoning) if run else ("", "")
        )
        writing = bool(prose.strip() or reasoning)
        if writing and self._remark is None:
            self._remark = RemarkCard()
            self._layout.insertWidget(0, self._remark)
        if self._remark:
            self._remark.show_remark(prose, reasoning)
            self._remark.setVisible(writing)
        working = run.working if run else IDLE
        self._doing.report(working.text and f"{working.text.rstrip('.…')}…", working.fraction)


class NoticeCard(QFrame):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.setProperty("role", "well")
        self.setLayout(column(paragraph(text, "small"), margins=(14, 8, 14, 8)))


class ComparisonCard(QFrame):
    """How one of a script's tables differs from last time: a sentence, and the changed values."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.setProperty("role", "card")
        lines = text.splitlines()
        heading = [paragraph(lines.pop(0), "strong")] if lines[0].endswith(":") else []
        body = paragraph("\n•  ".join(lines), "result")
        self.setLayout(column(*heading, body, gap=4, margins=(14, 10, 14, 10)))


class EndingCard(QFrame):
    """Why a run ended without an answer, and what could be done about it."""

    def __init__(self, ending: RunEnded, actions: dict[str, Callable[[], object]]) -> None:
        super().__init__()
        self.setProperty("role", "well" if ending.outcome == "stopped" else "alert")
        layout = column(
            paragraph(OUTCOMES[ending.outcome], "strong"), gap=5, margins=(16, 12, 16, 12)
        )
        self.setLayout(layout)
        bullet = "•  " if len(ending.remedies) > 1 else ""
        if ending.reason:
            layout.addWidget(paragraph(ending.reason))
        for remedy in ending.remedies:
            layout.addWidget(paragraph(bullet + remedy, "muted"))
        self._actions = QWidget()
        buttons = [button(text, act) for text, act in actions.items()]
        self._actions.setLayout(row(*buttons, STRETCH, margins=(0, 5, 0, 0)))
        layout.addWidget(self._actions)
        self._actions.setVisible(bool(actions))

    def retire(self) -> None:
        """The task has moved on, so there is nothing left to retry."""
        self._actions.hide()
