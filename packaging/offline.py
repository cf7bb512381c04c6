# /// script
# requires-python = ">=3.11"
# dependencies = ["packaging"]
# ///
"""Builds the sandbox's libraries into one file in dist/, for computers that reach no package index.

uv run --no-project packaging/offline.py windows | macos

Any system can build either. The app checks each library against its lock as it installs it.
"""

import argparse
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from packaging.markers import Marker
from product import CHECKOUT, COMMAND, OUTPUT, PYTHON_VERSION, VERSION, WORK, find_uv, publish, run

LOCKS = sorted((CHECKOUT / "sandbox/desktop_agent_sandbox").glob("*.lock"))
# Each system as Python names it, and as its wheels do.
SYSTEMS = {"windows": ("win32", "win_amd64"), "macos": ("darwin", "macosx_14_0_arm64")}


def bundle(system: str) -> Path:
    uv, (platform, tag) = find_uv(), SYSTEMS[system]
    wheels = WORK / f"{system}-wheels"
    shutil.rmtree(wheels, ignore_errors=True)
    wheels.mkdir(parents=True)
    for lock in LOCKS:
        needed = wheels / lock.name
        needed.write_text(_for_system(lock, platform), "utf-8")
        options = ["--no-deps", "--require-hashes", "--only-binary=:all:", f"--platform={tag}"]
        options += [f"--python-version={PYTHON_VERSION}", f"--dest={wheels}", "--quiet"]
        run(uv, "tool", "run", "--quiet", "pip", "download", *options, "--requirement", needed)
    file = OUTPUT / f"{COMMAND}-{VERSION}-{system}-libraries.zip"
    # Wheels are compressed already.
    with zipfile.ZipFile(file, "w", zipfile.ZIP_STORED) as archive:
        for wheel in sorted(wheels.glob("*.whl")):
            archive.write(wheel, wheel.name)
    return file


def _for_system(lock: Path, platform: str) -> str:
    """The lock's lines for that system. pip would judge their conditions by this one."""
    text = lock.read_text("utf-8").replace("\\\n", "")
    facts = {"sys_platform": platform, "python_version": PYTHON_VERSION}
    return "".join(
        f"{pin} {hashes}\n"
        for pin, condition, hashes in re.findall(r"(?m)^(\S+==\S+) (?:; (.+?))? *(--hash.*)", text)
        if not condition or Marker(condition).evaluate(facts)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("system", choices=SYSTEMS)
    system = parser.parse_args().system
    OUTPUT.mkdir(exist_ok=True)
    try:
        publish(bundle(system))
    except (subprocess.CalledProcessError, OSError) as error:
        sys.exit(f"The build failed: {error}")


if __name__ == "__main__":
    main()
