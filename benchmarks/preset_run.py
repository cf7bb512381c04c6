"""Times `preset run` against the same script under plain Python.

Usage: python benchmarks/preset_run.py DATA/sales-year [ENGINE...]

Each run is a new process on a fresh copy of the folder, from its start to its exit. The two
alternate, so that a busy machine slows both. Plain Python gets the same `read_table`.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from msgspec.structs import replace

from desktop_agent.cancel import Cancel, no_progress
from desktop_agent.presets.format import Preset
from desktop_agent.service import Service
from desktop_agent.settings import Settings

ROUNDS = 5
SCRIPT = """\
# %% Step: Read the monthly files
import glob
sales = pd.concat(map(read_table, sorted(glob.glob("sales *"))), ignore_index=True)

# %% Step: Sum and chart revenue by region
by_region = sales.groupby("Region")["Revenue"].sum().round(2)
write_table(sales, "merged.xlsx")
by_region.reset_index(drop=True).plot.barh(title="Revenue by region")
plt.savefig("regions.png")
print(f"Total: {sales['Revenue'].sum():.2f}")
by_region
"""
IMPORTS = """\
import matplotlib.pyplot as plt
import pandas as pd
from desktop_agent_sandbox.tables import read_table, write_table
"""


def save_preset(folder: Path, engine: str) -> None:
    """By way of a run, so that it is verified and has shapes to check, like any other."""
    service = Service()
    try:
        service.save_settings(Settings(engine=engine))
        service.presets.add(Preset("Draft", "script", code=SCRIPT))
        first = service.presets.run("Draft", folder)
        assert first.outcome == "completed", first.reason
        draft = replace(service.presets.draft(first.run), name="Pack")
        assert service.presets.add_script(first.run, draft, no_progress, Cancel()).record.inputs
    finally:
        service.close()


def timed(arguments: list[str], folder: Path) -> tuple[float, subprocess.CompletedProcess[str]]:
    started = time.perf_counter()
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-1500:] + done.stderr[-1500:]
    return time.perf_counter() - started, done


def measure(data: Path, engine: str, root: Path) -> str:
    os.environ |= {"DESKTOP_AGENT_HOME": str(root / "home"), "MPLBACKEND": "agg"}
    copies = (shutil.copytree(data, root / str(number)) for number in range(2 * ROUNDS + 4))
    save_preset(next(copies), engine)
    command = ["-m", "desktop_agent", "preset", "run", "Pack", "--folder", ".", "--json"]
    plain_command = ["-c", IMPORTS + SCRIPT]
    total = timed(plain_command, next(copies))[1].stdout.strip()
    imports = timed(["-X", "importtime", *command], next(copies))[1].stderr
    heavy = [name for name in ("litellm", "PySide6") if name in imports]
    plain, preset = [], []
    for _ in range(ROUNDS):
        plain.append(timed(plain_command, next(copies))[0])
        seconds, done = timed(command, next(copies))
        assert total in json.loads(done.stdout.splitlines()[-1])["answer"]
        preset.append(seconds)
    extra = [ours - theirs for ours, theirs in zip(preset, plain, strict=True)]
    figures = [f"{statistics.median(times):.2f} s" for times in (plain, preset, extra)]
    return f"| {' | '.join([engine, *figures, f'{max(extra):.2f} s', ', '.join(heavy) or 'no'])} |"


def main() -> None:
    print("| Engine | Plain Python | `preset run` | More (median) | More (worst) | litellm or Qt |")
    print("|---|---|---|---|---|---|")
    for engine in sys.argv[2:] or ["docker"]:
        with tempfile.TemporaryDirectory() as root:
            print(measure(Path(sys.argv[1]), engine, Path(root)), flush=True)


if __name__ == "__main__":
    main()
