"""What the folder's tables look like, remembered for as long as a file stays the same."""

import functools
import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

import msgspec

from desktop_agent.cancel import Cancel
from desktop_agent.engines.recipe import GUEST_PACKAGE
from desktop_agent.engines.session.sandbox import Sandbox
from desktop_agent.folder import Entry
from desktop_agent.problems import Problem
from desktop_agent.settings import Places
from desktop_agent.storage import write_text
from desktop_agent_sandbox.protocol.jobs import ProfileFiles
from desktop_agent_sandbox.protocol.tables import FileInfo

# The first request waits for this. Files that it does not reach are only named.
PROFILE_SECONDS = 1.5
GIVE_UP_SECONDS = 30.0


def profile(
    folder: Path, files: list[Entry], places: Places, sandbox: Sandbox | None, cancel: Cancel
) -> dict[str, FileInfo]:
    """Profiles by path, in the order of `files`. With no sandbox, only those that are known."""
    cache = profile_cache(folder, places)
    known = _load(cache)
    reader = _reader_version()
    keys = {file.path: f"{reader} {file.size} {file.modified_ns} {file.path}" for file in files}
    missing = [path for path, key in keys.items() if key not in known]
    if missing and sandbox:
        # The model can do without a profile, and an engine's fault will show at the first step.
        with suppress(Problem, OSError):
            found = sandbox.ask(ProfileFiles(missing, PROFILE_SECONDS), GIVE_UP_SECONDS, cancel)
            known = {key: known[key] for key in keys.values() if key in known}
            known |= {keys[info.path]: info for info in found if info.path in keys}
            write_text(cache, json.dumps(msgspec.to_builtins(known)))
    return {path: known[key] for path, key in keys.items() if key in known}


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
