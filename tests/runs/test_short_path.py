"""A small model's jobs, from the request to the answer and the saved script."""

import json

import openpyxl
import pytest
from msgspec.structs import replace

from desktop_agent.cancel import Cancel, no_progress
from desktop_agent.events import Table
from desktop_agent.history.transcript import transcript
from desktop_agent.tools.person import Person
from tests.scripted import answer, fenced

TOTAL = "SELECT sum(net) AS total FROM sales"
BY_NAME = "SELECT name, sum(net) AS net FROM sales JOIN customers USING (cust_no) GROUP BY 1"


@pytest.fixture
def small(ask, task, model, folder):
    for month, rows in ((1, "501,Paid,10.5\n502,Open,4\n"), (2, "501,Paid,7\n503,Paid,20.25\n")):
        (folder / f"sales 2025-0{month}.csv").write_text(f"Cust No,Status,Net\n{rows}")
    (folder / "customers.csv").write_text("Cust No,Name\n501,Acme\n502,Bolt\n503,Crane\n")
    book = openpyxl.Workbook()
    for row in [("Item", "Cost"), ("Power", 125), ("Rent", 900), ("Total", "=SUM(B2:B3)")]:
        book.active.append(row)
    book.save(folder / "budget.xlsx")
    task.warm(task.selection, no_progress, Cancel())

    def small(request, kind, *replies, **options):
        chosen = replace(model.choice, small="on")
        run = ask(answer(f"Kind: {kind}"), *replies, request=request, model=chosen, **options)
        assert not model.replies, run
        return run

    return small


def sql(*queries):
    return [fenced(query, "sql") for query in queries]


def plan(**fields):
    return answer(json.dumps(fields))


def test_a_question_is_answered_once_two_queries_agree_and_its_run_repeats(
    small, model, task, save_script
):
    paid = f"{TOTAL} WHERE status = 'paid'"
    run = small("How much was paid?", "question", *sql(TOTAL, paid, f"{paid} AND net > 0"))

    assert (run.answer, run.warnings, run.unverified) == ("Total: **37.75**", [], [])
    assert "the query ignores it" in model.last_told(2)
    assert "tools" not in model.requests[0]
    assert len({request["messages"][0]["content"] for request in model.requests}) == 1
    assert sum(isinstance(item.content, Table) for item in transcript(task.log)) == 1
    assert save_script(run).code.count("SUM(net)") == 1


def test_a_model_that_is_not_sure_says_so(small, model):
    readings = sql(TOTAL, TOTAL.replace("sum", "avg"), TOTAL.replace("sum", "max"))
    run = small("How big are sales?", "question", *readings)
    assert all(figure in run.answer for figure in ("41.75", "10.44", "20.25"))
    assert "not sure what you mean" in run.warnings[0]

    person = Person(ask=lambda asked, _: asked.choices[2])
    run = small("And now?", "question", *readings, person=person)
    assert (run.answer, run.warnings) == ("Total: **20.25**", [])
    assert TOTAL in model.requests[-1]["messages"][2]["content"]

    run = small("How old are they?", "question", *sql(*["SELECT avg(age) FROM customers"] * 4))
    assert run.answer.startswith("I cannot answer this")
    run = small("What is their age?", "question", *sql("SELECT avg(age) FROM customers"))
    assert "looked for “age”" in run.answer

    run = small("How big are sales?", "question", *readings[:2], readings[0])
    assert run.answer == "Total: **41.75**"
    assert run.warnings[0].endswith("a third gave another: 10.44.")


def test_a_question_that_no_column_answers_gets_no_figure(small, model):
    model.is_llama_cpp = True
    run = small("How many came late?", "question", answer(" delivery date. Column: none"))
    assert run.answer.startswith("I cannot answer this")
    assert "no column for “delivery date”" in run.answer

    total = answer(TOTAL.removeprefix("SELECT"))
    for needs in (" money earned. Column: net", " the net value. Column: none", " a lot"):
        run = small("How much did we sell?", "question", answer(needs), total, total)
        assert (run.answer, run.warnings) == ("Total: **41.75**", [])


