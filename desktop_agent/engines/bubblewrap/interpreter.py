"""The Python that runs the guest, for an engine that has no images."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from desktop_agent.engines.contract import EngineError
from desktop_agent_sandbox.protocol.layout import SOURCE

# Not the person's PATH, which differs between the terminal, the menu and a schedule.
SYSTEM_PATH = "/usr/bin:/usr/local/bin"
NAMES = ("python3", "python3.14", "python3.13", "python3.12", "python3.11")
QUESTION = """
import os, site, sys, sysconfig
assert sys.version_info >= (3, 11)
facts = [sysconfig.get_config_var("SOABI"), sys.implementation.cache_tag]
facts += [os.path.realpath(sys.executable), sys.base_prefix, sysconfig.get_path("stdlib")]
os.write(1, os.fsencode("\\0".join(facts + site.getsitepackages())))
"""


class Interpreter(Struct, frozen=True):
    abi: str
    bytecode_tag: str
    program: Path
    prefix: Path
    library: Path
    # Where packages that are no part of Python have been installed.
    site_folders: tuple[Path, ...]

    def compile_guest(self, source: Path) -> None:
        """The app's own bytecode does not serve a Python of another version."""
        if not any(source.glob(f"*/__pycache__/__init__.{self.bytecode_tag}.pyc")):
            options = ["-qq", "-d", SOURCE, "--invalidation-mode", "unchecked-hash"]
            subprocess.run([self.program, "-I", "-m", "compileall", *options, source], umask=0o022)


def find_interpreter() -> Interpreter:
    """The app's own Python. A frozen app has none that can run alone, so it takes the system's."""
    programs: list[str | None] = [os.path.realpath(sys.executable)]
    if getattr(sys, "frozen", False):
        programs = [shutil.which(name, path=SYSTEM_PATH) for name in NAMES]
    for program in filter(None, programs):
        with suppress(OSError, subprocess.CalledProcessError):
            return _ask(program)
    raise EngineError(
        "Bubblewrap needs Python 3.11 or later, and this system has none.",
        "Install it with the system's package manager, or install Podman, then try again.",
    )


def _ask(program: str) -> Interpreter:
    said = subprocess.check_output([program, "-I", "-S", "-c", QUESTION], stderr=subprocess.DEVNULL)
    abi, bytecode_tag, *paths = os.fsdecode(said).split("\0")
    real_program, prefix, library, *site_folders = map(Path, paths)
    return Interpreter(abi, bytecode_tag, real_program, prefix, library, tuple(site_folders))
