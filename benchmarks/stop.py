"""From Stop to the end of the run, beside a whole run of one short step.

python -m benchmarks.stop
"""

import statistics
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from desktop_agent.cancel import Cancel
from desktop_agent.events import OutputGrew, ReplyGrew
from desktop_agent.runs.task import Task
from desktop_agent.service import Service
from desktop_agent.settings import Places, Settings
from tests.scripted import ScriptedModel, answer, code, stall

REPEATS = 5
SLEEP = "import time\nprint('busy', flush=True)\nwhile True: time.sleep(0.05)"
DEAF = f"import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\n{SLEEP}"
STOPPED = {
    "Stop in a reply that has stalled": stall(),
    "Stop in a step": code(SLEEP),
    "Stop in a step that ignores signals": code(DEAF),
}


def whole_run(task: Task, settings: Settings) -> float:
    began = time.perf_counter()
    run = task.run("Go", settings, task.selection, lambda _: None, Cancel())
    assert run.outcome == "completed", run.reason
    return time.perf_counter() - began


def stopping(task: Task, settings: Settings) -> float:
    cancel, pressed = Cancel(), []

    def press(update: object) -> None:
        if isinstance(update, OutputGrew | ReplyGrew) and not pressed:
            pressed.append(time.perf_counter())
            threading.Thread(target=cancel.set).start()

    run = task.run("Go", settings, task.selection, press, cancel)
    assert run.outcome == "stopped", run.reason
    return time.perf_counter() - pressed[0]


def main() -> None:
    seconds: dict[str, list[float]] = {"A whole run of one step": []}
    with tempfile.TemporaryDirectory() as scratch, closing(ScriptedModel()) as model:
        home, folder = Path(scratch, "home"), Path(scratch, "folder")
        folder.mkdir()
        with closing(Service(replace(Places.find(), config=home, data=home))) as service:
            task, settings = service.new_task(folder), Settings(model=model.choice)
            for name, reply in [*STOPPED.items()] * REPEATS:
                model.say(code("pass"), answer("Done."), reply)
                seconds["A whole run of one step"].append(whole_run(task, settings))
                seconds.setdefault(name, []).append(stopping(task, settings))
    medians = {name: statistics.median(times) for name, times in seconds.items()}
    baseline = next(iter(medians.values()))
    print("| What | Median | Ratio |\n|---|--:|--:|")
    for name, median in medians.items():
        print(f"| {name} | {median * 1000:,.0f} ms | {median / baseline:.1f} |")


if __name__ == "__main__":
    main()
