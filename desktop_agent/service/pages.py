"""The presets' pages: what is pinned to each, and what its latest run showed there."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from desktop_agent.checks.evidence import work_steps
from desktop_agent.events import Chart, Logged, Table
from desktop_agent.export.record import Run, runs_in
from desktop_agent.history.log import Log
from desktop_agent.history.receipt_text import OUTCOMES
from desktop_agent.presets.last_run import load_last_run
from desktop_agent.presets.pins import Pin, Shown, change_pins, find, load_pins, shown_by
from desktop_agent.presets.store import Store, same_name
from desktop_agent.problems import Problem
from desktop_agent.settings import Places


class Tile(Struct, frozen=True):
    pin: Pin
    heading: str
    # None if the run did not show it.
    display: Chart | Table | None

    @property
    def absence(self) -> str:
        return f"This run showed no {self.pin.kind} that is surely the pinned one."


class Page(Struct, frozen=True):
    """A preset's page. The window and the exported file both take their words from here."""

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


class Pages:
    def __init__(self, places: Places, log: Log) -> None:
        self._store = Store(places)
        self._log = log

    def preset_of(self, run: str) -> str:
        """The preset that made this run, or was saved from it. Empty if there is none."""
        starts = self._log.starts(self._log.task_of(run))
        # A preset holds the steps of its run's earlier requests too.
        from_here = {*list(starts)[list(starts).index(run) :]}
        presets = self._store.read().presets
        for file in sorted(presets, key=lambda file: -file.stat().st_mtime):
            if not from_here.isdisjoint(load_pins(self._store.pins_file(file)).runs):
                return presets[file].name
        named = script.preset if (script := starts[run].script) else ""
        return next((each.name for each in presets.values() if same_name(each.name, named)), "")

    def pin(self, name: str, run: str, step: int, place: int) -> None:
        """Pin the display at this place among those of one of the run's steps."""
        file = self._store.pins_file(self._store.find(name)[0])
        runs = list(self._log.starts(self._log.task_of(run)))
        known = load_pins(file).runs
        # As the page will see it: among all that the preset's run showed.
        last = next((each for each in runs[runs.index(run) :] if each in known), run)
        shown = self._shown(self._up_to(last))
        chosen = next((each for each in shown if (each.step, each.place) == (step, place)), None)
        if chosen is None:
            raise Problem("This comes from a check or a failed step, so it cannot be pinned.")
        with change_pins(file) as pins:
            if all(find(pin, shown) != chosen for pin in pins.pins):
                pins.pins.append(chosen.pin)

    def unpin(self, name: str, pin: Pin) -> None:
        with change_pins(self._store.pins_file(self._store.find(name)[0])) as pins:
            pins.pins[:] = [each for each in pins.pins if each != pin]

    def page(self, name: str) -> Page:
        file, preset = self._store.find(name)
        pins = load_pins(self._store.pins_file(file))
        runs = pins.runs or [load_last_run(self._store.last_run_file(file)).run]
        latest, lacks_later = None, False
        for run, log in self._newest_first(runs):
            lacks_later |= latest is None and not log
            latest = latest or run
            if run and run.end.outcome == "completed":
                shown = self._shown(log)
                tiles = [_tile(pin, find(pin, shown)) for pin in pins.pins]
                return Page(preset.name, latest, run, tiles, lacks_later)
        return Page(preset.name, latest, None, [_tile(pin, None) for pin in pins.pins], lacks_later)

    def _newest_first(self, runs: list[str]) -> Iterator[tuple[Run | None, list[Logged]]]:
        """Each run, if it has ended, with its log. One that was deleted has neither."""
        for run in reversed(runs):
            log = []
            with suppress(Problem):
                log = self._up_to(run)
            yield next((each for each in runs_in(log) if each.id == run), None), log

    def _up_to(self, run: str) -> list[Logged]:
        log = self._log.read(self._log.task_of(run))
        return log[: max(at for at, logged in enumerate(log) if logged.run == run) + 1]

    def _shown(self, log: list[Logged]) -> list[Shown]:
        return shown_by((s for s in work_steps(log) if s.result.status == "ok"), self._log.blob)


def _tile(pin: Pin, shown: Shown | None) -> Tile:
    if shown is None:
        return Tile(pin, pin.caption, None)
    title = shown.display.title if isinstance(shown.display, Chart) else ""
    return Tile(pin, title or shown.pin.caption, shown.display)
