"""How many workbooks get Excel's results back, once their stored results have been removed.

    python benchmarks/workbook_formulas.py FOLDER [--openpyxl PYTHON] [--libreoffice] [--verbose]

Workbooks with no stored result are left out. Formulas that use the clock or chance are not marked,
nor are those that depend on them. Times are processor seconds.
"""

import io
import tempfile
import warnings
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import xlsxwriter
from workbook_peers import arguments, bare_copies, convert, edit, results_of, timed, verdict

from desktop_agent_sandbox.workbook.calculation.results import calculate


def time_lookups(count: int = 40_000, keys: int = 5_000) -> None:
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        orders, prices = book.add_worksheet("Orders"), book.add_worksheet("Prices")
        for row in range(keys):
            prices.write_row(row, 0, [f"k{row}", row + 1])
        for row in range(count):
            lookup = f"=VLOOKUP(A{row + 1},Prices!$A$1:$B${keys},2,FALSE)"
            orders.write_row(row, 0, [f"k{row * 7 % keys}", lookup])
    seconds, calculated = timed(calculate, file.getvalue())
    results = calculated.results
    right = sum(results.get(("Orders", n + 1, 2)) == ((n * 7 % keys + 1,),) for n in range(count))
    print(f"{count:,} lookups into {keys:,} rows: {right:,} right in {seconds:.1f} s", flush=True)


def calculate_all(files: list[Path], out: Path) -> None:
    out.mkdir()
    for file in files:
        (out / file.name).write_bytes(calculate(file.read_bytes()).content)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--verbose", action="store_true", help="name each workbook that we miss")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    time_lookups()
    files = sorted(options.folder.glob("*.xls[xm]"))
    excel = {file: results for file in files if (results := results_of(file))}
    print(f"{len(excel)} of {len(files)} workbooks have results to mark", flush=True)
    ways: dict[str, Callable[[list[Path], Path], object]] = {"Desktop Agent": calculate_all}
    if options.openpyxl:
        ways["openpyxl"] = lambda files, out: edit(files, out, "no edit", options.openpyxl)
    if options.libreoffice:
        ways["LibreOffice"] = convert
    with tempfile.TemporaryDirectory() as folder:
        bare = bare_copies(list(excel), Path(folder, "bare"))
        for name, way in ways.items():
            seconds, _ = timed(way, bare, out := Path(folder, name))
            count = Counter[str]()
            for file, expected in excel.items():
                kind, why = verdict(expected, out / file.name)
                count[kind] += 1
                if why and options.verbose and way is calculate_all:
                    print(f"    {file.name}: {why}")
            print(
                f"{name}: all right {count['right']} ({count['right'] / len(excel):.1%}), "
                f"some empty {count['empty']}, with a wrong value {count['wrong']} "
                f"({count['wrong'] / len(excel):.1%}); {seconds / len(excel):.2f} s each",
                flush=True,
            )


if __name__ == "__main__":
    main()
