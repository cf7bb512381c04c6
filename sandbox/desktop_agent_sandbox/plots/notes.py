"""What the plotting libraries are told, and their artists forget.

A wedge knows only its angle, a stacked line only its height in the stack, and an error bar does
not know that it is no data. These hooks note such things while the chart is made.
"""

import functools
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, Literal
from weakref import WeakKeyDictionary

# A bin is part of a histogram, and a layer part of a stack of areas. An edge bar stands beside its
# place and not on it. A helper is drawn like data, but is none.
Role = Literal["", "bin", "box", "edge", "helper", "layer", "whisker"]
QUARTILES = {
    "Lower whisker": "whislo",
    "Lower quartile": "q1",
    "Upper quartile": "q3",
    "Upper whisker": "whishi",
}


@dataclass
class Note:
    """Of one artist. That of a set of bars is on the first of them."""

    role: Role = ""
    name: str = ""
    label_name: str = ""
    labels: Any = None
    values: Any = None
    # Of a histogram's bins.
    edges: Any = None
    # Of a heat map.
    columns: Any = None
    horizontal: bool = False
    stacked: bool = False
    details: dict[str, Any] = field(default_factory=dict)


_notes: WeakKeyDictionary[Any, Note] = WeakKeyDictionary()
_roles: list[Role] = []


def note_on(artist: Any) -> Note:
    return _notes.setdefault(artist, Note())


def _follow_axes(module: ModuleType) -> None:
    axes = module.Axes
    # Every artist that joins a chart passes through here.
    _after(axes, "_set_artist_props", _note_role)
    _during(axes, "stackplot", lambda _: "layer")
    for name in ("bxp", "violin"):
        _during(axes, name, lambda _: "helper")
    _after(axes, "bar", _note_bars)
    _after(axes, "bxp", _note_boxes)
    _after(axes, "hist", _note_bins)
    _after(axes, "pie", _note_wedges)


def _follow_pandas(module: ModuleType) -> None:
    for plot in (module.BarPlot, module.LinePlot):
        _after(plot, "_append_legend_handles_labels", _note_column)


def _follow_seaborn(seaborn: ModuleType) -> None:
    categories = seaborn.categorical._CategoricalPlotter
    # It places its bars by their edges, but they belong to the category in their middle.
    _during(categories, "plot_bars", lambda _: "")
    _during(categories, "plot_errorbars", lambda _: "whisker")
    for name in ("plot_violins", "plot_boxens"):
        _during(categories, name, lambda _: "helper")
    spread = seaborn.distributions._DistributionPlotter
    _during(spread, "plot_univariate_histogram", lambda _: "bin")
    _during(
        spread,
        "plot_univariate_density",
        lambda options: "" if options.get("multiple") == "layer" else "helper",
    )
    _after(seaborn.matrix._HeatMapper, "plot", _note_heat_map)


def _after(owner: type, name: str, note: Callable[..., None]) -> None:
    """`note` gets the method's result, and then its arguments."""
    method = getattr(owner, name)

    @functools.wraps(method)
    def call_and_note(*args: Any, **options: Any) -> Any:
        result = method(*args, **options)
        with suppress(Exception):
            note(result, *args, **options)
        return result

    setattr(owner, name, call_and_note)


def _during(owner: type, name: str, role: Callable[[dict[str, Any]], Role]) -> None:
    """What the method draws has the role that its options give."""
    method = getattr(owner, name)

    @functools.wraps(method)
    def call_in_role(*args: Any, **options: Any) -> Any:
        _roles.append(role(options))
        try:
            return method(*args, **options)
        finally:
            _roles.pop()

    setattr(owner, name, call_in_role)


def _note_role(_: None, axes: Any, artist: Any) -> None:
    if _roles:
        note_on(artist).role = _roles[-1]


def _note_bars(bars: Any, *args: Any, align: str = "center", **options: Any) -> None:
    if align == "edge" and not _roles:
        note_on(bars[0]).role = "edge"


def _note_boxes(drawn: Any, axes: Any, bxpstats: Any, *args: Any, **options: Any) -> None:
    for median, numbers in zip(drawn["medians"], bxpstats, strict=True):
        details = {name: [numbers[key]] for name, key in QUARTILES.items()}
        across = median.get_xdata()
        horizontal = bool(across[0] == across[-1])
        _notes[median] = Note(
            "box", values=[numbers["med"]], horizontal=horizontal, details=details
        )
    for outliers in drawn["fliers"]:
        _notes[outliers] = Note(name="Outliers", horizontal=horizontal)


def _note_bins(result: Any, *args: Any, stacked: bool = False, **options: Any) -> None:
    tops, edges, drawn = result
    if not hasattr(tops[0], "__len__"):
        tops, drawn = [tops], [drawn]
    stacked = stacked or options.get("histtype") == "barstacked"
    horizontal = options.get("orientation") == "horizontal"
    for at, (top, artists) in enumerate(zip(tops, drawn, strict=True)):
        own = top - tops[at - 1] if stacked and at else top
        _notes[artists[0]] = Note(
            "bin", values=own, edges=edges, horizontal=horizontal, stacked=stacked
        )


def _note_wedges(pie: Any, *args: Any, **options: Any) -> None:
    for wedge, value in zip(pie.wedges, pie.values, strict=True):
        note_on(wedge).values = [value]


def _note_column(_: None, plot: Any, drawn: Any, label: str) -> None:
    """pandas has just drawn one column, as bars, a line or an area."""
    if plot._kind not in ("bar", "barh", "line", "area"):
        return
    column = plot.data.iloc[:, len(plot.legend_handles) - 1]
    if isinstance(drawn, tuple):
        drawn = drawn[0]
    elif not hasattr(drawn, "get_xydata"):
        note_on(drawn).role = "helper"
        drawn = drawn.axes.lines[-1]
    note = note_on(drawn)
    note.name = "" if label == "None" else label.removesuffix(" (right)")
    note.stacked = bool(plot.stacked)
    if column.dtype.kind in "iuf":
        note.values = column.to_numpy(float, na_value=float("nan"), copy=True)
    if plot.use_index:
        note.labels = column.index
        note.label_name = ", ".join(str(name) for name in column.index.names if name is not None)


def _note_heat_map(_: None, mapper: Any, ax: Any, *args: Any, **options: Any) -> None:
    note = note_on(ax.collections[-1])
    note.labels, note.columns = mapper.data.index, mapper.data.columns


HOOKS: dict[str, Callable[[ModuleType], None]] = {
    "matplotlib.axes._axes": _follow_axes,
    "pandas.plotting._matplotlib.core": _follow_pandas,
    "seaborn": _follow_seaborn,
}
