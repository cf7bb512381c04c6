"""Whose calls are watched, wherever a sandbox keeps its libraries."""

import json
import os
import subprocess
import sys

import pytest

from desktop_agent_sandbox.protocol import layout

# Converts a column from each of the given files, and prints those that got a warning.
STEP = """
import json, pathlib, sys
import pandas as pd
from desktop_agent_sandbox.watch import watching

def warns(file):
    with watching(pathlib.Path.cwd()) as seen:
        exec(compile("pd.to_numeric(pd.Series(['x']), 'coerce')", file, "exec"), {"pd": pd})
    return bool(seen.warnings)

print(json.dumps(list(filter(warns, sys.argv[1:]))))
"""


@pytest.mark.parametrize("is_moved", [False, True], ids=["mounted", "moved"])
def test_a_librarys_own_work_is_not_taken_for_the_steps(tmp_path, is_moved):
    real = {
        layout.FOLDER: tmp_path / "holiday-packages",
        layout.PACKAGES: tmp_path / "libraries",
        layout.ADDED: tmp_path / "extra",
    }
    folder, packages, added = (str(real[usual]) if is_moved else usual for usual in real)
    own = [
        "<step 1>",
        os.path.join(folder, "helper.py"),
        os.path.join(folder, "tour-packages", "helper.py"),
    ]
    libraries = [
        os.path.join(packages, "seaborn", "utils.py"),
        os.path.join(added, "packages", "prophet", "forecaster.py"),
        os.path.join(sys.prefix, "site-packages", "seaborn", "utils.py"),
    ]
    places = {layout.PLACES_VARIABLE: layout.as_variable(real if is_moved else {})}

    printed = subprocess.check_output(
        [sys.executable, "-c", STEP, *own, *libraries], cwd=tmp_path, env=os.environ | places
    )

    assert json.loads(printed) == own


def test_tracing_can_start_once_the_watch_is_on_and_before_duckdb_is_loaded():
    program = (
        "from desktop_agent_sandbox.watch import hooks; hooks.install();"
        "import desktop_agent_sandbox.lineage.jobs"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)

    assert (done.returncode, done.stderr) == (0, "")
