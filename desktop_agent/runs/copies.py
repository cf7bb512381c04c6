"""New workbooks and documents made from the person's own, and what they lost on the way."""

import os
from contextlib import suppress

from desktop_agent.cancel import Cancelled
from desktop_agent.events import Answered, Noted, StepFinished
from desktop_agent.folder import ChangeStore
from desktop_agent.folder.directory import Directory
from desktop_agent.problems import Problem
from desktop_agent.tools.context import RunContext
from desktop_agent_sandbox.protocol.documents import OFFICE_SUFFIXES
from desktop_agent_sandbox.protocol.jobs import TraceCopies
from desktop_agent_sandbox.protocol.sheets import EXCEL_SUFFIXES

SECONDS = 180.0
MOST_OTHERS, MOST_TOLD, MOST_BYTES = 500, 10, 60 << 20
NOT_COMPARED = "It could not be compared with the file that it may have come from."


def trace_copies(run: RunContext, store: ChangeStore) -> dict[str, str]:
    """Record where this run's new files came from. Gives why each damaged one must wait."""
    written = {f.path for step in run.recorder.in_run(StepFinished) for f in step.result.files}
    if not any(map(_is_traced, written)):
        return {}
    changes = [c for c in store.get(run.recorder.run).changes if c.state == "waiting"]
    made = {change.path for change in changes if change.kind == "new"}
    new = sorted(filter(_is_traced, made & written))
    books = [f for f in run.listing.files if _is_traced(f.path) and f.path not in made]
    if not (new and books):
        return {}
    results = [step.result for step in run.recorder.in_task(StepFinished)]
    touched = {read.path for result in results for read in result.reads}
    touched |= {file.path for result in results for file in result.files}
    # Copying a file does not count as reading it, but gives a file of the same size.
    sizes = {file.size for result in results for file in result.files}
    opened = [book.path for book in books if book.path in touched or book.size in sizes]
    newest = sorted(books, key=lambda book: -book.modified_ns)[:MOST_OTHERS]
    others = [book.path for book in newest if book.path not in opened and _is_workbook(book.path)]
    altered = {change.source or change.path for change in changes}
    job = TraceCopies(new, opened, others, _contents(run, [p for p in opened if p in altered]))
    try:
        copies = run.sandbox.ask(job, SECONDS, run.cancel)
    except (Problem, Cancelled):
        return dict.fromkeys(new if opened else (), NOT_COMPARED)
    # The model's code has run in this sandbox, so its answer may name anything.
    copies = [copy for copy in copies if copy.path in new and copy.origin in {*opened, *others}]
    store.note_origins(run.recorder.run, {copy.path: copy.origin for copy in copies})
    damaged = [copy for copy in copies if copy.losses]
    answers = run.recorder.in_run(Answered)
    warned = {path for answer in answers for path, _ in answer.receipt.file_warnings}
    for copy in [copy for copy in damaged if copy.path not in warned][:MOST_TOLD]:
        losses = "; ".join(copy.losses)[:600]
        run.recorder.record(
            Noted(f"Lost or broken in {copy.path}, against {copy.origin}: {losses}.")
        )
    return {
        c.path: f"It was made from {c.origin}, and something was lost or broken." for c in damaged
    }


def _is_traced(path: str) -> bool:
    return path.lower().endswith((*EXCEL_SUFFIXES, *OFFICE_SUFFIXES))


def _is_workbook(path: str) -> bool:
    return path.lower().endswith(EXCEL_SUFFIXES)


def _contents(run: RunContext, paths: list[str]) -> dict[str, bytes]:
    """As the person's own folder has them."""
    contents, allowance = {}, MOST_BYTES
    for path in paths:
        with suppress(OSError), Directory.open(run.folder) as top, top.beside(path) as place:
            descriptor, status = place[0].open_file(place[1])
            with os.fdopen(descriptor, "rb") as file:
                if status.st_size <= allowance:
                    contents[path] = file.read()
                    allowance -= status.st_size
    return contents
