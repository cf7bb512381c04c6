"""Saving the comments, hyperlinks, defined names and pivot tables that code changed."""

import re
from typing import Any

from lxml import etree
from openpyxl.comments.shape_writer import ShapeWriter
from openpyxl.workbook._writer import WorkbookWriter

from desktop_agent_sandbox.workbook.editing.edits import EditError
from desktop_agent_sandbox.workbook.editing.merging import differs, merge
from desktop_agent_sandbox.workbook.editing.references import Place, address, area_of
from desktop_agent_sandbox.workbook.editing.rewriting import SHAPE, note_place
from desktop_agent_sandbox.workbook.editing.spelling import spelled
from desktop_agent_sandbox.workbook.package import LINK_ID, Package, add, child, parse, rendered
from desktop_agent_sandbox.workbook.parts import MAIN

_NO_COMMENTS = f'<comments xmlns="{MAIN}"><authors/><commentList/></comments>'.encode()
_VML = "application/vnd.openxmlformats-officedocument.vmlDrawing"
_BOOK_END = (
    "definedNames calcPr oleSize customWorkbookViews pivotCaches smartTagPr smartTagTypes "
    "webPublishing fileRecoveryPr webPublishObjects extLst"
)


def save_comments(package: Package, part: str, sheet: Any, stored: Any) -> None:
    now, before = _comments(sheet), _comments(stored)
    changed = {place for place in now | before if now.get(place) != before.get(place)}
    if not changed:
        return
    if not package.linked(part, "comments"):
        created = package.create("xl/comments{}.xml", _NO_COMMENTS, "spreadsheetml.comments")
        package.link(part, "comments", created)
    for each in package.linked(part, "comments", "threadedComment"):
        for comment in list(package.xml(each).iter("{*}comment", "{*}threadedComment")):
            if area_of(comment.get("ref")).first in changed:
                comment.getparent().remove(comment)
    authors, comments = package.xml(package.linked(part, "comments")[0])[:2]
    added = sorted(changed & now.keys())
    for place in added:
        text, author, *_ = now[place]
        if author not in [each.text or "" for each in authors]:
            add(authors, "author").text = author
        number = [each.text or "" for each in authors].index(author)
        words = add(add(add(comments, "comment", ref=address(place), authorId=number), "text"), "t")
        words.text = text
        words.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
    _save_boxes(package, part, changed, [sheet._cells[place] for place in added])


def _comments(sheet: Any) -> dict[Place, tuple[Any, ...]]:
    notes = ((place, cell.comment) for place, cell in sheet._cells.items() if cell.comment)
    return {place: (each.text, each.author or "", each.width, each.height) for place, each in notes}


def _save_boxes(package: Package, part: str, changed: set[Place], cells: list[Any]) -> None:
    holder = child(package.xml(part), "legacyDrawing")
    targets = {link.id: link.target for link in package.links(part)}
    if (drawing := targets.get(holder.get(LINK_ID), "")) not in package:
        drawing = package.create("xl/drawings/vmlDrawing{}.vml", b"<xml></xml>", _VML)
        holder.set(LINK_ID, package.link(part, "vmlDrawing", drawing))
    text = package[drawing].decode(errors="surrogateescape")
    text = SHAPE.sub(lambda shape: "" if note_place(shape[0]) in changed else shape[0], text)
    number = max(map(int, re.findall(r"_x0000_s(\d+)", text)), default=1024)
    added = []
    for each in parse(ShapeWriter([(cell.coordinate, cell.comment) for cell in cells]).write(None)):
        if etree.QName(each).localname == "shape":
            each.set("id", f"_x0000_s{(number := number + 1)}")
        elif 'id="_x0000_t202"' in text:
            continue
        added.append(etree.tostring(each).decode())
    start, end, rest = text.rpartition("</xml>")
    package[drawing] = "".join([start, *added, end, rest]).encode(errors="surrogateescape")


def save_hyperlinks(package: Package, part: str, sheet: Any, stored: Any) -> None:
    if (now := _hyperlinks(sheet)) == _hyperlinks(stored):
        return
    links = child(package.xml(part), "hyperlinks")
    unused = {link.target: link.id for link in package.links(part) if link.kind == "hyperlink"}
    ids = dict(unused)
    del links[:]
    for place, (target, details) in sorted(now.items()):
        link = add(links, "hyperlink", ref=address(place), **details)
        if target:
            ids[target] = ids.get(target) or package.link(part, "hyperlink", target, outside=True)
            link.set(LINK_ID, ids[target])
            unused.pop(target, None)
    for link_id in unused.values():
        package.unlink(part, link_id)
    if not now:
        links.getparent().remove(links)


def _hyperlinks(sheet: Any) -> dict[Place, tuple[str, dict[str, str]]]:
    details = ("location", "tooltip", "display")
    return {
        place: (link.target, {name: text for name in details if (text := getattr(link, name))})
        for place, cell in sheet._cells.items()
        if (link := cell.hyperlink)
    }


def save_pivots(package: Package, part: str, sheet: Any, stored: Any) -> None:
    if len(sheet._pivots) != len(stored._pivots):
        raise EditError(
            "A pivot table cannot be added or removed. Put a summary with formulas or from "
            "pandas on a new sheet instead. Nothing was saved."
        )
    parts = package.linked(part, "pivotTable")
    for now, before, pivot in zip(sheet._pivots, stored._pivots, parts, strict=False):
        [cache] = package.linked(pivot, "pivotCacheDefinition")
        for old, new, each in ((before, now, pivot), (before.cache, now.cache, cache)):
            if differs(old := rendered(old.to_tree()), new := rendered(new.to_tree())):
                merge(old, new, package.xml(each))
                package.xml(cache).set("refreshOnLoad", "1")


def save_names(package: Package, book: Any, stored: Any) -> None:
    now, before = _names(book), _names(stored)
    changed = {key for key in now | before if _whole(now.get(key)) != _whole(before.get(key))}
    if not changed:
        return
    names = child(package.xml(package.workbook), "definedNames", _BOOK_END)
    names[:] = [each for each in names if _key(each) not in changed]
    for key in sorted(changed & now.keys()):
        now[key].text = spelled(now[key].text or "")
        names.append(now[key])
    if not len(names):
        names.getparent().remove(names)


def _names(book: Any) -> dict[tuple[str, str], Any]:
    (writer := WorkbookWriter(book)).write_names()
    names = rendered(writer.package.definedNames.to_tree())
    for name in names.iterfind("*[@localSheetId]"):
        # openpyxl leaves out chart sheets when it counts.
        sheet = book.worksheets[int(name.get("localSheetId"))]
        name.set("localSheetId", str(book._sheets.index(sheet)))
    return {_key(name): name for name in names}


def _key(name: Any) -> tuple[str, str]:
    return name.get("name").casefold(), name.get("localSheetId", "")


def _whole(name: Any) -> object:
    return name is not None and (name.text, dict(name.attrib))
