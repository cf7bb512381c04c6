"""Leads a click on a figure, a cell or a mark of a task's cards to the pane of rows."""

from functools import partial
from itertools import takewhile
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QTimer, Signal
from PySide6.QtWidgets import QMainWindow, QWidget

from desktop_agent.cancel import Cancel
from desktop_agent.events import Answered, Chart, Figure, MadeFile, Table
from desktop_agent.history.transcript import Item
from desktop_agent.tracing.numbers import InAnswer, InChart, InTable, Number
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import run_in_background
from desktop_agent_ui.cards.answer import AnswerCard
from desktop_agent_ui.cards.displays import ChartCard, TableCard
from desktop_agent_ui.cards.file import FileCard
from desktop_agent_ui.open_task import OpenTask
from desktop_agent_ui.sheets.workbook import is_workbook

if TYPE_CHECKING:
    from desktop_agent_ui.rows.pane import RowsPane

# A task that is only leafed past, or a card that the pointer only crosses, starts no sandbox.
PAUSE_MS = 300


class NumberClicks(QObject):
    """It also has a run's rows made ready while the person reads, ahead of a click."""

    # With the text to point at in the step's output.
    step_wanted = Signal(int, str)

    def __init__(self, transcript: QWidget, backend: Backend, task: OpenTask) -> None:
        super().__init__(transcript)
        self._backend, self._task = backend, task
        self._pane: RowsPane | None = None
        self._printed = ""
        # The run that the pointer is on, if it is on one.
        self._pointed = ""
        self._ahead: Cancel | None = None
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self._pause.timeout.connect(self._prepare)
        transcript.installEventFilter(self)
        task.run_turned.connect(self._expect_click)
        task.state_changed.connect(self._give_way)
        self._expect_click()

    def watch(self, card: QWidget, item: Item) -> None:
        run, content, shown_by = item.run, item.content, item.shown_by
        if _can_be_clicked(item):
            card.setProperty("run", run)
            card.installEventFilter(self)
        if isinstance(card, AnswerCard) and isinstance(content, Answered):
            card.figure_chosen.connect(partial(self._figure_chosen, run))
        elif isinstance(card, ChartCard) and shown_by:
            card.mark_chosen.connect(lambda mark: self._follow(InChart(run, shown_by.step, mark)))
        elif isinstance(card, TableCard | FileCard) and isinstance(content, Table | MadeFile):
            card.cell_chosen.connect(
                lambda row, column: self._cell_chosen(InTable(run, content, row, column, shown_by))
            )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind == QEvent.Type.Enter and (run := watched.property("run")):
            # An open pane may yet ask for more of its own rows.
            if not (self._pane and self._pane.isVisible()):
                self._pointed = run
                self._pause.start()
        elif kind == QEvent.Type.Leave:
            self._pointed = ""
        elif kind == QEvent.Type.Hide and watched is self.parent() and not event.spontaneous():
            self._stop_preparing()
        return False

    def _expect_click(self) -> None:
        self._pointed = ""
        self._pause.start()

    def _give_way(self) -> None:
        if self._task.running:
            self._stop_preparing()

    def _prepare(self) -> None:
        if self._task.running or not (run := self._pointed or self._last_to_click()):
            return
        backend, cancel = self._backend, self._ahead or Cancel()
        self._ahead = cancel
        run_in_background(self, lambda: backend.service.tracer.prepare(run, cancel))

    def _last_to_click(self) -> str:
        """The task's last run, if it shows a number to click."""
        items = self._task.transcript.items
        own = takewhile(lambda item: item.run == items[-1].run, reversed(items))
        return items[-1].run if any(map(_can_be_clicked, own)) else ""

    def _stop_preparing(self) -> None:
        self._pause.stop()
        if cancel := self._ahead:
            self._ahead = None
            # Waking what waits may mean a call to the engine.
            run_in_background(self, cancel.set)

    def _figure_chosen(self, run: str, figure: Figure) -> None:
        self._follow(InAnswer(run, figure), figure.found or figure.text)

    def _cell_chosen(self, cell: InTable) -> None:
        """A click on a name or a date only selects it."""
        backend = self._backend
        run_in_background(
            self,
            lambda: backend.service.tracer.is_number(cell),
            lambda is_number: self._follow(cell) if is_number else None,
        )

    def _follow(self, number: Number, printed: str = "") -> None:
        self._printed = printed
        if self._pane is None:
            from desktop_agent_ui.rows.pane import RowsPane

            # Not kept as a field: that circle would hold a closed task's cards in memory.
            transcript = self.parent()
            assert isinstance(transcript, QWidget)
            window = transcript.window()
            assert isinstance(window, QMainWindow)
            assert self._task.folder
            self._pane = RowsPane(window, self._backend, self._task.folder)
            self._pane.step_wanted.connect(lambda step: self.step_wanted.emit(step, self._printed))
            self.destroyed.connect(self._pane.hide)
            self.destroyed.connect(self._pane.deleteLater)
        self._pane.follow(number)


def _can_be_clicked(item: Item) -> bool:
    match content := item.content:
        case Answered():
            return any(figure.step for figure in content.figures)
        case Chart():
            return bool(item.shown_by and content.plot)
        case Table():
            return bool(item.shown_by)
        case MadeFile():
            return bool(content.table) and not is_workbook(content.path)
        case _:
            return False
