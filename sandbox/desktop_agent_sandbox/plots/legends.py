"""The names that a chart's legend gives to its marks.

Code may hand a legend other names than the artists have, and seaborn draws its legend from
stand-ins. So an entry is matched as a reader would match it, by its look.
"""

from typing import Any, NamedTuple

from matplotlib.colors import to_hex
from matplotlib.lines import Line2D

from desktop_agent_sandbox.plots.artists import NOTHING, Marks
from desktop_agent_sandbox.plots.labels import one_line


class Entry(NamedTuple):
    name: str
    colour: str
    # The style of its line. Empty for a patch or a point.
    dashes: str


def entries_for(twins: list[Any]) -> list[Entry]:
    legends = [axes.get_legend() for axes in twins] + twins[0].get_figure(root=True).legends
    return [
        Entry(one_line(text.get_text()).removesuffix(" (right)"), _colour(handle), _dashes(handle))
        for legend in legends
        if legend is not None
        for handle, text in zip(legend.legend_handles, legend.get_texts(), strict=False)
        if handle is not None
    ]


def names_of(marks: Marks, entries: list[Entry], taken: set[str]) -> list[str]:
    """The series of each mark. `taken` has the names that artists bear themselves."""
    own = [marks.name] * len(marks.labels)
    free = [entry for entry in entries if entry.name not in taken]
    if not free or any(entry.name == marks.name for entry in entries):
        return own
    colours, dashes = list(map(_hex, marks.colours)), _dashes(marks.artist) * (marks.kind != "box")
    by_colour = {colour: _match(free, colour, dashes) for colour in set(colours)}
    if not by_colour or not all(by_colour.values()):
        return own
    names = [by_colour[colour] for colour in colours]
    return names if len(names) == len(own) else names[:1] * len(own) if len(names) == 1 else own


def colour_of(marks: Marks, at: int) -> str:
    return _hex(marks.colours[at % len(marks.colours)]) if len(marks.colours) else ""


def _match(entries: list[Entry], colour: str, dashes: str) -> str:
    alike = [e for e in entries if e.colour == colour and bool(e.dashes) == bool(dashes)]
    for narrowed in (alike, [entry for entry in alike if entry.dashes == dashes]):
        if len(names := {entry.name for entry in narrowed}) == 1:
            return names.pop()
    return ""


def _hex(colour: Any) -> str:
    return to_hex(colour if isinstance(colour, str) else tuple(colour))


def _colour(handle: Any) -> str:
    if isinstance(handle, Line2D):
        is_dot = not _dashes(handle) and str(handle.get_markerfacecolor()) not in NOTHING
        return _hex(handle.get_markerfacecolor() if is_dot else handle.get_color())
    colour: Any = handle.get_facecolor() if hasattr(handle, "get_facecolor") else ()
    if len(colour) and hasattr(colour[0], "__len__"):
        colour = colour[0]
    return _hex(colour) if len(colour) else ""


def _dashes(artist: Any) -> str:
    style = str(artist.get_linestyle()) if isinstance(artist, Line2D) else ""
    return "" if style in NOTHING else style
