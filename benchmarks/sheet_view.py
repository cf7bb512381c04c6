"""Opens every sheet of the workbooks in DATA as the window does, and times a long sheet.

Usage: python benchmarks/sheet_view.py DATA

Times are CPU time. The long sheet is set beside openpyxl's read-only pass over the same file.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import msgspec
import openpyxl
import xlsxwriter

from desktop_agent_sandbox.protocol.sheets import SheetView
from desktop_agent_sandbox.workbook.view.sheet import VALUES_ONLY, view_sheet

ROWS, COLUMNS = 50_000, 10


def timed(path: Path, name: str | None, first: int = 1) -> tuple[SheetView, float]:
    start = time.process_time()
    sent = msgspec.msgpack.encode(view_sheet(str(path), name, first))
    return msgspec.msgpack.decode(sent, type=SheetView), time.process_time() - start


def long_sheet(path: Path) -> str:
    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        for y in range(ROWS):
            sheet.write_row(y, 0, [y * COLUMNS + x + 0.5 for x in range(COLUMNS)])
    start = time.process_time()
    book = openpyxl.load_workbook(path, read_only=True)
    assert sum(1 for _ in book.active.values) == ROWS
    peer = time.process_time() - start
    book.close()
    first, last = (timed(path, None, row)[1] for row in (1, ROWS - 4000))
    return f"{first:.1f}; {last:.1f}; {peer:.1f}"


def main(data: Path) -> int:
    files, whole, seconds = sorted(data.glob("*.xls[xm]")), 0, []
    for path in files:
        views = [timed(path, tab.name) for tab in timed(path, None)[0].tabs]
        seconds += [spent for _, spent in views]
        if views and not any(view.error or VALUES_ONLY in view.notes for view, _ in views):
            whole += 1
        else:
            print(f"{path.name} does not open in full", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        long = long_sheet(Path(folder, "long.xlsx"))
    print("| Measure | Result |\n|---|---|")
    print(f"| Workbooks whose every sheet opens with its formatting | {whole} of {len(files)} |")
    typical = statistics.median(seconds)
    print(f"| Seconds a sheet, median and most | {typical:.2f}; {max(seconds):.1f} |")
    print(f"| Seconds for {ROWS:,} rows: first part; last part; openpyxl's pass | {long} |")
    return whole != len(files)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1])))
