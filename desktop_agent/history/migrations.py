"""The database's schema, as the changes that lead to it. Only ever append to `MIGRATIONS`."""

import sqlite3
from collections.abc import Callable

from desktop_agent.problems import Problem


def tasks_runs_and_events(db: sqlite3.Connection) -> None:
    # A folder is bytes, because a path need not be valid text.
    db.execute(
        """CREATE TABLE tasks (
            id TEXT PRIMARY KEY, title TEXT NOT NULL, folder BLOB NOT NULL, updated REAL NOT NULL
        )"""
    )
    # `words` is what search looks through: the request and the answer, case-folded.
    db.execute(
        """CREATE TABLE runs (
            id TEXT PRIMARY KEY, task TEXT NOT NULL REFERENCES tasks ON DELETE CASCADE,
            words TEXT NOT NULL, outcome TEXT
        )"""
    )
    db.execute(
        """CREATE TABLE events (
            id INTEGER PRIMARY KEY, run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
            time REAL NOT NULL, body TEXT NOT NULL
        )"""
    )
    db.execute("CREATE INDEX runs_by_task ON runs (task)")
    db.execute("CREATE INDEX events_by_run ON events (run)")


def events_of_sub_agents(db: sqlite3.Connection) -> None:
    db.execute("ALTER TABLE events ADD COLUMN within INTEGER NOT NULL DEFAULT 0")


def warnings_of_runs(db: sqlite3.Connection) -> None:
    db.execute("ALTER TABLE runs ADD COLUMN warnings INTEGER NOT NULL DEFAULT 0")
    db.execute(
        """UPDATE runs SET warnings = coalesce((
            SELECT json_array_length(body, '$.receipt.warnings') FROM events
            WHERE run = runs.id AND within = 0
                AND CASE WHEN json_valid(body) THEN json_extract(body, '$.event') END = 'Answered'
        ), 0)"""
    )


def steps_that_are_trials(db: sqlite3.Connection) -> None:
    """No table changes, but an older version could not read such a step."""


def tasks_that_were_replaced(db: sqlite3.Connection) -> None:
    db.execute("ALTER TABLE tasks ADD COLUMN replaced INTEGER NOT NULL DEFAULT 0")


MIGRATIONS: tuple[Callable[[sqlite3.Connection], None], ...] = (
    tasks_runs_and_events,
    events_of_sub_agents,
    warnings_of_runs,
    steps_that_are_trials,
    tasks_that_were_replaced,
)


def migrate(db: sqlite3.Connection) -> None:
    """Bring the schema up to date, inside the caller's transaction."""
    db.execute("CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY)")
    applied = {name for (name,) in db.execute("SELECT name FROM migrations")}
    if applied - {migration.__name__ for migration in MIGRATIONS}:
        raise Problem("The history was written by a newer Desktop Agent.", "Update the app.")
    for migration in MIGRATIONS:
        if migration.__name__ not in applied:
            migration(db)
            db.execute("INSERT INTO migrations VALUES (?)", (migration.__name__,))
