"""What a notebook and a script both begin with."""

import json
import re
from collections.abc import Iterator

from msgspec import Struct

from desktop_agent.export import carrying, connections
from desktop_agent.export.dependencies import draws_charts, python_version, requirements
from desktop_agent.export.program import runnable
from desktop_agent.export.record import Record
from desktop_agent.presets.inputs import uses_numbered
from desktop_agent_sandbox.protocol.tables import SURE_NAMES

CAUTION = (
    "Here there is no sandbox, no review and no undo: the code changes files directly, "
    "so read it first, or work in a copy of the folder."
)
PROGRAMS = {"carried.shell(": "bash", "run_javascript(": "Node.js 18 or later"}


class Preamble(Struct, frozen=True):
    requirements: list[str]
    # The same, as the inline metadata of PEP 723.
    metadata: str
    charts: bool
    # The `carried` package, for `carrying.UNPACK`.
    packed: str
    imports: list[str]
    # What it needs besides its libraries, and what it cannot do, in sentences.
    limits: list[str]


def preamble(record: Record, in_notebook: bool) -> Preamble:
    exported = "\n".join(runnable(step, display_last=not in_notebook) for step in record.work)
    code = re.sub(r"(?m)^\s*#.*", "", exported)
    charts = draws_charts(record, code)
    imports = ["import carried", *carrying.preloads(code), *connections.setup(record)]
    if not in_notebook and re.search(r"\bdisplay\b", code):
        imports.append("from carried import display")
    if uses_numbered(step.result for step in record.work):
        why = "The code knows some columns by number, as the model was not told their names."
        imports.append(f"import os\n\n# {why}\nos.environ[{SURE_NAMES!r}] = '1'")
    if charts:
        imports.append(f"\ncarried.prepare_charts(in_notebook={in_notebook})")
    if re.search(r"(?<![.\w])(exit|quit)\(", code):
        imports.insert(0, "from sys import exit, exit as quit")
    pins = sorted({*requirements(record, code), *connections.pins(record)})
    metadata = [
        "/// script",
        f"requires-python = {json.dumps('>=' + python_version(record))}",
        "dependencies = [",
        *(f"    {json.dumps(pin)}," for pin in pins),
        "]",
        "///",
    ]
    return Preamble(
        requirements=pins,
        metadata="\n".join(f"# {line}" for line in metadata),
        charts=charts,
        packed=carrying.packed(carrying.sources(code, charts) | connections.files(record)),
        imports=imports,
        limits=list(_limits(record, code)),
    )


def _limits(record: Record, code: str) -> Iterator[str]:
    if needed := [program for call, program in PROGRAMS.items() if call in code]:
        yield f"It also needs {' and '.join(needed)}."
    yield from connections.limits(record)
    skipped = [step for step in record.work if step.needs_the_app and step.result.status == "ok"]
    if skipped:
        steps = ", ".join(f"{step.tool} in step {step.number}" for step in skipped)
        yield (
            f"It leaves out the tools that only the app can call: {steps}. Later steps use what "
            "those gave in the original run. To call them afresh, save the task as a script preset."
        )
