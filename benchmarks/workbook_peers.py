"""What the workbook benchmarks share: running openpyxl and LibreOffice, and marking results."""

import argparse
import io
import json
import math
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import openpyxl

from desktop_agent_sandbox.workbook.calculation.book import Book
from desktop_agent_sandbox.workbook.calculation.dependencies import Dependencies
from desktop_agent_sandbox.workbook.calculation.values import Place, address
from desktop_agent_sandbox.workbook.calculation.writing import with_results

PASSING = ("TODAY", "NOW", "RAND", "RANDBETWEEN", "RANDARRAY")
T = TypeVar("T")


def arguments(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--openpyxl", metavar="PYTHON", help="a Python that has plain openpyxl")
    parser.add_argument("--libreoffice", action="store_true", help="soffice must be on the path")
    return parser


def timed(work: Callable[..., T], *args: object) -> tuple[float, T]:
    """The processor seconds of this process and its children, and what the work gives."""
    start = sum(os.times()[:4])
    result = work(*args)
    return sum(os.times()[:4]) - start, result


def edit(files: list[Path], out: Path, name: str, plain: str | None = None) -> dict[str, str]:
    """Our edit, or that of the Python `plain`. Gives why each file not saved was refused."""
    out.mkdir()
    editor = Path(__file__).with_name("workbook_editor.py")
    command = [plain or sys.executable, editor, "plain" if plain else "ours", name, out]
    done = subprocess.run([*map(str, command), *files], stdout=subprocess.PIPE, check=True)
    return dict(json.loads(done.stdout))


def convert(files: list[Path], out: Path) -> None:
    """Have one LibreOffice open and save all the files. It calculates what has no result."""
    for suffix in {file.suffix for file in files}:
        profile = f"-env:UserInstallation={(out.parent / 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", suffix[1:], "--outdir", out]
        subprocess.run([*command, *(f for f in files if f.suffix == suffix)], capture_output=True)


def bare_copies(files: list[Path], out: Path) -> list[Path]:
    """The workbooks with their stored results removed."""
    out.mkdir()
    for file in files:
        (out / file.name).write_bytes(with_results(Book(file.read_bytes()), {}))
    return [out / file.name for file in files]


def stored(file: Path) -> dict[Place, object]:
    """Every cell's value, by a reader that has no part in the calculation."""
    if not file.exists():
        return {}
    book = openpyxl.load_workbook(io.BytesIO(file.read_bytes()), read_only=True, data_only=True)
    book._date_formats = set()
    for sheet in book.worksheets:
        sheet.reset_dimensions()
    return {
        (sheet.title, cell.row, cell.column): "" if cell.value is None else cell.value
        for sheet in book.worksheets
        for row in sheet.iter_rows()
        for cell in row
        if cell.value is not None or cell.data_type == "str"
    }


def results_of(file: Path) -> dict[Place, object]:
    """The stored results, but for those that rest on the clock or on chance."""
    book, values = Book(file.read_bytes()), stored(file)
    uses = Dependencies(book)
    passing = uses.calling(*PASSING)
    passing |= uses.dependents(passing, book.formulas)
    cells = (cell for place in book.formulas.keys() - passing for cell in book.cells_of(place))
    return {cell: values[cell] for cell in cells if cell in values}


def verdict(expected: dict[Place, object], file: Path) -> tuple[str, str]:
    """Whether all results are "right", or one is "empty" or "wrong"; and the first such."""
    found = stored(file) if expected else {}
    marks = {cell: _mark(value, found.get(cell)) for cell, value in expected.items()}
    for kind in ("wrong", "empty"):
        if cells := sorted(cell for cell in marks if marks[cell] == kind):
            sheet, row, column = first = cells[0]
            return kind, (
                f"{len(cells)} of {len(marks)} {kind}, such as {sheet}!{address(row, column)}: "
                f"{found.get(first)!r} for {expected[first]!r}"
            )
    return "right", ""


def _mark(expected: object, found: object) -> str:
    if isinstance(expected, int | float) and isinstance(found, int | float):
        return "right" if math.isclose(expected, found, rel_tol=1e-9, abs_tol=1e-9) else "wrong"
    return "right" if expected == found else "empty" if found is None else "wrong"
