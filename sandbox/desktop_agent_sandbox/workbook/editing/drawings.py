"""Saving the charts and pictures that code added, changed or removed, beside a sheet's shapes."""

import io
from copy import deepcopy
from typing import Any

from lxml import etree
from openpyxl.chart._chart import ChartBase
from openpyxl.drawing.spreadsheet_drawing import SpreadsheetDrawing
from openpyxl.xml.constants import CHART_NS, SHEET_DRAWING_NS

from desktop_agent_sandbox.workbook.editing.edits import EditError, drawn_on
from desktop_agent_sandbox.workbook.editing.merging import differs, merge
from desktop_agent_sandbox.workbook.editing.references import area_of
from desktop_agent_sandbox.workbook.package import (
    LINK_ID,
    RELATIONS,
    Package,
    child,
    name_of,
    rendered,
)

_PICTURE_ID = f"{{{RELATIONS}}}embed"


def save_drawings(package: Package, part: str, sheet: Any, stored: Any, loaded: list[Any]) -> None:
    """`stored` is the sheet as its part has it, and `loaded` the code's objects for the same."""
    present = {id(each): each for each in drawn_on(sheet)}
    for now, before in zip(loaded, drawn_on(stored), strict=True):
        drawing = package.linked(part, "drawing")[0]
        is_kept = present.pop(id(now), None) is not None
        if is_kept and (isinstance(now, ChartBase) or _bytes(now) == _bytes(before)):
            _update(package, drawing, now, before)
            continue
        anchor, link = _anchor(package, drawing, before)
        anchor.getparent().remove(anchor)
        if not package.xml(drawing).xpath("//@*[. = $link]", link=link):
            package.unlink(drawing, link)
        if is_kept:
            present[id(now)] = now
    for each in present.values():
        _add(package, _drawing(package, part), each)


def _anchor(package: Package, drawing: str, drawn: Any) -> tuple[Any, str]:
    """The element that places a loaded chart or picture, and the id of its link."""
    links = {link.id for link in package.links(drawing) if link.target == drawn._paper_part}
    found = [
        (anchor, link)
        for anchor in package.xml(drawing)
        for each in anchor.iter("{*}chart", "{*}blip")
        if (link := each.get(LINK_ID) or each.get(_PICTURE_ID)) in links
    ]
    if len(found) > 1 and (corner := getattr(drawn.anchor, "_from", None)):
        # One picture may be shown in several places.
        wanted = [str(n) for n in (corner.col, corner.colOff, corner.row, corner.rowOff)]
        found = [each for each in found if [mark.text for mark in each[0][0]] == wanted]
    if not found or found[0][0].find("{*}grpSp") is not None:
        raise EditError(
            "A chart or picture that is grouped with other shapes cannot be moved or removed. "
            "Leave it where it is. Nothing was saved."
        )
    return found[0]


def _update(package: Package, drawing: str, now: Any, before: Any) -> None:
    old = _placing(before.anchor)
    if isinstance(now.anchor, str):
        # It goes to that cell, and keeps its size.
        new, corner = deepcopy(old), area_of(now.anchor).first
        for tag, number in zip(("row", "col"), corner, strict=True):
            for mark in new.iterfind(f"*/{{*}}{tag}"):
                mark.text = str(int(mark.text) - int(old.findtext(f"*/{{*}}{tag}")) + number - 1)
    else:
        new = _placing(now.anchor)
    if differs(old, new):
        anchor, _ = _anchor(package, drawing, before)
        anchor.tag = new.tag
        merge(old, new, anchor)
    if isinstance(now, ChartBase) and differs(old := _chart(before), new := _chart(now)):
        chart = package.xml(before._paper_part)
        sources = {each: each.text for each in chart.iter("{*}f")}
        merge(old, new, chart)
        for source in (each for each in list(chart.iter("{*}f")) if sources.get(each) != each.text):
            # The values that are kept beside a range are those of the old one.
            for values in list(source.itersiblings()):
                source.getparent().remove(values)


def _placing(anchor: Any) -> Any:
    tree = rendered(anchor.to_tree(), SHEET_DRAWING_NS)
    tree[:] = [each for each in tree if name_of(each) in ("from", "to", "pos", "ext")]
    return tree


def _chart(chart: Any) -> Any:
    # The first writing of a chart changes it.
    chart._write()
    return rendered(chart._write(), CHART_NS)


def _bytes(picture: Any) -> bytes:
    # openpyxl closes the picture's file, which a second save needs.
    source = picture.ref
    if isinstance(source, io.BytesIO):
        picture.ref = io.BytesIO(source.getvalue())
    content: bytes = picture._data()
    picture.ref = source if isinstance(source, io.BytesIO) else io.BytesIO(content)
    return content


def _drawing(package: Package, part: str) -> str:
    if not package.linked(part, "drawing"):
        empty = f'<xdr:wsDr xmlns:xdr="{SHEET_DRAWING_NS}"/>'.encode()
        package.link(part, "drawing", package.create("xl/drawings/drawing{}.xml", empty, "drawing"))
    link = next(link for link in package.links(part) if link.kind == "drawing")
    child(package.xml(part), "drawing").set(LINK_ID, link.id)
    return link.target


def _add(package: Package, drawing: str, drawn: Any) -> None:
    alone = SpreadsheetDrawing()
    if isinstance(drawn, ChartBase):
        alone.charts = [drawn]
        content = etree.tostring(_chart(drawn))
        part = package.create("xl/charts/chart{}.xml", content, "drawingml.chart")
    else:
        alone.images = [drawn]
        kind = drawn.format if drawn.format in ("gif", "jpeg") else "png"
        part = package.create(f"xl/media/image{{}}.{kind}", _bytes(drawn), f"image/{kind}")
    link = package.link(drawing, "chart" if alone.charts else "image", part)
    anchor = rendered(alone._write(), SHEET_DRAWING_NS)[0]
    for each in anchor.iter("{*}chart", "{*}blip"):
        each.set(LINK_ID if alone.charts else _PICTURE_ID, link)
    shapes = package.xml(drawing)
    number = max((int(each.get("id", 0)) for each in shapes.iter("{*}cNvPr")), default=0) + 1
    name = f"{'Chart' if alone.charts else 'Picture'} {number}"
    anchor.find(".//{*}cNvPr").attrib.update({"id": str(number), "name": name})
    shapes.append(anchor)
