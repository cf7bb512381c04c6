"""The tasks that are open in this process, and what they all share."""

import secrets
import threading
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from desktop_agent.cancel import Cancel
from desktop_agent.folder import ChangeStore, Selection
from desktop_agent.history.log import Log
from desktop_agent.history.private_folders import PrivateFolders
from desktop_agent.history.recorder import Listener
from desktop_agent.models.service import Models
from desktop_agent.presets.format import Preset
from desktop_agent.runs.task import RunSummary, Task
from desktop_agent.runs.task_sandbox import TaskSandbox
from desktop_agent.settings import Places, Settings, load_settings
from desktop_agent.tools.person import NOBODY, Person


class Tasks:
    """The open tasks, with the history, the changes and the models that they share."""

    def __init__(self, places: Places, log: Log, changes: ChangeStore, models: Models) -> None:
        self.places = places
        self.log = log
        self.changes = changes
        self.models = models
        self._lock = threading.Lock()
        self._open: dict[str, Task] = {}

    @property
    def settings(self) -> Settings:
        return load_settings(self.places.settings_file)

    def settings_for(self, folder: Path, selection: Selection) -> Settings:
        """The saved settings, with the privacy that holds for these files."""
        saved, folders = self.settings, PrivateFolders(self.places)
        folders.inherit(self.log.last_private)
        ruling = folders.ruling(folder, saved.privacy, selection.only, selection.without)
        return replace(saved, privacy=ruling.privacy)

    def preset_settings(self, preset: Preset, folder: Path) -> Settings:
        """The settings for a preset's runs and trials, with the strictest privacy that holds."""
        return preset.settings(self.settings_for(folder, preset.selection))

    def new(self, folder: Path, direct: bool = False) -> Task:
        """The folder is checked by the run, so that the history shows why it failed."""
        return self.open(secrets.token_hex(8), folder, direct)

    def open(self, task_id: str, folder: Path, direct: bool) -> Task:
        with self._lock:
            if task_id not in self._open:
                sandbox = TaskSandbox(task_id, folder, direct, self.places)
                self._open[task_id] = Task(sandbox, self.log, self.changes, self.models)
            return self._open[task_id]

    def forget(self, task_id: str) -> None:
        if task := self._open.pop(task_id, None):
            task.close()

    def close(self) -> None:
        for task in list(self._open.values()):
            task.close()


class Launch(Struct, frozen=True):
    """A run that is ready to start, in a new task."""

    task: Task
    settings: Settings
    selection: Selection
    perform: Callable[[Listener, Cancel, Person], RunSummary]
    # Whether it turns the network on by itself.
    network: bool = False
    needs_model: bool = False
    # Those that the person is to give it, besides a preset's own.
    connections: tuple[str, ...] = ()

    def run(self, listen: Listener, cancel: Cancel, person: Person = NOBODY) -> RunSummary:
        return self.perform(listen, cancel, person)
