"""A small model's questions about a connection's tables."""

import pytest
from msgspec.structs import replace

from desktop_agent.events import StepFinished
from desktop_agent.settings import Consent
from desktop_agent.tools.person import Person
from tests.scripted import answer, fenced


@pytest.fixture(params=["postgresql"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def small(ask, model, server):
    def small(request, *queries, kind="question", **options):
        return ask(
            answer(f"Kind: {kind}"),
            *(fenced(query, "sql") for query in queries),
            request=request,
            model=replace(model.choice, small="on"),
            person=Person(Consent(connections=("books",))),
            connections=(server.connection(user="reader"),),
            **options,
        )

    return small


@pytest.mark.parametrize("server", ["postgresql", "mariadb"], indirect=True)
def test_the_server_joins_and_adds_up_what_the_model_asks_in_duckdb_s_words(small, model, happened):
    invented = "SELECT sum(amounts) FROM orders"
    query = (
        "SELECT round(sum(amount) / count_if(amount > 0), 3) AS mean FROM orders "
        "WHERE region = 'north' AND quarter(placed) = 1 AND year(placed) = 2025"
    )
    undated = "SELECT avg(amount) FROM orders WHERE region = 'North'"

    run = small("What was the mean order in the north in Q1 2025?", invented, undated, query, query)

    assert (run.answer, run.warnings) == ("Mean: **2,145.89**", []), run.reason
    assert "REFERENCES customers(id)" in model.everything_sent()
    assert "There is no column amounts" in model.everything_sent()
    assert "You named a year" in model.everything_sent()
    steps = happened(run, StepFinished)
    assert {each.rows for step in steps for each in step.result.queries} == {1}


@pytest.mark.parametrize("server", ["postgresql", "mariadb"], indirect=True)
def test_what_only_duckdb_says_so_is_said_in_the_server_s_way(small):
    query = (
        "SELECT monthname(placed) AS month, count(*) FILTER (WHERE amount > 1000) AS large "
        "FROM orders GROUP BY ALL ORDER BY large DESC"
    )

    run = small("How many orders of over 1000 had each month?", query, query)

    assert "January" in run.answer, run.reason


def test_a_table_is_joined_with_a_file_and_is_never_edited(small, folder):
    (folder / "owners.csv").write_text("customer_id,owner\n1,Ana\n2,Bo\n3,Bo\n")
    query = (
        "SELECT sum(amount) AS total FROM orders JOIN owners USING (customer_id) "
        "WHERE owner = 'Ana'"
    )

    assert small("What did Ana sell?", query, query).answer == "Total: **1,279.29**"
    edit = small("Set every amount to 0", "UPDATE orders SET amount = 0", kind="edit")
    assert "can only be read" in edit.reason


def test_in_structure_mode_no_sample_is_taken(small, model):
    query = "SELECT max(name) FROM customers"

    run = small("Who is last?", query, query, privacy="structure")

    assert run.outcome == "completed"
    assert "Quillfeather" not in model.everything_sent()
