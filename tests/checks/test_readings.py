"""A reading that is still a guess is a warning, if the answer rests on it."""

import pytest

from tests.scripted import answer, code

LOAD = "t = read_table('a.csv'{})"


@pytest.fixture(autouse=True)
def table(folder):
    (folder / "a.csv").write_text("Shop,Staff,Sales\nA,11,1.200\nB,12,13.450\nC,14,980\n")


def test_a_guess_is_a_warning_until_a_later_read_settles_it(ask, model):
    total = "; print(t.Sales.sum())"
    said = answer("It is printed above.")
    [warning] = ask(code(LOAD.format("") + total), said, said, privacy="structure").warnings
    assert warning == 'a.csv: "Sales": a number read as 1200 could also be 1.2.'
    assert "The reading of a table is in doubt" in model.last_told()
    assert "could also be" not in repr(model.requests)

    again = LOAD.format("") + "\n" + LOAD.format(", decimal=','") + total
    assert ask(code(again), answer("The total is 15,630.")).warnings == []


def test_a_doubt_that_the_work_does_not_rest_on_is_no_warning(ask, folder):
    (folder / "b.csv").write_text("Land,Tonnes\nWorld,600\nPeru,100\nChad,200\nIraq,300\n")
    others = "; print(t.Staff.sum(), read_table('b.csv').query('Land != \"World\"').Tonnes.sum())"
    assert ask(code(LOAD.format("") + others), answer("37 staff, 600 tonnes.")).warnings == []
