"""S3 storage, and a question over 60 million rows of Trino's. `make test-scale` runs these."""

import io
import threading
from contextlib import suppress

import numpy as np
import pandas as pd
import psutil
import pytest
from msgspec.structs import replace

from desktop_agent.cancel import Cancel, no_progress
from desktop_agent.events import Answered, StepFinished
from desktop_agent.problems import Problem
from desktop_agent.settings import Connection, Consent
from desktop_agent.tools.person import Person
from tests.scripted import answer, code

pytestmark = pytest.mark.scale


@pytest.fixture
def lake(service, s3):
    service.save_settings(replace(service.settings, connections=(s3.connection("lake"),)))
    return Person(Consent(connections=("lake",)))


def test_only_the_needed_part_of_a_parquet_file_is_fetched(ask, lake, s3, happened, model):
    rows, noise = np.arange(400_000), np.random.default_rng(1)
    table = pd.DataFrame({"day": rows // 1000, "units": rows % 7})
    table = table.assign(**{f"other_{n}": noise.random(len(rows)) for n in range(6)})
    table.to_parquet(content := io.BytesIO(), row_group_size=20_000)
    s3.put("big/readings.parquet", content.getvalue())
    part = "usecols=['units'], filters=[('day', '==', 7)]"
    step = f"read_table('s3://lake/big/readings.parquet', {part})"

    summary = ask(code(f"print({step}.units.sum())"), answer("Done."), person=lake)

    assert summary.outcome == "completed", summary.reason
    result = happened(summary, StepFinished)[0].result
    assert result.stdout == f"{table.units[table.day == 7].sum()}\n", result.error
    assert result.queries[0].size < len(content.getvalue()) / 50
    assert "s3://lake/big/readings.parquet (about 400,000 rows): day int64" in model.last_told(0)


def test_files_in_storage_are_tidied_stacked_verified_and_held_to_their_shape(
    ask, lake, s3, service, save_script, happened
):
    s3.put("sales/2025-01.csv", b"Sales\n\nitem;amount\nOak;1.200,50\nAsh;10,25\nTotal;1.210,75\n")
    s3.put("sales/2025-02.csv", b"item;amount\nOak;300,10\nElm;5,15\n")
    total = "print('Total', read_table('s3://lake/sales/*.csv').amount.sum())"
    in_sql = "SELECT sum(amount) AS february FROM 's3://lake/sales/2025-02.csv'"

    summary = ask(
        code(total), code(in_sql, language="sql"), answer("1,516.00, and 305.25."), person=lake
    )

    assert (summary.unverified, summary.warnings) == ([], [])
    reads = happened(summary, Answered)[0].receipt.reads
    assert (reads[0].path, reads[0].rows) == ("s3://lake/sales/2025-01.csv", 2)
    s3.put("sales/2025-03.csv", b"item;amount\nOak;100,50\nYew;0,50\n")
    assert save_script(summary).is_verified
    assert "Total 1617.0" in service.presets.run("Pack").answer
    s3.put("sales/2025-04.csv", b"item;net\nOak;100,50\nYew;0,50\n")
    assert "has no column “amount”" in service.presets.run("Pack").reason


def test_storage_is_reached_only_with_its_key_and_under_its_folder(ask, lake, s3, service, model):
    s3.put("open/a.csv", b"n\n1\n")
    narrow = replace(s3.connection("lake"), url=s3.url("owner", "lake/open"))
    outside = "read_table('s3://lake/readme.txt', connection='lake')"

    ask(code(outside), answer("No."), person=lake, connections=(narrow,))

    assert "reaches only s3://lake/open/" in model.last_told()
    with pytest.raises(Problem, match="did not accept the user or the password"):
        service.connections.test(narrow, None, no_progress, Cancel(), "wrong")


def test_sixty_million_rows_are_joined_with_a_workbook_while_memory_stays_flat(
    ask, service, trino, folder, model
):
    rates = pd.DataFrame({"mode": ["AIR", "FOB", "MAIL", "RAIL", "REG AIR", "SHIP", "TRUCK"]})
    rates.assign(rate=range(1, 8)).to_excel(folder / "rates.xlsx", index=False)
    tpch = Connection("tpch", trino.url("owner", "tpch/sf10"))
    step = (
        "query = 'SELECT shipmode AS mode, count(*) AS lines FROM {}.lineitem GROUP BY 1'\n"
        "lines = read_sql(query, 'tpch')\n"
        "both = lines.merge(read_table('rates.xlsx'))\n"
        "print(both.lines.sum(), (both.lines * both.rate).sum())"
    )

    def peak_memory(schema):
        """Of the app and its connector."""
        app, done, peaks = psutil.Process(), threading.Event(), []

        def watch():
            while not done.wait(0.1):
                with suppress(psutil.NoSuchProcess):
                    own = [each for each in app.children() if "--connector" in each.cmdline()]
                    peaks.append(sum(each.memory_info().rss for each in (app, *own)))

        (watcher := threading.Thread(target=watch)).start()
        person = Person(Consent(connections=("tpch",)))
        ask(code(step.format(schema)), answer("Done."), person=person, connections=(tpch,))
        done.set()
        watcher.join()
        return max(peaks)

    small, large = peak_memory("tiny"), peak_memory("sf10")

    assert "59986052 " in model.last_told()
    print(f"Peak memory: {small / 1e6:.0f} MB at 60,175 rows, {large / 1e6:.0f} MB at 59,986,052")
    assert large < small * 1.1
