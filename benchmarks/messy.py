"""How many untidy files `read_table` reads right, beside pandas and DuckDB with their defaults.

    python benchmarks/messy.py DATA

DATA holds messy/ (files/, clean/, expected.jsonl), sales-year/ and sales-year.expected.json.
"""

import argparse
import csv
import json
import math
import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd

from desktop_agent_sandbox.tables import read_table
from desktop_agent_sandbox.tables.listeners import listeners

Reader = Callable[[Path], pd.DataFrame]

BLANKS = {"", "NA", "N/A", "n/a", "NaN", "nan", "-", "--"}


def with_pandas(path: Path) -> pd.DataFrame:
    return pd.read_csv(path) if path.suffix.lower() == ".csv" else pd.read_excel(path)


def with_duckdb(path: Path) -> pd.DataFrame:
    return duckdb.read_csv(str(path)).df() if path.suffix.lower() == ".csv" else pd.read_excel(path)


READERS: dict[str, Reader] = {
    "`read_table`": read_table,
    "pandas": with_pandas,
    "DuckDB (pandas for workbooks)": with_duckdb,
}


def same_value(value: Any, written: str) -> bool:
    """A cell agrees with the clean file's text if it is that text, or what that text means."""
    written = written.strip()
    if pd.isna(value):
        return written in BLANKS
    if isinstance(value, pd.Timestamp):
        return value == pd.to_datetime(written, dayfirst="/" in written, errors="coerce")
    if isinstance(value, str):
        # Some clean files repair Windows punctuation that was saved as control characters.
        return re.sub(r"[^ -~]", "", value.strip()) == re.sub(r"[^ -~]", "", written)
    number = pd.to_numeric(re.sub("[,£%]", "", written), errors="coerce")
    return math.isclose(value, number / 100 if "%" in written else number, rel_tol=1e-9)


def same_values(frame: pd.DataFrame, clean: Path) -> bool:
    with clean.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        rows = [row for row in csv.reader(file) if row][-len(frame) :]
    return all(
        same_value(value, written)
        for values, row in zip(frame.itertuples(index=False), rows, strict=False)
        for value, written in zip(values, row, strict=False)
    )


def score(read: Reader, folder: Path, label: dict[str, Any]) -> tuple[bool, bool]:
    """Whether the shape is right, and whether the values are too."""
    reads: list[Any] = []
    listeners.append(reads.append)
    try:
        frame = read(folder / "files" / label["file"])
    except Exception:
        return False, False
    finally:
        listeners.remove(reads.append)
    # The labels count nameless empty columns. Leaving them out is right if a note says so.
    notes = " ".join(note.text for heard in reads for note in heard.notes)
    spacers = sum(map(int, re.findall(r"(\d+) empty column", notes)))
    widths = (frame.shape[1], frame.shape[1] + spacers)
    shape = len(frame) == label["row_count"] and label["column_count"] in widths
    clean = folder / "clean" / label["file"]
    return shape, shape and (not clean.exists() or same_values(frame, clean))


def sales_add_up(read: Reader, data: Path) -> bool:
    truth = json.loads((data / "sales-year.expected.json").read_text(encoding="utf-8"))
    try:
        sales = pd.concat(read(data / "sales-year" / name) for name in truth["rows"])
        by_month = sales.groupby(sales["Date"].dt.strftime("%Y-%m"))["Revenue"].sum()
        by_region = sales.groupby("Region")["Revenue"].sum()
    except Exception:
        return False
    return bool(
        len(sales) == sum(truth["rows"].values())
        and by_month.round(2).to_dict() == truth["revenue_by_month"]
        and by_region.round(2).to_dict() == truth["revenue_by_region"]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    lines = (data / "messy" / "expected.jsonl").read_text(encoding="utf-8").splitlines()
    labels = [json.loads(line) for line in lines]
    warnings.simplefilter("ignore")
    print("| Reader | Right shape | And values | A year's sales to the cent | Missed |")
    print("|---|--:|--:|---|---|")
    for name, read in READERS.items():
        scores = {label["file"]: score(read, data / "messy", label) for label in labels}
        shapes, values = map(sum, zip(*scores.values(), strict=True))
        missed = [file for file, (_, right) in scores.items() if not right]
        print(
            f"| {name} | {shapes} of {len(labels)} | {values} of {len(labels)} "
            f"| {'yes' if sales_add_up(read, data) else 'no'} "
            f"| {', '.join(missed) if len(missed) < 6 else f'{len(missed)} files'} |"
        )


if __name__ == "__main__":
    main()
