"""Laying out a Plotly figure: its subplots, axes, titles and legend."""

from collections import defaultdict
from collections.abc import Callable
from statistics import fmean
from typing import Any

from matplotlib.collections import PathCollection
from matplotlib.figure import Figure

from desktop_agent_sandbox.plots.plotly import marks
from desktop_agent_sandbox.plots.plotly.marks import Placed, colour_of
from desktop_agent_sandbox.plots.plotly.scales import Scale
from desktop_agent_sandbox.plots.plotly.traces import Trace, Unusual, plain, simplified
from desktop_agent_sandbox.protocol.plots import COLOURS, MUTED

Layout = dict[str, Any]
# From left to right, and from bottom to top, as shares of the figure.
Domain = tuple[tuple[float, ...], tuple[float, ...]]
PAINTERS: dict[str, Callable[[list[Placed], Layout], None]] = {
    "heatmap": marks.draw_cells,
    "bar": marks.draw_bars,
    "box": marks.draw_boxes,
    "scatter": marks.draw_lines,
}
MOST_PANELS, MOST_TRACES = 24, 200


def drawn(described: dict[str, Any]) -> Figure:
    """Raises `Unusual` for what it cannot draw."""
    layout, traces = described.get("layout", {}), described["data"]
    usual = {*PAINTERS, "pie", "scattergl", "histogram", "waterfall", "funnel"}
    if not {trace.get("type", "scatter") for trace in traces} <= usual:
        raise Unusual
    panels: dict[Domain, list[Trace]] = defaultdict(list)
    for trace in (traces := simplified(traces)):
        panels[_domain(trace, layout)].append(trace)
    columns = sorted({across[0] for across, _ in panels})
    rows = sorted({down[1] for _, down in panels}, reverse=True)
    cells = {(rows.index(down[1]), columns.index(across[0])) for across, down in panels}
    if not 0 < len(cells) == len(panels) <= MOST_PANELS or len(traces) > MOST_TRACES:
        raise Unusual
    size = (min(12, 5.7 + 1.5 * len(columns)), 2 + 2 * len(rows))
    figure = Figure(figsize=size, layout="constrained")
    grid, subplots = figure.add_gridspec(len(rows), len(columns)), _Subplots(layout, traces)
    for (across, down), own in sorted(
        panels.items(), key=lambda item: (-item[0][1][1], item[0][0])
    ):
        axes = figure.add_subplot(grid[rows.index(down[1]), columns.index(across[0])])
        subplots.draw(axes, own)
        if len(panels) > 1:
            axes.set_title(_panel_title((across, down), layout), fontsize=10, pad=6)
    subplots.finish()
    if title := plain(layout.get("title")):
        figure.suptitle(title, x=0.01, ha="left")
    _add_legend(figure, layout, traces)
    return figure


