"""A matplotlib figure as a picture, with what it plots."""

import io
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import matplotlib
import numpy as np
from matplotlib.ticker import PercentFormatter
from matplotlib.transforms import Bbox
from msgspec.structs import replace

from desktop_agent_sandbox.plots import labels, legends
from desktop_agent_sandbox.plots.artists import NOTHING, Marks, axis_pair, marks_on
from desktop_agent_sandbox.plots.notes import note_on
from desktop_agent_sandbox.plots.series import as_json, number
from desktop_agent_sandbox.protocol.plots import Series, Shape, picked
from desktop_agent_sandbox.protocol.tables import Cell

# An SVG has an element for each, and would take seconds to write.
MAX_SVG_MARKS = 10_000


def rendered(figure: Any, dpi: float) -> tuple[bytes, bytes]:
    """A PNG, and a `Plot` as JSON."""
    png, layout = io.BytesIO(), _Layout(figure)
    listening = figure.canvas.mpl_connect("draw_event", layout.take)
    try:
        figure.savefig(png, format="png", dpi=dpi, bbox_inches="tight", transparent=False)
    finally:
        figure.canvas.mpl_disconnect(listening)
    series: list[Series] = []
    left_out, svg = 0, ""
    # Code can draw anything, and its step must not fail for what cannot be read of that.
    with warnings.catch_warnings(action="ignore"):
        for at, twins in enumerate(layout.panels, 1):
            with suppress(Exception):
                name = _title_of(twins) or f"Panel {at}"
                read, cut = _read_panel(twins, name if len(layout.panels) > 1 else "", layout)
                series, left_out = series + read, left_out + cut
        with suppress(Exception):
            svg = _svg(figure, layout)
    return png.getvalue(), as_json(series, layout.title_shape, svg, left_out)


class _Layout:
    """Where things are in the picture. Once it is cropped and saved, the figure forgets."""

    def __init__(self, figure: Any) -> None:
        self._figure = figure
        outer = [axes for axes in figure.axes if not hasattr(axes, "_colorbar")]
        self.axes = [
            axes
            for each in outer
            for axes in (each, *each.child_axes)
            if axes.get_visible() and axes.name in ("rectilinear", "polar") and axes.has_data()
        ]
        places = defaultdict(list)
        for axes in self.axes:
            places[frozenset(axes._twinned_axes.get_siblings(axes))].append(axes)
        self.panels = list(places.values())
        titles = [] if len(self.panels) > 1 else [t for axes in outer for t in _titles(axes)]
        self.title = next((t for t in (figure._suptitle, *titles) if t and t.get_text()), None)
        self.title_shape: Shape = ()

    def take(self, event: Any) -> None:
        figure = self._figure
        self._height = int(figure.bbox.height)
        self._frames = {axes: (axes.transData.frozen(), axes.bbox.frozen()) for axes in self.axes}
        self.inches = Bbox.from_bounds(
            *-figure.transFigure.transform((0, 0)) / figure.dpi, *figure.bbox.size / figure.dpi
        )
        if self.title:
            left, bottom, right, top = self.title.get_window_extent(event.renderer).extents.tolist()
            self.title_shape = (left, self._height - top, right, self._height - bottom)

    def shapes(self, marks: Marks) -> list[Shape]:
        to_pixels, frame = self._frames[marks.artist.axes]
        if marks.kind == "wedge":
            return [self._wedge(marks.artist, to_pixels)]
        spots = marks.spots.reshape(-1, 2)[:, :: -1 if marks.horizontal else 1]
        corners = to_pixels.transform(spots).reshape(len(marks.spots), -1, 2)
        low, high = corners.min(axis=1), corners.max(axis=1)
        seen = ((high >= frame.min - 1) & (low <= frame.max + 1)).all(axis=1)
        (left, bottom), (right, top) = (each.clip(frame.min, frame.max).T for each in (low, high))
        sides = [left, self._height - top, right, self._height - bottom][: marks.spots.shape[1]]
        rows = np.column_stack(sides).round(1).tolist()
        return [tuple(row) if shown else () for row, shown in zip(rows, seen, strict=True)]

    def _wedge(self, wedge: Any, to_pixels: Any) -> Shape:
        x, y = to_pixels.transform(wedge.center).tolist()
        outer = float(to_pixels.transform(np.add(wedge.center, (wedge.r, 0)))[0] - x)
        inner = 0 if wedge.width is None else float(outer * (1 - wedge.width / wedge.r))
        return (x, self._height - y, inner, outer, float(wedge.theta1), float(wedge.theta2))


def _titles(axes: Any) -> tuple[Any, ...]:
    return axes._left_title, axes.title, axes._right_title


