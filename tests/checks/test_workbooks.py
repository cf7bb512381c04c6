"""A saved workbook holds its results, and what is wrong with it is told to model and person."""

import shutil
from pathlib import Path

import openpyxl
import pytest

from desktop_agent_sandbox.workbook.features import count_features
from tests.scripted import answer, code

SAMPLES = Path(__file__).with_name("workbooks")
MONTH_END = """
import glob, openpyxl
totals = {p.split("/")[1].split()[0]: read_table(p).Net.sum() for p in glob.glob("exports/*")}
book = openpyxl.load_workbook("Management pack.xlsx")
sheet = book["Actuals"]
for column in range(2, 6):
    sheet.cell(13, column).value = round(float(totals[sheet.cell(3, column).value]), 2)
book.save("Management pack.xlsx")
"""
ADDS = """
import openpyxl
book = openpyxl.load_workbook("Management pack.xlsx")
book.create_sheet("Notes")["A1"] = "=AVERAGE(Actuals!F4:F12)"
book.save("Management pack.xlsx")
"""
READS = """
import openpyxl
book = openpyxl.load_workbook("formulas_then_edit.xlsx")
book.active["A2"] = book.active["A2"].value
book.save("edited.xlsx")
name = "xlsxwriter_formulas.xlsx"
assert read_table("edited.xlsx").Amount.sum() == 25
assert read_table(name).Amount.tolist() == [10, 15]
assert pd.read_excel(name).Amount.tolist() == [10, 15]
assert pd.read_excel(name, engine="calamine").Amount.tolist() == [10, 15]
rows = openpyxl.load_workbook(name, data_only=True).active.values
assert [row[-1] for row in rows] == ["Amount", 10, 15]
print("all read")
"""
FAULTY = """
import openpyxl
book = openpyxl.Workbook()
book.active.title = "Sec" + "ret"
for row in (["Qty", "Amount"], [2, "=A2/0"], [3, "=MYSTERY(A3)"]):
    book.active.append(row)
book.save("new.xlsx")
"""
AGAIN = """
book = openpyxl.load_workbook("new.xlsx")
book.active["B2"], book.active["B3"] = {}
book.save("new.xlsx")
"""
DONE = answer("Done.")


@pytest.fixture
def samples(folder):
    shutil.copytree(SAMPLES, folder, dirs_exist_ok=True)


def test_octobers_totals_move_the_bonus_pool(ask, model, folder, samples):
    run = ask(code(MONTH_END), answer("The bonus pool is £8,380.17."), apply="all")

    assert "Results that moved" in model.last_told()
    assert "£5,005 → £8,380 [8380.1" in model.last_told()
    assert run.warnings == []
    book = openpyxl.load_workbook(folder / "Management pack.xlsx", data_only=True)
    values = [value for sheet in book for row in sheet.values for value in row]
    assert 8380.17 in [round(value, 2) for value in values if isinstance(value, float)]
    before, after = (count_features(each / "Management pack.xlsx") for each in (SAMPLES, folder))
    assert after == before
    assert {"shape", "sparkline", "conditional format"} <= {feature.noun for feature in after}


def test_the_result_of_a_new_formula_can_be_quoted(ask, model, samples):
    run = ask(code(ADDS), answer("The average is 619,088.66."), apply="all")

    assert "1 new formula calculated:\nNotes!A1 = 619088.658889" in model.last_told()
    assert run.warnings == run.unverified == []


def test_a_workbook_that_is_saved_by_way_of_memory_is_reported_too(ask, model, samples):
    saves = "book.save(file := io.BytesIO())\nopen('New.xlsx', 'wb').write(file.getvalue())"
    ask(code(f"import io{ADDS.partition('book.save')[0]}{saves}"), DONE)

    assert "Notes!A1 = 619088.658889" in model.last_told()


def test_no_reader_takes_a_missing_result_for_zero(ask, model, samples):
    run = ask(code(READS), DONE, DONE)

    assert "all read" in model.last_told(1)
    assert not [warning for warning in run.warnings if "formula" in warning.partition(":")[2]]


def test_faults_are_warnings_until_they_are_mended(ask, model):
    total = code("print(pd.read_excel('new.xlsx').Amount.sum())")
    run = ask(code(FAULTY), total, DONE, DONE, privacy="structure")

    assert "1 formula broken, 1 formula not calculated" in model.last_told(1)
    assert "Secret" not in model.everything_sent()
    of_sum, of_file = sorted(run.warnings, key=lambda warning: "#DIV/0!" in warning)
    assert "read as blank (Secret!B3)" in of_sum
    assert "Secret!B2 (#DIV/0!)" in of_file
    assert "Secret!B3" in of_file
    assert run.waiting == ["new.xlsx"]

    assert ask(code(AGAIN.format('"=A2*5", "=A3*5"')), DONE).warnings == []
