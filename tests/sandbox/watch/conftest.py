import json
import subprocess
import sys
from types import SimpleNamespace

import pytest

# Watching patches pandas for good, so steps run in another process, with one folder for each test.
RUNNER = """
import contextlib, io, json, os, sys, traceback
from pathlib import Path
import msgspec
from desktop_agent_sandbox.watch import watching

__name__, spaces = "runner", {}
for line in sys.stdin:
    folder, language, code = json.loads(line)
    os.chdir(folder)
    if folder not in spaces and "duckdb" in sys.modules:
        sys.modules["duckdb"].default_connection().close()
    space = spaces.setdefault(folder, {"__name__": "__main__"})
    error, before = None, {name: id(value) for name, value in space.items()}
    with watching(Path(folder)) as seen, contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            exec("import os, pathlib, shutil, subprocess, pandas as pd", space)
            if "read_table(" in code:
                exec("from desktop_agent_sandbox.tables import read_table", space)
            if language == "sql":
                from desktop_agent_sandbox.sql.running import run_sql
                run_sql(code, space, print)
            else:
                exec(code, space)
        except Exception:
            error = traceback.format_exc()
    print(msgspec.json.encode({
        "reads": [(read.path, read.sheet, read.rows) for read in seen.reads],
        "warnings": seen.warnings,
        "findings": seen.findings,
        "variables": [name for name, value in space.items() if before.get(name) != id(value)],
        "stdout": printed.getvalue(),
        "error": error,
    }).decode(), flush=True)
"""


@pytest.fixture(scope="session")
def runner():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", RUNNER], **pipes) as process:
        yield process


@pytest.fixture
def step(runner, tmp_path):
    def run(code, language="python", may_fail=False):
        print(json.dumps([str(tmp_path), language, code]), file=runner.stdin, flush=True)
        seen = SimpleNamespace(**json.loads(runner.stdout.readline()))
        assert may_fail or seen.error is None, seen.error
        seen.reads = sorted(map(tuple, seen.reads))
        return seen

    return run
