"""The rows behind a number, in a pane along the bottom of the window."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QWidget

from desktop_agent.cancel import Cancel
from desktop_agent.problems import Problem
from desktop_agent.tracing.numbers import FIRST_ROWS, InTable, Number, Trace, written
from desktop_agent_sandbox.protocol.lineage import Part
from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import Newest, run_in_background
from desktop_agent_ui.controls import (
    STRETCH,
    Line,
    button,
    clear,
    column,
    drop_down,
    frame,
    label,
    literal,
    paragraph,
    row,
    say,
    set_role,
)
from desktop_agent_ui.rows.place import name_of_place, open_place
from desktop_agent_ui.views.table import TableView

MOST_ROWS = 100_000
SHARE_OF_HEIGHT = 0.42
NOTES_SHOWN = 3


class RowsPane(QDockWidget):
    step_wanted = Signal(int)

    def __init__(self, window: QMainWindow, backend: Backend, folder: Path) -> None:
        super().__init__(window)
        self.setAccessibleName("Rows behind the number")
        self.setTitleBarWidget(QWidget())
        self.setFeatures(QDockWidget.DockWidgetFeature.NoDockWidgetFeatures)
        self.toggleViewAction().setVisible(False)
        self._window, self._backend, self._folder = window, backend, folder
        self._newest, self._cancel = Newest(), Cancel()
        self._number: Number | None = None
        self._trace: Trace | None = None
        # What the table holds: a part of the trace, or the rows that one left out.
        self._shown: tuple[Trace, Part] | None = None
        self._shows_left_out = False
        self._row = 0

        self._figure, self._sentence = label(role="title"), paragraph()
        self._sentence.setAccessibleName("How it was made")
        self._step = button("", self._show_step, "quiet")
        self._parts = drop_down("Part of the number")
        self._parts.activated.connect(self._show_part)
        self._notes = paragraph(role="small")
        self._table = column()
        self._total = Line(role="strong")
        self._total.setAccessibleName("Total of the rows")
        self._all = button("", partial(self._load_rows, MOST_ROWS), "quiet")
        self._left_out = button("", self._switch, "quiet")
        self._open = button("", self._open_row, "link")
        close = button("Close", self.hide, "quiet", "Close the rows")
        heading = row(self._figure, self._sentence, self._step, close, gap=12)
        heading.setStretch(1, 1)
        foot = row(self._total, self._all, self._left_out, self._open, gap=4)
        foot.setStretch(0, 1)
        self._rows = frame(column(self._parts, self._table, self._notes, foot, gap=6))
        layout = column(heading, self._rows, STRETCH, margins=(20, 12, 16, 10))
        layout.setStretchFactor(self._rows, 1000)
        self.setWidget(frame(layout, "footer"))
        window.addDockWidget(Qt.DockWidgetArea.BottomDockWidgetArea, self)
        self.hide()

    def follow(self, number: Number) -> None:
        self._number, self._trace = number, None
        self._figure.hide()
        self._step.hide()
        self._rows.hide()
        self._say("Finding the rows…", "muted")
        if self.isHidden():
            self.show()
            self._resize(0)
        self._ask(FIRST_ROWS, None, self._found)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.hide()
        else:
            super().keyPressEvent(event)

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._newest.next()
            self._cancel.set()
            self._cancel = Cancel()

    def _ask(self, most_rows: int, left_out_of: int | None, done: Callable[[Trace], None]) -> None:
        number, backend, cancel = self._number, self._backend, self._cancel
        assert number
        self._newest.next()
        run_in_background(
            self,
            lambda: backend.service.tracer.trace(number, cancel, most_rows, left_out_of),
            self._newest.only(done),
            self._newest.only(self._fail),
        )

    def _resize(self, height: int) -> None:
        self._window.resizeDocks([self], [max(1, height)], Qt.Orientation.Vertical)

    def _say(self, text: str, role: str = "") -> None:
        self._sentence.setText(text)
        set_role(self._sentence, role)

    def _fail(self, problem: Problem) -> None:
        self._rows.hide()
        self._say(f"The rows cannot be shown. {problem}", "caution")
        self._resize(0)

    def _found(self, trace: Trace) -> None:
        self._trace = trace
        say(self._figure, trace.figure)
        self._step.setText(f"Show step {trace.step}")
        self._step.setVisible(trace.step is not None)
        if trace.lineage.reason:
            self._fail(Problem(trace.lineage.reason))
            # A click on a cell may have been meant only to select it.
            if not isinstance(self._number, InTable):
                self._show_step()
            return
        self._say(trace.lineage.sentence)
        self._parts.clear()
        self._parts.addItems([part.sentence for part in trace.lineage.parts])
        self._parts.setVisible(self._parts.count() > 1)
        self._show_part()
        self._resize(max(self.height(), round(self._window.height() * SHARE_OF_HEIGHT)))

    def _show_step(self) -> None:
        if self._trace and self._trace.step:
            self.step_wanted.emit(self._trace.step)

    def _show_part(self) -> None:
        assert self._trace
        self._newest.next()
        self._shows_left_out = False
        self._fill(self._trace)

    def _switch(self) -> None:
        if self._shows_left_out:
            self._show_part()
        else:
            self._shows_left_out = True
            self._load_rows(FIRST_ROWS)

    def _load_rows(self, most_rows: int) -> None:
        self._total.setText("Finding the rows…")
        part = self._parts.currentIndex() if self._shows_left_out else None
        self._ask(most_rows, part, self._fill)

    def _fill(self, trace: Trace) -> None:
        if trace.lineage.reason:
            self._fail(Problem(trace.lineage.reason))
            return
        assert self._trace
        at, is_left_out = self._parts.currentIndex(), self._shows_left_out
        counting, part = (
            self._trace.lineage.parts[at],
            trace.lineage.parts[0 if is_left_out else at],
        )
        grid, self._shown = part.rows.grid, (trace, part)
        table = TableView(grid, "Rows left out" if is_left_out else "Rows that count", None)
        view = table.view
        view.selectionModel().currentChanged.connect(
            lambda index: (
                self._choose_row(view.table.rows[index.row()]) if index.isValid() else None
            )
        )
        table.cell_chosen.connect(lambda: self._open_row() if self._open.isVisible() else None)
        clear(self._table)
        self._table.addWidget(table)
        rows, held = counted(grid.rows, "row"), len(grid.cells[0])
        total = f"{part.total[0]} {written(part.total[1])}" if part.total else ""
        self._total.setText(f"{rows} left out" if is_left_out else total)
        self._all.setText(f"Load all {rows}" if grid.rows <= MOST_ROWS else "Load more rows")
        self._all.setVisible(held < grid.rows and held <= FIRST_ROWS)
        others = "Show rows left out" + f" ({counting.left_out:,})" * bool(counting.left_out)
        self._left_out.setText("Show rows that count" if is_left_out else others)
        self._left_out.setVisible(bool(counting.left_out or counting.notes))
        notes = counting.notes if is_left_out else ()
        more = [f"And {len(notes) - NOTES_SHOWN:,} more such notes."] * (len(notes) > NOTES_SHOWN)
        say(self._notes, "\n".join([*notes[:NOTES_SHOWN], *more]))
        self._choose_row(0)
        self._rows.show()

    def _choose_row(self, number: int) -> None:
        assert self._shown
        trace, part = self._shown
        self._row = number
        name = name_of_place(*trace.place(part, number)) if part.rows.lines else ""
        self._open.setText(literal(f"Open {name}"))
        self._open.setVisible(bool(name))

    def _open_row(self) -> None:
        assert self._shown
        trace, part = self._shown
        open_place(self, self._backend, self._folder, *trace.place(part, self._row))
