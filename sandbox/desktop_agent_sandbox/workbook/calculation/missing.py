"""Quick searches for formulas, and for those that lack a result."""

import io
import re
from collections.abc import Iterable
from zipfile import ZipFile

from desktop_agent_sandbox.workbook.parts import pieces, sheet_members

# Each begins with plain letters, which makes a search many times quicker.
_FORMULA = re.compile(rb"f(?<=[<:]f)[\s>]")
_END = rb"f(?:(?<=[/:]f)>|(?<=[<:]f)\s[^<>]*/>)\s*"
_NO_VALUE = re.compile(_END + rb"(?:</(?:\w+:)?c>|(<(?:\w+:)?v(?: ?/>|></)))")
_ZERO = re.compile(_END + rb"<(?:\w+:)?v>0<")


def has_formulas(content: bytes) -> bool:
    with ZipFile(io.BytesIO(content)) as archive:
        members = sheet_members(archive).values()
        return any(_FORMULA.search(piece) for each in members for piece in pieces(archive, each))


def has_placeholders(archive: ZipFile) -> bool:
    """Whether a result of 0 may only hold a place, as XlsxWriter's do.

    Such a file asks to be calculated when it is opened. A 0 that was worked out here is "0.0".
    """
    parts = (name for name in archive.namelist() if name.endswith("workbook.xml"))
    return any(re.search(rb'fullCalcOnLoad="[1t]', archive.read(name)) for name in parts)


def lacks_results(archive: ZipFile, members: Iterable[str]) -> bool:
    zeros = has_placeholders(archive)
    parts = (piece for member in members for piece in pieces(archive, member, b"row>"))
    return any(lacks_a_result(piece, zeros) for piece in parts)


def lacks_a_result(rows: bytes, zeros: bool) -> bool:
    """`zeros`: whether the workbook has placeholders."""
    return bool(zeros and _ZERO.search(rows)) or _has_empty_result(rows)


def _has_empty_result(xml: bytes) -> bool:
    """Empty text is a result."""
    return any(
        not match[1] or b't="str"' not in xml[xml.rfind(b"c ", 0, _start(xml, match)) : match.end()]
        for match in _NO_VALUE.finditer(xml)
    )


def _start(xml: bytes, end: re.Match[bytes]) -> int:
    """Where the formula that ends here begins."""
    at = xml.rfind(b"<", 0, end.start())
    return xml.rfind(b"<", 0, at) if xml[at + 1 : at + 2] == b"/" else at
