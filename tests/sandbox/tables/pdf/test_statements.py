"""Statements and invoices, set as banks and billing programs set them."""

import pytest

THREE = (44, 110, 550), "llr"
FIVE = (44, 125, 390, 470, 550), "llrrr"


def days(column):
    return column.dt.strftime("%Y-%m-%d").tolist()


def sections(paper, title="CHECKS PAID", total="$1,000.50"):
    paper.lines(60, "March 01, 2025 through March 31, 2025")
    summary = """
        |INSTANCES|AMOUNT
        Beginning Balance||$4,210.55
        Deposits|2|2,900.05
        Checks Paid|5|-1,000.50
    """
    deposits = """
        DEPOSITS
        DATE|DESCRIPTION|AMOUNT
        03/03|Acme Payroll|$2,500.05
        03/14|Remote Deposit 1|400.00
        Total Deposits||$2,900.05
    """
    checks = f"""
        {title}
        CHECK NO.|DATE|AMOUNT|CHECK NO.|DATE|AMOUNT
        1001|03/04|$100.10|1004|03/19|300.10
        1002|03/05|200.10|1007|03/25|250.10
        1003|03/11|150.10
        Total Checks Paid|||||{total}
    """
    y = paper.lines(120, summary, (44, 250, 350), "lrr")
    y = paper.lines(y + 15, deposits, *THREE)
    paper.lines(y + 15, checks, (44, 140, 270, 320, 420, 550), "llrllr")


def test_the_sections_of_a_statement_are_one_table_with_money_in_positive(paper, printed, warnings):
    sections(paper)
    table = printed()
    assert table.groupby("Section")["AMOUNT"].sum().round(2).to_dict() == {
        "DEPOSITS": 2900.05,
        "CHECKS PAID": -1000.5,
    }
    assert days(table["DATE"])[1:3] == ["2025-03-14", "2025-03-04"]
    assert not warnings()


@pytest.mark.parametrize(
    ("paid_in", "expected"), [("200.00", [200, -90, 12.5]), ("-200.00", [-200, 90, -12.5])]
)
def test_headings_give_signs_unless_the_statement_has_its_own(paid_in, expected, paper, printed):
    text = f"""
        Date|Details|Amount
        Payments and credits
        14/03/2025|Thank you|{paid_in}
        Purchases
        15/03/2025|Shop|90.00
        16/03/2025|Refund|-12.50
    """
    paper.lines(100, text, *THREE)
    assert printed()["Amount"].tolist() == expected


def test_a_section_is_checked_against_its_own_total(paper, printed, warnings):
    sections(paper, total="$1,100.50")
    assert len(printed()) == 7
    assert "-1,100.5, but its rows add up to -1,000.5" in warnings()


def test_sections_whose_titles_give_no_direction_stay_apart_with_a_warning(
    paper, printed, warnings
):
    sections(paper, title="OTHER ITEMS")
    printed()
    assert "Dated amounts in" in warnings()
    assert days(printed(sheet="Table 2")["DATE"]) == ["2025-03-03", "2025-03-14"]
    assert printed(sheet="Table 3")["AMOUNT"].tolist() == [100.1, 200.1, 150.1, 300.1, 250.1]
    assert not warnings()


@pytest.mark.parametrize(
    ("period", "written", "expected"),
    [
        ("December 15, 2024 - January 14, 2025", ["12/16", "1/2"], ["2024-12-16", "2025-01-02"]),
        ("Statement date 14 January 2025", ["16 Dec", "2 Jan"], ["2024-12-16", "2025-01-02"]),
        ("Auszug vom 31.03.2025", ["03.03.", "05.03."], ["2025-03-03", "2025-03-05"]),
        ("Du 01/03/2024 au 31/03/2024", ["29.02", "14.03"], ["2024-02-29", "2024-03-14"]),
        ("March 2025", ["03/04", "03/09"], ["2025-03-04", "2025-03-09"]),
    ],
)
def test_dates_get_their_year_from_the_page(period, written, expected, paper, printed):
    paper.lines(60, period)
    paper.lines(120, "Date|Details|Amount\n{}|Shop|12.40\n{}|Fuel|40.10".format(*written), *THREE)
    assert days(printed()["Date"]) == expected


@pytest.mark.parametrize(
    ("period", "written"),
    [("Example Bank", ["16 Dec", "2 Jan"]), ("Printed 3 March 2025", ["Jan 24", "Feb 24"])],
)
def test_no_year_is_made_up(period, written, paper, printed, notes):
    paper.lines(60, period)
    paper.lines(120, "Date|Details|Amount\n{}|Shop|12.40\n{}|Fuel|40.10".format(*written), *THREE)
    assert len(printed()) == 2
    assert "years added" not in notes()


