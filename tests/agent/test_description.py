"""What every model is told of the data, and the slips that the same knowledge shows up."""

import pytest

from desktop_agent.agent.facts import Holdings, keys
from desktop_agent.cancel import Cancel, no_progress
from desktop_agent.checks import slips
from desktop_agent.checks.cells import matches, merged
from desktop_agent_sandbox.protocol.tables import Contents
from desktop_agent_sandbox.tables.jobs import survey_files
from tests.scripted import answer, code

ORDERS = "Order ID,Customer ID,Status,Units\n1,2,Paid,1\n2,2,Open,2\n3,1,Paid,3\n4,3,Paid,\n"
CUSTOMERS = "ID,Name,Email\n1,Acme Ltd,a@x.org\n2,Bolt & Co,b@x.org\n3,Café Noir,c@x.org\n"


def surveyed(tmp_path, text):
    (tmp_path / "table.csv").write_text(text, "utf-8")
    (table,) = survey_files([str(tmp_path / "table.csv")], 60)[0].tables
    return Holdings(table.rows, merged([table]))


def column(name, *values):
    return Contents(name, len(values), 0, values)


def test_the_model_is_told_values_ranges_keys_and_matches_unless_they_are_private(
    ask, service, task, model, folder
):
    (folder / "orders.csv").write_text(ORDERS)
    (folder / "customers.csv").write_text(CUSTOMERS, "utf-8")
    slip = "t = read_table('orders.csv')\nlen(t[t['Status'] == 'paid'])"
    task.warm(task.selection, no_progress, Cancel())

    run = ask(code(slip), answer("None."), answer("None."), request="Has Acme paid?")

    told = model.last_told(0)
    assert "only 'Open', 'Paid'" in told
    assert "1 to 3; 1 blank" in told
    assert "'Customer ID' of orders.csv refers to 'ID' of customers.csv" in told
    assert "'Acme Ltd' in 'Name' of customers.csv" in told
    assert "x.org" not in told
    assert run.warnings == ["No row has 'paid' in Status. It has 'Paid'."]

    model.requests.clear()
    private = service.new_task(folder)
    replies = code(slip), answer("None."), answer("None.")
    ask(*replies, request="Has Acme paid?", task=private, privacy="structure")
    assert not any(value in model.everything_sent() for value in ("Ltd", "Paid", "1 to 3"))


def test_a_secret_far_down_a_column_is_kept_back(tmp_path):
    rows = [f"Colour {n},shade {n}" for n in range(400)]
    assert "shade 399" in str(surveyed(tmp_path, "\n".join(["Setting,Value", *rows])))
    for secret in ("Password,hunter", "Owner,kim@x.org"):
        held = surveyed(tmp_path, "\n".join(["Setting,Value", *rows, secret]))
        assert secret.partition(",")[2] not in str(held)


def test_numbers_that_fit_by_chance_are_no_key(tmp_path):
    tables = {"orders": surveyed(tmp_path, ORDERS), "customers": surveyed(tmp_path, CUSTOMERS)}
    assert list(keys(tables)) == [("orders", "Customer ID", "customers", "ID")]


@pytest.mark.parametrize(
    ("said", "found"),
    [
        ("How many laptops did cafe noir buy?", ["Laptop", "Café Noir"]),
        ("What did Acme pay?", ["Acme Ltd"]),
        ("Is it the total of sales?", []),
        ("And in IT?", ["IT"]),
        ("東京の売上は?", ["東京"]),
    ],
)
def test_a_request_names_cells_however_it_spells_them(said, found):
    cells = column("Name", "Laptop", "Café Noir", "Acme Ltd", "IT", "Sales", "東京")
    assert [match.value for match in matches(said, [cells], ["sales"])] == found


@pytest.mark.parametrize(
    ("written", "doubt"),
    [
        ("SELECT 1 FROM t WHERE t.region IN ('South', 'Est')", "No row has 'Est'"),
        ("SELECT 1 FROM t WHERE region = 'North'", "also spells 'North' as 'NORTH'"),
        ("SELECT 1 FROM t WHERE region IN ('North', 'NORTH')", ""),
        ("SELECT 1 FROM t WHERE lower(region) = 'north'", ""),
        ("UPDATE t SET region = 'West' WHERE region = 'South'", ""),
        ("df[df.Region == 'Soth']", "It has 'South'"),
        ("df.loc[df.Region == 'South', 'Amount'].sum()", ""),
        ("df.loc[0, 'Region'] = 'West'; f(region='West')", ""),
        ("SELECT sum(o.order_id) FROM o", "adds up or averages order_id"),
        ("df['Order ID'].mean()", "adds up or averages Order ID"),
        ("SELECT count(order_id), sum(paid) FROM o", ""),
    ],
)
def test_a_slip_is_doubted_and_sound_code_is_not(written, doubt):
    regions = [column("Region", "North", "NORTH", "South")]
    found = [
        *slips.filters(written, regions, is_sql=written[0].isupper()),
        *slips.identifiers(written, ["order_id", "paid"], "How much?"),
    ]
    assert [doubt in each.text for each in found] == [True] * bool(doubt)


def test_a_file_that_was_asked_for_and_not_made_is_a_warning(ask):
    run = ask(answer("Done."), answer("Done."), request="Save the totals as totals.xlsx")
    assert run.warnings == ["You named totals.xlsx, which is not there and was not made."]
