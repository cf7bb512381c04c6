import subprocess
import sys

import pytest

from desktop_agent_sandbox.tables import read_table
from desktop_agent_sandbox.tables.errors import NoTableError
from desktop_agent_sandbox.tables.formats.pdf.finding import find_tables
from desktop_agent_sandbox.tables.formats.pdf.page import Page, Word
from desktop_agent_sandbox.tables.text_reading import read_text
from tests import printing
from tests.sandbox.tables.places import places_of

NAMES = ["Date", "Details", "Out", "In", "Balance"]
PAYMENTS = [
    ["14/03/2025", "Shop", "12.40", "", "987.60"],
    ["15/03/2025", "Pay", "", "500.00", "1,487.60"],
    ["16/03/2025", "Fuel", "40.10", "", "1,447.50"],
    ["17/03/2025", "Rent", "700.00", "", "747.50"],
    ["18/03/2025", "Gas", "47.60", "", "699.90"],
    ["19/03/2025", "Tea", "2.15", "", "697.75"],
]
SALES = [["Leeds", "120", "1,530"], ["York", "85", "1,253"], ["Bath", "40", "990"]]


@pytest.mark.parametrize("seed", range(25))
def test_a_statement_of_any_layout_gives_its_payments(seed, tmp_path, warnings):
    payments = printing.statement(seed, tmp_path / "a.pdf")
    table = read_table(tmp_path / "a.pdf")
    if "Amount" not in table:
        money = table[["Paid in", "Paid out"]].astype(float).fillna(0)
        table["Amount"] = money["Paid in"] - money["Paid out"]
    read = zip(table["Date"].dt.date, table["Details"], table["Amount"], strict=True)
    assert list(read) == payments
    assert not warnings()


@pytest.mark.parametrize("seed", range(30))
def test_an_invoice_of_any_layout_gives_its_items(seed, tmp_path, warnings):
    items = printing.invoice(seed, tmp_path / "a.pdf")
    table = read_table(tmp_path / "a.pdf")
    assert list(zip(table["Description"], table["Amount"], strict=True)) == items
    assert not warnings()


@pytest.mark.parametrize("order", [1, -1])
def test_a_missing_payment_is_a_warning_with_its_page_and_row(order, paper, printed, warnings):
    rows = PAYMENTS[::order]
    paper.rows(100, [NAMES, *rows[:2]])
    paper.turn()
    paper.rows(100, [NAMES, rows[2], *rows[4:]])
    assert len(printed()) == 5
    assert ("out by 700.00 on page 2, row 2" if order > 0 else "on page 2, row 1") in warnings()


def test_a_balance_that_goes_overdrawn_still_adds_up(paper, printed, notes, warnings):
    balances = ["5.10 CR", "2.30 DR", "9.70 DR", "0.30 CR"]
    moves = [["1.00", ""], ["7.40", ""], ["7.40", ""], ["", "10.00"]]
    rows = [[*row[:2], *move, b] for row, move, b in zip(PAYMENTS, moves, balances, strict=False)]
    paper.rows(100, [NAMES, *rows])
    printed()
    assert "adds up at all 3 steps" in notes()
    assert "running balance" not in warnings()


def test_an_amount_that_is_in_no_row_is_a_warning(paper, printed, warnings):
    paper.rows(100, [NAMES, *PAYMENTS])
    paper.rows(400, [["", "Late fee", "25.00"]])
    assert len(printed()) == 6
    assert "page 1" in warnings()
    assert "Late fee 25.00" in warnings()


def test_a_page_with_no_text_is_never_skipped_unsaid(paper, printed, notes, warnings):
    paper.rows(100, [NAMES, *PAYMENTS])
    paper.turn()
    printed()
    assert "nothing on page 2" in notes()
    assert not warnings()
    paper.picture()
    printed()
    assert "picture with no text fills page 2" in warnings()


def test_one_last_row_on_a_page_of_its_own_is_joined(paper, printed):
    paper.rows(100, [NAMES, *PAYMENTS[:-1]])
    paper.turn()
    paper.rows(60, PAYMENTS[-1:])
    assert printed()["Details"].tolist() == [row[1] for row in PAYMENTS]


def test_tables_with_one_header_and_their_own_titles_stay_apart(paper, printed, notes):
    for title, rows in (("Shop account", PAYMENTS[:3]), ("Farm account", PAYMENTS[3:])):
        paper.text(50, 84, title)
        paper.rows(100, [["Date", "Details", "Amount"], *([*row[:2], row[4]] for row in rows)])
        paper.turn()
    assert printed(sheet="Table 2")["Details"].tolist() == ["Rent", "Gas", "Tea"]
    assert 'under "Farm account"' in notes()


def test_running_text_beside_a_table_is_no_column_of_it(paper, printed):
    paper.rows(100, [["Town", "Loans", "Visits"], *SALES], (50, 160, 220), 1)
    paper.rows(86, [["and the year went as well as anyone had hoped that it would"]] * 7, (300,))
    assert printed().shape == (3, 3)


