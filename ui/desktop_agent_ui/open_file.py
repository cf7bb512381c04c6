"""Handing a file to the system, without ever starting a program that a run wrote."""

import os
import stat
import sys
from pathlib import Path

from PySide6.QtCore import QProcess, QUrl
from PySide6.QtGui import QDesktopServices

from desktop_agent.folder.special_files import is_harmless


def is_document(path: str | Path) -> bool:
    return is_harmless(Path(path).name)


def safe_to_open(file: Path) -> bool:
    """Whether it is an ordinary document, and no program. This reads the disk."""
    mode = file.lstat().st_mode
    return is_document(file) and stat.S_ISREG(mode) and not (os.name == "posix" and mode & 0o111)


def open_document(file: Path) -> bool:
    return QDesktopServices.openUrl(QUrl.fromLocalFile(file))


def show_in_folder(file: Path) -> bool:
    if sys.platform == "win32":
        return bool(QProcess.startDetached("explorer.exe", ["/select,", str(file)])[0])
    if sys.platform == "darwin":
        return bool(QProcess.startDetached("/usr/bin/open", ["-R", str(file)])[0])
    return QDesktopServices.openUrl(QUrl.fromLocalFile(file.parent))
