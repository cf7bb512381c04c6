"""The hashes of what a run read. They are taken as it ends, before anything is applied."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from desktop_agent.cancel import Cancel
from desktop_agent.events import Input, StepFinished
from desktop_agent.folder import Entry, Listing
from desktop_agent.folder.directory import Directory
from desktop_agent.folder.versions import digest

# The run waits for this much to be hashed, and no more.
HASHED_BYTES = 256 << 20


def hash_inputs(
    steps: Iterable[StepFinished], listing: Listing, roots: Sequence[Path], cancel: Cancel
) -> tuple[Input, ...]:
    """`listing` is what the run was given. `roots` are the folders that may still hold that."""
    read = {read.path for step in steps for read in step.result.reads}
    inputs = []
    allowance = HASHED_BYTES
    for entry in sorted((e for e in listing.files if e.path in read), key=lambda e: e.size):
        allowance -= entry.size
        if allowance < 0:
            sha256, why_not = "", "it is too large"
        elif cancel.is_set():
            sha256, why_not = "", "the run was stopped"
        else:
            sha256 = next(filter(None, (_hash_if_unchanged(root, entry) for root in roots)), "")
            why_not = "" if sha256 else "it changed during the run"
        inputs.append(Input(entry.path, entry.size, sha256, why_not))
    return tuple(sorted(inputs, key=lambda each: each.path))


def _hash_if_unchanged(root: Path, entry: Entry) -> str:
    with suppress(OSError), Directory.open(root) as top, top.beside(entry.path) as (parent, name):
        sha256 = digest(parent, name, entry.size)
        status = parent.status(name)
        if status and (status.st_size, status.st_mtime_ns) == (entry.size, entry.modified_ns):
            return sha256
    return ""
