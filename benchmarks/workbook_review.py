"""Checks the review of each pair in DATA/before and DATA/after against a naive reading of both.

Usage: python benchmarks/workbook_review.py DATA

The changes that the review reports are replayed on the original, which must give the edited file.
"""

import datetime
import re
import statistics
import sys
import time
import warnings
from collections import Counter
from pathlib import Path

import openpyxl
from openpyxl.utils import column_index_from_string, coordinate_to_tuple

from desktop_agent_sandbox.protocol.review import Comparison
from desktop_agent_sandbox.review.files import compare

Cells = dict[tuple[int, int], object]


def read(path: Path) -> dict[str, Cells]:
    with warnings.catch_warnings(action="ignore"):
        workbook = openpyxl.load_workbook(path)
    return {
        sheet.title: {
            place: getattr(cell.value, "text", cell.value)
            for place, cell in sheet._cells.items()
            if cell.value not in (None, "")
        }
        for sheet in workbook.worksheets
    }


class Shown(str):
    """A value as the review words it."""


def same(value: object, other: object) -> bool:
    if isinstance(value, Shown):
        if other is None or isinstance(other, str):
            if re.fullmatch(r"-?\d+(\.\d+)?|TRUE|FALSE", value):
                return False  # As text, it would be shown after an apostrophe.
            return value.removeprefix("'") == (other or "")
        if isinstance(other, bool):
            return value == str(other).upper()
        if isinstance(other, datetime.datetime):
            return datetime.datetime.fromisoformat(value) == other
        if isinstance(other, int | float) and re.fullmatch(r"[-+\d.,e]+", value):
            return same(float(value.replace(",", "")), other)
        return value == str(other)
    if type(value) in (int, float) and type(other) in (int, float):
        return f"{value:.15g}" == f"{other:.15g}"
    return type(value) is type(other) and value == other


def new_place(old: int, deleted: set[int], inserted: list[int]) -> int:
    place = old - sum(line < old for line in deleted)
    for line in inserted:
        place += line <= place
    return place


def replay(cells: Cells, sheet: str, review: Comparison) -> tuple[Cells, int]:
    """The sheet with the review's changes made, and how many listed cells had not changed."""
    rows = [(c.kind, c.row, c.values) for c in review.rows if c.sheet == sheet]
    columns = [
        (c.kind, column_index_from_string(c.column), c.values)
        for c in review.columns
        if c.sheet == sheet
    ]
    moves = []
    for axis, changes in enumerate((rows, columns)):
        deleted = {line for kind, line, _ in changes if kind == "deleted"}
        inserted = sorted(line for kind, line, _ in changes if kind == "inserted")
        kept = {place[axis] for place in cells} - deleted
        moves.append({line: new_place(line, deleted, inserted) for line in kept})
    result = {
        (moves[0][row], moves[1][column]): value
        for (row, column), value in cells.items()
        if row in moves[0] and column in moves[1]
    }
    for axis, changes in enumerate((rows, columns)):
        for kind, line, values in changes:
            for at, value in enumerate(values if kind == "inserted" else (), 1):
                result[(at, line) if axis else (line, at)] = Shown(value)

    needless = 0
    for change in review.cells:
        if change.sheet == sheet:
            place = coordinate_to_tuple(change.cell)
            was = result.get(place)
            needless += same(Shown(change.after), was) or not same(Shown(change.before), was)
            result[place] = Shown(change.after)
    return result, needless


def without_references(value: object) -> object:
    is_formula = isinstance(value, str) and value.startswith("=")
    return (
        re.sub(r"\b[A-Z]{1,3}\$?\d+\b|\b[A-Z]{1,3}:\$?[A-Z]{1,3}\b", "", value)
        if is_formula
        else None
    )


def check(before: Path, after: Path, review: Comparison) -> Counter[str]:
    old, new = read(before), read(after)
    for sentence in review.layout:
        if renamed := re.fullmatch("Sheet “(.*)” was renamed “(.*)”.", sentence):
            old[renamed[2]] = old.pop(renamed[1])
    counts: Counter[str] = Counter()
    # What an array formula fills is listed among the results, as its number format shows it.
    results = {(change.sheet, coordinate_to_tuple(change.cell)) for change in review.results}
    for name in old.keys() | new.keys():
        original, edited = old.get(name, {}), new.get(name, {})
        replayed, needless = replay(original, name, review)
        counts["needless"] += needless
        places = original.keys() | edited.keys()
        counts["naive"] += sum(not same(original.get(at), edited.get(at)) for at in places)
        for place in replayed.keys() | edited.keys():
            got, wanted = replayed.get(place), edited.get(place)
            is_result = (name, place) in results and without_references(wanted) is None
            if not same(got, wanted) and not is_result:
                bare = without_references(got)
                moved = review.rows or review.columns
                shifted = moved and bare and bare == without_references(wanted)
                counts["shifted" if shifted else "missed"] += 1
    return counts


def main(data: Path) -> int:
    totals: Counter[str] = Counter()
    seconds = []
    for before in sorted((data / "before").iterdir()):
        after = data / "after" / before.name
        start = time.perf_counter()
        review = compare(before, after, listed=sys.maxsize)
        seconds.append(time.perf_counter() - start)
        counts = check(before, after, review)
        if counts["missed"] or counts["needless"]:
            print(f"{before.name}: {dict(counts)}", file=sys.stderr)
        else:
            counts["right"] = 1
        totals.update(counts)
        totals.update(cells=len(review.cells), rows=len(review.rows), columns=len(review.columns))

    print("| Measure | Result |\n|---|---|")
    for label, result in {
        "Pairs whose replay gives the edited file": f"{totals['right']} of {len(seconds)}",
        "Changed cells missed": totals["missed"],
        "Unchanged cells listed": totals["needless"],
        "Formulas not listed because only their references shifted": totals["shifted"],
        "Cells that differ, position by position": f"{totals['naive']:,}",
        "Cells, rows and columns listed": "{cells:,}; {rows:,}; {columns:,}".format_map(totals),
        "Seconds a pair, median and most": f"{statistics.median(seconds):.2f}; {max(seconds):.1f}",
    }.items():
        print(f"| {label} | {result} |")
    return totals["right"] != len(seconds)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    folder = Path(sys.argv[1])
    sys.exit(main(folder / "workbooks" if (folder / "workbooks").is_dir() else folder))
