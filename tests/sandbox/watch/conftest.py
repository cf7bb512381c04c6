import json
import subprocess
import sys
from types import SimpleNamespace

import pytest

# Watching patches pandas for good, so steps run in another process, with one folder for each test.
RUNNER = """
import json, os, sys, traceback
from pathlib import Path
import msgspec
from desktop_agent_sandbox.watch import watching

for line in sys.stdin:
    folder, code = json.loads(line)
    os.chdir(folder)
    error = None
    with watching(Path(folder)) as seen:
        try:
            exec(code, {"__name__": "__main__"})
        except Exception:
            error = traceback.format_exc()
    reads = [(read.path, read.sheet, read.rows) for read in seen.reads]
    print(json.dumps({"reads": reads, "warnings": seen.warnings, "error": error}), flush=True)
"""


@pytest.fixture(scope="session")
def runner():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", RUNNER], **pipes) as process:
        yield process


@pytest.fixture
def step(runner, tmp_path):
    def run(code):
        imports = "import os, pathlib, shutil, subprocess\nimport pandas as pd\n"
        print(json.dumps([str(tmp_path), imports + code]), file=runner.stdin, flush=True)
        seen = SimpleNamespace(**json.loads(runner.stdout.readline()))
        assert seen.error is None, seen.error
        seen.reads = sorted(map(tuple, seen.reads))
        return seen

    return run
