"""The tuning jobs that ask for sums, counts or means, each solved in pandas and in SQL."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.evals.jobs import HALVES, make
from benchmarks.tracing.cases import Case, TrueFigure


def placed(frame: pd.DataFrame, file: Path, first_line: int) -> pd.DataFrame:
    return frame.assign(file=file.name, line=range(first_line, first_line + len(frame)))


def wholesaler(folder: Path) -> dict[str, pd.DataFrame]:
    months = []
    for number, file in enumerate(sorted(folder.glob("sales *.csv")), 1):
        if number == 2:
            rows = placed(pd.read_csv(file, sep=";", decimal=",", skiprows=2)[:-1], file, 4)
        else:
            rows = placed(pd.read_csv(file), file, 2)
        months.append(rows.assign(Month=number))
    return {"": pd.concat(months).merge(pd.read_csv(folder / "customers.csv"))}


def clinic(folder: Path) -> dict[str, pd.DataFrame]:
    book, bank = folder / "Visits 2024-25.xlsx", folder / "bank export.csv"
    visits = placed(pd.read_excel(book, header=2)[:-1], book, 4)
    names = {"Reason ": "Reason", "Charged (£)": "Charged", "Date of visit": "Date"}
    visits = visits.rename(columns=names)
    staff = pd.read_csv(folder / "staff.csv").set_axis(["Seen by", "Vet", "Branch"], axis=1)
    paid = pd.read_csv(bank, parse_dates=["Posted"], dayfirst=True)
    return {"": visits.merge(staff), "bank": placed(paid, bank, 2)}


def true_figures(job: dict[str, Any], t: pd.DataFrame) -> Iterator[TrueFigure]:
    rows = t.query(job["rows"], local_dict={"t": t})
    for name, own in rows.groupby(job["by"]) if "by" in job else [("The result", rows)]:
        text = f"{eval(job['of'], {'t': own}):,.2f}".removesuffix(".00")
        yield TrueFigure(text, f"- {name}: {text}.", list(zip(own.file, own.line, strict=True)))


def cases(root: Path, language: str) -> Iterator[Case]:
    root.mkdir()
    solutions = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    made = dict(zip(HALVES["tuning"], make("tuning", root).items(), strict=True))
    for read in (wholesaler, clinic):
        folder, jobs = made[read.__name__]
        business, tables = solutions[read.__name__], read(folder)
        requests = {job.name: job.requests[-1] for job in jobs}
        for job in business["jobs"]:
            name = f"{read.__name__}-{job['job']}"
            # A follow-up in Python uses the variables of the runs before it.
            opening = "" if job.get("is_follow_up") and language == "python" else business[language]
            figures = list(true_figures(job, tables[job.get("table", "")]))
            yield Case(name, folder, requests[name], language, opening + job[language], figures)