def test_a_name_over_several_columns_is_part_of_each_of_theirs(paper, printed):
    paper.rows(100, [["", "2024", "2025"]], (50, 200, 340), 1)
    rows = [["Town", *["Loans", "Visits"] * 2], *([*row, *row[1:]] for row in SALES)]
    paper.rows(114, rows, (50, 170, 230, 310, 370), 1)
    assert list(printed())[1:] == ["2024 Loans", "2024 Visits", "2025 Loans", "2025 Visits"]


def test_a_currency_sign_at_the_left_of_its_cell_is_no_column(paper, printed):
    paper.rows(100, [["Town", "Loans", "Visits"], *SALES], (50, 200, 280), 1)
    paper.rows(114.4, [["$", "$"]], (150, 225))
    table = printed()
    assert (table.shape, table["Loans"].sum()) == ((3, 3), 245)


def test_dots_that_lead_to_a_figure_are_left_out(paper, printed):
    rows = [[town + "." * 30, *rest] for town, *rest in SALES]
    paper.rows(100, [["Town", "Loans", "Visits"], *rows], (50, 200, 280), 1)
    assert printed()["Town"].tolist() == ["Leeds", "York", "Bath"]


def test_a_letter_has_no_table(paper, printed):
    paper.rows(100, [[printing.SMALL_PRINT[n : n + 90]] for n in range(0, 270, 90)])
    with pytest.raises(NoTableError, match="no table"):
        printed()


def test_words_from_elsewhere_keep_their_page_and_confidence():
    def page(number, rows):
        words = [
            Word(100 * x, 15 * y, 100 * x + 30, 15 * y + 10, cell, 0.4 if cell == "85" else 1)
            for y, row in enumerate([["Town", "Loans", "Visits"], *rows])
            for x, cell in enumerate(row)
        ]
        return Page(number, words)

    (table,) = find_tables([page(1, SALES[:2]), page(2, SALES[2:])])
    assert [row.cells for row in table.rows] == SALES
    assert [(row.page, row.confidence[1]) for row in table.rows] == [(1, 1), (1, 0.4), (2, 1)]


def test_tables_in_the_two_columns_of_a_page_stay_apart(paper, printed):
    prose = [["and the year went as well as anyone had hoped that it would do"] * 2] * 5
    y = paper.rows(100, prose, (50, 315))
    paper.rows(y + 10, [["Town", "Loans", "Visits"], *SALES], (50, 200, 280), 1)
    paper.rows(y + 10, [["Shelf", "Books"], ["Art", "7"], ["Law", "9"]], (315, 500), 1)
    assert printed(sheet=0).shape == (3, 3)
    assert printed(sheet=1).values.tolist() == [["Art", 7], ["Law", 9]]


@pytest.mark.parametrize("gap", ["(X)", "n.d.", "No data"])
def test_words_among_the_figures_do_not_end_a_table(gap, paper, printed):
    rows = [[*row, row[1]] for row in SALES]
    rows = [*rows, ["South"], ["Rye", gap, "17", gap], *rows]
    paper.rows(100, [["Town", "Loans", "Visits", "Fines"], *rows], (50, 200, 280, 360), 1)
    assert printed()["Visits"].dropna().tolist() == [1530, 1253, 990, 17, 1530, 1253, 990]


def test_a_point_beside_whole_numbers_sets_off_thousands(paper, printed, warnings):
    rows = [["Town", "Visits"], ["Leeds", "3.597"], ["York", "1.215"], ["Bath", "732"]]
    paper.rows(100, [*rows, ["Total", "5.544"]], (50, 200), 1)
    assert printed()["Visits"].tolist() == [3597, 1215, 732]
    assert not warnings()


@pytest.mark.parametrize(("names", "shape"), [("DEF", (6, 2)), ("ABC", (3, 4))])
def test_panels_are_stacked_unless_they_name_the_same_things(names, shape, paper, printed):
    rows = [[f"Shop {a}", "12.50", f"Shop {b}", "7.25"] for a, b in zip("ABC", names, strict=True)]
    paper.rows(100, [["Shop", "Sales"] * 2, *rows], (50, 150, 300, 400), 4)
    assert printed().shape == shape


INCOME = [["Fees", "120.50"], ["Grants", "85.25"], ["Sales", "40.00"]]
COSTS = [["Rent", "70.10"], ["Wages", "55.00"], ["Heat", "9.95"], ["Post", "3.20"], ["Tea", "1.10"]]


