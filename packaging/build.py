# /// script
# requires-python = ">=3.11"
# ///
"""Builds installers for this system into dist/, from an environment that holds only what is locked.

uv run --no-project packaging/build.py deb portable | windows windows-all-users | macos
"""

import argparse
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import linux
import macos
import windows
from product import CHECKOUT, FROZEN, HERE, OUTPUT, PYTHON_VERSION, WORK, find_uv, publish, run

ENVIRONMENT = WORK / "environment"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
LIMIT_BYTES = 250_000_000
MAKERS = {
    "linux": {"deb": linux.deb, "portable": linux.portable},
    "win32": {
        "windows": partial(windows.installer, all_users=False),
        "windows-all-users": partial(windows.installer, all_users=True),
    },
    "darwin": {"macos": macos.disk_image},
}[sys.platform]


def make_environment() -> None:
    uv = find_uv()
    if not PYTHON.exists():
        # Windows and macOS get a copy of this Python, and uv's own work wherever they are put.
        movable = [] if sys.platform == "linux" else ["--managed-python"]
        run(uv, "venv", "--clear", *movable, "--python", PYTHON_VERSION, ENVIRONMENT)
    locks = [CHECKOUT / "requirements" / name for name in ("app.lock", "packaging.lock")]
    run(uv, "pip", "sync", "--quiet", "--python", PYTHON, "--require-hashes", *locks)
    run(uv, "pip", "install", "--quiet", "--python", PYTHON, "--no-deps", "--editable", CHECKOUT)


def freeze() -> None:
    # Modules then load faster, and the installer compresses them better together than one by one.
    os.environ["PYINSTALLER_ZLIB_COMPRESSION_LEVEL"] = "0"
    places: list[str | Path] = ["--workpath", WORK / "pyinstaller", "--distpath", FROZEN]
    run(PYTHON, "-m", "PyInstaller", "--noconfirm", *places, HERE / "desktop-agent.spec")


def finish(file: Path) -> None:
    publish(file)
    if file.stat().st_size > LIMIT_BYTES:
        sys.exit(f"A download must stay under {LIMIT_BYTES / 1e6:.0f} MB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="+", choices=MAKERS)
    kinds = parser.parse_args().kinds
    # Every user of the computer must be able to read what is installed.
    os.umask(0o022)
    OUTPUT.mkdir(exist_ok=True)
    try:
        make_environment()
        freeze()
        for kind in kinds:
            finish(MAKERS[kind]())
    except (subprocess.CalledProcessError, OSError) as error:
        sys.exit(f"The build failed: {error}")


if __name__ == "__main__":
    main()
