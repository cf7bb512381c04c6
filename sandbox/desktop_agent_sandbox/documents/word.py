"""A Word file, read as it looks with its tracked changes accepted."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from desktop_agent_sandbox.documents.contents import BODY, Contents, Paper, Section
from desktop_agent_sandbox.documents.office import Archive, colour, joined, name, number, value
from desktop_agent_sandbox.documents.word_styles import Lists, Styles, is_on, look_of, settings
from desktop_agent_sandbox.protocol.documents import (
    MOST_COLUMNS,
    Align,
    Block,
    Cell,
    Look,
    Paragraph,
    Span,
    Table,
    paragraphs,
)

_ALIGNS: dict[str, Align] = {"center": "center", "right": "right", "end": "right"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_DELETED = ("del", "moveFrom")
_COUNTED = {
    "ins": "tracked change",
    "del": "tracked change",
    "hyperlink": "link",
    "sdt": "content control",
    "txbxContent": "text box",
    "fldSimple": "field",
    "commentReference": "comment",
    "footnoteReference": "footnote",
    "endnoteReference": "endnote",
    "oMath": "equation",
    "tbl": "table",
    "altChunk": "imported part",
}
_WHERE = {"first": " of the first page", "even": " of even pages"}


def read_word(archive: Archive, main: str, root: Any) -> Contents:
    reader = _Reader(archive, main)
    sections = [Section(BODY, reader.read(main, root), BODY)]
    seen: set[str] = set()
    for place in root.iter("{*}headerReference", "{*}footerReference"):
        if (part := archive.target(main, place)) not in seen:
            seen.add(part)
            kind = name(place).removesuffix("Reference")
            title = kind.title() + _WHERE.get(value(place, "type"), "")
            if blocks := reader.read(part, archive.xml(part)):
                archive.features[kind] += 1
                earlier = sum(each.name == title for each in sections)
                sections.append(Section(title, blocks, f"{title} {earlier}"))
    for kind in ("footnote", "endnote", "comment"):
        part = archive.linked(main, f"{kind}s")
        notes = {value(each, "id"): each for each in archive.xml(part).iterfind(f"{{*}}{kind}")}
        items: list[Block] = []
        for id, mark in list(reader.marks[kind].items()):
            if id in notes:
                label = f"{value(notes[id], 'author')}:" if kind == "comment" else mark
                for at, block in enumerate(reader.read(part, notes[id])):
                    is_first = not at and isinstance(block, Paragraph)
                    items.append(replace(block, label=label) if is_first else block)
        if items:
            sections.append(Section(f"{kind.title()}s", tuple(items), kind))
    return Contents("Word", sections, +archive.features, _paper(root.find(".//{*}sectPr")))


def _paper(section: Any) -> Paper:
    size, margins = (settings(section).get(each) for each in ("pgSz", "pgMar"))
    sides = [abs(number(margins, side)) / 20 for side in ("left", "top", "right", "bottom")]
    paper = Paper(number(size, "w") / 20, number(size, "h") / 20, *sides)
    room = paper.width - paper.left - paper.right, paper.height - paper.top - paper.bottom
    return paper if min(room) > 100 and max(room) < 5000 else Paper()


def _inside(element: Any, *wanted: str) -> Iterator[Any]:
    """Its children of these kinds, looking through wrappers such as content controls."""
    for child in element:
        if (kind := name(child)) in wanted:
            yield child
        elif kind not in _DELETED and not kind.endswith("Pr"):
            yield from _inside(child, *wanted)


class _Reader:
    def __init__(self, archive: Archive, main: str) -> None:
        self._archive, self._part = archive, main
        self._styles = Styles(archive.xml(archive.linked(main, "styles")))
        self._lists = Lists(archive.xml(archive.linked(main, "numbering")))
        # The instructions of the fields that are open. A field may run over many paragraphs.
        self._fields: list[str] = []
        self._new_page = self._has_result = False
        # The mark of each note that the text refers to, by its id.
        self.marks: dict[str, dict[str, str]] = {"footnote": {}, "endnote": {}, "comment": {}}

    def read(self, part: str, root: Any) -> tuple[Block, ...]:
        self._part, self._fields, self._new_page = part, [], False
        found = root.iter(*(f"{{*}}{tag}" for tag in _COUNTED))
        self._archive.features.update(_COUNTED[name(each)] for each in found)
        return tuple(self._blocks(root))

    def _blocks(self, element: Any) -> Iterator[Block]:
        for each in _inside(element, "p", "tbl"):
            if name(each) == "p":
                yield from self._paragraph(each)
                continue
            if self._new_page:
                self._new_page = False
                yield Paragraph((), new_page=True)
            if (table := self._table(each)).columns:
                yield table

    def _paragraph(self, element: Any) -> Iterator[Block]:
        own = settings(element.find("{*}pPr"))
        style = value(own.get("pStyle")) or self._styles.usual
        chosen = self._styles.inherited(style, "pPr") | own
        earlier, self._new_page = self._new_page or is_on(chosen.get("pageBreakBefore")), False
        spans: list[Span] = []
        drawn: list[Block] = []
        for run in _inside(element, "r"):
            spans += self._run(run, style, drawn)
            if self._new_page and not any(span.text.strip() for span in spans):
                earlier, self._new_page = True, False
        if "sectPr" in own and value(own["sectPr"].find("{*}type")) != "continuous":
            self._new_page = True
        listed = settings(chosen.get("numPr"))
        depth = min(max(int(number(listed.get("ilvl"))), 0), 8)
        is_deleted = not spans and element.find("{*}pPr/{*}rPr/{*}del") is not None
        label = "" if is_deleted else self._lists.label(value(listed.get("numId")), depth)
        if any(span.text.strip() for span in spans):
            title = self._styles.name(style)
            level = _level(title, chosen.get("outlineLvl"))
            align = _ALIGNS.get(value(chosen.get("jc")), "left")
            yield Paragraph(joined(spans), level, label, depth, align, title, earlier)
        elif earlier and drawn:
            yield Paragraph((), new_page=True)
        else:
            self._new_page |= earlier
        yield from drawn

    def _run(self, run: Any, style: str, drawn: list[Block]) -> Iterator[Span]:
        chosen, parent = self._styles.of_text(run, style), run.getparent()
        link = ""
        if name(parent) == "hyperlink":
            link = self._archive.target(self._part, parent) or f"#{value(parent, 'anchor')}"
        look = look_of(chosen, link)
        for each in run:
            kind = name(each)
            field = self._fields[-1] if self._fields else value(parent, "instr")
            field = next(iter(field.upper().split()), "")
            if kind == "fldChar":
                if value(each, "fldCharType") == "begin":
                    self._fields.append("")
                    self._archive.features["field"] += 1
                elif value(each, "fldCharType") == "end" and self._fields:
                    self._fields.pop()
                    # A page's number that was never worked out still needs its place.
                    is_bare = field in ("PAGE", "NUMPAGES") and not self._has_result
                    yield from [Span("1", look, field)] * is_bare
                self._has_result = False
            elif kind == "instrText" and self._fields:
                self._fields[-1] += each.text or ""
            elif is_on(chosen.get("vanish")):
                continue
            elif kind == "br" and value(each, "type") == "page":
                self._new_page = True
            elif kind == "t" or kind in _CHARACTERS:
                self._has_result = True
                yield Span(_CHARACTERS.get(kind, each.text or ""), look, field)
            elif (note := kind.removesuffix("Reference")) in self.marks:
                marks = self.marks[note]
                mark = marks.setdefault(value(each, "id"), str(len(marks) + 1))
                yield from [Span(mark, Look(raised=True), note)] * (note != "comment")
            elif kind in ("drawing", "pict", "object", "AlternateContent"):
                drawn += self._archive.drawn(self._part, each)
                for box in _inside(each, "txbxContent"):
                    drawn += self._blocks(box)

    def _table(self, element: Any) -> Table:
        rows: list[list[Cell]] = []
        # For each column, where the cell is that the next row's may continue.
        above: dict[int, tuple[int, int]] = {}
        for line in _inside(element, "tr"):
            if line.find("{*}trPr/{*}del") is not None:
                continue
            rows.append([])
            column = max(int(number(line.find("{*}trPr/{*}gridBefore"))), 0)
            for cell in _inside(line, "tc"):
                own = settings(cell.find("{*}tcPr"))
                across = min(max(int(number(own.get("gridSpan"))), 1), MOST_COLUMNS - column)
                blocks = tuple(self._blocks(cell))
                is_bare = not any(paragraphs(blocks))
                if across < 1:
                    break
                if is_bare and _continues(own.get("vMerge")) and column in above:
                    top, at = above[column]
                    rows[top][at] = replace(rows[top][at], down=len(rows) - top)
                elif is_bare and _continues(own.get("hMerge")) and rows[-1]:
                    rows[-1][-1] = replace(rows[-1][-1], across=rows[-1][-1].across + across)
                else:
                    above[column] = len(rows) - 1, len(rows[-1])
                    fill = colour(value(own.get("shd"), "fill"))
                    rows[-1].append(Cell(blocks, column, across, fill=fill))
                column += across
        style = self._styles.name(value(element.find("{*}tblPr/{*}tblStyle")))
        return Table(tuple(map(tuple, rows)), style=style)


def _continues(merge: Any) -> bool:
    return merge is not None and value(merge) != "restart"


def _level(style: str, outline: Any) -> int:
    if heading := re.fullmatch(r"(?i)title|heading ([1-9])", style):
        return int(heading[1] or 1)
    return int(number(outline)) + 1 if outline is not None and 0 <= number(outline) < 9 else 0
