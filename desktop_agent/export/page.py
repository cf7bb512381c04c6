"""A preset's page: what is pinned to it, as its latest run showed it."""

from pathlib import Path

from msgspec import Struct

from desktop_agent.events import Chart, Table
from desktop_agent.export.record import Run
from desktop_agent.history.receipt_text import OUTCOMES
from desktop_agent.presets.pins import Pin


class Tile(Struct, frozen=True):
    pin: Pin
    heading: str
    # None if the run did not show it.
    display: Chart | Table | None

    @property
    def absence(self) -> str:
        return f"This run showed no {self.pin.kind} that is surely the pinned one."


class Page(Struct, frozen=True):
    """The window and the exported file both take their words from here."""

    preset: str
    # The latest run that has ended, and the latest that completed, whose results are shown.
    latest: Run | None
    shown: Run | None
    tiles: list[Tile]
    # Whether later runs have been deleted from the history.
    lacks_later: bool = False

    @property
    def status(self) -> str:
        if self.latest is None:
            return "The history has no run of this preset."
        return f"Latest run: {_when_and_where(self.latest)} · {OUTCOMES[self.latest.end.outcome]}"

    @property
    def warnings(self) -> list[str]:
        latest, shown, found = self.latest, self.shown, []
        if latest and self.lacks_later:
            found.append("The preset has run since, but that run was deleted from the history.")
        if latest and latest is not shown:
            found.append(f"The latest run gave no result. {latest.end.reason}")
            found += [f"These results are older: {_when_and_where(shown)}."] if shown else []
        return [*found, *(shown.answer.receipt.warnings if shown and shown.answer else ())]


def _when_and_where(run: Run) -> str:
    began = run.began
    values = run.start.script.values.values() if run.start.script else ()
    return " · ".join(
        [f"{began.day} {began:%B %Y, %H:%M}", Path(run.start.folder).name, *filter(None, values)]
    )
