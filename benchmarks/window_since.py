"""The window's start and its memory at rest, beside those of an earlier commit.

    python -m benchmarks.window_since COMMIT [ROUNDS]

Both run from source, in turns, on this Python and its libraries. Needs a display.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.window_start import OURS, WATCH, seconds_until_ready

REST_SECONDS = 15
# Without a newcomer's set-up of the sandbox, which is another process's work.
RESTING = """
from desktop_agent_ui.app import QApplication, start
window = start()
QApplication.exec()
"""


def command(source: Path, program: str) -> list[str]:
    folders = [str(source / part) for part in ("", "ui", "sandbox")]
    return [sys.executable, "-c", f"import sys; sys.path[:0] = {folders}\n{program}"]


def megabytes_at_rest(source: Path, home: str) -> float:
    variables = os.environ | {"DESKTOP_AGENT_HOME": home}
    with subprocess.Popen(command(source, RESTING), env=variables) as window:
        time.sleep(REST_SECONDS)
        resident = psutil.Process(window.pid).memory_info().rss
        assert window.poll() is None
        window.terminate()
    return resident / 2**20


def main(commit: str, rounds: int, scratch: Path) -> None:
    here, earlier = Path(__file__).parents[1], scratch / "earlier"
    earlier.mkdir()
    archive = subprocess.check_output(["git", "archive", commit], cwd=here)
    subprocess.run(["tar", "-x"], input=archive, cwd=earlier, check=True)
    homes = {earlier: str(scratch / "then"), here: str(scratch / "now")}
    # The first round only compiles, and warms the disk cache.
    times = [
        [seconds_until_ready(command(source, WATCH + OURS), home) for source, home in homes.items()]
        for _ in range(rounds + 1)
    ]
    starts = [statistics.median(each) * 1000 for each in zip(*times[1:], strict=True)]
    memory = [megabytes_at_rest(source, home) for source, home in homes.items()]
    print(f"| The window | {commit} | Now | Ratio |\n|---|--:|--:|--:|")
    for what, (then, now), unit in (
        (f"Until it takes a key, median of {rounds}", starts, "ms"),
        (f"Resident memory, after {REST_SECONDS} s at rest", memory, "MB"),
    ):
        print(f"| {what} | {then:,.0f} {unit} | {now:,.0f} {unit} | {now / then:.2f} |")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 25, Path(folder))
