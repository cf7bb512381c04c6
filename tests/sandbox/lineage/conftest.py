import json
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import msgspec
import pytest

from desktop_agent_sandbox.protocol.lineage import Lineage, Sighting


class Shown(NamedTuple):
    value: float
    label: str
    lineage: Lineage | None
    reason: str

    def places(self, lookup=False):
        """As "file:line", once for each time that a row counts in a part."""
        parts = [part for part in self.lineage.parts if part.is_lookup == lookup]
        every = [
            f"{Path(self.lineage.sheets[sheet].file).stem}:{line}"
            for part in parts
            for sheet, line in zip(part.rows.sheets, part.rows.lines, strict=True)
        ]
        return sorted(set(every) if parts[1:] else every)


@pytest.fixture(scope="session")
def tracing_runner():
    command = [sys.executable, "-c", "from tests.sandbox.lineage.runner import main; main()"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=Path(__file__).parents[3], **pipes) as process:
        yield process


@pytest.fixture
def shown(tracing_runner, tmp_path):
    """The numbers that the last of these steps shows. A step that begins with -- is SQL."""

    def shown(*codes, showings=("text", "table"), folder=tmp_path):
        steps = [("sql" if code.startswith("--") else "python", code) for code in codes]
        print(json.dumps([str(folder), steps, showings]), file=tracing_runner.stdin, flush=True)
        kind = str | list[tuple[Sighting, Lineage | None]]
        found = msgspec.json.decode(tracing_runner.stdout.readline(), type=kind)
        assert not isinstance(found, str), found
        return [Shown(each.value, each.label, lineage, each.reason) for each, lineage in found]

    return shown
