"""The only code that writes to the person's folder.

Apply and Undo are both a list of swaps, saved before the first is made. Each swap checks what is
there, takes effect by one rename, and does nothing if it is already done. So recovery from a crash
at any point is to run the same list again.
"""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from msgspec.structs import replace

from desktop_agent.folder import attributes, special_files
from desktop_agent.folder.directory import Directory, ancestors
from desktop_agent.folder.ledger import Edit, Journal, Ledger, LedgerStore, Swap
from desktop_agent.folder.listing import folded, open_folder
from desktop_agent.folder.obstacles import CLOSE_IT, explain, is_in_use
from desktop_agent.folder.records import Kept
from desktop_agent.folder.versions import Version, is_folder, look, pour_and_digest, same, stamp_of
from desktop_agent.problems import Problem
from desktop_agent.storage import patiently

CHANGED = "It has changed in the folder meanwhile."


class ChangedMeanwhile(Problem):
    """A file is no longer as it was when its swap was planned."""

    def __init__(self) -> None:
        super().__init__(CHANGED, "Look at it, then try again.")


class Shortfall:
    """The files that an Apply has not written in full, and what must therefore stay as it is.

    Whatever a run deletes or overwrites may have gone into one of them. A new file holds back
    every delete and overwrite. An overwrite holds back every delete.
    """

    def __init__(self) -> None:
        self._missing: list[tuple[Edit, str]] = []

    def add(self, edit: Edit, what_of_it: str = "could not be written") -> None:
        if edit.writes:
            self._missing.append((edit, what_of_it))

    def check(self, edit: Edit, swap: Swap) -> None:
        """Raise if the swap would remove something that has to stay."""
        if not edit.rewritten and (swap.old is None or same(swap.old, swap.new)):
            return
        for missing, what_of_it in self._missing:
            if missing is not edit and (not missing.before or not edit.after):
                raise Problem(
                    f"It stays as it is, because {missing.path} {what_of_it}.",
                    f"First apply or discard {missing.path}, then try again.",
                )


@contextmanager
def open_ledger(shelf: LedgerStore, task: str) -> Iterator[Ledger]:
    """Lock a task's ledger, and first finish what a process that died had begun."""
    with shelf.locked(task):
        ledger = shelf.load(task)
        finish(shelf, ledger)
        yield ledger


def carry_out(shelf: LedgerStore, ledger: Ledger, journal: Journal) -> dict[str, Kept]:
    """Save a journal and make its swaps. Returns what was left as it is, by its edit's id."""
    if not journal.swaps:
        return {}
    ledger.journal = replace(journal, swaps=_in_turn(journal))
    shelf.save(ledger)
    return finish(shelf, ledger)


def finish(shelf: LedgerStore, ledger: Ledger) -> dict[str, Kept]:
    """Make the swaps of the ledger's journal, if it has one. Returns as `carry_out` does."""
    journal = ledger.journal
    if journal is None:
        return {}
    edits = {edit.id: edit for edit in ledger.edits}
    kept: dict[str, Kept] = {}
    with (
        shelf.writing_lock(),
        open_folder(ledger.folder) as root,
        shelf.content(ledger.task) as content,
    ):
        writer, shortfall = _Writer(root, content, journal), Shortfall()
        for swap in journal.swaps:
            edit = edits[swap.edit]
            try:
                result = writer.make(swap, partial(shortfall.check, edit, swap))
                if journal.action == "apply":
                    edit.result = result
            except (OSError, Problem) as error:
                kept.setdefault(edit.id, explain(edit.path, error))
                if journal.action == "apply":
                    shortfall.add(edit)
        writer.close(failed=kept)
    for swap in journal.swaps:
        edit = edits[swap.edit]
        # A drive can make a swap and yet report a failure. That attempt holds the backup.
        made_earlier = edit.state == "waiting" and edit.replaced and same(swap.old, swap.new)
        if journal.action == "apply" and not made_earlier:
            # Even on failure: after a crash, the swap may have been made and then edited over.
            edit.replaced = swap.old
        if swap.edit not in kept:
            edit.settle("applied" if journal.action == "apply" else "undone")
    ledger.journal = None
    shelf.save(ledger)
    return kept


