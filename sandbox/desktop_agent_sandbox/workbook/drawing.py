"""A picture of a sheet, drawn by betteroffice."""

import io
import re
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile

from desktop_agent_sandbox.workbook.anchors import anchored, parse
from desktop_agent_sandbox.workbook.cells import read_sheets
from desktop_agent_sandbox.workbook.charts import references_in, refreshed, values_at
from desktop_agent_sandbox.workbook.parts import links, sheet_members

MAX_UNPACKED_BYTES = 60 * 2**20
MAX_PIXELS = 2000
# Frozen panes are drawn over whatever lies across them.
_PANE = re.compile(rb"<(?:\w+:)?pane [^>]*/>")
_NOT_DRAWN = {
    "conditional formats": rb"cfRule ",
    "table styles": rb"tablePart ",
    "sparklines": rb"sparkline>",
    "pictures": rb"pic[ >]",
    "text boxes and shapes": rb"(?:sp|cxnSp)[ >]",
}


class SheetPicture(NamedTuple):
    png: bytes
    sheet: str
    # What the sheet has and the picture does not, such as "sparklines".
    omitted: tuple[str, ...]


def sheet_png(path: Path | str, sheet: str | None = None, cells: str | None = None) -> SheetPicture:
    """A sheet, or a range of it such as "A1:F20". Raises `ValueError` with the reason."""
    import betteroffice_xlsx

    with ZipFile(path) as archive, ZipFile(copy := io.BytesIO(), "w") as unfrozen:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise ValueError("This workbook is too large to draw.")
        members = sheet_members(archive)
        name = next(iter(members), "") if sheet is None else sheet
        if name not in members:
            raise ValueError(f"There is no sheet {name!r}. The sheets are {list(members)}.")
        charts = _current_charts(Path(path), archive, members[name])
        for part in archive.namelist():
            xml = charts.get(part) or archive.read(part)
            unfrozen.writestr(part, _PANE.sub(b"", xml) if part == members[name] else xml)
        drawings = [link.target for link in links(archive, members[name]) if link.kind == "drawing"]
        xml = b"".join(map(archive.read, {members[name], *drawings} & {*archive.namelist()}))
    omitted = [what for what, tag in _NOT_DRAWN.items() if re.search(rb"<(?:\w+:)?" + tag, xml)]
    try:
        book = betteroffice_xlsx.Workbook.open(copy.getvalue())
        picture = book.render_png(name, range=cells, max_width=MAX_PIXELS, max_height=MAX_PIXELS)
    except betteroffice_xlsx.XlsxError as error:
        raise ValueError(f"This sheet cannot be drawn: {error}") from None
    if max(picture.width, picture.height) >= MAX_PIXELS:
        omitted.append("the cells past its edge")
    return SheetPicture(picture.bytes, name, tuple(omitted))


def _current_charts(path: Path, archive: ZipFile, member: str) -> dict[str, bytes]:
    parts = [each.part for each in anchored(archive, member) if each.kind == "chart"]
    charts = {part: parse(archive.read(part)) for part in parts}
    with path.open("rb") as file:
        references = [each for chart in charts.values() for each in references_in(chart)]
        values = values_at(references, read_sheets(file) if references else ())
    return {part: refreshed(chart, values) for part, chart in charts.items()}
