"""What it means to drop files or a folder on the window."""

import os
from pathlib import Path

from PySide6.QtGui import QDropEvent

from desktop_agent.problems import Problem


def dropped_paths(event: QDropEvent) -> list[Path]:
    return [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]


def folder_holding(paths: list[Path]) -> tuple[Path, tuple[str, ...]]:
    """The folder that a drop means, and the part of it that was dropped, if not all."""
    if len(paths) == 1 and paths[0].is_dir():
        return paths[0], ()
    try:
        folder = Path(os.path.commonpath([path.parent for path in paths]))
    except ValueError as error:
        raise Problem(
            "These files are on different drives.", "Put them in one folder first."
        ) from error
    return folder, tuple(path.relative_to(folder).as_posix() for path in paths)
