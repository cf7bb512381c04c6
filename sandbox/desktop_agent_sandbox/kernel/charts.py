"""Catches each figure once, whether code shows it, saves it, does both or does neither.

A figure is drawn when it is saved, shown or cleared, and when the step ends. A later drawing
replaces the earlier one, unless the figure has been reused for another chart in between.
"""

import functools
import itertools
import os
import sys
import warnings
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from desktop_agent_sandbox.protocol.layout import FOLDER
from desktop_agent_sandbox.protocol.steps import ChartData

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.figure import Figure

MAX_CHARTS, MAX_BARS = 30, 500
DOTS_PER_INCH = 200
MAX_SIDE_PIXELS = 4_000
MARGINS = ("left", "right", "top", "bottom", "wspace", "hspace")

next_place = itertools.count().__next__
"""Puts a step's charts and tables in the order in which they were made."""


class Drawing(NamedTuple):
    png: bytes = b""
    # A `Plot`, as JSON.
    plot: bytes = b""


@dataclass
class Chart:
    place: int = field(default_factory=next_place)
    drawing: Drawing | None = None
    title: str = ""
    paths: list[str] = field(default_factory=list)
    marks: "frozenset[Artist]" = frozenset()


class Album:
    """The charts of the step that is running. There is one, as there is one matplotlib."""

    def __init__(self) -> None:
        self.left_out = 0
        self._drawn: list[Chart] = []
        self._current: dict[Figure, Chart] = {}
        # Code may go on with a figure from an earlier step.
        self._figures: weakref.WeakSet[Figure] = weakref.WeakSet()
        self.latest: Figure | None = None
        self.drawing = False

    def begin(self, figure: "Figure") -> None:
        if self.drawing:
            return
        self._figures.add(figure)
        self._current.pop(figure, None)
        if len(self._current) < 2 * MAX_CHARTS:
            self._current[figure] = Chart()

    def draw(
        self, figure: "Figure", path: str | None = None, drawing: Drawing | None = None
    ) -> None:
        """`drawing` is given if the figure has just been rendered."""
        if self.drawing or not (marks := _marks(figure)):
            return
        chart, title = self._current.get(figure) or Chart(), _title(figure)
        changed = (marks, title) != (chart.marks, chart.title)
        saved_as_another = changed and path and chart.paths and path not in chart.paths
        if saved_as_another or not chart.marks <= marks:
            chart = Chart()
        self.latest = figure
        if not chart.drawing and len(self._drawn) >= MAX_CHARTS:
            self.left_out += figure.stale
        else:
            if figure.stale or not chart.drawing:
                drawing = drawing or self.render(figure)
                if not chart.drawing:
                    self._drawn.append(chart)
                chart.drawing, chart.title, chart.marks = drawing, title, marks
            if path and path not in chart.paths:
                chart.paths.append(path)
            self._current[figure] = chart
        figure.stale = False

    def draw_the_rest(self) -> None:
        for figure in dict.fromkeys([*self._current, *self._figures]):
            if figure.stale:
                self.draw(figure)

    def turn_page(self) -> list[tuple[int, ChartData]]:
        """Close the step's figures, and hand over its charts with their places."""
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close("all")
        for figure in self._figures:
            figure.stale = False
        drawn, self._drawn, self._current, self.left_out = self._drawn, [], {}, 0
        return [
            (c.place, ChartData(c.drawing.png, c.title, tuple(c.paths), plot=c.drawing.plot))
            for c in drawn
            if c.drawing
        ]

    def render(self, figure: "Figure") -> Drawing:
        from desktop_agent_sandbox.plots.figures import rendered

        dpi = min(DOTS_PER_INCH, MAX_SIDE_PIXELS / max(figure.get_size_inches()))
        with self.looking_away():
            _uncover_bars(figure)
            _separate_panels(figure)
            return Drawing(*rendered(figure, dpi))

    @contextmanager
    def looking_away(self) -> Iterator[None]:
        """What is made or saved meanwhile is the app's own work, and no chart of the step's."""
        before, self.drawing = self.drawing, True
        try:
            yield
        finally:
            self.drawing = before


album = Album()


def rehearse() -> None:
    """Draw a chart for nobody, as the first one spends long on loading fonts and writers."""
    from matplotlib.figure import Figure

    if album.latest:
        return
    figure = Figure(figsize=(1, 1))
    figure.subplots().plot([0, 1])
    album.draw(figure)
    album.turn_page()
    album.latest = None


