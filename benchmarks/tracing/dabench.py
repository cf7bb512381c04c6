"""The DABench questions that ask for a sum, a count or a mean. Each answer is its label."""

import csv
import json
import shutil
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.tracing.cases import Case, TrueFigure


def z(values: Any) -> Any:
    return ((values - values.mean()) / values.std(ddof=0)).abs()


def outside(values: Any) -> Any:
    low, high = values.quantile([0.25, 0.75])
    return (values < low - 1.5 * (high - low)) | (values > high + 1.5 * (high - low))


def number(values: Any) -> Any:
    return pd.to_numeric(values, errors="coerce")


def by_line(file: Path) -> pd.DataFrame:
    with file.open(newline="", errors="replace") as text:
        reader = csv.reader(text)
        ends = [(reader.line_num, bool(cells)) for cells in reader]
    starts = [end + 1 for (end, _), (_, filled) in zip(ends, ends[1:], strict=False) if filled]  # noqa: RUF007
    return pd.read_csv(file).set_axis(starts)


def cases(data: Path, folder: Path) -> Iterator[Case]:
    shutil.copytree(data / "tables", folder, copy_function=shutil.copyfile)
    folder.chmod(0o755)
    questions = map(json.loads, (data / "questions.jsonl").read_text("utf-8").splitlines())
    solutions = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    for question in questions:
        if solution := solutions.get(str(question["id"])):
            name, labels = question["file_name"], dict(question["answers"])
            table = by_line(folder / name)
            known = {"t": table, "z": z, "outside": outside, "number": number, "pd": pd}
            figures = [
                TrueFigure(
                    labels[label],
                    f"@{label}[{labels[label]}]",
                    [(name, line) for line in table.index[eval(test, known)]],
                )
                for label, test in solution["rows"].items()
                if label in labels
            ]
            reader = "read_table" if question["id"] % 2 else "pd.read_csv"
            code = f"df = {reader}({name!r})\n{solution['code']}"
            yield Case(str(question["id"]), folder, question["question"], "python", code, figures)
