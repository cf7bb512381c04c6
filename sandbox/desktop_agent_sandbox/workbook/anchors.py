"""The charts, pictures and shapes that lie over a sheet's cells."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple
from zipfile import ZipFile

from lxml import etree

from desktop_agent_sandbox.workbook.package import name_of
from desktop_agent_sandbox.workbook.parts import links

EMU_PER_PIXEL = 9525
Kind = Literal["chart", "picture", "shape", "line", "other"]
# Left, top, width and height, as shares of the anchor.
Box = tuple[float, float, float, float]

_ANCHORS = ("{*}twoCellAnchor", "{*}oneCellAnchor", "{*}absoluteAnchor")
_KINDS: dict[str, Kind] = {
    "graphicFrame": "other",
    "pic": "picture",
    "sp": "shape",
    "cxnSp": "line",
}


class Corner(NamedTuple):
    """A cell, counted from 1, and pixels from its top left."""

    row: int
    column: int
    x: int
    y: int


class Anchored(NamedTuple):
    kind: Kind
    name: str
    # The part that holds a chart or a picture.
    part: str
    element: Any
    start: Corner
    # Either the opposite corner, or a width and height.
    end: Corner | None
    size: tuple[int, int]
    # Less than all of it for one of a group.
    box: Box


def parse(xml: bytes) -> Any:
    return etree.fromstring(xml, etree.XMLParser(resolve_entities=False, remove_comments=True))


def attributes(holder: Any, tag: str) -> dict[str, str]:
    """Of the first such element inside `holder`. Empty if there is none."""
    return next((dict(each.attrib) for each in holder.iter(f"{{*}}{tag}")), {})


def anchored(archive: ZipFile, sheet_part: str) -> Iterator[Anchored]:
    present = set(archive.namelist())
    for drawing in links(archive, sheet_part):
        if drawing.kind != "drawing" or drawing.target not in present:
            continue
        parts = {link.id: link.target for link in links(archive, drawing.target)}
        root = parse(archive.read(drawing.target))
        # What older programs show in place of a newer thing.
        etree.strip_elements(root, "{*}Fallback")
        for anchor in root.iter(*_ANCHORS):
            start = _corner(anchor.find("{*}from")) or Corner(
                1, 1, *_pixels(anchor.find("{*}pos"), "x", "y")
            )
            place = start, _corner(anchor.find("{*}to")), _pixels(anchor.find("{*}ext"), "cx", "cy")
            for element, box in _members(anchor, (0, 0, 1, 1)):
                facts = attributes(element, "cNvPr")
                if facts.get("hidden") in ("1", "true"):
                    continue
                kind, part = _KINDS[name_of(element)], ""
                for link in element.iter("{*}blip" if kind == "picture" else "{*}chart"):
                    part = next((parts[id] for id in link.values() if parts.get(id) in present), "")
                    kind = "chart" if kind == "other" and part else kind
                yield Anchored(kind, facts.get("name", ""), part, element, *place, box)


def _members(holder: Any, box: Box) -> Iterator[tuple[Any, Box]]:
    frame = holder.find("{*}grpSpPr/{*}xfrm")
    for child in holder:
        inner = box
        own = next(child.iter("{*}xfrm"), None)
        if frame is not None and own is not None:
            left, top = _pixels(frame.find("{*}chOff"), "x", "y")
            width, height = _pixels(frame.find("{*}chExt"), "cx", "cy")
            across, down = box[2] / (width or 1), box[3] / (height or 1)
            x, y = _pixels(own.find("{*}off"), "x", "y")
            wide, high = _pixels(own.find("{*}ext"), "cx", "cy")
            inner = (
                box[0] + (x - left) * across,
                box[1] + (y - top) * down,
                wide * across,
                high * down,
            )
        if name_of(child) in _KINDS:
            yield child, inner
        elif name_of(child) in ("grpSp", "AlternateContent", "Choice"):
            yield from _members(child, inner)


def _corner(marker: Any) -> Corner | None:
    if marker is None:
        return None
    row, column, x, y = (
        int(float(marker.findtext(f"{{*}}{name}") or 0))
        for name in ("row", "col", "colOff", "rowOff")
    )
    return Corner(row + 1, column + 1, x // EMU_PER_PIXEL, y // EMU_PER_PIXEL)


def _pixels(element: Any, across: str, down: str) -> tuple[int, int]:
    sizes = {} if element is None else element.attrib
    x, y = (int(float(sizes.get(name, 0))) // EMU_PER_PIXEL for name in (across, down))
    return x, y
