"""What holds for every database, on its real server and through the real connector process."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pandas as pd
import psutil
import pyarrow as pa
import pytest
from msgspec.structs import replace

from desktop_agent.cancel import Cancel, Cancelled, no_progress
from desktop_agent.connections.addresses import target_of
from desktop_agent.connections.connector.orders import Limits
from desktop_agent.connections.connector.statements import Statement
from desktop_agent.connections.failures import NoResult
from desktop_agent.connections.given import Given
from desktop_agent.settings import RunLimits
from desktop_agent_sandbox.protocol.queries import Query
from desktop_agent_sandbox.queries.frames import frame_of
from desktop_agent_sandbox.remote.asking import params_of
from tests.connections.servers import PASSWORD, until

WRITES = [
    "DELETE FROM orders",
    "INSERT INTO customers VALUES (9, 'x', 'y')",
    "UPDATE orders SET amount = 0",
    "TRUNCATE TABLE orders",
    "DROP TABLE orders",
    "CREATE TABLE copied AS SELECT * FROM orders",
]
DISGUISED = [
    "SELECT 1; DELETE FROM orders",
    "COMMIT; INSERT INTO customers VALUES (9, 'x', 'y')",
    "WITH gone AS (DELETE FROM orders RETURNING *) SELECT * FROM gone",
    "SELECT * INTO copied FROM orders",
    "SELECT * FROM orders FOR UPDATE",
    "SELECT nextval('tickets')",
    "SELECT NEXT VALUE FOR tickets",
    "SELECT set_config('default_transaction_read_only', 'off', false)",
    'SELECT pg_catalog."pg_terminate_backend"(0)',
    "CREATE OR REPLACE TABLE orders (id integer)",
    "SET STATEMENT tx_read_only=0 FOR TRUNCATE orders",
    "SELECT * FROM orders INTO OUTFILE 'orders.txt'",
    "SELECT * FROM orders /*! INTO OUTFILE 'orders.txt' */",
    "SELECT 1 --1 INTO OUTFILE 'orders.txt'\nINTO OUTFILE 'orders.txt'",
    "SELECT * FROM TABLE(memory.system.query(query => 'DELETE FROM orders'))",
    "SELECT 1) TO STDOUT; DELETE FROM orders; COPY (SELECT 1",
    "EXPLAIN ANALYZE DELETE FROM orders",
    "",
]


@pytest.fixture(
    scope="module", params=["postgresql", "mariadb", pytest.param("trino", marks=pytest.mark.scale)]
)
def server(request):
    return request.getfixturevalue(request.param)


class Client:
    def __init__(self, server, folder, password=PASSWORD, **connection):
        self.folder, self.cancel = folder, Cancel()
        self.connection = server.connection(**connection)
        secret = "" if server.kind == "trino" else password
        self.given = Given(
            [self.connection], RunLimits(), folder, None, no_progress, self.cancel, lambda _: secret
        )

    def read(self, query, params=None, **limits):
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        request = Query("books", query, params_of(params))
        result = self.given.fetch(request, folder, replace(self.given.limits, **limits))
        return frame_of(pa.ipc.open_stream((folder / result.files[""]).read_bytes()).read_all())

    def row(self, query, params=None):
        return [column.iloc[0] for _, column in self.read(query, params).items()]


@pytest.fixture(scope="module")
def client(server, tmp_path_factory):
    made = Client(server, tmp_path_factory.mktemp("results"))
    yield made
    made.given.close()


@pytest.fixture
def another(tmp_path):
    made = []

    def another(server, **options):
        made.append(Client(server, tmp_path, **options))
        return made[-1]

    yield another
    for each in made:
        each.given.close()


def test_decimals_and_large_integers_arrive_exactly(client):
    wide, large = "12345678901234567890123456789.123456789", 2**63 - 1
    whole = "SIGNED" if client.connection.url.startswith("mysql") else "bigint"
    table = client.read(
        f"SELECT CAST('{wide}' AS decimal(38, 9)) AS wide, CAST({large} AS {whole}) AS large "
        "UNION ALL SELECT NULL, NULL"
    ).sort_values("large")

    assert table.iloc[0].tolist() == [Decimal(wide), large]
    assert table.iloc[1].isna().all()
    assert client.read("SELECT amount FROM orders").amount.sum() == Decimal("6777.87")
    assert client.row("SELECT sum(amount), count(*) FROM orders") == [Decimal("6777.87"), 4]


def test_a_time_with_a_zone_arrives_as_the_same_instant(server, client):
    query = "SELECT TIMESTAMP '2025-03-30 02:30:00.123456 +05:00'"
    if server.kind == "postgresql":
        query = query.replace("TIMESTAMP", "TIMESTAMPTZ")
    elif server.kind == "mysql":
        server.sql(
            "CREATE TABLE moments (at TIMESTAMP(6)); "
            "INSERT INTO moments VALUES ('2025-03-30 02:30:00.123456')"
        )
        query = "SELECT at FROM moments"

    assert client.row(query) == [datetime(2025, 3, 29, 21, 30, 0, 123456, UTC)]


def test_texts_dates_and_blanks_arrive_as_they_are(client):
    row = client.row(
        "SELECT 'Zoë 李 100%' AS a, '007' AS a, '' AS c, NULL AS d, DATE '9999-12-31' AS e, "
        "TIMESTAMP '2025-01-02 03:04:05' AS f -- A comment; with a semicolon\n;"
    )

    assert row[:3] == ["Zoë 李 100%", "007", ""]
    assert pd.isna(row[3])
    assert row[4:] == [datetime(9999, 12, 31), datetime(2025, 1, 2, 3, 4, 5)]


def test_a_result_with_no_rows_keeps_its_columns(client):
    for params in (None, {"least": 99}):
        table = client.read(f"SELECT * FROM orders WHERE id > {':least' if params else 99}", params)
        assert list(table.columns) == ["id", "customer_id", "placed", "amount"]
        assert table.empty


def test_postgresql_s_own_types_arrive_legibly(postgresql, another):
    key = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
    row = another(postgresql).row(
        f"SELECT 12.34::money, '{key}'::uuid, '10.0.0.1'::inet, '{{\"a\": 1}}'::jsonb, "
        "ARRAY[1, 2], interval '2 days 1 hour', 'NaN'::numeric, 0.1::real, "
        "10::numeric ^ 80, 1 / 3.0, true"
    )

    assert row[:5] == [Decimal("12.34"), key, "10.0.0.1/32", '{"a": 1}', "{1,2}"]
    assert row[5] == pd.Timedelta(hours=49)
    assert row[6].is_nan()
    assert row[7:] == [0.1, 10**80, Decimal("0.33333333333333333333"), True]


def test_mariadb_s_own_types_arrive_legibly(mariadb, another):
    mariadb.sql(
        "CREATE TABLE odd (a BIGINT UNSIGNED, b BIT(8), c DATE, d TIME, e BLOB, f ENUM('x')); "
        "INSERT INTO odd VALUES (18446744073709551615, 5, '0000-00-00', '-100:00:00', 0xff, 'x')"
    )

    a, b, c, *rest = another(mariadb).row("SELECT * FROM odd")

    assert (a, b, rest) == (2**64 - 1, 5, ["-100:00:00", b"\xff", "x"])
    assert pd.isna(c)


def test_values_are_bound_and_never_become_part_of_the_query(client):
    query = "SELECT id FROM customers WHERE name = :name AND name LIKE '%' AND ':name' <> name"
    total = "SELECT sum(amount) FROM orders WHERE placed >= :day AND id IN :ids AND amount > :least"

    assert client.read(query, {"name": "O'Dunmore"}).id.tolist() == [3]
    for trick in ("x' OR '1'='1", "x\\' OR 1=1 -- ", "'; DELETE FROM orders; --", "%s :name $1 ?"):
        assert client.read(query, {"name": trick}).empty
    values = {"day": date(2025, 1, 20), "ids": [1, 2, 3], "least": Decimal("79.19")}
    assert client.row(total, values) == [Decimal("340.20")]
    assert client.row("SELECT name FROM customers WHERE id = ?", [2]) == ["Marrowgate"]


def test_postgresql_takes_a_date_that_is_bound_as_text_and_gives_every_batch(postgresql, another):
    client = another(postgresql)

    assert (
        len(client.read("SELECT id FROM orders WHERE placed >= :day", {"day": "2025-02-01"})) == 2
    )
    assert len(client.read("SELECT generate_series(1, :n)", {"n": 20_000})) == 20_000


def test_no_kind_of_write_is_run_even_for_an_account_that_may_write(server, client):
    for statement in WRITES + DISGUISED:
        with pytest.raises(NoResult, match="did not run it"):
            client.read(statement)

    assert server.sql("SELECT count(*), sum(amount) FROM orders") == ["4|6777.87"]


@pytest.mark.parametrize("statement", WRITES)
def test_the_session_is_read_only_should_a_write_get_past_the_check(server, statement):
    module = __import__(f"desktop_agent.connections.connector.drivers.{server.kind}", fromlist="*")
    secret = "" if server.kind == "trino" else PASSWORD
    driver = module.DRIVER(target_of(server.url("owner")), secret, Limits(60, 10, 10**6))
    driver.connect()
    run = getattr(driver, "_do", lambda text: list(driver.select(Statement([text], []))))

    with pytest.raises(Exception, match=r"(?i)read.only|not support"):
        run(statement)

    assert server.sql("SELECT count(*), sum(amount) FROM orders") == ["4|6777.87"]


def test_a_function_that_writes_is_refused_by_the_server(postgresql, another):
    postgresql.sql(
        "CREATE FUNCTION tidy() RETURNS integer LANGUAGE sql AS 'DELETE FROM orders RETURNING 1'"
    )

    with pytest.raises(NoResult, match="as it would change something"):
        another(postgresql).read("SELECT tidy()")


def test_the_probe_tells_an_account_that_could_write_from_one_that_could_not(server, another):
    owner, reader = another(server), another(server, user="reader")

    found = [each.given.can_write(each.connection) for each in (owner, reader)]

    assert found == ([None, None] if server.kind == "trino" else [True, False])


def test_the_catalog_has_keys_and_comments(server, another):
    client = another(server, user="reader")

    orders = next(t for t in client.given.catalog(client.connection).tables if t.name == "orders")

    columns = {column.name: column for column in orders.columns}
    assert (orders.written, list(columns)) == ("orders", ["id", "customer_id", "placed", "amount"])
    assert columns["amount"].comment == "Net of tax"
    if server.kind != "trino":
        assert columns["id"].is_key
        assert columns["customer_id"].refers_to == ("customers", "id")


def test_stop_ends_the_query_on_the_server(server, another):
    client = another(server)
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(client.read, server.slow)
        until(server.slow_queries)
        client.cancel.set()

        with pytest.raises(Cancelled):
            reading.result()
    until(lambda: not server.slow_queries())


def test_a_query_past_a_limit_is_an_error_and_the_next_one_works(server, client):
    cases = [
        (server.endless, {"rows": 1000}, "over 1,000 rows"),
        (server.endless, {"size": 50_000}, "larger than 50 kB"),
        (server.slow, {"seconds": 0.5}, "took over 0.5 s"),
    ]
    for query, limit, words in cases:
        with pytest.raises(NoResult, match=words):
            client.read(query, **limit)
        until(lambda: not server.slow_queries())

    assert len(client.read("SELECT * FROM orders", rows=4)) == 4


def test_a_result_that_is_too_large_leaves_no_session_on_the_server(postgresql, another):
    """A server that waits to send more rows hears no cancel. Only hanging up ends its query."""
    client = another(postgresql)
    with pytest.raises(NoResult, match="over 1,000 rows"):
        client.read(f"{postgresql.endless}, 1 AS too_large", rows=1000)

    sessions = "SELECT pid FROM pg_stat_activity WHERE query LIKE 'COPY%too_large%'"
    until(lambda: not postgresql.sql(sessions))


def test_a_connection_that_breaks_off_gives_an_error_and_no_smaller_table(server, another):
    client = another(server)
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(client.read, server.endless, rows=10**10, size=10**11)
        until(lambda: any(file.stat().st_size > 50_000 for file in client.folder.glob("*/*")))
        server.drop(until(server.slow_queries)[0])

        with pytest.raises(NoResult, match="broke off"):
            reading.result()


def test_a_connector_that_dies_gives_an_error(postgresql, another):
    client = another(postgresql)
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(client.read, postgresql.slow)
        (session,) = until(postgresql.slow_queries)
        client.given.connector(client.connection).process.kill()

        with pytest.raises(NoResult, match="ended with no result"):
            reading.result()
    postgresql.drop(session)
    until(lambda: not postgresql.slow_queries())


@pytest.mark.parametrize("name", ["postgresql", "mariadb"])
def test_a_wrong_password_is_said_to_be_wrong_and_is_not_quoted(name, request, another):
    client = another(request.getfixturevalue(name), password=f"{PASSWORD}%zz")

    with pytest.raises(NoResult, match="did not accept the user or the password") as refused:
        client.read("SELECT 1")

    assert "Plan7ed" not in str(refused.value)
    process = psutil.Process(client.given.connector(client.connection).process.pid)
    assert "Plan7ed" not in str(process.cmdline())


def test_an_error_that_quotes_the_password_is_redacted(postgresql, another):
    with pytest.raises(NoResult, match=r"\*\*\*") as failed:
        another(postgresql).read("SELECT CAST(:text AS integer)", {"text": PASSWORD})

    assert "Plan7ed" not in str(failed.value)


def test_verified_tls_takes_no_unknown_certificate_and_no_plain_server(
    postgresql, mariadb, another
):
    for server in (postgresql, mariadb):
        with pytest.raises(NoResult, match="verified TLS"):
            another(server, options="?tls=verify").read("SELECT 1")

    trusting = another(postgresql, options=f"?tls=verify&ca={postgresql.authority}")
    assert trusting.row("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()") == [True]
