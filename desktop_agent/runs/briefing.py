"""What the model and the person are told about the folder when a run starts."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from desktop_agent.agent.overview import describe_folder
from desktop_agent.events import Logged, Noted, StepFinished
from desktop_agent.folder import Listing
from desktop_agent.folder.listing import BY_CHOICE, NOT_DOWNLOADED
from desktop_agent.history.receipt_text import count, some_of
from desktop_agent_sandbox.protocol.tables import FileInfo

NAMES_SHOWN = 8


class Written(Struct, frozen=True):
    """The paths that steps have written. Their names and their columns may be values."""

    created: frozenset[str] = frozenset()
    changed: frozenset[str] = frozenset()

    @classmethod
    def by(cls, log: Sequence[Logged]) -> "Written":
        steps = [logged.event for logged in log if isinstance(logged.event, StepFinished)]
        files = [file for step in steps for file in step.result.files]
        return cls(
            created=frozenset(file.path for file in files if file.kind == "created"),
            changed=frozenset(file.path for file in files if file.kind == "changed"),
        )


def left_out(listing: Listing) -> list[str]:
    """What the person left out is only counted: its names are not the model's to know."""
    named = [f"{i.path} ({i.reason})" for i in listing.left_out if i.reason != BY_CHOICE]
    chosen = len(listing.left_out) - len(named)
    return named + ([f"{count(chosen, 'item')} (by choice)"] if chosen else [])


def notes_for_person(listing: Listing) -> Iterator[Noted]:
    told = {
        "Left out of this task": left_out(listing),
        "Too large to copy, so they can be read but not changed": list(listing.read_only),
        "Changed both in your folder and by this task, which still sees its own version": list(
            listing.conflicts
        ),
    }
    for title, names in told.items():
        if names:
            yield Noted(f"{title}: {some_of(names, NAMES_SHOWN)}.")


def overview(
    listing: Listing,
    profiles: dict[str, FileInfo],
    request: str,
    private: Written | None,
    tokens: int,
) -> str:
    """`private` is given where no value may be sent, and names what must stay untold."""
    hidden = {path for path in private.created if path not in request} if private else set()
    sizes = {file.path: file.size for file in listing.files if file.path not in hidden}
    if private:
        # The log does not know of the links and hidden folders that a step made, and named.
        named = [i for i in listing.left_out if i.reason == NOT_DOWNLOADED and i.path not in hidden]
        listing = replace(listing, left_out=tuple(named))
    lines = [describe_folder(sizes, profiles, left_out(listing), request, not private, tokens)]
    if unnamed := len(listing.files) - len(sizes):
        lines.append(f"Not named here: {count(unnamed, 'file')} that earlier steps made.")
    if read_only := [path for path in listing.read_only if path in sizes]:
        lines.append(f"Read-only: {some_of(read_only, NAMES_SHOWN)}")
    return "\n".join(lines)


def news(before: Listing, now: Listing, ours: Written) -> str:
    """What the person has done to the folder since the last request."""
    old, new = ({file.path: file for file in listing.files} for listing in (before, now))
    paths = {
        "new": new.keys() - old.keys(),
        "saved again": {path for path in new.keys() & old.keys() if new[path] != old[path]},
        "gone or left out": old.keys() - new.keys(),
    }
    theirs = {kind: sorted(names - ours.created - ours.changed) for kind, names in paths.items()}
    told = [f"{kind}: {some_of(names, NAMES_SHOWN)}" for kind, names in theirs.items() if names]
    return f"Files since the last request, {'; '.join(told)}." if told else ""
