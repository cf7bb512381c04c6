"""A small model's queries, on real files: how the tables are named, read and compared."""

from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from desktop_agent.agent.privacy import FolderView
from desktop_agent.agent.small import dialect, queries
from desktop_agent.agent.small.examples import examples
from desktop_agent.agent.small.faults import faults
from desktop_agent.agent.small.schema import hints, schema
from desktop_agent.agent.small.tables import tables_in, with_tables
from desktop_agent.events import StepResult
from desktop_agent.folder import Selection, list_folder
from desktop_agent_sandbox.code_error import CodeError
from desktop_agent_sandbox.grids import grid_of
from desktop_agent_sandbox.protocol.steps import StepError
from desktop_agent_sandbox.sql.running import run_sql
from desktop_agent_sandbox.tables.jobs import survey_files

HEADER = "Order No,Day,Cust No,Status,Net (€)\n"


@pytest.fixture
def tables(folder, places, monkeypatch):
    monkeypatch.chdir(folder)
    january = f"{HEADER}A1,2025-01-05,501,Paid,10.5\nA2,2025-01-09,502,Open,4\n"
    Path("sales 2025-01.csv").write_text(january, "utf-8")
    Path("sales 2025-02.csv").write_text(f"{HEADER}A3,2025-02-01,501,Paid,7\n", "utf-8")
    Path("old sales.csv").write_text(january, "utf-8")
    Path("customers.csv").write_text("Cust No,Group\n501,O'Neil Ltd\n502,Bolt\n")
    for depot, units in (("east", 2), ("west", 7)):
        Path(f"stock {depot}.csv").write_text(f"Part,Units\nNut,{units}\nWasher,0\n")
    book = openpyxl.Workbook()
    for name, hours in (("Jan", 3), ("Feb", 4)):
        for row in (("Job", "Hours"), ("Paint", hours), ("Sand", 1)):
            (book[name] if name in book else book.create_sheet(name)).append(row)
    book.save("work.xlsx")
    listing = list_folder(folder, places, Selection(), False)
    profiles = {info.path: info for info in survey_files([f.path for f in listing.files], 60)}
    return tables_in(FolderView(listing, profiles), "")


def rows_of(query, tables):
    variables = {}
    run_sql(
        with_tables(dialect.mend(dialect.statement(query), tables), tables),
        variables,
        lambda _: None,
    )
    return variables["sql_result"]


def test_files_and_sheets_of_one_shape_are_one_table_but_an_old_copy_is_not(tables):
    assert {table.name: table.rows for table in tables} == {
        "customers": 2,
        "sales": 3,
        "old_sales": 2,
        "stock": 4,
        "work": 4,
    }
    described = schema(tables, "", 1000)
    assert "CREATE TABLE sales ( -- sales *.csv" in described
    assert "day DATE, -- 2025-01-05 to 2025-02-01" in described
    assert "cust_no INTEGER REFERENCES customers(cust_no)," in described
    assert "status TEXT, -- 'Open', 'Paid'" in described
    assert hints(tables, "What did bolt buy?") == "(customers.group_ = 'Bolt')"
    assert hints(tables, "Umsatz im Februar") == "(February 2025)"
    assert hints(tables, "Sales in June") == hints(tables, "Sales in February 2024") == ""
    assert schema(tables, "Hours by job", 30).startswith("CREATE TABLE work")


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("SELECT sum(net) FROM sales JOIN customers USING (cust_no) WHERE group_ = 'bolt'", 4),
        ("SELECT count(*) FROM `sales` WHERE day LIKE '2025-01%'; DROP TABLE x", 2),
        ("SELECT DATEDIFF(a.day, b.day) FROM sales a, sales b ORDER BY 1 DESC LIMIT 1", 27),
        ("SELECT max(julianday(day) - julianday('2025-01-31')) FROM sales -- the last", 1),
        ("SELECT sum(net) FROM sales WHERE group_ = 'bolt' INTO OUTFILE 'a.csv'", 4),
        ("SELECT s.cust_no FROM sales s WHERE c.group_ = 'Bolt'", 502),
        ("SELECT count(cust_no) FROM sales WHERE customers.group_ <> 'bolt'", 2),
        ("SELECT sum(net) FROM sales WHERE status LIKE '%neil%'", 17.5),
        ("SELECT count(*) FROM sales WHERE status NOT LIKE '%pai%'", 1),
        ("SELECT weekday(day) FROM sales GROUP BY weekday(day) ORDER BY sum(net)", "Thursday"),
        ("WITH t AS (SELECT * FROM work) SELECT sum(hours) FROM t", 9),
        ("SELECT count(status = 'Open') FROM sales", 1),
        ("SELECT sum(hours) FROM work WHERE source_name = 'Feb'", 5),
        ("SELECT sum(units) FROM stock WHERE source_name = 'stock west.csv'", 7),
    ],
)
def test_a_query_in_a_small_models_own_sql_gives_the_right_figure(tables, query, wanted):
    assert rows_of(query, tables).iat[0, 0] == wanted


