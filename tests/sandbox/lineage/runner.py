"""Runs steps with tracing on. That changes pandas for good, so it has a process of its own."""

import contextlib
import io
import json
import os
import sys
import traceback
from pathlib import Path

import duckdb
import msgspec

from desktop_agent_sandbox.kernel import libraries
from desktop_agent_sandbox.kernel.retracing import trace_step
from desktop_agent_sandbox.kernel.shell import Shell
from desktop_agent_sandbox.lineage import jobs, outputs
from desktop_agent_sandbox.sql.running import run_sql
from desktop_agent_sandbox.watch import watching


def run(shell, folder, steps, showings):
    """Every number that the last step showed, each with its label and its lineage."""
    os.chdir(folder)
    duckdb.default_connection().close()
    for name in [name for name in shell.user_ns if not name.startswith("__")]:
        del shell.user_ns[name]
    for number, (language, code) in enumerate(steps):
        trace_step(number, [])
        outputs.outputs.clear()
        with watching(Path(folder)):
            if language == "sql":
                run_sql(code, shell.user_ns, shell.show)
                continue
            libraries.provide({"pd", "np", "read_table", "write_table"}, shell.user_ns)
            if error := shell.run_step(code)[0]:
                raise error
    return [
        (each, jobs.show_rows(each.number, 5, None) if each.rows_key else None)
        for each in reversed(jobs.find_number([(0, float("inf"))], showings))
    ]


def main():
    os.environ["MPLBACKEND"] = "agg"
    answers, shell = sys.stdout, Shell.start()
    shell.show = outputs.record_shown
    for line in sys.stdin:
        with contextlib.redirect_stdout(io.StringIO()):
            try:
                answer = run(shell, *json.loads(line))
            except Exception:
                answer = traceback.format_exc()
        print(msgspec.json.encode(answer).decode(), file=answers, flush=True)


if __name__ == "__main__":
    main()
