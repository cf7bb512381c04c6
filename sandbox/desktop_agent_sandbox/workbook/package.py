"""A workbook's file in memory, whose parts can be changed as XML."""

import copy
import io
import posixpath
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from lxml import etree

from desktop_agent_sandbox.workbook.parts import MAIN, Link, column_number, links_part, parse_links

RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
LINK_ID = f"{{{RELATIONS}}}id"
TYPES = "[Content_Types].xml"
_TYPE = "application/vnd.openxmlformats-officedocument.{}+xml"
_NO_LINKS = b'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"/>'
# Excel refuses a sheet whose elements are in any other order. These are the last of them.
_SHEET_END = (
    "hyperlinks printOptions pageMargins pageSetup headerFooter rowBreaks colBreaks "
    "customProperties cellWatches ignoredErrors smartTags drawing legacyDrawing legacyDrawingHF "
    "drawingHF picture oleObjects controls AlternateContent webPublishItems tableParts extLst"
)


def parse(xml: bytes) -> Any:
    return etree.fromstring(xml, etree.XMLParser(resolve_entities=False, huge_tree=True))


def name_of(element: Any) -> str:
    """An element's tag without its namespace."""
    return str(element.tag).rpartition("}")[2]


def add(parent: Any, tag: str, /, **attributes: object) -> Any:
    """A new last child, in its parent's namespace."""
    texts = {name: str(value) for name, value in attributes.items()}
    return etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, tag), texts)


def child(parent: Any, tag: str, order: str = _SHEET_END) -> Any:
    """The child with this tag. A missing one is put before those that follow it in `order`."""
    if (found := parent.find(f"{{*}}{tag}")) is None:
        found, later = add(parent, tag), order.split()[order.split().index(tag) + 1 :]
        if followers := [each for each in parent if name_of(each) in later]:
            followers[0].addprevious(found)
    return found


def cells_of(sheet: Any) -> Iterator[tuple[int, int, Any]]:
    """Each cell's row and column, which the file need not state, and its element."""
    row = 0
    for line in sheet.findall("{*}sheetData/{*}row"):
        row, column = int(line.get("r", row + 1)), 0
        for cell in line.findall("{*}c"):
            column = column_number(cell.get("r", "").rstrip("0123456789")) or column + 1
            yield row, column, cell


def rendered(tree: Any, namespace: str = MAIN) -> Any:
    """A tree of openpyxl's, which leaves out namespaces, as it would be read from a file."""
    if not tree.get("xmlns") and not tree.tag.startswith("{"):
        tree.set("xmlns", namespace)
    return parse(etree.tostring(tree))


class Package:
    """A part that is never asked for as XML keeps its bytes."""

    def __init__(self, file: bytes | Path | IO[bytes]) -> None:
        with ZipFile(io.BytesIO(file) if isinstance(file, bytes) else file) as archive:
            self._parts: dict[str, Any] = {
                entry.filename: archive.read(entry)
                for entry in archive.infolist()
                if not entry.is_dir()
            }
        self.workbook = next(iter(self.linked("", "officeDocument")), "xl/workbook.xml")

    def __contains__(self, part: str) -> bool:
        return part in self._parts

    def __getitem__(self, part: str) -> bytes:
        held = self._parts[part]
        if isinstance(held, bytes):
            return held
        return bytes(etree.tostring(held, xml_declaration=True, encoding="UTF-8", standalone=True))

    def __setitem__(self, part: str, content: bytes) -> None:
        self._parts[part] = content

    def xml(self, part: str) -> Any:
        """The part's root element. What is changed in it is saved."""
        if isinstance(self._parts[part], bytes):
            self._parts[part] = parse(self._parts[part])
        return self._parts[part]

    def copy(self) -> "Package":
        other = copy.copy(self)
        other._parts = {part: self[part] for part in self._parts}
        return other

    def content(self, compressed: bool = True) -> bytes:
        with ZipFile(file := io.BytesIO(), "w") as archive:
            for part in self._parts:
                archive.writestr(
                    ZipInfo(part), self[part], ZIP_DEFLATED if compressed else ZIP_STORED
                )
        return file.getvalue()

    def sheets(self) -> dict[str, str]:
        """Each sheet's name, in the order of the tabs, with its part."""
        targets = {link.id: link.target for link in self.links(self.workbook)}
        tabs = parse(self[self.workbook]).iterfind("{*}sheets/{*}sheet")
        return {tab.get("name"): targets.get(tab.get(LINK_ID), "") for tab in tabs}

    def links(self, part: str) -> list[Link]:
        return parse_links(part, self[links_part(part)]) if links_part(part) in self else []

    def linked(self, part: str, *kinds: str) -> list[str]:
        found = (link.target for link in self.links(part) if link.kind in kinds)
        return [target for target in found if target in self]

    def link(self, part: str, kind: str, target: str, outside: bool = False) -> str:
        """Link a part to another, or to an address outside the file. Gives the link's id."""
        self._parts.setdefault(links_part(part), _NO_LINKS)
        links = self.xml(links_part(part))
        taken = {link.get("Id") for link in links}
        name = next(name for n in count(len(taken) + 1) if (name := f"rId{n}") not in taken)
        link = add(links, "Relationship", Id=name, Type=f"{RELATIONS}/{kind}", Target=target)
        if outside:
            link.set("TargetMode", "External")
        else:
            link.set("Target", posixpath.relpath(f"/{target}", f"/{posixpath.dirname(part)}"))
        return name

    def unlink(self, part: str, link_id: str) -> None:
        """Remove a link, and the parts that could be reached through it alone."""
        before = self._reached()
        links = self.xml(links_part(part))
        links[:] = [link for link in links if link.get("Id") != link_id]
        gone = before - self._reached()
        for each in gone:
            self._parts.pop(each, None)
            self._parts.pop(links_part(each), None)
        types = self.xml(TYPES)
        types[:] = [each for each in types if each.get("PartName", "")[1:] not in gone]

    def create(self, pattern: str, content: bytes, kind: str) -> str:
        """Add a part, with a free number in its name. `kind` is its media type, or the middle."""
        taken = {part.lower() for part in self._parts}
        part = next(name for n in count(1) if (name := pattern.format(n)).lower() not in taken)
        self[part] = content
        self.set_type(part, kind if "/" in kind else _TYPE.format(kind))
        return part

    def set_type(self, part: str, media_type: str) -> None:
        types = self.xml(TYPES)
        types[:] = [each for each in types if each.get("PartName") != f"/{part}"]
        add(types, "Override", PartName=f"/{part}", ContentType=media_type)

    def _reached(self) -> set[str]:
        reached, waiting = set[str](), [""]
        while waiting:
            targets = {link.target for link in self.links(waiting.pop())} - reached
            reached |= targets
            waiting += targets
        return reached
