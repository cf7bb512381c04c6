"""The bar that tells of unattended runs which need the person's attention."""

from datetime import datetime

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from desktop_agent.presets.schedules.store import Notice
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import Newest, run_in_background
from desktop_agent_ui.controls import Line, button, column, frame, label, paragraph, row, say

POLL_MS = 30_000
REASON_LENGTH = 500


class NoticeBar(QWidget):
    """Shows the newest notice. Showing or dismissing it brings up the next."""

    task_wanted = Signal(str)
    # There is a new notice, and so a new run in the history.
    changed = Signal()

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._notices: list[Notice] = []
        self._newest = Newest()
        self._title = Line(role="strong")
        self._time = label(role="small")
        self._reason = paragraph()
        self._all = button("", lambda: self._dismiss(self._notices), "link")
        heading = row(
            self._title,
            self._time,
            button("Show", self._open, "link", "Show this run"),
            button("Dismiss", lambda: self._dismiss(self._notices[:1]), "link"),
            self._all,
        )
        card = frame(column(heading, self._reason, gap=2, margins=(16, 9, 12, 11)), "alert")
        self.setLayout(column(card, margins=(27, 12, 20, 0)))
        self.setAccessibleName("Notices of scheduled runs")
        self.hide()
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self.refresh)

    def refresh(self) -> None:
        self._timer.start()
        self._dismiss([])

    def _open(self) -> None:
        backend, notice = self._backend, self._notices[0]
        run_in_background(self, lambda: backend.service.task_of(notice.run), self.task_wanted.emit)
        self._dismiss([notice])

    def _dismiss(self, seen: list[Notice]) -> None:
        backend = self._backend

        def work() -> list[Notice]:
            for notice in seen:
                backend.service.schedules.mark_seen(notice)
            return backend.service.schedules.notices(datetime.now())

        self._newest.next()
        # A look that nobody asked for must not open a message every half minute.
        failed = None if seen else lambda problem: None
        run_in_background(self, work, self._newest.only(self._show), failed)

    def _show(self, notices: list[Notice]) -> None:
        if set(notices) - set(self._notices):
            self.changed.emit()
        self._notices = notices
        self.setVisible(bool(notices))
        if notices:
            newest = notices[0]
            self._title.setText(newest.title)
            self._time.setText(f"{newest.time:%Y-%m-%d %H:%M}")
            cut = len(newest.reason) > REASON_LENGTH
            say(self._reason, newest.reason[:REASON_LENGTH] + "…" * cut)
            self._all.setText(f"Dismiss all {len(notices)}")
            self._all.setVisible(len(notices) > 1)
