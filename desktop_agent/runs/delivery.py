"""What happens to a run's files when it ends."""

from contextlib import suppress
from pathlib import PurePath

import msgspec

from desktop_agent.cancel import Cancel, Cancelled
from desktop_agent.events import (
    Chart,
    FileChange,
    FilesMade,
    MadeFile,
    Noted,
    RunEnded,
    StepFinished,
    Table,
)
from desktop_agent.folder import ChangeStore
from desktop_agent.history.receipt_text import count
from desktop_agent.history.recorder import Recorder
from desktop_agent.problems import Problem
from desktop_agent.runs.task_sandbox import Ready
from desktop_agent.settings import ApplyChoice
from desktop_agent_sandbox.protocol.tables import Preview

CARDS, PREVIEWS = 30, 8
PREVIEW_ROWS = 100
PREVIEW_BYTES = 50_000_000
PREVIEW_SECONDS = 60.0


def show_files(recorder: Recorder, moved: set[str], ready: Ready, cancel: Cancel) -> None:
    """Record a card for each file that the run wrote. After Stop, they have no preview."""
    written = _written(recorder, moved)
    shown = (each for step in recorder.in_run(StepFinished) for each in step.result.displays)
    # A blob is named by its hash, which tells when a file is a chart that needs no second drawing.
    charts = {PurePath(each.blob).stem: each.blob for each in shown if isinstance(each, Chart)}
    cards = []
    for number, file in enumerate(written[:CARDS]):
        card = MadeFile(file.path, file.size)
        if file.sha256 in charts:
            card = MadeFile(file.path, file.size, png_blob=charts[file.sha256])
        elif number < PREVIEWS and file.size <= PREVIEW_BYTES and not cancel.is_set():
            with suppress(Problem, Cancelled):
                card = _with_preview(file, recorder, ready, cancel)
        cards.append(card)
    if cards:
        recorder.record(FilesMade(tuple(cards)))
    if more := len(written) - len(cards):
        recorder.record(Noted(f"The run also wrote {count(more, 'more file')}."))


def preview(file: FileChange, rows: int, ready: Ready, cancel: Cancel) -> Preview:
    """A file is read once in a run, with the rows that were first asked for."""
    version = file.path, file.sha256
    if version not in ready.previews:
        arguments = {"path": file.path, "max_rows": rows}
        made = ready.sandbox.ask("preview_file", arguments, Preview, PREVIEW_SECONDS, cancel)
        ready.previews[version] = made
    return ready.previews[version]


def apply_changes(recorder: Recorder, store: ChangeStore, choice: ApplyChoice) -> None:
    if choice == "none":
        return
    if choice == "all":
        completed = [
            logged.run
            for logged in recorder.logged
            if isinstance(logged.event, RunEnded) and logged.event.outcome == "completed"
        ]
        report = store.apply_completed(recorder.run, completed)
    else:
        report = store.apply_plain_new(recorder.run)
    for kept in report.kept[:CARDS]:
        recorder.record(Noted(f"{kept.path} was not applied. {kept.reason} {kept.fix}".strip()))


def _written(recorder: Recorder, moved: set[str]) -> list[FileChange]:
    steps = recorder.in_run(StepFinished)
    latest = {file.path: file for step in steps for file in step.result.files}
    return [file for file in latest.values() if file.kind != "deleted" and file.path not in moved]


def _with_preview(file: FileChange, recorder: Recorder, ready: Ready, cancel: Cancel) -> MadeFile:
    seen = preview(file, PREVIEW_ROWS, ready, cancel)
    if grid := seen.grid:
        blob = recorder.store(msgspec.json.encode(grid), ".json")
        return MadeFile(file.path, file.size, grid.rows, Table(blob, grid.rows, len(grid.columns)))
    png_blob = recorder.store(seen.png, ".png") if seen.png else ""
    return MadeFile(file.path, file.size, png_blob=png_blob, text=seen.text)
