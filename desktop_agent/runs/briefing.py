"""What the model and the person are told about the folder when a run starts."""

from collections.abc import Iterator, Set

from desktop_agent.agent.overview import NAMES_SHOWN
from desktop_agent.events import Noted
from desktop_agent.folder import Listing
from desktop_agent.folder.listing import describe_left_out
from desktop_agent_sandbox.protocol.text import some_of


def notes_for_person(listing: Listing) -> Iterator[Noted]:
    told = {
        "Left out of this task": describe_left_out(listing),
        "Too large to copy, so they can be read but not changed": list(listing.read_only),
        "Changed both in your folder and by this task, which still sees its own version": list(
            listing.conflicts
        ),
    }
    for title, names in told.items():
        if names:
            yield Noted(f"{title}: {some_of(names, NAMES_SHOWN)}.")


def news(before: Listing, now: Listing, ours: Set[str]) -> str:
    """What the person has done to the folder since the last request."""
    old, new = ({file.path: file for file in listing.files} for listing in (before, now))
    paths = {
        "new": new.keys() - old.keys(),
        "saved again": {path for path in new.keys() & old.keys() if new[path] != old[path]},
        "gone or left out": old.keys() - new.keys(),
    }
    theirs = {kind: sorted(names - ours) for kind, names in paths.items()}
    told = [f"{kind}: {some_of(names, NAMES_SHOWN)}" for kind, names in theirs.items() if names]
    return f"Files since the last request, {'; '.join(told)}." if told else ""
