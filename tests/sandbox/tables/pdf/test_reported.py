"""PDFs of the kinds that people reported as misread by other tools."""

from pathlib import Path

import pytest

from desktop_agent_sandbox.tables import read_table

FILES = Path(__file__).parent / "files"
PAYMENTS = ((6, 4), "Paid out", 318)
LOANS = ((4, 3), "Loans", 260)
CASES = {
    "box-above-plain-table": PAYMENTS,
    "box-on-every-page": PAYMENTS,
    "boxed-header": PAYMENTS,
    "column-lines-only": PAYMENTS,
    "empty-column-on-page-2": ((5, 5), "Out", 800),
    "footnote-mark": LOANS,
    "line-every-second-row": LOANS,
    "no-closing-line": LOANS,
    "open-at-page-foot": PAYMENTS,
    "open-left": LOANS,
    "open-sides": PAYMENTS,
    "overprinted-number": LOANS,
    "overprinted-row": PAYMENTS,
    "shaded-rows": PAYMENTS,
    "sideways": PAYMENTS,
    "sideways-clockwise": LOANS,
    "three-line-details": PAYMENTS,
}


@pytest.mark.parametrize("name", CASES)
def test_a_table_is_read_whole_however_it_is_drawn(name, reads):
    shape, column, total = CASES[name]
    table = read_table(FILES / f"pdf-{name}.pdf")
    assert table.shape == shape
    assert table[column].sum() == pytest.approx(total)
    assert not any(note.warns for note in reads[-1].notes)


def test_a_label_merged_down_belongs_to_each_of_its_rows():
    table = read_table(FILES / "pdf-label-merged-down.pdf")
    assert table.groupby("Region")["Sales"].sum().to_dict() == {"North": 30, "South": 12}


def test_a_statement_gives_its_payments_each_with_its_date(reads, notes):
    table = read_table(FILES / "statement.pdf")
    assert len(table) == table["Date"].count() == 60
    assert table["Paid in"].sum() - table["Paid out"].sum() == pytest.approx(-19_888.19)
    assert table["Details"][0] == "DD ACME LTD REF INV4419"
    assert "The running balance adds up" in notes()
    assert not any(note.warns for note in reads[-1].notes)


def test_the_rows_that_state_the_balance_can_be_kept():
    table = read_table(FILES / "statement.pdf", keep_totals=True)
    assert table["Details"].iloc[[0, -1]].tolist() == ["Balance brought forward", "Closing balance"]
