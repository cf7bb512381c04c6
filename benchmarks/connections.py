"""Rows from PostgreSQL into a DataFrame in the sandbox, against `pandas.read_sql` on the host.

    uv pip install --group benchmarks
    python -m benchmarks.connections [--rows 1000000] [--rounds 3]

It starts a server of its own. It also measures ten times the rows, the connector's memory, and how
long a query goes on at the server after Stop.
"""

import argparse
import os
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path
from statistics import median

import pandas as pd
import psutil
import sqlalchemy

from desktop_agent.cancel import Cancel
from desktop_agent.events import RunEnded, ScriptUse
from desktop_agent.service import Service
from desktop_agent.settings import Consent, RunLimits, SandboxLimits, Settings
from desktop_agent.tools.code import LANGUAGES
from desktop_agent.tools.person import Person
from desktop_agent.tools.step_runner import StepRunner
from desktop_agent.tools.tool import Call, Toolbox
from tests.connections.servers import PASSWORD, VARIABLE, PostgreSQL, until

TABLE = """
CREATE UNLOGGED TABLE {name} AS SELECT n::bigint AS id, DATE '2020-01-01' + n % 2000 AS placed,
    timestamptz '2020-01-01 00:00Z' + n * interval '1 second' AS paid,
    'region ' || n % 12 AS region, n % 9 AS units, (n % 100000 / 100.0)::numeric(12, 2) AS amount
FROM generate_series(1, {rows}) AS n; VACUUM ANALYZE {name};
"""
TIMED = """
from time import perf_counter
started = perf_counter()
table = read_sql("SELECT * FROM {table}", "books")
print(perf_counter() - started)
"""


def step(run, code):
    result = StepRunner(run, Toolbox(LANGUAGES)).step(Call("python", code, "Read"), lambda _: "")
    assert result.status in ("ok", "stopped"), result
    return result


def fetch(run, table):
    """The seconds of `read_sql` and of its whole step, and the connector's peak memory in MB."""
    process = psutil.Process(run.connections.connector(*run.connections.connections).process.pid)
    done, peaks = threading.Event(), []

    def watch():
        while not done.wait(0.05):
            peaks.append(process.memory_info().rss / 1e6)

    (watcher := threading.Thread(target=watch)).start()
    result = step(run, TIMED.format(table=table))
    done.set()
    watcher.join()
    step(run, "del table")
    return float(result.stdout), result.seconds, max(peaks)


def peer(engine):
    started = time.perf_counter()
    pd.read_sql("SELECT * FROM small", engine)
    return time.perf_counter() - started


def measure(run, server, rows, rounds):
    url = sqlalchemy.URL.create(
        "postgresql+psycopg2", "owner", PASSWORD, "127.0.0.1", server.port, "books"
    )
    engine = sqlalchemy.create_engine(url, connect_args={"sslmode": "disable"})
    step(run, "read_sql, pd")
    first = step(run, "read_sql('SELECT 1', 'books')").seconds
    figures = [(*fetch(run, "small"), peer(engine)) for _ in range(rounds)]
    ours, whole, memory, theirs = map(median, zip(*figures, strict=True))
    longer = [fetch(run, "large") for _ in range(rounds)]
    long, long_whole, long_memory = map(median, zip(*longer, strict=True))
    print(f"The first query of a run, with the connector's start: {first:.2f} s")
    print(f"{rows:,} rows: {ours:.2f} s, and pandas.read_sql {theirs:.2f} s: {theirs / ours:.1f}x")
    print(f"Ten times the rows: {long:.2f} s, which is {long / ours:.1f} times as long")
    print(f"The whole step: {whole:.2f} s, which is {theirs / whole:.1f}x, then {long_whole:.2f} s")
    print(f"The connector's memory: {memory:.0f} MB, then {long_memory:.0f} MB")

    def stop():
        until(server.slow_queries)
        stopped = time.perf_counter()
        run.cancel.set()
        until(lambda: not server.slow_queries())
        print(f"The server ended a query {time.perf_counter() - stopped:.2f} s after Stop")

    (stopper := threading.Thread(target=stop)).start()
    step(run, f"read_sql({server.slow!r}, 'books')")
    stopper.join()
    return RunEnded("completed")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    rows, rounds = (options := parser.parse_args()).rows, options.rounds
    with PostgreSQL.running() as server, tempfile.TemporaryDirectory() as home:
        os.environ |= {"DESKTOP_AGENT_HOME": home, VARIABLE: PASSWORD}
        # Neither side has TLS, as is usual on one computer.
        server.sql("ALTER SYSTEM SET ssl = off; SELECT pg_reload_conf()")
        for name, count in (("small", rows), ("large", 10 * rows)):
            server.sql("SET ROLE owner; " + TABLE.format(name=name, rows=count))
        settings = Settings(
            limits=RunLimits(query_rows=10 * rows, query_mb=5_000),
            sandbox=SandboxLimits(memory_mb=8192),
            connections=(server.connection(),),
        )
        (folder := Path(home, "folder")).mkdir()
        with closing(Service()) as service:
            task = service.new_task(folder)
            summary = task.perform(
                "Benchmark",
                settings,
                task.selection,
                lambda run: measure(run, server, rows, rounds),
                lambda update: None,
                Cancel(),
                ScriptUse(),
                Person(Consent(connections=("books",))),
            )
        assert summary.outcome == "completed", summary.reason


if __name__ == "__main__":
    main()
