"""The charts and tables that a step showed. Their content is read in the background."""

import shutil
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSize, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QImage, QPaintEvent
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from desktop_agent.events import Chart, ChartPage, Table
from desktop_agent.problems import Problem
from desktop_agent_sandbox.protocol.tables import Grid
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import run_in_background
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
from desktop_agent_ui.views.picture import Picture, read_png
from desktop_agent_ui.views.table import TableView
from desktop_agent_ui.views.table_model import Excerpt

USUAL_CHART, TALLEST_CHART = 400, 520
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


def _save_blob(backend: Backend, blob: str, file: Path, pressed: QPushButton) -> None:
    run_in_background(
        pressed,
        lambda: shutil.copyfile(backend.service.blob(blob), file),
        lambda _: acknowledge(pressed, "Saved"),
    )


class ChartCard(QFrame):
    # A `ChartMark`.
    mark_chosen = Signal(object)

    def __init__(self, backend: Backend, chart: Chart) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._backend = backend
        self._chart = chart
        self._name = chart.title or "Chart"
        self._image = QImage()
        self._copy = button("Copy", self._copy_image, "quiet", "Copy chart")
        self._save = button("Save", self._ask_where, "quiet", "Save chart")
        self._tools = [button("Zoom", self._zoom, "quiet", "Zoom chart"), self._copy, self._save]
        for tool in self._tools:
            tool.setEnabled(False)
        # The picture has its own title, so this goes underneath, as it does for a table.
        footer = row(Line(self._name, "small"), *self._tools, gap=5, margins=(17, 3, 10, 3))
        self._footer = footer
        if chart.page:
            footer.addWidget(_open_button(self, backend, chart.page, self._name))
        self._layout = column(margins=(8, 8, 8, 6))
        # So that little moves when the picture comes.
        self._layout.addSpacing(USUAL_CHART)
        self.setLayout(column(self._layout, frame(footer, "footer"), gap=0))
        # Decoding would compete with the building and painting of the other cards.
        self._unloaded = QTimer(self, singleShot=True)
        self._unloaded.timeout.connect(self._load)
        self._unloaded.start(OUT_OF_SIGHT_MS)

    def add_action(self, text: str, act: Callable[[Excerpt], object], name: str = "") -> None:
        """A button, whose `act` gets the chart's data. That has no columns if none is known."""
        self._footer.addWidget(button(text, lambda: act(self._excerpt()), "quiet", name))

    def _excerpt(self) -> Excerpt:
        return Excerpt(Grid((), (), 0), (), ())

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self._unloaded.isActive():
            self._unloaded.start(0)

    def _load(self) -> None:
        backend, blob = self._backend, self._chart.blob
        run_in_background(self, lambda: load_picture(backend, blob), self._show, self._fail)

    def _show(self, image: QImage) -> None:
        self._image = image
        largest = QSize(image.width() // 2, min(image.height() // 2, TALLEST_CHART))
        clear(self._layout)
        self._layout.addWidget(Picture(image, self._name, largest))
        for tool in self._tools:
            tool.setEnabled(True)

    def _fail(self, problem: Problem) -> None:
        clear(self._layout)
        self._layout.addWidget(_note(problem.cause, "error"))

    def _zoom(self) -> None:
        present(ZoomDialog(self.window(), self._image, self._name))

    def _copy_image(self) -> None:
        QGuiApplication.clipboard().setImage(self._image)
        acknowledge(self._copy, "Copied")

    def _ask_where(self) -> None:
        formats = {"PNG picture": "png"} | (PAGE_FORMAT if self._chart.page else {})
        ask_where_to_save(self, self._name, formats, self._save_as)

    def _save_as(self, file: Path) -> None:
        page = self._chart.page if file.suffix.lower() == ".html" else ""
        _save_blob(self._backend, page or self._chart.blob, file, self._save)


class ChartPageCard(QFrame):
    def __init__(self, backend: Backend, chart: ChartPage) -> None:
        super().__init__()
        self.setProperty("role", "card")
        name = chart.title or "Chart"

        def save_as(file: Path) -> None:
            _save_blob(backend, chart.page, file, save)

        save = button(
            "Save",
            lambda: ask_where_to_save(self, name, PAGE_FORMAT, save_as),
            "quiet",
            "Save chart",
        )
        about = Line("Interactive chart · opens in your browser, offline", "small")
        words = column(Line(name, "strong"), about, gap=2)
        opener = _open_button(self, backend, chart.page, name)
        self.setLayout(row(words, save, opener, gap=5, margins=(17, 8, 10, 9)))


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
