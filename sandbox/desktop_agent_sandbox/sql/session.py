"""Makes a statement ready for DuckDB, and remembers what earlier ones have set up."""

import os
import re
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from weakref import WeakKeyDictionary

import duckdb
from duckdb import DuckDBPyConnection

from desktop_agent_sandbox.sql import sqlite
from desktop_agent_sandbox.sql.folder import Folder, names_a_file
from desktop_agent_sandbox.sql.loading import OWN, Copies
from desktop_agent_sandbox.sql.references import Reference, references
from desktop_agent_sandbox.sql.statements import Statement, literal, statements
from desktop_agent_sandbox.tables.errors import TableError, listed

READ_ONLY = "SQL steps only read SQLite. To make or change a database, use Python's sqlite3."
# What these ask for is there already.
_NEEDLESS = re.compile(
    r"(force )?(install|load) '?(sqlite\w*|excel|json|parquet|icu)'?( from \w+)?"
    r"|set (global )?sqlite_.*|(call|select \* from) sqlite_attach .*"
)
# A view or a macro, which goes on reading its files in later statements.
_DEFINITION = re.compile(
    r"(?P<verb>create|drop|alter) (or replace )?(temp\w* )?(?P<kind>view|macro|function) "
    r"(table )?(if (not )?exists )?(\S+ \. )*"
)
_IS_ON_DISK = (
    "SELECT path IS NOT NULL FROM duckdb_databases() WHERE database_name = current_database()"
)
# References to files and tables, each with whether its statement wants a `filename` column.
_Used = list[tuple[Reference, bool]]


