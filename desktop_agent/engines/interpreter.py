"""The Python of this computer's that runs in the sandbox."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from desktop_agent.engines.contract import EngineError
from desktop_agent_sandbox.protocol.layout import SOURCE

# Not the person's PATH, which differs between the terminal, the menu and a schedule.
SYSTEM_PATH = "/usr/bin:/usr/local/bin"
NAMES = ("python3", "python3.14", "python3.13", "python3.12", "python3.11")
# In the installed app, on Windows and macOS.
CARRIED = "sandbox-python"
QUESTION = """
import os, site, sys, sysconfig
assert sys.version_info >= (3, 11)
facts = [sysconfig.get_config_var("SOABI") or sysconfig.get_config_var("EXT_SUFFIX")]
facts += [sys.implementation.cache_tag]
facts += [os.path.realpath(sys.executable), sys.base_prefix, sysconfig.get_path("stdlib")]
os.write(1, os.fsencode("\\0".join(facts + site.getsitepackages())))
"""
# For a program whose files the guest reads, which may be another user, and which shows no window.
QUIETLY: dict[str, Any] = (
    {"creationflags": getattr(subprocess, "CREATE_NO_WINDOW", 0)}
    if sys.platform == "win32"
    else {"umask": 0o022}
)


class Interpreter(Struct, frozen=True):
    """A Python of the host's that can run in the sandbox."""

    abi: str
    bytecode_tag: str
    program: Path
    prefix: Path
    library: Path
    # Where packages that are no part of Python have been installed.
    site_folders: tuple[Path, ...]

    def compile_guest(self, source: Path) -> None:
        """Compile the sandbox's source, if this Python is another version than the app's."""
        if not any(source.glob(f"*/__pycache__/__init__.{self.bytecode_tag}.pyc")):
            options = ["-qq", "-d", SOURCE, "--invalidation-mode", "unchecked-hash"]
            subprocess.run([self.program, "-I", "-m", "compileall", *options, source], **QUIETLY)


def carried_python() -> Path | None:
    """The Python that the installer brought, if it brought one."""
    if not getattr(sys, "frozen", False) or sys.platform == "linux":
        return None
    program = "python.exe" if sys.platform == "win32" else "bin/python3"
    return Path(getattr(sys, "_MEIPASS", ""), CARRIED, program).resolve()


def find_interpreter() -> Interpreter:
    """The app's own Python. A frozen app has none that can run alone, and takes another."""
    if carried := carried_python():
        try:
            return _ask(str(carried))
        except (OSError, subprocess.CalledProcessError) as error:
            raise EngineError(
                f"The sandbox's Python, which is part of the app, does not start ({carried}).",
                "Install the app again. On a company's computer, ask IT to allow that program.",
                str(error),
            ) from error
    # On Windows, that of a virtual environment only starts the real one.
    own = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
    programs: list[str | None] = [own]
    if getattr(sys, "frozen", False):
        programs = [shutil.which(name, path=SYSTEM_PATH) for name in NAMES]
    for program in filter(None, programs):
        with suppress(OSError, subprocess.CalledProcessError):
            return _ask(program)
    raise EngineError(
        "The sandbox needs Python 3.11 or later, and this system has none.",
        "Install it with the system's package manager, or install Podman, then try again.",
    )


def _ask(program: str) -> Interpreter:
    nothing = subprocess.DEVNULL
    command = [program, "-I", "-S", "-c", QUESTION]
    said = subprocess.check_output(command, stdin=nothing, stderr=nothing, **QUIETLY)
    abi, bytecode_tag, *paths = os.fsdecode(said).split("\0")
    real_program, prefix, library, *site_folders = map(Path, paths)
    return Interpreter(abi, bytecode_tag, real_program, prefix, library, tuple(site_folders))
