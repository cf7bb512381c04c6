"""What the working copy costs, beside `cp -a` and a bare directory walk.

python benchmarks/folder.py [--files 1000 10000 100000] [--gigabytes 2] [--scratch DIR]
"""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from desktop_agent.folder import WorkingCopy
from desktop_agent.settings import Places

COLUMNS = [
    "Folder",
    "First copy",
    "`cp -a`",
    "Ratio",
    "After a step",
    "Bare walk",
    "Ratio",
    "Unchanged refresh",
    "Files copied again",
]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def walk(folder: Path | str) -> list[tuple[int, int]]:
    found = []
    with os.scandir(folder) as entries:
        for entry in entries:
            status = entry.stat(follow_symlinks=False)
            found.append((status.st_ino, status.st_ctime_ns))
            if entry.is_dir(follow_symlinks=False):
                found += walk(entry.path)
    return found


def fill(folder: Path, files: int, size: int) -> None:
    block = os.urandom(min(size, 1 << 20))
    for number in range(files):
        parent = folder / f"part {number // 100}"
        if number % 100 == 0:
            parent.mkdir(parents=True)
        with (parent / f"{number}.csv").open("wb") as stream:
            for _ in range(size // len(block)):
                stream.write(block)


def measure(home: Path, label: str, files: int, size: int, rounds: int) -> list[str]:
    folder = home / "folder"
    fill(folder, files, size)
    places = Places(home / "app", home / "app", home / "cache")
    ours, theirs = [], []
    for number in range(rounds):
        # Neither copy should pay for writing out what came before it.
        os.sync()
        command = ["cp", "-a", str(folder), str(home / f"cp {number}")]
        theirs.append(seconds(lambda: subprocess.run(command, check=True)))  # noqa: B023
        os.sync()
        copy = WorkingCopy(folder, places)
        ours.append(seconds(copy.refresh))

    before = set(walk(copy.path))
    refresh = seconds(copy.refresh)
    copied_again = len(set(walk(copy.path)) - before)

    steps, walks = [], []
    for number in range(9):
        (copy.path / "result.csv").write_text(f"step {number}\n")
        steps.append(seconds(copy.step_changes))
        walks.append(seconds(lambda: walk(copy.path)))

    first, cp, step, bare = map(statistics.median, (ours, theirs, steps, walks))
    return [
        label,
        *(f"{first:.2f} s", f"{cp:.2f} s", f"{first / cp:.1f}"),
        *(f"{step * 1000:.2f} ms", f"{bare * 1000:.2f} ms", f"{step / bare:.1f}"),
        *(f"{refresh * 1000:.0f} ms", str(copied_again)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, nargs="*", default=[1_000, 10_000, 100_000])
    parser.add_argument("--gigabytes", type=int, default=2, help="0 leaves the large file out")
    parser.add_argument("--scratch", help="where to work; it needs three times the largest folder")
    options = parser.parse_args()
    cases = [(f"{n:,} files of 2 KB", n, 2048, 3 if n <= 10_000 else 1) for n in options.files]
    if options.gigabytes:
        cases.append((f"One file of {options.gigabytes} GB", 1, options.gigabytes << 30, 1))

    scratch = Path(tempfile.mkdtemp(dir=options.scratch))
    try:
        print("|", " | ".join(COLUMNS), "|")
        print("|---" * len(COLUMNS) + "|")
        for number, case in enumerate(cases):
            print("|", " | ".join(measure(scratch / str(number), *case)), "|", flush=True)
    finally:
        # Last, because on some disks this takes minutes and slows all else.
        shutil.rmtree(scratch)


if __name__ == "__main__":
    main()
