"""Inputs that the person saved again after the task had read them."""

import os
from collections.abc import Iterator

from desktop_agent.checks.evidence import Doubt
from desktop_agent.checks.inputs.files import Files
from desktop_agent.checks.inputs.names import NAMED
from desktop_agent.events import RunEnded
from desktop_agent_sandbox.protocol.text import some_of

STALE_ADVICE = (
    "The analyst has saved a file again since an earlier step read it, so your variables hold its "
    "old content. Read the files again, and work the results out anew."
)


def doubts(files: Files) -> Iterator[Doubt]:
    run = files.run.recorder.run
    loaded = [each for result in files.standing for each in result.tables.values()]
    inputs = {(each.read.path, each.step.run) for each in loaded if each.read.path in files.entries}
    if during := sorted({path for path, _ in inputs if _changed_during_the_run(path, files)}):
        yield Doubt(
            f"{some_of(during, NAMED)} changed in your folder while this ran. The results are "
            "from before that change, so run it again to include it."
        )
    stale = {path for path, then in inputs if then != run and _changed_since(then, path, files)}
    if stale := stale.difference(during):
        yield Doubt(
            f"{some_of(sorted(stale), NAMED)} changed after an earlier request read it, and was "
            "not read again. The results are from before that change.",
            STALE_ADVICE,
        )


def _changed_during_the_run(path: str, files: Files) -> bool:
    run, entry = files.run, files.entries[path]
    writers = {s.run for s in files.evidence.steps if any(f.path == path for f in s.result.files)}
    # The task then works on a version of its own, which the folder's need not match.
    if writers - {run.recorder.run} or (writers and run.direct):
        return False
    try:
        now = os.lstat(run.folder / path)
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    began = next(logged.time for logged in run.recorder.logged if logged.run == run.recorder.run)
    saved = (now.st_size, now.st_mtime_ns) != (entry.size, entry.modified_ns)
    if writers or run.direct or path in run.listing.read_only:
        return saved
    # Saving a file with no edit, or syncing it, changes nothing.
    return (saved or now.st_ctime > began) and (
        now.st_size != entry.size or files.sha256(path, run.folder) != files.sha256(path)
    )


def _changed_since(run: str, path: str, files: Files) -> bool:
    endings = (logged.event for logged in files.run.recorder.logged if logged.run == run)
    inputs = (each for end in endings if isinstance(end, RunEnded) for each in end.inputs)
    then = next((each for each in inputs if each.path == path), None)
    if then is None or path in files.written:
        return False
    return then.size != files.entries[path].size or then.sha256 not in ("", files.sha256(path))
