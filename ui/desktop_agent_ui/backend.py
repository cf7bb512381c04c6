"""The window's hold on the core: the settings at once, and the service when it is first needed."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import asdict, replace
from PySide6.QtCore import QObject, Signal

from desktop_agent.history.private_folders import PrivateFolders
from desktop_agent.problems import Problem
from desktop_agent.settings import ModelChoice, NewerSettings, Places, Settings, load_settings
from desktop_agent_ui.background import run_in_background
from desktop_agent_ui.preparation import Preparation

if TYPE_CHECKING:
    from desktop_agent.presets.format import Preset
    from desktop_agent.service import Service

RECENT = 8


def with_model(settings: Settings, model: ModelChoice) -> Settings:
    others = [
        other
        for other in (settings.model, *settings.recent_models)
        if other.name and (other.name, other.api_base) != (model.name, model.api_base)
    ]
    return replace(settings, model=model, recent_models=tuple(dict.fromkeys(others))[:RECENT])


class Backend(QObject):
    """The window's door to the service, and its copy of the settings."""

    settings_changed = Signal()
    download_changed = Signal()

    def __init__(self, places: Places, service: "Service | None" = None) -> None:
        super().__init__()
        self._places = places
        self._service = service
        self._loading = threading.Lock()
        self._saving = threading.Lock()
        self.preparation = Preparation(self, lambda: self.service)
        self.settings = Settings()
        self.results = places.results
        self.private_folders = PrivateFolders(places)
        # The name of the model that is being downloaded, if one is, and how much of it is here.
        self.download = ("", 0.0)
        self.settings_problem: Problem | None = None
        try:
            self.settings = load_settings(places.settings_file)
        except Problem as problem:
            self.settings_problem = problem

    @property
    def service(self) -> "Service":
        """Slow the first time, so ask for it inside background work."""
        with self._loading:
            if self._service is None:
                from desktop_agent.service import Service

                self._service = Service(self._places)
            return self._service

    def preset_settings(self, preset: "Preset", folder: Path | None) -> Settings:
        """As they would be for a run of the preset on this folder."""
        privacy = self.settings.privacy
        if folder:
            ruling = self.private_folders.ruling(folder, privacy, preset.only, preset.without)
            privacy = ruling.privacy
        return preset.settings(replace(self.settings, privacy=privacy))

    def change(self, settings: Settings) -> None:
        before, self.settings = asdict(self.settings), settings
        changed = [name for name, value in asdict(settings).items() if value != before[name]]
        self.settings_changed.emit()
        # A file that could not be read may still be mended by hand, so it is not written over.
        if changed and self.settings_problem is None:
            run_in_background(self, lambda: self._save(changed))

    def replace_settings(self, settings: Settings) -> None:
        """For when the person saves on purpose, over a damaged file too."""
        self.change(settings)
        if self.settings_problem and not isinstance(self.settings_problem, NewerSettings):
            self.settings_problem = None
            run_in_background(self, lambda: self._save(None))

    def remember_folder(self, folder: Path) -> None:
        recent = tuple(dict.fromkeys([str(folder), *self.settings.recent_folders]))[:RECENT]
        self.change(replace(self.settings, recent_folders=recent))

    def close(self) -> None:
        if self._service is not None:
            self._service.close()

    def _save(self, changed: list[str] | None) -> None:
        """Write only what changed here, since the command line may have changed the rest."""
        # Whichever thread comes last writes the newest values.
        with self._saving:
            settings = self.settings
            if changed:
                values = {name: getattr(settings, name) for name in changed}
                settings = replace(self.service.settings, **values)
            self.service.save_settings(settings)
