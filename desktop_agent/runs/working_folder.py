"""The folder that a task's code works in, as far as its engine can provide one."""

import shutil
from pathlib import Path

from desktop_agent.engines.contract import Engine
from desktop_agent.folder import DirectFolder, Listing, TaskFolder, WorkingCopy
from desktop_agent.problems import Problem
from desktop_agent.settings import Places
from desktop_agent_sandbox.protocol.text import some_of


def working_folder(folder: Path, direct: bool, engine: Engine, places: Places) -> TaskFolder:
    if direct and not engine.features.real_folders:
        raise Problem(
            f"{engine.name} runs code only on a copy, so it cannot work on the folder directly.",
            "Work on a copy and apply the changes, or use Docker or Podman.",
        )
    if direct:
        return DirectFolder(folder, places)
    # With no mounts, however large a file is, it can be given only as a copy.
    budget = None if engine.features.mounts else shutil.disk_usage(places.data).free // 2
    return WorkingCopy(folder, places, engine.owner, budget)


def require_whole(listing: Listing, engine: Engine) -> None:
    """Files that were too large to copy would otherwise be read as empty."""
    if listing.read_only and not engine.features.mounts:
        raise Problem(
            f"There is no room to copy {some_of(sorted(listing.read_only))}, and {engine.name} "
            "runs code only on copies.",
            "Leave the largest files out, or free some disk space and start a new task.",
        )
