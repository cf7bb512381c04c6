"""The privacy that the person has chosen for each folder.

It is read afresh for each question, since the window and the command line both change it.
"""

import os
import sys
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path, PurePath

from msgspec import Struct, field
from msgspec.structs import replace

from desktop_agent.policy import STRUCTURE_ONLY, load_policy
from desktop_agent.problems import Problem
from desktop_agent.settings import Places, Privacy
from desktop_agent.storage import Stored, load_record, save_record, writing

Choices = dict[str, Privacy]


class _Record(Stored, frozen=True):
    folders: Choices = field(default_factory=dict)
    # Whether the folders of a history that is older than this record have been taken over.
    inherited: bool = False


class Ruling(Struct, frozen=True):
    """A task's privacy, and the reason where that is not a choice made for its own folder."""

    privacy: Privacy
    reason: str = ""


def fixed_ruling() -> Ruling | None:
    """The administrator's, if there is one. It comes before any choice."""
    policy = load_policy()
    if policy.privacy == "full":
        return None
    return Ruling("structure", policy.fault or STRUCTURE_ONLY)


class PrivateFolders:
    def __init__(self, places: Places) -> None:
        self._file = places.config / "privacy.json"

    def ruling(
        self,
        folder: Path,
        usual: Privacy,
        only: Sequence[str] = (),
        without: Sequence[str] = (),
        chosen: Privacy | None = None,
    ) -> Ruling:
        """`usual` holds where no choice does. `chosen` is one that is not remembered yet."""
        if fixed := fixed_ruling():
            return fixed
        try:
            choices = self._load().folders
        except Problem as problem:
            cause = f"{problem.cause} Until it is mended or deleted, the model sees only structure."
            return Ruling("structure", cause)
        if chosen:
            choices = _with_choice(choices, folder, chosen)
        here = _key(folder)
        above = [path for path in choices if here.is_relative_to(_spelling(path))]
        nearest = max(above, key=len, default=None)
        if nearest and choices[nearest] == "structure":
            inside = f"this folder is inside {nearest}, which is set to structure only"
            own = _spelling(nearest) == here
            return Ruling("structure", "" if own else f"The model sees no values: {inside}.")
        if not nearest and usual == "structure":
            return Ruling("structure")
        for path, privacy in choices.items():
            if privacy == "structure" and _takes_in(here, only, without, path):
                return Ruling(
                    "structure",
                    f"The model sees no values: this task takes in files of {path}, which is set "
                    "to structure only. For full data, leave that folder out of the task.",
                )
        return Ruling("full")

    def choose(self, folder: Path, privacy: Privacy) -> None:
        self._change(lambda old: replace(old, folders=_with_choice(old.folders, folder, privacy)))

    def inherit(self, private: Callable[[], Iterable[str]]) -> None:
        """Once: remember the folders that the history shows to be private."""

        def with_them(old: _Record) -> _Record:
            found: Choices = {} if old.inherited else dict.fromkeys(private(), "structure")
            return _Record(folders=found | old.folders, inherited=True)

        # An unreadable record makes every folder private, and `ruling` says so.
        with suppress(Problem):
            if not self._load().inherited:
                self._change(with_them)

    def _load(self) -> _Record:
        return load_record(self._file, _Record) or _Record()

    def _change(self, changed: Callable[[_Record], _Record]) -> None:
        # The window starts without it.
        from filelock import FileLock

        with writing(self._file), FileLock(self._file.with_suffix(".lock")):
            save_record(self._file, changed(self._load()))


def _with_choice(choices: Choices, folder: Path, privacy: Privacy) -> Choices:
    """Structure covers all that is inside the folder. Full data loosens no choice but its own."""
    here = _key(folder)

    def gives_way(path: str) -> bool:
        covered = privacy == "structure" and choices[path] == "full"
        return _spelling(path) == here or (covered and _spelling(path).is_relative_to(here))

    kept = {path: choice for path, choice in choices.items() if not gives_way(path)}
    return kept | {os.path.realpath(folder.expanduser()): privacy}


def _takes_in(here: PurePath, only: Sequence[str], without: Sequence[str], path: str) -> bool:
    inner = _spelling(path)
    if not inner.is_relative_to(here) or not os.path.exists(path):
        return False
    given, left_out = ([_spelling(here / name) for name in names] for names in (only, without))
    if any(map(inner.is_relative_to, left_out)):
        return False
    return not only or any(inner.is_relative_to(p) or p.is_relative_to(inner) for p in given)


def _key(folder: Path) -> PurePath:
    return _spelling(os.path.realpath(folder.expanduser()))


def _spelling(path: str | PurePath) -> PurePath:
    """The same for all the names that this system takes for one folder."""
    if sys.platform == "linux":
        return PurePath(path)
    return PurePath(unicodedata.normalize("NFC", str(path)).casefold())
