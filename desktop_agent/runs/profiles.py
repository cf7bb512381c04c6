"""What the folder's tables look like, remembered for as long as a file stays the same."""

import functools
import hashlib
import json
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from desktop_agent.cancel import Cancel
from desktop_agent.engines.recipe import GUEST_PACKAGE
from desktop_agent.engines.session.sandbox import Sandbox
from desktop_agent.folder import Entry
from desktop_agent.problems import Problem
from desktop_agent.settings import Places
from desktop_agent.storage import write_text
from desktop_agent_sandbox.protocol.jobs import ProfileFiles, SurveyFiles
from desktop_agent_sandbox.protocol.tables import FileInfo

# The first request waits for this. Files that it does not reach are only named.
PROFILE_SECONDS = 1.5
# While the person types, there is time for more.
UNHURRIED_SECONDS = 10.0
GIVE_UP_SECONDS = 30.0
# Cautious speeds at which a whole file is read, in bytes a second.
CSV_SPEED, OTHER_SPEED = 3_000_000, 300_000
MOST_SURVEYED, WIDEST_SURVEYED = 100, 200


def profile(
    folder: Path,
    files: list[Entry],
    places: Places,
    sandbox: Sandbox | None,
    cancel: Cancel,
    seconds: float = PROFILE_SECONDS,
) -> dict[str, FileInfo]:
    """Profiles by path, in the order of `files`. With no sandbox, only those that are known."""
    cache = profile_cache(folder, places)
    known = _load(cache)
    reader = _reader_version()
    keys = {file.path: f"{reader} {file.size} {file.modified_ns} {file.path}" for file in files}
    found = {path: known[key] for path, key in keys.items() if key in known}
    if sandbox and (fuller := completed(found, files, sandbox, cancel, seconds)) != found:
        found = fuller
        with suppress(OSError):
            write_text(cache, json.dumps(msgspec.to_builtins({keys[p]: found[p] for p in found})))
    return found


def completed(
    known: Mapping[str, FileInfo],
    files: list[Entry],
    sandbox: Sandbox,
    cancel: Cancel,
    seconds: float,
) -> dict[str, FileInfo]:
    """A first look at each file that is not known. In the time left, whole files are read."""
    deadline, found = time.monotonic() + seconds, dict(known)
    patience = seconds + GIVE_UP_SECONDS
    # The model can do without a profile, and an engine's fault will show at the first step.
    with suppress(Problem, OSError):
        missing = [file.path for file in files if file.path not in found]
        # Last, so that a file which never fits in the time holds up no other.
        missing += [path for path, info in found.items() if info.is_cut]
        if missing:
            looks = sandbox.ask(ProfileFiles(missing, seconds), patience, cancel)
            found |= {info.path: info for info in looks}
        left = max(deadline - time.monotonic(), seconds / 3)
        wanted = [
            file.path
            for file in files[:MOST_SURVEYED]
            if (info := found.get(file.path)) and info.tables and not (info.surveyed or info.is_cut)
            if all(len(table.columns) <= WIDEST_SURVEYED for table in info.tables)
            if file.size <= left * (CSV_SPEED if file.path.endswith(".csv") else OTHER_SPEED)
        ]
        for whole in sandbox.ask(SurveyFiles(wanted, left), patience, cancel) if wanted else ():
            if look := found.get(whole.path):
                found[look.path] = replace(look, tables=whole.tables or look.tables, surveyed=True)
    return {file.path: found[file.path] for file in files if file.path in found}


def profile_cache(folder: Path, places: Places) -> Path:
    # Beside the history, and not among the shared caches, because it quotes the person's data.
    return places.data / "profiles" / f"{hashlib.sha256(os.fsencode(folder)).hexdigest()}.json"


@functools.cache
def _reader_version() -> str:
    """A profile that other code made may hold what this code would keep from a model."""
    sources = sorted((GUEST_PACKAGE / "tables").rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:16]


def _load(cache: Path) -> dict[str, FileInfo]:
    try:
        return msgspec.convert(json.loads(cache.read_bytes()), dict[str, FileInfo])
    except (OSError, ValueError):
        return {}
