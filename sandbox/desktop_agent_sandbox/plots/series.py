"""Marks gathered into series, whichever library drew them."""

import json
import math
from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec.structs import replace

from desktop_agent_sandbox.protocol.frames import well_formed
from desktop_agent_sandbox.protocol.plots import MAX_MARKS, Plot, Series, Shape, picked


def number(value: Any) -> float | None:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return float(value) if is_number and math.isfinite(value) else None


def as_json(series: Iterable[Series], title: Shape = (), svg: str = "", left_out: int = 0) -> bytes:
    """A `Plot` of these series, cut to `MAX_MARKS`."""
    kept, room = [], MAX_MARKS
    for each in _without_repeats(_joined(series)):
        left_out += max(0, len(each.labels) - room)
        if room:
            kept.append(each if len(each.labels) <= room else picked(each, range(room)))
            room -= len(kept[-1].labels)
    plot = Plot(tuple(kept), left_out, title, svg)
    try:
        return msgspec.json.encode(plot)
    except UnicodeEncodeError:
        return well_formed(json.dumps(msgspec.to_builtins(plot), ensure_ascii=False)).encode()


def _joined(series: Iterable[Series]) -> list[Series]:
    """Wedges, boxes and bars that were drawn one by one make one series."""
    joined: list[Series] = []
    latest: dict[tuple[object, ...], Series] = {}
    for each in series:
        if each.kind in ("bar", "box") and list(map(str, each.labels)) == [each.name]:
            each = replace(each, name="", stacked=False)
        key = (each.kind, each.name, each.axis, each.panel, each.value_name, *each.details)
        earlier = latest.get(key)
        if earlier and (
            each.kind in ("point", "wedge", "box")
            or (each.kind == "bar" and set(earlier.labels).isdisjoint(each.labels))
        ):
            earlier.labels.extend(each.labels)
            earlier.values.extend(each.values)
            earlier.shapes.extend(each.shapes)
            for name, cells in each.details.items():
                earlier.details[name].extend(cells)
        elif each.labels:
            latest[key] = each
            joined.append(each)
    return joined


def _without_repeats(series: list[Series]) -> list[Series]:
    """A line is often drawn again as dots or as an area."""
    kept: list[Series] = []
    for each in series:
        for at, earlier in enumerate(kept):
            same = (earlier.axis, earlier.shapes) == (each.axis, each.shapes)
            named_alike = len({earlier.name, each.name} - {""}) < 2
            if same and named_alike and earlier.values == each.values and each.kind != "cell":
                kept[at] = replace(earlier, name=earlier.name or each.name)
                break
        else:
            kept.append(each)
    return kept
