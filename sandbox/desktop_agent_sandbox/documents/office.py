"""What Word and PowerPoint files have in common: an archive of XML, pictures and charts."""

import io
import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

from lxml import etree

from desktop_agent_sandbox.documents.contents import DocumentError
from desktop_agent_sandbox.protocol.documents import (
    Block,
    Cell,
    Look,
    Paragraph,
    Picture,
    Span,
    Table,
)
from desktop_agent_sandbox.workbook.parts import Link, links

# Parsed XML takes about ten times its size in memory.
MOST_XML_BYTES, MOST_BYTES = 60 << 20, 500 << 20
UNITS_IN_A_POINT = 12_700


class Archive:
    def __init__(self, content: bytes) -> None:
        self._zip = ZipFile(io.BytesIO(content))
        parts = self._zip.infolist()
        xml = sum(part.file_size for part in parts if part.filename.endswith((".xml", ".rels")))
        if xml > MOST_XML_BYTES or sum(part.file_size for part in parts) > MOST_BYTES:
            raise DocumentError(
                f"This document is too large: unpacked, it has over {MOST_XML_BYTES >> 20} MB of "
                f"text or {MOST_BYTES >> 20} MB in all. Split it in its own program."
            )
        self.names = {part.filename for part in parts}
        self.features: Counter[str] = Counter()
        self.features["macro project"] = sum(n.endswith("vbaProject.bin") for n in self.names)
        self._links: dict[str, dict[str, Link]] = {}
        self._pictures: dict[str, bytes] = {}

    def xml(self, part: str) -> Any:
        """An empty element, if there is no such part."""
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        root = etree.fromstring(self._zip.read(part) if part in self.names else b"<_/>", parser)
        # These repeat their neighbours, for older programs.
        etree.strip_elements(root, "{*}Fallback")
        return root

    def links(self, part: str) -> dict[str, Link]:
        if part not in self._links:
            self._links[part] = {link.id: link for link in links(self._zip, part)}
        return self._links[part]

    def linked(self, part: str, kind: str) -> str:
        return next((link.target for link in self.links(part).values() if link.kind == kind), "")

    def target(self, part: str, element: Any) -> str:
        """What an element of this part points to."""
        ids = (value for key, value in element.items() if "/relationships}" in key)
        return next((link.target for id in ids if (link := self.links(part).get(id))), "")

    def drawn(self, part: str, shape: Any) -> Iterator[Block]:
        """A picture, or the figures of a chart, or the words of a diagram."""
        size = next((e for e in shape.iter("{*}extent", "{*}ext") if e.get("cx")), None)
        width, height = (number(size, side) / UNITS_IN_A_POINT for side in ("cx", "cy"))
        boxes = list(shape.iter("{*}txbxContent"))
        for each in shape.iter("{*}blip", "{*}imagedata", "{*}chart", "{*}relIds", "{*}OLEObject"):
            # A text box's own pictures are read with its text.
            if next(each.iterancestors("{*}txbxContent"), None) in boxes:
                continue
            target = self.target(part, each)
            if name(each) == "chart":
                self.features["chart"] += 1
                yield _chart(self.xml(target))
            elif name(each) == "relIds":
                self.features["diagram"] += 1
                words = filter(None, map(plain_text, self.xml(target).iter("{*}p")))
                yield from (Paragraph((Span(text),), label="•") for text in words)
            elif name(each) == "OLEObject":
                self.features["embedded object"] += 1
            else:
                self.features["picture"] += 1
                cut = each.getparent().find("{*}srcRect")
                crop = tuple(max(number(cut, side), 0) / 100_000 for side in "ltrb")
                about = next(shape.iter("{*}docPr", "{*}cNvPr"), None)
                yield Picture(self._picture(target), width, height, value(about, "descr"), crop)

    def _picture(self, part: str) -> bytes:
        if part in self.names and part not in self._pictures:
            self._pictures[part] = self._zip.read(part)
        return self._pictures.get(part, b"")


def name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def value(element: Any, attribute: str = "val") -> str:
    """An attribute in any namespace. Empty if it, or the element, is missing."""
    found = () if element is None else element.items()
    return next((text for key, text in found if key.rpartition("}")[2] == attribute), "")


def number(element: Any, attribute: str = "val") -> float:
    try:
        found = float(value(element, attribute))
    except ValueError:
        return 0
    return found if math.isfinite(found) else 0


def colour(text: str) -> str:
    return text.upper() if re.fullmatch("[0-9A-Fa-f]{6}", text) else ""


def plain_text(element: Any) -> str:
    return "".join(each.text or "" for each in element.iter("{*}t"))


def joined(spans: list[Span]) -> tuple[Span, ...]:
    """Neighbours that look alike as one span. Word splits text wherever typing paused."""
    whole: list[Span] = []
    for span in spans:
        if whole and (whole[-1].look, whole[-1].field) == (span.look, span.field):
            whole[-1] = Span(whole[-1].text + span.text, span.look, span.field)
        elif span.text:
            whole.append(span)
    return tuple(whole)


def _chart(chart: Any) -> Table:
    def points(series: Any, *places: str) -> dict[int, str]:
        found = (pt for place in places for pt in series.iterfind(f"{{*}}{place}//{{*}}pt"))
        texts: dict[int, list[str]] = {}
        for pt in found:
            texts.setdefault(int(number(pt, "idx")), []).append(pt.findtext("{*}v", ""))
        return {index: " ".join(levels) for index, levels in texts.items()}

    def row(texts: list[str], bold: bool = False) -> tuple[Cell, ...]:
        spans = (Span(text, Look(bold=bold)) for text in texts)
        return tuple(Cell((Paragraph((span,)),), column) for column, span in enumerate(spans))

    series = list(chart.iter("{*}ser"))[:30]
    labels = points(series[0], "cat", "xVal") if series else {}
    values = [points(each, "val", "yVal") for each in series]
    rows = [row(["", *(each.findtext("{*}tx//{*}v", "") for each in series)], bold=True)]
    for index in sorted({index for each in values for index in each}):
        rows.append(row([each.get(index, "") for each in (labels, *values)]))
    title = chart.find("{*}chart/{*}title")
    words = "" if title is None else plain_text(title)
    return Table(tuple(rows), chart=f"Chart: {words}" if words else "Chart")
