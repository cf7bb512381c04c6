"""`update_table`: writes the cells that changed back to their file, and leaves the rest alone."""

import csv
import io
import os
import re
from collections.abc import Iterator, Sequence
from copy import copy
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import openpyxl
import pandas as pd

from desktop_agent_sandbox.formulas.apostrophes import LOOKS_LIKE_FORMULA
from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_sandbox.tables.choosing import chosen_table
from desktop_agent_sandbox.tables.errors import TableError
from desktop_agent_sandbox.tables.formats.detect import TableFile, identify
from desktop_agent_sandbox.tables.formats.dialect import sniff
from desktop_agent_sandbox.tables.options import Options
from desktop_agent_sandbox.tables.paths import existing_file

_CHANGES_SHOWN = 20
_DATE_FORMATS = ("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%Y/%m/%d")
_FIGURE = re.compile(r"-?\d(?:[\d.,]*\d)?")
_LIKE_A_FORMULA = "Excel would take that text for a formula, so nothing was changed."
_UNTIDY = "The table is too untidy to tell which cells to change, so nothing was changed."


class _Change(NamedTuple):
    # Of the clean table.
    row: int
    column: str
    old: Any
    new: Any


def update_table(
    table: pd.DataFrame, path: str | os.PathLike[str], sheet: str | int | None = None
) -> None:
    """Saves what `read_table` gave, with other values, to its .xlsx, .xlsm or .csv file.

    It must still have the same rows and columns, which new columns may follow. Each cell that
    changes is printed.
    """
    file = existing_file(path)
    source = identify(file, Options())
    before = chosen_table(source, sheet, Options())
    own = list(before.frame.columns)
    if list(table.columns[: len(own)]) != own or len(table) != len(before.frame):
        raise TableError("update_table changes values and adds columns. The rest must stay.")
    if not (changes := list(_changes(before.frame.reindex(columns=table.columns), table))):
        raise TableError("The file has those values already, so nothing was changed.")
    content = file.read_bytes()
    try:
        if source.format == "xlsx":
            _update_workbook(file, before.name or "", before.frame, changes)
        elif source.format == "CSV":
            _update_text(source, before.frame, changes)
        else:
            raise TableError(f"A {source.format} file cannot be edited. Save it as .xlsx first.")
        # A workbook's other columns may hold formulas, which follow. A text file's line is
        # written anew, which could spoil any of its cells.
        kept = own if source.format == "CSV" else []
        checked = list(dict.fromkeys([*kept, *(change.column for change in changes)]))
        after = chosen_table(identify(file, Options()), sheet, Options()).frame
        if (
            len(after) != len(table)
            or set(checked) - set(after)
            or any(_changes(after[checked], table[checked]))
        ):
            raise TableError(_UNTIDY)
    except BaseException:
        file.write_bytes(content)
        raise
    for row, column, old, new in changes[:_CHANGES_SHOWN]:
        print(f"{_shown(before.frame.iat[row, 0])}: {column} was {_shown(old)}, now {_shown(new)}")
    if len(changes) > _CHANGES_SHOWN:
        print(f"{counted(len(changes), 'cell')} changed in all")


def _changes(before: pd.DataFrame, after: pd.DataFrame) -> Iterator[_Change]:
    for name in before.columns:
        pairs = zip(
            map(_value, before[name].tolist()), map(_value, after[name].tolist()), strict=True
        )
        yield from (_Change(row, name, a, b) for row, (a, b) in enumerate(pairs) if a != b)


def _value(cell: Any) -> Any:
    if pd.isna(cell) or cell == "":
        return None
    if isinstance(cell, float):
        # Without the noise that arithmetic leaves in the last digits.
        return int(cell) if cell.is_integer() else float(f"{cell:.15g}")
    return cell


def _shown(value: Any) -> str:
    return "blank" if _value(value) is None else str(_value(value)).removesuffix(" 00:00:00")


def _text(cell: object) -> str:
    return "" if cell is None else " ".join(str(cell).split())


def _places(
    cells: Sequence[Sequence[object]], frame: pd.DataFrame
) -> tuple[int, list[int], dict[str, int]]:
    """Where the clean table's heading, rows and columns are in a file, going by their texts."""
    rows = ([_text(cell) for cell in row] for row in cells)
    numbered = ((at, row) for at, row in enumerate(rows) if any(row))
    headers = ((at, row) for at, row in numbered if set(frame.columns) <= set(row))
    top, header = next(headers, (0, None))
    if header is None:
        raise TableError(_UNTIDY)
    columns = {name: header.index(name) for name in frame.columns}
    found = []
    for record in frame.to_dict("records"):
        texts = {columns[str(n)]: _text(v) for n, v in record.items() if isinstance(v, str)}
        fitting = (
            at
            for at, row in numbered
            if all(row[place : place + 1] == [text] for place, text in texts.items())
        )
        if (at := next(fitting, None)) is None:
            raise TableError(_UNTIDY)
        found.append(at)
    return top, found, columns


