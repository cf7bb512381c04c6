"""The charts and tables that a step showed. Their content is read in the background."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QGuiApplication, QImage, QPaintEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QPushButton, QWidget

from desktop_agent.events import Chart, ChartPage, Table
from desktop_agent.history.charts import ChartLook
from desktop_agent.problems import Problem
from desktop_agent_sandbox.protocol.plots import Plot
from desktop_agent_sandbox.protocol.tables import Grid
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import run_in_background
from desktop_agent_ui.charts.data import tabled
from desktop_agent_ui.charts.drawing import Drawing, Original
from desktop_agent_ui.charts.view import ChartView
from desktop_agent_ui.charts.workbook import save_workbook
from desktop_agent_ui.controls import (
    Line,
    acknowledge,
    button,
    clear,
    column,
    frame,
    paragraph,
    row,
)
from desktop_agent_ui.dialogs.zoom import ZoomDialog
from desktop_agent_ui.messages import ask_where_to_save, present, show_problem
from desktop_agent_ui.open_file import open_document
from desktop_agent_ui.views.picture import read_png
from desktop_agent_ui.views.table import TableView
from desktop_agent_ui.views.table_model import Excerpt

USUAL_CHART = 414
# A chart is read once its card has been painted, or after this long.
OUT_OF_SIGHT_MS = 100
PAGE_FORMAT = {"Interactive web page": "html"}


def load_picture(backend: Backend, blob: str) -> QImage:
    return read_png(backend.service.blob(blob).read_bytes())


def _note(text: str, role: str = "small") -> QWidget:
    note = paragraph(text, role)
    note.setContentsMargins(17, 10, 17, 10)
    return note


def _open_button(card: QWidget, backend: Backend, page: str, name: str) -> QPushButton:
    """The app made the page, with a policy that keeps it offline. No other HTML is ever opened."""

    def find() -> Path:
        if not (file := backend.service.blob(page)).is_file():
            raise Problem("This chart is no longer in the history.", "Run the task again.")
        return file

    def hand_over(file: Path) -> None:
        if not open_document(file):
            fix = "Save it as a web page, and open that in a browser."
            show_problem(card, Problem("No browser here could open the chart.", fix))

    return button(
        "Open interactive",
        lambda: run_in_background(card, find, hand_over),
        "link",
        f"Open {name} in the browser",
    )


def _page_line(card: QWidget, backend: Backend, page: str, name: str) -> QBoxLayout:
    about = Line("Interactive chart · opens in your browser, offline", "small")
    return row(about, _open_button(card, backend, page, name), margins=(17, 0, 10, 3))


class ChartCard(QFrame):
    # A `ChartMark`.
    mark_chosen = Signal(object)

    def __init__(self, backend: Backend, chart: Chart) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._backend = backend
        self._chart = chart
        self._name = Line(chart.title or "Chart", "small")
        self._view: ChartView | None = None
        self._data = button("Data", lambda: self._shown().toggle_data(), "quiet", "Data of chart")
        change = button("Change", lambda: self._shown().toggle_changer(), "quiet", "Change chart")
        self._copy = button("Copy", self._copy_image, "quiet", "Copy chart")
        self._save = button("Save", self._ask_where, "quiet", "Save chart")
        zoom = button("Zoom", self._zoom, "quiet", "Zoom chart")
        self._tools = [self._data, change, zoom, self._copy, self._save]
        for tool in self._tools:
            tool.setEnabled(False)
        # The picture has its own title, so this goes underneath, as it does for a table.
        self._footer = row(self._name, *self._tools, gap=5, margins=(17, 3, 10, 3))
        below = column(self._footer, gap=0)
        if chart.page:
            below.addLayout(_page_line(self, backend, chart.page, self._name.text()))
        self._layout = column()
        # So that little moves when the picture comes.
        self._layout.addSpacing(USUAL_CHART)
        self.setLayout(column(self._layout, frame(below, "footer"), gap=0))
        self._data.setVisible(bool(chart.plot))
        change.setVisible(not chart.is_picture)
        # Decoding would compete with the building and painting of the other cards.
        self._unloaded = QTimer(self, singleShot=True)
        self._unloaded.timeout.connect(self._load)
        self._unloaded.start(OUT_OF_SIGHT_MS)

    def add_action(self, text: str, act: Callable[[Excerpt], object], name: str = "") -> None:
        """A button, whose `act` gets the chart's data. That has no columns if none is known."""
        self._tools.append(button(text, lambda: act(self._shown().excerpt()), "quiet", name))
        self._tools[-1].setEnabled(self._view is not None)
        self._footer.addWidget(self._tools[-1])

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self._unloaded.isActive():
            self._unloaded.start(0)

    def _load(self) -> None:
        backend, chart = self._backend, self._chart

        def load() -> Drawing:
            picture, plot = load_picture(backend, chart.blob), backend.service.plot(chart)
            # Subplots may have no title for them all, and the chart is then named after the first.
            title = "" if plot.series and not plot.title_shape else chart.title
            return Drawing(Original(picture, plot, title), backend.service.chart_look(chart))

        run_in_background(self, load, self._show, self._fail)

    def _show(self, drawing: Drawing) -> None:
        self._view = ChartView(drawing, partial(self._backend.service.keep_chart_look, self._chart))
        self._view.mark_chosen.connect(self.mark_chosen)
        self._view.renamed.connect(self._name.setText)
        self._name.setText(self._view.name)
        clear(self._layout)
        self._layout.addWidget(self._view)
        self._data.setVisible(bool(drawing.series))
        for tool in self._tools:
            tool.setEnabled(True)

    def _shown(self) -> ChartView:
        """The tools are off until there is one."""
        assert self._view
        return self._view

    def _fail(self, problem: Problem) -> None:
        clear(self._layout)
        self._layout.addWidget(_note(problem.cause, "error"))

    def _zoom(self) -> None:
        dialog = ZoomDialog(self.window(), self._shown().drawing, self._shown().name)
        dialog.picture.mark_chosen.connect(dialog.close)
        dialog.picture.mark_chosen.connect(self.mark_chosen)
        present(dialog)

    def _copy_image(self) -> None:
        QGuiApplication.clipboard().setImage(self._shown().drawing.image)
        acknowledge(self._copy, "Copied")

    def _ask_where(self) -> None:
        drawing = self._shown().drawing
        formats = {"PNG picture": "png"} | ({"SVG drawing": "svg"} if drawing.has_svg else {})
        formats |= {"Excel workbook with the chart": "xlsx"} if drawing.series else {}
        formats |= PAGE_FORMAT if self._chart.page else {}
        ask_where_to_save(self, self._shown().name, formats, partial(self._save_as, formats))

    def _save_as(self, formats: dict[str, str], file: Path) -> None:
        backend, chart, drawing = self._backend, self._chart, self._shown().drawing

        def save() -> None:
            match suffix := file.suffix.lower()[1:]:
                case "svg" | "xlsx" | "html" if suffix not in formats.values():
                    fix = "Save it as a PNG picture."
                    raise Problem(f"This chart cannot be saved as {suffix.upper()}.", fix)
                case "html":
                    shutil.copyfile(backend.service.blob(chart.page), file)
                case "xlsx":
                    save_workbook(file, drawing)
                case _:
                    file.write_bytes(drawing.svg() if suffix == "svg" else drawing.png())

        run_in_background(self, save, lambda _: acknowledge(self._save, "Saved"))


