"""What an Altair chart plots.

Vega's scene has every mark's place, but for data only a sentence with rounded numbers. So the
chart is laid out once more, with a list of the values themselves in place of each sentence.
"""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from desktop_agent_sandbox.plots.series import as_json, number
from desktop_agent_sandbox.protocol.plots import MAX_MARKS, MarkKind, Series, Shape
from desktop_agent_sandbox.protocol.tables import Cell

KINDS: dict[str, MarkKind] = {
    "rect": "bar",
    "line": "line",
    "area": "line",
    "trail": "line",
    "symbol": "point",
    "arc": "wedge",
}
CHANNELS = {
    "x": ("x", "xc", "x2"),
    "y": ("y", "yc", "y2"),
    "angle": ("startAngle",),
    "colour": ("fill", "stroke"),
}
TITLE = 'class="mark-text role-title-text"'
_TEXT = r'"(?:[^"\\]|\\.)*"'
# A sentence is `"Title: " + (expression)`, again and again.
_PART = re.compile(rf'({_TEXT}) \+ \((.*?)\)(?= \+ "; |$)')
_FIELD = re.compile(rf"datum\[({_TEXT})\]")
_PLAIN = re.compile(rf"(format|timeFormat|utcFormat)\((datum\[{_TEXT}\]), {_TEXT}\)")
# Of a stack that is stretched to 100%.
_SHARE = re.compile(r'format\(datum\[".*_end"\]-datum\[".*_start"\], ".*"\)')
_BY_CHANCE = re.compile(r'random\(|sample[A-Z]\w+\(|"sample":')


class _Part(NamedTuple):
    """One thing that is told of each mark."""

    title: str
    field: str
    expression: str
    is_number: bool = False
    is_date: bool = False


class _Within(NamedTuple):
    """What the groups around a mark say of it."""

    title: str = ""
    # The fields that part the panels, and those that part the lines.
    facets: tuple[str, ...] = ()
    lines: tuple[str, ...] = ()
    # Bars with round corners get their place from their group.
    encoding: Mapping[str, Any] = {}


class _Layer(NamedTuple):
    kind: MarkKind
    parts: list[_Part]
    # Places in `parts`.
    value: int
    label: int | None
    names: list[int]
    panel: list[int]
    title: str
    horizontal: bool
    stacked: bool
    # The name of the scale of its values.
    scale: str


def read_vega(converter: Any, spec: str, version: str, svg: str, scale: float) -> bytes:
    """A `Plot` as JSON. `scale` is the picture's pixels to each of the SVG's."""
    chart = converter.vegalite_to_vega(spec, version)
    layers = dict(_prepare(chart, _Within()))
    scene = converter.vega_to_scenegraph(chart, allowed_base_urls=[])
    left, top, width, _ = map(float, re.findall(r'viewBox="([^"]*)"', svg)[0].split())
    x, y = scene["origin"][0] - left, scene["origin"][1] - top
    found = list(_items(scene["scenegraph"], x, y))
    logarithmic = {each["name"] for each in chart.get("scales", ()) if each["type"] == "log"}
    groups = defaultdict(list)
    for name, item, corner in found:
        if layer := layers.get(name):
            told = item["description"]
            panel = ", ".join(str(told[at]) for at in layer.panel) or layer.title
            groups[name, panel, ", ".join(str(told[at]) for at in layer.names)].append(
                (item, corner)
            )
    axes = list(dict.fromkeys((layers[name].scale, panel) for name, panel, _ in groups))
    series = [
        _series(
            layers[name],
            items,
            series_name,
            scale,
            panel=panel,
            axis=axes.index((layers[name].scale, panel)),
            logarithmic=layers[name].scale in logarithmic,
        )
        for (name, panel, series_name), items in groups.items()
    ]
    # A second layout of such a chart is not the one in the picture.
    if _BY_CHANCE.search(spec):
        series = []
    title = _title_shape(scene["scenegraph"]["items"][0], y, width, scale)
    before, tag, after = svg.rpartition(TITLE)
    svg = f'{before}id="title" {tag}{after}' if title else svg
    return as_json(series, title, svg if len(found) <= MAX_MARKS else "")


