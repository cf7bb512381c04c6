"""Tasks that read from a real PostgreSQL server, through the real sandbox."""

import json
import subprocess
import sys
import threading
from functools import partial

import pytest
from msgspec.structs import replace

from desktop_agent.agent.tokens import estimate
from desktop_agent.cancel import Cancel
from desktop_agent.events import Answered, Briefed, StepFinished
from desktop_agent.history.receipt_text import receipt_details, receipt_line
from desktop_agent.presets.format import Parameter, without_consent
from desktop_agent.service.export import export_task
from desktop_agent.settings import RunLimits
from desktop_agent.tools.person import Person
from tests.connections.servers import PASSWORD, VARIABLE, until
from tests.scripted import Reply, answer, code, fenced

BY_REGION = (
    "SELECT region, sum(amount) AS total FROM orders JOIN customers c ON c.id = customer_id "
    "GROUP BY region ORDER BY region"
)


@pytest.fixture
def ask(ask, books):
    return partial(ask, person=books)


@pytest.fixture
def live(postgresql):
    """A table that a test may change."""
    postgresql.sql("SET ROLE owner; CREATE TABLE live AS SELECT * FROM orders")
    yield postgresql.sql
    postgresql.sql("DROP TABLE live")


def test_a_result_is_joined_with_a_file_and_the_receipt_names_the_query(
    ask, folder, model, happened
):
    (folder / "targets.csv").write_text("region,target\nNorth,6000.50\nSouth,400\n")
    joined = (
        f"both = read_sql({BY_REGION!r}, 'books').merge(read_table('targets.csv'))\n"
        "both.assign(gap=both.total - both.target)"
    )
    in_duckdb = (
        "SELECT sum(total - target) AS gap FROM "
        f"read_sql('{BY_REGION}', 'books') JOIN 'targets.csv' USING (region)"
    )

    summary = ask(
        code(joined),
        code("-- connection: books\nSELECT count(*) * 111 AS n FROM orders", language="sql"),
        code(in_duckdb, language="sql"),
        answer("North sold 6,437.67, which is 437.17 over. In all: 377.37, and 444."),
    )

    assert (summary.outcome, summary.unverified, summary.warnings) == ("completed", [], [])
    (said,) = happened(summary, Answered)
    assert receipt_line(said).startswith("Ran 3 queries on books, which gave 5 rows · Read 1 of 1")
    assert receipt_details(said)[0].startswith("books: 2 rows in ")
    assert receipt_details(said)[0].endswith(BY_REGION)
    first = model.last_told(0)
    assert "PostgreSQL" in first
    assert "customer_id integer -> customers.id" in first
    assert "/* Net of tax */" in first


def test_the_checks_see_rows_lost_in_a_join_and_the_total_of_a_sample(ask, folder):
    (folder / "owners.csv").write_text("customer_id,owner\n1,Ana\n2,Bo\n")
    step = (
        "orders = read_sql('SELECT * FROM orders', 'books')\n"
        "print(orders.merge(read_table('owners.csv')).amount.sum())\n"
        "some = read_sql('SELECT g * 1.5 AS amount FROM generate_series(1, 500) g LIMIT 100')\n"
        "print(some.amount.sum())"
    )

    summary = ask(code(step), *[answer("The totals are 1,619.49 and 7,575.")] * 2)

    assert any("5,158.38" in warning for warning in summary.warnings), summary.warnings
    assert any("first 100 rows" in warning for warning in summary.warnings), summary.warnings


