"""A folder's standing notes, which the model gets in each task there."""

from pathlib import Path

from msgspec.structs import replace

from desktop_agent.settings import Settings


def notes_for(settings: Settings, folder: Path) -> str:
    return settings.folder_notes.get(_key(folder), "")


def with_notes(settings: Settings, folder: Path, text: str) -> Settings:
    notes = settings.folder_notes | {_key(folder): text.strip()}
    return replace(settings, folder_notes={path: each for path, each in notes.items() if each})


def _key(folder: Path) -> str:
    return str(folder.expanduser().resolve())
