"""`write_table`: workbooks and CSV files that open well in Excel, and in which text stays text."""

import datetime
import decimal
import io
import json
import math
import os
import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from desktop_agent_sandbox.formulas.apostrophes import LOOKS_LIKE_FORMULA, marked
from desktop_agent_sandbox.grids import flattened
from desktop_agent_sandbox.tables.errors import TableError
from desktop_agent_sandbox.workbook.saving import save

_MAX_ROWS, _MAX_COLUMNS, _MAX_CHARACTERS = 1_048_575, 16_384, 32_767
_NOT_AN_AMOUNT = re.compile(
    r"(?i:(?:^|[\W_])(?:id|year|jahr|code|zip|no|number)\b)|[a-z](?:ID|Id)$"
)


def write_table(
    table: object,
    path: str | os.PathLike[str],
    *,
    sheet_name: str = "Sheet1",
    index: bool | None = None,
    formats: Mapping[str, str] | None = None,
) -> None:
    """Saves a DataFrame, or a dict of them by sheet name, as .xlsx, .csv or .tsv.

    index: whether to write the index. By default it is written if it holds more than row numbers.
    formats: Excel number formats by column, such as {"Share": "0.0%"}.
    """
    if isinstance(table, str | os.PathLike):
        raise TypeError('The table comes first: write_table(df, "result.xlsx").')
    file = Path(path)
    by_sheet = isinstance(table, Mapping) and all(
        isinstance(value, pd.DataFrame | pd.Series) for value in table.values()
    )
    tables = table if isinstance(table, Mapping) and by_sheet else {sheet_name: table}
    frames = {str(name): _flat(value, index) for name, value in tables.items()}
    suffix = file.suffix.lower()
    if not frames:
        raise TableError("There is no table to write: the dict is empty.")
    if suffix == ".xlsx":
        content = _workbook(frames, formats or {})
    elif suffix not in (".csv", ".tsv"):
        raise TableError(f'write_table saves .xlsx, .csv or .tsv. Name it "{file.stem}.xlsx".')
    elif len(frames) > 1:
        raise TableError(f'A {suffix} file holds one table. For several, use "{file.stem}.xlsx".')
    else:
        content = _delimited(next(iter(frames.values())), "," if suffix == ".csv" else "\t")
    # Only now, so that a table that cannot be written leaves an earlier file as it was.
    file.parent.mkdir(parents=True, exist_ok=True)
    if suffix == ".xlsx":
        save(content, file)
    else:
        file.write_bytes(content)


def _flat(table: Any, index: bool | None) -> pd.DataFrame:
    return flattened(table if isinstance(table, pd.Series) else pd.DataFrame(table), index)


def _delimited(frame: pd.DataFrame, separator: str) -> bytes:
    guarded = marked(frame, LOOKS_LIKE_FORMULA.match)
    text: str = guarded.to_csv(sep=separator, index=False, lineterminator="\r\n")
    # Excel takes a file for UTF-8 only if it starts with the mark.
    return text.encode("utf-8-sig", "replace")


def _workbook(frames: dict[str, pd.DataFrame], formats: Mapping[str, str]) -> bytes:
    import xlsxwriter

    if unknown := set(formats) - {name for frame in frames.values() for name in frame.columns}:
        raise TableError(f"formats= names {min(unknown)!r}, which is not a column.")
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"remove_timezone": True, "in_memory": True}) as book:
        for name, frame in zip(_sheet_names(list(frames)), frames.values(), strict=True):
            if len(frame) > _MAX_ROWS or frame.shape[1] > _MAX_COLUMNS:
                raise TableError(
                    f"A sheet holds {_MAX_ROWS:,} rows and {_MAX_COLUMNS:,} columns, and this "
                    f"table has {len(frame):,} and {frame.shape[1]:,}. Save it as .csv."
                )
            _write_sheet(book, book.add_worksheet(name), frame, formats)
    return content.getvalue()