def test_the_password_appears_nowhere_and_the_sandbox_has_no_way_to_the_server(
    ask, service, model, places, postgresql, save_script, task, happened
):
    search = (
        "import glob, os, socket\nread_sql('SELECT 1', 'books')\n"
        "found = [open(f, 'rb').read() for f in glob.glob('/opt/added/**/*.*', recursive=True)]\n"
        "print(b'Plan' + b'7ed' in b''.join(found) + repr(os.environ).encode())\n"
        f"print(socket.socket().connect_ex(('127.0.0.1', {postgresql.port})) == 0)"
    )

    summary = ask(code(search), code("read_sql('SELECT nothing', 'books')"), answer("Done."))

    assert happened(summary, StepFinished)[0].result.stdout == "False\nFalse\n"
    save_script(summary)
    exports = [export_task(service, task.id, kind) for kind in ("py", "ipynb", "html")]
    stored = [file.read_bytes() for file in places.data.rglob("*") if file.is_file()]
    everything = b"".join([*exports, *stored, model.everything_sent().encode()])
    assert b"Plan7ed" not in everything


def test_a_task_reads_only_from_the_connections_that_it_is_given(ask, model):
    ask(code("read_sql('SELECT * FROM orders', 'books')"), answer("No."), person=Person())

    assert "no database connection" in model.last_told()
    assert "books" not in model.last_told(0)


def test_structure_mode_sends_no_value_comment_or_server_s_message(ask, service, model):
    (connection,) = service.settings.connections
    private = (replace(connection, privacy="structure"),)

    summary = ask(
        code("names = read_sql('SELECT * FROM customers', 'books')\nnames"),
        code("read_sql('SELECT name::integer FROM customers', 'books')"),
        code("read_sql('SELECT 1', names.name[0])"),
        Reply(calls=[("find_tables", {"words": "amount"})]),
        answer("The table is above."),
        connections=private,
    )

    sent = model.everything_sent()
    assert summary.outcome == "completed"
    assert "Quillfeather" not in sent
    assert "Net of tax" not in sent
    assert "names (DataFrame 3 x 3)" in sent
    assert "amount numeric(12,2)" in model.last_told()


def test_a_result_past_the_limit_fails_the_step(ask, model):
    ask(
        code("read_sql('SELECT * FROM orders', 'books')"),
        answer("No."),
        limits=RunLimits(query_rows=3),
    )

    assert "status: error" in model.last_told()
    assert "over 3 rows" in model.last_told()


def test_stop_ends_the_run_and_its_query_and_keeps_the_variables(ask, postgresql, model):
    cancel = Cancel()
    stopper = threading.Thread(target=lambda: (until(postgresql.slow_queries), cancel.set()))
    stopper.start()

    summary = ask(code(f"kept = 41\nread_sql({postgresql.slow!r}, 'books')"), cancel=cancel)

    stopper.join()
    assert summary.outcome == "stopped"
    until(lambda: not postgresql.slow_queries())
    ask(code("kept + int(read_sql('SELECT 1 AS a').a[0])"), answer("Done."))
    assert "42" in model.last_told()


def test_five_thousand_tables_fit_the_first_message_which_has_the_one_asked_about(
    ask, postgresql, model, happened, service
):
    postgresql.sql("CREATE DATABASE large OWNER owner")
    tables = (f"CREATE VIEW t{n} AS SELECT 1 AS id, 2 AS value_{n};" for n in range(4998))
    postgresql.sql(
        f"\\c large\nSET ROLE owner; {''.join(tables)}"
        "CREATE TABLE zz_carriers (id integer PRIMARY KEY, title text);"
        "CREATE TABLE zz_shipments (carried_by integer REFERENCES zz_carriers, weight real)"
    )
    (connection,) = service.settings.connections
    large = (replace(connection, url=connection.url.replace("/books", "/large")),)

    summary = ask(
        Reply(calls=[("find_tables", {"words": "t4321"})]),
        answer("Done."),
        request="What does the heaviest shipment weigh?",
        connections=large,
    )

    overview = happened(summary, Briefed)[0].overview
    assert estimate(overview) <= 4000
    assert "5,000 tables" in overview
    assert "zz_shipments: carried_by integer -> zz_carriers.id" in overview
    assert "zz_carriers: id integer primary key" in overview
    assert "value_4321" in model.last_told()


