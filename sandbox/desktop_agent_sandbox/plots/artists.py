"""The marks that matplotlib's artists draw on one pair of axes, in the data's own coordinates."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.collections import FillBetweenPolyCollection, PathCollection, QuadMesh
from matplotlib.container import BarContainer, ErrorbarContainer, StemContainer
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon, Wedge
from matplotlib.text import Annotation

from desktop_agent_sandbox.plots import labels
from desktop_agent_sandbox.plots.notes import note_on
from desktop_agent_sandbox.protocol.plots import MAX_MARKS, MarkKind
from desktop_agent_sandbox.protocol.tables import Cell

NOTHING = ("None", "none", "", " ", None)


@dataclass
class Marks:
    """What one artist, or one set of bars, draws."""

    artist: Any
    kind: MarkKind
    labels: list[Cell]
    values: Any
    # A row for each mark: a place and a height, or two of each for a rectangle's corners.
    spots: Any
    # One for all, or one for each.
    colours: Any
    name: str = ""
    horizontal: bool = False
    stacked: bool = False
    # Beyond `MAX_MARKS`.
    left_out: int = 0
    details: dict[str, Any] = field(default_factory=dict)


def marks_on(axes: Any) -> list[Marks]:
    bars = {each[0]: each for each in axes.containers if isinstance(each, BarContainer) and each}
    errors = [each for each in axes.containers if isinstance(each, ErrorbarContainer)]
    whiskers = {lines for each in errors for lines in each.lines[2]}
    helpers = {cap for each in errors for cap in each.lines[1]}
    helpers |= {each.baseline for each in axes.containers if isinstance(each, StemContainer)}
    names = {each[0]: each.get_label() for each in (*bars.values(), *errors)}
    found: list[Marks] = []
    # In the order of drawing, as an error bar belongs to what was drawn before it.
    for artist in axes._children:
        role = note_on(artist).role
        if role == "helper" or artist in helpers or not artist.get_visible():
            continue
        if artist in whiskers or role == "whisker":
            _add_error_bars(found, artist)
            continue
        for marks in _bars(bars[artist], list(bars.values())) if artist in bars else _read(artist):
            name = note_on(artist).name or names.get(artist) or ""
            if marks.kind != "wedge" and (not name or name.startswith("_")):
                name = artist.get_label() or ""
            marks.name = marks.name or ("" if name.startswith("_") else labels.one_line(name))
            found.append(marks)
    return found


def axis_pair(axes: Any, horizontal: bool) -> tuple[Any, Any]:
    """The axis of labels, and that of values."""
    return (axes.yaxis, axes.xaxis) if horizontal else (axes.xaxis, axes.yaxis)


def _read(artist: Any) -> Iterator[Marks]:
    axes, note = artist.axes, note_on(artist)
    if isinstance(artist, PathCollection):
        if artist.get_offset_transform() == axes.transData:
            yield from _points(artist)
    elif isinstance(artist, Wedge) and note.values is not None:
        name = labels.one_line(str(artist.get_label()))
        yield Marks(artist, "wedge", [name], note.values, None, [artist.get_facecolor()])
    elif artist.get_transform() != axes.transData:
        return
    elif isinstance(artist, Line2D) and note.role != "bin":
        yield from _box(artist) if note.role == "box" else _line(artist)
    elif isinstance(artist, FillBetweenPolyCollection) and note.role != "bin":
        yield from _area(artist)
    elif isinstance(artist, Polygon) and note.edges is not None:
        yield _outlined_bins(artist)
    elif isinstance(artist, QuadMesh | AxesImage) and axes.name == "rectilinear":
        yield from _cells(artist)


def _extents(bars: Any) -> Any:
    """The bars' places, bases, breadths and lengths."""
    sizes = [(b.get_x(), b.get_y(), b.get_width(), b.get_height()) for b in bars[:MAX_MARKS]]
    return np.array(sizes, float).T[
        [1, 0, 3, 2] if bars.orientation == "horizontal" else [0, 1, 2, 3]
    ]


def _centres(bars: Any) -> Any:
    starts, _, breadths, _ = _extents(bars)
    return np.round(starts + breadths / 2, 9)


