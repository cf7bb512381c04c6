"""A Plotly figure's traces as plain lists, with the sums that its JavaScript would work out."""

import base64
import html
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import pairwise
from statistics import fmean
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from desktop_agent_sandbox.plots.labels import cells_of, edge_text
from desktop_agent_sandbox.plots.series import number
from desktop_agent_sandbox.protocol.plots import Series

Trace = dict[str, Any]
DATE = re.compile(r"\d{4}-\d\d-\d\d([ T][\d:.]+.*)?")
SUMS: dict[str, Callable[[list[float]], float]] = {
    "count": len,
    "sum": sum,
    "avg": fmean,
    "min": min,
    "max": max,
}
RISE, FALL, TOTAL = "#1f9d6b", "#d1495b", "#2f5fe0"
# Where the traces that are not drawn keep their labels and their values.
COLUMNS = (("labels", "values"), ("locations", "z"), ("theta", "r"), ("x", "y"), ("y", "x"))


class Unusual(Exception):
    """Only Plotly's own page can draw this figure."""


def decoded(figure: str) -> dict[str, Any]:
    def unpack(item: dict[str, Any]) -> Any:
        if not {"bdata", "dtype"} <= item.keys():
            return item
        array = np.frombuffer(base64.b64decode(item["bdata"]), item["dtype"].rstrip("c"))
        array = array.reshape([int(n) for n in str(item.get("shape", -1)).split(",")])
        # By way of text, so that 0.1 does not become 0.10000000149.
        return (array.astype(str).astype(float) if item["dtype"] == "f4" else array).tolist()

    return dict(json.loads(figure, object_hook=unpack))


def plain(text: Any) -> str:
    """Of a title, a name or a label, which may hold tags."""
    text = text.get("text", "") if isinstance(text, dict) else text
    words = re.sub(r"<br\s*/?>", " ", "" if text is None else str(text))
    return html.unescape(re.sub(r"</?(a|b|i|u|s|em|strong|su[bp]|span)\b[^>]*>", "", words))


def sides(trace: Trace) -> tuple[str, str]:
    """The keys of its labels and of its values."""
    return ("y", "x") if trace.get("orientation") == "h" else ("x", "y")


def is_missing(value: Any) -> bool:
    return value is None or value != value


def amounts(values: Any) -> Any:
    """Plotly reads numbers in text too."""
    try:
        return np.array(values, float)
    except (TypeError, ValueError):
        raise Unusual from None


def moment(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=None)


def simplified(traces: list[Trace]) -> list[Trace]:
    """With each histogram, waterfall and funnel as bars, and with one bar for each label."""
    shown = [_oriented(trace) for trace in traces if trace.get("visible", True) is True]
    histograms = [trace for trace in shown if trace["type"] == "histogram"]
    as_bars: dict[str, Callable[[Trace], Trace]] = {
        "bar": _summed,
        "funnel": _funnel,
        "histogram": lambda trace: _binned(trace, histograms),
        "waterfall": _waterfall,
    }
    return [
        as_bars[trace["type"]](trace) | {"type": "bar"} if trace["type"] in as_bars else trace
        for trace in shown
    ]


def listed(traces: list[Trace]) -> Iterator[Series]:
    """The data of traces that are not drawn."""
    for trace in traces:
        if trace.get("type") == "sankey":
            links, nodes = trace.get("link", {}), trace.get("node", {}).get("label", ())
            ends = zip(links.get("source", ()), links.get("target", ()), strict=False)
            named = [" to ".join(str(nodes[n] if nodes else n) for n in pair) for pair in ends]
            trace = {"labels": named, "values": links.get("value")}
        for label, value in COLUMNS:
            values = trace.get(value)
            if isinstance(values, list) and any(number(each) is not None for each in values):
                labels = cells_of(trace.get(label) or [""] * len(values))[: len(values)]
                others = (key for key in ("parents", "z") if key != value and key in trace)
                yield Series(
                    "point",
                    plain(trace.get("name")),
                    labels,
                    list(map(number, values[: len(labels)])),
                    [()] * len(labels),
                    details={
                        key: cells_of(trace[key])
                        for key in others
                        if len(trace[key]) == len(labels)
                    },
                )
                break


