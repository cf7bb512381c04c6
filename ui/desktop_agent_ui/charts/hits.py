"""Which mark is at a place in a chart's picture, and what is told of it."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from desktop_agent.history.cell_text import exact, formatter, percentage
from desktop_agent_sandbox.protocol.plots import ChartMark, Series, Shape
from desktop_agent_sandbox.protocol.tables import Column
from desktop_agent_ui.charts.data import label_text, name_of

# In points on the screen: how near the pointer must be to a thin bar, to a point, and to a point
# of a line when nothing else is there.
BESIDE, NEAR, FAR = 3, 8, 40


class Hit(NamedTuple):
    series: Series
    at: int

    @property
    def shape(self) -> Shape:
        return self.series.shapes[self.at]

    @property
    def mark(self) -> ChartMark:
        value = self.series.values[self.at]
        assert value is not None
        return self.series.mark(self.series.labels[self.at], value)

    def lines(self) -> list[str]:
        """Its label, its value, and then whatever else is known."""
        each, mark = self.series, self.mark
        label, value = label_text(mark.label), _written(mark.value, each)
        if each.label_name and not isinstance(mark.label, str):
            label = f"{each.label_name}: {label}"
        if each.whole and each.kind != "cell":
            in_percent = f"{exact(mark.value / each.whole * 100)}%"
            value = in_percent if each.whole == 100 else f"{in_percent} ({value})"
        if len(self.shape) == 6:
            value += f" ({percentage((self.shape[5] - self.shape[4]) / 360)})"
        name = name_of(each)
        if each.name and each.kind in ("box", "cell", "point") and each.value_name:
            name = f"{each.name}, {each.value_name}"
        details = ((title, cells[self.at]) for title, cells in each.details.items())
        return [
            " · ".join(filter(None, (each.panel, label))),
            f"{name}: {value}",
            *(f"{title}: {exact(cell)}" for title, cell in details if cell is not None),
        ]


class HitMap:
    def __init__(self, series: Sequence[Series]) -> None:
        self.hits = [
            Hit(each, at)
            for each in series
            for at, (value, shape) in enumerate(zip(each.values, each.shapes, strict=True))
            if shape and value is not None
        ]
        # Of two in one place, the one that was drawn last comes first.
        sized = {n: [(h.shape, h) for h in self.hits[::-1] if len(h.shape) == n] for n in (2, 4, 6)}
        self._points = sorted(sized[2], key=lambda item: item[0][0])
        self._across = [shape[0] for shape, _ in self._points]
        # A small bar may be behind a large one that lets it show through.
        self._boxes = sorted(sized[4], key=lambda item: _area(*item[0]))
        self._wedges = sized[6]

    def at(self, x: float, y: float, scale: float) -> Hit | None:
        """`scale` is the picture's pixels to a point on the screen."""
        point, distance = self._nearest(x, y, FAR * scale)
        if distance <= NEAR * scale:
            return point
        found = self._box(x, y, 0) or self._wedge(x, y) or self._box(x, y, BESIDE * scale)
        return found or (point if point and point.series.kind == "line" else None)

    def _nearest(self, x: float, y: float, reach: float) -> tuple[Hit | None, float]:
        nearest, least = None, reach
        first, last = (bisect_left(self._across, x + side) for side in (-reach, reach))
        for (across, down), hit in self._points[first:last]:
            if (distance := math.hypot(across - x, down - y)) < least:
                nearest, least = hit, distance
        return nearest, least

    def _box(self, x: float, y: float, slack: float) -> Hit | None:
        for (left, top, right, bottom), hit in self._boxes:
            if left - slack <= x <= right + slack and top - slack <= y <= bottom + slack:
                return hit
        return None

    def _wedge(self, x: float, y: float) -> Hit | None:
        for (across, down, inner, outer, start, end), hit in self._wedges:
            turn = (math.degrees(math.atan2(down - y, x - across)) - start) % 360
            if inner <= math.hypot(x - across, y - down) <= outer and turn < end - start:
                return hit
        return None


def middle_of(shape: Shape) -> tuple[float, float]:
    if len(shape) == 6:
        x, y, inner, outer, start, end = shape
        radius, angle = (inner + outer) / 2, math.radians((start + end) / 2)
        return x + radius * math.cos(angle), y - radius * math.sin(angle)
    return (shape[0] + shape[-2]) / 2, (shape[1] + shape[-1]) / 2


def _written(value: float, series: Series) -> str:
    """As a table of the series would show it, unless that rounds it."""
    shown = formatter(Column(name_of(series), "number"), series.values[:50])(value)
    whole, in_table = (float(text.replace(",", "")) for text in (exact(value), shown))
    return shown if whole == in_table and "." in shown else exact(value)


def _area(left: float, top: float, right: float, bottom: float) -> float:
    return (right - left) * (bottom - top)
