"""A workbook's cells as they are shown, where that says more than their values do."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile

from desktop_agent_sandbox.tables.sheet import Sheet, sheet_of
from desktop_agent_sandbox.tables.values.marks import kept_of_raised
from desktop_agent_sandbox.tables.values.numerals import parse_numeral
from desktop_agent_sandbox.workbook.looks.record import Looks
from desktop_agent_sandbox.workbook.looks.xlsx import BookLooks, binary_looks

_TOKEN = re.compile(r'"([^"]*)"|\\(.)|\[\$([^-\]]*)(?:-([^\]]*))?\]|\[[^\]]*\]|[_*].|(.)')
# Signs that several currencies share, by the locale that a format names.
_LOCAL = {("$", "C09"): "AUD", ("$", "1009"): "CAD", ("$", "1409"): "NZD", ("¥", "804"): "CNY"}


class Meaning(NamedTuple):
    """What a number format adds to a number."""

    # A currency or a measure.
    unit: str = ""
    # Dr or Cr, where it does not just stand for the number's own sign.
    side: str = ""
    # The zeros that a code is padded to, such as 00000-0000. Each for ever longer codes.
    masks: tuple[str, ...] = ()


def looks_reader(
    path: Path, archive: ZipFile | None, members: dict[str, str], sheets: list[str]
) -> Callable[[str], Looks]:
    """What reads the looks of the sheet with a given name, in this workbook's format."""
    if archive is None:
        from desktop_agent_sandbox.workbook.looks.xls import xls_looks

        return partial(xls_looks, path)
    if "content.xml" in archive.namelist():
        from desktop_agent_sandbox.workbook.looks.ods import ods_looks

        every = cache(partial(ods_looks, archive))
        return lambda name: every().get(name, Looks())
    if "xl/workbook.bin" in archive.namelist():
        return lambda name: binary_looks(archive, sheets.index(name))
    book = BookLooks(archive, _telling_formats)
    return lambda name: book.of_sheet(members[name]) if name in members else Looks()


def _telling_formats(codes: set[str]) -> set[str]:
    """Those of a workbook's number formats without which a cell could be misread."""
    meanings = {code: _meaning(code) for code in codes}
    mixed = len({meaning.unit for meaning in meanings.values()} - {""}) > 1
    return {code for code, (unit, *rest) in meanings.items() if any(rest) or (unit and mixed)}


def shown_sheet(rows: list[list[Any]], looks: Looks) -> Sheet:
    units: dict[int, dict[int, str]] = defaultdict(dict)
    for (row, column), code in looks.formats.items():
        value = rows[row][column] if row < len(rows) and column < len(rows[row]) else None
        if not isinstance(value, int | float) or isinstance(value, bool):
            continue
        unit, side, masks = _meaning(code)
        if unit:
            units[column][row] = unit
        if side:
            # Never three decimals, which could be read as thousands.
            rows[row][column] = f"{value:.10f} {side}"
        elif masks and value >= 0 and value % 1 == 0:
            rows[row][column] = _padded(int(value), masks)
    for (row, column), runs in looks.runs.items():
        text = ""
        for run, raised in runs:
            text += kept_of_raised(text, run) if raised else run
        if text and row < len(rows) and column < len(rows[row]):
            rows[row][column] = text
    sheet = sheet_of(rows)
    sheet.looks, sheet.units = looks, dict(units)
    return sheet


@lru_cache(maxsize=1024)
def _meaning(code: str) -> Meaning:
    sections = [""]
    for quoted, escaped, sign, locale, plain in _TOKEN.findall(code):
        if plain == ";":
            sections.append("")
        else:
            currency = _LOCAL.get((sign, locale.upper().lstrip("0")), sign)
            sections[-1] += quoted + escaped + currency + plain
    masks = sections if "[<" in code else sections[:1]
    if all(re.fullmatch(r"00[-0 /]*0", mask) for mask in masks):
        return Meaning(masks=tuple(masks))
    words = [re.sub(r"[-+#0?,.()\s]+", " ", section).strip() for section in sections]
    if not (numeral := parse_numeral(f"1 {words[0]}")) or numeral.unit == "%":
        return Meaning()
    signed = len(words) > 1 and words[1] != words[0]
    return Meaning(numeral.unit, "" if signed else numeral.side)


def _padded(number: int, masks: tuple[str, ...]) -> str:
    digits = str(number)
    mask = next((mask for mask in masks if mask.count("0") >= len(digits)), masks[-1])
    digits = digits.zfill(mask.count("0"))
    extra = len(digits) - mask.count("0")
    return digits[:extra] + mask.replace("0", "{}").format(*digits[extra:])
