"""Tells special sorts of file by their names and attributes, without reading them."""

import errno
import os
import posixpath
import re
import stat
import sys

from desktop_agent.folder.directory import Directory

# Offline, recall on open, recall on data access.
_WINDOWS_CLOUD_ATTRIBUTES = 0x1000 | 0x40000 | 0x400000
_MACOS_DATALESS = 0x40000000
_STUB_SUFFIXES = (".nextcloud", ".owncloud")
_DOCUMENT = (
    r"(?is).*\.(csv|tsv|txt|md|json|jsonl|xml|parquet|xls[xmb]?|od[stp]|docx?|pptx?|pdf|zip"
    r"|png|jpe?g)"
)
# Kinds of file that run nothing and call nobody when they are listed or opened. That rules out web
# pages, SVG, XML, shortcuts of any sort, and every Office format that can hold macros.
_HARMLESS = frozenset(
    {".csv", ".tsv", ".tab", ".psv", ".txt", ".md", ".log", ".sql"}
    | {".json", ".jsonl", ".ndjson", ".geojson", ".parquet", ".feather", ".arrow"}
    | {".sqlite", ".sqlite3", ".db", ".duckdb"}
    | {".xlsx", ".docx", ".pptx", ".pdf", ".zip"}
    | {".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff"}
)
# Folders that macOS or Windows opens as a program or a plug-in.
_PROGRAM_FOLDER = (
    r"(?is).*\.(app|appex|action|bundle|framework|kext|m?pkg|plugin|prefpane|qlgenerator|saver"
    r"|scptd|service|workflow|xpc|\{[-0-9a-f]{36}\})[. ]*"
)


def is_office_lock(name: str) -> bool:
    return name.startswith("~$") or (name.startswith(".~lock.") and name.endswith("#"))


def office_lock(directory: Directory, name: str) -> str | None:
    """The lock file that shows `name` to be open in an office program, if there is one."""
    locks = [f"~${name}", f".~lock.{name}#"]
    stem, suffix = posixpath.splitext(name)
    if suffix.lower() in (".doc", ".docx", ".docm", ".rtf"):
        # Word writes over the start of a long name.
        locks.append("~$" + name[min(max(len(stem) - 6, 0), 2) :])
    return next((lock for lock in locks if _exists(directory, lock)), None)


def stubbed_name(name: str, status: os.stat_result) -> str | None:
    """The cloud file that `name` stands in for, if it is a stub."""
    if name.startswith(".") and name.endswith(".icloud"):
        return name[1:].removesuffix(".icloud")
    if status.st_size <= 1 and name.endswith(_STUB_SUFFIXES):
        return name.rpartition(".")[0]
    return None


def has_stub(directory: Directory, name: str) -> bool:
    stubs = (f".{name}.icloud", *(name + suffix for suffix in _STUB_SUFFIXES))
    return any(_exists(directory, stub) for stub in stubs)


def is_placeholder(directory: Directory, name: str, status: os.stat_result) -> bool:
    """Whether the content of this ordinary file is only in the cloud."""
    if sys.platform != "linux":
        return has_cloud_attributes(status)
    # A disk image may be one large hole, but a document never is.
    if status.st_blocks or not status.st_size or not re.fullmatch(_DOCUMENT, name):
        return False
    try:
        fd, _ = directory.open_file(name)
        try:
            # Small files and network drives show no blocks either, yet they have data.
            os.lseek(fd, 0, os.SEEK_DATA)
        finally:
            os.close(fd)
    except OSError as error:
        return error.errno == errno.ENXIO
    return False


def has_cloud_attributes(status: os.stat_result) -> bool:
    return bool(
        getattr(status, "st_file_attributes", 0) & _WINDOWS_CLOUD_ATTRIBUTES
        or getattr(status, "st_flags", 0) & _MACOS_DATALESS
    )


def leads_outside(folder: str, path: str, target: str) -> bool:
    """Whether a link at `path` leaves the folder, here or in a copy of it."""
    target = target.replace(os.sep, "/")
    joined = posixpath.join(posixpath.dirname(path), target)
    # After a name, which may be a link, ".." can lead anywhere.
    climbs_late = ".." in re.sub(r"^(\.\.?(/+|$))*", "", target).split("/")
    if climbs_late or os.path.splitdrive(target)[0] or target.startswith("/"):
        return True
    if posixpath.normpath(joined).split("/")[0] == "..":
        return True
    end = os.path.realpath(os.path.join(folder, joined))
    return not (end + os.sep).startswith(os.path.join(folder, ""))


def is_hidden(path: str) -> bool:
    # On Windows, GIT~1 is another name for .git.
    return bool(re.search(r"(?i)(^|/)(\.|[^/]{1,6}~\d/|desktop\.ini$)", path))


def is_program(path: str, mode: int) -> bool:
    """Whether its mode, or the name of a folder around it, lets it be run."""
    by_mode = stat.S_ISREG(mode) and bool(mode & 0o111)
    return by_mode or any(re.fullmatch(_PROGRAM_FOLDER, name) for name in path.split("/"))


def is_harmless(path: str) -> bool:
    """Whether it is of a kind that may be applied unasked, and opened with one click."""
    return posixpath.splitext(path)[1].lower() in _HARMLESS


def _exists(directory: Directory, name: str) -> bool:
    try:
        return directory.status(name) is not None
    except OSError:
        # The longer name may be more than the file system allows.
        return False
