"""A PowerPoint file: each slide's text, tables, charts and pictures, with its notes."""

import zlib
from collections.abc import Iterator
from typing import Any

from lxml import etree

from desktop_agent_sandbox.documents.contents import Contents, Paper, Section
from desktop_agent_sandbox.documents.office import (
    UNITS_IN_A_POINT,
    Archive,
    colour,
    joined,
    name,
    number,
    plain_text,
    value,
)
from desktop_agent_sandbox.protocol.documents import (
    MOST_COLUMNS,
    Align,
    Block,
    Cell,
    Look,
    Paragraph,
    Span,
    Table,
)

_ALIGNS: dict[str, Align] = {"ctr": "center", "r": "right"}
_COUNTED = {
    "tbl": "table",
    "hlinkClick": "link",
    "videoFile": "video",
    "audioFile": "sound",
    "oleObj": "embedded object",
    "bldP": "animation",
}
_ON = ("1", "true")
# The labels of paragraphs that belong to a slide, but are not on it.
NOTES, COMMENT = "Notes:", "Comment:"


def read_slides(archive: Archive, main: str, root: Any) -> Contents:
    sections = []
    width, height = (number(root.find("{*}sldSz"), s) / UNITS_IN_A_POINT for s in ("cx", "cy"))
    paper = Paper(width or 720, height or 540)
    for at, entry in enumerate(root.iterfind("{*}sldIdLst/{*}sldId"), 1):
        part = archive.target(main, entry)
        slide = archive.xml(part)
        blocks = (*_shapes(archive, part, slide), *_asides(archive, part))
        found = slide.iter(*(f"{{*}}{tag}" for tag in _COUNTED))
        archive.features.update(["slide", *(_COUNTED[name(each)] for each in found)])
        digest = zlib.crc32(etree.tostring(slide, method="c14n2", strip_text=True))
        hidden = slide.get("show") in ("0", "false")
        title = f"Slide {at}" + " (hidden)" * hidden
        key = entry.get("id", "")
        sections.append(Section(title, blocks, key, digest, hidden, _has_unseen(slide, paper)))
    return Contents("slides", sections, +archive.features, paper)


def _has_unseen(slide: Any, paper: Paper) -> bool:
    def is_beside(place: Any, axis: str, length: float) -> bool:
        start, size = number(place.find("{*}off"), axis), number(place.find("{*}ext"), f"c{axis}")
        return start + size < 0 or start >= length * UNITS_IN_A_POINT

    return any(each.get("hidden") in _ON for each in slide.iter("{*}cNvPr")) or any(
        is_beside(place, "x", paper.width) or is_beside(place, "y", paper.height)
        for place in slide.iter("{*}xfrm")
    )


def _shapes(archive: Archive, part: str, slide: Any) -> Iterator[Block]:
    shapes = slide.iter("{*}sp", "{*}pic", "{*}graphicFrame")
    for shape in sorted(shapes, key=lambda each: not _is_title(each)):
        if (table := shape.find(".//{*}tbl")) is not None:
            yield _table(archive, part, table)
        elif name(shape) == "sp":
            yield from _paragraphs(archive, part, shape, level=int(_is_title(shape)))
        else:
            yield from archive.drawn(part, shape)


def _is_title(shape: Any) -> bool:
    return value(shape.find(".//{*}ph"), "type") in ("title", "ctrTitle")


def _asides(archive: Archive, part: str) -> Iterator[Paragraph]:
    shapes = archive.xml(archive.linked(part, "notesSlide")).iter("{*}sp")
    bodies = (shape for shape in shapes if value(shape.find(".//{*}ph"), "type") == "body")
    notes = [text for body in bodies for p in body.iter("{*}p") if (text := plain_text(p))]
    archive.features["speaker's note"] += bool(notes)
    yield from (Paragraph((Span(text),), label=NOTES) for text in notes)
    for comment in archive.xml(archive.linked(part, "comments")).iter("{*}cm"):
        archive.features["comment"] += 1
        yield Paragraph((Span(comment.findtext("{*}text") or plain_text(comment)),), label=COMMENT)


def _paragraphs(archive: Archive, part: str, shape: Any, level: int = 0) -> Iterator[Paragraph]:
    for paragraph in shape.iter("{*}p"):
        spans = [
            Span("\n" if name(run) == "br" else plain_text(run), _look(archive, part, run))
            for run in paragraph.iter("{*}r", "{*}fld", "{*}br")
        ]
        if any(span.text.strip() for span in spans):
            own = paragraph.find("{*}pPr")
            depth = min(max(int(number(own, "lvl")), 0), 8)
            align = _ALIGNS.get(value(own, "algn"), "left")
            yield Paragraph(joined(spans), level, depth=depth, align=align)


def _look(archive: Archive, part: str, run: Any) -> Look:
    if (own := run.find("{*}rPr")) is None:
        return Look()
    link = own.find("{*}hlinkClick")
    return Look(
        bold=own.get("b") in _ON,
        italic=own.get("i") in _ON,
        underline=own.get("u", "none") != "none",
        strike=own.get("strike", "noStrike") != "noStrike",
        raised=number(own, "baseline") > 0,
        highlight=own.find("{*}highlight") is not None,
        colour=_fill(own),
        size=number(own, "sz") / 100,
        font=value(own.find("{*}latin"), "typeface"),
        link="" if link is None else archive.target(part, link),
    )


def _fill(element: Any) -> str:
    return "" if element is None else colour(value(element.find("{*}solidFill/{*}srgbClr")))


def _table(archive: Archive, part: str, table: Any) -> Table:
    lines = table.findall("{*}tr")
    rows = (
        tuple(
            Cell(
                tuple(_paragraphs(archive, part, cell)),
                column,
                min(max(int(number(cell, "gridSpan")), 1), MOST_COLUMNS - column),
                min(max(int(number(cell, "rowSpan")), 1), len(lines) - top),
                _fill(cell.find("{*}tcPr")),
            )
            for column, cell in enumerate(line.findall("{*}tc")[:MOST_COLUMNS])
            if cell.get("hMerge") not in _ON and cell.get("vMerge") not in _ON
        )
        for top, line in enumerate(lines)
    )
    return Table(tuple(rows))
