"""`update_table`: writes the cells that changed back to their file, and leaves the rest alone."""

import csv
import io
import os
import re
from collections.abc import Iterator, Sequence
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

    It must still have the same rows and columns. Each cell that changes is printed.
    """
    file = existing_file(path)
    source = identify(file, Options())
    before = chosen_table(source, sheet, Options())
    if list(table.columns) != list(before.frame.columns) or len(table) != len(before.frame):
        raise TableError("update_table changes values only. Rows and columns must stay the same.")
    if not (changes := list(_changes(before.frame, table))):
        raise TableError("The file has those values already, so nothing was changed.")
    content = file.read_bytes()
    try:
        if source.format == "xlsx":
            _update_workbook(file, before.name or "", before.frame, changes)
        elif source.format == "CSV":
            _update_text(source, before.frame, changes)
        else:
            raise TableError(f"A {source.format} file cannot be edited. Save it as .xlsx first.")
        # Other columns may hold formulas, which follow.
        edited = list(dict.fromkeys(change.column for change in changes))
        after = chosen_table(identify(file, Options()), sheet, Options()).frame
        if after.shape != table.shape or any(_changes(after[edited], table[edited])):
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
) -> tuple[list[int], dict[str, int]]:
    """Where the clean table's rows and columns are among a file's, going by their texts."""
    rows = ([_text(cell) for cell in row] for row in cells)
    numbered = ((at, row) for at, row in enumerate(rows) if any(row))
    header = next((row for _, row in numbered if set(frame.columns) <= set(row)), None)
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
    return found, columns


def _update_workbook(file: Path, name: str, frame: pd.DataFrame, changes: list[_Change]) -> None:
    book = openpyxl.load_workbook(file, keep_vba=file.suffix.lower() == ".xlsm")
    if name not in book.sheetnames:
        raise TableError(_UNTIDY)
    values = openpyxl.load_workbook(file, data_only=True)[name]
    rows, columns = _places(list(values.iter_rows(min_row=1, min_col=1, values_only=True)), frame)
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
    lines = io.StringIO(text, newline="").readlines()
    reader = csv.reader(lines, delimiter=separator)
    records, ends = [], [0]
    for record in reader:
        records.append(record)
        ends.append(reader.line_num)
    written = ["".join(lines[start:end]) for start, end in pairwise(ends)]
    rows, columns = _places(records, frame)
    for record in (records[row] for row in rows):
        record.extend([""] * (max(columns.values()) + 1 - len(record)))
    samples = {
        name: [(records[at][place], frame[name].iat[n]) for n, at in enumerate(rows[:500])]
        for name, place in columns.items()
    }
    for row, column, _, new in changes:
        record, line = records[rows[row]], written[rows[row]]
        record[columns[column]] = _as_written(new, record[columns[column]], samples[column])
        out = io.StringIO()
        csv.writer(out, delimiter=separator).writerow(record)
        written[rows[row]] = out.getvalue()[:-2] + line[len(line.rstrip("\r\n")) :]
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
            raise TableError("Excel would take that text for a formula, so nothing was changed.")
        return "" if new is None else str(new)
    decimals = (re.search(r"([.,])(\d\d?)\D*$", text) for text, _ in samples)
    mark, digits = next((found.groups() for found in decimals if found), (".", ""))
    figure = f"{new:.{len(digits)}f}" if round(new, len(digits)) == new else str(new)
    figure = figure.replace(".", mark)
    return _FIGURE.sub(figure, old, count=1) if _FIGURE.search(old) else figure
