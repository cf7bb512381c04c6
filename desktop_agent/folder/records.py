"""What this package tells its callers. Paths are relative to the folder, with forward slashes."""

from typing import Literal

from msgspec import Struct

ChangeKind = Literal["new", "changed", "moved", "deleted"]
ChangeState = Literal["waiting", "applied", "discarded", "undone"]
TaskStatus = Literal["waiting", "undone"]


class Selection(Struct, frozen=True):
    """The files or subfolders that the person gave, or left out. No `only` means all."""

    only: tuple[str, ...] = ()
    without: tuple[str, ...] = ()


EVERYTHING = Selection()


class Entry(Struct, frozen=True):
    """A file that a task is given."""

    path: str
    size: int
    modified_ns: int


class LeftOut(Struct, frozen=True):
    """A file or subfolder that a task is not given."""

    path: str
    # A phrase that can follow the name and a colon.
    reason: str


class Listing(Struct, frozen=True):
    """What a task's folder holds at the start of a run."""

    files: tuple[Entry, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    # Among `files`, but too large to copy: to be mounted in place.
    read_only: tuple[str, ...] = ()
    # Changed both by the task and in the folder. The task sees its own version.
    conflicts: tuple[str, ...] = ()


class Change(Struct, frozen=True):
    """What a run did to one path, as the review lists it."""

    path: str
    kind: ChangeKind
    source: str | None = None
    size: int = 0
    is_dir: bool = False
    state: ChangeState = "waiting"
    # True where Apply would need `force`.
    conflict: bool = False
    # Why it waits, or why the app dropped it.
    reason: str = ""
    # For a new workbook, the one that it was made from and is reviewed against.
    origin: str = ""


class ChangeSet(Struct, frozen=True):
    """One run's changes, with those of earlier runs that it found waiting."""

    run: str
    task: str
    folder: str
    changes: tuple[Change, ...] = ()


class Kept(Struct, frozen=True):
    """A file that was left as it is."""

    path: str
    reason: str
    fix: str = ""


class Report(Struct, frozen=True):
    """The result of Apply, Discard or Undo: the paths done, and the files left as they are."""

    done: tuple[str, ...] = ()
    kept: tuple[Kept, ...] = ()
