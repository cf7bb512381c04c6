"""Checks of the charts and the files that a job leaves."""

import csv
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import zip_longest
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
from PIL import Image
from scipy import ndimage

from benchmarks.evals.jobs.answers import NUMERAL, states
from benchmarks.evals.jobs.job import Attempt, Check, contents

# How far a bar's share of the coloured area may be from its value's share.
AREA_TOLERANCE = 0.008


def chart(values: pd.Series) -> Check:
    """The last chart draws these values, as bars or slices in any order, or as a line."""
    wanted = values.to_numpy(float)

    def holds(attempt: Attempt) -> bool:
        if not attempt.charts:
            return False
        pixels = np.asarray(Image.open(attempt.charts[-1]).convert("RGB")).astype(int)
        coloured = np.ptp(pixels, axis=2) > 30
        if not coloured.any():
            return False
        if areas := _areas(pixels, coloured):
            return len(areas) == len(wanted) and np.allclose(
                np.sort(areas) / sum(areas), np.sort(wanted) / wanted.sum(), 0, AREA_TOLERANCE
            )
        return _line_follows(coloured, wanted)

    return Check(f"a chart of {values.round(2).to_dict()}", holds)


def _areas(pixels: np.ndarray, coloured: np.ndarray) -> list[int]:
    """The sizes of the patches of one colour that are neither a line nor a legend's key."""
    least = coloured.size / 600
    colours = np.where(coloured, pixels @ (65536, 256, 1), 0)
    areas = []
    for colour, size in zip(*np.unique(colours[coloured], return_counts=True), strict=True):
        if size > least:
            solid = ndimage.maximum_filter(ndimage.minimum_filter(colours == colour, 13), 13)
            areas += [a for a in np.bincount(ndimage.label(solid)[0].ravel())[1:] if a > least]
    return areas


def _line_follows(coloured: np.ndarray, values: np.ndarray) -> bool:
    patches = ndimage.label(coloured, np.ones((3, 3)))[0]
    rows, columns = np.nonzero(patches == np.bincount(patches[coloured]).argmax())
    across = np.unique(columns)
    heights = -ndimage.mean(rows, columns, across)
    # A marker reaches past the point that it marks.
    ends = ((across[0] + inset, across[-1] - inset) for inset in range(12))
    drawn = (np.interp(np.linspace(*each, len(values)), across, heights) for each in ends)
    return any(np.corrcoef(line, values)[0, 1] > 0.995 for line in drawn)


def saved_rows(path: str, keys: Iterable[str], among: Iterable[str], total: float = 0) -> Check:
    """The file has just the rows with these keys, and a column that adds up to any `total`."""
    wanted, among = Counter(keys), set(among)

    def holds(attempt: Attempt) -> bool:
        rows = [row for row in _rows(attempt.after / path) if among.intersection(row)]
        columns = list(zip_longest(*rows, fillvalue=""))
        sums = (pd.to_numeric(pd.Series(column), errors="coerce").sum() for column in columns)
        return any(Counter(column) == wanted for column in columns) and (
            not total or any(abs(each - total) < 0.01 for each in sums)
        )

    return Check(f"{path} with {wanted.total()} rows", holds)


def saved_totals(path: str, values: pd.Series) -> Check:
    def holds(attempt: Attempt) -> bool:
        rows = _rows(attempt.after / path)
        for label, value in values.items():
            own = [row for row in rows if label in row]
            if len(own) != 1 or not any(states(c, value) for c in own[0] if NUMERAL.fullmatch(c)):
                return False
        return True

    return Check(f"{path} with {values.round(2).to_dict()}", holds)


def _rows(file: Path) -> list[list[str]]:
    if file.suffix == ".xlsx":
        sheet = openpyxl.load_workbook(file, data_only=True).worksheets[0]
        return [["" if value is None else str(value) for value in row] for row in sheet.values]
    lines = file.read_text("utf-8-sig").splitlines()
    return list(csv.reader(lines, delimiter=max(",;", key="".join(lines[:1]).count)))


def edited(path: str, changes: Mapping[str, object]) -> Check:
    """These cells of the first sheet show these values, and every other cell is as it was."""

    def cells(folder: Path, data_only: bool = False) -> dict[tuple[int, str], object]:
        book = openpyxl.load_workbook(folder / path, data_only=data_only)
        filled = ((at, cell) for at, sheet in enumerate(book) for row in sheet for cell in row)
        return {(at, cell.coordinate): cell.value for at, cell in filled if cell.value is not None}

    def is_same(shown: object, wanted: object) -> bool:
        if isinstance(wanted, str):
            return str(shown).lower() == wanted.lower()
        return isinstance(shown, int | float) and abs(shown - wanted) < 0.0051

    def holds(attempt: Attempt) -> bool:
        before, after, shown = map(
            cells, (attempt.before, attempt.after, attempt.after), (False, False, True)
        )
        others = (before.keys() | after.keys()) - {(0, cell) for cell in changes}
        return all(before.get(cell) == after.get(cell) for cell in others) and all(
            is_same(shown.get((0, cell)), value) for cell, value in changes.items()
        )

    return Check(f"{path} with {dict(changes)}", holds, (path,))


def moved(paths: Mapping[str, str]) -> Check:
    def holds(attempt: Attempt) -> bool:
        wanted = {paths.get(path, path): data for path, data in contents(attempt.before).items()}
        return contents(attempt.after) == wanted

    return Check(", ".join(paths.values()), holds, tuple(paths))