def _prepare(group: dict[str, Any], within: _Within) -> Iterator[tuple[str, _Layer]]:
    """Make the group's marks tell their values, and give what each of them will tell."""
    for mark in group.get("marks", ()):
        if mark["type"] == "group":
            yield from _prepare(mark, _entered(mark, within))
        elif mark["type"] in KINDS and (layer := _layer(mark, within)):
            told = ", ".join(part.expression for part in layer.parts)
            mark["encode"]["update"]["description"] = {"signal": f"[{told}]"}
            yield mark["name"], layer


def _entered(group: dict[str, Any], within: _Within) -> _Within:
    name = group.get("name", "")
    fields = tuple(group.get("from", {}).get("facet", {}).get("groupby", ()))
    if name.endswith("cell"):
        return within._replace(facets=within.facets + fields)
    if name.endswith("pathgroup"):
        return within._replace(lines=fields)
    if re.fullmatch(r"(.*concat_\d+|child__.*)_group", name):
        numbered = re.sub(r"concat_(\d+)_", lambda at: f"Panel {int(at[1]) + 1} ", name)
        title = group.get("title", {}).get("text")
        title = title if isinstance(title, str) else numbered.removesuffix("group").strip(" _")
        return within._replace(title=title.removeprefix("child__"))
    return within._replace(
        encoding={**group.get("encode", {}).get("update", {}), **within.encoding}
    )


def _layer(mark: dict[str, Any], within: _Within) -> _Layer | None:
    encoding = {**within.encoding, **mark["encode"]["update"]}
    parts = _parts(encoding.get("description", {}).get("signal", ""))
    x, y, angle, colour = (_part_on(encoding, names, parts) for names in CHANNELS.values())
    kind, horizontal = KINDS[mark["type"]], False
    is_amount = [at is not None and parts[at].is_number for at in (x, y, colour)]
    if kind == "wedge":
        value, label = angle, colour
    elif is_amount[0] and (not is_amount[1] or _is_stacked(encoding, "x")):
        value, label, horizontal = x, y, True
    elif is_amount[1]:
        value, label = y, x
    else:
        kind, value, label, horizontal = "cell", colour if is_amount[2] else None, y, True
    if value is None:
        return None
    channel = "x" if horizontal else "y"
    stacked, other_end = _is_stacked(encoding, channel), _rule(encoding, f"{channel}2").get("field")
    if "boxplot-box" in mark.get("style", ()):
        value = next(at for at, part in enumerate(parts) if part.field.startswith("mid_box_"))
    if other_end and not stacked and kind != "cell":
        kind = "box" if kind == "bar" else kind
    offsets = (_rule(encoding, name).get("offset") for name in (*CHANNELS["x"], *CHANNELS["y"]))
    apart = {each.get("field") for each in offsets if isinstance(each, dict)} | {*within.lines}
    names = (
        [x] if kind == "cell" else [colour, *(a for a, p in enumerate(parts) if p.field in apart)]
    )
    named = [at for at in dict.fromkeys(names) if at is not None and at not in (value, label)]
    panel = list(range(len(parts), len(parts) + len(within.facets)))
    parts += [_Part(field, field, f"datum[{json.dumps(field)}]") for field in within.facets]
    scales = (_rule(encoding, name).get("scale") for name in CHANNELS[channel])
    return _Layer(
        kind,
        parts,
        value,
        label,
        [at for at in named if not parts[at].is_number],
        panel,
        within.title,
        horizontal,
        stacked,
        next(filter(None, scales), ""),
    )


def _parts(sentence: str) -> list[_Part]:
    parts = []
    for quoted, expression in _PART.findall(sentence):
        title = json.loads(quoted).removeprefix("; ").removesuffix(": ")
        field = json.loads(found[1]) if (found := _FIELD.search(expression)) else ""
        if _SHARE.fullmatch(expression):
            field = field.removesuffix("_end")
            parts.append(_Part(title, field, f"datum[{json.dumps(field)}]", is_number=True))
        elif not (plain := _PLAIN.fullmatch(expression)):
            parts.append(_Part(title, field, expression))
        elif plain[1] == "format":
            parts.append(_Part(title, field, plain[2], is_number=True))
        else:
            moment = f'{plain[1]}({plain[2]}, "%Y-%m-%d %H:%M:%S")'
            parts.append(_Part(title, field, moment, is_date=True))
    return parts


