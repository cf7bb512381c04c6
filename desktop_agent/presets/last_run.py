"""What is remembered of a script's last run. It quotes the data, so it stays out of the preset."""

from pathlib import Path

from msgspec import Struct, field

from desktop_agent.storage import Damaged, Stored, load_record
from desktop_agent_sandbox.protocol.tables import Grid, Read


class ResultTable(Struct, frozen=True):
    # The file that it was saved as. Empty for one that was only shown.
    path: str
    grid: Grid


class LastRun(Stored, frozen=True):
    time: float = 0.0
    folder: str = ""
    # For each of the preset's inputs.
    reads: list[list[Read]] = field(default_factory=list)
    tables: list[ResultTable] = field(default_factory=list)
    # Every file that the script has ever made, by folder.
    made: dict[str, list[str]] = field(default_factory=dict)
    # The run, and the fingerprint of the script that it ran. Empty for a trial.
    run: str = ""
    script: str = ""


def load_last_run(file: Path) -> LastRun:
    """A damaged one costs only the next run's comparison. A newer version's is refused."""
    try:
        return load_record(file, LastRun) or LastRun()
    except Damaged:
        return LastRun()
