"""Turns the edits that the person chose into a journal, with a backup of all that it replaces."""

from contextlib import suppress

from msgspec.structs import replace

from desktop_agent.folder import attributes, conflicts
from desktop_agent.folder.directory import Directory, ancestors
from desktop_agent.folder.journal import ChangedMeanwhile, Shortfall, carry_out
from desktop_agent.folder.ledger import Edit, Journal, Ledger, LedgerStore, Swap, new_id
from desktop_agent.folder.listing import open_folder
from desktop_agent.folder.obstacles import NOT_EMPTY, explain
from desktop_agent.folder.records import Kept, Report
from desktop_agent.folder.versions import DIRECTORY, Version, look, same
from desktop_agent.problems import Problem

_EXPIRED = "Its content is no longer kept: that time has passed, or the space was freed."


def apply_edits(
    shelf: LedgerStore, ledger: Ledger, run: str, edits: list[Edit], force: bool
) -> Report:
    """Apply some of a run's edits. Nothing is removed while one of its files is not written."""
    if not edits:
        return Report()
    batch = new_id()
    swaps: dict[str, list[Swap]] = {}
    kept: dict[str, Kept] = {}
    with open_folder(ledger.folder) as root:
        shortfall = _foreseen_shortfall(root, ledger.listed(run), edits, force)

        def plan(edit: Edit) -> None:
            try:
                needed = conflicts.swaps_to_apply(root, edit, force)
                for swap in needed:
                    shortfall.check(edit, swap)
                    _check_content(shelf, ledger, swap)
                swaps[edit.id] = [_back_up(shelf, ledger, batch, root, swap) for swap in needed]
            except (OSError, Problem) as error:
                kept[edit.id] = explain(edit.path, error)
                shortfall.add(edit)

        # New files, then overwrites, then deletes: each may be held back by those before it.
        for edit in sorted(edits, key=lambda edit: (not edit.writes, bool(edit.before))):
            plan(edit)
        folders = _folders_of(root, ledger, [edit for edit in edits if edit.id in swaps])
        for edit in folders:
            plan(edit)
    planned = [swap for each in swaps.values() for swap in each]
    _flush_backups(shelf, ledger, [swap.old.kept for swap in planned if swap.old])
    kept |= carry_out(shelf, ledger, Journal("apply", planned))
    # A folder that cannot go, though nothing in it waits any more, would otherwise wait for ever.
    full = {edit_id for edit_id, left in kept.items() if left.reason == NOT_EMPTY}
    if stuck := [edit for edit in edits + folders if edit.only_a_folder and edit.id in full]:
        _discard_idle(ledger, stuck, NOT_EMPTY)
        shelf.save(ledger)
    return _report(edits, kept)


def undo_edits(shelf: LedgerStore, ledger: Ledger, run: str, only_own: bool) -> Report:
    applied = [edit for edit in ledger.edits if run in edit.runs and edit.state == "applied"]
    applied = [edit for edit in applied if edit.runs[0] == run or not only_own]
    if not applied:
        return Report()
    chosen = {edit.id for edit in applied}
    listed = [edit for edit in ledger.listed(run) if edit.id in chosen]
    swaps: list[Swap] = []
    kept: dict[str, Kept] = {}
    with open_folder(ledger.folder) as root:
        for edit in applied:
            try:
                needed = conflicts.swaps_to_undo(root, edit)
                for swap in needed:
                    _check_content(shelf, ledger, swap)
                swaps += needed
            except (OSError, Problem) as error:
                kept[edit.id] = left = explain(edit.path, error)
                if not left.fix and (earlier := shelf.place_of(ledger.task, edit.replaced)):
                    kept[edit.id] = replace(left, fix=f"The earlier version is at {earlier}.")
    kept |= carry_out(shelf, ledger, Journal("undo", swaps))
    return _report(listed, kept)


