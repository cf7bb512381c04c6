"""Keeps the person's files safe: a working copy, its changes, Apply and Undo."""

from desktop_agent.folder.listing import check_folder, list_folder
from desktop_agent.folder.records import (
    Change,
    ChangeSet,
    Entry,
    Kept,
    LeftOut,
    Listing,
    Report,
    Selection,
    TaskStatus,
)
from desktop_agent.folder.store import ChangeStore
from desktop_agent.folder.task_folder import DirectFolder, TaskFolder
from desktop_agent.folder.working_copy import WorkingCopy

__all__ = [
    "Change",
    "ChangeSet",
    "ChangeStore",
    "DirectFolder",
    "Entry",
    "Kept",
    "LeftOut",
    "Listing",
    "Report",
    "Selection",
    "TaskFolder",
    "TaskStatus",
    "WorkingCopy",
    "check_folder",
    "list_folder",
]
