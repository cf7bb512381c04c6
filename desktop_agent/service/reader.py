"""Looking into the person's files, in a sandbox that no model's code has run in."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from desktop_agent.cancel import Cancel, Progress, no_progress
from desktop_agent.engines.contract import FOLDER, Engine, Mount
from desktop_agent.engines.session.sandbox import Sandbox
from desktop_agent.folder import Selection, list_folder
from desktop_agent.history.receipt_text import is_data_file
from desktop_agent.problems import Problem
from desktop_agent.settings import Places, load_settings
from desktop_agent_sandbox.protocol.documents import Document, PdfFile
from desktop_agent_sandbox.protocol.jobs import (
    CompareFiles,
    InspectFiles,
    Job,
    PreviewFile,
    PrintDocument,
    ReadLines,
    ShowDocument,
    TableAsCsv,
    ViewSheet,
)
from desktop_agent_sandbox.protocol.review import Comparison
from desktop_agent_sandbox.protocol.sheets import SheetView
from desktop_agent_sandbox.protocol.tables import CsvText, FileInfo, Preview

T = TypeVar("T")

CHANGES = "/changes"
PREVIEW_ROWS = 200
GLANCE_SECONDS, INSPECT_SECONDS = 120.0, 3600.0
FILES_AT_ONCE = 50


class Reader:
    """The sandbox for previews and reviews, with the last folder asked about mounted read-only."""

    def __init__(self, places: Places, changes: Path, engine: Callable[[Cancel], Engine]) -> None:
        self._places = places
        self._changes = changes
        self._engine = engine
        self._lock = threading.Lock()
        self._closing = Cancel()
        self._current: tuple[Path, Sandbox] | None = None

    def preview(self, folder: Path, path: str) -> Preview:
        return self._ask(folder, PreviewFile(path, PREVIEW_ROWS))

    def scan(self, folder: Path, path: str, cancel: Cancel, progress: Progress) -> Preview:
        """A preview for which pictures are read, by OCR."""
        return self._ask(folder, PreviewFile(path, PREVIEW_ROWS, ocr=True), cancel, progress)

    def compare(self, folder: Path, before: Path | None, after: Path | None) -> Comparison:
        old, new = (self._in_guest(folder, file) if file else None for file in (before, after))
        return self._ask(folder, CompareFiles(old, new))

    def sheet(self, folder: Path, file: Path | None, name: str | None, first: int) -> SheetView:
        if file is None:
            raise Problem("This version of the file is no longer kept.")
        view = self._ask(folder, ViewSheet(self._in_guest(folder, file), name, first))
        if view.error:
            raise Problem(view.error)
        return view

    def inspect(
        self, path: Path, cancel: Cancel, progress: Progress = no_progress
    ) -> list[FileInfo]:
        path = path.resolve()
        folder, names, missing = path.parent, [path.name], []
        if path.is_dir():
            listing = list_folder(path, self._places, Selection())
            folder, names = path, [file.path for file in listing.files if is_data_file(file.path)]
            missing = [FileInfo(f.path, f.reason) for f in listing.left_out if is_data_file(f.path)]
        found: list[FileInfo] = []
        for start in range(0, len(names), FILES_AT_ONCE):
            job = InspectFiles(names[start : start + FILES_AT_ONCE])
            found += self._ask(folder, job, cancel, progress)
        return sorted(found + missing, key=lambda file: file.path)

    def table_as_csv(
        self, file: Path, sheet: str | None, cancel: Cancel, progress: Progress = no_progress
    ) -> CsvText:
        file = file.resolve()
        table = self._ask(file.parent, TableAsCsv(file.name, sheet), cancel, progress)
        if table.error:
            raise Problem(table.error)
        return table

    def document(self, folder: Path, file: Path, start: int) -> Document:
        return self._ask(folder, ShowDocument(self._in_guest(folder, file), start))

    def lines(self, folder: Path, path: str, first: int, count: int) -> list[str]:
        return self._ask(folder, ReadLines(self._in_guest(folder, folder / path), first, count))

    def document_as_pdf(self, folder: Path, file: Path) -> PdfFile:
        pdf = self._ask(folder, PrintDocument(self._in_guest(folder, file)))
        if pdf.error:
            raise Problem(pdf.error)
        return pdf

    def close(self) -> None:
        self._closing.set()
        with self._lock:
            self._end_sandbox()

    def _in_guest(self, folder: Path, file: Path) -> str:
        if file.is_relative_to(self._changes):
            return f"{CHANGES}/{file.relative_to(self._changes).as_posix()}"
        return f"{FOLDER}/{file.relative_to(folder).as_posix()}"

    def _ask(
        self,
        folder: Path,
        job: Job[T],
        cancel: Cancel | None = None,
        progress: Progress = no_progress,
    ) -> T:
        """A job that the person can cancel may take as long as it needs, and may fetch OCR."""
        with self._lock:
            if self._current is None or self._current[0] != folder:
                self._end_sandbox()
                self._changes.mkdir(parents=True, exist_ok=True)
                mounts = [Mount(folder, FOLDER, False), Mount(self._changes, CHANGES, False)]
                limits = load_settings(self._places.settings_file).sandbox
                self._current = (
                    folder,
                    Sandbox(self._engine(cancel or self._closing), mounts, limits),
                )
            sandbox = self._current[1]
            if cancel is None:
                return sandbox.ask(job, GLANCE_SECONDS, self._closing)
            return sandbox.ask(
                job, INSPECT_SECONDS, cancel, lambda _, added: added.add_ocr(progress, cancel)
            )

    def _end_sandbox(self) -> None:
        if self._current:
            self._current[1].close()
            self._current = None
