"""What tracing costs a step on a million rows, and how soon the rows of 100,000 appear.

python -m benchmarks.trace_speed [ENGINE]
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from desktop_agent.cancel import Cancel
from desktop_agent.events import StepFinished
from desktop_agent.service import Service
from desktop_agent.settings import Places, Settings
from desktop_agent.tracing.numbers import InAnswer
from desktop_agent.tracing.tracer import Tracer
from desktop_agent_ui.rows.clicks import PAUSE_MS
from tests.scripted import ScriptedModel, answer, code

TIMES = 3
STEPS = {
    "python": """
sales = pd.read_csv("sales.csv").merge(pd.read_csv("stores.csv"), on="Store")
print(sales[sales.Qty > 2].groupby("Region").Revenue.sum().round(2))""",
    "sql": """SELECT Region, round(sum(Revenue), 2) FROM 'sales.csv' JOIN 'stores.csv' USING (Store)
WHERE Qty > 2 GROUP BY ALL""",
}


def make(folder: Path, rows: int) -> str:
    """Gives the figure for the North."""
    folder.mkdir()
    random = np.random.default_rng(1)
    sales = pd.DataFrame(
        {
            "Order": np.arange(rows),
            "Store": random.integers(0, 40, rows),
            "Product": random.choice(["Tea", "Coffee", "Cups", "Syrup"], rows),
            "Qty": random.integers(1, 9, rows),
            "Revenue": random.uniform(1, 500, rows).round(2),
        }
    )
    stores = pd.DataFrame({"Store": range(40), "Region": ["North", "South", "East", "West"] * 10})
    sales.to_csv(folder / "sales.csv", index=False)
    stores.to_csv(folder / "stores.csv", index=False)
    return f"{sales.Revenue[(sales.Qty > 2) & (sales.Store % 4 == 0)].sum():,.2f}"


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


class Bench:
    def __init__(self, service: Service, model: ScriptedModel, folder: Path, rows: int) -> None:
        self.figure = make(folder, rows)
        self._service, self._model, self._task = service, model, service.new_task(folder)

    def run(self, language: str) -> tuple[InAnswer, float]:
        """The figure of a new run, and its step's own time."""
        self._model.replies.clear()
        # A doubt has the answer asked for again.
        said = answer(f"North made {self.figure}.")
        self._model.say(code(STEPS[language], language=language), said, said)
        task, service = self._task, self._service
        summary = task.run("Revenue", service.settings, task.selection, lambda _: None, Cancel())
        assert summary.outcome == "completed", summary.reason
        own = [each.event for each in task.log if each.run == summary.run]
        [seconds] = [event.result.seconds for event in own if isinstance(event, StepFinished)]
        return InAnswer(summary.run, service.tracer.figures(summary.run, self.figure)[0]), seconds


def click(tracer: Tracer, number: InAnswer) -> float:
    def trace() -> None:
        found = tracer.trace(number, Cancel())
        assert not found.lineage.reason, found.lineage.reason

    return timed(trace)


def step_cost(service: Service, bench: Bench) -> None:
    bench.run("python")
    numbers, seconds = zip(*(bench.run("python") for _ in range(TIMES)), strict=True)
    first = click(service.tracer, numbers[-1])
    before = statistics.median(seconds)
    after = statistics.median(bench.run("python")[1] for _ in range(TIMES))
    print(f"A step on 1,000,000 rows: {before:.2f} s before any trace, and {after:.2f} s after one")
    print(f"({after / before:.2f} times). The first click took {first:.1f} s.\n")


def time_to_rows(service: Service, bench: Bench, folder: Path) -> None:
    script = [sys.executable, "-c", f"import pandas as pd{STEPS['python']}"]
    peer = statistics.median(
        timed(lambda: subprocess.run(script, cwd=folder, capture_output=True, check=True))
        for _ in range(TIMES)
    )
    print(f"A fresh Python that only runs the step on 100,000 rows: {peer:.2f} s\n")
    print("| Step | What is timed | Median | Times the fresh Python |\n|---|---|--:|--:|")
    for language in STEPS:
        cold, ahead, warm = [], [], []
        for _ in range(TIMES):
            cold.append(click(service.tracer, bench.run(language)[0]))
            number, _ = bench.run(language)
            # As the window does once it shows the answer.
            prepare = partial(service.tracer.prepare, number.run, Cancel())
            ahead.append(PAUSE_MS / 1000 + timed(prepare))
            warm.append(click(service.tracer, number))
        for name, seconds in (
            ("From the answer until the steps have run again", ahead),
            ("A click after that", warm),
            ("A click with no sandbox yet", cold),
        ):
            median = statistics.median(seconds)
            print(f"| {language} | {name} | {median:.2f} s | {median / peer:.2f} |")


def main() -> None:
    engine: Any = sys.argv[1] if sys.argv[1:] else "docker"
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        places = replace(Places.find(), config=root / "home", data=root / "home")
        with closing(ScriptedModel()) as model, closing(Service(places)) as service:
            service.save_settings(Settings(model=model.choice, engine=engine))
            step_cost(service, Bench(service, model, root / "large", 1_000_000))
            time_to_rows(service, Bench(service, model, root / "small", 100_000), root / "small")


if __name__ == "__main__":
    main()
