"""A frame of hovering over 5,000 marks, beside repainting the same picture with no hover.

    python -m benchmarks.hover

The charts are drawn and read by the sandbox's own code, and shown in the real window. A frame
runs from the pointer's move to the end of the paint. Needs a display.
"""

import io
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication, QTabWidget

from benchmarks.long_task import wait
from desktop_agent import events
from desktop_agent.history.log import Log
from desktop_agent.settings import ModelChoice, Places
from desktop_agent_sandbox.plots.figures import rendered
from desktop_agent_ui.app import start
from desktop_agent_ui.charts.picture import ChartPicture

MARKS, FRAMES = 5_000, 300
NUMBERS = np.random.default_rng(1).normal(100, 20, (2, MARKS))
CHARTS = {
    "Points": lambda axes: axes.scatter(*NUMBERS, s=8),
    "Five lines": lambda axes: axes.plot(NUMBERS[0].reshape(-1, 5).cumsum(axis=1)),
    "Bars": lambda axes: axes.bar(range(MARKS), NUMBERS[0]),
    "Cells of a heat map": lambda axes: axes.pcolormesh(NUMBERS[0].reshape(50, 100)),
}


def record(places: Places, task: str, draw: Callable[..., object]) -> None:
    figure = Figure((7.2, 4))
    draw(figure.subplots())
    png, plot = rendered(figure, 200)
    with closing(Log(places.data)) as log:
        chart = events.Chart(log.store(task, png, ".png"), plot=log.store(task, plot, ".json"))
        for event in (
            events.RunStarted(task, str(places.cache), ModelChoice("openai/none")),
            events.StepStarted(1, "Draw", "python", ""),
            events.StepFinished(1, events.StepResult("ok", displays=(chart,)), ""),
            events.RunEnded("completed"),
        ):
            log.append(task, task, event)


def milliseconds(act: Callable[[], object]) -> float:
    began = time.perf_counter()
    act()
    QApplication.processEvents()
    return (time.perf_counter() - began) * 1000


def frames(picture: ChartPicture) -> tuple[list[float], list[float]]:
    """With the pointer beside one mark after another, and with none."""
    assert len(picture.marks.hits) == MARKS
    plain = [milliseconds(picture.update) for _ in range(FRAMES)]
    none, keys = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier

    def move() -> None:
        place = picture.place_of(random.choice(picture.marks.hits)) + QPointF(0.3, 0.3)
        event = QMouseEvent(QEvent.Type.MouseMove, place, place, none, none, keys)
        QApplication.sendEvent(picture, event)
        assert picture.pointed

    return sorted(milliseconds(move) for _ in range(FRAMES)), plain


def cost_of_reading() -> str:
    """What the marks and the SVG add to the drawing of an ordinary chart, in CPU time."""

    def spent(save: Callable[[Figure], object]) -> float:
        figure = Figure((7.2, 4))
        figure.subplots().bar(list("ABCDEFGHIJKL"), NUMBERS[0, :12])
        began = time.process_time()
        save(figure)
        return (time.process_time() - began) * 1000

    ways = (
        lambda f: f.savefig(io.BytesIO(), dpi=200, bbox_inches="tight"),
        lambda f: rendered(f, 200),
    )
    rounds = [list(map(spent, ways)) for _ in range(9)]
    plain, ours = map(statistics.median, zip(*rounds, strict=True))
    return (
        f"Drawing and reading 12 bars: {ours:.0f} ms, {ours / plain:.2f} times the picture alone."
    )


def main(home: Path) -> None:
    places = Places(home, home, home)
    for at, draw in enumerate(CHARTS.values()):
        record(places, f"task{at}", draw)
    window = start(places)
    wait(lambda: window.findChild(QTabWidget))
    print(f"| {MARKS:,} marks | Median frame | 99th percentile | Times a plain repaint |")
    print("|---|--:|--:|--:|")
    for at, name in enumerate(CHARTS):
        window.new_task()
        wait(lambda: not window.findChild(ChartPicture))
        window.open_task(f"task{at}")
        wait(
            lambda: (
                (found := window.findChild(ChartPicture)) and not found.visibleRegion().isEmpty()
            )
        )
        hovering, plain = frames(window.findChild(ChartPicture))
        median, slow = statistics.median(hovering), hovering[FRAMES * 99 // 100]
        ratio = median / statistics.median(plain)
        print(f"| {name} | {median:.1f} ms | {slow:.1f} ms | {ratio:.1f} |")
    window.shut_down()
    print(f"\n{cost_of_reading()}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
