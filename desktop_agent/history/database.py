"""One SQLite connection that all threads share, and what happens when its file is damaged."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from desktop_agent.history.migrations import migrate
from desktop_agent.problems import Problem

DAMAGE = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}


class Damaged(Problem):
    """A history file that could not be read. It was set aside, and a new one begins."""


class Database:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                db = self._connection or self._open()
                with db:
                    # A transaction that reads first cannot wait for another process's write.
                    db.execute("BEGIN IMMEDIATE")
                    yield db
            except (sqlite3.Error, OSError) as error:
                if getattr(error, "sqlite_errorcode", 0) & 0xFF in DAMAGE:
                    raise self._set_aside() from error
                raise Problem(
                    f"The history in {self._file} cannot be used: {error}.",
                    "Check that the disk has room and that you may write there.",
                ) from error

    def close(self) -> None:
        with self._lock:
            self._disconnect()

    def _open(self) -> sqlite3.Connection:
        self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        db = sqlite3.connect(self._file, timeout=30, isolation_level=None, check_same_thread=False)
        self._connection = db
        try:
            # Switching a new file to WAL does not wait for another process that does the same.
            with FileLock(self._file.with_suffix(".lock")), db:
                db.execute("PRAGMA journal_mode = WAL")
                db.execute("PRAGMA synchronous = NORMAL")
                db.execute("PRAGMA foreign_keys = ON")
                db.execute("PRAGMA secure_delete = ON")
                db.execute("BEGIN IMMEDIATE")
                migrate(db)
        except BaseException:
            self._disconnect()
            raise
        return db

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _set_aside(self) -> Damaged:
        self._disconnect()
        kept = self._file.with_name(f"{self._file.stem}-damaged-{time.time_ns()}.db")
        for suffix in ("", "-wal", "-shm"):
            if (part := Path(f"{self._file}{suffix}")).exists():
                part.rename(f"{kept}{suffix}")
        return Damaged(
            f"The history was damaged, so it was set aside as {kept} and a new one begins.",
            "Your folders and the changes that wait for review are not affected.",
        )
