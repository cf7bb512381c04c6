"""Tasks, their runs and their events, on disk."""

import hashlib
import json
import os
import re
import shutil
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from desktop_agent.events import Answered, Event, Logged, Noted, Outcome, RunEnded, RunStarted
from desktop_agent.history.database import Damaged, Database
from desktop_agent.problems import Problem
from desktop_agent.storage import write_whole
from desktop_agent_sandbox.protocol.tables import Grid

TITLE_LENGTH = 60
_DECODER: msgspec.json.Decoder[Event] = msgspec.json.Decoder(Event)


class TaskSummary(msgspec.Struct, frozen=True):
    id: str
    title: str
    folder: str
    updated: float
    runs: tuple[str, ...]
    # Of the last run. None while it runs.
    outcome: Outcome | None
    warnings: int = 0
    # What is worth knowing at a glance, in plain words.
    status: str = ""
    # One of its requests has been done again in another task, and it has not run since.
    replaced: bool = False


class Busy(Problem):
    """A run of this task is under way, here or in another process."""


class Log:
    """The history: every task's events in SQLite, and their blobs beside it."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._database = Database(root / "history.db")

    def append(self, task: str, run: str, event: Event, within: int = 0) -> Logged:
        now = time.time()
        with self._database.transaction() as db:
            match event:
                case RunStarted(request=request, folder=folder, replaces=former):
                    db.execute(
                        "INSERT INTO tasks VALUES (?, ?, ?, ?, 0) "
                        "ON CONFLICT DO UPDATE SET updated = excluded.updated, replaced = 0",
                        (task, _title(request), os.fsencode(folder), now),
                    )
                    db.execute(
                        "UPDATE tasks SET replaced = 1 "
                        "WHERE id = (SELECT task FROM runs WHERE id = ?)",
                        (former,),
                    )
                    db.execute(
                        "INSERT INTO runs VALUES (?, ?, ?, NULL, 0)", (run, task, _folded(request))
                    )
                case Answered(text=text, receipt=receipt):
                    db.execute(
                        "UPDATE runs SET words = words || ' ' || ?, warnings = ? WHERE id = ?",
                        (_folded(text), len(receipt.warnings), run),
                    )
                case RunEnded(outcome=outcome):
                    db.execute("UPDATE runs SET outcome = ? WHERE id = ?", (outcome, run))
            (number,) = db.execute(
                "INSERT INTO events (run, time, body, within) VALUES (?, ?, ?, ?) RETURNING id",
                (run, now, _encode(event), within),
            ).fetchone()
        return Logged(number, run, now, event, within)

    def read(self, task: str) -> list[Logged]:
        return self._events("runs.task = ?", task)

    def read_run(self, run: str) -> list[Logged]:
        return self._events("run = ?", _text(run))

    def starts(self, task: str) -> dict[str, RunStarted]:
        """How each of a task's runs began, by its id, without reading the rest."""
        first = "SELECT (SELECT min(id) FROM events WHERE run = runs.id) FROM runs WHERE task = ?"
        found = self._events(f"events.id IN ({first})", task)
        return {each.run: each.event for each in found if isinstance(each.event, RunStarted)}

    def read_folder(self, folder: Path) -> list[Logged]:
        """The events of every task on this folder."""
        return self._events(
            "runs.task IN (SELECT id FROM tasks WHERE folder = ?)", os.fsencode(folder)
        )

    def tasks(self, search: str = "") -> list[TaskSummary]:
        with self._database.transaction() as db:
            tasks = db.execute("SELECT * FROM tasks ORDER BY updated DESC").fetchall()
            runs = defaultdict(list)
            for task, *run in db.execute(
                "SELECT task, id, words, outcome, warnings FROM runs ORDER BY rowid"
            ):
                runs[task].append(run)
        wanted = _folded(search).split()
        found = []
        for task, title, raw_folder, updated, replaced in tasks:
            ids, words, outcomes, warnings = zip(*runs[task], strict=True)
            folder = os.fsdecode(raw_folder)
            text = " ".join([_folded(f"{title} {os.path.basename(folder)}"), *words])
            if all(word in text for word in wanted):
                last = outcomes[-1], warnings[-1], "", bool(replaced)
                found.append(TaskSummary(task, title, folder, updated, ids, *last))
        return found

    def last_requests(self, most: int) -> list[str]:
        """Of the latest runs, newest first. A script's run has none."""
        first = "SELECT (SELECT min(id) FROM events WHERE run = runs.id) FROM runs"
        found = self._events(f"events.id IN ({first} ORDER BY 1 DESC LIMIT ?)", most)
        starts = (each.event for each in reversed(found) if isinstance(each.event, RunStarted))
        return [start.request for start in starts if not start.script]

    def last_private(self) -> list[str]:
        """The folders whose last task shared only structure. Scripts show a model nothing."""
        last: dict[str, bool] = {}
        for task in self.tasks():
            if task.folder not in last:
                for start in self.starts(task.id).values():
                    if start.privacy == "structure" or not start.script:
                        last[task.folder] = start.privacy == "structure"
        return [folder for folder, private in last.items() if private]

    def task_of(self, run: str) -> str:
        with self._database.transaction() as db:
            row = db.execute("SELECT task FROM runs WHERE id = ?", (_text(run),)).fetchone()
        if row is None:
            raise Problem(f"There is no run {run!r}.", "`desktop-agent history` lists the runs.")
        return str(row[0])

    def branch(self, task: str, branch: str, runs: Mapping[str, str]) -> None:
        """Begin the task `branch` with copies of some of a task's runs, under their new ids."""
        blob = re.compile(rf"{task}/[0-9a-f]{{64}}[.\w]*")
        copies = [
            (logged, blob.sub(lambda name: self.copy_blob(name[0], branch), _encode(logged.event)))
            for logged in self.read(task)
            if logged.run in runs
        ]
        if not copies:
            return
        with self._database.transaction() as db:
            db.execute(
                "INSERT INTO tasks SELECT ?, title, folder, updated, 0 FROM tasks WHERE id = ?",
                (branch, task),
            )
            db.executemany(
                "INSERT INTO runs SELECT ?, ?, words, outcome, warnings FROM runs WHERE id = ?",
                [(new, branch, old) for old, new in runs.items()],
            )
            db.executemany(
                "INSERT INTO events (run, time, body, within) VALUES (?, ?, ?, ?)",
                [(runs[each.run], each.time, body, each.within) for each, body in copies],
            )

    def rename(self, task: str, title: str) -> None:
        if not title.strip():
            raise Problem("A task needs a name.", "Type a few words.")
        with self._database.transaction() as db:
            db.execute("UPDATE tasks SET title = ? WHERE id = ?", (_title(title), task))

    def delete(self, task: str) -> None:
        with self._database.transaction() as db:
            db.execute("DELETE FROM tasks WHERE id = ?", (task,))
        shutil.rmtree(self._root / "blobs" / task, ignore_errors=True)

    def store(self, task: str, content: bytes, suffix: str) -> str:
        """Keep a large payload beside the log, and give the name by which `blob` finds it."""
        name = f"{task}/{hashlib.sha256(content).hexdigest()}{suffix}"
        file = self.blob(name)
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            write_whole(file, content)
        return name

    def copy_blob(self, name: str, task: str) -> str:
        """Give a task its own copy of another's blob, which then outlasts that one."""
        file = self.blob(name)
        return self.store(task, file.read_bytes(), file.name[64:]) if file.exists() else name

    def blob(self, name: str) -> Path:
        return self._root / "blobs" / name

    @contextmanager
    def claim(self, task: str) -> Iterator[None]:
        """Hold the task. The system frees the lock if the app dies, which is how a crash shows."""
        lock = FileLock(self._root / "running" / f"{task}.lock", timeout=0)
        try:
            lock.acquire()
        except Timeout:
            raise Busy("This task is running.", "Wait for it to end, or stop it.") from None
        try:
            self._end_cut_off_runs(task)
            yield
        finally:
            lock.release()

    def recover(self) -> list[str]:
        """Mark the runs that a crash cut off. Gives what the person must be told."""
        try:
            with self._database.transaction() as db:
                unfinished = db.execute("SELECT task FROM runs WHERE outcome IS NULL").fetchall()
        except Damaged as damage:
            return [str(damage)]
        for (task,) in unfinished:
            try:
                with self.claim(task):
                    pass
            except Busy:
                continue
        return []

    def close(self) -> None:
        self._database.close()

    def _end_cut_off_runs(self, task: str) -> None:
        with self._database.transaction() as db:
            query = "SELECT id FROM runs WHERE task = ? AND outcome IS NULL"
            runs = db.execute(query, (task,)).fetchall()
        for (run,) in runs:
            reason = "The app closed before this run ended."
            self.append(task, run, RunEnded("interrupted", reason, ("Ask again to carry on.",)))

    def _events(self, condition: str, value: str | bytes | int) -> list[Logged]:
        with self._database.transaction() as db:
            rows = db.execute(
                "SELECT events.id, run, time, CAST(body AS BLOB), within FROM events "
                f"JOIN runs ON runs.id = run WHERE {condition} ORDER BY events.id",
                (value,),
            ).fetchall()
        return [Logged(n, run, at, _decode(body), within) for n, run, at, body, within in rows]


