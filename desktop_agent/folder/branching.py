"""A task's changes as they stood before one of its runs, for a task that branches off there."""

import shutil
from collections.abc import Collection, Mapping
from pathlib import Path

from msgspec.structs import replace

from desktop_agent.folder.journal import open_ledger
from desktop_agent.folder.ledger import Edit, Ledger, LedgerStore


def branch_ledger(
    shelf: LedgerStore, task: str, branch: str, runs: Mapping[str, str], began: float
) -> None:
    """Give `branch` its own copy of the edits that `runs` made, as they stood at the time `began`.

    `runs` gives each run's id in the branch. What has been applied since stays applied.
    """
    with open_ledger(shelf, task) as former, shelf.locked(branch):
        ledger = Ledger(branch, former.folder)
        for edit in (edit for edit in former.edits if edit.runs and edit.runs[0] in runs):
            own = [runs[run] for run in edit.runs if run in runs]
            copy = replace(edit, runs=own, made_by=runs.get(edit.made_by, ""))
            has_content = not edit.writes or shelf.place_of(task, edit.after)
            if _waited(edit, runs, began) and has_content:
                copy.state, copy.dropped, copy.replaced, copy.result = "waiting", "", None, None
            for version in filter(None, (copy.after, copy.replaced)):
                if source := shelf.place_of(task, version):
                    with shelf.content(branch) as content:
                        target = Path(content.path, version.kept)
                    target.parent.mkdir(parents=True, exist_ok=True)
                    if not target.exists():
                        shutil.copy2(source, target)
            ledger.edits.append(copy)
        if ledger.edits:
            shelf.save(ledger)


def _waited(edit: Edit, runs: Collection[str], began: float) -> bool:
    """Whether an edit that is settled now, but not applied, was waiting at that time."""
    if edit.state == "undone":
        # A later run lists only what it finds waiting.
        return any(run not in runs for run in edit.runs)
    return edit.state == "discarded" and edit.settled_at >= began
