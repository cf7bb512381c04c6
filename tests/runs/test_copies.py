"""A workbook under a new name waits if it lost something, however it got that name."""

from datetime import datetime

import xlsxwriter

from tests.scripted import answer, code

TYPE_OVER = """
import openpyxl
for name in ("copy.xlsx", "renamed.xlsx"):
    book = openpyxl.load_workbook(name)
    book.active["A2"] = 5
    book.save(name)
"""


def test_a_file_that_was_copied_or_renamed_and_then_damaged_waits(ask, service, folder):
    for year in (2020, 2021):
        with xlsxwriter.Workbook(folder / f"{year}.xlsx") as book:
            book.set_properties({"created": datetime(year, 1, 1)})
            book.add_worksheet().write_column("A1", [year, "=A1+1"])

    moves = code("cp 2020.xlsx copy.xlsx; mv 2021.xlsx renamed.xlsx", language="bash")
    summary = ask(moves, code(TYPE_OVER), answer("Done."), answer("Done."))

    assert [warning.partition(":")[0] for warning in summary.warnings] == [
        "copy.xlsx",
        "renamed.xlsx",
    ]
    assert sorted(path.name for path in folder.iterdir()) == ["2020.xlsx", "2021.xlsx"]
    new = [change for change in service.changes.get(summary.run).changes if change.kind == "new"]
    assert [change.origin for change in new] == ["2020.xlsx", "2021.xlsx"]
    assert service.compare(summary.run, new[1]).losses == ("1 formula became a value",)