def _bars(bars: Any, all_bars: list[Any]) -> Iterator[Marks]:
    first, horizontal = bars[0], bars.orientation == "horizontal"
    axis, value_axis = axis_pair(first.axes, horizontal)
    if labels.is_categorical(value_axis) or first.axes.name != "rectilinear":
        return
    note, (starts, bases, breadths, lengths) = note_on(first), _extents(bars)
    ends, tops, centres = starts + breadths, bases + lengths, _centres(bars)
    alike = [each for each in all_bars if each.orientation == bars.orientation]
    touch = len(bars) > 1 and np.allclose(starts[1:], ends[:-1], 1e-9, 0)
    if note.edges is not None:
        named = labels.ranges(axis, note.edges[:-1], note.edges[1:])[:MAX_MARKS]
    elif note.labels is not None:
        named = labels.labels_at(axis, centres, note.labels[:MAX_MARKS], 0.5)
    elif touch and note.role in ("bin", "edge"):
        named = labels.ranges(axis, starts, ends)
    else:
        others = [centres] if len(bars) == 1 else list(map(_centres, alike))
        is_edge = note.role == "edge" and not labels.has_names(axis)
        places = starts if is_edge else labels.places_of_bars(axis, centres, others)
        reach = labels.gap_between(places) / 2
        if note.role == "bin" and len(bars) > 1 and np.ptp(np.diff(centres)) < 1e-6 * reach:
            # seaborn has narrowed the bars, or set several side by side in each bin.
            middles = np.mean([each for each in others if len(each) == len(centres)], axis=0)
            named = labels.ranges(axis, middles - reach, middles + reach)
        else:
            named = labels.labels_at(axis, places, reach=reach)
    values = tidied(lengths, tops) if np.nan_to_num(bases).any() else lengths
    yield Marks(
        first,
        "bar",
        named,
        values if note.values is None else note.values[:MAX_MARKS],
        np.column_stack([starts, bases, ends, tops]),
        [bar.get_facecolor() for bar in bars[:MAX_MARKS]],
        horizontal=horizontal,
        stacked=note.stacked or (len(alike) > 1 and np.ptp(np.nan_to_num(bases)) > 0),
        left_out=len(bars) - len(named),
    )


def _outlined_bins(outline: Any) -> Marks:
    note = note_on(outline)
    lows, highs = note.edges[:-1], note.edges[1:]
    named = labels.ranges(axis_pair(outline.axes, note.horizontal)[0], lows, highs)
    # The outline has two corners for the top of each bin.
    tops = outline.get_xy()[1 : 2 * len(lows) : 2, 0 if note.horizontal else 1]
    spots = np.column_stack([lows, tops - note.values, highs, tops])
    colour = outline.get_facecolor() if outline.get_fill() else outline.get_edgecolor()
    return Marks(outline, "bar", named, note.values, spots, [colour], "", note.horizontal)


def _along(artist: Any, kind: MarkKind, points: Any, colours: Any) -> Iterator[Marks]:
    """Marks at these points, whose labels are on whichever axis has names."""
    axes, note = artist.axes, note_on(artist)
    has_names = labels.has_names(axes.yaxis) and not labels.has_names(axes.xaxis)
    horizontal = note.horizontal or has_names
    axis, value_axis = axis_pair(axes, horizontal)
    if not len(points) or labels.is_categorical(value_axis) or labels.is_dated(value_axis):
        return
    spots = points[:MAX_MARKS, :: -1 if horizontal else 1]
    values, given = spots[:, 1], None
    # pandas may have sorted or resampled the column since.
    if note.values is not None and len(note.values) == len(points):
        own = note.values[:MAX_MARKS]
        if note.stacked or np.array_equal(own, values, equal_nan=True):
            values, given = own, None if note.labels is None else note.labels[:MAX_MARKS]
    named = labels.labels_at(axis, spots[:, 0], given)
    # A curve through the gaps between categories belongs to none of them.
    if kind == "line" and labels.is_categorical(axis) and len(set(named)) < len(set(spots[:, 0])):
        return
    left_out = len(points) - len(spots)
    marks = Marks(
        artist, kind, named, values, spots, colours, "", horizontal, note.stacked, left_out
    )
    marks.details = {name: cells[:MAX_MARKS] for name, cells in note.details.items()}
    yield marks


def _line(line: Any) -> Iterator[Marks]:
    joined = line.get_linestyle() not in NOTHING
    if joined or line.get_marker() not in NOTHING:
        yield from _along(
            line, "line" if joined else "point", line.get_xydata(), [line.get_color()]
        )


def _points(dots: Any) -> Iterator[Marks]:
    points = np.ma.filled(dots.get_offsets().astype(float), np.nan)
    colours = dots.get_facecolor() if len(dots.get_facecolor()) else dots.get_edgecolor()
    notes = [each for each in dots.axes.texts if isinstance(each, Annotation)]
    names = {tuple(each.xy): labels.one_line(each.get_text()) for each in notes}
    for marks in _along(dots, "point", points, colours[:MAX_MARKS]):
        if names and any(found := [names.get(tuple(point)) for point in points[:MAX_MARKS]]):
            marks.details.setdefault("Name", found)
        yield marks


