"""Opening workbooks that Excel opens and openpyxl does not, as other programs often write."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from functools import cache
from inspect import signature
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

_STRICT = b"http://purl.oclc.org/ooxml/"
_STRICT_NAMESPACE = re.compile(re.escape(_STRICT) + rb"(\w+)/([\w/]+)")
_PROPERTIES = re.compile(rb"(extended|custom)Properties")
_BOOK = "xl/workbook.xml"
# After the last sheet, a workbook that was once an .xls may list its macros' modules.
_STUBS = re.compile(rb'(?:<sheet [^>]*:id=""[^>]*/>)+(?=</sheets>)')
_PART = re.compile(r'PartName="/([^"]+)"')


def mended(archive: ZipFile) -> io.BytesIO | None:
    """A copy with its parts under their listed names, and not in Strict Open XML, if need be."""
    names, is_strict = _names(archive), _is_strict(archive)
    has_stubs = _BOOK in names and _STUBS.search(archive.read(names[_BOOK]))
    if not is_strict and not has_stubs and list(names) == archive.namelist():
        return None
    with ZipFile(file := io.BytesIO(), "w", ZIP_DEFLATED) as copy:
        for name, stored in names.items():
            part = _STUBS.sub(b"", archive.read(stored)) if name == _BOOK else archive.read(stored)
            is_xml = name.endswith((".xml", ".rels"))
            copy.writestr(name, _usual(part) if is_strict and is_xml else part)
    return file


def _names(archive: ZipFile) -> dict[str, str]:
    """Excel minds neither the case of a part's name nor the way its slashes lean."""
    stored = {name.replace("\\", "/").lower(): name for name in archive.namelist()}
    types = archive.read(name) if (name := stored.get("[content_types].xml")) else b""
    listed = {name.lower(): name for name in _PART.findall(types.decode(errors="replace"))}
    return {listed.get(key, name.replace("\\", "/")): name for key, name in stored.items()}


def _is_strict(archive: ZipFile) -> bool:
    return "_rels/.rels" in archive.namelist() and _STRICT in archive.read("_rels/.rels")


def _usual(xml: bytes) -> bytes:
    def namespace(match: re.Match[bytes]) -> bytes:
        rest = _PROPERTIES.sub(rb"\1-properties", match[2])
        return b"http://schemas.openxmlformats.org/%b/2006/%b" % (match[1], rest)

    return _STRICT_NAMESPACE.sub(namespace, xml).replace(b' conformance="strict"', b"")


@cache
def tolerate() -> None:
    """Have openpyxl pass over a setting that it does not know. The file keeps it all the same."""
    from openpyxl.descriptors.serialisable import Serialisable
    from openpyxl.styles.fills import Fill, PatternFill

    read, read_fill = Serialisable.from_tree.__func__, Fill.from_tree.__func__

    def from_tree(kind: Any, element: Any) -> Any:
        try:
            return read(kind, element)
        except (TypeError, ValueError):
            for simpler in _simpler(kind, element):
                with suppress(TypeError, ValueError):
                    return read(kind, simpler)
            raise

    Serialisable.from_tree = classmethod(from_tree)
    Fill.from_tree = classmethod(lambda kind, element: read_fill(kind, element) or PatternFill())


def _simpler(kind: Any, element: Any) -> Iterator[Any]:
    """An element without its unknown attributes, and then without one thing more."""
    known, element = signature(kind.__init__).parameters, deepcopy(element)
    for name in [name for name in element.attrib if name not in known and "}" not in name]:
        del element.attrib[name]
    if element.tag.endswith("cellStyle") and not element.get("name"):
        element.set("name", f"Style {element.get('xfId')}")
    yield element
    for name in element.attrib:
        del (simpler := deepcopy(element)).attrib[name]
        yield simpler
    tags = [child.tag for child in element]
    # One of a list cannot go, as the others are known by their positions.
    for position, child in enumerate(element if len(set(tags)) == len(tags) else ()):
        if not len(child):
            del (simpler := deepcopy(element))[position]
            yield simpler
