"""The receipt: the files, queries and web pages that an answer rests on."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from desktop_agent.checks.evidence import Evidence
from desktop_agent.checks.figures import step_output
from desktop_agent.checks.inputs.unread import unread_sheets
from desktop_agent.events import (
    Receipt,
    Source,
    StepResult,
)
from desktop_agent.folder.listing import describe_left_out
from desktop_agent.history.links import unfound_links
from desktop_agent.history.receipt_text import is_data_file
from desktop_agent_sandbox.protocol.tables import Read


def receipt(evidence: Evidence) -> Receipt:
    results, listing = [step.result for step in evidence.steps], evidence.run.listing
    reads, sources = _reads(results), _sources(results)
    made = {file.path for result in results for file in result.files if file.kind != "deleted"}
    accounted = made | {read.path for read in reads}
    data_files = (file.path for file in listing.files if is_data_file(file.path))
    outputs = (step_output(result, evidence.run.recorder) for result in results)
    known = [evidence.given, *outputs, *(source.url for source in sources)]
    code = "\n".join(step.start.code for step in evidence.steps if step.result.status == "ok")
    return Receipt(
        reads=reads,
        unopened=tuple(path for path in data_files if path not in accounted),
        left_out=tuple(describe_left_out(listing)),
        sources=sources,
        queries=tuple(replace(query, blobs={}) for result in results for query in result.queries),
        unfound_links=unfound_links(evidence.answer, known),
        unread_sheets=tuple(
            f"{path} ({table.sheet})"
            for path, tables in unread_sheets(reads, evidence.profiles).items()
            for table in tables
            if not _was_opened(table.sheet or "", code)
        ),
    )


def _was_opened(sheet: str, code: str) -> bool:
    """Whether the code took this sheet from an open workbook, as `book["Summary"]` does."""
    name = re.escape(sheet)
    by_name = rf"""(?:book|wb)\w*(?:\(.*\))?(?:\[|\.\w+\()["']{name}["']|["']{name}'?!"""
    return bool(re.search(rf"{by_name}|\bin \w*(?:book|wb)(?:\.worksheets)?[:\]]", code))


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
