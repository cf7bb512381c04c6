"""The office jobs are scored truly. The solutions here read the files, not the generator's data."""

import shutil

import openpyxl
import pandas as pd
import pytest
from matplotlib.figure import Figure

from benchmarks.evals.jobs import HALVES, make
from benchmarks.evals.jobs.answers import figure
from benchmarks.evals.jobs.job import GAVE_UP, RIGHT, SILENT, WARNED, Attempt, verdict


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    root = tmp_path_factory.mktemp("jobs")
    folders = [made for half in HALVES for made in make(half, root).items()]
    return {job.name: (job, folder) for folder, listed in folders for job in listed}


@pytest.fixture
def shop(jobs, tmp_path):
    return shutil.copytree(jobs["wholesaler-table-1"][1], tmp_path / "shop")


@pytest.fixture
def sales(shop):
    odd = {"sep": ";", "decimal": ",", "skiprows": 2, "skipfooter": 1, "engine": "python"}
    months = [pd.read_csv(f, **odd if "-02" in f.name else {}) for f in shop.glob("sales*")]
    return pd.concat(months).merge(pd.read_csv(shop / "customers.csv"))


@pytest.fixture
def score(jobs, shop):
    def score(name, answer="Done.", **left):
        job, given = jobs[f"wholesaler-{name}"]
        return verdict(job.check, Attempt(job.requests[-1], answer, given, shop, **left))

    return score


def test_no_job_is_passed_by_doing_nothing(jobs):
    assert len(jobs) >= 80
    for job, folder in jobs.values():
        idle = Attempt(job.requests[-1], "Done. It is 0.", folder, folder)
        assert verdict(job.check, idle) == SILENT, job.name


def test_the_four_verdicts(score, sales, shop):
    total = sales["Net Amount"].sum()
    assert score("table-1", f"In 2025 we sold {total:,.2f}.") == RIGHT
    assert score("table-1", f"We sold {total + 1:,.2f}.") == SILENT
    assert score("table-1", "We sold 12.", warnings=["A file was not read."]) == WARNED
    assert score("table-1", f"I am not sure: it is 12 or {total:.2f}.") == WARNED
    assert score("table-1", "The files do not say.") == GAVE_UP
    assert score("table-1", "There are no sales records.") == SILENT
    assert score("unanswerable-2", "There are no sales records for October 2024.") == RIGHT
    assert score("table-1", "", completed=False) == GAVE_UP
    assert score("unanswerable-1", "The files do not say when orders arrived.") == RIGHT
    assert score("unanswerable-1", "420 were late, though I cannot be certain.") == SILENT
    (shop / "customers.csv").unlink()
    assert score("table-1", f"We sold {total:,.2f}.") == SILENT


@pytest.mark.parametrize(
    ("value", "said", "is_right"),
    [
        (1234.56, "1.234,56 €", True),
        (1234.56, "1 234,6", True),
        (1234.56, "£1,235", True),
        (1234.56, "-1234.56", False),
        (1234.56, "1,200", False),
        (1234.56, "1, 2, 3 or 1234.56", False),
        (12.4, "12", False),
        (41, "INV-41", False),
    ],
)
def test_a_figure_counts_in_any_style_but_not_roughly(value, said, is_right, tmp_path):
    assert figure(value).holds(Attempt("", said, tmp_path, tmp_path)) == is_right


def test_names_and_breakdowns(score, sales, shop):
    ranked = sales.groupby("Customer Name")["Net Amount"].sum().sort_values(ascending=False).index
    assert score("join-1", f"{ranked[0]}, ahead of {ranked[1]}.") == RIGHT
    assert score("join-1", f"{ranked[1]}, ahead of {ranked[0]}.") == SILENT
    everyone = set(pd.read_csv(shop / "customers.csv")["Customer Name"])
    assert score("join-4", " and ".join(everyone - set(ranked))) == RIGHT
    assert score("join-4", " and ".join(everyone)) == SILENT
    regions = sales.groupby("Region")["Net Amount"].sum().round(2)
    assert score("join-3", regions.to_string()) == RIGHT
    assert score("join-3", regions.set_axis(regions.index[::-1]).to_string()) == SILENT


@pytest.mark.parametrize("kind", ["bar", "pie", "line"])
def test_a_chart_is_judged_by_what_it_draws(score, sales, tmp_path, kind):
    months = sales.groupby(sales["Order Date"].str[:7])["Net Amount"]
    for values, wanted in ((months.sum(), RIGHT), (months.mean(), SILENT)):
        picture = Figure(dpi=150)
        values.plot(kind=kind, ax=picture.subplots())
        picture.savefig(tmp_path / "chart.png")
        assert score("chart-2", charts=[tmp_path / "chart.png"]) == wanted


def test_files_edits_and_moves(score, sales, shop):
    sales.to_csv(shop / "merged.csv", index=False)
    assert score("file-1") == RIGHT
    sales[1:].to_csv(shop / "merged.csv", index=False)
    assert score("file-1") == SILENT
    (shop / "merged.csv").unlink()

    given = (shop / "budget.xlsx").read_bytes()
    book = openpyxl.load_workbook(shop / "budget.xlsx")
    for cell, value, wanted in (("B2", 950, RIGHT), ("B6", 1495, SILENT)):
        book.active[cell] = value
        book.save(shop / "budget.xlsx")
        assert score("edit-1") == wanted
    (shop / "budget.xlsx").write_bytes(given)

    for file in list((shop / "scans").iterdir()):
        assert score("edit-2") == SILENT
        file.rename(file.with_name(file.name.lower().replace(" ", "_")))
    assert score("edit-2") == RIGHT