def check_free(root: Directory, path: str) -> None:
    """Raise if a program has the file open, or a cloud service holds its name."""
    with suppress(OSError), root.beside(path) as (directory, name):
        open_elsewhere = f"{name} is open in Excel or another"
        if lock := special_files.office_lock(directory, name):
            raise Problem(
                f"{open_elsewhere} office program.",
                f"{CLOSE_IT} If it is not open anywhere, delete the leftover file {lock}.",
            )
        if special_files.has_stub(directory, name):
            raise Problem(f"{name} is only in the cloud.", "Download it, then try again.")
        try:
            patiently(partial(directory.check_replaceable, name), seconds=0.2)
        except OSError as error:
            if is_in_use(error):
                raise Problem(f"{open_elsewhere} program.", CLOSE_IT) from error


def name_clash(root: Directory, path: str) -> str:
    """Says so if what is found at `path` is spelt in another way."""
    with root.beside(path) as (directory, name):
        names = directory.names()
    other = next((each for each in names if folded(each) == folded(name)), name)
    if name in names or other == name:
        return ""
    return f"The folder has {other}, and its drive takes that for the same name."


def _in_turn(journal: Journal) -> list[Swap]:
    """The swaps in order: folders are made first and removed last, and deletes follow writes.

    Apply first makes all the swaps that remove nothing, and need nothing removed.
    """
    taken = {swap.path for swap in journal.swaps if swap.old and not same(swap.old, swap.new)}

    def turn(swap: Swap) -> tuple[bool, int, int]:
        depth = swap.path.count("/")
        late = journal.action == "apply" and not taken.isdisjoint(
            (swap.path, *ancestors(swap.path))
        )
        if is_folder(swap.new):
            return late, 0, depth
        if is_folder(swap.old):
            return late, 4, -depth
        return late, (1 if swap.source else 2 if swap.new else 3), bool(swap.old)

    return sorted(journal.swaps, key=turn)