@pytest.mark.parametrize(
    ("query", "advice", "invented"),
    [
        ("SELECT units FROM sales", "units is in stock", ""),
        ("SELECT s.net_total FROM sales s", "Use net.", ""),
        ("SELECT avg(age) FROM sales", "Use only the columns", "age"),
        ("SELECT status, sum(net) FROM sales", "GROUP BY", ""),
    ],
)
def test_an_error_gets_its_cure(tables, query, advice, invented):
    with pytest.raises(CodeError) as raised:
        rows_of(query, tables)
    result = StepResult("error", error=StepError("BinderException", raised.value.message))
    doubt, made_up = dialect.explain(result, query, tables)
    assert (advice in doubt.advice, made_up) == (True, invented)


@pytest.mark.parametrize(
    ("query", "doubt"),
    [
        ("SELECT sum(net) FROM sales WHERE status = 'Paid'", ""),
        ("SELECT sum(net) FROM sales WHERE status <> 'Open'", ""),
        ("SELECT sum(net) FROM sales", "the query ignores it"),
        ("SELECT sum(net) FROM sales WHERE status = 'Settled'", "No row has 'Settled'"),
        ("SELECT net FROM sales WHERE status = 'Paid'", "does not add them up"),
        ("SELECT order_no, net FROM sales WHERE status = 'Paid'", ""),
        ("SELECT avg(hours / 15) AS age FROM work", "which you did not give"),
        ("SELECT sum(hours) * 60 AS minutes FROM work", ""),
        ("SELECT sum(cust_no) FROM sales WHERE status = 'Paid'", "is no amount"),
        ("SELECT sum(net) FROM sales WHERE status = 'Paid' AND year(day) = 2019", "No row fits"),
    ],
)
def test_a_query_that_runs_can_still_be_wrong(tables, query, doubt):
    grid = grid_of(rows_of(query, tables), 10)
    found = [each.text for each in faults("What was paid?", tables, query, StepResult("ok"), grid)]
    assert doubt in found[0] if doubt else not found


@pytest.mark.parametrize(
    ("other", "agrees"),
    [
        ({"sum": [2.001, 5], "who": ["b", "a"]}, True),
        ({"who": ["a", "b"]}, True),
        ({"who": ["a"]}, True),
        ({"who": ["b"]}, False),
        ({"who": ["a", "b"], "sum": [2, 5]}, False),
        ({"sum": [5]}, False),
    ],
)
def test_two_results_agree_whatever_their_names_and_order(other, agrees):
    one = grid_of(pd.DataFrame({"name": ["a", "b"], "total": [5, 2]}), 10)
    assert queries.agree(one, grid_of(pd.DataFrame(other), 10)) is agrees


@pytest.mark.parametrize("condition", ["", "WHERE month(day) = 2", "WHERE day = '2025-02-01'"])
def test_a_month_that_the_request_names_must_be_in_the_query(tables, condition):
    query = f"SELECT sum(net) FROM sales {condition}"
    grid = grid_of(rows_of(query, tables), 10)
    found = list(faults("Und im Februar?", tables, query, StepResult("ok"), grid))
    assert len(found) == ("month" not in condition)


