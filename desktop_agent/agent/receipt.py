"""An answer with its evidence: what was read, and which step holds each figure."""

from collections.abc import Iterable

from desktop_agent.agent.figures import check_figures
from desktop_agent.events import (
    Answered,
    Receipt,
    Replied,
    RunStarted,
    Source,
    StepFinished,
    StepResult,
    StepStarted,
    Table,
)
from desktop_agent.history.links import unfound_links
from desktop_agent.history.log import grid_or_empty
from desktop_agent.history.receipt_text import is_data_file
from desktop_agent.history.recorder import Recorder
from desktop_agent_sandbox.protocol.tables import Read

# Among more cells than this, almost any figure would find a match by chance.
CELLS_SEARCHED = 5000


def checked_answer(
    text: str,
    recorder: Recorder,
    files: Iterable[str],
    names: Iterable[str],
    left_out: Iterable[str],
) -> Answered:
    """`names` are those of files and columns, whose digits are no figures.

    It covers the whole task, because a follow-up works with what earlier steps loaded.
    """
    work = {step.step for step in recorder.in_task(StepStarted) if step.role == "work"}
    steps = [step for step in recorder.in_task(StepFinished) if step.step in work]
    reads = _reads(step.result for step in steps)
    made = {file.path for step in steps for file in step.result.files if file.kind == "created"}
    accounted = made | {read.path for read in reads}
    warnings = (f"Step {step.step}: {text}" for step in steps for text in step.result.warnings)
    sources = _sources(step.result for step in steps)
    outputs = {step.step: _output(step.result, recorder) for step in steps}
    requests = (run.request for run in recorder.in_task(RunStarted))
    given = "\n".join([*requests, *(reply.text for reply in recorder.in_task(Replied)), *names])
    receipt = Receipt(
        reads=reads,
        unopened=tuple(path for path in files if is_data_file(path) and path not in accounted),
        left_out=tuple(left_out),
        warnings=tuple(warnings),
        sources=sources,
        unfound_links=unfound_links(text, [given, *outputs.values(), *(s.url for s in sources)]),
    )
    return Answered(text, check_figures(text, outputs, given), receipt)


def _reads(results: Iterable[StepResult]) -> tuple[Read, ...]:
    """The latest read of each table. Reading back what a step wrote is no evidence."""
    made: set[str] = set()
    reads: dict[tuple[str, str | None], Read] = {}
    for result in results:
        made |= {file.path for file in result.files if file.kind == "created"}
        for read in result.reads:
            key = (read.path, read.sheet)
            if read.path not in made and (read.rows is not None or key not in reads):
                reads[key] = read
    counted = {read.path for read in reads.values() if read.rows is not None}
    return tuple(r for r in reads.values() if r.rows is not None or r.path not in counted)


def _sources(results: Iterable[StepResult]) -> tuple[Source, ...]:
    """Each address once, and the pages that were read first."""
    every = (source for result in results for source in result.sources)
    by_address: dict[str, Source] = {}
    for source in sorted(every, key=lambda source: not source.opened):
        by_address.setdefault(source.url, source)
    return tuple(by_address.values())


def _output(result: StepResult, recorder: Recorder) -> str:
    parts = [result.stdout, result.value]
    parts += [f"{read.rows} rows" for read in result.reads if read.rows is not None]
    for table in result.displays:
        if isinstance(table, Table) and table.rows * table.columns <= CELLS_SEARCHED:
            columns = grid_or_empty(recorder.blob(table.blob)).cells
            parts += [str(cell) for column in columns for cell in column if cell is not None]
    return "\n".join(parts)
