"""Exporting a task, or a preset's page."""

from pathlib import Path
from typing import Literal

from desktop_agent.export.record import Record, runs_in
from desktop_agent.problems import Problem
from desktop_agent.service import Service
from desktop_agent.storage import write_whole

Format = Literal["ipynb", "py", "html"]


def export_task(service: Service, task_id: str, format: Format, last_run: str = "") -> bytes:
    """The task's runs that have ended, up to `last_run` if that is given. In UTF-8."""
    runs = runs_in(service.open_task(task_id).log)
    ids = [run.id for run in runs]
    if not runs or (last_run and last_run not in ids):
        raise Problem("This run has not ended.", "Wait for it, or stop it, and export again.")
    if last_run:
        runs = runs[: ids.index(last_run) + 1]
    title = next((task.title for task in service.tasks() if task.id == task_id), "")
    record = Record(title, runs, service.blob, service.changes.get, service.connections.all())
    # Each is imported when it is asked for, as its library is slow to load.
    match format:
        case "ipynb":
            from desktop_agent.export.notebook import notebook as write
        case "py":
            from desktop_agent.export.script import script as write
        case "html":
            from desktop_agent.export.report import report as write
    return write(record).encode(errors="replace")


def export_page(service: Service, preset: str) -> bytes:
    from desktop_agent.export.report import rendered

    page = service.pages.page(preset)
    if not page.tiles:
        raise Problem(
            f"Nothing is pinned to the page of “{page.preset}”.",
            "Open one of its runs in the window, and click Pin under a chart or a table.",
        )
    record = Record(page.preset, [], service.blob, service.changes.get)
    return rendered("page.html", record, page=page).encode(errors="replace")


def save_export(file: Path, content: bytes) -> None:
    try:
        if file.exists() and not file.is_file():
            # A device or a pipe is written to, never replaced.
            file.write_bytes(content)
        else:
            write_whole(file, content)
    except OSError as error:
        raise Problem(
            f"The export cannot be saved as {file}: {error.strerror}.",
            "Check that its folder exists, that you may write there and that the disk has room.",
        ) from error
