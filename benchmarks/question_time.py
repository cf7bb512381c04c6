"""How long a question takes in the window with a warm built-in model, beside another checkout.

    python -m benchmarks.question_time FILE.gguf OTHER_CHECKOUT [EVERY]

It asks each nth question of one tuning business. Each has a new task, and `TYPING` seconds pass
between its folder and its request. An extra question comes first, which loads the model and
sets the sandbox up. A time ends at the answer, or where the person is asked to choose.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.evals.jobs import make

TYPING = 3
QUESTIONS = ("table", "join", "dates", "language")
# It uses only names that the first release has too.
ASK = """
import json, sys, time
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication
from desktop_agent_ui.app import start

def wait(is_over):
    while not is_over():
        QApplication.processEvents()
        time.sleep(0.02)

def pause(seconds):
    end = time.monotonic() + seconds
    wait(lambda: time.monotonic() > end)

def buttons(name):
    shown = (each for each in window.findChildren(QAbstractButton) if each.isVisible())
    return [each for each in shown if name in (each.text(), each.accessibleName())]

folder, typing, requests = json.loads(sys.argv.pop())
window, data = start(), QMimeData()
data.setUrls([QUrl.fromLocalFile(folder)])
how = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
pause(typing)
for request in requests:
    for kind in (QDragEnterEvent, QDropEvent):
        QApplication.sendEvent(window, kind(QPointF(600, 300), *how))
    pause(0.5)
    window.composer.field.setPlainText(request)
    pause(typing)
    began = time.monotonic()
    buttons("Run")[-1].click()
    wait(lambda: window.task.running)
    wait(lambda: not window.task.running or buttons("None of these"))
    print(time.monotonic() - began, flush=True)
    for button in buttons("None of these"):
        button.click()
    wait(lambda: not window.task.running)
window.shut_down()
"""


def seconds(checkout: Path, model: Path, folder: Path, requests: list[str]) -> list[float]:
    with tempfile.TemporaryDirectory() as home:
        Path(home, "settings.json").write_text(json.dumps({"model": {"name": str(model)}}))
        paths = os.pathsep.join(str(checkout / part) for part in (".", "ui", "sandbox"))
        given = json.dumps([str(folder), TYPING, ["How many orders are there?", *requests]])
        done = subprocess.run(
            [sys.executable, "-P", "-c", ASK, given],
            env=os.environ | {"DESKTOP_AGENT_HOME": home, "PYTHONPATH": paths},
            stdout=subprocess.PIPE,
            check=True,
        )
    return list(map(float, done.stdout.split()))[1:]


def main() -> None:
    model, other = (Path(each).resolve() for each in sys.argv[1:3])
    every = int(sys.argv[3]) if len(sys.argv) > 3 else 1
    with tempfile.TemporaryDirectory() as root:
        folder, jobs = next(iter(make("tuning", Path(root)).items()))
        requests = [job.requests[0] for job in jobs if job.kind in QUESTIONS][::every]
        ours, theirs = (seconds(each, model, folder, requests) for each in (Path.cwd(), other))
    print("| Question | Now | The other | Ratio |\n|---|--:|--:|--:|")
    medians = "Median", statistics.median(ours), statistics.median(theirs)
    for name, one, another in (*zip(requests, ours, theirs, strict=True), medians):
        print(f"| {name} | {one:.1f} s | {another:.1f} s | {one / another:.2f} |")


if __name__ == "__main__":
    main()
