"""What a schedule has to do at a given moment."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from fnmatch import fnmatchcase
from pathlib import Path

from msgspec.structs import replace

from desktop_agent.events import FileChange, Logged, StepFinished
from desktop_agent.folder import Listing
from desktop_agent.folder.listing import folded
from desktop_agent.presets.schedules.store import Snapshot, State
from desktop_agent.presets.schedules.timing import OnArrival, Timed, When, moment_name, times_due

# A run may start this late. After that it is missed.
GRACE = timedelta(hours=1)
# How long files must stay as they are. Under a minute, so that the next look is enough.
QUIET = timedelta(seconds=45)
# What browsers and copying programs call a file that they are still writing.
UNFINISHED = (".crdownload", ".download", ".filepart", ".part", ".partial", ".tmp")
SYSTEM_FILES = ("desktop.ini", "thumbs.db")


def missed(when: When, state: State, now: datetime) -> list[datetime]:
    return [] if isinstance(when, OnArrival) else times_due(when, state.settled, now - GRACE)


def is_due(when: Timed, state: State, now: datetime) -> bool:
    return bool(times_due(when, max(state.settled, now - GRACE), now))


def missed_reason(times: list[datetime]) -> str:
    first, last = moment_name(times[0]), moment_name(times[-1])
    runs = f"{len(times):,} runs from {first} to {last}" if times[1:] else f"The run due on {first}"
    return (
        f"{runs} did not start. The computer was off or asleep, you were signed out, "
        "or the preset was still running."
    )


def snapshot(listing: Listing, pattern: str) -> Snapshot:
    """The files that match, by name or by path, and the unfinished ones that will."""
    found = {}
    for file in listing.files:
        path = folded(file.path)
        path = path.rpartition(".")[0] if path.endswith(UNFINISHED) else path
        name = path.rpartition("/")[2]
        if "/." in f"/{path}" or name in SYSTEM_FILES:
            continue
        if fnmatchcase(name, folded(pattern)) or fnmatchcase(path, folded(pattern)):
            found[file.path] = (file.size, file.modified_ns)
    return found


def after_looking(state: State, files: Snapshot, now: datetime) -> State:
    """A file is new if it was not there before, or has been saved again."""
    known = {path: stamp for path, stamp in files.items() if state.known.get(path) == stamp}
    arriving = {path: stamp for path, stamp in files.items() if path not in known}
    since = state.unchanged_since if arriving == state.arriving else now
    return replace(state, known=known, arriving=arriving, unchanged_since=since, trouble="")


def arrived(state: State, now: datetime) -> list[str]:
    """The new files, once none of them has changed for a while."""
    if state.unchanged_since is None or abs(now - state.unchanged_since) < QUIET:
        return []
    return [path for path in state.arriving if not path.lower().endswith(UNFINISHED)]


def taken_in(state: State) -> State:
    return replace(state, known=state.known | state.arriving, arriving={})


def any_from_outside(paths: Iterable[str], folder: Path, history: Iterable[Logged]) -> bool:
    """False if runs in this folder wrote all of these. So no preset sets off itself or another."""
    written: dict[str, list[FileChange]] = {}
    for logged in history:
        if isinstance(logged.event, StepFinished):
            for change in logged.event.result.files:
                if change.kind != "deleted":
                    written.setdefault(change.path, []).append(change)
    return not all(_is_one_of(folder / path, written.get(path, [])) for path in paths)


def _is_one_of(file: Path, versions: list[FileChange]) -> bool:
    with suppress(OSError):
        size = file.stat().st_size
        if hashes := {version.sha256 for version in versions if version.size == size}:
            # A very large file was recorded without its hash.
            if None in hashes:
                return True
            with file.open("rb") as content:
                return hashlib.file_digest(content, "sha256").hexdigest() in hashes
    return False
