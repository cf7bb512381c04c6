"""Each calculation starts three engines, so a test puts many cases in one workbook."""

import io
import random
import re
from zipfile import ZipFile

import openpyxl
import pytest
import xlsxwriter

from desktop_agent_sandbox.tables import read_table
from desktop_agent_sandbox.workbook.calculation import results, trust
from desktop_agent_sandbox.workbook.calculation.book import Book
from desktop_agent_sandbox.workbook.calculation.dependencies import Dependencies
from desktop_agent_sandbox.workbook.calculation.patterns import pattern_of
from desktop_agent_sandbox.workbook.calculation.results import calculate
from desktop_agent_sandbox.workbook.calculation.values import address, named
from desktop_agent_sandbox.workbook.package import Package


def workbook(cells, more=lambda book, sheet: None):
    """A pair is a formula with its stored result. One in braces spills."""
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet("S")
        for cell, value in cells.items():
            if isinstance(value, tuple):
                sheet.write_formula(cell, value[0], None, value[1])
            elif str(value).startswith("{"):
                sheet.write_dynamic_array_formula(cell, value[1:-1])
            else:
                sheet.write(cell, value)
        more(book, sheet)
    return file.getvalue()


def stored(content):
    sheet = openpyxl.load_workbook(io.BytesIO(content), data_only=True, read_only=True)["S"]
    return {c.coordinate: c.value for row in sheet.rows for c in row if c.value is not None}


def parts(content):
    with ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


SOUND = {
    "C1": ("=SUM(B1:B3)", 6),
    "C2": ('=D1&" <&> "', "a <&> "),
    "C3": ("=A1>A2", True),
    "C4": ("=A1-3", 0),
    "C5": ("=1/C4", "#DIV/0!"),
    "C6": ('=LOOKUP(2,1/(D1:D3="a"),A1:A3)', 2),
    "C7": ("=ROWS(C$1:C7)", 7),
    "C8": ("=SUM(_xlfn.ANCHORARRAY(B1))*Rate", 3),
    "C9": ('=_xlfn.TEXTJOIN("-",,D3:D5,D1)', "a-a"),
    "C10": ("=NA()", "#N/A"),
}
DOUBTFUL = {
    "F1": "=MYSTERY(1)",
    "F2": "=IFERROR(MYSTERY(1),7)",
    "F3": "=IFERROR(F1*2,0)",
    "F4": "=SUM(F1:F3)+A1",
    "F5": "=F5+1",
    "F6": "=RAND()",
    "F7": "=IFERROR([1]Other!A1,0)",
    "F8": "=MONTH(D2)",
    "F9": "=SUM(A1:A3*A1:A3)",
}


@pytest.fixture(scope="module")
def made():
    cells = {"A1": 3, "A2": 1, "A3": 2, "D1": "a", "D2": "01/02/2026", "D3": "a"}
    cells |= {"B1": "{=_xlfn._xlws.SORT(A1:A3)}", "H10": "{=_xlfn.SEQUENCE(3,2)}"}
    cells |= DOUBTFUL | {cell: formula for cell, (formula, _) in SOUND.items()}
    content = workbook(cells, lambda book, _: book.define_name("Rate", "=0.5"))
    return content, calculate(content)


def test_a_new_workbook_gets_its_results_and_its_spills(made):
    values = stored(made[1].content)

    assert {cell: values.get(cell) for cell in SOUND} == {c: v for c, (_, v) in SOUND.items()}
    assert [values[cell] for cell in ("B1", "B2", "B3", "H10", "I12")] == [1, 2, 3, 1, 6]
    assert named(made[1].errors) == "S!C5"


def test_what_cannot_be_trusted_is_left_empty_with_all_that_uses_it(made):
    assert not DOUBTFUL.keys() & stored(made[1].content).keys()
    assert "S!F1:F9" in named(made[1].empty)


def test_nothing_but_results_changes_in_the_file(made):
    before, after = parts(made[0]), parts(made[1].content)
    sheet = "xl/worksheets/sheet1.xml"

    assert [name for name in before if before[name] != after[name]] == [sheet]
    formulas = [re.findall(rb"<f[^>]*>([^<]*)", each[sheet]) for each in (before, after)]
    assert formulas[0] == formulas[1]
    assert b'ref="B1:B3"' in after[sheet]


def test_an_edit_moves_what_it_reaches_and_keeps_every_other_result():
    cells = {
        "A2": 2,
        "B1": ("=A1*2", 2),
        "B2": ("=MYSTERY(A2)", 40),
        "B3": ("=B1+B2", 42),
        "B4": ("=MYSTERY(A1)", 20),
        # Stored in a German Excel. The engines agree with each other, and not with that.
        "B5": ('=TEXT(A1+70,"mmmm")', "März"),
        "C1": ("=SUBTOTAL(9,A2)", 2),
        "C2": ("=SUBTOTAL(9,C1,B1)", 2),
    }

    calculated = calculate(workbook({**cells, "A1": 5}), workbook({**cells, "A1": 1}))

    expected = {"A1": 5, "A2": 2, "B1": 10, "B2": 40, "B3": 50, "C1": 2, "C2": 10}
    assert stored(calculated.content) == expected
    assert named(calculated.empty) == "S!B4:B5"