def discard_edits(shelf: LedgerStore, ledger: Ledger, edits: list[Edit]) -> None:
    if not edits:
        return
    for edit in edits:
        edit.settle("discarded")
    around = {folder for edit in edits for folder in edit.folders}
    folders = [edit for edit in ledger.waiting() if edit.only_a_folder and edit.path in around]
    # A folder stays if anything in it does, and is not made if nothing in it is.
    for folder in folders:
        if folder.before:
            folder.settle("discarded")
    _discard_idle(ledger, [folder for folder in folders if folder.after])
    shelf.save(ledger)


def _foreseen_shortfall(
    root: Directory, listed: list[Edit], chosen: list[Edit], force: bool
) -> Shortfall:
    """The run's files that may be incomplete, and those not chosen that could not be written."""
    shortfall, ids = Shortfall(), {edit.id for edit in chosen}
    for edit in listed:
        if edit.state != "waiting":
            continue
        if edit.unfinished and not (force and edit.id in ids):
            shortfall.add(edit, "may be incomplete")
        elif edit.writes and edit.id not in ids and not (edit.before and edit.made_by):
            try:
                conflicts.swaps_to_apply(root, edit, force=False)
            except (OSError, Problem):
                shortfall.add(edit)
    return shortfall


def _discard_idle(ledger: Ledger, folders: list[Edit], reason: str = "") -> None:
    """Discard those of `folders` in which nothing else waits."""
    ids = {folder.id for folder in folders}
    awaited = {path for edit in ledger.waiting() if edit.id not in ids for path in edit.folders}
    for folder in folders:
        if folder.path not in awaited:
            folder.settle("discarded", reason)


def _folders_of(root: Directory, ledger: Ledger, edits: list[Edit]) -> list[Edit]:
    """The folders that come or go with these edits."""
    taken = {edit.path for edit in edits}
    runs = {run for edit in edits for run in edit.runs}
    around = {folder for edit in edits for folder in edit.folders} - taken
    folders = {
        edit.path: edit
        for edit in ledger.edits
        if edit.only_a_folder
        and edit.path in around
        and edit.state in ("waiting", "undone")
        and not runs.isdisjoint(edit.runs)
    }
    # One that the person has deleted meanwhile is recorded too, so that Undo removes it again.
    needs = {parent: edit for edit in edits if edit.after for parent in ancestors(edit.path)}
    for path in needs.keys() - taken - folders.keys():
        with suppress(OSError):
            if look(root, path) is None:
                made = Version.unread(DIRECTORY)
                folders[path] = Edit(path, None, made, runs=[*needs[path].runs], state="discarded")
                ledger.edits.append(folders[path])
    return list(folders.values())


def _check_content(shelf: LedgerStore, ledger: Ledger, swap: Swap) -> None:
    written = swap.new and swap.new.kind == "file" and not swap.source
    if written and not same(swap.old, swap.new) and not shelf.place_of(ledger.task, swap.new):
        raise Problem(_EXPIRED)


def _back_up(shelf: LedgerStore, ledger: Ledger, batch: str, root: Directory, swap: Swap) -> Swap:
    if swap.old is None or swap.old.kind == "link":
        return swap
    with root.beside(swap.path) as (directory, name):
        backup = replace(swap.old, attributes=attributes.read(directory, name))
    if backup.kind == "file":
        backup = shelf.keep(ledger.task, batch, root, swap.path, backup, flush=True)
    now = look(root, swap.path)
    if now is None or now.stamp != backup.stamp:
        raise ChangedMeanwhile
    return replace(swap, old=backup)


def _flush_backups(shelf: LedgerStore, ledger: Ledger, backups: list[str]) -> None:
    if folders := {parent for path in backups for parent in ancestors(path)}:
        with shelf.content(ledger.task) as content, Directory.open(shelf.root) as top:
            for folder in {"", *folders}:
                with content.reach(folder) as directory:
                    directory.flush()
            top.flush()


def _report(edits: list[Edit], kept: dict[str, Kept]) -> Report:
    return Report(
        tuple(edit.path for edit in edits if edit.id not in kept),
        tuple(kept[edit.id] for edit in edits if edit.id in kept),
    )