def _title_of(twins: list[Any]) -> str:
    texts = (title.get_text() for axes in twins for title in _titles(axes))
    return labels.one_line(next(filter(None, texts), ""))


def _read_panel(twins: list[Any], panel: str, layout: _Layout) -> tuple[list[Series], int]:
    """Its series, and how many marks were left out."""
    found = [marks for axes in twins for marks in marks_on(axes)]
    found = [marks for marks in found if not _is_guide(marks)] or found
    _share_labels(found)
    stacks = {marks.artist.axes for marks in found if marks.stacked and marks.kind == "bar"}
    entries, taken = legends.entries_for(twins), {marks.name for marks in found}
    series: list[Series] = []
    for marks in found:
        marks.stacked |= marks.kind == "bar" and marks.artist.axes in stacks
        names = legends.names_of(marks, entries, taken)
        if marks.kind == "wedge":
            marks.labels, names = [marks.labels[0] or names[0]], [marks.name]
        series += _split(_series(marks, panel, layout), marks, names)
    return series, sum(marks.left_out for marks in found)


def _share_labels(found: list[Marks]) -> None:
    """What is drawn over pandas' bars takes their labels, and not the wording of their ticks."""
    known: dict[tuple[bool, float], Cell] = {}
    for marks in found:
        if marks.kind not in ("bar", "line", "point"):
            continue
        places = marks.spots[:, ::2].mean(axis=1).round(0 if marks.kind == "bar" else 6)
        keys = [(marks.horizontal, place) for place in places.tolist()]
        if note_on(marks.artist).labels is None:
            if all(key in known for key in keys):
                marks.labels = [known[key] for key in keys]
        elif marks.kind == "bar" and len(set(keys)) == len(keys):
            known |= dict(zip(keys, marks.labels, strict=True))


def _is_guide(marks: Marks) -> bool:
    """A stroke from one place to another, such as a diagonal or a link between two bars."""
    is_stroke = marks.kind == "line" and len(marks.labels) == 2 and not marks.name
    if not (is_stroke and hasattr(marks.artist, "get_marker")):
        return False
    return marks.artist.get_marker() in NOTHING


def _series(marks: Marks, panel: str, layout: _Layout) -> Series:
    axes = marks.artist.axes
    axis, value_axis = axis_pair(axes, marks.horizontal)
    value_name, formatter = labels.title_of(value_axis), value_axis.get_major_formatter()
    if marks.kind == "cell":
        scale = marks.artist.colorbar
        value_name = labels.title_of(scale.long_axis) if scale else ""
    elif marks.kind == "box":
        value_name = f"Median of {value_name}" if value_name else "Median"
    elif labels.is_dated(value_axis):
        value_name = "Days"
    values = list(map(number, np.asarray(marks.values, float).tolist()))
    if logarithmic := value_axis.get_scale() == "log":
        # seaborn draws the powers of its logarithms.
        values = [value and float(f"{value:.14g}") for value in values]
    details = {name: labels.cells_of(cells) for name, cells in marks.details.items()}
    return Series(
        marks.kind,
        marks.name,
        list(marks.labels),
        values,
        layout.shapes(marks),
        label_name=labels.title_of(axis) or note_on(marks.artist).label_name,
        value_name=value_name,
        panel=panel,
        axis=layout.axes.index(axes),
        dated=labels.are_dates(marks.labels),
        horizontal=marks.horizontal,
        stacked=bool(marks.stacked),
        logarithmic=logarithmic,
        whole=float(formatter.xmax) if isinstance(formatter, PercentFormatter) else 0,
        details={name: cells for name, cells in details.items() if set(cells) != {None}},
    )


def _split(series: Series, marks: Marks, names: list[str]) -> Iterator[Series]:
    """One artist may draw several series, each in its colour."""
    places = defaultdict(list)
    for at, name in enumerate(names):
        # A histogram of words has bins between them, and a point with no place is not drawn.
        if series.labels[at] is not None and (series.labels[at] != "" or series.values[at]):
            places[name].append(at)
    for name, own in places.items():
        yield replace(picked(series, own), name=name, colour=legends.colour_of(marks, own[0]))


def _svg(figure: Any, layout: _Layout) -> str:
    if sum(map(_elements, figure.axes)) > MAX_SVG_MARKS:
        return ""
    if layout.title:
        layout.title.set_gid("title")
    text = io.StringIO()
    # Text stays text, and the same chart gives the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "chart"}):
        figure.savefig(text, format="svg", bbox_inches=layout.inches, metadata={"Date": None})
    return text.getvalue()


def _elements(axes: Any) -> int:
    count = len(axes.patches)
    count += sum(len(line.get_xydata()) for line in axes.lines if line.get_marker() not in NOTHING)
    for each in axes.collections:
        count += max(len(each.get_offsets()), np.size(each.get_array()))
    return int(count)
