"""Addresses, passwords in requests, statements and drivers' downloads, with no server."""

import hashlib
import zipfile
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from desktop_agent.cancel import Cancel, no_progress
from desktop_agent.connections import libraries
from desktop_agent.connections.addresses import target_of
from desktop_agent.connections.connector.orders import Failed
from desktop_agent.connections.connector.statements import checked
from desktop_agent.connections.fields import fields_of, url_of
from desktop_agent.connections.kinds import KINDS
from desktop_agent.connections.secrets import found_in
from desktop_agent.problems import Problem
from desktop_agent_sandbox.protocol.queries import Bound
from desktop_agent_sandbox.queries.frames import frame_of

DIALECTS = [kind.dialect for kind in KINDS.values() if kind.dialect]


@pytest.mark.parametrize(
    ("url", "tls"),
    [
        ("postgresql://kim@db.example/books", "verify"),
        ("mariadb://kim@10.0.0.7", "verify"),
        ("trino://kim@trino.example:8080/hive", "verify"),
        ("s3://KEY@lake", "verify"),
        ("s3://KEY@lake?endpoint=https://127.0.0.1:9000", "verify"),
        ("postgres://kim@db.example/books?sslmode=require", "encrypt"),
        ("postgresql://kim@127.0.0.1:5432/books", "off"),
        ("mysql://kim@[::1]/books", "off"),
        ("s3://KEY@lake?endpoint=http://localhost:9000", "off"),
    ],
)
def test_tls_is_verified_for_any_server_that_is_not_on_this_computer(url, tls):
    assert target_of(url).tls == tls


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://kim:s3cret@db.example/books",
        "postgresql://kim@work:s3cret@db.example/books",
        "snowflake://kim@work.example:s3cret@account/db",
        "s3://KEY@lake?endpoint=https://kim:s3cret@store.example",
        "postgresql://kim:s3cret/x@db.example/books",
        "postgresql://kim@db.example/books?password=s3cret",
        "postgresql://kim@127.0.0.1/books?host=s3cret.example",
        "postgresql://kim@db.example:s3cret/books",
        "postgresql://kim@db.example",
        "s3://KEY@lake?endpoint=http://s3cret.example",
        "snowflake://kim@account/db?tls=off",
        "oracle://kim@s3cret/books",
        "s3cret",
    ],
)
def test_a_bad_address_is_refused_without_being_quoted(url):
    with pytest.raises(Problem) as refused:
        target_of(url)

    assert "s3cret" not in str(refused.value)


@pytest.mark.parametrize("kind", KINDS)
def test_a_form_gives_back_the_address_that_it_was_filled_with(kind):
    example = KINDS[kind].example.replace("USER", "kim%40work")

    assert target_of(url_of(*fields_of(example))) == target_of(example)


@pytest.mark.parametrize(
    ("request_", "url", "password"),
    [
        (
            "Sum postgresql://kim:p@ss%21@db.example:5432/books.",
            "postgresql://kim@db.example:5432/books",
            "p@ss!",
        ),
        (
            "jdbc:mysql://db.example/shop?password=abc123&user=kim",
            "mysql://db.example/shop?user=kim",
            "abc123",
        ),
        (
            "Our Postgres is at 10.1.2.3, database books, user kim, password is sunshine.",
            "postgresql://kim@10.1.2.3:5432/books",
            "sunshine",
        ),
        (
            "Server=sql.corp.example;Database=erp;Uid=kim;Pwd=Tr0ub4dor;",
            "sqlserver://kim@sql.corp.example:1433/erp",
            "Tr0ub4dor",
        ),
        (
            "host=localhost dbname=books user=kim password='two words'",
            "postgresql://kim@localhost:5432/books",
            "two words",
        ),
        (
            "Sum postgresql://kim@work:sunshine@db.example/books",
            "postgresql://kim@work@db.example/books",
            "sunshine",
        ),
        (
            "Compare mysql://kim@old.example/shop with mysql://kim:sunshine@new.example/shop",
            "mysql://kim@new.example/shop",
            "sunshine",
        ),
        ("Log in with password Winter2025! and count the orders", "", "Winter2025!"),
        ("PGPASSWORD=hunter2 psql", "", "hunter2"),
    ],
)
def test_a_password_in_a_request_is_noticed_and_taken_out(request_, url, password):
    found = found_in(request_)

    assert (found.url, found.password) == (url, password)
    assert password not in found.cleaned(request_, "books")


@pytest.mark.parametrize(
    "request_",
    [
        "Compare mysql://kim:first1@old.example/shop with mysql://kim:second2@new.example/shop",
        "The old server has password: first1 and the new one password: second2",
    ],
)
def test_every_password_is_taken_out_of_a_request_that_holds_several(request_):
    cleaned = found_in(request_).cleaned(request_, "shop")

    assert "first1" not in cleaned
    assert "second2" not in cleaned


