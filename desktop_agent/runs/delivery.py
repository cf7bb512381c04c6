"""The end of a run: hashing what it read, showing what it wrote, and applying that."""

from contextlib import suppress
from pathlib import Path, PurePath

from desktop_agent.cancel import Cancelled
from desktop_agent.events import (
    Answered,
    Chart,
    FileChange,
    FilesMade,
    Input,
    MadeFile,
    Noted,
    RunEnded,
    StepFinished,
)
from desktop_agent.folder import ChangeStore, Entry
from desktop_agent.folder.directory import Directory
from desktop_agent.folder.versions import digest
from desktop_agent.history.recorder import Recorder
from desktop_agent.problems import Problem
from desktop_agent.tools.context import RunContext
from desktop_agent_sandbox.protocol.jobs import PreviewFile
from desktop_agent_sandbox.protocol.tables import Preview
from desktop_agent_sandbox.protocol.text import counted

CARDS, PREVIEWS = 30, 8
PREVIEW_ROWS = 100
PREVIEW_BYTES = 50_000_000
PREVIEW_SECONDS = 60.0
# The run waits for this much to be hashed, and no more.
HASHED_BYTES = 256 << 20


def show_files(run: RunContext, moved: set[str]) -> None:
    """Record a card for each file that the run wrote. After Stop, they have no preview."""
    recorder = run.recorder
    written = _written(recorder, moved)
    shown = (each for step in recorder.in_run(StepFinished) for each in step.result.displays)
    # A blob is named by its hash, which tells when a file is a chart that needs no second drawing.
    charts = {PurePath(each.blob).stem: each.blob for each in shown if isinstance(each, Chart)}
    cards = []
    for number, file in enumerate(written[:CARDS]):
        card = MadeFile(file.path, file.size)
        if file.sha256 in charts:
            card = MadeFile(file.path, file.size, png_blob=charts[file.sha256])
        elif number < PREVIEWS and file.size <= PREVIEW_BYTES and not run.cancel.is_set():
            with suppress(Problem, Cancelled):
                card = _with_preview(file, run)
        cards.append(card)
    if cards:
        recorder.record(FilesMade(tuple(cards)))
    if more := len(written) - len(cards):
        recorder.record(Noted(f"The run also wrote {counted(more, 'more file')}."))


def preview(file: FileChange, rows: int, run: RunContext) -> Preview:
    """A file is read once in a run, with the rows that were first asked for."""
    version = file.path, file.sha256
    if version not in run.previews:
        made = run.sandbox.ask(PreviewFile(file.path, rows), PREVIEW_SECONDS, run.cancel)
        run.previews[version] = made
    return run.previews[version]


def apply_changes(run: RunContext, store: ChangeStore) -> None:
    recorder, choice = run.recorder, run.settings.apply
    if choice == "none":
        return
    if choice == "all":
        completed = [
            logged.run
            for logged in recorder.logged
            if isinstance(logged.event, RunEnded) and logged.event.outcome == "completed"
        ]
        report = store.apply_completed(recorder.run, completed)
    elif any(answer.receipt.warnings for answer in recorder.in_run(Answered)):
        if any(change.state == "waiting" for change in store.get(recorder.run).changes):
            recorder.record(Noted("Because of the warning, this run's files wait for your review."))
        return
    else:
        report = store.apply_plain_new(recorder.run)
    for kept in report.kept[:CARDS]:
        recorder.record(Noted(f"{kept.path} was not applied. {kept.reason} {kept.fix}".strip()))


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
    """Of the files as the run was given them, so this comes before anything is applied."""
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
