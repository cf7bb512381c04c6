"""Which of the folder's files, or which table of its databases, a reference means."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from desktop_agent_sandbox.protocol.tables import DATA_SUFFIXES, MAYBE_DATA_SUFFIXES
from desktop_agent_sandbox.sql import sqlite
from desktop_agent_sandbox.sql.loading import TableLocation
from desktop_agent_sandbox.sql.references import Reference
from desktop_agent_sandbox.tables.errors import TableError, listed
from desktop_agent_sandbox.tables.formats.detect import SUFFIXES
from desktop_agent_sandbox.tables.paths import existing_file, matching_files

_MAX_FILES = 20_000
# Parquet has nothing to tidy, and DuckDB reads only the part of it that a query needs.
_TIDIED = (
    *sorted(DATA_SUFFIXES - {".parquet"}),
    *MAYBE_DATA_SUFFIXES,
    *(".txt", ".html", ".htm", ".pdf", ".docx", ".pptx"),
    *SUFFIXES["picture"],
)
# Options that ask for what happens anyway. With any other, DuckDB's own reader is meant.
_NEEDLESS = {"header", "auto_detect", "union_by_name", "filename"}
_SEPARATORS = ("delim", "sep", "delimiter")
# These only help DuckDB's own reader past faults that do not stop ours.
_HARMLESS = {"sample_size", "ignore_errors", "null_padding", "strict_mode", "union_by_name"}
_CATALOGUES = ("sqlite_master", "sqlite_schema")


class Folder:
    def __init__(self) -> None:
        # The SQLite databases that code has attached, by the names that it gave them.
        self.attached: dict[str, Path] = {}
        # The one that it has chosen with USE.
        self.in_use: list[Path] = []

    def sources(self, reference: Reference) -> list[TableLocation]:
        """None, if it is for DuckDB to make sense of."""
        *qualifiers, name = reference.names
        if reference.is_call:
            return self._called(name.lower(), reference.arguments, reference.options)
        if qualifiers and (named := self.databases_named(qualifiers[0])):
            return self._table(name, named)
        if (path := ".".join(reference.names)).lower().endswith(_TIDIED):
            return _files(path, {})
        if qualifiers not in ([], ["main"]):
            return []
        if name.lower() in _CATALOGUES:
            return [TableLocation(path, name) for path in self.in_use or self.databases()]
        for databases in (self.in_use, list(self.attached.values()), self.databases()):
            if found := self._table(name, databases):
                return found
        alike = [file for file in _data_files() if file.stem.lower() == name.lower()]
        return [TableLocation(alike[0])] if len(alike) == 1 else []

    def databases(self) -> list[Path]:
        found = (file for file in _data_files() if file.suffix.lower() in sqlite.SUFFIXES)
        return list(dict.fromkeys([*self.attached.values(), *filter(sqlite.is_database, found)]))

    def databases_named(self, name: str) -> list[Path]:
        if path := self.attached.get(name.lower()):
            return [path]
        return [
            p for p in self.databases() if name.lower() in (p.stem.lower(), p.as_posix().lower())
        ]

    def tables(self) -> Iterator[tuple[Path, str]]:
        return ((path, name) for path in self.databases() for name in sqlite.table_names(path))

    def _table(self, name: str, databases: list[Path]) -> list[TableLocation]:
        found = [
            TableLocation(path, table)
            for path in dict.fromkeys(databases)
            for table in (*sqlite.table_names(path), *_CATALOGUES)
            if table.lower() == name.lower()
        ]
        if len(found) > 1:
            paths = [source.path.as_posix() for source in found]
            raise TableError(
                f"There is a table {name} in each of {listed(paths, 6, 200)}. "
                f"Say which, as in '{paths[0]}'.{name}."
            )
        return found

    def _called(
        self, function: str, arguments: tuple[Any, ...], options: dict[str, Any]
    ) -> list[TableLocation]:
        own = {k: v for k, v in options.items() if k not in _NEEDLESS or v is not True}
        match function, arguments:
            case "sqlite_scan" | "read_sqlite", (str(path), str(table)):
                file = existing_file(path)
                if found := self._table(table, [file]):
                    return found
                known = listed(sqlite.table_names(file), 30, 80) or "none"
                raise TableError(f"{path} has no SQLite table {table}. It has {known}.")
            case "read_table", (str() | list() as paths, *sheet):
                return _files(paths, dict(zip(["sheet"], sheet, strict=False)) | options)
            case "read_xlsx" | "read_excel", (str() | list() as paths, *sheet):
                if own.pop("all_varchar", False):
                    own["dtype"] = "text"
                return _files(paths, dict(zip(["sheet"], sheet, strict=False)) | own)
            case "read_csv" | "read_csv_auto", (str() | list() as paths,):
                seps = [str(own.pop(name)) for name in _SEPARATORS if name in own]
                tidying = {"sep": seps[0].replace(r"\t", "\t")} if seps else {}
                if own.pop("all_varchar", False):
                    tidying["dtype"] = "text"
                packed = str(paths).rstrip("']").endswith((".gz", ".zst"))
                return [] if own.keys() - _HARMLESS or packed else _files(paths, tidying)
        return []


def names_a_file(reference: Reference) -> bool:
    return reference.is_call or ".".join(reference.names).lower().endswith(_TIDIED)


def _files(paths: str | list[str], options: dict[str, Any]) -> list[TableLocation]:
    patterns = [paths] if isinstance(paths, str) else paths
    if any("://" in pattern for pattern in patterns):
        return []
    return [TableLocation(file, options=options) for file in matching_files(patterns)]


def _data_files() -> list[Path]:
    found = (Path(top, name) for top, _, names in os.walk(".") for name in sorted(names))
    return [file for file in islice(found, _MAX_FILES) if file.suffix.lower() in DATA_SUFFIXES]
