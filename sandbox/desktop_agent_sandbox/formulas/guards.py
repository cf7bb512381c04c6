"""The changes to pandas, csv, openpyxl and XlsxWriter that make them save data's text as text.

Each workbook library decides in one private method that a string is a formula. Everything that
saves a workbook passes through it: `to_excel`, a Styler, `append`, `write_row` and the rest.
"""

import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import wraps
from importlib import import_module
from typing import Any

from desktop_agent_sandbox.formulas.apostrophes import WORKS_AS_FORMULA, marked
from desktop_agent_sandbox.formulas.origin import (
    STARTS,
    formula_was_read,
    is_meant_as_formula,
    table_was_read,
    text_was_read,
)


def guard_all() -> None:
    """For an export, which has no hook that waits for a library's import."""
    for name, guard in GUARDS.items():
        with suppress(ImportError):
            guard(import_module(name))


def _guard_openpyxl(openpyxl: Any) -> None:
    cell_type, parser_type = openpyxl.cell.Cell, openpyxl.worksheet._reader.WorkSheetParser
    bind, parse = cell_type._bind_value, parser_type.parse_cell

    def bind_value(cell: Any, value: object) -> None:
        unchanged = cell.data_type == "f" and cell._value == value
        bind(cell, value)
        if cell.data_type == "f" and isinstance(value, str):
            cell.data_type = "f" if unchanged or is_meant_as_formula(value) else "s"

    def parse_cell(parser: Any, element: object) -> Any:
        cell = parse(parser, element)
        if isinstance(value := cell["value"], str) and "=" in value:
            (formula_was_read if cell["data_type"] == "f" else text_was_read)(value)
        return cell

    cell_type._bind_value, parser_type.parse_cell = bind_value, parse_cell


def _guard_xlsxwriter(xlsxwriter: Any) -> None:
    sheet_type = xlsxwriter.worksheet.Worksheet
    write = sheet_type._write_token_as_string

    def write_token(sheet: Any, token: str, *place_and_cell: Any) -> Any:
        if token.startswith(STARTS) and not is_meant_as_formula(token):
            return sheet._write_string(*place_and_cell)
        return write(sheet, token, *place_and_cell)

    sheet_type._write_token_as_string = write_token


def _guard_pandas(pandas: Any) -> None:
    # `read_csv`, `read_excel` and `read_html` all end in this reader.
    reader_type, table_type = pandas.io.parsers.TextFileReader, pandas.core.generic.NDFrame
    read, to_csv = reader_type.read, table_type.to_csv

    def noted_read(*args: Any, **options: Any) -> Any:
        table_was_read(frame := read(*args, **options))
        return frame

    def guarded_to_csv(table: Any, path_or_buf: object = None, *args: Any, **options: Any) -> Any:
        if opens_in_excel(path_or_buf):
            table = marked(table, would_run, names=options.get("columns") is None)
        return to_csv(table, path_or_buf, *args, **options)

    # pandas pins its warnings on the first caller from outside its folder: the step, not these.
    for wrapper in (noted_read, guarded_to_csv):
        inside_pandas = os.path.join(pandas.__path__[0], "<guarded>")
        wrapper.__code__ = wrapper.__code__.replace(co_filename=inside_pandas)
    reader_type.read, table_type.to_csv = wraps(read)(noted_read), wraps(to_csv)(guarded_to_csv)


class _MarkingWriter:
    """A writer of the csv module that puts an apostrophe before text that Excel would run."""

    def __init__(self, writer: Any) -> None:
        self._writer, self.dialect = writer, writer.dialect

    def writerow(self, row: Iterable[object]) -> Any:
        return self._writer.writerow(
            [f"'{cell}" if isinstance(cell, str) and would_run(cell) else cell for cell in row]
        )

    def writerows(self, rows: Iterable[Iterable[object]]) -> None:
        for row in rows:
            self.writerow(row)


def _guard_csv(csv: Any) -> None:
    plain = csv.writer

    def writer(file: object, *args: Any, **options: Any) -> Any:
        made = plain(file, *args, **options)
        # pandas has marked whole columns by now, which is far quicker.
        is_pandas = sys._getframe(1).f_globals.get("__name__", "").startswith("pandas.")
        return _MarkingWriter(made) if opens_in_excel(file) and not is_pandas else made

    csv.writer = writer


def opens_in_excel(target: object) -> bool:
    name = target if isinstance(target, str | os.PathLike) else getattr(target, "name", "")
    return str(name).lower().endswith((".csv", ".tsv"))


def would_run(text: str) -> bool:
    return bool(WORKS_AS_FORMULA.match(text)) and not (
        text.startswith("=") and is_meant_as_formula(text)
    )


GUARDS: dict[str, Callable[[Any], None]] = {
    "csv": _guard_csv,
    "openpyxl": _guard_openpyxl,
    "xlsxwriter": _guard_xlsxwriter,
    "pandas": _guard_pandas,
}
