"""What the made-up businesses share: random columns, and files as offices save them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import xlsxwriter
from numpy.random import Generator


def pick(random: Generator, choices: Sequence[object], count: int) -> np.ndarray:
    """Unevenly, so that groups differ in size, and the first listed is not the largest."""
    weights = random.permutation(np.linspace(1, 3, len(choices)))
    return random.choice(np.array(choices), count, p=weights / weights.sum())


def days(random: Generator, first: str, last: str, count: int) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(np.sort(random.choice(pd.date_range(first, last), count)))


def amounts(random: Generator, low: float, high: float, count: int) -> np.ndarray:
    return random.uniform(low, high, count).round(2)


def save_workbook(
    file: Path, sheets: dict[str, pd.DataFrame], title: str = "", total: str = ""
) -> None:
    """A title moves the header to row 3. The column `total` gets a sum beneath it."""
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yyyy"}) as book:
        bold, header = book.add_format({"bold": True}), 2 if title else 0
        for name, table in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.write(0, 0, title, bold)
            sheet.write_row(header, 0, table.columns, bold)
            for at, row in enumerate(table.itertuples(index=False), header + 1):
                sheet.write_row(at, 0, [None if pd.isna(value) else value for value in row])
            if total in table:
                column, end = table.columns.get_loc(total), header + len(table) + 1
                letter = chr(ord("A") + column)
                formula = f"=SUM({letter}{header + 2}:{letter}{end})"
                sheet.write(end, 0, "Total", bold)
                sheet.write_formula(end, column, formula, bold, table[total].sum())


def save_notes(folder: Path, paths: Sequence[str]) -> None:
    """Small files, no two alike, to rename and move."""
    for path in paths:
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(f"Filed as {path}.\n", "utf-8")
