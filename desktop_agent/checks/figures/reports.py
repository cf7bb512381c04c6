"""The figures in the files that a run wrote.

Code may put a result straight into a report and never print it. So a report's figure is in doubt
only if the code spells it out, and no step worked it out.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from desktop_agent.checks.evidence import Doubt, Evidence
from desktop_agent.checks.figures.answer import NAMED, worded, work_of
from desktop_agent.checks.figures.claims import written_numerals
from desktop_agent.checks.figures.flow import Literal, words_beside
from desktop_agent.checks.figures.known import Known
from desktop_agent.checks.figures.matching import figures_of
from desktop_agent.checks.figures.outputs import Work, equal_to
from desktop_agent.checks.numerals import Numeral
from desktop_agent.events import Figure, FileChange
from desktop_agent.folder.directory import Directory
from desktop_agent.history.receipt_text import is_data_file
from desktop_agent.problems import Problem
from desktop_agent.tools.context import RunContext
from desktop_agent_sandbox.protocol.documents import SUFFIXES
from desktop_agent_sandbox.protocol.jobs import ReadReport
from desktop_agent_sandbox.protocol.text import some_of

REPORTS = (*SUFFIXES, ".md", ".markdown", ".html", ".htm", ".txt")
PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".webp", ".tif", ".tiff", ".heic", ".pdf")
MOST_REPORTS, MOST_BYTES, JOB_SECONDS = 20, 50_000_000, 30.0
_ADVICE = (
    "A report that you wrote holds a figure that was typed into the code, and that the steps' "
    "results do not bear out. Write it again, and put each figure in from a variable."
)
_PLANS = re.compile(r"(?i)\b(?:recommend|suggest|propos|aim|goal|should|could|consider|next)")
_SPAN_OR_ADDRESS = re.compile(r" (?:(?:working )?(?:day|week|month|year|hour|minute)|[A-Z][a-z])")


def report_doubts(evidence: Evidence) -> Iterator[Doubt]:
    run = evidence.run
    results = (step.result for step in evidence.steps if step.run == run.recorder.run)
    latest = {file.path: file for result in results for file in result.files}
    written = [file for file in latest.values() if file.kind != "deleted"]
    reports = [f for f in written if f.path.lower().endswith(REPORTS) and f.size <= MOST_BYTES]
    reads = (read.path for step in evidence.steps for read in step.result.reads)
    saw_pictures = any(path.lower().endswith(PICTURES) for path in reads if path not in latest)
    tables = [file for file in written if saw_pictures and is_data_file(file.path)]
    if not (reports or tables):
        return
    work = work_of(evidence)
    for file in tables:
        yield from _typed_from_pictures(file.path, work)
    for file in reports[:MOST_REPORTS]:
        spelled_out = work.flow.worded | work.flow.read(file.path).literals
        if typed := [each for each in spelled_out if work.origin_of([each]).typed]:
            yield from _in_report(file.path, _new_text(file, run), typed, work, evidence)


def _typed_from_pictures(path: str, work: Work) -> Iterator[Doubt]:
    typed = {
        each for origin in work.typed_into(path) if origin.is_doubtful for each in origin.typed
    }
    if texts := [each.text for each in sorted(typed, key=lambda each: (each.line, each.size))]:
        yield Doubt(
            f"{path} holds figures that were typed into the code: {some_of(texts, NAMED)}. If they "
            "were read from a picture or a scan, compare each with it.",
            path=path,
        )


def _in_report(
    path: str, text: str, typed: list[Literal], work: Work, evidence: Evidence
) -> Iterator[Doubt]:
    # Indented text is no code here, and a table of results need not be searched at all.
    lines = [line.strip() for line in text.split("\n")]
    text = "\n".join(
        line
        for line in lines
        if not line.startswith("```")
        if any(_is_typed(numeral, line, typed) for numeral in written_numerals(line))
    )
    marked = [
        figure
        for figure, numeral in (figures_of(text, work, Known.of(evidence)) if text else ())
        if figure.step is None and figure.mark != "derived"
        if _is_typed(numeral, text, typed) and not _is_no_result(figure, numeral, text)
    ]
    mistaken = [figure for figure in marked if figure.mark in ("sign", "label")]
    invented = [figure for figure in marked if figure not in mistaken]
    sentences = {
        "{figures} {was} typed in, not worked out from your data.": invented,
        "the steps gave {figures} with the opposite sign, or under another name.": mistaken,
    }
    for sentence, figures in sentences.items():
        if figures:
            yield Doubt(
                f"In {path}, {worded(sentence, figures)}",
                _ADVICE,
                path=path,
                figures=tuple(figure.text for figure in figures),
            )


def _is_typed(numeral: Numeral, text: str, typed: list[Literal]) -> bool:
    """A common number may be a result too, so it must have the same word beside it in the code."""
    beside = partial(words_beside, text, numeral.start, numeral.end)
    return any(
        each.is_distinct or (not each.is_plain if each.beside is None else each.beside & beside())
        for each in equal_to(numeral, typed)
    )


def _is_no_result(figure: Figure, numeral: Numeral, text: str) -> bool:
    """A report also plans and advises: "within 30 days", "aim for 10%"."""
    sentence = re.split(r"\. |\n", text[: figure.start])[-1]
    if numeral.unit != 1 or numeral.size > 100 or numeral.money:
        return False
    spans = not numeral.percent and _SPAN_OR_ADDRESS.match(text, figure.end)
    return bool(spans or _PLANS.search(sentence))


def _new_text(file: FileChange, run: RunContext) -> str:
    before = b""
    # In the real folder the earlier file is gone.
    if not run.direct and any(entry.path == file.path for entry in run.listing.files):
        with suppress(OSError), Directory.open(run.folder) as top, top.beside(file.path) as place:
            descriptor, status = place[0].open_file(place[1])
            with os.fdopen(descriptor, "rb") as earlier:
                before = earlier.read() if status.st_size <= MOST_BYTES else b""
    try:
        return run.sandbox.ask(ReadReport(file.path, before), JOB_SECONDS, run.cancel)
    except Problem:
        run.recorder.note_once(f"{file.path} could not be read, so its figures were not checked.")
        return ""
