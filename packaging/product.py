"""The names and places that every part of the build shares."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parent
WORK = CHECKOUT / "build"
OUTPUT = CHECKOUT / "dist"

NAME = "Desktop Agent"
COMMAND = "desktop-agent"
(VERSION,) = re.findall(
    r'__version__ = "(.+)"', (CHECKOUT / "desktop_agent/__init__.py").read_text("utf-8")
)
PYTHON_VERSION = "3.11"
# What Help › Check for Updates asks. Without it, the app asks nobody.
RELEASE_ADDRESS = os.environ.get("DESKTOP_AGENT_RELEASE_ADDRESS", "")
LOGO = CHECKOUT / "ui/desktop_agent_ui/theme/app.svg"
FROZEN = WORK / "frozen"
BUNDLE = FROZEN / COMMAND
LICENCES = WORK / "licences.txt"


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True)


def find_uv() -> str:
    return os.environ.get("UV") or shutil.which("uv") or sys.exit("The build needs uv.")


def publish(file: Path) -> None:
    """Put its checksum beside a finished file."""
    with file.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
    file.with_name(f"{file.name}.sha256").write_bytes(f"{digest}  {file.name}\n".encode())
    print(f"{file.relative_to(CHECKOUT)}: {file.stat().st_size / 1e6:.0f} MB", flush=True)
