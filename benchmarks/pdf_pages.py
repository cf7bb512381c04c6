"""Whether ten times the pages of a statement cost at most ten times the time.

python -m benchmarks.pdf_pages [PAGES ...]
"""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import mean

import pdfplumber

from desktop_agent_sandbox.tables import read_table
from tests.printing import SHOPS, Paper, money

ROWS = 45


def statement(pages: int, balance: int, path: Path) -> Path:
    paper = Paper()
    for page in range(pages):
        rows = [["Date", "Details", "Paid out", "Paid in", "Balance"]]
        for number in range(page * ROWS, (page + 1) * ROWS):
            cents = number * 7919 % 90_001 + 1
            balance -= cents
            day = f"{number * 28 // (pages * ROWS) + 1:02}/03/2025"
            rows.append([day, SHOPS[number % 2], money(cents), "", money(balance)])
        if page:
            paper.turn()
        paper.text(50, 50, "Example Bank", size=16)
        paper.rows(100, rows)
        paper.text(550, 815, f"Page {page + 1}", 1)
    return paper.save(path)


def ours(path: Path, pages: int) -> float:
    start = time.process_time()
    if len(read_table(path)) != pages * ROWS:
        raise SystemExit(f"Rows of the {pages} pages were lost.")
    return time.process_time() - start


def peers(path: Path) -> float:
    start = time.process_time()
    with pdfplumber.open(path) as document:
        for page in document.pages:
            page.extract_table({"vertical_strategy": "text", "horizontal_strategy": "text"})
            page.close()
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=int, nargs="*", default=[2, 20, 200])
    sizes = parser.parse_args().pages
    print("| Pages | CPU time | Times the row above | Times pdfplumber's |\n|--:|--:|--:|--:|")
    before = None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "statement.pdf")
        ours(statement(1, 10**10, path), 1)
        for pages in sizes:
            # As many pages in all at each size, with other figures in each run to defeat the cache.
            runs = range(max(sizes) // pages)
            time_taken = mean(ours(statement(pages, 10**10 + n, path), pages) for n in runs)
            growth = f"{time_taken / before:.1f}" if before else ""
            print(f"| {pages} | {time_taken:.2f} s | {growth} | {time_taken / peers(path):.2f} |")
            before = time_taken


if __name__ == "__main__":
    main()
