"""Which folders may be used, and which of their files a task is given."""

import os
import shutil
import stat
import unicodedata
from collections.abc import Collection, Mapping
from pathlib import Path, PurePath

from desktop_agent.cancel import Cancel
from desktop_agent.folder import special_files
from desktop_agent.folder.directory import Directory, ancestors, is_link
from desktop_agent.folder.obstacles import UNREADABLE, is_drive_gone
from desktop_agent.folder.records import EVERYTHING, Entry, LeftOut, Listing, Selection
from desktop_agent.folder.versions import Stamp, stamp_of
from desktop_agent.problems import Problem
from desktop_agent.settings import Places
from desktop_agent_sandbox.protocol.text import counted

MAX_FILES = 200_000
MAX_COPY_BYTES = 10 * 1024**3
# Each file that is not copied takes a mount of its own in the sandbox.
MAX_MOUNTED = 500

BY_CHOICE = "left out of this task"
NOT_DOWNLOADED = "only in the cloud, not downloaded"
TOO_LONG = "its path is too long for Windows; choose the subfolder that holds it"
TOOL_FOLDERS = {".git": "version history", "node_modules": "installed packages"}
_SMALLER = "Choose a subfolder, or work on the folder directly (--direct), with no review or undo."


def check_folder(folder: Path, places: Places, direct: bool = False) -> None:
    folder = Path(os.path.realpath(folder))
    open_folder(folder).close()
    own = [places.config.resolve(), places.data.resolve(), places.cache.resolve()]
    if folder in own or any(folder.is_relative_to(own[1] / n) for n in ("changes", "copies")):
        raise Problem(f"{folder} holds Desktop Agent's own data.", "Choose another folder.")
    if direct:
        return
    removable = any(folder.is_relative_to(top) for top in ("/Volumes", "/media", "/run/media"))
    if folder == folder.parent or (removable and os.path.ismount(folder)):
        raise Problem(f"{folder} is a whole drive, which is too much to copy.", _SMALLER)
    if Path(os.path.realpath(os.path.expanduser("~"))).is_relative_to(folder):
        raise Problem(f"{folder} holds a whole home folder, which is too much to copy.", _SMALLER)


def open_folder(folder: Path | str) -> Directory:
    try:
        return Directory.open(folder)
    except NotADirectoryError as error:
        raise Problem(f"{folder} is not a folder.", "Choose the folder that holds it.") from error
    except OSError as error:
        if is_drive_gone(error):
            raise Problem(
                f"The drive that holds {folder} cannot be reached.",
                "Connect the drive, or the network or VPN that it is on, then try again.",
            ) from error
        if isinstance(error, FileNotFoundError):
            raise Problem(
                f"The folder {folder} does not exist.",
                "If it is on a drive that is not connected, connect it. Otherwise choose another.",
            ) from error
        raise Problem(
            f"The folder {folder} cannot be read: {error.strerror}.",
            "Check that you may open it, or choose another.",
        ) from error


def list_folder(
    folder: Path, places: Places, selection: Selection = EVERYTHING, direct: bool = False
) -> Listing:
    survey = Survey(folder.resolve(), places, selection, Cancel())
    if direct:
        return as_listing(survey.found, survey.left_out)
    survey.refuse_if_cut_short()
    return as_listing(survey.found, survey.left_out, survey.past(copy_budget(places)))


