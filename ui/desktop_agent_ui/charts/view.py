"""A chart's picture, with the controls that change it and the table of its data underneath."""

import threading
from collections.abc import Callable

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QWidget

from desktop_agent.history.charts import ChartLook
from desktop_agent_sandbox.protocol.tables import Grid
from desktop_agent_ui.background import Newest, run_in_background
from desktop_agent_ui.charts.changer import Changer
from desktop_agent_ui.charts.drawing import Drawing
from desktop_agent_ui.charts.picture import ChartPicture
from desktop_agent_ui.controls import clear, column, frame
from desktop_agent_ui.views.table import TableView
from desktop_agent_ui.views.table_model import Excerpt

TALLEST = 520


class ChartView(QWidget):
    # A `ChartMark`.
    mark_chosen = Signal(object)
    renamed = Signal(str)

    def __init__(self, drawing: Drawing, keep: Callable[[ChartLook, bytes], object]) -> None:
        """`keep` stores a look with its picture, and is called in the background."""
        super().__init__()
        self.drawing = drawing
        self._keep = keep
        self._keeping = threading.Lock()
        self._newest = Newest()
        self._picture, self._changer, self._data = column(margins=(8, 8, 8, 6)), column(), column()
        self.setLayout(column(self._picture, self._changer, self._data, gap=0))
        self._show_picture()

    @property
    def name(self) -> str:
        return self.drawing.title or "Chart"

    def excerpt(self) -> Excerpt:
        grid = self.drawing.table().grid if self.drawing.series else Grid((), (), 0)
        return Excerpt(grid, range(min(map(len, grid.cells), default=0)), range(len(grid.columns)))

    def toggle_changer(self) -> None:
        if self._changer.count():
            clear(self._changer)
        else:
            self._changer.addWidget(changer := Changer(self.drawing.original, self.drawing.look))
            changer.changed.connect(self._change)

    def toggle_data(self) -> None:
        if self._data.count():
            clear(self._data)
        else:
            self._show_data()

    def _change(self, look: ChartLook) -> None:
        original = self.drawing.original
        self._newest.next()
        run_in_background(self, lambda: Drawing(original, look), self._newest.only(self._show))

    def _show(self, drawing: Drawing) -> None:
        self.drawing = drawing
        self._show_picture()
        if self._data.count():
            self._show_data()
        self.renamed.emit(self.name)
        run_in_background(self, self._store)

    def _store(self) -> None:
        # Whichever thread comes last stores the newest.
        with self._keeping:
            drawing = self.drawing
            self._keep(drawing.look, drawing.png())

    def _show_picture(self) -> None:
        image = self.drawing.image
        largest = QSize(image.width() // 2, min(image.height() // 2, TALLEST))
        picture = ChartPicture(image, self.drawing.marks, self.name, largest)
        picture.mark_chosen.connect(self.mark_chosen)
        clear(self._picture)
        self._picture.addWidget(picture)

    def _show_data(self) -> None:
        series, table = self.drawing.series, self.drawing.table()

        def choose(row: int, section: int) -> None:
            if mark := table.mark_at(row, section, series):
                self.mark_chosen.emit(mark)

        view = TableView(table.grid, self.name)
        view.cell_chosen.connect(choose)
        clear(self._data)
        self._data.addWidget(frame(column(view), "footer"))