@pytest.mark.parametrize(
    ("result", "wanted"),
    [
        ("sum(hours) AS total_minutes", 540),
        ("sum(hours) * 60 AS minutes", 540),
        ("sum(hours) AS hours", 9),
        ("round(sum(hours), 1) AS minutes", 540),
        ("sum(hours) FILTER (WHERE hours < 10) AS minutes", 540),
    ],
)
def test_a_time_is_given_in_the_unit_that_it_is_named_for(tables, result, wanted):
    query = dialect.mend(f"SELECT {result} FROM work", tables, "How long?")
    assert rows_of(query, tables).iloc[0, 0] == wanted


def test_every_example_runs_and_none_holds_a_value(tables):
    shown = examples([table for table in tables if table.name in ("sales", "customers")])
    found = [line for line in shown.splitlines() if line.startswith("SELECT")]
    assert len([rows_of(query, tables) for query in found]) == 11
    assert not any(value in shown for value in ("Bolt", "Paid", "2025", "501"))


@pytest.mark.parametrize(("asked", "first"), [("Who?", "O'Neil Ltd"), ("Which cust no?", 501)])
def test_an_answer_shows_a_name_unless_its_key_was_asked_for(tables, asked, first):
    query = "SELECT cust_no, sum(net) FROM sales GROUP BY cust_no ORDER BY 2 DESC"
    assert rows_of(dialect.mend(query, tables, asked), tables).iloc[0].tolist() == [first, 17.5]


def test_no_join_is_guessed_where_two_keys_lead_to_one_table(folder, places, monkeypatch):
    monkeypatch.chdir(folder)
    Path("ports.csv").write_text("Code,Country\nOSL,Norway\nRIX,Latvia\nTLL,Estonia\n")
    Path("trips.csv").write_text("Origin,Goal,Fare\nOSL,RIX,5\nOSL,TLL,6\nRIX,TLL,7\nRIX,OSL,8\n")
    profiles = {info.path: info for info in survey_files(["ports.csv", "trips.csv"], 60)}
    tables = tables_in(FolderView(list_folder(folder, places, Selection(), False), profiles), "")
    for condition in ("country = 'Norway'", "origin = 'TLL'"):
        query = f"SELECT sum(fare) FROM trips WHERE {condition}"
        assert dialect.mend(query, tables) == query


@pytest.mark.parametrize(("year", "doubts"), [(2024, 1), (2025, 0)])
def test_a_year_must_be_in_the_query_unless_every_row_is_of_it(tables, year, doubts):
    query = "SELECT sum(net) FROM sales"
    grid = grid_of(rows_of(query, tables), 10)
    assert len(list(faults(f"Sales in {year}", tables, query, StepResult("ok"), grid))) == doubts


@pytest.mark.parametrize(
    ("asked", "product", "doubts"),
    [
        ("How much did we sell?", "qty * net_amount", 1),
        ("How much did we sell?", "qty * unit_amount", 0),
        ("How much did we sell?", "qty * price", 0),
        ("Add up qty times net amount", "qty * net_amount", 0),
    ],
)
def test_a_total_is_not_multiplied_by_its_quantity_again(tables, asked, product, doubts):
    grid = grid_of(pd.DataFrame({"total": [5]}), 10)
    query = f"SELECT sum({product}) FROM sales"
    assert len(list(faults(asked, tables, query, StepResult("ok"), grid))) == doubts


def test_a_first_column_is_a_key_whatever_its_name_and_a_verb_names_no_cell(
    folder, places, monkeypatch
):
    monkeypatch.chdir(folder)
    Path("flats.csv").write_text("Flat,Use\n201,Export\n202,DIESEL B7\n203,Home\n")
    for quarter in (1, 2):
        Path(f"Rent Q{quarter}.csv").write_text("Door,Paid\n201,5\n202,6\n203,7\n201,8\n")
    names = [file.name for file in folder.iterdir()]
    profiles = {info.path: info for info in survey_files(names, 60)}
    tables = tables_in(FolderView(list_folder(folder, places, Selection(), False), profiles), "")

    query = dialect.mend("SELECT sum(paid) FROM rent WHERE use = 'Export'", tables)
    assert rows_of(query, tables).iloc[0, 0] == 26
    assert hints(tables, "Export the totals") == ""
    assert hints(tables, "What did export pay?") == "(flats.use = 'Export')"
    assert hints(tables, "How much for diesel?") == "(flats.use = 'DIESEL B7')"


