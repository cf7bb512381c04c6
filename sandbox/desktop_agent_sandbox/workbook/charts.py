"""A workbook's charts: what each is, and the cells that it draws."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple
from zipfile import ZipFile

from lxml import etree
from openpyxl.utils import range_boundaries

from desktop_agent_sandbox.workbook.anchors import anchored, parse
from desktop_agent_sandbox.workbook.cells import SheetReader
from desktop_agent_sandbox.workbook.miniature import Formatted, as_number, shown_texts
from desktop_agent_sandbox.workbook.package import name_of
from desktop_agent_sandbox.workbook.parts import sheet_members

MAX_POINTS = 20_000
_AREA = re.compile(r"('(?:[^'\[]|'')+'|[^'!,()\[]+)!(\$?[A-Z]+\$?\d+(?::\$?[A-Z]+\$?\d+)?)")
_CACHES = ("{*}numCache", "{*}strCache", "{*}multiLvlStrCache")
# A comma after the digits divides by 1,000. The axes are drawn undivided, so "k" must go too.
_SCALING = re.compile(r"(?<=[0#?]),+(?![0#?,])[^;)]*")


class Chart(NamedTuple):
    sheet: str
    # Its title or, with none, its name.
    name: str
    title: str
    kinds: tuple[str, ...]
    references: tuple[str, ...]
    # All else about it but its stored values.
    formatting: tuple[object, ...]


def read_charts(archive: ZipFile) -> list[Chart]:
    return [
        _chart(sheet, each.name, parse(archive.read(each.part)))
        for sheet, member in sheet_members(archive).items()
        for each in anchored(archive, member)
        if each.kind == "chart"
    ]


def title_of(root: Any) -> str:
    title = root.find("{*}chart/{*}title")
    return "" if title is None else "".join(t.text or "" for t in title.iter("{*}t", "{*}v"))


def _chart(sheet: str, name: str, root: Any) -> Chart:
    title = title_of(root)
    references = tuple(references_in(root))
    plots = [each for each in root.iterfind(".//{*}plotArea/*") if name_of(each).endswith("Chart")]
    kinds = [name_of(each) for each in plots]
    kinds += [each.get("val", "") for each in root.iter("{*}barDir", "{*}grouping")]
    for each in root.findall("{*}chart/{*}title"):
        each.getparent().remove(each)
    etree.strip_elements(root, *_CACHES, "{*}f", "{*}axId", "{*}crossAx", "{*}extLst")
    rest = tuple((name_of(e), sorted(e.items()), (e.text or "").strip()) for e in root.iter())
    return Chart(sheet, title or name, title, tuple(kinds), references, rest[1:])


def values_at(
    references: Iterable[str], sheets: Collection[SheetReader]
) -> dict[str, list[Formatted]]:
    """The cells of each reference that names plain ranges of these sheets."""
    by_name = {sheet.name.casefold(): sheet for sheet in sheets}
    places: dict[str, list[tuple[SheetReader, int, int]]] = {}
    for reference in set(references):
        if _AREA.sub("", reference).strip("(),"):
            continue
        found: list[tuple[SheetReader, int, int]] = []
        for name, area in _AREA.findall(reference):
            sheet = by_name.get(name.strip("'").replace("''", "'").casefold())
            left, top, right, bottom = range_boundaries(area)
            if sheet is None or (bottom - top + 1) * (right - left + 1) > MAX_POINTS:
                break
            found += [(sheet, y, x) for y in range(top, bottom + 1) for x in range(left, right + 1)]
        else:
            places[reference] = found
    wanted: dict[SheetReader, set[tuple[int, int]]] = defaultdict(set)
    for found in places.values():
        for sheet, y, x in found:
            wanted[sheet].add((y, x))
    values = {
        (sheet, y, cell.column): (cell.value, sheet.number_format(cell.style))
        for sheet, cells in wanted.items()
        for y, row in sheet.rows(range(min(cells)[0], max(cells)[0] + 1))
        for cell in row
        if (y, cell.column) in cells
    }
    return {
        reference: [values.get(place, (None, "General")) for place in found]
        for reference, found in places.items()
    }


def references_in(root: Any) -> list[str]:
    return [each.text or "" for each in root.iter("{*}f")]


def refreshed(root: Any, values: Mapping[str, list[Formatted]]) -> bytes:
    """A chart's XML with its cells' values in it. Its own copy is often old, or absent."""
    space = root.tag.removesuffix(name_of(root))
    for link in list(root.iter("{*}numRef", "{*}strRef")):
        cells = values.get(link.findtext("{*}f") or "")
        if cells is None:
            continue
        role = name_of(link.getparent())
        is_text = role in ("cat", "tx") or any(
            role == "xVal" and isinstance(value, str) for value, _ in cells
        )
        etree.strip_elements(link, *_CACHES)
        link.tag = space + ("strRef" if is_text else "numRef")
        cache = etree.SubElement(link, space + ("strCache" if is_text else "numCache"))
        if is_text:
            points: list[object] = [*shown_texts(cells)]
        else:
            points = [as_number(value) for value, _ in cells]
            etree.SubElement(cache, space + "formatCode").text = cells[0][1] if cells else "General"
        etree.SubElement(cache, space + "ptCount", val=str(len(points)))
        for at, point in enumerate(points):
            if point is not None:
                holder = etree.SubElement(cache, space + "pt", idx=str(at))
                etree.SubElement(holder, space + "v").text = str(point)
    for each in root.iter("{*}numFmt"):
        each.set("formatCode", _SCALING.sub("", each.get("formatCode", "")))
    for each in root.iter("{*}formatCode"):
        each.text = _SCALING.sub("", each.text or "")
    return bytes(etree.tostring(root))