def _sheet_names(wanted: list[str]) -> list[str]:
    names: list[str] = []
    for text in wanted:
        name = base = re.sub(r"[\[\]:*?/\\\x00-\x1f]", "-", text)[:31].strip("' ") or "Sheet"
        number = 1
        while name.lower() in (taken.lower() for taken in names):
            number += 1
            name = f"{base[:25]} ({number})"
        names.append(name)
    return names


def _write_sheet(book: Any, sheet: Any, frame: pd.DataFrame, formats: Mapping[str, str]) -> None:
    heading = {"bold": True, "bottom": 1, "bg_color": "#E8EDF2"}
    for place, (name, column) in enumerate(frame.items()):
        values = [_cell(value) for value in column.tolist()]
        code = formats.get(name) or _number_format(name, values)
        style = book.add_format({"num_format": code})
        moment = style if code.startswith("yyyy") or name in formats else None
        sheet.write_string(0, place, name, book.add_format(heading))
        for row, value in enumerate(values, 1):
            if isinstance(value, str):
                sheet.write_string(row, place, value)
            elif isinstance(value, bool):
                sheet.write_boolean(row, place, value)
            elif isinstance(value, datetime.date):
                moment = moment or book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
                sheet.write_datetime(row, place, value, moment)
            elif value is not None:
                sheet.write_number(row, place, value, style)
        # The heading also needs room for its filter button.
        widths = [_width(name) + 3, *(_shown_width(value, code) for value in _extremes(values))]
        sheet.set_column(place, place, min(max(8, *widths) + 1, 60))
    sheet.freeze_panes(1, 0)
    if frame.shape[1]:
        sheet.autofilter(0, 0, len(frame), frame.shape[1] - 1)


def _cell(value: Any) -> Any:
    """The value as something that Excel holds without loss."""
    if isinstance(value, np.generic):
        value = pd.Timestamp(value) if isinstance(value, np.datetime64) else value.item()
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, int):
        # Excel keeps 15 digits.
        return value if abs(value) < 10**15 else str(value)
    if isinstance(value, float | decimal.Decimal):
        return float(value) if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, datetime.date) and value.year >= 1900:
        return value
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False, default=str)
    if len(text := str(value)) > _MAX_CHARACTERS:
        raise TableError(f"A cell holds {_MAX_CHARACTERS:,} characters at most. Save it as .csv.")
    return text


def _number_format(name: str, values: list[Any]) -> str:
    numbers = [value for value in values if type(value) in (int, float)]
    moments = [value for value in values if isinstance(value, datetime.date)]
    if moments and not numbers:
        timed = any(
            isinstance(m, datetime.datetime) and m.time() != datetime.time() for m in moments
        )
        return "yyyy-mm-dd hh:mm:ss" if timed else "yyyy-mm-dd"
    if not numbers:
        return "General"
    if all(number % 1 == 0 for number in numbers):
        years = all(1900 <= number <= 2100 for number in numbers)
        return "0" if years or _NOT_AN_AMOUNT.search(name) else "#,##0"
    smallest = min(abs(number) for number in numbers if number)
    if all(abs(round(number, 2) - number) < 1e-9 for number in numbers) and smallest > 1e-9:
        return "#,##0.00"
    if smallest < 0.001:
        return "General"
    return "#,##0.00" if max(map(abs, numbers)) >= 1000 and smallest >= 1 else "#,##0.0000"


def _extremes(values: list[Any]) -> list[Any]:
    """The first values, and the numbers that are widest: Excel shows #### if one does not fit."""
    numbers = [value for value in values if type(value) in (int, float)]
    return values[:500] + ([min(numbers), max(numbers)] if numbers else [])


def _shown_width(value: Any, code: str) -> int:
    if isinstance(value, datetime.date):
        return len(code) if code.startswith("yyyy") else 19
    if type(value) in (int, float):
        return len(f"{value:,.0f}") + (6 if code == "General" else len(code.lstrip("#,0")) + 1)
    return _width(str(value or ""))


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text[:60])
