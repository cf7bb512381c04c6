"""What a chart plots, and where each mark is in its picture."""

from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from desktop_agent_sandbox.protocol.tables import Cell

MAX_MARKS = 20_000
# The colours of series, in order, for charts that the sandbox draws and for those that the window
# draws again.
COLOURS = (
    "#2f5fe0",
    "#e8833a",
    "#1f9d6b",
    "#d1495b",
    "#8a63d2",
    "#1aa3b8",
    "#c9a227",
    "#d66bb0",
    "#6b7a90",
    "#8c5a3c",
)
INK, MUTED, RULE, AXIS = "#1b1f27", "#5b667a", "#e4e7ec", "#c5cbd6"

# A cell is one of a heat map. A box stands for several numbers, as in a box plot.
MarkKind = Literal["bar", "line", "point", "wedge", "cell", "box"]
# In the picture's pixels, and empty for a mark that is out of sight. A point is x and y. A
# rectangle is left, top, right and bottom. A wedge is the x and y of its centre, its inner and
# outer radius, and the degrees at which it starts and ends, anticlockwise from the right.
Shape = tuple[float, ...]


class ChartMark(Struct, frozen=True):
    """One bar, point, wedge or cell."""

    series: str
    label: Cell
    value: float
    label_name: str = ""
    value_name: str = ""
    panel: str = ""


class Series(Struct, frozen=True, omit_defaults=True):
    """Marks of one kind and one name. Each list has an item for each mark."""

    kind: MarkKind
    # As in the legend. Empty if it has none.
    name: str
    # Dates are ISO text.
    labels: list[Cell]
    # A mark's own value, and not the height at which it ends in a stack.
    values: list[float | None]
    shapes: list[Shape]
    # The titles of the two axes.
    label_name: str = ""
    value_name: str = ""
    # The title of its subplot, where there are several.
    panel: str = ""
    # Series with the same number are measured on the same axis.
    axis: int = 0
    colour: str = ""
    dated: bool = False
    horizontal: bool = False
    stacked: bool = False
    logarithmic: bool = False
    # The value that its axis calls 100%, or 0 if the axis is not in percent.
    whole: float = 0
    # What else is known of each mark, such as the ends of its error bar.
    details: dict[str, list[Cell]] = {}

    def mark(self, label: Cell, value: float) -> ChartMark:
        return ChartMark(self.name, label, value, self.label_name, self.value_name, self.panel)


class Plot(Struct, frozen=True, omit_defaults=True):
    series: tuple[Series, ...] = ()
    # The marks beyond `MAX_MARKS`.
    left_out: int = 0
    # The rectangle that the title takes up, if there is one for the whole chart.
    title_shape: Shape = ()
    # The same picture, whose title has the id "title". Empty if it has too many marks.
    svg: str = ""


def picked(series: Series, places: Iterable[int]) -> Series:
    """With only the marks at these places."""
    places = list(places)

    def some(items: list[Any]) -> list[Any]:
        return [items[at] for at in places]

    return replace(
        series,
        labels=some(series.labels),
        values=some(series.values),
        shapes=some(series.shapes),
        details={name: some(cells) for name, cells in series.details.items()},
    )
