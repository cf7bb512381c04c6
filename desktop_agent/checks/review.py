"""The review of an answer: its figures, its receipt, and what every check doubts."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from desktop_agent.checks import figures, inputs, readings, rows, slips, workbooks
from desktop_agent.checks.evidence import Check, Doubt, Evidence, given_in, work_steps
from desktop_agent.checks.inputs.files import with_workbooks
from desktop_agent.checks.receipt import receipt
from desktop_agent.events import Answered
from desktop_agent.settings import notes_for
from desktop_agent.tools.context import RunContext
from desktop_agent_sandbox.protocol.tables import FileInfo


class Review(Struct, frozen=True):
    """An answer as it would be shown, and the doubts behind its warnings."""

    answer: Answered
    doubts: tuple[Doubt, ...] = ()


def _scripts_called(evidence: Evidence) -> Iterator[Doubt]:
    """A saved script that an agent called has an answer, and warnings, of its own."""
    for answer in evidence.run.recorder.in_run(Answered):
        yield from map(Doubt, answer.receipt.warnings)


# In the order in which their warnings are shown.
CHECKS: tuple[Check, ...] = (
    inputs.doubts,
    readings.doubts,
    rows.doubts,
    slips.doubts,
    workbooks.doubts,
    figures.doubts,
    figures.assumed_doubts,
    figures.report_doubts,
    figures.script_doubts,
    _scripts_called,
)


def review(
    run: RunContext,
    profiles: Mapping[str, FileInfo],
    answer: str,
    checks: Sequence[Check] = CHECKS,
    request: str = "",
) -> Review:
    """`request` is the one that a script was saved from, whose numbers are the person's own."""
    earlier = partial(run.recorder.in_folder, run.folder)
    log = run.recorder.logged
    given = given_in(log, notes_for(run.settings, run.folder))
    evidence = Evidence(run, answer, work_steps(log), f"{given}\n{request}", profiles, earlier)
    evidence = replace(evidence, profiles=with_workbooks(evidence))
    evidence = replace(evidence, figures=figures.in_answer(evidence))
    doubts: dict[str, Doubt] = {}
    for doubt in (doubt for check in checks for doubt in check(evidence)):
        doubts.setdefault(doubt.text, doubt)
    of_files = tuple((doubt.path, doubt.text) for doubt in doubts.values() if doubt.path)
    marked = tuple((doubt.path, text) for doubt in doubts.values() for text in doubt.figures)
    whole = replace(
        receipt(evidence), warnings=tuple(doubts), file_warnings=of_files, doubted_figures=marked
    )
    return Review(Answered(answer, evidence.figures, whole), tuple(doubts.values()))