def test_a_script_is_verified_on_what_the_run_fetched_and_then_follows_the_table(
    ask, live, service, save_script, happened
):
    total = "print('Total', read_sql('SELECT id, amount FROM live', 'books').amount.sum())"
    summary = ask(code(total), answer("It is 6,777.87."))
    live("UPDATE live SET amount = amount + 1")

    preset = save_script(summary)

    assert preset.is_verified
    again = service.presets.run("Pack")
    assert ("Total 6781.87" in again.answer, again.warnings) == (True, [])

    live("UPDATE live SET amount = amount * 100")
    assert "went from 6,781.87 to 678,187" in service.presets.run("Pack").warnings[0]

    live("ALTER TABLE live ALTER amount TYPE text")
    assert "“amount” holds text in place of numbers" in service.presets.run("Pack").reason

    service.presets.update("Pack", replace(without_consent(preset), folder=preset.folder))
    assert "“books”, which has not been allowed" in service.presets.run("Pack").reason


def test_a_preset_s_parameter_is_bound(ask, live, service, save_script, model):
    query = "-- connection: books\nSELECT sum(amount) AS total FROM live WHERE placed >= {}"
    summary = ask(code(query.format("DATE '2025-02-01'"), language="sql"), answer("5,237.57."))
    live("DELETE FROM live WHERE id = 3")
    model.say(fenced(f"use_tool('sql', {query.format(':since')!r})\nprint(sql_result.total[0])"))

    save_script(summary, parameters=(Parameter("since", "date", default="2025-02-01"),))

    assert "5498.58" in service.presets.run("Pack", values={"since": "2025-01-16"}).answer


def test_an_export_reaches_the_server_by_itself(ask, service, task, folder, tmp_path):
    ask(
        code(f"print(read_sql({BY_REGION!r}, 'books').total.sum())"),
        code("-- connection: books\nSELECT max(name) AS last FROM customers", language="sql"),
        answer("Done."),
    )
    (script := tmp_path / "task.py").write_bytes(export_task(service, task.id, "py"))
    without_the_app = (
        "import runpy, sys; sys.modules.update(desktop_agent=None, desktop_agent_sandbox=None); "
        f"runpy.run_path({str(script)!r}, run_name='__main__')"
    )

    done = subprocess.run([sys.executable, "-c", without_the_app], cwd=folder, capture_output=True)

    assert b"6777.87" in done.stdout, done.stderr.decode()
    assert b"Quillfeather" in done.stdout
    assert "adbc-driver-postgresql==" in script.read_text()


def test_the_command_line_adds_tests_uses_and_removes_a_connection(cli, service, postgresql, model):
    url = postgresql.url("owner")
    assert cli("connection", "add", "books", url, "--password-env", VARIABLE).returncode == 0
    assert url in cli("connection", "list").stdout
    assert "Warning: This account could change data" in cli("connection", "test", "books").stdout
    saving = f"write_table(read_sql({BY_REGION!r}, 'books'), 'regions.csv')"
    model.say(code(saving), answer("Saved."))

    done = cli("run", "Save the totals", "--connection", "books", "--json")

    assert json.loads(done.stdout.splitlines()[-1])["outcome"] == "completed"
    assert "North,6437.67" in (service.places.results / "books/regions.csv").read_text("utf-8-sig")
    refused = cli(
        "run",
        f"Sum the orders in {url.replace('owner', 'owner:hunter2x')}",
        "--connection",
        "books",
    )
    assert (refused.returncode, len(model.requests)) == (2, 2)
    assert "hunter2x" not in refused.stdout + refused.stderr
    assert cli("connection", "remove", "books").returncode == 0
    assert not service.connections.all()


def test_a_wrong_password_fails_the_run_before_the_model_is_asked(ask, model, monkeypatch):
    monkeypatch.setenv(VARIABLE, f"not {PASSWORD}")

    summary = ask()

    assert "did not accept the user or the password" in summary.reason
    assert not model.requests