def test_one_engine_is_enough_only_for_a_formula_whose_result_it_reproduced(monkeypatch):
    monkeypatch.setattr(trust, "ENGINES", ("cellrune",))
    cells = {"B1": ("=A1*2", 2)}

    calculated = calculate(
        workbook({**cells, "A1": 5, "B2": "=A1*3"}), workbook({**cells, "A1": 1})
    )

    assert stored(calculated.content) == {"A1": 5, "B1": 10}


def test_what_a_workbook_s_own_options_would_change_is_left_empty():
    cells = {"A1": 10, "B1": "=A1/3", "B2": "=B1*3", "B3": '=COUNTIF(A1,">2024-01-01")'}
    package = Package(workbook({**cells, "C1": "=A1*2"}))
    root = package.xml(package.workbook)
    root.find("{*}calcPr").set("fullPrecision", "0")
    root.find("{*}workbookPr").set("date1904", "1")

    assert stored(calculate(package.content()).content) == {"A1": 10, "C1": 20}


@pytest.mark.parametrize(("module", "limit"), [(results, "MAX_SHEET_BYTES"), (trust, "SECONDS")])
def test_past_a_limit_formulas_are_empty_and_named(monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 0)

    calculated = calculate(workbook({"A1": 1, "B1": "=A1", "B2": ("=A1", "stale")}))

    assert stored(calculated.content) == {"A1": 1}
    assert named(calculated.empty) == "S!B1:B2"


def test_read_table_calculates_placeholders_and_warns_of_the_rest(tmp_path, monkeypatch):
    from desktop_agent_sandbox.tables import reading

    monkeypatch.setattr(reading, "listeners", [(reads := []).append])
    cells = {"A1": "Qty", "B1": "Price", "C1": "Amount", "D1": "Tax"}
    cells |= {"A2": 2, "B2": 5, "C2": "=A2*B2", "D2": ("=MYSTERY(C2)", 4)}
    cells |= {"A3": 3, "B3": 5, "C3": "=A3*B3", "D3": "=MYSTERY(C3)"}
    (tmp_path / "zeros.xlsx").write_bytes(workbook(cells))

    table = read_table(tmp_path / "zeros.xlsx")

    assert table.Amount.tolist() == [10, 15]
    assert table.Tax.isna().tolist() == [False, True]
    assert ["S!D3" in note.text for note in reads[0].notes if note.warns] == [True]


@pytest.mark.parametrize(
    ("formula", "reads", "spares"),
    [
        ("=SUM(A2:B3)", "S!B3", "S!B4"),
        ("=SUM(C:C)", "S!C900", "S!D1"),
        ("=SUM(4:5)", "S!Z5", "S!A6"),
        ("='Bob''s data'!A1", "Bob's data!A1", "S!A1"),
        ("=SUM('S:Bob''s data'!A1)", "Bob's data!A1", "S!A2"),
        ('=LOG10(A1)&"B1"', "S!A1", "S!B1"),
        ("=Total", "S!E5", "S!E6"),
        ("=SUM(Sales[Net])", "S!L3", "S!K3"),
        ("=SUM(Sales[[#This Row],[Net]])", "S!L2", "S!L3"),
        ('=SUMIF(A1:A9,"x",B1)', "S!B9", "S!B10"),
        ('=INDIRECT("A"&1)*0', "S!A1", "Gone!A1"),
        ("=OFFSET(A1,5,5)", "S!F6", "Bob's data!F6"),
        ("=SUM(A1:INDEX(C:C,3))", "S!B2", "Bob's data!B2"),
    ],
)
def test_a_formula_depends_on_the_cells_that_it_reads(formula, reads, spares):
    def more(book, sheet):
        book.add_worksheet("Bob's data")
        book.define_name("Part", "=S!$E$5")
        book.define_name("Total", "=Part*2")
        sheet.add_table("K1:L4", {"name": "Sales", "columns": [{"header": "A"}, {"header": "Net"}]})

    book = Book(workbook({"X2": formula}, more))

    def reaches(name):
        sheet, _, cell = name.partition("!")
        place = (sheet, *openpyxl.utils.coordinate_to_tuple(cell))
        return bool(Dependencies(book).dependents([place], book.formulas))

    assert (reaches(reads), reaches(spares)) == (True, False)


def test_a_filled_formula_is_spelled_as_openpyxl_would_copy_it():
    chance = random.Random(7)
    terms = ("A1", "$B2", "C$3:$D$9", "E:F", "$2:4", "'Q1 A1'!G7", '"A1"', "LOG10(H8)", "T[A1]")
    for _ in range(200):
        formula = "+".join(chance.choices(terms, k=4))
        row, column = chance.randint(1, 900), chance.randint(1, 900)
        copier = openpyxl.formula.translate.Translator(f"={formula}", "A1")

        spelled = pattern_of(formula, 1, 1).at(row, column)

        assert f"={spelled}" == copier.translate_formula(address(row, column))
