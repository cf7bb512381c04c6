"""Opening and scrolling a task of 500 steps and 100 charts, beside a task with no steps.

    python -m benchmarks.long_task [ROUNDS]

Opening runs from the choice of the task until the cards in view are painted.
Scrolling goes from the end to the start, 120 pixels a frame, beside plain text. Needs a display.
"""

import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import psutil
from msgspec.structs import replace
from PySide6.QtCore import QBuffer, QEvent, QEventLoop, Qt, QTimer
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QTabWidget, QTextBrowser

from desktop_agent import events
from desktop_agent.history.log import Log
from desktop_agent.models import litellm_loader
from desktop_agent.settings import ModelChoice, Places
from desktop_agent_ui.app import start
from desktop_agent_ui.cards.displays import ChartCard
from desktop_agent_ui.transcript import TranscriptView
from desktop_agent_ui.views.picture import Picture
from desktop_agent_ui.window import Window

STEPS, CHARTS, PIXELS, FRAME = 500, 100, 120, 1 / 60
CODE = "totals = sales.groupby('region').revenue.sum()\nprint(totals)\n" * 4


def bars() -> bytes:
    image = QImage(1600, 900, QImage.Format.Format_RGB32)
    image.fill(Qt.GlobalColor.white)
    with QPainter(image) as painter:
        for left in range(100, 1500, 120):
            height = random.randrange(100, 760)
            painter.fillRect(left, 820 - height, 90, height, QColor("#2f5fe3"))
    image.save(png := QBuffer(), "PNG")
    return png.data().data()


def happenings(log: Log, task: str, folder: Path, steps: int) -> Iterator[events.Event]:
    yield events.RunStarted(f"A task of {steps} steps", str(folder), ModelChoice("openai/none"))
    for step in range(1, steps + 1):
        has_chart = step % (STEPS // CHARTS) == 0
        shown = (events.Chart(log.store(task, bars(), ".png"), "Revenue"),) if has_chart else ()
        output = "North    1200.5\n" * 12
        yield events.ModelAsked("")
        yield events.ModelReplied("", calls=(events.NativeCall(str(step), "python", CODE),))
        yield events.StepStarted(step, f"Sum the revenue, part {step}", "python", CODE)
        yield events.StepFinished(step, events.StepResult("ok", 1, output, displays=shown), output)
    yield events.Answered("North made the most.")
    yield events.RunEnded("completed")


def wait(condition: Callable[[], object]) -> None:
    tick = QTimer(interval=2)
    tick.start()
    while not condition():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def seconds_to_open(window: Window, task: str) -> tuple[float, float]:
    """Until the cards are painted, and until their pictures are too."""

    def whole() -> bool:
        seen = [c for c in window.findChildren(ChartCard) if not c.visibleRegion().isEmpty()]
        return all(card.findChild(Picture) for card in seen)

    window.new_task()
    rest = time.perf_counter() + 0.3
    wait(lambda: time.perf_counter() > rest)
    began = time.perf_counter()
    window.open_task(task)
    wait(lambda: window.task.id == task)
    QApplication.processEvents()
    painted = time.perf_counter() - began
    wait(whole)
    QApplication.processEvents()
    return painted, time.perf_counter() - began


def frames(view: QAbstractScrollArea) -> list[float]:
    bar, spent = view.verticalScrollBar(), []
    bar.setValue(bar.maximum())
    while bar.value():
        began = time.perf_counter()
        bar.setValue(bar.value() - PIXELS)
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        spent.append(time.perf_counter() - began)
        time.sleep(max(FRAME - spent[-1], 0))
    return spent


def megabytes() -> float:
    return psutil.Process().memory_info().rss / 1e6


def main(home: Path, rounds: int) -> None:
    window = start(replace(Places.find(), config=home / "app", data=home / "app"))
    (folder := home / "Sales").mkdir()
    with closing(Log(home / "app")) as log:
        for task, steps in (("empty", 0), ("long", STEPS)):
            for event in happenings(log, task, folder, steps):
                log.append(task, task, event)
    wait(lambda: window.findChild(QTabWidget))
    # The window loads this in the background, which would slow whatever is timed first.
    litellm_loader.litellm()
    # In turns, so that both meet the same load. The first round only warms the caches.
    times = [
        (seconds_to_open(window, "empty")[0], *seconds_to_open(window, "long"))
        for _ in range(rounds + 1)
    ]
    medians = [statistics.median(each) for each in zip(*times[1:], strict=True)]
    names = "A request and its answer", "The long task", "With the charts in view decoded too"
    print(f"| Opening, median of {rounds} | Time | Ratio |\n|---|--:|--:|")
    for name, seconds in zip(names, medians, strict=True):
        print(f"| {name} | {seconds * 1000:.0f} ms | {seconds / medians[0]:.1f} |")

    transcript, before = window.findChild(TranscriptView), megabytes()
    ways = {"The long task": frames(transcript)}
    grown = megabytes() - before
    plain = QTextBrowser(plainText="Sum the revenue of each region, and chart it. " * 2000)
    plain.resize(transcript.size())
    plain.show()
    wait(lambda: plain.verticalScrollBar().maximum() > 50 * PIXELS)
    ways["Plain text in Qt"] = frames(plain)
    print("\n| Scrolling | Median frame | 95th percentile | Slowest |\n|---|--:|--:|--:|")
    for name, spent in ways.items():
        summary = statistics.median(spent), statistics.quantiles(spent, n=20)[-1], max(spent)
        print(f"| {name} |" + "".join(f" {each * 1000:.1f} ms |" for each in summary))
    print(f"\nScrolling past all {CHARTS} charts took {grown:.0f} MB more.")
    window.shut_down()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if len(sys.argv) > 1 else 11)