@pytest.mark.parametrize(
    ("asked", "count", "keeps", "warns"),
    [
        ("How many of them are under 15?", 2, True, False),
        ("Nur unter 15", 2, True, False),
        ("And under 15?", 2, True, False),
        ("And under 15 in all?", 3, False, False),
        ("How many sales are under 15?", 3, False, False),
        ("And how many sales have we had under 15?", 3, False, True),
    ],
)
def test_a_follow_up_keeps_the_conditions_that_the_model_drops(
    small, model, asked, count, keeps, warns
):
    paid, low = (f"SELECT count(*) FROM sales WHERE {c}" for c in ("status = 'Paid'", "net < 15"))
    small("How many sales were paid?", "question", *sql(paid, paid))

    run = small(asked, "question", *sql(low, low))

    assert run.answer.startswith(f"Count: **{count}**")
    assert ("keeps your last question's condition on status" in run.answer) is keeps
    assert ["a condition on status" in warning for warning in run.warnings] == [True] * warns
    assert model.requests[-1]["messages"][2]["content"].endswith("Count: 3")


@pytest.mark.parametrize(("asked", "rows"), [("Just paid customers", 0), ("Just paid, by name", 2)])
def test_a_follow_up_that_narrows_a_figure_is_split_only_if_it_says_so(small, asked, rows):
    small("How much did we sell?", "question", *sql(TOTAL, TOTAL))
    split = "SELECT name, sum(net) AS total FROM sales WHERE status = 'Paid' GROUP BY name"
    answer = small(asked, "question", *sql(split, split)).answer
    assert ("37.75" in answer, answer.count("Acme") + answer.count("Crane")) == (not rows, rows)


def test_a_follow_up_on_weekends_keeps_the_month(small, folder):
    (folder / "visits.csv").write_text("Seen,Fee\n2025-03-01,1\n2025-03-03,2\n2025-04-05,4\n")
    fees = "SELECT sum(fee) AS total FROM visits WHERE"
    small("Fees in March?", "question", *sql(*[f"{fees} month(seen) = 3"] * 2))
    weekend = f"{fees} dayname(seen) IN ('Saturday', 'Sunday')"
    assert small("Only weekends", "question", *sql(weekend, weekend)).answer.startswith(
        "Total: **1*"
    )


@pytest.mark.parametrize(
    "asked", ["Move a.txt, the tax file and notes.txt to old", "Move a.txt, the tax and the note"]
)
def test_every_file_that_a_request_names_is_moved(small, folder, asked):
    names = ["a.txt", "notes.txt", "tax 1.pdf"]
    for name in names:
        (folder / name).write_text(name)
    move = plan(action="move", files=names, to=["old"])
    run = small(asked, "files", move, move, apply="all")
    assert (sorted(file.name for file in (folder / "old").iterdir()), run.warnings) == (names, [])


def test_a_follow_up_can_speak_of_the_last_answer(small, model):
    top = f"{BY_NAME} ORDER BY net DESC LIMIT 1"
    small("Who bought the most?", "question", *sql(top, top))

    every, own = "SELECT count(*) FROM sales", "SELECT count(*) FROM sales WHERE name = 'Crane'"
    run = small("How often did they buy?", "question", *sql(every, own, own))

    assert (run.answer, run.warnings) == ("Count: **1**", [])
    assert "customers.name = 'Crane'" in model.last_told(-1)


def test_a_top_place_shows_a_tie_and_a_plain_join_raises_no_doubt(small, folder):
    top = "SELECT name, count(*) AS n FROM sales WHERE net < 15 GROUP BY name ORDER BY n LIMIT 1"
    assert small("Who bought least?", "question", *sql(top, top)).answer.startswith(
        "- Name: **Bolt"
    )

    top = "SELECT name, count(*) AS n FROM sales GROUP BY name ORDER BY n LIMIT 1"
    run = small("Who bought least?", "question", *sql(top, top))
    assert ("Bolt" in run.answer, "Crane" in run.answer, run.warnings) == (True, True, [])


def test_a_figure_in_a_unit_that_no_column_has_is_doubted(small):
    run = small("How many tonnes did we sell?", "question", *sql(TOTAL, TOTAL))
    assert run.warnings[0].startswith(
        "You asked for tonnes, but the figure comes from the column net"
    )


