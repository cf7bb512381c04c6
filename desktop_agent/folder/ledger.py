"""The stored record of one task's changes, and the content that is kept with it."""

import errno
import json
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, TypeVar
from urllib.parse import quote

import msgspec
from filelock import FileLock
from msgspec import Struct, field
from msgspec.structs import replace

from desktop_agent.folder.directory import Directory, ancestors
from desktop_agent.folder.records import ChangeState, TaskStatus
from desktop_agent.folder.versions import Version, is_folder, pour_and_digest
from desktop_agent.long_paths import extended
from desktop_agent.problems import Problem
from desktop_agent.settings import Places
from desktop_agent.storage import patiently

FORMAT_VERSION = 1
T = TypeVar("T")


def new_id() -> str:
    return uuid.uuid4().hex[:12]


class Edit(Struct, omit_defaults=True):
    """What the task did to one path. For a move, `before` is what was at `source`."""

    path: str
    before: Version | None
    after: Version | None
    source: str = ""
    id: str = field(default_factory=new_id)
    # The runs that list it: the one that made it, and each follow-up that found it waiting.
    runs: list[str] = []
    # The run whose completion may apply it unasked.
    made_by: str = ""
    state: ChangeState = "waiting"
    settled_at: float = 0.0
    # Why the app, and not the person, discarded it.
    dropped: str = ""
    # Why the task was not shown what the folder has at this path.
    left_out: str = ""
    # What Apply found at `path`, and what it left there.
    replaced: Version | None = None
    result: Version | None = None
    # Whether a move also changes the content. That is so only where a name is respelt.
    rewritten: bool = False
    # Why it may be incomplete, such as that the step which wrote it was killed.
    unfinished: str = ""
    # Why its content is in doubt, such as a warning on the run that wrote it.
    doubted: str = ""
    # For a new workbook, the one in the folder that it was made from.
    origin: str = ""

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path, self.source) if self.source else (self.path,)

    @property
    def folders(self) -> set[str]:
        return {parent for path in self.paths for parent in ancestors(path)}

    @property
    def only_a_folder(self) -> bool:
        return is_folder(self.before or self.after) and not (self.before and self.after)

    @property
    def writes(self) -> bool:
        """Whether it brings content of its own, which a move, a delete or a folder does not."""
        has_content = self.after is not None and self.after.kind == "file"
        return has_content and (self.rewritten or not self.source)

    def settle(self, state: ChangeState, dropped: str = "") -> None:
        self.state, self.dropped, self.settled_at = state, dropped, time.time()


class Swap(Struct, frozen=True):
    """One write: put `new` at `path` if `old` is still there. With a `source`, by renaming that."""

    edit: str
    path: str
    old: Version | None
    new: Version | None
    source: str = ""


class Journal(Struct, frozen=True):
    """The swaps of one Apply or Undo, in the order in which they are made."""

    action: Literal["apply", "undo"]
    swaps: list[Swap]
    id: str = field(default_factory=new_id)


class Ledger(Struct):
    """All of one task's edits, in whatever state."""

    task: str
    folder: str = ""
    edits: list[Edit] = []
    # Present from before the first write to the folder until after the last.
    journal: Journal | None = None

    def waiting(self) -> list[Edit]:
        return [edit for edit in self.edits if edit.state == "waiting"]

    def listed(self, run: str) -> list[Edit]:
        """A run's edits, less the folders that merely come and go with what is in them."""
        edits = [edit for edit in self.edits if run in edit.runs]
        holding = {folder for edit in edits for folder in edit.folders}
        awaited = {folder for edit in edits if edit.state == "waiting" for folder in edit.folders}
        return [
            edit
            for edit in sorted(edits, key=lambda edit: edit.path)
            if not edit.only_a_folder
            or edit.path not in (awaited if edit.state == "waiting" else holding)
        ]

    def status(self) -> TaskStatus | None:
        if self.waiting():
            return "waiting"
        acted = [edit for edit in self.edits if edit.state in ("applied", "undone")]
        last = max(acted, key=lambda edit: edit.settled_at, default=None)
        return "undone" if last and last.state == "undone" else None


class Heading(Struct, frozen=True):
    """A ledger's first line, which can be read without the rest."""

    version: int
    task: str = ""
    runs: tuple[str, ...] = ()
    status: TaskStatus | None = None
    unfinished: bool = False


