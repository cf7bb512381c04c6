"""The parts of an .xlsx or .xlsm file, which is a ZIP archive, and the links between them."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

from desktop_agent_sandbox.protocol.sheets import column_letters as column_letters
from desktop_agent_sandbox.protocol.sheets import column_number as column_number

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
CHUNK = 2**20


class Link(NamedTuple):
    """One part's link to another, or to an address outside the file."""

    id: str
    # The last word of its type, such as "worksheet", "drawing", "chart" or "table".
    kind: str
    target: str


def links_part(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def parse_links(part: str, xml: bytes) -> list[Link]:
    found = []
    for link in ElementTree.fromstring(xml):
        target = link.get("Target", "")
        if link.get("TargetMode") != "External":
            target = posixpath.join("/", posixpath.dirname(part), target.replace("\\", "/"))
            target = posixpath.normpath(target).lstrip("/")
        found.append(Link(link.get("Id", ""), link.get("Type", "").rpartition("/")[2], target))
    return found


def links(archive: ZipFile, part: str) -> list[Link]:
    """The links of a part. Those of "" are the file's own."""
    try:
        return parse_links(part, archive.read(links_part(part)))
    except KeyError:
        return []


def sheet_members(archive: ZipFile) -> dict[str, str]:
    """Each sheet's name, in the order of the tabs, with the part that holds it."""
    present = set(archive.namelist())
    main = (link.target for link in links(archive, "") if link.kind == "officeDocument")
    workbook = next(main, "xl/workbook.xml")
    if workbook not in present or not workbook.endswith(".xml"):
        return {}
    targets = {link.id: link.target for link in links(archive, workbook)}
    return {
        sheet.get("name", ""): targets[value]
        for sheet in ElementTree.fromstring(archive.read(workbook)).iterfind(".//{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id") and targets.get(value) in present
    }


def pieces(archive: ZipFile, part: str, end: bytes = b">") -> Iterator[bytes]:
    """A part's XML, about a megabyte at a time, cut only after `end`."""
    rest = b""
    with archive.open(part) as file:
        while chunk := file.read(CHUNK):
            whole, found, rest = (rest[-CHUNK * 16 :] + chunk).rpartition(end)
            yield whole + found