class _Writer:
    """Makes one journal's swaps in the person's folder."""

    def __init__(self, root: Directory, content: Directory, journal: Journal) -> None:
        self._root = root
        self._content = content
        self._swaps = journal.swaps
        self._restoring = journal.action == "undo"
        self._draft = f".desktop-agent-{journal.id}.tmp"
        for folder in {swap.path.rpartition("/")[0] for swap in self._swaps}:
            with suppress(OSError), root.reach(folder) as directory:
                self._remove_draft(directory)

    def make(self, swap: Swap, allowed: Callable[[], None]) -> Version | None:
        """Make a swap, unless it is made or `allowed` raises. Returns what is then at its path."""
        now = look(self._root, swap.path, swap.old, swap.new)
        if swap.source:
            self._move(swap, now, allowed)
        elif same(now, swap.new):
            return now
        else:
            # A file and a folder cannot trade places in one step, so a crash may leave neither.
            midway = now is None and is_folder(swap.old) != is_folder(swap.new)
            if not midway and not same(now, swap.old):
                if now and not swap.old and (clash := name_clash(self._root, swap.path)):
                    raise Problem(clash, "Discard this change, and ask for another name.")
                raise ChangedMeanwhile
            allowed()
            check_free(self._root, swap.path)
            with self._root.beside(swap.path, make=swap.new is not None) as (directory, name):
                self._replace(directory, name, now, swap.new)
        result = look(self._root, swap.path)
        return result and swap.new and replace(result, content=swap.new.content)

    def close(self, failed: dict[str, Kept]) -> None:
        for swap in reversed(self._swaps):
            # Only now, since filling a folder changes its time and may need rights that it lacked.
            made = is_folder(swap.new) and not is_folder(swap.old) and swap.edit not in failed
            if self._restoring and made and swap.new:
                with suppress(OSError), self._root.beside(swap.path) as (directory, name):
                    if swap.new.attributes is not None:
                        with suppress(Problem):
                            attributes.write(directory, name, swap.new.attributes)
                    _dress(directory, name, swap.new, swap.new.mode)
                    directory.set_time(name, swap.new.modified_ns)
        paths = [path for swap in self._swaps for path in (swap.path, swap.source)]
        for folder in {"", *(parent for path in paths for parent in ancestors(path))}:
            with suppress(OSError), self._root.reach(folder) as directory:
                directory.flush()

    def _move(self, swap: Swap, now: Version | None, allowed: Callable[[], None]) -> None:
        moving = look(self._root, swap.source, swap.new)
        respelt = is_respelling(swap.source, swap.path, moving, now)
        # To respell a name loses nothing, whatever the file holds by now.
        if not respelt and not (same(moving, swap.new) and same(now, swap.old)):
            if same(now, swap.new):
                return
            raise ChangedMeanwhile
        allowed()
        check_free(self._root, swap.source)
        check_free(self._root, swap.path)
        with (
            self._root.beside(swap.source) as (origin, name),
            self._root.beside(swap.path, make=True) as (directory, new_name),
        ):
            origin.rename(name, directory, new_name)

    def _replace(
        self, directory: Directory, name: str, now: Version | None, new: Version | None
    ) -> None:
        drafted = new is not None and not is_folder(new)
        try:
            if new and drafted:
                self._write_draft(directory, name, now, new)
            # Writing a large draft takes long enough for the person to save meanwhile.
            status = directory.status(name)
            if (status and stamp_of(status)) != (now and now.stamp):
                raise ChangedMeanwhile
            if is_folder(now):
                directory.rmdir(name)
            elif now and not drafted:
                directory.unlink(name)
            if drafted:
                directory.rename(self._draft, directory, name)
            elif new:
                os.mkdir(directory.at(name), dir_fd=directory.fd)
        except (OSError, Problem):
            self._remove_draft(directory)
            raise

    def _remove_draft(self, directory: Directory) -> None:
        # The access list that it was given may forbid that.
        with suppress(OSError, Problem):
            attributes.write(directory, self._draft, {})
        with suppress(OSError):
            directory.unlink(self._draft)

    def _write_draft(
        self, directory: Directory, name: str, now: Version | None, new: Version
    ) -> None:
        model = now if now and now.kind == new.kind == "file" else None
        if new.kind == "link":
            os.symlink(new.content, directory.at(self._draft), dir_fd=directory.fd)
        else:
            # A draft stays private until it is given the mode of the file that it replaces.
            first_mode = 0o600 if model or self._restoring else new.mode & 0o777 | 0o600
            # Those of the file as it is now, since the person may have changed them meanwhile.
            marks = attributes.read(directory, name) if model else new.attributes
            create = partial(attributes.create, directory, self._draft, first_mode, marks or {})
            with (
                self._content.beside(new.kept) as (shelf, kept_name),
                open(shelf.open_file(kept_name)[0], "rb", buffering=0) as source,
                open(create(), "wb", buffering=0) as draft,
            ):
                if marks is not None:
                    attributes.write(directory, self._draft, marks)
                if pour_and_digest(source.fileno(), draft.fileno(), new.size) != new.content:
                    raise Problem("The kept copy of it is damaged.", "Run the task again.")
                os.fsync(draft.fileno())
        # Undo leaves it to the person if they have since changed who may read or write.
        if model and (not self._restoring or (model.mode ^ new.mode) & 0o666):
            _dress(directory, self._draft, model, _mode_after(model, new))
        elif self._restoring:
            _dress(directory, self._draft, new, new.mode)
        if new.kind == "file" or directory.fd is not None:
            directory.set_time(self._draft, new.modified_ns)


def is_respelling(source: str, path: str, there: Version | None, here: Version | None) -> bool:
    """Whether both names lead to one file, as where the file system ignores case."""
    return bool(there and here and there.stamp == here.stamp and folded(source) == folded(path))


def _dress(directory: Directory, name: str, model: Version, mode: int) -> None:
    directory.set_owner(name, *model.owner)
    if model.kind != "link":
        directory.set_mode(name, mode)


def _mode_after(old: Version, new: Version) -> int:
    """The old file's mode, but for whether it can be run. New code gets no special rights."""
    mode = old.mode & ~(stat.S_ISUID | stat.S_ISGID)
    if old.executable == new.executable:
        return mode
    return mode | 0o100 | (mode & 0o044) >> 2 if new.executable else mode & ~0o111