class ChartPageCard(QFrame):
    def __init__(self, backend: Backend, chart: ChartPage) -> None:
        super().__init__()
        self.setProperty("role", "card")
        name = chart.title or "Chart"

        def save_as(file: Path) -> None:
            run_in_background(
                self,
                lambda: shutil.copyfile(backend.service.blob(chart.page), file),
                lambda _: acknowledge(save, "Saved"),
            )

        def show_data(plot: Plot) -> None:
            if plot.series:
                table = TableView(tabled(plot.series, ChartLook(), plot.left_out).grid, name)
                layout.addWidget(frame(column(table), "footer"))

        save = button(
            "Save",
            lambda: ask_where_to_save(self, name, PAGE_FORMAT, save_as),
            "quiet",
            "Save chart",
        )
        heading = row(Line(name, "strong"), save, margins=(17, 8, 10, 0))
        layout = column(heading, _page_line(self, backend, chart.page, name), gap=0)
        self.setLayout(layout)
        run_in_background(self, lambda: backend.service.plot(chart), show_data)


class TableCard(QFrame):
    # The row and the column in the grid.
    cell_chosen = Signal(int, int)

    def __init__(self, backend: Backend, table: Table, name: str = "Table") -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._name = name
        self._actions: list[tuple[str, Callable[[Excerpt], object], str]] = []
        self._layout = column(_note("Loading the table…"))
        self.setLayout(self._layout)
        run_in_background(self, lambda: backend.service.grid(table), self._show, self._fail)

    def add_action(self, text: str, act: Callable[[Excerpt], object], name: str = "") -> None:
        """As `TableView.add_action`. Call it as soon as the card is made."""
        self._actions.append((text, act, name))

    def _show(self, grid: Grid) -> None:
        view = TableView(grid, self._name)
        view.cell_chosen.connect(self.cell_chosen)
        for action in self._actions:
            view.add_action(*action)
        clear(self._layout)
        self._layout.addWidget(view)

    def _fail(self, problem: Problem) -> None:
        clear(self._layout)
        self._layout.addWidget(_note(problem.cause, "error"))
