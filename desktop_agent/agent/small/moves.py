"""Moving, copying, renaming and deleting files, by a plan that the model fills in."""

import glob
import posixpath
from collections.abc import Collection, Sequence
from functools import partial
from typing import Annotated, Literal

from msgspec import Meta, Struct

from desktop_agent.agent.prompts import prompt
from desktop_agent.agent.small import plans, wording
from desktop_agent.agent.small.job import Declined, Done, Job
from desktop_agent.agent.small.tables import matching, mentions
from desktop_agent.checks.cells import words
from desktop_agent.checks.inputs.names import stem
from desktop_agent_sandbox.protocol.text import some_of

FILES_SHOWN = 40
ATTEMPTS = 3
DONE = {"move": "moved", "copy": "copied", "rename": "renamed", "delete": "deleted"}


class FilesPlan(Struct, forbid_unknown_fields=True):
    action: Literal["move", "copy", "rename", "delete"]
    # Names, or patterns with *.
    files: Annotated[list[plans.Name], Meta(min_length=1, max_length=12)]
    # One folder, or a new name for each file.
    to: Annotated[list[plans.Name], Meta(max_length=12)]


def rearrange(job: Job) -> Done:
    """Nothing is touched until two plans come to the same."""
    paths = [file.path for file in job.view.listing.files]
    order = prompt("small_files", files=some_of(_likeliest(job.request, paths), FILES_SHOWN))
    seen = []
    for attempt in range(ATTEMPTS):
        plan = plans.fill_in(job, FilesPlan, "files", order, attempt)
        found = [_found(name, paths) for name in plan.files]
        taken = list(dict.fromkeys(path for each in found for path in each)) if all(found) else []
        files = _named_only(job.request, plan, taken)
        moves = _moves(plan, taken, files)
        if moves and (plan.action == "copy", moves) in seen:
            left = some_of([path for path in taken if path not in files], 3)
            told = f"The model also chose {left}, but your words fit the others better."
            return Done(_carry_out(job, plan, moves), (told,) * (files != taken))
        seen.append((plan.action == "copy", moves))
    raise Declined("Nothing was changed, as the model is not sure which files you mean.")


def names_only_a_folder(job: Job) -> bool:
    """One that holds no table, so that what is to change there can only be its files."""
    sources = [source.path for table in job.tables for source in table.sources]
    folders = {posixpath.dirname(file.path) for file in job.view.listing.files}
    folders -= set(map(posixpath.dirname, sources))
    tables = [*map(stem, sources), *(table.name for table in job.tables)]
    is_named = partial(mentions, job.request)
    return any(map(is_named, folders)) and not any(map(is_named, tables))


def _likeliest(request: str, paths: Collection[str]) -> list[str]:
    """The files that the request names, or names the folder of. The model takes all it is shown."""
    named = [
        path
        for path in paths
        if mentions(request, posixpath.basename(path)) or mentions(request, posixpath.dirname(path))
    ]
    return sorted(named or paths)


def _found(name: str, paths: Collection[str]) -> list[str]:
    return [name] if name in paths else matching(name, paths) or matching(f"*/{name}", paths)


def _moves(plan: FilesPlan, taken: Sequence[str], files: Sequence[str]) -> dict[str, str]:
    """Where each of the `files` goes, which is nowhere if it is deleted. Empty if it is unclear."""
    if plan.action == "delete":
        return dict.fromkeys(files, "")
    names = [plans.inside(name) for name in plan.to]
    if any(map(glob.has_magic, names)):
        return {}
    if plan.action == "rename" or all(map(_has_suffix, names)):
        olds = next((each for each in (taken, files) if len(each) == len(names)), ())
        moves = {old: _renamed(old, new) for old, new in zip(olds, names, strict=False)}
    elif len(names) == 1:
        moves = {old: posixpath.normpath(f"{names[0]}/{posixpath.basename(old)}") for old in files}
    else:
        return {}
    return {old: new for old, new in moves.items() if old != new and old in files}


def _renamed(path: str, name: str) -> str:
    """It keeps its folder and its extension, unless the name has its own."""
    folder = "" if "/" in name else posixpath.dirname(path)
    suffix = "" if _has_suffix(name) else posixpath.splitext(path)[1]
    return posixpath.join(folder, name + suffix)


def _carry_out(job: Job, plan: FilesPlan, moves: dict[str, str]) -> str:
    paths = [file.path for file in job.run.listing.files]
    targets = [new for new in moves.values() if new]
    if taken := [new for new in targets if new in paths or targets.count(new) > 1]:
        raise Declined(f"Nothing was changed, as that would overwrite {some_of(taken, 3)}.")
    files = repr(list(moves))
    if glob.has_magic(plan.files[0]) and matching(plan.files[0], paths) == list(moves):
        # So that a saved script finds next month's.
        files = f"filter(os.path.isfile, sorted(glob.glob({plan.files[0]!r})))"
    folders = sorted({posixpath.dirname(new) for new in targets})
    verb = "shutil.copy2" if plan.action == "copy" else "shutil.move"
    lines = ["import glob, os, shutil", ""]
    lines += [f"os.makedirs({folder!r}, exist_ok=True)" for folder in folders if folder]
    told = [wording.code(path) for path in moves]
    where = ""
    if not targets:
        lines += [f"for path in {files}:", "    os.remove(path)"]
    elif [*map(posixpath.basename, moves)] == [*map(posixpath.basename, targets)] and not folders[
        1:
    ]:
        lines += [f"for path in {files}:", f"    {verb}(path, {folders[0] or '.'!r})"]
        where = f" to {wording.code(folders[0] or '.')}"
    else:
        lines += [f"{verb}({old!r}, {new!r})" for old, new in moves.items()]
        told = [f"{wording.code(old)} to {wording.code(new)}" for old, new in moves.items()]
    plans.carry_out(job, f"{plan.action.title()} the files", lines)
    return f"I {DONE[plan.action]} {some_of(told)}{where}."


def _named_only(request: str, plan: FilesPlan, files: Sequence[str]) -> list[str]:
    """The model tends to take every file. Those whose names have the request's words are meant."""
    to = {word for name in plan.to if not _has_suffix(name) for word in words(name)}
    said = {word for word in words(request) if len(word) > 2} - to - {"the", "and", "for", "all"}
    said = {word.removesuffix("s") for word in said}
    shared = {path: said & {word.removesuffix("s") for word in words(path)} for path in files}
    return [
        path
        for path in files
        if mentions(request, posixpath.basename(path))
        or not any(shared[path] < each for each in shared.values())
    ]


def _has_suffix(name: str) -> bool:
    return posixpath.splitext(name)[1][1:].isalpha()
