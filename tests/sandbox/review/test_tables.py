import csv
import random

import openpyxl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.styles import Font
from PIL import Image

from benchmarks.workbook_review import check
from desktop_agent_sandbox.protocol.review import CellChange, RowChange
from desktop_agent_sandbox.review import compare_files, limits

STOCK = [["item", "count"], ["bolts", 4], ["nuts", 6], ["nails", 9]]


def save(path, sheets, style=None):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in (sheets if isinstance(sheets, dict) else {"S": sheets}).items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
        if style:
            style(sheet)
    workbook.save(path)
    return str(path)


@pytest.fixture
def workbooks(tmp_path):
    def compare(old, new, old_style=None, new_style=None):
        # The original is kept under a name with no suffix.
        before = save(tmp_path / "3fa9", old, old_style)
        return compare_files(before, save(tmp_path / "stock.xlsx", new, new_style))

    return compare


@pytest.fixture
def csvs(tmp_path):
    def compare(old, new):
        for name, rows in (("3fa9", old), ("stock.csv", new)):
            with open(tmp_path / name, "w", newline="") as file:
                csv.writer(file).writerows(rows)
        return compare_files(str(tmp_path / "3fa9"), str(tmp_path / "stock.csv"))

    return compare


def save_values_only(source, target):
    rows = openpyxl.load_workbook(source, data_only=True).active.values
    return save(target, {"Sheet1": list(rows)})


def test_an_edit_that_drops_the_results_of_formulas_says_so_once(tmp_path):
    old, new, newer = (str(tmp_path / f"{name}.xlsx") for name in ("old", "new", "newer"))
    with xlsxwriter.Workbook(old) as workbook:
        for name in "AB":
            workbook.add_worksheet(name).write_formula("A1", "=1+1", value=2)
    openpyxl.load_workbook(old, preserve=False).save(new)
    openpyxl.load_workbook(new).save(newer)

    review = compare_files(old, new)
    [sentence] = review.layout
    assert "recalculates them on opening" in sentence
    assert (review.losses, review.cut) == ((), False)
    assert compare_files(old, old).layout == compare_files(new, newer).layout == ()


def test_saving_only_values_names_the_formulas_the_chart_and_the_macro(tmp_path):
    (tmp_path / "macro.bin").write_bytes(b"macro")
    with xlsxwriter.Workbook(tmp_path / "old.xlsm") as workbook:
        workbook.add_vba_project(str(tmp_path / "macro.bin"))
        sheet = workbook.add_worksheet()
        for at, row in enumerate(STOCK):
            sheet.write_row(at, 0, row)
            if at:
                sheet.write_formula(at, 2, f"=B{at + 1}*2", value=row[1] * 2)
        chart = workbook.add_chart({"type": "bar"})
        chart.add_series({"values": "=Sheet1!$B$2:$B$4"})
        sheet.insert_chart("E1", chart)

    after = save_values_only(tmp_path / "old.xlsm", tmp_path / "stock.xlsm")
    review = compare_files(str(tmp_path / "old.xlsm"), after)

    assert review.losses == ("3 formulas became values", "the macros", "1 chart")
    assert review.summary == "3 cells; 3 formulas became values; loses the macros, 1 chart"
    assert review.cells[0] == CellChange("Sheet1", "C2", "=B2*2", "8", "bolts")


@pytest.mark.filterwarnings("ignore:Sparkline")
def test_all_else_that_a_rewrite_drops_is_named(tmp_path):
    Image.new("RGB", (4, 4)).save(tmp_path / "logo.png")
    with xlsxwriter.Workbook(tmp_path / "old.xlsx") as workbook:
        sheet, bold = workbook.add_worksheet(), workbook.add_format({"bold": True})
        sheet.write_row(0, 0, ["item", "count"], bold)
        sheet.write_rich_string("A2", "a", bold, "b")
        sheet.data_validation("B2", {"validate": "list", "source": [1, 2]})
        sheet.conditional_format("B2:B9", {"type": "data_bar"})
        sheet.insert_image("D1", str(tmp_path / "logo.png"))
        sheet.insert_textbox("H1", "note")
        sheet.write_comment("A1", "check")
        sheet.add_sparkline("C1", {"range": "B2:B9"})
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, 0, 30)
        workbook.define_name("Rate", "=0.2")

    after = save_values_only(tmp_path / "old.xlsx", tmp_path / "new.xlsx")

    assert set(compare_files(str(tmp_path / "old.xlsx"), after).losses) == {
        *("2 cells lost formatting", "1 validation rule", "1 conditional format", "1 image"),
        *("1 shape", "1 comment", "1 sparkline", "1 frozen pane", "1 defined name"),
        *("column widths", "formatting within cells"),
    }


