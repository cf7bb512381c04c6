"""Number formats, charts and the formulas of conditional formats, worked out by betteroffice.

It is given a tiny workbook that holds just the thing in question. It would take the person's
own whole into memory, and refuses some.
"""

import datetime
import io
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any
from xml.sax.saxutils import escape, quoteattr
from zipfile import ZipFile

from openpyxl.utils.datetime import to_excel

from desktop_agent_sandbox.protocol.sheets import column_letters
from desktop_agent_sandbox.workbook.anchors import EMU_PER_PIXEL
from desktop_agent_sandbox.workbook.cells import ERRORS
from desktop_agent_sandbox.workbook.package import RELATIONS
from desktop_agent_sandbox.workbook.parts import MAIN, links_part

# A value and its number format.
Formatted = tuple[object, str]

_SCHEMAS = "http://schemas.openxmlformats.org"
_BOOK, _SHEET, _DRAWING = "xl/workbook.xml", "xl/worksheets/sheet1.xml", "xl/drawings/drawing1.xml"
_CHART, _STYLES, _THEME = "xl/charts/chart1.xml", "xl/styles.xml", "xl/theme/theme1.xml"
_READ_AT_ONCE = 50_000
_SHARPNESS = 2
_SPARE = "BZZ"


def as_number(value: object) -> float | None:
    """A number or a date as Excel holds it, and None for all else."""
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return float(to_excel(value))
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return float(value) if is_number and math.isfinite(value) else None  # type: ignore[arg-type]


def shown_texts(cells: Sequence[Formatted]) -> list[str]:
    """Each value as a cell with its number format shows it."""
    keys = [(as_number(value), code) for value, code in cells]
    numbers = [key for key in dict.fromkeys(keys) if key[0] is not None]
    texts: dict[Formatted, str] = {}
    for start in range(0, len(numbers), _READ_AT_ONCE):
        batch = numbers[start : start + _READ_AT_ONCE]
        texts.update(zip(batch, _formatted(batch), strict=True))
    return [
        texts[key] if key in texts else _plain(value)
        for key, (value, _) in zip(keys, cells, strict=True)
    ]


def _plain(value: object) -> str:
    return "" if value is None else str(value).upper() if isinstance(value, bool) else str(value)


def _formatted(numbers: Sequence[Formatted]) -> list[str]:
    codes = {code: at for at, code in enumerate(dict.fromkeys(code for _, code in numbers), 1)}
    formats = (
        f'<numFmt numFmtId="{200 + n}" formatCode={quoteattr(c)}/>' for c, n in codes.items()
    )
    styles = (f'<xf numFmtId="{200 + n}" applyNumberFormat="1"/>' for n in codes.values())
    rows = (
        f'<row r="{y}"><c r="A{y}" s="{codes[code]}"><v>{number!r}</v></c></row>'
        for y, (number, code) in enumerate(numbers, 1)
    )
    book = _open(
        f"<sheetData>{''.join(rows)}</sheetData>",
        {
            _STYLES: f'<styleSheet xmlns="{MAIN}"><numFmts>{"".join(formats)}</numFmts>'
            f"<cellXfs><xf/>{''.join(styles)}</cellXfs></styleSheet>"
        },
    )
    area = {"sheetId": "sheet:0", "range": {"kind": "a1", "a1": f"A1:A{len(numbers)}"}}
    cells = book.read_cells({"ranges": [area]})["ranges"][0]["cells"]
    return [row[0]["displayText"] for row in cells]