def follow_figures(module: ModuleType) -> None:
    figure_class = module.Figure
    save, clear = figure_class.savefig, figure_class.clear

    @functools.wraps(save)
    def save_and_draw(figure: "Figure", fname: Any, **options: Any) -> None:
        if album.drawing:
            save(figure, fname, **options)
            return
        # After plt.show(), or in a later step, plt.savefig() means the chart just seen.
        if not figure.axes and not _marks(figure) and album.latest:
            figure = album.latest
        stale = figure.stale
        path, drawing = path_in_folder(_with_suffix(fname, options.get("format"))), None
        if path and path.endswith(".png") and not options and _saves_as_shown(figure):
            # One drawing serves both the file and the card.
            drawing = album.render(figure)
            Path(FOLDER, path).write_bytes(drawing.png)
        else:
            _uncover_bars(figure)
            _separate_panels(figure)
            save(figure, fname, **options)
        figure.stale = stale
        album.draw(figure, path, drawing)

    # A new figure clears itself too.
    @functools.wraps(clear)
    def draw_and_clear(figure: "Figure", *args: Any, **options: Any) -> None:
        if figure.stale:
            album.draw(figure)
        clear(figure, *args, **options)
        album.begin(figure)

    figure_class.savefig = save_and_draw
    figure_class.clear = draw_and_clear
    figure_class.show = lambda figure, warn=True: album.draw(figure)


def replace_show(pyplot: Any) -> None:
    @functools.wraps(pyplot.show)
    def show(*args: Any, **options: Any) -> None:
        for number in pyplot.get_fignums():
            album.draw(pyplot.figure(number))
        pyplot.close("all")

    pyplot.show = show


def _saves_as_shown(figure: "Figure") -> bool:
    settings = sys.modules["matplotlib"].rcParams
    usual = {"dpi": DOTS_PER_INCH, "bbox": "tight", "transparent": False}
    fits = bool(max(figure.get_size_inches()) * DOTS_PER_INCH <= MAX_SIDE_PIXELS)
    return fits and all(settings[f"savefig.{name}"] == value for name, value in usual.items())


def _marks(figure: "Figure") -> "frozenset[Artist]":
    """What has been plotted. A figure without any is blank, whatever its titles and axes."""
    kinds = ("lines", "patches", "collections", "images", "tables", "artists")
    holders = [figure, *figure.axes]
    texts = [list(axes.texts) for axes in figure.axes] or [figure.texts]
    plotted = (getattr(holder, kind, ()) for holder in holders for kind in kinds)
    return frozenset(itertools.chain(*plotted, *texts))


def _title(figure: "Figure") -> str:
    places: Any = ("left", "center", "right")
    titles = (axes.get_title(place) for axes in figure.axes for place in places)
    return figure.get_suptitle() or next(filter(None, titles), "")


def _uncover_bars(figure: "Figure") -> None:
    """Move a legend that hides a bar to the side, unless the code has anchored it."""
    # With any other setting, a saved picture would end at the figure's edge.
    if sys.modules["matplotlib"].rcParams["savefig.bbox"] != "tight":
        return
    for axes in figure.axes:
        legend: Any = axes.get_legend()
        if legend is None or legend._bbox_to_anchor is not None:
            continue
        twins = [each for each in figure.axes if each.bbox.bounds == axes.bbox.bounds]
        if bars := [bar for each in twins for bar in each.patches[:MAX_BARS]]:
            for each in twins:
                # Asking for the limits settles them, and with them the bars' places.
                each.get_ylim()
            box = legend.get_window_extent()
            if any(box.fully_overlaps(bar.get_window_extent()) for bar in bars):
                legend.set_loc("upper left")
                # A second axis has its labels on the right.
                legend.set_bbox_to_anchor((1.12 if len(twins) > 1 else 1.0, 1.0))


def _separate_panels(figure: "Figure") -> None:
    """Keep one panel's labels off the next, unless the code has laid them out itself."""
    defaults = sys.modules["matplotlib"].rcParams
    untouched = all(
        getattr(figure.subplotpars, margin) == defaults[f"figure.subplot.{margin}"]
        for margin in MARGINS
    )
    if len(figure.axes) > 1 and untouched and figure.get_layout_engine() is None:
        with warnings.catch_warnings(action="ignore"):
            figure.tight_layout()


def _with_suffix(target: object, chosen_format: str | None) -> object:
    if (
        chosen_format
        or not isinstance(target, str | os.PathLike)
        or os.path.splitext(target)[1][1:]
    ):
        return target
    return f"{os.fspath(target).rstrip('.')}.{sys.modules['matplotlib'].rcParams['savefig.format']}"


def path_in_folder(target: object) -> str | None:
    path = os.path.abspath(target) if isinstance(target, str | os.PathLike) else ""
    return Path(path).relative_to(FOLDER).as_posix() if Path(FOLDER) in Path(path).parents else None
