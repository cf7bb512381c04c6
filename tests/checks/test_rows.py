"""Lost and doubled rows, through the real sandbox and the loop."""

import pytest

from desktop_agent.checks.rows import ADVICE
from tests.scripted import answer, code

JOIN = "m = read_table('orders.csv').merge(read_table('cust.csv'){}); print(m.Amount.sum())"
SQL_JOIN = "SELECT sum(Amount) FROM 'orders.csv' JOIN 'cust.csv' USING (Cust)"
LOST = "1 of 3 rows, worth 90,000 of 92,400 in “Amount”, found no match in cust.csv"


@pytest.fixture(autouse=True)
def tables(folder):
    (folder / "orders.csv").write_text("Cust,Amount\nA,1100\nB,1300\nX,90000\n")
    (folder / "cust.csv").write_text("Cust,Region\nA,North\nB,South\n")


def test_lost_money_is_a_warning_until_it_is_mended(ask, model):
    short = answer("The total is 2,400.")
    [warning] = ask(code(SQL_JOIN, language="sql"), short, short).warnings
    assert LOST in warning
    assert LOST in model.last_told()

    whole = code(JOIN.format(", how='left'")), answer("The total is 92,400.")
    assert ask(code(JOIN.format("")), short, *whole).warnings == []


def test_structure_mode_is_told_the_kind_of_fault_and_not_its_size(ask, model):
    said = answer("It is printed above.")
    [warning] = ask(code(JOIN.format("")), said, said, privacy="structure").warnings
    assert LOST in warning
    sent = repr(model.requests)
    assert "lost rows whose key has no match" in sent
    assert "90,000" not in sent
    told = [line for line in model.last_told().splitlines() if line.startswith("- ")]
    assert told == [f"- {ADVICE['unmatched']}"]


def test_a_copy_of_a_file_gives_one_warning(ask, folder):
    (folder / "orders (1).csv").write_bytes((folder / "orders.csv").read_bytes())
    stack = "import glob; print(pd.concat(map(read_table, glob.glob('orders*'))).Amount.sum())"
    said = answer("The total is 184,800.")
    assert len(ask(code(stack), said, said).warnings) == 1