def test_amounts_on_a_payments_last_line_keep_their_own_text(paper, printed, warnings):
    text = """
        Date|Details|Paid out|Paid in|Balance
        28 Feb 25|BALANCE BROUGHT FORWARD|||120.50
        03 Mar 25|WATER BOARD|30.00
        |TESCO STORES
        |LEEDS|45.20||45.30
        15 Mar 25|HOTEL
        |PARIS|85.47||40.17 D
        17 Mar 25|ACME LTD||1,500.00|1,459.83
    """
    paper.lines(100, text, *FIVE)
    table = printed()
    assert list(table["Details"]) == [
        "WATER BOARD",
        "TESCO STORES LEEDS",
        "HOTEL PARIS",
        "ACME LTD",
    ]
    assert table["Balance"][2] == -40.17
    assert not warnings()


def test_soll_and_haben_in_two_nameless_columns_are_one_amount(paper, printed, warnings):
    text = """
        Bu-Tag|Vorgang
        -
        |alter Kontostand||1.250,00 H
        03.03.2025|Lastschrift|85,00 S
        05.03.2025|Lohn||2.400,10 H
        14.03.2025|Karte|42,17 S
        |neuer Kontostand||3.522,93 H
    """
    paper.lines(100, text, (44, 125, 470, 550), "llrr")
    assert printed().iloc[:, -1].tolist() == [-85, 2400.1, -42.17]
    assert not warnings()


def test_on_a_card_statement_money_in_is_positive(paper, printed):
    paper.lines(60, "Your credit card statement")
    text = "Date|Details|Amount\n14/03/2025|Shop|12.40\n15/03/2025|Refund|9.00 CR"
    paper.lines(260, text, *THREE)
    assert printed()["Amount"].tolist() == [-12.4, 9]


def test_a_small_amount_in_another_currency_is_no_payment(paper, printed):
    text = """
        Date|Details|Out|In|Balance
        1 Mar 2025|Cafe|£4.20||£95.80
        9 Mar 2025|Lidl|£8.50||£87.30

        19 Mar 2025|Gift||£50.00|£137.30
    """
    paper.lines(100, text, *FIVE)
    paper.text(390, 135, "€10.12", 1, size=6)
    table = printed()
    assert table["Out"].sum() == pytest.approx(12.7)
    assert table["Details"][1] == "Lidl €10.12"


def test_a_date_that_heads_its_payments_is_given_to_each(paper, printed):
    text = """
        Details|Type|Amount
        14 March 2025
        Shop|Card|-12.40
        Fuel|Card|-40.10
        15 March 2025
        Pay|Transfer|500.00
    """
    paper.lines(100, text, (44, 250, 550), "llr")
    assert days(printed()["Date"]) == ["2025-03-14", "2025-03-14", "2025-03-15"]


def test_headings_among_the_dates_become_a_column(paper, printed):
    text = """
        Date|Details|Amount
        PAYMENTS
        20/02/2025|Thank you|-850.00
        PURCHASES
        16/02/2025|Shop|84.12
        18/02/2025|Taxi|17.40
    """
    paper.lines(100, text, *THREE)
    table = printed()
    assert table["Section"].tolist() == ["PAYMENTS", "PURCHASES", "PURCHASES"]
    assert days(table["Date"])[0] == "2025-02-20"


def test_one_typewriter_space_parts_a_date_from_its_text(paper, printed):
    paper.font = "Courier"
    text = """
        DATE       DETAILS            AMOUNT
        14/03/2025 CORNER SHOP         12.40
        15/03/2025 FUEL                40.10
    """
    paper.lines(100, text)
    assert printed()["DETAILS"].tolist() == ["CORNER SHOP", "FUEL"]


def test_two_accounts_on_one_statement_stay_apart(paper, printed):
    for y, account in ((100, "Current account 12345678"), (200, "Savings account 87654321")):
        text = f"{account}\n\nDate|Details|Amount\n14/03/2025|Shop|12.40\n15/03/2025|Tea|2.15"
        paper.lines(y, text, *THREE)
    assert len(printed(sheet="Table 2")) == 2


@pytest.mark.parametrize(
    "foot",
    [
        "Subtotal|1,395.50\nVAT at 20%|279.10\nTotal|1,674.60",
        "VAT at 20%|279.10\nTotal|1,674.60",
        "Nettobetrag|1,395.50\nzzgl. 20 % MwSt.|279.10\nZu zahlen, total|1,674.60",
    ],
)
def test_an_invoices_tax_is_no_item(foot, paper, printed, warnings):
    items = "Description|Amount\nDesign|1,200.00\nHosting|180.00\nDomain|15.50"
    paper.lines(200, f"{items}\n{foot}", (44, 550), "lr")
    assert printed()["Amount"].tolist() == [1200, 180, 15.5]
    assert not warnings()


