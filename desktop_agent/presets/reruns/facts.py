"""Gathering the facts of a script's run, and those of a run that left only a short record."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from desktop_agent.events import Chart, Logged, StepFinished, StepResult, StepStarted
from desktop_agent.presets.format import fingerprint
from desktop_agent.presets.last_run import Facts, LastRun, ResultTable
from desktop_agent.presets.outputs import net_changes
from desktop_agent.problems import Problem
from desktop_agent.tools.context import RunContext
from desktop_agent_sandbox.protocol.jobs import ReadContents
from desktop_agent_sandbox.protocol.periods import Period
from desktop_agent_sandbox.protocol.variation import LabelledLine

LINES_KEPT, LINE_LENGTH, REPORTS = 300, 200, 4
JOB_SECONDS = 60.0
EDITS_WORKBOOK = re.compile(r"load_workbook|mode\s*=\s*[\"']a")

# The rows and columns whose label is a period, by workbook.
Lines = dict[str, set[LabelledLine]]


def printed_by(results: Iterable[StepResult]) -> list[str]:
    lines = (line for result in results for line in f"{result.stdout}\n{result.value}".splitlines())
    return list(dict.fromkeys(line[:LINE_LENGTH] for line in lines if line.strip()))[-LINES_KEPT:]


def given_by(results: Sequence[StepResult], tables: Sequence[ResultTable]) -> list[str]:
    """A table counts by its cells, since a workbook's bytes differ each time that it is saved."""
    charts = (each.blob for r in results for each in r.displays if isinstance(each, Chart))
    as_tables = {table.path for table in tables}
    files = (file for path, file in net_changes(results).items() if path not in as_tables)
    return [
        *(fingerprint(repr((table.grid.rows, table.grid.cells))) for table in tables),
        *(blob.rpartition("/")[2] for blob in charts),
        *(f"{file.path} {file.size} {file.sha256}" for file in files),
    ]


def recalled(last: LastRun, code: str, history: Iterable[Logged]) -> Facts:
    """For a trial, or a run of the first release. What it printed is in its folder's history."""
    started: dict[tuple[str, int], str] = {}
    results: dict[str, StepResult] = {}
    for logged in history:
        event = logged.event
        if logged.time > last.time or last.run not in ("", logged.run):
            continue
        if isinstance(event, StepStarted) and event.code.strip() in code:
            started[logged.run, event.step] = event.code.strip()
        elif isinstance(event, StepFinished) and (step := started.get((logged.run, event.step))):
            results[step] = event.result
    steps = [result for result in results.values() if result.status == "ok"]
    return Facts(
        last.time,
        last.folder,
        last.script,
        reads=list(dict.fromkeys(read for reads in last.reads for read in reads)),
        printed=printed_by(steps),
        results=given_by(steps, last.tables),
        standing="unchecked" if last.run or not last.time else "sound",
        queries=last.queries,
    )


def report_lines(run: RunContext, code: str) -> Lines:
    """Of the workbooks that the script may fill in, as they are at this moment."""
    books = (f.path for f in run.listing.files if f.path.lower().endswith((".xlsx", ".xlsm")))
    named = [path for path in books if path.rpartition("/")[2] in code][:REPORTS]
    if named and EDITS_WORKBOOK.search(code):
        with suppress(Problem):
            found = run.sandbox.ask(ReadContents(named), JOB_SECONDS, run.cancel)
            return {path: set(content.lines) for path, content in found.items()}
    return {}


def filled_in(before: Lines, after: Mapping[str, set[LabelledLine]]) -> dict[str, list[Period]]:
    changed = {path: after.get(path, set()) - lines for path, lines in before.items()}
    return {
        path: sorted({line.period for line in lines}, key=lambda period: period.start)
        for path, lines in changed.items()
        if lines
    }