class Session:
    def __init__(self) -> None:
        self._folder = Folder()
        self._copies = Copies()
        # What each view and macro reads, so that it follows its files and the receipt names them.
        self._views: dict[str, _Used] = {}
        self._macros: dict[str, _Used] = {}
        self.files = self._copies.files
        # What Python has given a name with `register`.
        self.registered: dict[str, object] = {}

    def prepare(
        self, connection: DuckDBPyConnection, statement: Statement, frames: Mapping[str, object]
    ) -> str:
        """The text to run, with its lines where they were. Empty if nothing is left to do."""
        values = [token.value for token in statement.tokens]
        if _NEEDLESS.fullmatch(" ".join(statement.words)):
            return ""
        match statement.words:
            case ["attach", *_] if self._attach(statement):
                return ""
            case ["detach", *_] if self._folder.attached.pop(values[-1].lower(), None):
                self._folder.in_use = []
                return ""
            case ["use", _, *_]:
                self._folder.in_use = self._folder.databases_named(values[1])
                if self._folder.in_use:
                    return ""
            case ["show", "tables", *_] | ["show", "all", "tables"] | ["pragma", "show_tables"]:
                return self._listing(frames)
            case ["pragma", "table_info", "(", *_, ")"]:
                (statement,) = statements(f"DESCRIBE {statement.text.partition('(')[2][:-1]}")
        return self._redirected(connection, statement, frames)

    def with_files_tidied(self, connection: DuckDBPyConnection, statement: Statement) -> str:
        """For a statement from Python, where any name but a file's is DuckDB's to find."""
        found = [reference for reference in references(statement) if names_a_file(reference)]
        named = {token.value.lower() for token in statement.tokens}
        if not found and named.isdisjoint([*self._views, *self._macros]):
            return statement.text
        [(on_disk,)] = connection.execute(_IS_ON_DISK).fetchall()
        # A view in a person's own database must not rest on copies that end with the task.
        if on_disk and _DEFINITION.match(" ".join(statement.words)):
            return statement.text
        try:
            if on_disk:
                connection.execute("ATTACH IF NOT EXISTS ':memory:' AS memory (READ_WRITE)")
            return self._redirected(connection, statement, {}, only_files=True)
        except TableError:
            # DuckDB may yet read it, and says so itself if it cannot.
            return statement.text

    def hint(self, frames: Mapping[str, object]) -> str:
        """For a table that does not exist."""
        tables = [f"{path.stem}.{name}" for path, name in self._folder.tables()]
        parts = [
            "Name a file in quotes, as in FROM 'sales.csv'.",
            f"The DataFrames are {listed(list(frames), 20)}." if frames else "",
            f"The SQLite tables are {listed(tables, 30, 80)}. {READ_ONLY}" if tables else "",
        ]
        return " ".join(filter(None, parts))

    def _attach(self, statement: Statement) -> bool:
        """Whether it is a SQLite database. Any other is DuckDB's to attach."""
        tokens, words = statement.tokens, statement.words
        written = next((token.value for token in tokens if token.text[0] in "'\""), "")
        path = Path(written.removeprefix("sqlite:"))
        if sqlite.is_database(path):
            name = tokens[words.index("as") + 1].value if "as" in words[:-1] else path.stem
            self._folder.attached[name.lower()] = Path(os.path.relpath(path))
            return True
        said = any("sqlite" in word for word in words)
        if said or (path.suffix.lower() in sqlite.SUFFIXES and not path.exists()):
            known = listed([each.as_posix() for each in self._folder.databases()], 8, 200)
            cause = f'There is no SQLite database "{path}". The folder has {known or "none"}.'
            raise TableError(f"{cause} {READ_ONLY}")
        return False

    def _listing(self, frames: Mapping[str, object]) -> str:
        rows = [(name, path.as_posix()) for path, name in self._folder.tables()]
        rows += [(name, "DataFrame") for name in frames]
        own = (
            "SELECT table_name AS name, table_catalog AS source FROM information_schema.tables "
            f"WHERE NOT starts_with(table_schema, '{OWN}')"
        )
        others = (f"SELECT {literal(name)}, {literal(source)}" for name, source in rows)
        return " UNION ALL ".join([own, *others]) + " ORDER BY 2, 1"

    def _redirected(
        self,
        connection: DuckDBPyConnection,
        statement: Statement,
        frames: Mapping[str, object],
        only_files: bool = False,
    ) -> str:
        found, words = list(references(statement)), statement.words
        taken = {name.lower() for name in frames} | (_own_tables(connection) if found else set())
        text, used = statement.text, _Used()
        for reference in reversed(found):
            if ".".join(reference.names).lower() in taken:
                for each in self._views.get(reference.names[-1].lower(), []):
                    self._view(connection, *each)
                    used.append(each)
            elif only_files and not names_a_file(reference):
                continue
            elif view := self._view(connection, reference, "filename" in words):
                used.append((reference, "filename" in words))
                lines = "\n" * text.count("\n", reference.start, reference.end)
                text = f"{text[: reference.start]} {view}{lines} {text[reference.end :]}"
        opening = _DEFINITION.match(" ".join(words))
        tokens = statement.tokens[opening[0].count(" ") if opening else 0 :]
        for token, after in pairwise(tokens[1:]):
            for each in self._macros.get(token.value.lower(), []) if after.text == "(" else ():
                self._view(connection, *each)
                used.append(each)
        if opening:
            known = self._views if opening["kind"] == "view" else self._macros
            name = tokens[0].value.lower()
            if opening["verb"] == "create":
                known[name] = used
            elif opening["verb"] == "drop":
                known.pop(name, None)
            elif words[-3:-1] == ["rename", "to"]:
                known[tokens[-1].value.lower()] = known.pop(name, [])
        return text

    def _view(
        self, connection: DuckDBPyConnection, reference: Reference, wants_filename: bool
    ) -> str:
        if not (sources := self._folder.sources(reference)):
            return ""
        several = len(sources) > 1 or "*" in repr((reference.names, reference.arguments))
        named = wants_filename and (several or "filename" in reference.options)
        key = (reference.names, reference.arguments, reference.options, named)
        return self._copies.view(connection, key, sources, named)


_sessions: WeakKeyDictionary[DuckDBPyConnection, Session] = WeakKeyDictionary()
# DuckDB would make a new object for its default connection whenever nothing held the last one.
_default: list[DuckDBPyConnection] = []


def session_of(connection: DuckDBPyConnection) -> Session:
    _default[:] = [duckdb.default_connection()]
    if connection not in _sessions:
        _sessions[connection] = Session()
    return _sessions[connection]


def _own_tables(connection: DuckDBPyConnection) -> set[str]:
    """Each way to name a table or a view that a statement has made."""
    rows = connection.execute(
        "SELECT lower(table_catalog), lower(table_schema), lower(table_name) "
        f"FROM information_schema.tables WHERE NOT starts_with(table_schema, '{OWN}')"
    ).fetchall()
    return {
        ".".join([*qualifiers, name])
        for database, schema, name in rows
        for qualifiers in ([], [schema], [database], [database, schema])
    }
