"""Leads a click on a figure, a cell or a mark of a task's cards to the pane of rows."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtWidgets import QMainWindow, QWidget

from desktop_agent.events import Answered, Figure, MadeFile, Table
from desktop_agent.history.transcript import Item
from desktop_agent.tracing.numbers import InAnswer, InChart, InTable, Number
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import run_in_background
from desktop_agent_ui.cards.answer import AnswerCard
from desktop_agent_ui.cards.displays import ChartCard, TableCard
from desktop_agent_ui.cards.file import FileCard
from desktop_agent_ui.open_task import OpenTask

if TYPE_CHECKING:
    from desktop_agent_ui.rows.pane import RowsPane


class NumberClicks(QObject):
    # With the text to point at in the step's output.
    step_wanted = Signal(int, str)

    def __init__(self, transcript: QWidget, backend: Backend, task: OpenTask) -> None:
        super().__init__(transcript)
        self._backend, self._task = backend, task
        self._pane: RowsPane | None = None
        self._printed = ""

    def watch(self, card: QWidget, item: Item) -> None:
        run, content, shown_by = item.run, item.content, item.shown_by
        if isinstance(card, AnswerCard) and isinstance(content, Answered):
            card.figure_chosen.connect(partial(self._figure_chosen, run))
            if any(figure.step for figure in content.figures):
                card.text.setProperty("run", run)
                card.text.installEventFilter(self)
        elif isinstance(card, ChartCard) and shown_by:
            card.mark_chosen.connect(lambda mark: self._follow(InChart(run, shown_by.step, mark)))
        elif isinstance(card, TableCard | FileCard) and isinstance(content, Table | MadeFile):
            card.cell_chosen.connect(
                lambda row, column: self._cell_chosen(InTable(run, content, row, column, shown_by))
            )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The pointer is on an answer, so its rows are made ready for a click."""
        is_open = self._pane and self._pane.isVisible()
        if event.type() == QEvent.Type.Enter and not (self._task.running or is_open):
            backend, run = self._backend, watched.property("run")
            run_in_background(self, lambda: backend.service.tracer.prepare(run))
        return False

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
