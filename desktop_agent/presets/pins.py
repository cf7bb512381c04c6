"""The charts and tables that are pinned to a preset's page, and how a later run's are known."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from filelock import FileLock
from msgspec import Struct, field

from desktop_agent.checks.evidence import WorkStep
from desktop_agent.events import Chart, Table
from desktop_agent.history.log import grid_or_empty
from desktop_agent.presets.format import fingerprint
from desktop_agent.presets.inputs import MONTHS
from desktop_agent.storage import Damaged, Stored, load_record, save_record, writing

Kind = Literal["chart", "table"]
RUNS_KEPT = 200
PERIOD = re.compile(rf"\d+|\b(?:{MONTHS})\b", re.IGNORECASE)


class Pin(Struct, frozen=True):
    kind: Kind
    # Of the step that showed it.
    caption: str
    # For each of its kind under that caption: a fingerprint of the title or the headings, less
    # what names a period.
    shapes: tuple[str, ...]
    place: int

    @property
    def shape(self) -> str:
        return self.shapes[self.place]

    @property
    def is_unique(self) -> bool:
        return self.shapes.count(self.shape) == 1


class Pins(Stored, frozen=True):
    pins: list[Pin] = field(default_factory=list)
    # The preset's latest runs, oldest first, from the one that it was saved from.
    runs: list[str] = field(default_factory=list)


class Shown(NamedTuple):
    """A chart or a table that a run showed, with the pin that would stand for it."""

    pin: Pin
    step: int
    place: int
    display: Chart | Table


def load_pins(file: Path) -> Pins:
    """A damaged record costs only the pins. A newer version's is refused."""
    try:
        return load_record(file, Pins) or Pins()
    except Damaged:
        return Pins()


@contextmanager
def change_pins(file: Path) -> Iterator[Pins]:
    """A schedule may note a run while the window pins something."""
    with writing(file), FileLock(file.with_suffix(".lock")):
        pins = load_pins(file)
        yield pins
        del pins.runs[:-RUNS_KEPT]
        save_record(file, pins)


def shown_by(steps: Iterable[WorkStep], blob: Callable[[str], Path]) -> list[Shown]:
    displays = [
        (step.start, place, display)
        for step in steps
        for place, display in enumerate(step.result.displays)
        if isinstance(display, Chart | Table)
    ]
    shapes: dict[tuple[Kind, str], list[str]] = defaultdict(list)
    places = []
    for start, _, display in displays:
        kind: Kind = "chart" if isinstance(display, Chart) else "table"
        group = kind, " ".join(start.caption.split())
        places.append((group, len(shapes[group])))
        shapes[group].append(_shape(display, blob))
    return [
        Shown(Pin(*group, tuple(shapes[group]), at), start.step, place, display)
        for (start, place, display), (group, at) in zip(displays, places, strict=True)
    ]


def find(pin: Pin, shown: Sequence[Shown]) -> Shown | None:
    """None where it is missing, or could be any of several."""
    of_kind = [each for each in shown if each.pin.kind == pin.kind]
    of_step = [each for each in of_kind if each.pin.caption == pin.caption]
    alike = [each for each in of_step or of_kind if each.pin.shape == pin.shape]
    if not of_step:
        # A model words its steps afresh at each run, and shows its final attempt last.
        return alike[-1] if alike and pin.shape and pin.is_unique else None
    if len(alike) == 1 and pin.is_unique:
        return alike[0]
    if len(of_step) != len(pin.shapes):
        return None
    there = of_step[pin.place]
    # A new heading or title makes no other table of it, unless it is that of a neighbour.
    return there if there in alike or there.pin.shape not in pin.shapes else None


def _shape(display: Chart | Table, blob: Callable[[str], Path]) -> str:
    if isinstance(display, Chart):
        words = display.title
    else:
        words = "\n".join(column.name for column in grid_or_empty(blob(display.blob)).columns)
    return words and fingerprint(PERIOD.sub("", words).casefold())