@pytest.fixture
def shop(folder, places, monkeypatch):
    monkeypatch.chdir(folder)
    Path("orders.csv").write_text(
        "Order No,Placed,Buyer,Qty,Unit Price\n"
        "A1,2025-03-01 09:30,C1,2,1.5\nA2,2025-03-14 16:00,C2,1,3.0\nA3,2025-03-15 08:00,,1,0.5\n"
        "A4,2025-04-02 10:00,C1,1,0.25\nA5,2025-04-03 10:00,C2,1,0.25\n"
    )
    Path("clients.csv").write_text("Client No,Name,Town\nC1,Ash,Ayr\nC2,Bell,Bath\nC3,Cole,Ayr\n")
    profiles = {info.path: info for info in survey_files(["orders.csv", "clients.csv"], 60)}
    return tables_in(FolderView(list_folder(folder, places, Selection(), False), profiles), "")


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("count(*) FROM orders WHERE placed BETWEEN '2025-03-01' AND '2025-03-14'", [2]),
        ("count(*) FROM orders WHERE placed = DATE '2025-03-14'", [1]),
        ("count(*) FROM orders WHERE placed > '2025-03-14'", [3]),
        ("count(*) FROM orders WHERE placed <= '2025-03-14 12:00'", [1]),
        ("name FROM clients WHERE client_no NOT IN (SELECT buyer FROM orders)", ["Cole"]),
        ("name FROM clients WHERE client_no NOT IN (SELECT order_no FROM orders)", ["Cole"]),
        ("name FROM clients WHERE client_no NOT IN (SELECT client_no FROM orders)", ["Cole"]),
        ("count(DISTINCT client_no) FROM orders", [2]),
        (
            "buyer, count(*) AS n FROM orders GROUP BY buyer ORDER BY n DESC LIMIT 1",
            ["Ash", "Bell"],
        ),
        ("town, count(*) FROM clients GROUP BY town ORDER BY count(*) DESC LIMIT 1", ["Ayr"]),
        ("buyer, sum(qty) AS qty FROM orders GROUP BY buyer ORDER BY qty DESC LIMIT 1", ["Ash"]),
        ("buyer, count(*) FROM orders GROUP BY 1 ORDER BY 2 DESC LIMIT 1", ["Ash", "Bell"]),
        ("order_no FROM orders ORDER BY unit_price LIMIT 1", ["A4", "A5"]),
        ("unit_price FROM orders ORDER BY unit_price LIMIT 1", [0.25]),
    ],
)
def test_no_last_day_no_blank_and_no_tie_is_lost(shop, query, wanted):
    mended = dialect.mend(f"SELECT {query}", shop, "Which buyers?")
    assert sorted(rows_of(mended, shop).iloc[:, 0]) == wanted


