"""What is remembered of a script's last run. It quotes the data, so it stays out of the preset."""

from pathlib import Path
from typing import Literal

from msgspec import Struct, field

from desktop_agent.events import Fetched
from desktop_agent.storage import Damaged, Stored, load_record
from desktop_agent_sandbox.protocol.periods import Period
from desktop_agent_sandbox.protocol.tables import Grid, Read


class ResultTable(Struct, frozen=True):
    # The file that it was saved as. Empty for one that was only shown.
    path: str
    grid: Grid


class Results(Struct, frozen=True):
    """The tables that a run gave, for a later one to be compared with."""

    time: float
    folder: str
    tables: list[ResultTable]


class Facts(Struct, frozen=True):
    """What one run of a script read and gave, as far as a later run is judged by it."""

    time: float = 0.0
    folder: str = ""
    # Fingerprints: of the script, and of the parameters' values. Empty where they are not known.
    script: str = ""
    values: str = ""
    reads: list[Read] = field(default_factory=list)
    # Of the inputs that have no totals to be known by, such as pictures.
    hashes: dict[str, str] = field(default_factory=dict)
    printed: list[str] = field(default_factory=list)
    # A fingerprint of each table, chart and file that it gave.
    results: list[str] = field(default_factory=list)
    # The periods whose rows or columns it filled in, by workbook.
    filled: dict[str, list[Period]] = field(default_factory=dict)
    # Whether each period's files have been seen to take the place of the last one's.
    is_replaced: bool = False
    # sound: it had no warning, or the script was made on it. accepted: the person accepted its
    # warnings. unchecked: it ran before there were any.
    standing: Literal["sound", "accepted", "unchecked"] = "unchecked"
    queries: list[Fetched] = field(default_factory=list)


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
    # The last run with no open warning, by which the next is judged. None for a trial, and in the
    # first release's records.
    baseline: Facts | None = None
    # While this run has open warnings: their texts by their keys, and its facts.
    warnings: dict[str, str] = field(default_factory=dict)
    doubted: Facts | None = None
    # And those of the last run before it that had none.
    sound: Results | None = None
    # The keys of the warnings that the person has accepted.
    accepted: list[str] = field(default_factory=list)
    # Those of a trial, which has no `baseline`.
    queries: list[Fetched] = field(default_factory=list)

    @property
    def to_compare(self) -> Results:
        return self.sound or Results(self.time, self.folder, self.tables)


def load_last_run(file: Path) -> LastRun:
    """A damaged one costs only the next run's comparison. A newer version's is refused."""
    try:
        return load_record(file, LastRun) or LastRun()
    except Damaged:
        return LastRun()
