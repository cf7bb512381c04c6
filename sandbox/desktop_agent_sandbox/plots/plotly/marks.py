"""Drawing the traces of one of a Plotly figure's subplots."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, to_rgba

from desktop_agent_sandbox.plots.labels import gap_between
from desktop_agent_sandbox.plots.notes import note_on
from desktop_agent_sandbox.plots.plotly.scales import Scale
from desktop_agent_sandbox.plots.plotly.traces import Trace, Unusual, amounts, plain, sides
from desktop_agent_sandbox.protocol.text import figure

MOST_TEXTS, MOST_BARS, LETTERS_ABREAST = 60, 3_000, 75
DASHES = {"solid": "-", "dot": ":", "dashdot": "-."}


class Placed(NamedTuple):
    """A trace, with where and how it is drawn."""

    trace: Trace
    axes: Any
    scales: dict[str, Scale]
    # For a trace that names none.
    colour: str

    @property
    def name(self) -> str:
        return plain(self.trace.get("name"))

    @property
    def horizontal(self) -> bool:
        return sides(self.trace)[0] == "y"

    def data(self) -> tuple[Any, Any]:
        """Its places and its values."""
        label, value = sides(self.trace)
        return self.scales[label].places(self.trace[label]), amounts(self.trace[value])

    def turned(self, places: Any, values: Any) -> tuple[Any, Any]:
        """As x and y."""
        return (values, places) if self.horizontal else (places, values)

    def note(self, artist: Any, values: Any, stacked: bool = False) -> None:
        note, label = note_on(artist), sides(self.trace)[0]
        note.labels = self.trace.get("bins") or self.scales[label].named(self.trace[label])
        note.values, note.stacked, note.horizontal = values, stacked, self.horizontal


def colour_of(text: Any, otherwise: Any) -> Any:
    if not isinstance(text, str):
        return otherwise
    if text.startswith("rgb"):
        red, green, blue, *alpha = map(float, re.findall(r"[\d.]+", text))
        return (red / 255, green / 255, blue / 255, *alpha)
    try:
        return to_rgba(text.lower())
    except ValueError:
        return otherwise


def draw_bars(bars: list[Placed], layout: dict[str, Any]) -> None:
    is_funnel = any(each.trace.get("is_funnel") for each in bars)
    mode = "stack" if is_funnel else layout.get("barmode", "group")
    slots = _slots(bars, side_by_side=mode == "group")
    totals = _totals(bars)
    gap = gap_between(np.array(list(totals)))
    if sum(len(each.data()[0]) for each in bars) > MOST_BARS:
        raise Unusual
    tops: dict[tuple[object, ...], float] = defaultdict(float)
    for each, slot in zip(bars, slots, strict=True):
        trace, (places, values) = each.trace, each.data()
        if norm := layout.get("barnorm"):
            values = values / [totals[at] or 1 for at in places] * (100 if norm == "percent" else 1)
        bases = np.zeros(len(places)) + amounts(trace.get("base", 0))
        stacked = mode in ("stack", "relative") and "base" not in trace
        for at, (place, value) in enumerate(zip(places, np.nan_to_num(values), strict=True)):
            pile = (each.axes, place, mode == "relative" and value < 0)
            bases[at] += tops[pile] * stacked - totals[place] / 2 * is_funnel
            tops[pile] += value * stacked
        room = trace["bin_width"] * 0.96 if "bin_width" in trace else gap * 0.8
        width = room / (max(slots) + 1)
        drawn = (each.axes.barh if each.horizontal else each.axes.bar)(
            places + (slot - max(slots) / 2) * width,
            values,
            width,
            bases,
            color=_colours(each, layout),
            alpha=trace.get("opacity", trace.get("marker", {}).get("opacity")),
            label=each.name,
            **_errors(trace),
        )
        each.note(drawn[0], values, stacked and len(bars) > 1)
        if ("text" in trace or "texttemplate" in trace) and len(bars) * len(values) <= MOST_TEXTS:
            inside = is_funnel or (stacked and len(bars) > 1)
            _number_bars(each, drawn, values, inside, abreast=len(totals) * (max(slots) + 1))
        if is_funnel:
            each.axes.yaxis.set_inverted(each.horizontal)
            (each.axes.xaxis if each.horizontal else each.axes.yaxis).set_visible(False)


def _number_bars(placed: Placed, bars: Any, values: Any, inside: bool, abreast: int) -> None:
    texts = list(map(_text, values))
    look = {"label_type": "center", "color": "white"} if inside else {"padding": 2}
    is_tight = not placed.horizontal and abreast * max(map(len, texts)) > LETTERS_ABREAST
    placed.axes.bar_label(bars, texts, fontsize=8, rotation=90 * is_tight, **look)
    if not inside:
        placed.axes.margins(**{"x" if placed.horizontal else "y": 0.22 if is_tight else 0.12})


def draw_lines(lines: list[Placed], layout: dict[str, Any]) -> None:
    tops: dict[tuple[object, ...], float] = defaultdict(float)
    below = None
    for each in lines:
        trace, (places, values) = each.trace, each.data()
        line, stack = trace.get("line", {}), trace.get("stackgroup")
        fill = trace.get("fill", "tonexty" if stack else "none")
        if fill not in ("none", "tozeroy", "tonexty") or trace.get("groupnorm"):
            raise Unusual
        mode = trace.get("mode", "lines" if stack or len(places) >= 20 else "lines+markers")
        colour = colour_of(trace.get("marker", {}).get("color"), each.colour)
        colour, heights = colour_of(line.get("color"), colour), values.copy()
        floor = np.zeros(len(places))
        if stack:
            if len(set(places)) < len(places):
                raise Unusual
            floor = np.array([tops[stack, place] for place in places])
            heights = floor + np.nan_to_num(values)
            tops |= {(stack, place): top for place, top in zip(places, heights, strict=True)}
        elif fill == "tonexty" and below and np.array_equal(below[0], places):
            floor = below[1]
        below, points = (places, heights), each.turned(places, heights)
        if fill != "none":
            area = each.axes.fill_between(places, floor, heights, color=colour, alpha=0.4, lw=0)
            note_on(area).role = "helper"
        if "lines" in mode:
            [drawn] = each.axes.plot(
                *points,
                color=colour,
                label=each.name,
                linestyle=DASHES.get(line.get("dash", "solid"), "--"),
                drawstyle={"hv": "steps-post", "vh": "steps-pre"}.get(line.get("shape"), "default"),
                marker="o" if "markers" in mode else "",
                markersize=4,
            )
        else:
            sizes = _sizes(trace.get("marker", {})) * ("markers" in mode)
            colours = _colours(each, layout)
            drawn = each.axes.scatter(*points, sizes, color=colours, label=each.name, linewidths=0)
        each.note(drawn, values, bool(stack))
        if errors := _errors(trace):
            each.axes.errorbar(*points, fmt="none", ecolor=colour, **errors)
        names = trace.get("hovertext", trace.get("text"))
        if isinstance(names, list) and len(names) == len(places):
            note_on(drawn).details["Name"] = list(map(plain, names))
        if "text" in mode and isinstance(trace.get("text"), list) and len(places) <= MOST_TEXTS:
            for x, y, text in zip(*points, trace["text"], strict=False):
                each.axes.annotate(
                    _text(text), (x, y), (0, 5), "data", "offset points", ha="center"
                )


def draw_boxes(boxes: list[Placed], layout: dict[str, Any]) -> None:
    slots = _slots(boxes, side_by_side=layout.get("boxmode") == "group")
    gap = gap_between(np.concatenate([each.data()[0] for each in boxes]))
    width = 0.7 * gap / (max(slots) + 1)
    for each, slot in zip(boxes, slots, strict=True):
        if "q1" in each.trace:
            raise Unusual
        places, values = each.data()
        known = np.isfinite(places) & np.isfinite(values)
        distinct, first = np.unique(places[known], return_index=True)
        colour = colour_of(each.trace.get("marker", {}).get("color"), each.colour)
        drawn = each.axes.bxp(
            [_quartiles(values[known & (places == place)]) for place in distinct],
            distinct + (slot - max(slots) / 2) * width,
            widths=0.85 * width,
            orientation="horizontal" if each.horizontal else "vertical",
            patch_artist=True,
            manage_ticks=False,
            boxprops={"facecolor": to_rgba(colour, 0.5)},
            medianprops={"color": colour},
            label=each.name,
        )
        label = sides(each.trace)[0]
        names = each.scales[label].named(
            [each.trace[label][at] for at in known.nonzero()[0][first]]
        )
        for median, outliers, name in zip(drawn["medians"], drawn["fliers"], names, strict=True):
            note_on(median).name, note_on(median).labels = each.name, [name]
            note = note_on(outliers)
            note.values = outliers.get_xdata() if each.horizontal else outliers.get_ydata()
            note.labels = [name] * len(note.values)


def draw_cells(maps: list[Placed], layout: dict[str, Any]) -> None:
    for trace, axes, scales, _ in maps:
        values = amounts(trace["z"])
        if values.ndim != 2:
            raise Unusual
        across = trace.get("x", list(range(values.shape[1])))
        down = trace.get("y", list(range(values.shape[0])))
        x, y = scales["x"].places(across), scales["y"].places(down)
        shades = _shades(trace, layout)
        mesh = axes.pcolormesh(x, y, np.ma.masked_invalid(values), shading="nearest", **shades)
        note_on(mesh).labels, note_on(mesh).columns = (
            scales["y"].named(down),
            scales["x"].named(across),
        )
        axes.figure.colorbar(mesh, ax=axes)
        if "texttemplate" in trace and values.size <= 3 * MOST_TEXTS:
            for (row, column), value in np.ndenumerate(values):
                ink = "white" if sum(mesh.to_rgba(value)[:3]) < 1.5 else "black"
                axes.text(x[column], y[row], _text(value), color=ink, ha="center", va="center")


def draw_pie(trace: Trace, axes: Any, colours: list[str]) -> None:
    labels = trace.get("labels") or list(range(len(trace["values"])))
    sums: dict[Any, float] = defaultdict(float)
    values = np.nan_to_num(amounts(trace.get("values", [1] * len(labels))))
    for label, value in zip(labels, values, strict=False):
        sums[label] += value
    # As Plotly does, it leaves out what is below zero.
    names = [name for name in sums if sums[name] > 0]
    if trace.get("sort", True):
        names.sort(key=sums.__getitem__, reverse=True)
    own = dict(zip(labels, trace.get("marker", {}).get("colors", ()), strict=False))
    hole = trace.get("hole", 0)
    pie = axes.pie(
        [sums[name] for name in names],
        labels=list(map(plain, names)),
        colors=[colour_of(own.get(n), colours[at % len(colours)]) for at, n in enumerate(names)],
        autopct=lambda share: f"{share:.1f}%" if share >= 3 else "",
        pctdistance=max(0.65, (1 + hole) / 2),
        startangle=90,
        counterclock=False,
        wedgeprops={"width": 1 - hole, "edgecolor": "white"},
    )
    for share in pie.texts[-1]:
        share.set(color="white", fontweight="bold")


def _slots(placed: list[Placed], side_by_side: bool) -> list[int]:
    """Which place each trace takes in a group."""
    keys = [each.trace.get("offsetgroup", at) for at, each in enumerate(placed)]
    return [list(dict.fromkeys(keys)).index(key) * side_by_side for key in keys]


def _totals(bars: list[Placed]) -> dict[float, float]:
    totals: dict[float, float] = defaultdict(float)
    for each in bars:
        for place, value in zip(*map(np.nan_to_num, each.data()), strict=True):
            totals[place] += value
    return totals


def _colours(placed: Placed, layout: dict[str, Any]) -> Any:
    marker = placed.trace.get("marker", {})
    if not isinstance(given := marker.get("color"), list):
        return colour_of(given, placed.colour)
    if any(isinstance(each, str) for each in given):
        return [colour_of(each, placed.colour) for each in given]
    # A set of no points serves as the scale.
    scale = placed.axes.scatter([], [], c=[], **_shades(marker, layout))
    scale.norm.autoscale_None(np.ma.masked_invalid(amounts(given)))
    title = layout.get("coloraxis", {}).get("colorbar", {}).get("title")
    placed.axes.figure.colorbar(scale, ax=placed.axes, label=plain(title))
    scale.remove()
    return scale.to_rgba(amounts(given))


def _shades(holder: dict[str, Any], layout: dict[str, Any]) -> dict[str, Any]:
    options = layout.get(holder["coloraxis"], {}) if "coloraxis" in holder else holder
    stops = [(at, colour_of(colour, "grey")) for at, colour in options.get("colorscale", ())]
    return {
        "cmap": LinearSegmentedColormap.from_list("", stops) if stops else "viridis",
        "vmin": options.get("cmin", options.get("zmin")),
        "vmax": options.get("cmax", options.get("zmax")),
    }


def _sizes(marker: dict[str, Any]) -> Any:
    """In square points."""
    sizes = np.nan_to_num(amounts(marker.get("size", 7)))
    if not sizes.ndim:
        return sizes**2 * 0.6
    sizes = sizes / marker.get("sizeref", 1)
    return (2 * sizes if marker.get("sizemode") == "area" else sizes**2) * 0.6


def _errors(trace: Trace) -> dict[str, Any]:
    def given() -> Iterator[tuple[str, Any]]:
        for letter in "xy":
            error = trace.get(f"error_{letter}", {})
            if "array" in error and error.get("visible", True):
                yield (
                    f"{letter}err",
                    amounts([error.get("arrayminus", error["array"]), error["array"]]),
                )

    return dict(given())


def _quartiles(values: Any) -> dict[str, Any]:
    # Plotly's "linear" method is this one.
    low, median, high = np.percentile(values, [25, 50, 75], method="hazen")
    is_near = (values >= low - 1.5 * (high - low)) & (values <= high + 1.5 * (high - low))
    ends = {"whislo": values[is_near].min(), "whishi": values[is_near].max()}
    return {"q1": low, "med": median, "q3": high, "fliers": values[~is_near]} | ends


def _text(value: Any) -> str:
    if isinstance(value, str) or value is None:
        return plain(value)
    return "" if value != value else figure(value) if abs(value) >= 1 else f"{value:.3g}"