def conditions(values: Mapping[tuple[int, int], object], formulas: Sequence[str]) -> list[bool]:
    """Whether each formula holds on a sheet of these values. `ValueError` if that is not known."""
    from betteroffice_xlsx import XlsxError

    rows: dict[int, list[str]] = defaultdict(list)
    for (y, x), value in sorted(values.items()):
        if (number := as_number(value)) is not None:
            content = f"><v>{number!r}</v>"
        elif isinstance(value, bool):
            content = f' t="b"><v>{value:d}</v>'
        elif value in ERRORS:
            content = f' t="e"><v>{value}</v>'
        else:
            content = f' t="inlineStr"><is><t xml:space="preserve">{escape(str(value))}</t></is>'
        rows[y] += [f'<c r="{column_letters(x)}{y}"{content}</c>'] * (value is not None)
    # They stand in a column that no shown sheet reaches.
    for y, formula in enumerate(formulas, 1):
        rows[y].append(f'<c r="{_SPARE}{y}"><f>{escape(formula)}</f></c>')
    xml = "".join(f'<row r="{y}">{"".join(rows[y])}</row>' for y in sorted(rows))
    try:
        book = _open(f"<sheetData>{xml}</sheetData>", {})
        limited = book.recalculate(now_serial=as_number(datetime.datetime.now())).limited
        results = [book.value(0, f"{_SPARE}{y}") for y in range(1, len(formulas) + 1)]
    except XlsxError as error:
        raise ValueError(error) from None
    if limited or any(result is None or str(result) in ("#NAME?", "#REF!") for result in results):
        raise ValueError
    return [isinstance(result, bool | float) and bool(result) for result in results]


def chart_png(chart: bytes, theme: bytes, width: int, height: int) -> bytes:
    """A chart from the values in its XML, at twice the density. Empty if it cannot be drawn."""
    from betteroffice_xlsx import XlsxError

    kinds = f"{_SCHEMAS}/drawingml/2006"
    drawing = (
        f'<wsDr xmlns="{kinds}/spreadsheetDrawing" xmlns:a="{kinds}/main"><oneCellAnchor>'
        "<from><col>0</col><colOff>0</colOff><row>0</row><rowOff>0</rowOff></from>"
        f'<ext cx="{width * EMU_PER_PIXEL}" cy="{height * EMU_PER_PIXEL}"/>'
        f'<graphicFrame><a:graphic><a:graphicData uri="{kinds}/chart">'
        f'<c:chart xmlns:c="{kinds}/chart" xmlns:r="{RELATIONS}" r:id="chart"/>'
        "</a:graphicData></a:graphic></graphicFrame><clientData/></oneCellAnchor></wsDr>"
    )
    parts: dict[str, str | bytes] = {
        _DRAWING: drawing,
        _CHART: chart,
        links_part(_SHEET): _links(drawing=_DRAWING),
        links_part(_DRAWING): _links(chart=_CHART),
        **({_THEME: theme} if theme else {}),
    }
    # One cell of the chart's size lies under it.
    sheet = (
        f'<cols><col min="1" max="1" width="{width / 7}" customWidth="1"/></cols><sheetData>'
        f'<row r="1" ht="{height * 0.75}" customHeight="1"/></sheetData><drawing r:id="drawing"/>'
    )
    try:
        return bytes(_open(sheet, parts).render_png(0, scale=_SHARPNESS, range="A1:A1").bytes)
    except XlsxError:
        return b""


def _open(sheet: str, more: Mapping[str, str | bytes]) -> Any:
    from betteroffice_xlsx import Workbook

    names = f'xmlns="{MAIN}" xmlns:r="{RELATIONS}"'
    shared = {kind: part for kind, part in (("styles", _STYLES), ("theme", _THEME)) if part in more}
    parts: dict[str, str | bytes] = {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types"/>',
        links_part(""): _links(officeDocument=_BOOK),
        links_part(_BOOK): _links(worksheet=_SHEET, **shared),
        _BOOK: f'<workbook {names}><sheets><sheet name="A" sheetId="1" r:id="worksheet"/>'
        "</sheets></workbook>",
        _SHEET: f"<worksheet {names}>{sheet}</worksheet>",
        **more,
    }
    with ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return Workbook.open(file.getvalue())


def _links(**targets: str) -> str:
    each = (
        f'<Relationship Id="{kind}" Type="{RELATIONS}/{kind}" Target="/{part}"/>'
        for kind, part in targets.items()
    )
    space = f"{_SCHEMAS}/package/2006/relationships"
    return f'<Relationships xmlns="{space}">{"".join(each)}</Relationships>'
