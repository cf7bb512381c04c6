"""Calling the person back from another program, when a run needs them or a long one has ended."""

from PySide6.QtWidgets import QApplication, QWidget

from desktop_agent.events import RunEnded
from desktop_agent.history.receipt_text import OUTCOMES
from desktop_agent_ui.background import run_in_background
from desktop_agent_ui.open_task import OpenTask

LONG_SECONDS = 15


def watch(window: QWidget, task: OpenTask) -> None:
    def ended(seconds: float) -> None:
        last = task.log[-1].event if task.log else None
        outcome = last.outcome if isinstance(last, RunEnded) else "failed"
        if seconds >= LONG_SECONDS and outcome != "stopped":
            _call(window, task, OUTCOMES[outcome])

    task.asked.connect(lambda: _call(window, task, "Waiting for your reply"))
    task.ended.connect(ended)


def _call(window: QWidget, task: OpenTask, news: str) -> None:
    if QApplication.activeWindow() is None and window.isVisible():
        from desktop_agent.presets.schedules.desktop import notify

        QApplication.alert(window)
        # A notice may show on a locked screen, so it has nothing of the answer.
        request = task.runs[-1][1] if task.log else ""
        run_in_background(window, lambda: notify(news, request))