def test_two_later_queries_do_not_outvote_the_likeliest(small):
    other = TOTAL.replace("sum", "max")
    run = small("How big are sales?", "question", *sql(TOTAL, other, other))
    assert run.answer.index("41.75") < run.answer.index("20.25")
    assert "not sure what you mean" in run.warnings[0]


def test_plans_draw_save_edit_and_move(small, folder):
    run = small(
        "Chart sales by customer, and save them as by name.xlsx",
        "chart, save",
        plan(type="bar", title="Sales"),
        *sql(BY_NAME, BY_NAME),
        plan(file="by name.xlsx"),
        *sql(BY_NAME, BY_NAME),
        apply="all",
    )
    assert (len(run.charts), run.warnings) == (1, [])
    assert "by name.xlsx>). It has 3 rows" in run.answer
    assert ("Acme", 17.5) in openpyxl.load_workbook(folder / "by name.xlsx").active.values

    rise = "UPDATE budget SET cost = cost * 1.1 WHERE item = 'power'"
    run = small("Put Power up by 10%", "edit", *sql(rise, rise), apply="all")
    costs = openpyxl.load_workbook(folder / "budget.xlsx").active["B"]
    assert [cell.value for cell in costs] == ["Cost", 137.5, 900, "=SUM(B2:B3)"]
    assert ("Cost was 125, now 137.5" in run.answer, run.warnings) == (True, [])

    add = "UPDATE customers SET twice_no = cust_no * 2"
    small("Add a column Twice No", "edit", *sql(add, add), apply="all")
    assert (folder / "customers.csv").read_text().startswith("Cust No,Name,Twice No\n501,Acme,1002")

    move = plan(action="move", files=["sales*"], to=["old"])
    run = small("Archive the sales of 2025", "files", move, move, apply="all")
    assert (len(list(folder.glob("old/sales*"))), run.warnings) == (2, [])

    (folder / "old/sales 2024.txt").touch()
    move = plan(action="move", files=["old/*"], to=["older"])
    run = small("Move those of 2024 to older", "files", move, move, apply="all")
    assert [file.name for file in (folder / "older").iterdir()] == ["sales 2024.txt"]
    assert run.warnings[0].startswith("The model also chose old/sales 2025")


def test_no_value_reaches_a_small_model_that_is_to_see_only_structure(small, model):
    private = {"privacy": "structure"}
    failing = "SELECT name::INT FROM customers"
    small("Sales by customer?", "question", *sql(failing, BY_NAME, BY_NAME), **private)
    run = small("Is it normal?", "t-test", *[fenced("mean = df['Net'].mean()")] * 2, **private)

    assert (run.outcome, run.warnings) == ("completed", [])
    assert not any(v in model.everything_sent() for v in ("Acme", "Paid", "17.5", "10.4"))


def test_a_merge_is_saved_though_its_name_ends_as_its_sources_do(small, folder):
    for town in ("Ayr", "Bath"):
        (folder / f"rent {town} 2025.csv").write_text(f"Flat,Rent\n{town}1,5\n")

    replies = plan(file="all_2025.csv"), *sql(*["SELECT flat, rent FROM rent"] * 2)
    small("Combine them into one, all 2025.csv", "files", *replies)

    saved = (folder / "all 2025.csv").read_text("utf-8-sig")
    assert saved.split() == ["Flat,Rent", "Ayr1,5", "Bath1,5"]


def test_a_plain_merge_takes_every_row_and_no_empty_file_is_made(small, folder):
    run = small("Merge the 2 sales files into all.csv", "files", plan(file="all.csv"), apply="all")
    assert ("It has 4 rows" in run.answer, run.warnings) == (True, [])

    nothing = sql(*["SELECT * FROM sales WHERE net > 99"] * 2)
    run = small("Merge the large sales into big.csv", "save", plan(file="big.csv"), *nothing)
    assert run.reason.startswith("No file was made")
    assert not (folder / "big.csv").exists()


def test_an_edit_that_names_only_a_folder_is_one_of_its_files(small, folder):
    (folder / "photos").mkdir()
    (folder / "photos" / "IMG_roof.md").write_text("A roof")

    renaming = plan(action="rename", files=["photos/IMG_roof.md"], to=["roof.md"])
    run = small("Take the IMG_ off the names in photos", "edit", renaming, renaming)

    assert run.answer.startswith("I renamed `photos/IMG_roof.md` to `photos/roof.md`")