@pytest.mark.parametrize(
    ("asked", "query", "doubt"),
    [
        ("What did we sell?", "sum(unit_price) FROM orders", "leaves out qty"),
        ("What did we sell?", "sum(qty * unit_price) FROM orders", ""),
        ("At weekends?", "count(*) FROM orders WHERE dayofweek(placed) IN (6, 7)", "by number"),
        ("At weekends?", "count(*) FROM orders WHERE dayofweek(placed) IN (0, 6)", ""),
        ("What percentage are large?", "count_if(qty > 1) FROM orders", "a percentage"),
        ("What % are large?", "100 * count_if(qty > 1) / count(*) FROM orders", ""),
        ("How many are 10% up?", "count(*) FROM orders", ""),
        ("How many units went out?", "count(*) FROM orders", "does not use qty"),
        ("How many units went out?", "sum(qty) FROM orders", ""),
        ("Orders by town", "name, count(*) FROM clients GROUP BY 1", "You named town"),
        ("Orders by town", "town, count(*) FROM clients GROUP BY 1", ""),
        ("Who took the most?", "max(qty) AS most FROM orders", "names none"),
        ("Which month?", "month(max(placed)) AS month FROM orders", ""),
        ("Sales by month", "placed, sum(qty) FROM orders GROUP BY placed", "takes each day"),
        ("What share of the money?", "count_if(qty > 1) / count(*) FROM orders", "only counts"),
        ("How much money?", "sum(qty * unit_price) FROM orders", ""),
        ("Who took the most?", "buyer, max(qty) FROM orders GROUP BY 1", "single rows"),
        ("Who took the most?", "buyer, sum(qty) FROM orders GROUP BY 1", ""),
        ("Any?", "count(*) FROM orders WHERE qty IN (SELECT qty FROM clients)", "has none"),
        ("Any?", "count(*) FROM orders WHERE buyer IN (SELECT client_no FROM clients)", ""),
        ("For Monday's meeting", "count(*) FROM orders WHERE placed = '2025-03-14'", "one day"),
        ("Then and now?", "sum(qty) AS before, sum(qty) AS now FROM orders", "two names"),
        ("How many are under 25?", "count(*) FROM orders", "You named 25"),
        ("How many are under 25?", "count(*) FROM orders WHERE qty <= 24", ""),
    ],
)
def test_a_query_must_do_what_its_request_plainly_says(shop, asked, query, doubt):
    query = f"SELECT {query}"
    grid = grid_of(rows_of(query, shop), 10)
    found = [each.text for each in faults(asked, shop, query, StepResult("ok"), grid)]
    assert doubt in found[0] if doubt else not found


def test_a_model_is_shown_what_a_row_is_worth_and_no_codes_to_guess_from(shop):
    assert "sum(qty * unit_price) AS total" in examples(shop)
    assert "C3" not in schema(shop, "", 1000)


@pytest.mark.parametrize(
    ("change", "doubts"), [("+ 10", 1), ("* 1.1", 0), ("+ 0.1 * qty", 0), ("* 1.05", 1)]
)
def test_a_rise_in_percent_is_no_fixed_amount(shop, change, doubts):
    query, grid = f"UPDATE orders SET qty = qty {change}", grid_of(pd.DataFrame({"qty": [5]}), 10)
    assert len(list(faults("Up by 10%", shop, query, StepResult("ok"), grid, False))) == doubts


def test_a_list_of_stock_leads_to_the_names_and_a_flag_that_is_named_must_be_used(
    folder, places, monkeypatch
):
    monkeypatch.chdir(folder)
    Path("goods.csv").write_text("SKU,Title,Range\nK1,Pan,Home\nK2,Hoe,Home\nK3,Jug,Home\n")
    Path("stock.csv").write_text("Item Code,Left\nK1,4\nK2,0\nK3,9\n")
    Path("work.csv").write_text(
        "SKU,Kind,Billable\nK1,Pers. Training,Y\nK1,Shop,N\nK2,Shop,Y\nK1,Shop,Y"
    )
    profiles = {info.path: info for info in survey_files([f.name for f in folder.iterdir()], 60)}
    tables = tables_in(FolderView(list_folder(folder, places, Selection(), False), profiles), "")

    query = dialect.mend("SELECT item_code FROM stock WHERE left_ = 0", tables, "What is out?")
    assert rows_of(query, tables).iloc[0, 0] == "Hoe"
    assert rows_of("SELECT title FROM goods WHERE left_ = 9", tables).iloc[0, 0] == "Jug"
    assert hints(tables, "And personal training?") == "(work.kind = 'Pers. Training')"
    query, grid = "SELECT count(*) FROM work", grid_of(pd.DataFrame({"count": [4]}), 10)
    (doubt,) = faults("How much is billable?", tables, query, StepResult("ok"), grid)
    assert doubt.advice == "Use billable."


def test_two_sums_of_one_column_come_with_their_difference(shop):
    both = ", ".join(f"sum(qty) FILTER (month(placed) = {month}) AS m{month}" for month in (3, 4))
    query = dialect.mend(f"SELECT {both} FROM orders", shop, "March against April")
    assert rows_of(query, shop).iloc[0].tolist() == [4, 2, 2]
