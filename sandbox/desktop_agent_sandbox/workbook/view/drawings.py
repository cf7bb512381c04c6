"""A sheet's charts, pictures, text boxes and sparklines, as the window draws them."""

import io
import warnings
from collections.abc import Collection
from zipfile import ZipFile

from msgspec.structs import replace

from desktop_agent_sandbox.protocol.sheets import (
    MAX_COLUMNS,
    MAX_DRAWINGS,
    MAX_TEXT,
    Drawing,
    Spark,
)
from desktop_agent_sandbox.workbook.anchors import Anchored, anchored, attributes, parse
from desktop_agent_sandbox.workbook.cells import SheetReader
from desktop_agent_sandbox.workbook.charts import references_in, refreshed, title_of, values_at
from desktop_agent_sandbox.workbook.miniature import as_number, chart_png
from desktop_agent_sandbox.workbook.package import name_of
from desktop_agent_sandbox.workbook.view.layout import Layout, areas, pixels
from desktop_agent_sandbox.workbook.view.looks import WHITE, Palette
from desktop_agent_sandbox.workbook.view.page import Page

# A chart that has a sheet to itself may state no size.
_WHOLE_SHEET = (900, 560)
_PICTURE_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP")
_MAX_PICTURE_PIXELS, _MAX_SIDE = 40_000_000, 1600


def read_drawings(
    archive: ZipFile,
    member: str,
    sheets: Collection[SheetReader],
    page: Page,
    layout: Layout,
    palette: Palette,
) -> list[Drawing]:
    """Those that start in the rows of the page, or below the sheet's last."""
    rows = set(page.rows)
    at_end = max(rows, default=0) >= layout.rows
    found = [
        each
        for each in anchored(archive, member)
        if each.start.row in rows or (at_end and layout.rows < each.start.row <= 2**20)
    ]
    if any(each.kind == "line" for each in found):
        page.omitted.append("lines and arrows")
    found = [each for each in found if each.kind != "line" and each.start.column <= MAX_COLUMNS]
    if len(found) > MAX_DRAWINGS:
        page.omitted.append(f"{len(found) - MAX_DRAWINGS:,} more charts, pictures or shapes")
        found = sorted(found, key=lambda each: each.kind != "chart")[:MAX_DRAWINGS]
    charts = {each.part: parse(archive.read(each.part)) for each in found if each.kind == "chart"}
    values = values_at((r for chart in charts.values() for r in references_in(chart)), sheets)

    drawings = []
    for each in found:
        drawing = _placed(each, layout)
        if not (drawing.width and drawing.height):
            continue
        if each.kind == "chart":
            chart, size = charts[each.part], (drawing.width, drawing.height)
            png = chart_png(refreshed(chart, values), palette.theme_xml, *size)
            drawing = replace(drawing, name=title_of(chart)[:200] or drawing.name, png=png)
        elif each.kind == "picture" and each.part:
            drawing = replace(drawing, png=_picture(archive, each, drawing))
        if each.kind == "shape":
            drawing = _shape(each, drawing, palette)
        elif not drawing.png:
            text = f"“{drawing.name}” cannot be drawn here. It is still in the file."
            drawing = replace(drawing, text=text, fill=WHITE)
        drawings.append(drawing)
    return drawings


def _placed(each: Anchored, layout: Layout) -> Drawing:
    start, end = each.start, each.end
    width, height = each.size if any(each.size) or end else _WHOLE_SHEET
    if end:
        width = layout.width(range(start.column, end.column)) + end.x - start.x
        height = layout.height(range(start.row, end.row)) + end.y - start.y
    left, top, wide, high = each.box
    sizes = start.x + left * width, start.y + top * height, wide * width, high * height
    x, y, width, height = map(pixels, sizes)
    return Drawing(each.name[:200], max(start.row, 1), max(start.column, 1), x, y, width, height)


def _picture(archive: ZipFile, each: Anchored, drawing: Drawing) -> bytes:
    """Made anew as a small PNG, so that the window never parses the original."""
    from PIL import Image

    crop = attributes(each.element, "srcRect")
    try:
        left, top, right, bottom = (max(0, int(crop.get(side, 0)) / 1e5) for side in "ltrb")
        content = io.BytesIO(archive.read(each.part))
        with warnings.catch_warnings(action="ignore"):
            picture = Image.open(content, formats=_PICTURE_FORMATS)
        width, height = picture.size
        if width * height > _MAX_PICTURE_PIXELS:
            return b""
        kept = left * width, top * height, (1 - right) * width, (1 - bottom) * height
        small = picture.crop(kept).convert("RGBA")
        small.thumbnail((min(2 * drawing.width, _MAX_SIDE), min(2 * drawing.height, _MAX_SIDE)))
        small.info.clear()
        small.save(png := io.BytesIO(), "PNG", compress_level=1)
    except (OSError, ValueError, Image.DecompressionBombError):
        return b""
    return png.getvalue()


def _shape(each: Anchored, drawing: Drawing, palette: Palette) -> Drawing:
    shape = each.element
    lines = (
        "".join("\n" if name_of(run) == "br" else run.text or "" for run in p.iter("{*}t", "{*}br"))
        for p in shape.iter("{*}p")
    )
    fill = shape.find("{*}spPr/{*}solidFill")
    if fill is None and shape.find("{*}spPr/{*}noFill") is None:
        fill = shape.find("{*}style/{*}fillRef")
    return replace(drawing, text="\n".join(lines).strip()[:MAX_TEXT], fill=palette.of_shape(fill))


def add_sparklines(
    page: Page, layout: Layout, sheets: Collection[SheetReader], palette: Palette
) -> None:
    rows = set(page.rows)
    lines = [
        (line, area)
        for line in layout.root.iter("{*}sparkline")
        for area in areas(line.findtext("{*}sqref") or "")
        if area[0] in rows and area[1] <= MAX_COLUMNS
    ]
    values = values_at((line.findtext("{*}f") or "" for line, _ in lines), sheets)
    for line, area in lines:
        cells = values.get(line.findtext("{*}f") or "", [])[:MAX_COLUMNS]
        numbers = [as_number(value) for value, _ in cells]
        group = line.getparent().getparent()
        if group.get("type") == "stacked":
            numbers = [n and (1.0 if n > 0 else -1.0) for n in numbers]
        if not (known := [n for n in numbers if n is not None]):
            page.omitted += ["some sparklines"] * (not cells)
            continue
        low, span = min(known), max(known) - min(known)
        shares = tuple(None if n is None else (n - low) / span if span else 0.5 for n in numbers)
        zero = min(max(-low / span, 0), 1) if span else 0
        colour = palette.of_element(group.find("{*}colorSeries")) or 0
        page.columns = max(page.columns, area[1])
        for *_, cell in page.within(area):
            is_line = group.get("type", "line") == "line"
            cell.spark = Spark("line" if is_line else "columns", colour, shares, zero)
