"""What the checks cost on a table of 100,000 rows: in a step, and when the model answers.

python -m benchmarks.checks

A step's time is that of its code alone. The sandbox, the log and the model would lower each ratio.
"""

import io
import multiprocessing
import os
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, nullcontext, redirect_stdout
from multiprocessing.connection import Connection
from pathlib import Path
from random import Random
from typing import Any
from unittest.mock import patch

ROWS, CUSTOMERS, ROUNDS = 100_000, 2_000, 21
JOIN = (
    "SELECT Region, sum(Amount) FROM '{}' JOIN 'customers.csv' USING (Customer) "
    "GROUP BY Region ORDER BY Region"
)
GROUPED = ".merge(read_table('customers.csv')).groupby('Region').Amount.sum())"
STEPS = {
    "pandas: read, join, group": f"print(read_table('orders.csv'){GROUPED}",
    "pandas: read two files, stack, join, group": (
        f"print(pd.concat([read_table(f'half {{n}}.csv') for n in (1, 2)]){GROUPED}"
    ),
    "SQL: read, join, group": f"run_sql({JOIN.format('orders.csv')!r}, {{}}, print)",
    "SQL: read two files, join, group": f"run_sql({JOIN.format('half *.csv')!r}, {{}}, print)",
}
# Reading hides what the watch costs, so these work on tables that an earlier step has loaded.
LOADED = {
    "pandas: join and group loaded tables": (
        "print(orders.merge(customers).groupby('Region').Amount.sum())"
    ),
    "SQL: join and group loaded tables": STEPS["SQL: read, join, group"],
}


def write_tables(folder: Path) -> None:
    pick = Random(1)
    rows = [
        f"{n},2025-{1 + n * 12 // ROWS:02}-{pick.randint(1, 28):02},C{pick.randrange(CUSTOMERS)},"
        f"Product {pick.randrange(50)},{pick.randint(1, 9)},{pick.uniform(5, 900):.2f}\n"
        for n in range(ROWS)
    ]
    parts = {"orders": rows, "half 1": rows[: ROWS // 2], "half 2": rows[ROWS // 2 :]}
    for name, part in parts.items():
        header = "Order,Date,Customer,Product,Quantity,Amount\n"
        (folder / f"{name}.csv").write_text(header + "".join(part))
    customers = (f"C{n},Region {n % 7}\n" for n in range(CUSTOMERS + 100))
    (folder / "customers.csv").write_text("Customer,Region\n" + "".join(customers))


def serve(folder: Path, watched: bool, pipe: Connection) -> None:
    """Runs each step that is named. The watch cannot be taken out, so each way has a process."""
    from desktop_agent_sandbox.watch import prepare, watching

    os.chdir(folder)
    if watched:
        prepare(folder)
    names: dict[str, Any] = {}
    exec("import pandas as pd; from desktop_agent_sandbox.tables import read_table", names)
    exec("from desktop_agent_sandbox.sql.running import run_sql", names)
    exec("orders, customers = read_table('orders.csv'), read_table('customers.csv')", names)
    while name := pipe.recv():
        # SQL uses its copy of a file that has not changed.
        for file in folder.iterdir() if name in STEPS else ():
            file.touch()
        began = time.process_time()
        with watching(folder) if watched else nullcontext(), redirect_stdout(io.StringIO()):
            exec((STEPS | LOADED)[name], names)
        pipe.send(time.process_time() - began)


def step_seconds(folder: Path) -> Iterator[tuple[str, float, float]]:
    """Each step's processor time, unwatched and watched, taken in turns."""
    context, pipes = multiprocessing.get_context("spawn"), []
    with ExitStack() as stack:
        for watched in (False, True):
            ours, theirs = context.Pipe()
            context.Process(target=serve, args=(folder, watched, theirs)).start()
            stack.callback(ours.send, None)
            pipes.append(ours)

        def seconds(pipe: Connection, name: str) -> float:
            pipe.send(name)
            return float(pipe.recv())

        for name in STEPS | LOADED:
            rounds = [[seconds(pipe, name) for pipe in pipes] for _ in range(ROUNDS)]
            plain, with_watch = map(statistics.median, zip(*rounds[1:], strict=True))
            yield name, plain, with_watch


def review_seconds(folder: Path, home: Path) -> list[float]:
    """Of each review in a real run, which loses a customer's orders and stacks a file twice."""
    # Late, so that the processes above start without them.
    from msgspec.structs import replace

    from desktop_agent.cancel import Cancel
    from desktop_agent.checks.review import review
    from desktop_agent.runs import by_model
    from desktop_agent.service import Service
    from desktop_agent.settings import Places, Settings
    from tests.scripted import ScriptedModel, answer, code

    taken: list[float] = []

    def timed(*args: Any, **options: Any) -> Any:
        began = time.perf_counter()
        outcome = review(*args, **options)
        taken.append(time.perf_counter() - began)
        return outcome

    faulty = (
        "customers = read_table('customers.csv').replace('C7', 'c7')\n"
        "joined = read_table('orders.csv').merge(customers)\njoined"
    )
    (folder / "half 2 copy.csv").write_bytes((folder / "half 2.csv").read_bytes())
    doubled = (
        "import glob\npd.concat(map(read_table, glob.glob('half *'))).to_parquet('all.parquet')"
    )
    said = answer("There are 100,000 orders, worth 45,250,000, and Region 3 has 14.3% of them.")
    places = replace(Places.find(), config=home, data=home)
    with (
        closing(ScriptedModel()) as model,
        closing(Service(places)) as service,
        patch.object(by_model, "review", timed),
    ):
        model.say(code(next(iter(STEPS.values()))), code(doubled), code(faulty), said, said)
        task = service.new_task(folder)
        settings = Settings(model=model.choice, engine="docker")
        run = task.run("Sum the orders", settings, task.selection, lambda _: None, Cancel())
        for words in ("found no match", "twice"):
            assert any(words in warning for warning in run.warnings), run
    return taken


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "folder")
        folder.mkdir()
        write_tables(folder)
        print("| Step | Unwatched | Watched | Ratio |\n|---|---|---|---|")
        for name, plain, watched in step_seconds(folder):
            times = f"{plain * 1000:,.0f} ms | {watched * 1000:,.0f} ms"
            print(f"| {name} | {times} | {watched / plain:.2f} |", flush=True)
        slowest = max(review_seconds(folder, Path(scratch, "home")))
        print(f"\nThe review of an answer took at most {slowest:.3f} s.")


if __name__ == "__main__":
    main()