def _area(area: Any) -> Iterator[Marks]:
    """A layer of a stack, or an area that stands on zero. A band between two lines is neither."""
    if len(area.get_paths()) != 1 or area.t_direction != "x" or area._step:
        return
    # The outline runs along one side and back along the other, with three corners to close it.
    corners = area.get_paths()[0].vertices
    count = (len(corners) - 3) // 2
    one, other = corners[1 : count + 1], corners[2 * count + 1 : count + 1 : -1]
    if (note := note_on(area)).role == "layer":
        note.values, note.stacked = tidied(other[:, 1] - one[:, 1], other[:, 1]), True
    elif one[:, 1].any() and other[:, 1].any():
        return
    top = other if note.stacked or other[:, 1].any() else one
    yield from _along(area, "line", top, area.get_facecolor()[:1])


def _box(median: Any) -> Iterator[Marks]:
    note = note_on(median)
    places = median.get_xydata()[:, 1 if note.horizontal else 0]
    axis = axis_pair(median.axes, note.horizontal)[0]
    named = labels.labels_at(axis, np.round([places.mean()], 9), note.labels, 0.5)
    low, high = note.details["Lower whisker"][0], note.details["Upper whisker"][0]
    spots = np.array([[places.min(), low, places.max(), high]])
    # The box, which has the colour of its series, is drawn just before its whiskers and median.
    before = median.axes._children[: median.axes._children.index(median)][-5:]
    colours = [each.get_facecolor() for each in before if hasattr(each, "get_facecolor")]
    marks = Marks(median, "box", named, note.values, spots, colours[-1:] or [median.get_color()])
    marks.horizontal, marks.details = note.horizontal, dict(note.details)
    yield marks


def _cells(mesh: Any) -> Iterator[Marks]:
    """A heat map, with a series for each of its columns."""
    values = np.ma.filled(mesh.get_array().astype(float), np.nan)
    if values.ndim != 2 or values.size > MAX_MARKS:
        return
    rows, columns = values.shape
    if isinstance(mesh, QuadMesh):
        corners = np.asarray(mesh.get_coordinates())
        across, down = corners[0, :, 0], corners[:, 0, 1]
        if (len(down), len(across)) != (rows + 1, columns + 1) or np.ptp(corners[0, :, 1]):
            return
    else:
        left, right, bottom, top = mesh.get_extent()
        across = np.linspace(left, right, columns + 1)
        down = np.linspace(bottom, top, rows + 1)[:: -1 if mesh.origin == "upper" else 1]
    axes, note = mesh.axes, note_on(mesh)
    named = labels.labels_at(axes.yaxis, (down[1:] + down[:-1]) / 2, note.labels)
    names = labels.labels_at(axes.xaxis, (across[1:] + across[:-1]) / 2, note.columns)
    for at, name in enumerate(names):
        sides = np.full(rows, across[at]), np.full(rows, across[at + 1])
        spots = np.column_stack([down[:-1], sides[0], down[1:], sides[1]])
        yield Marks(mesh, "cell", named, values[:, at], spots, [], str(name), horizontal=True)


def _add_error_bars(found: list[Marks], drawn: Any) -> None:
    """To the latest marks that stand where they do."""
    if hasattr(drawn, "get_xydata"):
        # With caps, the bar itself is the fourth and fifth of eight points.
        points = drawn.get_xydata()
        segments = [points[3:5] if len(points) == 8 else points]
    else:
        segments = drawn.get_segments()[:MAX_MARKS]
    for marks in reversed(found):
        if marks.kind not in ("bar", "line", "point"):
            continue
        turned = (each[:, :: -1 if marks.horizontal else 1] for each in segments if len(each) == 2)
        spans = {round(a[0], 6): sorted((a[1], b[1])) for a, b in turned if a[0] == b[0]}
        places = np.round(marks.spots[:, ::2].mean(axis=1), 6).tolist()
        if len(set(places)) < len(places) or spans.keys().isdisjoint(places):
            continue
        # In a stack, an error bar is drawn as high up as its mark.
        lifts = marks.spots[:, -1] - marks.values
        ends = np.array([spans.get(place, (np.nan, np.nan)) for place in places]) - lifts[:, None]
        for name, side in zip(("Error bar from", "Error bar to"), ends.T, strict=True):
            earlier = marks.details.get(name, side)
            marks.details[name] = np.where(np.isnan(side), earlier, tidied(side, ends))
        return


def tidied(values: Any, beside: Any) -> Any:
    """Without the noise that comes of adding and taking away numbers as large as `beside`."""
    largest = np.abs(beside[np.isfinite(beside)]).max(initial=0) or 1
    decimals = 13 - int(np.log10(largest))
    return np.array([round(value, decimals) for value in values.tolist()])
