"""Decides, against the folder as it is now, what can be applied or undone, and says why not."""

from msgspec.structs import replace

from desktop_agent.folder import special_files
from desktop_agent.folder.directory import Directory
from desktop_agent.folder.journal import CHANGED, check_free, is_respelling, name_clash
from desktop_agent.folder.ledger import Edit, Swap
from desktop_agent.folder.listing import BY_CHOICE
from desktop_agent.folder.obstacles import explain
from desktop_agent.folder.records import Change, ChangeKind
from desktop_agent.folder.versions import is_folder, look, same
from desktop_agent.problems import Problem

_SAVE_ELSEWHERE = "Discard this change, or ask for the result under another name."
_TAKEN = "The folder already has a file of that name."
_UNSAVED = "It could not be saved from the working copy.", "Run the task again."


class Conflict(Problem):
    """An obstacle to Apply that only the person may overrule."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause, "Choose Replace (--force) to go ahead; Undo brings yours back.")


def swaps_to_apply(root: Directory, edit: Edit, force: bool) -> list[Swap]:
    """The swaps that apply an edit. Raises if it cannot be applied now."""
    swap = _first_swap(root, edit, force)
    if not edit.rewritten or same(swap.new, edit.after):
        return [swap]
    if not (edit.after and edit.after.kept):
        raise Problem(*_UNSAVED)
    return [swap, Swap(edit.id, edit.path, swap.new, edit.after)]


def _first_swap(root: Directory, edit: Edit, force: bool) -> Swap:
    now = look(root, edit.path, edit.before, edit.after)
    new = edit.after
    if edit.only_a_folder:
        if edit.left_out not in ("", BY_CHOICE) or (now and not is_folder(now)):
            raise Problem("Something else has that name in the folder.", _SAVE_ELSEWHERE)
        return Swap(edit.id, edit.path, now, new)
    # A subfolder that the person left out may still be given a new file.
    if edit.left_out and (now or edit.left_out != BY_CHOICE):
        raise Problem(f"The task was not given what is there ({edit.left_out}).", _SAVE_ELSEWHERE)
    if now and now.kind == "other":
        raise Problem("It is only in the cloud now, or is no ordinary file.", "Download it first.")
    if (
        new
        and new.kind == "link"
        and special_files.leads_outside(root.path, edit.path, new.content)
    ):
        raise Problem("It is a link that leads outside the folder.", "Discard this change.")
    conflict = ""
    if edit.source:
        new = look(root, edit.source, edit.before, read=True)
        if new is None or new.kind != ("directory" if is_folder(edit.before) else "file"):
            raise Problem(f"{edit.source} is no longer there to move.", "Discard this change.")
        if is_respelling(edit.source, edit.path, new, now):
            now = None
        if is_folder(now):
            raise Problem("A folder has that name now.", _SAVE_ELSEWHERE)
        if now:
            conflict = name_clash(root, edit.path) or _TAKEN
        elif not same(new, edit.before):
            conflict = CHANGED
    elif same(now, new):
        return Swap(edit.id, edit.path, now, new)
    elif new and new.kind == "file" and not new.kept:
        raise Problem(*_UNSAVED)
    elif not same(now, edit.before):
        conflict = CHANGED if edit.before else name_clash(root, edit.path) or _TAKEN
    elif now and new and now.kind == "file" and not now.mode & 0o200:
        conflict = "It is marked as read-only."
    if conflict and not force:
        raise Conflict(conflict)
    for path in edit.paths:
        check_free(root, path)
    return Swap(edit.id, edit.path, now, new, edit.source)


def swaps_to_undo(root: Directory, edit: Edit) -> list[Swap]:
    """The swaps that undo an edit. Raises if that would lose something newer."""
    now = look(root, edit.path, edit.result, edit.replaced)
    if not edit.source:
        if now and not same(now, edit.result) and not same(now, edit.replaced):
            raise Problem("It was edited after the change was applied, and that edit is kept.")
        return [Swap(edit.id, edit.path, now, edit.replaced)]
    if not same(now, edit.result):
        raise Problem("It was edited or removed after it was moved, and that edit is kept.")
    there = look(root, edit.source)
    if there and not is_folder(there) and not is_respelling(edit.source, edit.path, there, now):
        raise Problem(f"A newer file is named {edit.source}.", "Rename that, then try again.")
    swaps = [Swap(edit.id, edit.source, None, now, source=edit.path)]
    if edit.rewritten and edit.replaced:
        return [*swaps, Swap(edit.id, edit.source, now, edit.replaced)]
    return [*swaps, Swap(edit.id, edit.path, None, edit.replaced)] if edit.replaced else swaps


def why_it_waits(edit: Edit, run: str) -> str:
    """Why an edit waits for review. Empty for a plain new file, which may be applied unasked."""
    if edit.unfinished or edit.doubted:
        return f"{edit.unfinished} {edit.doubted}".strip()
    if edit.source and not edit.rewritten:
        return "It renames a folder." if is_folder(edit.before) else "It moves a file."
    if edit.after is None:
        return f"It deletes a {'folder' if is_folder(edit.before) else 'file'}."
    if edit.before:
        return f"It replaces a {'folder' if is_folder(edit.before) else 'file'}."
    if edit.after.kind == "link":
        return "It is a link."
    if special_files.is_hidden(edit.path):
        return "It is hidden."
    if special_files.is_program(edit.path, edit.after.stamp[0]):
        return "It can be run as a program."
    if edit.writes and not special_files.is_harmless(edit.path):
        return "Only kinds of file that are known to be harmless are applied without asking."
    if edit.made_by != run:
        return "This request did not write it, or had not finished writing it."
    return ""


def describe(root: Directory | None, edit: Edit, run: str) -> Change:
    """An edit as the review lists it. Without a `root`, conflicts cannot be told."""
    version = edit.after or edit.before
    change = Change(
        edit.path,
        _kind(edit),
        edit.source or None,
        version.size if version else 0,
        is_folder(version),
        edit.state,
        reason=edit.dropped,
        origin=edit.origin,
    )
    if edit.state != "waiting":
        return change
    try:
        if root:
            swaps_to_apply(root, edit, force=False)
    except (OSError, Problem) as error:
        reason = " ".join(
            filter(None, (explain(edit.path, error).reason, edit.unfinished, edit.doubted))
        )
        return replace(change, conflict=isinstance(error, Conflict), reason=reason)
    return replace(change, reason=why_it_waits(edit, run) or "It is new.")


def _kind(edit: Edit) -> ChangeKind:
    if edit.source and not edit.rewritten:
        return "moved"
    if edit.after is None:
        return "deleted"
    return "changed" if edit.before else "new"