def _oriented(trace: Trace) -> Trace:
    """With its orientation and both of its coordinates spelt out."""
    kind = trace.get("type", "scatter").removesuffix("gl")
    trace = trace | {"type": kind}
    # A strip chart is a box plot whose boxes cannot be seen.
    is_strip = kind == "box" and trace.get("hoveron") == "points"
    if kind in ("pie", "heatmap"):
        return trace
    lone = "y" if kind == "histogram" else "x"
    has_only_one = lone in trace and not {"x", "y"} <= trace.keys()
    if kind == "scatter":
        words = [any(isinstance(each, str) for each in trace.get(key, ())) for key in "xy"]
        trace["orientation"] = "h" if words == [False, True] else "v"
    elif has_only_one or kind == "funnel":
        trace.setdefault("orientation", "h")
    label, value = sides(trace)
    if label not in trace and value in trace:
        count, start, step = len(trace[value]), trace.get(f"{label}0", 0), trace.get(f"d{label}", 1)
        is_box = kind == "box"
        trace[label] = [trace.get("name", "") if is_box else start + n * step for n in range(count)]
    if len(trace.get(label, ())) == 2 and isinstance(trace[label][0], list):
        trace[label] = [f"{outer}, {inner}" for outer, inner in zip(*trace[label], strict=True)]
    if label in trace and value in trace:
        count = min(len(trace[label]), len(trace[value]))
        trace |= {key: trace[key][:count] for key in (label, value)}
    return trace | {"type": "scatter", "mode": "markers", "line": {}} if is_strip else trace


def _summed(trace: Trace) -> Trace:
    """Plotly piles up the bars that share a label, so together they are as long as their sum."""
    label, value = sides(trace)
    if len(set(trace[label])) == len(trace[label]) or "base" in trace:
        return trace
    groups = _grouped(trace[label], amounts(trace[value]).tolist())
    colour = trace.get("marker", {}).get("color")
    return {key: item for key, item in trace.items() if not key.startswith("error_")} | {
        label: list(groups),
        value: [sum(each) for each in groups.values()],
        "marker": {"color": colour if isinstance(colour, str) else None},
    }


def _grouped(keys: list[Any], values: list[float]) -> dict[Any, list[float]]:
    groups = defaultdict(list)
    for key, value in zip(keys, values, strict=True):
        if not (is_missing(key) or is_missing(value)):
            groups[key].append(value)
    return groups


def _binned(trace: Trace, histograms: list[Trace]) -> Trace:
    label, value = sides(trace)
    norm, how = trace.get("histnorm", ""), trace.get("histfunc", "count")
    if "density" in norm or trace.get("cumulative", {}).get("enabled"):
        raise Unusual
    how = how if value in trace else "count"
    given = [1.0] * len(trace[label]) if how == "count" else amounts(trace[value]).tolist()
    pool = [x for each in histograms for x in each.get(label, ()) if not is_missing(x)]
    binned: Trace = {}
    if all(isinstance(each, str) and DATE.fullmatch(each) for each in pool):
        is_long = (moment(max(pool)) - moment(min(pool))).days > 62
        groups = _grouped([x and x[: 7 if is_long else 10] for x in trace[label]], given)
    elif any(isinstance(each, str | bool) for each in pool):
        groups = _grouped(trace[label], given)
    else:
        edges = _edges(pool, trace.get(f"{label}bins", {}), trace.get(f"nbins{label}"))
        bins = dict(enumerate(pairwise(edges.tolist()), 1))
        places = np.searchsorted(edges, amounts(trace[label]), "right").tolist()
        inside = sorted(item for item in _grouped(places, given).items() if item[0] in bins)
        groups = {fmean(bins[at]): values for at, values in inside}
        width = edges[1] - edges[0]
        named = [" to ".join(edge_text(end, width) for end in bins[at]) for at, _ in inside]
        binned = {"bins": named, "bin_width": width}
    sums = np.array([SUMS[how](each) for each in groups.values()], float)
    if norm:
        sums = sums / sums.sum() * (100 if norm == "percent" else 1)
    return trace | binned | {label: list(groups), value: sums.tolist()}


def _edges(pool: list[float], wanted: dict[str, Any], most: int | None) -> Any:
    low, high = min(pool), max(pool)
    count = most or min(50, max(5, round(len(pool) ** 0.5)))
    ticks = MaxNLocator(count, steps=[1, 2, 5, 10]).tick_values(low, max(high, low + 1e-9))
    size = wanted.get("size") or (float(f"{ticks[1] - ticks[0]:.1g}") if high > low else 1)
    start = wanted.get("start", low // size * size)
    count = (
        np.ceil((wanted["end"] - start) / size) if "end" in wanted else (high - start) / size + 1
    )
    if not 0 < count < 2_000:
        raise Unusual
    return np.round(start + size * np.arange(int(round(count, 9)) + 1), 12)


def _waterfall(trace: Trace) -> Trace:
    label, value = sides(trace)
    level, bars = 0.0, []
    measures = [*trace.get("measure", ()), *["relative"] * len(trace[label])]
    for step, measure in zip(np.nan_to_num(amounts(trace[value])), measures, strict=False):
        if measure == "relative":
            bars.append((level, step, RISE if step >= 0 else FALL))
            level += step
        else:
            level = step if measure == "absolute" else level
            bars.append((0.0, level, TOTAL))
    bases, lengths, colours = map(list, zip(*bars, strict=True))
    lifted = (amounts(bases) + trace.get("base", 0)).tolist()
    return trace | {value: lengths, "base": lifted, "marker": {"color": colours}}


def _funnel(trace: Trace) -> Trace:
    return _summed(trace) | {"is_funnel": True, "texttemplate": "%{value}"}
