"""What presets need from the rest of the service."""

import secrets
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from desktop_agent.folder import ChangeStore
from desktop_agent.history.log import Log
from desktop_agent.models.service import Models
from desktop_agent.runs.task import Task
from desktop_agent.runs.task_sandbox import EngineSource
from desktop_agent.settings import Places, Settings, load_settings


class Tasks(Struct, frozen=True):
    places: Places
    log: Log
    changes: ChangeStore
    models: Models
    find_engine: EngineSource
    task: Callable[[str, Path, bool], Task]

    @property
    def settings(self) -> Settings:
        return load_settings(self.places.settings_file)

    def new_task(self, folder: Path, direct: bool = False) -> Task:
        """The folder is checked by the run, so that the history shows why it failed."""
        return self.task(secrets.token_hex(8), folder, direct)