def _rule(encoding: dict[str, Any], channel: str) -> dict[str, Any]:
    """Of a list of conditions, the one that takes a field."""
    rules = encoding.get(channel, [])
    return next((r for r in (rules if isinstance(rules, list) else [rules]) if "field" in r), {})


def _is_stacked(encoding: dict[str, Any], channel: str) -> bool:
    return str(_rule(encoding, f"{channel}2").get("field")).endswith("_start")


def _part_on(encoding: dict[str, Any], channels: tuple[str, ...], parts: list[_Part]) -> int | None:
    for channel in channels:
        rules = json.dumps(encoding.get(channel, {}))
        # The middle of a bin or a month is worked out from its field.
        field = _rule(encoding, channel).get("field") or next(
            iter(re.findall(r'datum\[\\"(.*?)\\"\]', rules)), ""
        )
        field = re.sub(r"\\(.)", r"\1", field)
        for name in (field, re.sub(r"(_offsetted_rect)?_(end|start)$", "", field)):
            if found := [at for at, part in enumerate(parts) if name and part.field == name]:
                return found[0]
    return None


def _items(mark: dict[str, Any], x: float, y: float) -> Iterator[tuple[str, Any, Shape]]:
    """Each item that tells its values, after its mark's name and before its group's corner."""
    for item in mark["items"]:
        if mark["marktype"] == "group":
            for inner in item.get("items", ()):
                yield from _items(inner, x + item.get("x", 0), y + item.get("y", 0))
        elif isinstance(item.get("description"), list):
            yield mark.get("name", ""), item, (x, y)


def _series(layer: _Layer, items: list[Any], name: str, scale: float, **facts: Any) -> Series:
    parts, first = layer.parts, items[0][0]

    def cells(at: int) -> list[Cell]:
        told = [item["description"][at] for item, _ in items]
        if parts[at].is_date and all(each.endswith(" 00:00:00") for each in told):
            return [each[:10] for each in told]
        return [
            each if each is None or number(each) is not None else str(each).strip()[:200]
            for each in told
        ]

    label = _Part("", "", "") if layer.label is None else parts[layer.label]
    used = {parts[at].field for at in (layer.value, *layer.names, *layer.panel)} | {label.field}
    # Of two parts with one field, the later has the title that a tooltip gave it.
    rest = {part.field: at for at, part in enumerate(parts) if part.field not in used}
    colour = first.get("stroke") if first.get("fill") in (None, "transparent") else first["fill"]
    return Series(
        layer.kind,
        name,
        [""] * len(items) if layer.label is None else cells(layer.label),
        list(map(number, cells(layer.value))),
        [_shape(layer.kind, item, corner, scale) for item, corner in items],
        label_name=label.title,
        value_name=parts[layer.value].title,
        colour=colour if isinstance(colour, str) else "",
        dated=label.is_date,
        horizontal=layer.horizontal,
        stacked=layer.stacked and layer.kind != "wedge",
        details={parts[at].title: cells(at) for at in rest.values()},
        **facts,
    )


def _shape(kind: MarkKind, item: dict[str, Any], corner: Shape, scale: float) -> Shape:
    if number(item.get("x", 0)) is None or number(item.get("y", 0)) is None:
        return ()
    x, y = corner[0] + item.get("x", 0), corner[1] + item.get("y", 0)
    if kind in ("line", "point"):
        return (round(x * scale, 1), round(y * scale, 1))
    if kind == "wedge":
        # Vega's angles run clockwise from the top.
        angles = sorted(90 - math.degrees(item[name]) for name in ("startAngle", "endAngle"))
        radii = sorted(item.get(name, 0) * scale for name in ("innerRadius", "outerRadius"))
        return (x * scale, y * scale, *radii, *angles)
    sides = (x, y, x + (item.get("width") or 0), y + (item.get("height") or 0))
    return tuple(round(side * scale, 1) for side in sides)


def _title_shape(root: dict[str, Any], top: float, width: float, scale: float) -> Shape:
    for mark in root.get("items", ()):
        if mark.get("role") == "title":
            text = mark["items"][0]["items"][0]["items"][0]
            lines = len(text["text"]) if isinstance(text["text"], list) else 1
            top += mark["items"][0]["y"]
            return (0, top * scale, width * scale, (top + lines * (text["fontSize"] + 2)) * scale)
    return ()
