"""What is kept beside a chart's picture: what it plots, and how the person has changed it."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from desktop_agent.problems import Problem
from desktop_agent.storage import Stored, load_record, save_record, write_whole
from desktop_agent_sandbox.protocol.plots import MAX_MARKS, Plot

# Each is empty for a chart as it was drawn.
Form = Literal["", "bar", "stacked", "line", "pie"]
Order = Literal["", "largest", "smallest", "label"]


class ChartLook(Stored, frozen=True):
    form: Form = ""
    order: Order = ""
    # Series, by their places in the plot.
    hidden: tuple[int, ...] = ()
    title: str | None = None

    @property
    def redraws(self) -> bool:
        return bool(self.form or self.order or self.hidden)


def read_plot(blob: Path) -> Plot:
    """The sandbox wrote it, so it may be anything. One that is not sound counts as empty."""
    with suppress(OSError, ValueError):
        plot = msgspec.json.decode(blob.read_bytes(), type=Plot)
        if _is_sound(plot):
            return plot
    return Plot()


def read_look(picture: Path) -> ChartLook:
    with suppress(Problem):
        return load_record(_beside(picture, "json"), ChartLook) or ChartLook()
    return ChartLook()


def keep_look(picture: Path, look: ChartLook, png: bytes) -> None:
    """`png` is the chart with that look."""
    if look == ChartLook():
        for suffix in ("png", "json"):
            _beside(picture, suffix).unlink(missing_ok=True)
    else:
        write_whole(_beside(picture, "png"), png)
        save_record(_beside(picture, "json"), look)


def as_last_seen(picture: Path) -> Path:
    """The chart's picture, with the person's changes if there are any."""
    changed = _beside(picture, "png")
    return changed if changed.is_file() else picture


def _beside(picture: Path, suffix: str) -> Path:
    return picture.with_suffix(f".look.{suffix}")


def _is_sound(plot: Plot) -> bool:
    shapes = [shape for each in plot.series for shape in each.shapes]
    return (
        len(shapes) <= MAX_MARKS
        and len(plot.title_shape) in (0, 4)
        and all(len(shape) in (0, 2, 4, 6) for shape in shapes)
        and all(abs(side) < 1e6 for shape in (*shapes, plot.title_shape) for side in shape)
        and all(
            0 < len(each.labels) == len(each.values) == len(each.shapes)
            and all(len(cells) == len(each.labels) for cells in each.details.values())
            for each in plot.series
        )
    )