@pytest.mark.parametrize("label", ["Total", "Subtotal"])
@pytest.mark.parametrize("total", ["1,920.00", "2,020.00", "9,020.00"])
def test_a_total_that_the_rows_do_not_reach_is_a_warning(label, total, paper, printed, warnings):
    paper.lines(
        100, "Date|Details|Amount\n14/03/2025|Design|600.00\n15/03/2025|Build|1,230.00", *THREE
    )
    paper.turn()
    paper.lines(100, f"Date|Details|Amount\n16/03/2025|Support|90.00\n|{label}|{total}", *THREE)
    assert printed()["Amount"].sum() == 1920
    gap = f'page 2, row 2 gives "Amount" as {total[:-3]}, but its rows add up to 1,920'
    assert not warnings() if total == "1,920.00" else gap in warnings()


def test_a_name_over_an_empty_column_takes_no_other_columns_figures(paper, printed):
    paper.lines(100, "Date|Details|Paid out|Paid in|Balance", (44, 110, 340, 410, 480), "lllll")
    paper.lines(115, "14/03/2025|Shop|12.40||987.60\n15/03/2025|Fuel|40.10||947.50", *FIVE)
    assert printed()["Balance"].tolist() == [987.6, 947.5]


def test_a_row_that_moves_the_balance_is_no_total(paper, printed, warnings):
    text = """
        Date|Details|Out|In|Balance
        14/03/2025|Pay||10.00|1,000.00
        14/03/2025|Shop|12.40||987.60
        15/03/2025|Tea|40.10||947.50
        16/03/2025|Total|52.50||895.00
    """
    paper.lines(100, text, *FIVE)
    assert printed()["Out"].sum() == 105
    assert not warnings()


@pytest.mark.parametrize("closing", ["3.565,10", "3.515,03"])
def test_payments_are_checked_against_the_first_and_last_balance(closing, paper, printed, warnings):
    text = f"""
        Datum|Text|Betrag
        |Kontostand am 28.02.2025|1.250,00
        03.03.2025|Lastschrift|-85,00
        05.03.2025|Gutschrift|2.400,10
        |Kontostand am 31.03.2025|{closing}
    """
    paper.lines(100, text, *THREE)
    assert printed()["Betrag"].tolist() == [-85, 2400.1]
    assert not warnings() if closing == "3.565,10" else "page 1, row 4" in warnings()


def test_a_panel_beside_the_payments_is_no_part_of_them(paper, printed, warnings):
    text = """
        Date|Details|Out|In|Balance
        13/03/2025|Shop|12.40||987.60
        13/03/2025|Water|30.00||957.60
        14/03/2025|Acme||500.00|1,457.60
        20/03/2025|Cash|50.00||1,407.60
    """
    paper.lines(100, text, (44, 110, 290, 345, 405), "llrrr")
    paper.lines(103, "At a glance\nMoney in|£500.00\nMoney out|£92.40", (430, 556), "lr")
    assert printed().shape == (4, 5)
    assert not warnings()


def test_a_value_date_under_the_booking_date_starts_no_row(paper, printed):
    text = """
        Buchung|Zweck|Betrag
        Valuta
        -
        14.03.2025|Lastschrift|-12,40
        13.03.2025|Karte
        15.03.2025|Gehalt|500,00
        15.03.2025|Acme
    """
    paper.lines(100, text, *THREE)
    table = printed()
    assert days(table["Buchung Valuta"]) == ["2025-03-14", "2025-03-15"]
    assert table["Betrag"].tolist() == [-12.4, 500]


def test_balances_among_the_amounts_are_a_warning(paper, printed, warnings):
    amounts = ["-12.40", "987.60", "500.00", "1,487.60", "-700.00", "787.60"]
    rows = "".join(f"\n14/03/2025|Shop|{amount}" for amount in amounts)
    paper.lines(100, f"Date|Details|Amount{rows}", *THREE)
    printed()
    assert "amounts and balances by turns" in warnings()


def test_how_a_receipt_was_paid_is_no_item(paper, printed):
    text = "Coffee|5.80\nSandwich|4.50\nWater|1.20\nTOTAL|11.50\nCASH|20.00\nCHANGE|8.50"
    paper.lines(100, text, (200, 380), "lr")
    assert printed().iloc[:, 1].tolist() == [5.8, 4.5, 1.2]


def test_in_accounts_the_costs_stay_and_thousands_are_a_name(paper, printed):
    text = """
        |Note|2025
        ||£000
        Sales|3|12,400
        Grants|4|310
        Total income||12,710
        Wages||(7,100)
        Rent||(900)
    """
    paper.lines(100, text, (44, 380, 550), "lrr")
    assert printed()["2025 £000"].tolist() == [12400, 310, -7100, -900]
