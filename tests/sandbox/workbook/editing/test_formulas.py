"""Formulas are stored as Excel stores them, or not at all."""

import openpyxl
import pytest
import xlsxwriter
from openpyxl.styles import Font

from desktop_agent_sandbox.workbook.editing.edits import EditError
from desktop_agent_sandbox.workbook.editing.spelling import flaw, spelled, works_on_arrays
from desktop_agent_sandbox.workbook.package import Package, parse
from tests.workbooks import SALES, values


def test_an_array_formula_can_be_styled_and_replaced_but_not_cut(book, path, saved):
    book["Summary"]["C2"].font = Font(b=True)
    book = saved(book)
    book["Summary"]["C2"] = 1
    with pytest.raises(EditError, match="filled by the array formula in C1"):
        book.save(path)
    with pytest.raises(EditError, match="Clear that cell first"):
        book["Summary"].delete_rows(1)
    book["Summary"]["C1"] = 5

    assert values(saved(book)["Summary"], "C1:C3") == [5, 1, None]


def test_a_formula_that_would_make_excel_refuse_the_file_is_not_saved(book, path):
    before, made = path.read_bytes(), xlsxwriter.Workbook(path)
    book.active["H1"] = "=SUM(B2;B3)"
    made.add_worksheet().write("H1", "=SUM(B2;B3)")

    for save in (lambda: book.save(path), made.close):
        with pytest.raises(ValueError, match=r"!H1: a file needs commas.*Nothing was saved"):
            save()
    assert path.read_bytes() == before


def test_only_malformed_formulas_have_a_flaw():
    flawed = ["SUM(A1", "A1)+(2", "A1+", "IF(A1='x',1)", 'A1&"x', "A1!=2", "A1==2", "SUM(*2)"]
    sound = ['"(;\'"&A1', "'Ann''s (1'!A1", "SUM({1;2})", "T[[#All],[a(]]", "'a b'!#REF!", "A1%"]
    sound += ["IF(A1>=-1,,+2)", "A1<>B1", "#DIV/0!=A1", "[1]Rates!A1", "SUM(E2#)", "A1=#N/A"]

    assert [each for each in flawed + sound if flaw(each)] == flawed


@pytest.mark.parametrize("library", ["loaded", "openpyxl", "xlsxwriter"])
def test_new_functions_get_their_prefixes_and_arrays_spill(library, path):
    formulas = {"H1": "=XLOOKUP(1,B2:B4,C2:C4)", "I1": "=SORT(B2:B4)", "J1": "=SUM(B2:B4)"}
    if library == "xlsxwriter":
        with xlsxwriter.Workbook(path) as book:
            book.add_worksheet().write_row("H1", formulas.values())
    else:
        book = openpyxl.load_workbook(path) if library == "loaded" else openpyxl.Workbook()
        for cell, formula in formulas.items():
            book.active[cell] = formula
        book.save(path)

    lookup, spill, total = values(openpyxl.load_workbook(path).active, "H1:J1")
    assert getattr(lookup, "text", lookup) == "=_xlfn.XLOOKUP(1,B2:B4,C2:C4)"
    assert (spill.text, total) == ("=_xlfn._xlws.SORT(B2:B4)", "=SUM(B2:B4)")
    assert parse(Package(path)[SALES]).find(".//*[@r='I1']").get("cm") == "1"
    assert b'fDynamic="1"' in Package(path)["xl/metadata.xml"]


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ('ifs(A1,"IFS(",1,2)', '_xlfn.IFS(A1,"IFS(",1,2)'),
        ("LET(x, 2, y, x*A1, x+y)", "_xlfn.LET(_xlpm.x, 2, _xlpm.y, _xlpm.x*A1, _xlpm.x+_xlpm.y)"),
        ("MAP(A:A,LAMBDA(v,v*2))", "_xlfn.MAP(A:A,_xlfn.LAMBDA(_xlpm.v,_xlpm.v*2))"),
        ("SUM('My data'!E2#)", "SUM(_xlfn.ANCHORARRAY('My data'!E2))"),
        ("[@Units]*T[@[Unit price]]", "T[[#This Row],[Units]]*T[[#This Row],[Unit price]]"),
        ("_xlfn.FILTER(A:A,B:B)", "_xlfn._xlws.FILTER(A:A,B:B)"),
        ("[1]Rates!A1+[1]!Rate+'DAYS(x)'!A1", "[1]Rates!A1+[1]!Rate+'DAYS(x)'!A1"),
    ],
)
def test_formulas_are_stored_as_excel_stores_them(typed, stored):
    assert spelled(typed, "T") == spelled(stored, "T") == stored


def test_only_formulas_that_work_on_arrays_are_marked():
    marked = ["SUM(B2:B4*C2:C4)", "MAX(IF(A:A=1,B:B))", "B2:B4", "SUM(LEN(A1:A3))", "T[a]*2"]
    plain = ["SUM(B2:B4)*2", "SUMPRODUCT((A2:A4=1)*B2:B4)", "VLOOKUP(A1,B:C,2,0)", "T[@a]*2"]
    plain += ['COUNTIF(A:A,">"&B1)', "IF(A1,SUM(B:B),0)", "SUM(A1:INDEX(A:A,3))", '"A1:A2"&B1']

    assert [each for each in marked + plain if works_on_arrays(each)] == marked