def _added(
    changes: list[_Change], columns: dict[str, int], cells: Sequence[Sequence[object]]
) -> dict[str, int]:
    """Where each new column goes, which is right beside the table."""
    names = dict.fromkeys(change.column for change in changes if change.column not in columns)
    first = max(columns.values()) + 1
    if any(_text(cell) for row in cells for cell in row[first : first + len(names)]):
        raise TableError("The cells beside the table are in use, so nothing was changed.")
    if any(LOOKS_LIKE_FORMULA.match(str(name)) for name in names):
        raise TableError(_LIKE_A_FORMULA)
    return {name: place for place, name in enumerate(names, first)}


def _update_workbook(file: Path, name: str, frame: pd.DataFrame, changes: list[_Change]) -> None:
    book = openpyxl.load_workbook(file, keep_vba=file.suffix.lower() == ".xlsm")
    if name not in book.sheetnames:
        raise TableError(_UNTIDY)
    values = openpyxl.load_workbook(file, data_only=True)[name]
    cells = list(values.iter_rows(min_row=1, min_col=1, values_only=True))
    top, rows, columns = _places(cells, frame)
    for heading, place in _added(changes, columns, cells).items():
        columns[heading] = place
        cell, beside = book[name].cell(top + 1, place + 1, heading), book[name].cell(top + 1, place)
        for look in ("font", "fill", "border", "alignment"):
            setattr(cell, look, copy(getattr(beside, look)))
    for row, column, _, new in changes:
        cell = book[name].cell(rows[row] + 1, columns[column] + 1)
        if cell.data_type == "f":
            raise TableError(f"{cell.coordinate} holds a formula, so nothing was changed.")
        cell.value = new.to_pydatetime() if isinstance(new, pd.Timestamp) else new
        if isinstance(new, str):
            cell.data_type = "s"
    book.save(file)


def _update_text(source: TableFile, frame: pd.DataFrame, changes: list[_Change]) -> None:
    text = source.path.read_bytes().decode(source.encoding)
    separator = sniff(text[: 2**16], None).separator
    if len(separator) > 1:
        raise TableError(_UNTIDY)
    lines = io.StringIO(text, newline="").readlines()
    reader = csv.reader(lines, delimiter=separator)
    records, ends = [], [0]
    for record in reader:
        records.append(record)
        ends.append(reader.line_num)
    written = ["".join(lines[start:end]) for start, end in pairwise(ends)]
    top, rows, columns = _places(records, frame)
    added = _added(changes, columns, records)
    for record in (records[row] for row in (top, *rows)):
        record.extend([""] * (max((columns | added).values()) + 1 - len(record)))
    samples = {
        name: [(records[at][place], frame[name].iat[n]) for n, at in enumerate(rows[:500])]
        for name, place in columns.items()
    }
    # A new column's figures and dates are written as those of the others are.
    usual = [pair for each in samples.values() for pair in each if not isinstance(pair[1], str)]
    for heading, place in added.items():
        records[top][place], columns[heading] = heading, place
        samples[heading] = usual
    for row, column, _, new in changes:
        record = records[rows[row]]
        record[columns[column]] = _as_written(new, record[columns[column]], samples[column])
    for at in (top, *rows) if added else (rows[change.row] for change in changes):
        out, line = io.StringIO(), written[at]
        csv.writer(out, delimiter=separator).writerow(records[at])
        written[at] = out.getvalue()[:-2] + line[len(line.rstrip("\r\n")) :]
    source.path.write_bytes("".join(written).encode(source.encoding))


def _as_written(new: Any, old: str, samples: list[tuple[str, Any]]) -> str:
    """In the manner of the column's other cells, each of which comes with its value."""
    if isinstance(new, pd.Timestamp):
        dates = [(text, value) for text, value in samples if isinstance(value, pd.Timestamp)]
        fitting = (f for f in _DATE_FORMATS if all(text == v.strftime(f) for text, v in dates))
        form = next(fitting, "")
        return new.strftime(form) if form else _shown(new)
    if isinstance(new, bool) or not isinstance(new, int | float):
        if LOOKS_LIKE_FORMULA.match(_shown(new)):
            raise TableError(_LIKE_A_FORMULA)
        return "" if new is None else str(new)
    figures = (text for text, value in samples if not isinstance(value, pd.Timestamp))
    decimals = (re.search(r"([.,])(\d\d?)\D*$", text) for text in figures)
    mark, digits = next((found.groups() for found in decimals if found), (".", ""))
    figure = f"{new:.{len(digits)}f}" if round(new, len(digits)) == new else str(new)
    figure = figure.replace(".", mark)
    return _FIGURE.sub(figure, old, count=1) if _FIGURE.search(old) else figure
