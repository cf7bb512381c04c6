"""How many workbooks get Excel's results back, once their stored results have been removed.

    python benchmarks/workbook_formulas.py FOLDER [--part seen|held-back] [--peers] [--verbose]

Every third workbook, by name, is the part that was held back during development. Formulas that
use the clock or chance are not marked, nor are those that depend on them. `--peers` adds openpyxl
and LibreOffice, whose `soffice` must be on the path. Times are processor seconds.
"""

import argparse
import io
import math
import os
import statistics
import subprocess
import tempfile
import warnings
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import openpyxl
import xlsxwriter

from desktop_agent_sandbox.workbook.calculation.book import Book
from desktop_agent_sandbox.workbook.calculation.dependencies import Dependencies
from desktop_agent_sandbox.workbook.calculation.results import calculate
from desktop_agent_sandbox.workbook.calculation.values import Place, address
from desktop_agent_sandbox.workbook.calculation.writing import with_results

PASSING = ("TODAY", "NOW", "RAND", "RANDBETWEEN", "RANDARRAY")


def by_openpyxl(content: bytes) -> bytes:
    openpyxl.load_workbook(io.BytesIO(content), preserve=False).save(saved := io.BytesIO())
    return saved.getvalue()


def by_libreoffice(content: bytes) -> bytes:
    profile = Path(tempfile.gettempdir(), "workbook-formulas-profile").as_uri()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.xlsx").write_bytes(content)
        command = ["soffice", f"-env:UserInstallation={profile}", "--headless"]
        command += ["--convert-to", "xlsx", "--outdir", "out", "in.xlsx"]
        subprocess.run(command, cwd=folder, capture_output=True, timeout=300, check=True)
        return Path(folder, "out", "in.xlsx").read_bytes()


def stored(content: bytes) -> dict[Place, object]:
    """Every cell's value, by a reader that has no part in the calculation."""
    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    book._date_formats = set()
    return {
        (sheet.title, cell.row, cell.column): "" if cell.value is None else cell.value
        for sheet in book.worksheets
        for row in sheet.iter_rows()
        for cell in row
        if cell.value is not None or cell.data_type == "str"
    }


def marked_cells(book: Book) -> list[Place]:
    uses = Dependencies(book)
    passing = uses.calling(*PASSING)
    passing |= uses.dependents(passing, book.formulas)
    return [cell for place in book.formulas.keys() - passing for cell in book.cells_of(place)]


def mark(excel: object, found: object) -> str:
    if isinstance(excel, int | float) and isinstance(found, int | float):
        return "right" if math.isclose(excel, found, rel_tol=1e-9, abs_tol=1e-9) else "wrong"
    return "right" if excel == found else "empty" if found is None else "wrong"


def processor_seconds() -> float:
    return sum(os.times()[:4])


def time_lookups(count: int = 40_000, keys: int = 5_000) -> None:
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        orders, prices = book.add_worksheet("Orders"), book.add_worksheet("Prices")
        for row in range(keys):
            prices.write_row(row, 0, [f"k{row}", row + 1])
        for row in range(count):
            lookup = f"=VLOOKUP(A{row + 1},Prices!$A$1:$B${keys},2,FALSE)"
            orders.write_row(row, 0, [f"k{row * 7 % keys}", lookup])
    start = processor_seconds()
    results = calculate(file.getvalue()).results
    seconds = processor_seconds() - start
    right = sum(results.get(("Orders", n + 1, 2)) == ((n * 7 % keys + 1,),) for n in range(count))
    print(f"{count:,} lookups into {keys:,} rows: {right:,} right in {seconds:.1f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--part", choices=("seen", "held-back"))
    parser.add_argument("--peers", action="store_true")
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    time_lookups()
    files = sorted(options.folder.glob("*.xls[xm]"))
    if options.part:
        files = [f for n, f in enumerate(files) if (n % 3 == 2) == (options.part == "held-back")]
    ways: dict[str, Callable[[bytes], bytes]] = {"Desktop Agent": lambda c: calculate(c).content}
    ways |= {"openpyxl": by_openpyxl, "LibreOffice": by_libreoffice} if options.peers else {}
    verdicts = {name: Counter[str]() for name in ways}
    times: dict[str, list[float]] = {name: [] for name in ways}
    for file in files:
        book, excel = Book(file.read_bytes()), stored(file.read_bytes())
        bare, cells = with_results(book, {}), [c for c in marked_cells(book) if c in excel]
        for name, way in ways.items():
            start = processor_seconds()
            content = way(bare)
            times[name].append(processor_seconds() - start)
            found = stored(content)
            marks = {cell: mark(excel[cell], found.get(cell)) for cell in cells}
            verdict = next((v for v in ("wrong", "empty") if v in marks.values()), "right")
            verdicts[name][verdict] += 1
            if options.verbose and verdict != "right":
                cell = min(cell for cell in cells if marks[cell] == verdict)
                print(name, file.name, dict(Counter(marks.values())), cell[0], address(*cell[1:]))
                print(f"  {excel[cell]!r} in Excel, and here {found.get(cell)!r}", flush=True)
    print(f"{len(files)} workbooks")
    for name, count in verdicts.items():
        print(
            f"{name}: all right {count['right']} ({count['right'] / len(files):.1%}), "
            f"some empty {count['empty']}, with a wrong value {count['wrong']} "
            f"({count['wrong'] / len(files):.1%}); median {statistics.median(times[name]):.2f} s, "
            f"longest {max(times[name]):.1f} s"
        )


if __name__ == "__main__":
    main()
