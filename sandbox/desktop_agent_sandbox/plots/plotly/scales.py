"""One of a Plotly figure's axes: where its labels stand, and how it looks."""

import re
from collections import defaultdict
from typing import Any

import numpy as np
from matplotlib import dates, ticker

from desktop_agent_sandbox.plots.labels import cells_of
from desktop_agent_sandbox.plots.plotly.traces import (
    DATE,
    Trace,
    amounts,
    is_missing,
    moment,
    plain,
    sides,
)

MOST_TICKS = 30
MONTH = re.compile(r"\d{4}-\d\d")


class Scale:
    """Of numbers, dates or categories. Subplots whose axes match share one."""

    def __init__(self, letter: str, options: dict[str, Any], traces: list[Trace]) -> None:
        self._options = options
        seen = [x for trace in traces for x in trace.get(letter, ()) if not is_missing(x)]
        words = [each for each in seen if isinstance(each, str | bool)]
        # Text among the values, as opposed to the labels, is read as numbers.
        has_labels = any(sides(t)[0] == letter or t["type"] == "heatmap" for t in traces)
        has_cells = any(trace["type"] == "heatmap" for trace in traces)
        is_named = options.get("type") == "category" or has_cells
        self.is_dated = bool(words) and not is_named and all(DATE.fullmatch(str(w)) for w in words)
        self.categories: dict[Any, int] = {}
        if has_labels and (is_named or words) and not self.is_dated:
            order = _ordered(list(dict.fromkeys(seen)), options, traces)
            self.categories = {name: at for at, name in enumerate(order)}

    def places(self, labels: list[Any]) -> Any:
        if self.categories:
            return amounts([self.categories.get(each) for each in labels])
        if self.is_dated:
            return amounts([each and dates.date2num(moment(each)) for each in labels])
        return amounts(labels)

    def named(self, labels: list[Any]) -> list[Any]:
        if all(isinstance(each, str) and DATE.fullmatch(each) for each in labels):
            return list(cells_of(map(moment, labels)))
        return [plain(each) if isinstance(each, str) else each for each in labels]

    def dress(self, axis: Any, own: dict[str, Any]) -> None:
        """`own` has the options of this very axis."""
        options, letter = self._options | own, axis.axis_name
        axis.set_label_text(plain(own.get("title")))
        if self.categories:
            self._name_ticks(axis)
        elif self.is_dated:
            axis.set_major_locator(locator := dates.AutoDateLocator())
            axis.set_major_formatter(dates.ConciseDateFormatter(locator))
        elif options.get("type") == "log":
            axis.axes.set(**{f"{letter}scale": "log"})
        else:
            if letter == "x":
                # Amounts are long, and more of them would touch.
                axis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]))
            _format_numbers(axis, options)
            if len(ends := options.get("range", ())) == 2:
                axis.axes.set(**{f"{letter}lim": ends})
        if options.get("autorange") == "reversed":
            axis.set_inverted(True)

    def _name_ticks(self, axis: Any) -> None:
        step = -(-len(self.categories) // MOST_TICKS)
        names = [str(name) for name in cells_of(self.named(list(self.categories)))][::step]
        room = 70 / axis.axes.get_gridspec().ncols
        is_crowded = axis.axis_name == "x" and len(names) * max(map(len, names)) > room
        slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
        axis.set_ticks(range(0, len(self.categories), step), names, **slant)
        axis.grid(False)


def _ordered(names: list[Any], options: dict[str, Any], traces: list[Trace]) -> list[Any]:
    by, _, way = options.get("categoryorder", "").partition(" ")
    if by in ("", "array") and "categoryarray" in options:
        return list(dict.fromkeys([*options["categoryarray"], *names]))
    if by == "category" or (not by and all(MONTH.fullmatch(str(name)) for name in names)):
        return sorted(names, key=str, reverse=way == "descending")
    if by in ("total", "sum"):
        totals: dict[Any, float] = defaultdict(float)
        for trace in traces:
            label, value = sides(trace)
            for name, amount in zip(
                trace[label], np.nan_to_num(amounts(trace[value])), strict=True
            ):
                totals[name] += amount
        return sorted(names, key=totals.__getitem__, reverse=way == "descending")
    return names


def _format_numbers(axis: Any, options: dict[str, Any]) -> None:
    before, after = options.get("tickprefix", ""), options.get("ticksuffix", "")
    if "tickvals" in options and "ticktext" in options:
        axis.set_ticks(options["tickvals"], list(map(plain, options["ticktext"])))
    elif options.get("tickformat", "").endswith("%"):
        axis.set_major_formatter(ticker.PercentFormatter(1))
    elif before or after:
        axis.set_major_formatter(lambda value, _: f"{before}{value:,.10g}{after}")