@pytest.mark.parametrize(
    ("titles", "names", "count", "totals"),
    [
        (["Income", "Spending"], ["Item", "Amount"], 3, False),
        (["Income", "Spending"], ["Cost", "Paid"], 5, False),
        ([], ["Item", "Amount"], 5, True),
        ([], ["Cost", "Paid"], 3, True),
        ([], ["Cost", "Paid"], 5, False),
        ([], ["Cost", "Paid"], 2, False),
    ],
)
def test_two_tables_that_stand_level_are_two(
    titles, names, count, totals, paper, printed, warnings
):
    sides = {50: [["Item", "Amount"], *INCOME], 330: [names, *COSTS[:count]]}
    paper.rows(84, [titles], sides)
    for x, rows in sides.items():
        foot = [["Total", f"{sum(float(row[1]) for row in rows[1:]):.2f}"]] * totals
        paper.rows(100, rows + foot, (x, x + 150), 1)
    for number, (header, *rows) in enumerate(sides.values()):
        table = printed(sheet=number)
        assert list(table) == header
        assert table.to_numpy().tolist() == [[name, float(amount)] for name, amount in rows]
        assert not warnings()


def test_records_that_lack_their_last_cells_are_of_one_table(paper, printed):
    rows = [[*a, *b] for a, b in zip(COSTS, [*INCOME, [], []], strict=True)]
    paper.rows(100, [["Cost", "Due", "Fund", "Paid"], *rows], (50, 200, 300, 400), 4)
    assert printed().shape == (5, 4)


@pytest.mark.parametrize("foot", ["||Total||40.50", "||Carriage||5.00\n||VAT||9.10\n||Due||54.60"])
def test_a_foot_under_the_later_columns_starts_no_second_table(foot, paper, printed):
    items = "Oak|2|pcs|10.00|20.00\nAsh|3|m|5.50|16.50\nElm|1|pcs|4.00|4.00"
    text = f"Item|Qty|Unit|Price|Amount\n{items}\n{foot}"
    paper.lines(100, text, (44, 250, 320, 450, 550), "lrlrr")
    assert printed()["Item"].tolist()[:3] == ["Oak", "Ash", "Elm"]


def test_each_row_knows_its_page(paper, printed):
    paper.rows(100, [NAMES, ["", "Brought forward", "", "", "1,000.00"], *PAYMENTS[:2]])
    paper.turn()
    paper.rows(100, [NAMES, *PAYMENTS[2:]])
    places = places_of(printed())
    assert places["page"].tolist() == [1, 1, 2, 2, 2, 2]
    assert places["line"].isna().all()


def test_what_is_typed_into_a_form_is_read(paper, printed, tmp_path):
    paper.rows(114, SALES, (50, 200, 280), 1)
    paper.typed, paper.pages = paper.pages[0], [[]]
    paper.rows(100, [["Town", "Loans", "Visits"]], (50, 200, 280), 1)
    assert printed()["Loans"].sum() == 245
    assert " ".join(SALES[0]) in read_text(tmp_path / "a.pdf")


def test_a_ruled_table_of_long_texts_is_no_page_in_two_columns(paper, printed):
    prose = [["and the year went as well as anyone had hoped that it would do"] * 2] * 4
    for top, rows in ((100, [["Question", "Answer"]]), (120, prose), (190, prose)):
        paper.rows(top, rows, (50, 315))
    for y in (88, 108, 178, 248):
        paper.rule(44, y, 575, y)
    for x in (44, 308, 575):
        paper.rule(x, 88, x, 248)
    assert printed().shape == (2, 2)


def test_a_numbered_row_with_words_for_its_figures_is_a_row(paper, printed):
    rows = [["1", "12.5"], ["2", "Pending"], ["3", "Withdrawn"], ["4", "7.5"], ["5", "8.5"]]
    paper.rows(100, [["Case", "Score"], *rows], (50, 200), 1)
    assert printed()["Case"].tolist() == [1, 2, 3, 4, 5]


def test_a_paragraph_under_a_table_does_not_take_its_last_row(paper, printed):
    y = paper.rows(100, [["Town", "Loans", "Visits"], *SALES], (50, 300, 380), 1)
    paper.rows(y, [["All the smaller towns of the north and"], ["the west"]])
    paper.rows(y + 7, [["", "12", "530"]], (50, 300, 380), 1)
    paper.rows(y + 34, [["and the year went as well as anyone had hoped " * 2]] * 6)
    assert printed()["Visits"].tolist() == [1530, 1253, 990, 530]


def test_a_pdf_is_read_without_the_library_for_office_files(paper, tmp_path):
    """An export lists lxml only if its task read a file that needs it."""
    paper.rows(100, [["Town", "Loans", "Visits"], *SALES], (50, 200, 280), 1)
    code = (
        "import sys; sys.modules['lxml'] = None\n"
        "from desktop_agent_sandbox.tables.text_reading import read_text\n"
        "from desktop_agent_sandbox.tables import read_table\n"
        "read_text(sys.argv[1]), read_table(sys.argv[1])"
    )
    subprocess.run([sys.executable, "-c", code, paper.save(tmp_path / "a.pdf")], check=True)
