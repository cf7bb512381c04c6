"""Loading a workbook for editing, also where openpyxl stumbles over a part of it."""

import io
import warnings
from collections.abc import Callable
from typing import Any
from zipfile import ZipFile

from openpyxl.errors import PaperRefusal
from openpyxl.preserve import regions, structural

from desktop_agent_sandbox.workbook.editing.edits import EditError, remember
from desktop_agent_sandbox.workbook.editing.widths import keep_usual_widths, part_runs
from desktop_agent_sandbox.workbook.package import Package, name_of

_STUMBLES = (TypeError, ValueError, LookupError, AttributeError, PaperRefusal)


def load(read: Callable[[Any], None], reader: Any) -> None:
    with warnings.catch_warnings():
        # openpyxl warns that it will lose what it cannot read, which is no longer so.
        warnings.filterwarnings("ignore", ".*(lost|removed|dropped|ignored|Unable to read chart)")
        try:
            read(reader)
        except _STUMBLES:
            _read_cells_only(read, reader)
    reader.wb._paper_source_identity = None
    # To be able to undo a refused edit, paper-xlsx copies every cell at each merge or new sheet.
    structural._capture_structural_state = lambda book: None
    for sheet in reader.wb.worksheets:
        part_runs(sheet)
        keep_usual_widths(sheet)
        reader.wb._paper_ledger.region_snapshots[sheet]["cols"] = _columns(sheet)
    remember(reader.wb, reader.origin)


def _read_cells_only(read: Callable[[Any], None], reader: Any) -> None:
    try:
        reader.archive = _cells_only(reader._source_blob)
        read(reader)
    except _STUMBLES as error:
        raise EditError(
            "This workbook has a flaw that keeps it from being edited here. Read it with "
            "read_table and save the result as a new workbook, or ask the analyst to open and "
            "save it in Excel first."
        ) from error


def _columns(sheet: Any) -> object:
    return next(each for each in regions.SPLICEABLE_REGIONS if each.tag == "cols").render(sheet)


def _cells_only(content: bytes) -> ZipFile:
    """A file without its pivot tables and drawings. Saving keeps them all the same."""
    package = Package(content)
    root = package.xml(package.workbook)
    root[:] = [each for each in root if name_of(each) != "pivotCaches"]
    for part in package.sheets().values():
        for link in package.links(part):
            if link.kind in ("pivotTable", "drawing"):
                package.unlink(part, link.id)
    return ZipFile(io.BytesIO(package.content(compressed=False)))