class LedgerStore:
    """Where ledgers and kept content lie. A ledger is replaced whole, so reading needs no lock."""

    def __init__(self, places: Places) -> None:
        self._home = places.data / "changes"
        self.root = self._home / "kept"
        with storage_problems(self._home):
            self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
            for part in ("kept", "ledgers", "locks"):
                (self._home / part).mkdir(exist_ok=True)
            # The sandbox that shows differences reads it as another user.
            self.root.chmod(0o755)

    def ledger_files(self) -> list[Path]:
        return sorted((self._home / "ledgers").glob("*.jsonl"))

    def heading(self, file: Path) -> Heading:
        return _read(file, 0, Heading) or Heading(FORMAT_VERSION)

    def headings(self) -> Iterator[Heading]:
        for file in self.ledger_files():
            # One damaged ledger must not hide the others. Recovery names it.
            with suppress(Problem):
                yield self.heading(file)

    def load(self, task: str) -> Ledger:
        return _read(self._file(task), 1, Ledger) or Ledger(task)

    def save(self, ledger: Ledger) -> None:
        runs = tuple(sorted({run for edit in ledger.edits for run in edit.runs}))
        heading = Heading(FORMAT_VERSION, ledger.task, runs, ledger.status(), bool(ledger.journal))
        file = self._file(ledger.task)
        draft = file.with_suffix(".draft")
        with draft.open("w", encoding="utf-8") as stream:
            # A name may hold bytes that are not text, which only this encoder can write.
            stream.writelines(json.dumps(msgspec.to_builtins(r)) + "\n" for r in (heading, ledger))
            stream.flush()
            os.fsync(stream.fileno())
        patiently(lambda: draft.replace(file), seconds=2)
        with Directory.open(file.parent) as directory:
            directory.flush()

    @contextmanager
    def locked(self, task: str) -> Iterator[None]:
        with storage_problems(self._home), FileLock(self._home / "locks" / f"{_name(task)}.lock"):
            yield

    def writing_lock(self) -> FileLock:
        """Held while any folder is written to, since two tasks' folders may overlap."""
        return FileLock(self._home / "locks" / "folders.lock")

    def content(self, task: str) -> Directory:
        with Directory.open(self.root, ours=True) as root:
            return root.reach(_name(task), make=True)

    def place_of(self, task: str, version: Version | None) -> Path | None:
        if version is None or not version.kept:
            return None
        place = self.root / _name(task) / version.kept
        return place if os.path.isfile(extended(place)) else None

    def keep(
        self, task: str, batch: str, root: Directory, path: str, version: Version, flush: bool
    ) -> Version:
        """Copy a file into the store, under its own name."""
        if version.size > shutil.disk_usage(self.root).free:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        kept = f"{batch}/{path}"
        with (
            root.beside(path) as (origin, name),
            self.content(task) as content,
            content.beside(kept, make=True) as (directory, _),
            open(origin.open_file(name)[0], "rb", buffering=0) as source,
        ):
            try:
                with open(directory.create_file(name, 0o600), "wb", buffering=0) as target:
                    sha256 = pour_and_digest(source.fileno(), target.fileno(), version.size)
                    if flush:
                        os.fsync(target.fileno())
            except OSError:
                directory.erase(name)
                raise
            # Read-only, so that a program that opens it for a look does not save over it.
            directory.set_mode(name, 0o444)
        return replace(version, content=sha256, kept=kept)

    def remove(self, task: str) -> None:
        self._file(task).unlink(missing_ok=True)
        with Directory.open(self.root, ours=True) as root:
            root.erase(_name(task))

    def _file(self, task: str) -> Path:
        return self._home / "ledgers" / f"{_name(task)}.jsonl"


@contextmanager
def storage_problems(place: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Problem(
            f"Desktop Agent cannot write to {place}: {error.strerror}.",
            "Check that the disk has room and that you may write there, then try again.",
        ) from error


def _name(task: str) -> str:
    return "task-" + quote(task, safe="")


def _read(file: Path, line: int, kind: type[T]) -> T | None:
    try:
        with file.open(encoding="utf-8") as stream:
            record = json.loads(stream.readline())
            if record["version"] > FORMAT_VERSION:
                raise Problem(
                    f"The changes in {file} come from a newer Desktop Agent.", "Update the app."
                )
            return msgspec.convert(json.loads(stream.readline()) if line else record, kind)
    except FileNotFoundError:
        return None
    except (OSError, ValueError, LookupError, TypeError, msgspec.ValidationError) as error:
        raise Problem(
            f"The record of changes in {file} cannot be read.",
            f"The files that it lists are still in {file.parent.parent / 'kept' / file.stem}. "
            "Copy what you need from there, then delete the record.",
        ) from error