def _encode(event: Event) -> str:
    # The standard encoder escapes the lone surrogates of odd file names; msgspec's refuses them.
    return json.dumps(msgspec.to_builtins(event), separators=(",", ":"))


def _decode(body: bytes) -> Event:
    try:
        return _DECODER.decode(body)
    except ValueError:
        # msgspec's decoder is several times faster, but it too refuses lone surrogates.
        return _decode_slowly(body)


def _decode_slowly(body: bytes) -> Event:
    try:
        event: Event = msgspec.convert(json.loads(body), Event)
    except ValueError:
        return Noted("A part of this run's record is damaged and cannot be shown.")
    return event


def _text(text: str) -> str:
    return text.encode(errors="replace").decode()


def _folded(text: str) -> str:
    return _text(text).casefold()


def _title(request: str) -> str:
    words = " ".join(_text(request).split())
    return words if len(words) <= TITLE_LENGTH else words[:TITLE_LENGTH].rsplit(" ", 1)[0] + "…"


def read_grid(blob: Path) -> Grid:
    """The cells of a `Table`. The sandbox wrote them, so they may be anything."""
    try:
        grid = msgspec.json.decode(blob.read_bytes(), type=Grid)
        if len(grid.cells) != len(grid.columns) or len(set(map(len, grid.cells))) > 1:
            raise ValueError("its columns differ in length")
    except (OSError, ValueError) as error:
        raise Problem(f"This table cannot be read: {error}.", "Run the task again.") from error
    return grid


def grid_or_empty(blob: Path) -> Grid:
    try:
        return read_grid(blob)
    except Problem:
        return Grid((), (), 0)
