"""A task as one Python file."""

import textwrap

from desktop_agent.events import Answered, Chart
from desktop_agent.export.carrying import UNPACK
from desktop_agent.export.dependencies import CHARTS
from desktop_agent.export.preamble import CAUTION, preamble
from desktop_agent.export.program import comment, runnable
from desktop_agent.export.record import Done, Record
from desktop_agent.history.receipt_text import warning_lines

MARK = "# Carried code"
WIDTH = 96


def script(record: Record) -> str:
    start = preamble(record, in_notebook=False)
    about = (
        f"Exported from Desktop Agent, and runs without it. Go to the folder "
        f"“{record.folder_name}” and start this file with `uv run`, or with Python and the "
        f"libraries above. {CAUTION}"
    )
    parts = [
        start.metadata,
        comment("\n\n".join([f"Task: {record.title}", *map(_wrapped, [about, *start.limits])])),
        f"\n{UNPACK}",
        'with open(__file__, encoding="utf-8") as _file:\n'
        f"    _unpack(_file.read().rpartition({MARK!r})[2])",
        "\n".join(start.imports),
    ]
    for run in record.runs:
        parts.append("\n" + comment(_wrapped(f"Request: {run.start.request}")))
        parts += [comment(_wrapped(line)) for line in warning_lines(run.answer or Answered(""))]
        parts += [_step(step, start.charts) for step in run.work]
    ending = "The task ends here. The rest is the app's own helpers, as a ZIP archive in Base64."
    lines = (start.packed[at : at + WIDTH] for at in range(0, len(start.packed), WIDTH))
    parts.append("\n".join(["", comment(ending), MARK, *(f"# {line}" for line in lines)]))
    return "\n\n".join(parts) + "\n"


def _step(step: Done, charts: bool) -> str:
    code = runnable(step, display_last=True)
    lines = [comment(f"%% Step {step.number}: {step.caption}"), code]
    drew = any(isinstance(shown, Chart) for shown in step.result.displays) or CHARTS.search(code)
    if charts and drew:
        lines.append("carried.save_charts()")
    return "\n".join(lines)


def _wrapped(text: str) -> str:
    return "\n".join(textwrap.fill(line, WIDTH) for line in text.splitlines())