@pytest.mark.parametrize(
    "request_",
    [
        "Drop the password column from users.csv",
        "How many tickets say that the password is expired?",
        "Count password resets by month in the database",
        "Count the rows where pass = true",
        "Total the amounts in s3://lake/sales/2025.parquet",
        "Summarise password_audit_2025.csv and https://example.com/a?b=c",
    ],
)
def test_an_ordinary_request_is_taken_for_no_password(request_):
    assert found_in(request_) is None


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text(max_size=20), st.sampled_from(DIALECTS))
def test_no_value_changes_the_text_that_a_server_is_sent(text, dialect):
    statement = checked(
        "SELECT a FROM t WHERE a = :v", {"v": Bound("text", text)}, dialect
    ).statement

    assert statement == (["SELECT a FROM t WHERE a = ", ""], [text])


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([*"'\"`();#$\\\n ", "--", "/*", "*/", "1", ":v", "DELETE FROM t"])),
    st.sampled_from(DIALECTS),
)
def test_a_query_is_taken_or_refused_and_what_is_sent_would_pass_again(pieces, dialect):
    try:
        (sent,) = checked("SELECT 1 " + "".join(pieces), {}, dialect).statement.parts
    except Failed:
        return
    assert checked(sent, {}, dialect).statement.parts == [sent]


@pytest.mark.parametrize(
    ("dialect", "query"),
    [
        ("tsql", "SELECT 1 SHUTDOWN"),
        ("tsql", "SELECT * FROM OPENQUERY(other, 'DELETE FROM t')"),
        ("snowflake", "SELECT SYSTEM$ABORT_SESSION(1)"),
        ("snowflake", "SELECT tickets.nextval"),
        ("bigquery", "SELECT * FROM EXTERNAL_QUERY('other', 'DELETE FROM t')"),
        ("databricks", "SELECT java_method('java.lang.System', 'exit', 1)"),
    ],
)
def test_what_a_warehouse_would_act_on_is_refused(dialect, query):
    with pytest.raises(Failed):
        checked(query, {}, dialect)


def test_exact_decimals_serve_everyday_code_and_are_never_rounded():
    amounts = pa.array(map(Decimal, ("0.10", "0.20", "2.25")), pa.decimal128(38, 2))
    table = frame_of(pa.table({"key": ["a", "b", "b"], "amount": amounts, "count": [1, 2, 3]}))
    from_a_file = pd.DataFrame({"amount": [0.1, 2.25]})

    assert table.amount[:2].sum() == Decimal("0.30")
    assert (table.amount * table["count"] + table.amount).sum() == Decimal("9.80")
    assert table.groupby("key").amount.mean().tolist() == pytest.approx([0.1, 1.225])
    assert (table.amount / table.amount.sum())[0] == pytest.approx(0.1 / 2.55, rel=1e-12)
    assert table.amount.sum() * 1.2 == pytest.approx(3.06)
    assert table.amount.cumsum().tolist() == pytest.approx([0.1, 0.3, 2.55])
    assert list(table.describe()) == list(table.select_dtypes("number")) == ["amount", "count"]
    assert len(table.merge(from_a_file)) == len(from_a_file.merge(table, on="amount")) == 2
    assert len(table.merge(table, on="amount", how="outer")) == 3
    assert from_a_file.amount.isin(table.amount).all()


def test_a_float_goes_into_a_column_of_decimals_and_is_never_rounded():
    amounts = pa.array([Decimal("0.10"), None], pa.decimal128(38, 2))
    table = frame_of(pa.table({"amount": amounts, "other": [0.125, 0.375]}))

    assert table.fillna(0.2).amount.sum() == Decimal("0.30")
    assert table.amount.clip(lower=0.35)[0] == Decimal("0.35")
    for unfit in (0.125, 1e-7, 1e-50, 1e37, 1e300):
        assert table.fillna(unfit).amount.tolist() == [0.1, unfit]
    assert table.amount.fillna(table.other).tolist() == [0.1, 0.375]
    assert table.amount.where(table.amount > 0, table.other).tolist() == [0.1, 0.375]
    with pytest.raises(TypeError, match=r"astype\(float\)"):
        table.loc[table.other > 0, "amount"] = table.other
    with pytest.raises(TypeError, match=r"astype\(float\)"):
        table.amount.shift(fill_value=0.125)
    assert table.amount.shift(fill_value=0.5).sum() == Decimal("0.60")
    assert table.amount.shift().isna().tolist() == [True, False]
    table.loc[1, "amount"] = 1.1
    assert table.amount.sum() == Decimal("1.20")


@pytest.fixture
def driver_on_offer(tmp_path, monkeypatch):
    """A folder of wheels in place of the package index, and a lock that pins its one wheel."""
    wheel = tmp_path / "made_up-1.0-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("made_up.py", "")
        about = "made_up-1.0.dist-info"
        archive.writestr(
            f"{about}/METADATA", "Metadata-Version: 2.1\nName: made-up\nVersion: 1.0\n"
        )
        archive.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr(f"{about}/RECORD", "")
    digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
    (lock := tmp_path / "snowflake.lock").write_text(f"made-up==1.0 --hash=sha256:{digest}\n")
    monkeypatch.setattr(libraries, "LOCKS", tmp_path)
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    return lock


def provide(cache, agrees):
    return libraries.provide("snowflake", cache, lambda *_: agrees, no_progress, Cancel())


def test_a_driver_is_fetched_only_with_consent_and_only_once(driver_on_offer, tmp_path):
    with pytest.raises(libraries.NeedsDriver):
        provide(tmp_path, agrees=False)

    home = provide(tmp_path, agrees=True)

    assert Path(home, "made_up.py").exists()
    assert provide(tmp_path, agrees=False) == home


def test_a_driver_that_is_not_the_locked_file_is_refused(driver_on_offer, tmp_path):
    driver_on_offer.write_text(f"made-up==1.0 --hash=sha256:{'0' * 64}\n")

    with pytest.raises(Problem, match="another file than the one"):
        provide(tmp_path, agrees=True)