class _Subplots:
    """Plotly's axes by their names, such as "x" and "y2"."""

    def __init__(self, layout: Layout, traces: list[Trace]) -> None:
        self._layout = layout
        self._colours = [colour_of(each, MUTED) for each in layout.get("colorway", COLOURS)]
        self._order = {id(trace): at for at, trace in enumerate(traces)}
        self._axes: dict[tuple[str, str], Any] = {}
        sharing = defaultdict(list)
        for trace in traces:
            for name in _axis_names(trace) if trace["type"] != "pie" else ():
                sharing[self._leader(name)].append(trace)
        self._scales = {n: Scale(n[0], _options(layout, n), own) for n, own in sharing.items()}

    def draw(self, axes: Any, traces: list[Trace]) -> None:
        if any(trace["type"] == "pie" for trace in traces):
            if len(traces) > 1:
                raise Unusual
            colours = [colour_of(each, MUTED) for each in self._layout.get("piecolorway", COLOURS)]
            marks.draw_pie(traces[0], axes, colours)
            return
        pairs = sorted({_axis_names(trace) for trace in traces})
        if len(pairs) > 2 or pairs[0][0] != pairs[-1][0]:
            raise Unusual
        self._axes[pairs[0]] = axes
        if len(pairs) == 2:
            twin = self._axes[pairs[1]] = axes.twinx()
            twin.grid(False)
            twin.spines.right.set_visible(True)
        for kind, paint in PAINTERS.items():
            if placed := [self._placed(trace) for trace in traces if trace["type"] == kind]:
                paint(placed, self._layout)

    def finish(self) -> None:
        for shape in self._layout.get("shapes", ()):
            self._add_shape(shape)
        for note in self._layout.get("annotations", ()):
            self._add_note(note)
        matching = defaultdict(list)
        for names, axes in self._axes.items():
            for name, axis in zip(names, (axes.xaxis, axes.yaxis), strict=True):
                self._scales[self._leader(name)].dress(axis, _options(self._layout, name))
                matching[self._leader(name)].append(axis)
        for name, group in matching.items():
            limits = [getattr(axis.axes, f"get_{name[0]}lim")() for axis in group]
            ends = [min(map(min, limits)), max(map(max, limits))]
            for axis in group:
                axis.axes.set(**{f"{name[0]}lim": ends[:: -1 if axis.get_inverted() else 1]})

    def _leader(self, name: str) -> str:
        return str(_options(self._layout, name).get("matches", name))

    def _placed(self, trace: Trace) -> Placed:
        names = _axis_names(trace)
        scales = {name[0]: self._scales[self._leader(name)] for name in names}
        colour = self._colours[self._order[id(trace)] % len(self._colours)]
        return Placed(trace, self._axes[names], scales, colour)

    def _located(self, item: dict[str, Any], keys: dict[str, list[str]]) -> tuple[Any, ...] | None:
        """A shape's or a note's axes, its x and y, and the transform that those are in."""
        refs = [item.get(f"{letter}ref", letter) for letter in "xy"]
        for names, axes in self._axes.items():
            own = [
                ref.removesuffix(" domain") == name for ref, name in zip(refs, names, strict=True)
            ]
            if all(own) or (any(own) and "paper" in refs):
                in_data = [ref == name for ref, name in zip(refs, names, strict=True)]
                x, y = (
                    self._scales[self._leader(name)].places(given) if is_data else given
                    for name, is_data in zip(names, in_data, strict=True)
                    for given in [[item[key] for key in keys[name[0]]]]
                )
                transforms = [axes.transAxes, axes.get_xaxis_transform()]
                transforms += [axes.get_yaxis_transform(), axes.transData]
                return axes, x, y, transforms[in_data[0] + 2 * in_data[1]]
        return None

    def _add_shape(self, shape: dict[str, Any]) -> None:
        corners = {letter: [f"{letter}0", f"{letter}1"] for letter in "xy"}
        if shape.get("type") in ("line", "rect") and (found := self._located(shape, corners)):
            axes, x, y, transform = found
            if shape["type"] == "line":
                colour = colour_of(shape.get("line", {}).get("color"), MUTED)
                axes.plot(x, y, "--", color=colour, linewidth=1.2, transform=transform)
            else:
                colour = colour_of(shape.get("fillcolor"), MUTED)
                axes.fill(
                    [*x, *x[::-1]], [y[0], *y, y[1]], c=colour, alpha=0.15, transform=transform
                )

    def _add_note(self, note: dict[str, Any]) -> None:
        if {"x", "y"} <= note.keys() and (found := self._located(note, {"x": ["x"], "y": ["y"]})):
            axes, [x], [y], transform = found
            side = note.get("xanchor", "center").replace("auto", "center")
            text = plain(note.get("text"))
            axes.annotate(text, (x, y), (0, 4), transform, "offset points", ha=side, fontsize=9)


def _axis_names(trace: Trace) -> tuple[str, str]:
    return trace.get("xaxis", "x"), trace.get("yaxis", "y")


def _options(layout: Layout, name: str) -> dict[str, Any]:
    return dict(layout.get(f"{name[0]}axis{name[1:]}", {}))


def _domain(trace: Trace, layout: Layout) -> Domain:
    def along(name: str) -> tuple[float, ...]:
        if trace["type"] == "pie":
            return tuple(trace.get("domain", {}).get(name[0], (0, 1)))
        beneath = _options(layout, name).get("overlaying", name)
        return tuple(_options(layout, beneath).get("domain", (0, 1)))

    across, down = map(along, _axis_names(trace))
    return across, down


def _panel_title(domain: Domain, layout: Layout) -> str:
    """Plotly writes it as a note above the subplot or its column, or beside its row."""
    across, down = domain
    notes = [n for n in layout.get("annotations", ()) if n.get("xref") == n.get("yref") == "paper"]
    above = [
        n for n in notes if abs(n.get("x", 9) - fmean(across)) < 1e-6 and n["y"] >= down[1] - 1e-6
    ]
    beside = [
        n for n in notes if abs(n.get("y", 9) - fmean(down)) < 1e-6 and n["x"] >= across[1] - 1e-6
    ]
    nearest = sorted(above, key=lambda note: note["y"])[:1]
    return ", ".join(plain(note.get("text")) for note in nearest + beside)


def _add_legend(figure: Figure, layout: Layout, traces: list[Trace]) -> None:
    wanted = [plain(trace.get("name")) for trace in traces if trace.get("showlegend", True)]
    handles = {
        name: handle
        for axes in figure.axes
        for handle, name in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    names = [name for name in dict.fromkeys(wanted) if name in handles][:20]
    if len(names) > 1 and layout.get("showlegend", True):
        title = plain(layout.get("legend", {}).get("title"))
        entries = [handles[name] for name in names]
        legend = figure.legend(entries, names, loc="outside right center", title=title)
        for handle in legend.legend_handles:
            if isinstance(handle, PathCollection):
                handle.set_sizes([30])
