"""The end of a run: hashing what it read, showing what it wrote, and applying that."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePath

from msgspec.structs import replace

from desktop_agent.cancel import Cancelled
from desktop_agent.events import (
    Answered,
    Chart,
    FileChange,
    FilesMade,
    Input,
    MadeFile,
    Noted,
    Outcome,
    RunEnded,
    StepFinished,
)
from desktop_agent.folder import ChangeStore, Entry, Kept
from desktop_agent.folder.directory import Directory
from desktop_agent.folder.versions import digest
from desktop_agent.history.recorder import Recorder
from desktop_agent.problems import Problem
from desktop_agent.runs.copies import trace_copies
from desktop_agent.tools.context import RunContext
from desktop_agent_sandbox.protocol.jobs import PreviewFile
from desktop_agent_sandbox.protocol.steps import Status
from desktop_agent_sandbox.protocol.tables import Preview
from desktop_agent_sandbox.protocol.text import counted

CARDS, PREVIEWS = 30, 8
PREVIEW_ROWS = 100
PREVIEW_BYTES = 50_000_000
PREVIEW_SECONDS = 60.0
# The run waits for this much to be hashed, and no more.
HASHED_BYTES = 256 << 20
ENDINGS: dict[Status, str] = {
    "error": "then failed",
    "timeout": "ran out of time",
    "out_of_memory": "ran out of memory",
    "disk_full": "ran out of disk space",
    "crashed": "then crashed",
    "stopped": "was stopped",
}
NO_ROOM = re.compile(r"(: |\] )(No space left on device|Disk quota exceeded|File too large)")


def show_files(run: RunContext, moved: set[str]) -> None:
    """Record a card for each file that the run wrote. After Stop, they have no preview."""
    recorder = run.recorder
    written = _written(recorder, moved)
    shown = (each for step in recorder.in_run(StepFinished) for each in step.result.displays)
    # A blob is named by its hash, which tells when a file is a chart that needs no second drawing.
    charts = {PurePath(each.blob).stem: each.blob for each in shown if isinstance(each, Chart)}
    answers = recorder.in_run(Answered)
    doubted = dict.fromkeys(each for answer in answers for each in answer.receipt.file_warnings)
    figures = [each for answer in answers for each in answer.receipt.doubted_figures]
    cards = []
    for number, file in enumerate(written[:CARDS]):
        card = MadeFile(file.path, file.size)
        if file.sha256 in charts:
            card = MadeFile(file.path, file.size, png_blob=charts[file.sha256])
        elif number < PREVIEWS and file.size <= PREVIEW_BYTES and not run.cancel.is_set():
            with suppress(Problem, Cancelled):
                card = _with_preview(file, run)
        warnings = tuple(text for path, text in doubted if path == file.path)
        marked = tuple(text for path, text in figures if path == file.path)
        cards.append(replace(card, warnings=warnings, doubted=marked))
    if cards:
        recorder.record(FilesMade(tuple(cards)))
    if more := len(written) - len(cards):
        recorder.record(Noted(f"The run also wrote {counted(more, 'more file')}."))


def preview(file: FileChange, rows: int, run: RunContext) -> Preview:
    """A look inside a file. It is read once in a run, with the rows first asked for."""
    version = file.path, file.sha256
    if version not in run.previews:
        made = run.sandbox.ask(PreviewFile(file.path, rows), PREVIEW_SECONDS, run.cancel)
        run.previews[version] = made
    return run.previews[version]


def apply_changes(run: RunContext, store: ChangeStore, outcome: Outcome, heed: bool) -> None:
    """Record why a change must be reviewed, and apply the others as far as the person wants.

    With `heed`, a warning holds every change, even where all are to be applied.
    """
    recorder, choice = run.recorder, run.settings.apply
    unfinished = _unfinished(recorder.in_run(StepFinished))
    damaged = trace_copies(run, store)
    if heed or choice != "all":
        unfinished = damaged | unfinished
    warnings = [text for answer in recorder.in_run(Answered) for text in answer.receipt.warnings]
    if unfinished or warnings:
        doubted = f"The run that did this has a warning: {warnings[0]}" if warnings else ""
        store.hold(recorder.run, unfinished, doubted)
    if outcome != "completed" or choice == "none":
        return
    if choice == "all" and not (heed and warnings):
        completed = [
            logged.run
            for logged in recorder.logged
            if isinstance(logged.event, RunEnded) and logged.event.outcome == "completed"
        ]
        left = store.apply_completed(recorder.run, completed).kept
    elif warnings:
        if any(change.state == "waiting" for change in store.get(recorder.run).changes):
            recorder.record(Noted("Because of the warning, this run's files wait for your review."))
        return
    else:
        left = store.apply_plain_new(recorder.run).kept
        changes = store.get(recorder.run).changes if unfinished else ()
        new = (change.path for change in changes if change.kind == "new")
        left += tuple(Kept(path, unfinished[path]) for path in new if path in unfinished)
    for kept in left[:CARDS]:
        recorder.record(Noted(f"{kept.path} was not applied. {kept.reason} {kept.fix}".strip()))


def _unfinished(steps: Iterable[StepFinished]) -> dict[str, str]:
    """The paths that a step which went wrong was the last to write or delete, with the reason."""
    left: dict[str, tuple[FileChange, str]] = {}
    for step in steps:
        result = step.result
        # A shell carries on after a failed write, and code may catch the error.
        no_room = NO_ROOM.search(result.stdout + result.stderr)
        ending = ENDINGS.get("disk_full" if no_room else result.status)
        earlier = [left.pop(file.path) for file in result.files if file.path in left]
        moved = {(file.size, file.sha256): (file.path, reason) for file, reason in earlier}
        for file in result.files:
            source, reason = moved.get((file.size, file.sha256), (file.path, ""))
            if ending and file.kind == "deleted":
                left[file.path] = file, f"Step {step.step} deleted it, and {ending}."
            elif ending:
                reason = f"It may be incomplete: step {step.step} wrote it, and {ending}."
                left[file.path] = file, reason
            elif source != file.path and file.kind != "deleted":
                # Half a file is no more whole under another name.
                left[file.path] = file, reason
    return {path: reason for path, (_, reason) in left.items()}


def _written(recorder: Recorder, moved: set[str]) -> list[FileChange]:
    steps = recorder.in_run(StepFinished)
    latest = {file.path: file for step in steps for file in step.result.files}
    return [file for file in latest.values() if file.kind != "deleted" and file.path not in moved]


def _with_preview(file: FileChange, run: RunContext) -> MadeFile:
    seen = preview(file, PREVIEW_ROWS, run)
    if grid := seen.grid:
        return MadeFile(file.path, file.size, grid.rows, run.recorder.store_table(grid))
    png_blob = run.recorder.store(seen.png, ".png") if seen.png else ""
    return MadeFile(file.path, file.size, png_blob=png_blob, text=seen.text)


def hash_inputs(run: RunContext) -> tuple[Input, ...]:
    """The files that were read, as the run was given them. Call before anything is applied."""
    read = {read.path for step in run.recorder.in_run(StepFinished) for read in step.result.reads}
    listing, roots = run.listing, (run.files.path, run.folder)
    inputs = []
    allowance = HASHED_BYTES
    for entry in sorted((e for e in listing.files if e.path in read), key=lambda e: e.size):
        allowance -= entry.size
        if allowance < 0:
            sha256, why_not = "", "it is too large"
        elif run.cancel.is_set():
            sha256, why_not = "", "the run was stopped"
        else:
            sha256 = next(filter(None, (_hash_if_unchanged(root, entry) for root in roots)), "")
            why_not = "" if sha256 else "it changed during the run"
        inputs.append(Input(entry.path, entry.size, sha256, why_not))
    return tuple(sorted(inputs, key=lambda each: each.path))


def _hash_if_unchanged(root: Path, entry: Entry) -> str:
    with suppress(OSError), Directory.open(root) as top, top.beside(entry.path) as (parent, name):
        sha256 = digest(parent, name, entry.size)
        status = parent.status(name)
        if status and (status.st_size, status.st_mtime_ns) == (entry.size, entry.modified_ns):
            return sha256
    return ""
