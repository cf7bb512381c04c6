"""Counting what a workbook holds besides cells, straight from its parts.

Libraries leave out what they do not understand, which is just what an edit is likely to lose.
"""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import IO, NamedTuple
from zipfile import ZipFile

from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_sandbox.workbook.parts import pieces


class Feature(NamedTuple):
    noun: str
    # The parts that hold it, and the element that stands for one. With none, each part is one.
    parts: str
    element: str = ""
    # Where a count would mean nothing, the noun stands alone and only a total loss is named.
    countable: bool = True


_SHEETS = r"xl/worksheets/[^/]+\.xml"
_DRAWINGS = r"xl/drawings/[^/]+\.xml"
FORMULAS = Feature("formula", _SHEETS, r"f[ >]")
# A formula's end, and then a value that is not empty.
_RESULT = re.compile(rb"<(?:/(?:\w+:)?f|(?:\w+:)?f [^>]*/)>\s*<(?:\w+:)?v>[^<]")
_FEATURES = (
    Feature("the macros", r"xl/vbaProject\.bin", countable=False),
    Feature("chart", r"xl/(?:drawings/)?charts/chart[^/]*\.xml"),
    Feature("pivot table", r"xl/pivotTables/[^/]+\.xml"),
    Feature("slicer", r"xl/slicerCaches/[^/]+\.xml"),
    Feature("the data model", r"xl/model/.+", countable=False),
    Feature("data connection", r"xl/connections\.xml", "connection "),
    Feature("external link", r"xl/externalLinks/[^/]+\.xml"),
    Feature("Excel table", r"xl/tables/[^/]+\.xml"),
    Feature("validation rule", _SHEETS, r"dataValidation[ >]"),
    Feature("conditional format", _SHEETS, r"cfRule "),
    Feature("sparkline", _SHEETS, r"sparkline>"),
    Feature("image", _DRAWINGS, r"pic[ >]"),
    Feature("shape", _DRAWINGS, r"(?:sp|cxnSp)[ >]"),
    Feature("form control", r"xl/(?:ctrlProps|activeX)/[^/]+\.xml"),
    Feature("embedded file", r"xl/embeddings/.+"),
    Feature("comment", r"xl/comments[^.]*\.xml", r"comment "),
    Feature("defined name", r"xl/workbook\.xml", r'definedName (?![^>]*name="_xl)'),
    Feature("print area", r"xl/workbook\.xml", r'definedName [^>]*name="_xlnm\.Print_Area'),
    Feature("hyperlink", _SHEETS, r"hyperlink "),
    Feature("merged range", _SHEETS, r"mergeCell "),
    Feature("filter", _SHEETS, r"autoFilter "),
    Feature("frozen pane", _SHEETS, r'pane [^>]*state="frozen'),
    Feature("sheet protection", _SHEETS, r'sheetProtection [^>]*sheet="[1t]', countable=False),
    Feature("column widths", _SHEETS, r'col [^>]*customWidth="[1t]', countable=False),
    Feature(
        "formatting within cells",
        rf"xl/sharedStrings\.xml|{_SHEETS}",
        r"rPr>",
        countable=False,
    ),
)


def count_features(
    file: Path | IO[bytes], check_time: Callable[[], None] = lambda: None
) -> Counter[Feature]:
    counts: Counter[Feature] = Counter()
    with ZipFile(file) as archive:
        for name in archive.namelist():
            features = [each for each in (FORMULAS, *_FEATURES) if re.fullmatch(each.parts, name)]
            counts.update(each for each in features if not each.element)
            if elements := [each for each in features if each.element]:
                choices = "|".join(f"({each.element})" for each in elements)
                pattern = re.compile(rf"<(?![cv][ >]|/)(?:\w+:)?(?:{choices})".encode())
                for piece in pieces(archive, name):
                    check_time()
                    counts.update(elements[(m.lastindex or 1) - 1] for m in pattern.finditer(piece))
    return counts


def stores_results(path: Path, check_time: Callable[[], None]) -> bool:
    """Whether any formula was saved with what it came to."""
    with ZipFile(path) as archive:
        for name in filter(re.compile(_SHEETS).fullmatch, archive.namelist()):
            for piece in pieces(archive, name):
                check_time()
                if _RESULT.search(piece):
                    return True
    return False


def lost_features(before: Counter[Feature], after: Counter[Feature]) -> list[str]:
    return [
        counted(before[feature] - after[feature], feature.noun)
        if feature.countable
        else feature.noun
        for feature in _FEATURES
        if before[feature] > after[feature] and (feature.countable or not after[feature])
    ]
