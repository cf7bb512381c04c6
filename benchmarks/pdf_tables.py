"""How many PDFs give every row of numbers whole, beside pdfplumber and camelot.

    python benchmarks/pdf_tables.py DATA [--readers read_table pdfplumber camelot] [--rows]

DATA holds the PDFs of the ICDAR 2013 table competition, each with its cells in NAME-str.xml.
A labelled row with a number in it is whole if some row that was read has just those numbers, in
order and each in a cell of its own. Camelot is no dependency: run it from an environment of its
own, with --readers camelot.
"""

import argparse
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

Row = list[str]
# The rows of all of a file's tables, and whether they came with a warning.
Reader = Callable[[Path], tuple[list[Row], bool]]

NUMBER = re.compile(r"[(\[]?[-–−+]?[$€£]? ?\.?\d+(?:[.,]\d+| \d{3})* ?%?[)\]]?")
YEAR = re.compile(r"(19|20)\d\d")


def numbers(row: Row) -> tuple[str, ...]:
    """Each number's digits, so that 1,250.0 equals 1250, and 52% equals 0.52."""
    cells = (" ".join(cell.split()) for cell in row)
    return tuple(re.sub(r"\D", "", cell).strip("0") for cell in cells if NUMBER.fullmatch(cell))


def labelled_rows(labels: Path) -> list[Row]:
    found = []
    for region in ElementTree.parse(labels).iter("region"):
        rows = defaultdict(list)
        for cell in sorted(region.iter("cell"), key=lambda cell: int(cell.attrib["start-col"])):
            rows[int(cell.attrib["start-row"])].append((cell.findtext("content") or "").strip())
        found += [row for _, row in sorted(rows.items()) if not names_years(row)]
    return [row for row in found if numbers(row)]


def names_years(row: Row) -> bool:
    return all(YEAR.fullmatch(cell) for cell in row if NUMBER.fullmatch(cell))


def with_read_table(path: Path) -> tuple[list[Row], bool]:
    from desktop_agent_sandbox.tables.choosing import all_tables
    from desktop_agent_sandbox.tables.errors import NoTableError
    from desktop_agent_sandbox.tables.formats.detect import identify
    from desktop_agent_sandbox.tables.options import Options

    options = Options(keep_totals=True)
    try:
        tables = list(all_tables(identify(path, options), options))
    except NoTableError:
        return [], False
    rows = []
    for table in tables:
        # A number that heads a column ends a name that may be joined from several rows.
        rows.append([name.split()[-1] for name in table.frame.columns])
        rows += [[spelled(value) for value in row] for row in table.frame.itertuples(index=False)]
    return rows, any(note.warns for table in tables for note in table.notes)


def spelled(value: object) -> str:
    return f"{value:.8f}" if isinstance(value, float) else str(value)


def with_pdfplumber(path: Path, strategy: str) -> tuple[list[Row], bool]:
    import pdfplumber

    settings = {"vertical_strategy": strategy, "horizontal_strategy": strategy}
    with pdfplumber.open(path) as document:
        tables = [table for page in document.pages for table in page.extract_tables(settings)]
    return [[cell or "" for cell in row] for table in tables for row in table], False


def with_camelot(path: Path, flavor: str) -> tuple[list[Row], bool]:
    camelot: Any = __import__("camelot")
    tables = camelot.read_pdf(str(path), pages="all", flavor=flavor, suppress_stdout=True)
    return [row for table in tables for row in table.data], False


READERS: dict[str, Reader] = {
    "read_table": with_read_table,
    **{f"pdfplumber, {s}": partial(with_pdfplumber, strategy=s) for s in ("lines", "text")},
    **{f"camelot, {f}": partial(with_camelot, flavor=f) for f in ("lattice", "stream", "hybrid")},
}


def missed(wanted: list[Row], read: list[Row]) -> list[Row]:
    left = Counter(map(numbers, read))
    lost = []
    for row in wanted:
        left[numbers(row)] -= 1
        if left[numbers(row)] < 0:
            lost.append(row)
    return lost


def score(name: str, files: list[Path], show_rows: bool) -> str:
    right = silent = alarms = rows = whole = 0
    start = time.process_time()
    for file in files:
        wanted = labelled_rows(file.with_name(f"{file.stem}-str.xml"))
        try:
            read, warned = READERS[name](file)
        except Exception as error:
            print(f"{name} fails on {file.name}: {error!r}")
            read, warned = [], True
        lost = missed(wanted, read)
        right += not lost
        silent += bool(lost) and not warned
        alarms += warned and not lost
        rows, whole = rows + len(wanted), whole + len(wanted) - len(lost)
        if show_rows and (lost or warned):
            print(f"{file.name}: {len(lost)} of {len(wanted)} rows missed, warned: {warned}")
            print(*(f"    {row}" for row in lost[:4]), sep="\n")
    cells = (name, f"{right} of {len(files)}", silent, alarms, f"{whole / rows:.1%}")
    return f"| {' | '.join(map(str, cells))} | {time.process_time() - start:.0f} s |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--readers", nargs="*", default=["read_table", "pdfplumber"])
    parser.add_argument("--rows", action="store_true", help="show rows that were missed")
    arguments = parser.parse_args()
    files = sorted(arguments.data.glob("*.pdf"))
    names = [name for name in READERS if name.split(",")[0] in arguments.readers]
    lines = [score(name, files, arguments.rows) for name in names]
    print("| Reader | Files right | Wrong, no warning | Right, warned | Rows whole | CPU time |")
    print("|---|---|---|---|---|---|", *lines, sep="\n")


if __name__ == "__main__":
    main()
