"""A preset's page, over the whole window."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QDialog, QWidget

from desktop_agent.events import Chart
from desktop_agent.history.receipt_text import receipt_line
from desktop_agent.service.pages import Page, Tile
from desktop_agent_ui.background import run_in_background
from desktop_agent_ui.cards.displays import ChartCard, TableCard
from desktop_agent_ui.cards.warnings import WarningsBox
from desktop_agent_ui.controls import (
    Line,
    acknowledge,
    button,
    clear,
    column,
    frame,
    paragraph,
    reading_margins,
    row,
    scrolling,
)
from desktop_agent_ui.messages import ask_where_to_save
from desktop_agent_ui.window import Window

NOTHING_PINNED = "Nothing is pinned yet. Open a run, and click Pin under a chart or a table."


class PresetPage(QDialog):
    def __init__(self, window: Window, page: Page, run: Callable[[], object]) -> None:
        super().__init__(window)
        self.setWindowTitle(page.preset)
        self._window, self._backend, self._name = window, window.backend, page.preset
        self._export = button("Export…", self._ask_where, name="Export the page")
        tools = [self._export, button("Close", self.accept)]
        if page.latest:
            tools.insert(0, button("Open the run", partial(self._open, page.latest.id)))
        tools.append(start := button("Run…", partial(self._leave_for, run), "primary"))
        title = column(Line(page.preset, "title"), Line(page.status, "muted"), gap=3)
        header = frame(row(title, *tools, margins=(27, 14, 20, 14)), "header")
        self._tiles = column(gap=8)
        self.setLayout(column(header, scrolling(self._tiles), gap=0))
        self.resize(window.size())
        self._show(page)
        start.setDefault(True)

    def resizeEvent(self, event: QResizeEvent) -> None:
        left, right = reading_margins(self.width())
        self._tiles.setContentsMargins(left, 18, right, 24)

    def _show(self, page: Page) -> None:
        clear(self._tiles)
        if page.warnings:
            self._tiles.addWidget(WarningsBox(self._backend, page.warnings, "", ""))
        for tile in page.tiles:
            unpin = button("Unpin", partial(self._unpin, tile), "quiet", f"Unpin {tile.heading}")
            self._tiles.addLayout(row(Line(tile.heading, "strong"), unpin, margins=(0, 10, 0, 0)))
            self._tiles.addWidget(self._card(tile))
        if not page.tiles:
            self._tiles.addWidget(paragraph(NOTHING_PINNED, "muted"))
        elif page.shown and page.shown.answer:
            self._tiles.addWidget(paragraph(receipt_line(page.shown.answer), "small"))
        self._tiles.addStretch(1)

    def _card(self, tile: Tile) -> QWidget:
        if tile.display is None:
            return frame(column(paragraph(tile.absence), margins=(14, 10, 14, 10)), "alert")
        if isinstance(tile.display, Chart):
            return ChartCard(self._backend, tile.display)
        return TableCard(self._backend, tile.display, tile.heading)

    def _unpin(self, tile: Tile) -> None:
        def work() -> Page:
            pages = self._backend.service.pages
            pages.unpin(self._name, tile.pin)
            return pages.page(self._name)

        run_in_background(self, work, self._show)

    def _open(self, run: str) -> None:
        run_in_background(
            self,
            lambda: self._backend.service.task_of(run),
            lambda task: self._leave_for(partial(self._window.open_task, task)),
        )

    def _leave_for(self, act: Callable[[], object]) -> None:
        self.accept()
        act()

    def _ask_where(self) -> None:
        ask_where_to_save(self, self._name, {"Web page": "html"}, self._save)

    def _save(self, file: Path) -> None:
        def work() -> None:
            from desktop_agent.service.export import export_page, save_export

            save_export(file, export_page(self._backend.service, self._name))

        run_in_background(self, work, lambda _: acknowledge(self._export, "Saved"))