def copy_budget(places: Places) -> int:
    nearest = next(path for path in (places.data, *places.data.parents) if path.exists())
    return min(MAX_COPY_BYTES, shutil.disk_usage(nearest).free // 2)


def as_listing(
    found: Mapping[str, Stamp],
    left_out: Mapping[str, str],
    read_only: Collection[str] = (),
    conflicts: Collection[str] = (),
) -> Listing:
    files = sorted(path for path, stamp in found.items() if stat.S_ISREG(stamp[0]))
    return Listing(
        tuple(Entry(path, found[path][1], found[path][2]) for path in files),
        tuple(LeftOut(*pair) for pair in sorted(left_out.items())),
        tuple(sorted(read_only)),
        tuple(sorted(conflicts)),
    )


def folded(path: str) -> str:
    """A form of a path that is equal for all spellings that Windows or macOS take for one."""
    return unicodedata.normalize("NFC", path).casefold()


class Survey:
    """One scan of the real folder."""

    def __init__(self, folder: Path, places: Places, selection: Selection, cancel: Cancel) -> None:
        self.found: dict[str, Stamp] = {}
        self.left_out: dict[str, str] = {}
        self.cut_short = False
        self._folder = folder
        self._only = {PurePath(path).as_posix() for path in selection.only}
        self._on_the_way = {parent for path in self._only for parent in ancestors(path)}
        self._barred = {PurePath(path).as_posix(): BY_CHOICE for path in selection.without}
        for own in (places.config.resolve(), places.data.resolve(), places.cache.resolve()):
            if own.is_relative_to(folder) and own.exists():
                # Named now, since the scan may not come across it.
                path = own.relative_to(folder).as_posix()
                self._barred[path] = self.left_out[path] = "Desktop Agent's own data"
        self._user = os.geteuid() if hasattr(os, "geteuid") else 0
        with open_folder(folder) as root:
            try:
                self._scan(root, cancel)
            except OSError as error:
                raise Problem(
                    f"The folder {folder} cannot be read: {error.strerror}.",
                    "Check that its drive is connected and that you may open it.",
                ) from error

    def refuse_if_cut_short(self) -> None:
        if self.cut_short:
            raise Problem(f"{self._folder} holds more than {MAX_FILES:,} files.", _SMALLER)

    def past(self, budget: int) -> set[str]:
        """The largest files, as many as must stay behind for the rest to fit in `budget` bytes."""
        excess = sum(stamp[1] for stamp in self.found.values()) - budget
        large = set()
        if excess > 0:
            for path, stamp in sorted(self.found.items(), key=lambda pair: (-pair[1][1], pair[0])):
                if excess > 0 and stat.S_ISREG(stamp[0]):
                    large.add(path)
                    excess -= stamp[1]
        if len(large) > MAX_MOUNTED:
            raise Problem(
                f"{self._folder} holds too much to copy: there is room for {budget / 1e9:.1f} GB.",
                _SMALLER,
            )
        return large

    def leave_out(self, path: str, reason: str) -> None:
        self.found.pop(path, None)
        self.left_out[path] = reason

    def leave_out_longer_than(self, characters: int) -> None:
        for path in [path for path in self.found if len(path) > characters]:
            self.leave_out(path, TOO_LONG)

    def _scan(self, root: Directory, cancel: Cancel) -> None:
        seen = 0
        walk = root.walk(MAX_FILES + 1, lambda path: self.leave_out(path, UNREADABLE))
        for prefix, directory, entries in walk:
            cancel.check()
            if prefix and ("pyvenv.cfg" in entries or "conda-meta" in entries):
                self.leave_out(prefix[:-1], "a Python environment")
                entries.clear()
            seen += len(entries)
            for name, status in list(entries.items()):
                if not self._admit(prefix, directory, name, status):
                    del entries[name]
            if seen > MAX_FILES:
                self.cut_short = True
                return

    def _admit(self, prefix: str, directory: Directory, name: str, status: os.stat_result) -> bool:
        if name == "__pycache__" or special_files.is_office_lock(name):
            return False
        if stubbed := special_files.stubbed_name(name, status):
            self.left_out[prefix + stubbed] = NOT_DOWNLOADED
            return False
        path = prefix + name
        if reason := self._reason(path, directory, name, status):
            self.left_out[path] = reason
            return False
        self.found[path] = stamp_of(status)
        return True

    def _reason(self, path: str, directory: Directory, name: str, status: os.stat_result) -> str:
        if reason := self._barred.get(path) or TOOL_FOLDERS.get(name):
            return reason
        given = not self._only or path in self._on_the_way
        if not given and self._only.isdisjoint((path, *ancestors(path))):
            return BY_CHOICE
        if is_link(status):
            try:
                outside = special_files.leads_outside(
                    str(self._folder), path, directory.link_target(name)
                )
            except OSError:
                return UNREADABLE
            return "a link that leads outside the folder" if outside else ""
        if stat.S_ISDIR(status.st_mode):
            return ""
        if not stat.S_ISREG(status.st_mode):
            return "not an ordinary file"
        if special_files.is_placeholder(directory, name, status):
            return NOT_DOWNLOADED
        ours = status.st_uid == self._user and status.st_mode & 0o400
        readable = ours or os.access(directory.at(name), os.R_OK, dir_fd=directory.fd)
        return "" if readable else UNREADABLE


def describe_left_out(listing: Listing) -> list[str]:
    """What a task was not given. What the person left out is counted, and never named."""
    named = [f"{i.path} ({i.reason})" for i in listing.left_out if i.reason != BY_CHOICE]
    chosen = len(listing.left_out) - len(named)
    return named + ([f"{counted(chosen, 'item')} (by choice)"] if chosen else [])
