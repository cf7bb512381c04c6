"""How fast `read_table` is beside pandas, and how it grows with the rows and with the files.

    python benchmarks/read_table.py [--repeats N] [--scale 0.1] [--processor]

Each read runs in a new process, after its imports and one small read. Linux and macOS only.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from desktop_agent_sandbox.tables import read_table, write_table

ROWS_IN_100_MB = 1_500_000
FILES_IN_A_SET = 1_000


def orders(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "Order": np.arange(1, rows + 1),
            "Date": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(random.integers(0, 730, rows), "D"),
            "Customer": [f"Customer {number}" for number in random.integers(0, 50_000, rows)],
            "Region": random.choice(["North", "South", "East", "West"], rows),
            "Product": random.choice([f"Product {number}" for number in range(200)], rows),
            "Units": random.integers(1, 100, rows),
            "Price": random.integers(100, 99_999, rows) / 100,
            "Share": random.random(rows).round(4),
        }
    )


def peak_megabytes() -> float:
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    # Linux hands ru_maxrss down from the parent process.
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 2**10


def measure_here(reader: str, path: Path) -> None:
    with_pandas = pd.read_csv if path.suffix == ".csv" else pd.read_excel
    read = read_table if reader == "read_table" else with_pandas
    if reader == "parse_dates":
        read = partial(pd.read_csv, parse_dates=["Date"])
    read(path.with_name(f"100{path.suffix}"))
    memory, start, processor = peak_megabytes(), time.perf_counter(), time.process_time()
    rows = len(read(path))
    seconds = time.perf_counter() - start, time.process_time() - processor
    print(json.dumps([*seconds, peak_megabytes() - memory, rows]))


def measure(reader: str, path: Path, rows: int, arguments: argparse.Namespace) -> list[float]:
    """The seconds and the megabytes."""
    command = [sys.executable, "-Wignore", __file__, "--measure", reader, str(path)]
    results = [json.loads(subprocess.check_output(command)) for _ in range(arguments.repeats)]
    assert results[0][-1] == rows, f"{reader} read {results[0][-1]} rows of {path.name}"
    return min([each[arguments.processor], each[2]] for each in results)


def compare_set(folder: Path, rows: int, arguments: argparse.Namespace) -> str:
    """`rows` is for each file."""
    folder.mkdir()
    whole = orders(rows * FILES_IN_A_SET)
    orders(100).to_csv(folder / "100.csv", index=False)
    whole.to_csv(folder / "whole.csv", index=False)
    for start in range(0, len(whole), rows):
        whole[start : start + rows].to_csv(folder / f"day {start // rows}.csv", index=False)
    one, _ = measure("read_table", folder / "whole.csv", len(whole), arguments)
    many, _ = measure("read_table", folder / "day *.csv", len(whole), arguments)
    allowed = one * 2 + FILES_IN_A_SET * 0.002
    return (
        f"{FILES_IN_A_SET:,} files of {rows:,} rows take {many:.2f} s as a set, and {one:.2f} s as "
        f"one file. That is {many / allowed:.2f} of twice the one file's time plus 2 ms a file."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--scale", type=float, default=1, help="the share of the rows, for a trial")
    parser.add_argument("--processor", action="store_true", help="CPU time, for a busy machine")
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        measure_here(arguments.measure[0], Path(arguments.measure[1]))
        return
    print("| File | Rows | `read_table` | pandas | Times faster | Memory | pandas' memory |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    remarks = []
    with tempfile.TemporaryDirectory() as folder:
        for suffix, full in ((".csv", ROWS_IN_100_MB), (".xlsx", 100_000)):
            most = int(full * arguments.scale)
            write_table(orders(100), Path(folder, f"100{suffix}"))
            results = []
            for rows in (most // 10, most):
                path = Path(folder, f"{rows}{suffix}")
                write_table(orders(rows), path)
                seconds, memory = measure("read_table", path, rows, arguments)
                their_seconds, their_memory = measure("pandas", path, rows, arguments)
                results.append((seconds, memory))
                print(
                    f"| {path.stat().st_size / 1e6:.1f} MB {suffix} | {rows:,} | {seconds:.2f} s "
                    f"| {their_seconds:.2f} s | {their_seconds / seconds:.1f} | {memory:.0f} MB "
                    f"| {their_memory:.0f} MB |",
                    flush=True,
                )
            if suffix == ".csv":
                dated, dated_memory = measure("parse_dates", path, rows, arguments)
                remarks.append(
                    f"pandas leaves the CSV's dates as text; with them it takes {dated:.2f} s. "
                    f"`read_table` takes {seconds / dated:.2f} times that, and "
                    f"{memory / max(dated_memory, 1):.2f} times the memory."
                )
            (few_seconds, few_memory), (seconds, memory) = results
            remarks.append(
                f"Ten times the rows of {suffix} cost {seconds / few_seconds:.1f} times the time "
                f"and {memory / max(few_memory, 1):.1f} times the memory."
            )
        for rows in (20, max(int(1_000 * arguments.scale), 21)):
            remarks.append(compare_set(Path(folder, f"set of {rows}"), rows, arguments))
    print("", *remarks, sep="\n")


if __name__ == "__main__":
    main()