@pytest.mark.parametrize(
    ("styles", "lost"), [((0, 0, 2, 3), False), ((0, 1, 0, 3), True), ((0, 3, 2, 3), True)]
)
def test_a_copied_style_is_no_loss_unless_it_is_plain_or_drops_a_format(styles, lost, tmp_path):
    looks = [{"bold": True}, {"bg_color": "red"}, {"num_format": "0%"}, {}]
    for name, own in (("old.xlsx", range(4)), ("new.xlsx", styles)):
        with xlsxwriter.Workbook(tmp_path / name) as workbook:
            sheet = workbook.add_worksheet()
            for row, style in enumerate(own):
                sheet.write(row, 0, row + 1, workbook.add_format(looks[style]))

    found = compare_files(str(tmp_path / "old.xlsx"), str(tmp_path / "new.xlsx"))
    assert found.losses == ("1 cell lost formatting",) * lost


def test_saving_again_with_another_library_changes_and_loses_nothing(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "old.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("A1", 0.1 + 0.2, workbook.add_format({"bold": True, "bg_color": "red"}))
        sheet.write_formula("A2", "=A1*2", value=0.6)
        sheet.write_comment("A1", "check")
    openpyxl.load_workbook(tmp_path / "old.xlsx").save(tmp_path / "new.xlsx")

    review = compare_files(str(tmp_path / "old.xlsx"), str(tmp_path / "new.xlsx"))

    assert (review.summary, review.losses) == ("Same cells, saved differently", ())


def test_changed_cells_are_shown_in_their_number_format(workbooks):
    def money(sheet):
        for cell in sheet["B"]:
            cell.number_format = "#,##0.00"

    review = workbooks(
        [["North", 351020.1], ["All", "=SUM(B1:B1)"]],
        [["North", 366088.47], ["All", 1393939.091]],
        money,
        money,
    )

    assert review.summary == "2 cells; 1 formula became a value"
    assert [(c.cell, c.before, c.after) for c in review.cells] == [
        ("B1", "351,020.10", "366,088.47"),
        ("B2", "=SUM(B1:B1)", "1,393,939.091"),
    ]


def test_a_number_that_became_text_is_a_change(workbooks):
    review = workbooks([[5, True, "=1"]], [["5", 1, "=1"]])
    assert [(c.before, c.after) for c in review.cells] == [("5", "'5"), ("TRUE", "1")]


def test_an_inserted_row_is_one_row_though_formulas_shifted_on_every_sheet(workbooks):
    longer = [*STOCK[:2], ["pins", 1], *STOCK[2:]]
    review = workbooks(
        {"My stock": [*STOCK, ["all", "=SUM(B2:B4)"]], "Top": [["='My stock'!$B$5", "=A1"]]},
        {"My stock": [*longer, ["all", "=SUM(B2:B5)"]], "Top": [["='My stock'!$B$6", "=A1"]]},
    )
    assert review.summary == "1 row inserted"
    assert review.rows == (RowChange("My stock", "inserted", 3, ("pins", "1")),)


def test_a_formula_that_an_insertion_left_behind_is_a_loss(workbooks):
    total = ["all", "=SUM(B2:B4)"]
    review = workbooks([*STOCK, total], [*STOCK[:2], ["pins", 1], *STOCK[2:], total])
    assert review.losses == ("1 formula was not adjusted, and now points at other cells",)


def test_a_formula_pointed_elsewhere_is_a_change(workbooks):
    review = workbooks([*STOCK, ["all", "=SUM(B2:B4)"]], [*STOCK, ["all", "=SUM(B2:B3)"]])
    assert review.cells == (CellChange("S", "B5", "=SUM(B2:B4)", "=SUM(B2:B3)", "all", "count"),)


def test_an_inserted_column_is_one_column(workbooks):
    review = workbooks(
        [[*row, f"=B{at}"] for at, row in enumerate(STOCK, 1)],
        [[row[0], f"bin {at}", row[1], f"=C{at}"] for at, row in enumerate(STOCK, 1)],
    )
    assert review.summary == "1 column inserted"
    assert review.layout == ("Column B (“bin 1”) of “S” was inserted.",)
    assert review.columns[0].values == ("bin 1", "bin 2", "bin 3", "bin 4")


def test_sheets_that_come_go_or_are_renamed_are_named(workbooks):
    review = workbooks(
        {"A": STOCK, "Old": [["x"], ["y"]], "Sum": [["=A!B2"]]},
        {"Stock": STOCK, "New": [["p", "q"]], "Sum": [["=Stock!B2"]]},
    )
    assert review.layout == (
        "Sheet “A” was renamed “Stock”.",
        "Sheet “Old” was removed (1 row, 1 column).",
        "Sheet “New” was added (0 rows, 2 columns).",
    )
    assert (review.losses, review.cells) == (("sheet “Old” is gone",), ())


def test_added_formatting_is_no_loss(workbooks):
    review = workbooks(STOCK, STOCK, new_style=lambda s: setattr(s["A1"], "font", Font(b=True)))
    assert (review.summary, review.losses) == ("1 cell reformatted", ())


def test_a_sort_and_a_moved_column_are_called_that(csvs):
    assert csvs(STOCK, [STOCK[0], *STOCK[:0:-1]]).summary.startswith("Rows reordered")
    wide = [[*row, f"x{at}"] for at, row in enumerate(STOCK)]
    assert csvs(wide, [[c, a, b] for a, b, c in wide]).layout == ("Column C (“x0”) moved to A.",)


def test_lost_leading_zeros_are_a_loss(csvs):
    review = csvs([["zip", "n"], ["01234", 1]], [["zip", "n"], [1234, 1]])
    assert review.losses == ("1 value lost its leading zeros",)


def test_an_insertion_is_found_among_rows_that_all_changed(csvs):
    old = [[f"id{n}", n % 7, "old"] for n in range(3000)]
    new = [[name, group, "new"] for name, group, _ in old]
    new.insert(10, ["extra", 1, "new"])
    review = csvs(old, new)
    assert review.summary == "3,000 cells, 1 row inserted"
    assert (len(review.cells), review.cut) == (limits.LISTED, True)


def test_insertions_are_found_among_rows_that_repeat(csvs):
    choose = random.Random(1).choice
    old = [[choose("ab"), choose("xy")] for _ in range(3000)]
    new = [*old[:100], ["a", "x"], *old[100:2500], ["b", "y"], *old[2500:]]
    assert csvs(old, new).summary == "2 rows inserted"


def test_a_workbook_too_large_to_compare_still_names_its_losses(workbooks, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 3)
    review = workbooks([*STOCK, ["all", "=B2"]], [*STOCK, ["all", 4]])
    assert review.summary.startswith("Too large to compare by cell")
    assert review.losses == ("1 formula",)


def test_a_large_workbook_of_plain_values_is_compared_by_them(workbooks, monkeypatch):
    monkeypatch.setattr(limits, "MAX_STYLED_BYTES", 0)
    review = workbooks(STOCK, [*STOCK[:3], ["nails", 10]])
    assert review.cells == (CellChange("S", "B4", "9", "10", "nails", "count"),)
    assert "formatting was not compared" in review.layout[0]


def test_a_csv_file_that_became_a_workbook_is_compared_by_cell(tmp_path):
    (tmp_path / "old").write_text("item,count\nbolts,4\nnuts,6\nnails,8\n")
    review = compare_files(str(tmp_path / "old"), save(tmp_path / "new", STOCK))
    assert review.cells == (CellChange("S", "B4", "8", "9", "nails", "count"),)


VALUES = st.sampled_from([None, None, 0, 1, 2.5, "a", "b", "1", True, "=1+1"])
EDITS = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 9), st.integers(0, 9), VALUES))


@settings(derandomize=True, deadline=None, database=None, max_examples=80)
@given(st.lists(st.lists(VALUES, min_size=5, max_size=5), max_size=9), EDITS)
def test_replaying_the_review_of_any_edit_gives_the_edited_file(tmp_path_factory, old, edits):
    new = [list(row) for row in old]
    for action, row, column, value in edits:
        if action == 0:
            new.insert(row, [value] * column)
        elif action == 1:
            del new[row : row + 1]
        for cells in new if action in (2, 3) else new[row : row + 1] * (action == 4):
            cells[column : column + (action != 2)] = [value] * (action != 3)
    folder = tmp_path_factory.mktemp("pair")
    before, after = save(folder / "a.xlsx", old), save(folder / "b.xlsx", new)

    review = compare_files(before, after)

    counts = check(before, after, review)
    assert review.kind == "table"
    assert (counts["missed"], counts["needless"], counts["shifted"]) == (0, 0, 0)
    assert len(review.cells) <= counts["naive"]
