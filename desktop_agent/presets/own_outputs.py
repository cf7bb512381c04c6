"""Keeping a script from taking its own earlier output for input."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path

from desktop_agent.events import FileChange
from desktop_agent.folder.directory import Directory
from desktop_agent.folder.disposal import scratch
from desktop_agent.settings import Places

# The last part of a quoted path, if it has a star in it.
WILDCARD = re.compile(r"""(?<=["'/])[^"'/\n]*\*[^"'/\n]*(?=\\?["'])""")
LISTING = re.compile(
    r"\b(listdir|scandir|iterdir|walk|subprocess)\b|glob\((?!\s*[fr]?[\"'])|use_tool\(.(?!sql\b)"
)
DATABASES = (".db", ".duckdb", ".sqlite", ".sqlite3")
NEW_TABLE = re.compile(r"(?i)\bcreate\s+table\s+(?!\s*if\b)|\.to_sql\((?![^)]*if_exists)")


def own_files(changes: Iterable[FileChange], read: Collection[str], code: str) -> list[str]:
    """What a run wrote from nothing: not a file that it moved, nor one that it read and edited."""
    changes = list(changes)
    moved = {file.size for file in changes if file.kind == "deleted"}
    return [
        file.path
        for file in changes
        if (file.kind == "created" and file.size not in moved)
        or (file.kind == "changed" and file.path not in read and file.path in code)
    ]


def is_in_the_way(code: str, path: str) -> bool:
    """Whether the code's search for files may turn this one up, or it needs a new database.

    Any other stays, because the script may add to it by name, as to a log.
    """
    name = path.rpartition("/")[2].lower()
    if name.endswith(DATABASES) and NEW_TABLE.search(code):
        return True
    wildcards = (re.sub(r"\{.*?\}", "*", each).lower() for each in WILDCARD.findall(code))
    return bool(LISTING.search(code)) or any(fnmatchcase(name, each) for each in wildcards)


@contextmanager
def set_aside(copy: Path, paths: Collection[str], places: Places) -> Iterator[None]:
    """Take files out of a working copy, and then put back those that were not written anew."""
    if not paths:
        yield
        return
    with (
        scratch(places) as shelter,
        Directory.open(shelter) as aside,
        Directory.open(copy, ours=True) as root,
    ):
        try:
            for number, path in enumerate(paths):
                with root.beside(path) as (directory, name):
                    directory.rename(name, aside, str(number))
            yield
        finally:
            for number, path in enumerate(paths):
                # If the script has removed its folder, the review shows it as deleted.
                with suppress(OSError), root.beside(path) as (directory, name):
                    if directory.status(name) is None:
                        aside.rename(str(number), directory, name)
