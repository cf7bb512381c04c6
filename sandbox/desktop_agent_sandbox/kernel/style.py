"""How charts look when the code does not say."""

import logging
import re
from types import ModuleType
from typing import Any

from desktop_agent_sandbox.protocol.fonts import FONTS
from desktop_agent_sandbox.protocol.plots import AXIS, COLOURS, INK, MUTED, RULE

_BETWEEN_DOLLARS = re.compile(r"(?<!\\)\$((?:\\.|[^$\\])*)\$(?!\d)")
# A command such as \alpha, a power, an index, or a letter alone or before a sign.
_TEX = re.compile(r"\\[A-Za-z]|\^|_[{\d]|^\w?_|^[A-Za-z](?:$| ?[=<>+])")
STYLE = {
    "figure.figsize": (7.2, 4.0),
    "figure.max_open_warning": 0,
    "figure.titleweight": "bold",
    "savefig.bbox": "tight",
    "savefig.dpi": 200,
    "savefig.pad_inches": 0.15,
    "font.size": 10,
    "text.color": INK,
    "axes.axisbelow": True,
    "axes.edgecolor": AXIS,
    "axes.formatter.limits": (-6, 12),
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.labelcolor": MUTED,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlepad": 12,
    "axes.titlesize": 11.5,
    "axes.titleweight": "bold",
    "grid.color": RULE,
    "grid.linewidth": 0.7,
    "legend.edgecolor": RULE,
    "lines.linewidth": 2,
    "xtick.color": MUTED,
    "xtick.major.size": 0,
    "xtick.major.pad": 6,
    "ytick.color": MUTED,
    "ytick.major.size": 0,
    "ytick.major.pad": 6,
}
VEGA_STYLE = {
    "padding": 12,
    "view": {"continuousWidth": 560, "continuousHeight": 300, "discreteWidth": 560, "stroke": None},
    "mark": {"color": COLOURS[0]},
    "range": {"category": COLOURS},
    "title": {"anchor": "start", "color": INK, "fontSize": 16, "offset": 14},
    "axis": {
        **dict.fromkeys(("labelColor", "titleColor"), MUTED),
        **dict.fromkeys(("labelFontSize", "titleFontSize"), 12),
        "domainColor": AXIS,
        "gridColor": RULE,
        "labelPadding": 6,
        "ticks": False,
    },
}


def apply_style(matplotlib: ModuleType) -> None:
    matplotlib.rcParams.update(STYLE)
    matplotlib.cbook.is_math_text = is_formula
    matplotlib.rcParams["axes.prop_cycle"] = matplotlib.cycler(color=COLOURS)
    # It would complain, for every label, of each font that the code names and the sandbox lacks.
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)


def is_formula(text: object) -> bool:
    """Whether all of its dollar signs enclose TeX. Amounts, as in "$0-$50", are no formula."""
    pairs = _BETWEEN_DOLLARS.findall(text := str(text))
    if not pairs or 2 * len(pairs) != text.count("$") - text.count(r"\$"):
        return False
    # The second is how a marker is given the shape of a word.
    return all(map(_TEX.search, pairs)) or bool(re.fullmatch(r"\$\w+\$", text))


def group_thousands(ticker: ModuleType) -> None:
    """Label an axis 250,000 and not 250000, where its numbers are too large to be years."""
    label = ticker.ScalarFormatter.__call__

    def grouped_label(formatter: Any, number: float, position: int | None = None) -> str:
        text: str = label(formatter, number, position)
        digits = text.lstrip("−-")
        axis = formatter.axis
        if digits.isdecimal() and axis and max(map(abs, axis.get_view_interval())) >= 10_000:
            return text.replace(digits, f"{int(digits):,}")
        return text

    ticker.ScalarFormatter.__call__ = grouped_label


def level_bar_labels(plots: ModuleType) -> None:
    """pandas turns every bar's label sideways. Level those that fit, unless code says otherwise."""
    decorate = plots.BarPlot._decorate_ticks

    def decorate_and_level(plot: Any, axes: Any, *args: Any) -> None:
        decorate(plot, axes, *args)
        if plot._rot_set or not (labels := axes.get_xticklabels()):
            return
        room = 0.9 * axes.bbox.width / len(labels)
        # While a label is sideways, its height is its length.
        if all(label.get_window_extent().height < room for label in labels):
            axes.tick_params(axis="x", labelrotation=0)

    plots.BarPlot._decorate_ticks = decorate_and_level


def add_fallback_fonts(font_manager: ModuleType) -> None:
    """End every list of fonts with those for other scripts, whatever a theme or the code sets."""
    fallbacks = [font_manager.FontPath(str(font.path), 0) for font in FONTS]
    find = font_manager.FontManager._find_fonts_by_props

    def find_with_fallback(*args: Any, **options: Any) -> list[Any]:
        return [*find(*args, **options), *fallbacks]

    font_manager.FontManager._find_fonts_by_props = find_with_fallback
