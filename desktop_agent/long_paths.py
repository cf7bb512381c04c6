"""Paths of more than the 259 characters that Windows usually allows."""

import os
import sys
from contextlib import suppress
from pathlib import Path

_ANY_LENGTH = "\\\\?\\"


def extended(path: Path | str) -> str:
    """A path in the form that the system takes at any length."""
    if sys.platform != "win32" or str(path).startswith(_ANY_LENGTH):
        return str(path)
    full = os.path.abspath(path)
    return _ANY_LENGTH + (f"UNC{full[1:]}" if full.startswith("\\\\") else full)


def longest_path() -> int:
    """For programs that do not use that form. Only an administrator can lift the limit."""
    if sys.platform == "win32":
        import winreg

        settings = r"SYSTEM\CurrentControlSet\Control\FileSystem"
        with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, settings) as key:
            if winreg.QueryValueEx(key, "LongPathsEnabled")[0]:
                return sys.maxsize
        return 259
    return sys.maxsize
