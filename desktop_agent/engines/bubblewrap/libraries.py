"""The Python that runs in bubblewrap, and its libraries, installed into a folder."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from uv import find_uv_bin

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.engines.contract import EngineError
from desktop_agent.engines.packages.index import download_variables, trusted_certificates
from desktop_agent.engines.recipe import COMPILE_FORMULON, LOCK_FILE, remove_tree
from desktop_agent.engines.remedies import installation_failed
from desktop_agent_sandbox.protocol.layout import FONT_LIST, SOURCE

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
# uv names each download of a megabyte or more, as it starts and as it ends.
DOWNLOAD = re.compile(r"Download(?:ing (\S+) \(([\d.]+)MiB\)|ed (\S+))")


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


def install_packages(target: Path, python: Path, progress: Progress, cancel: Cancel) -> None:
    """Install the sandbox's libraries in `target`, which appears only when it is whole."""
    draft = target.with_name("draft")
    remove_tree(draft)
    draft.mkdir()
    packages, certificates = draft / "packages", draft / "certificates.pem"
    certificates.write_bytes(trusted_certificates())
    variables = os.environ | download_variables() | {"SSL_CERT_FILE": str(certificates)}
    install: list[str | Path] = [find_uv_bin(), "pip", "install", "--python", python]
    install += ["--target", packages, "--requirements", LOCK_FILE, "--require-hashes"]
    install += ["--no-deps", "--only-binary", ":all:", "--link-mode", "copy", "--color", "never"]
    compile_all: list[str | Path] = [python, "-I", "-m", "compileall", "-q", "-j", "0"]
    compile_all += ["-x", "/tests/", "--invalidation-mode", "unchecked-hash", "."]
    try:
        progress("Downloading the libraries", 0.05)
        _run(install, draft, variables, cancel, _counting_downloads(progress))
        progress("Making the libraries quick to start", 0.5)
        _run(compile_all, packages, variables, cancel)
        _list_fonts(packages, python, variables, cancel)
        compile_formulon = COMPILE_FORMULON.read_text("utf-8")
        _run([python, "-ESB", "-c", compile_formulon], packages, variables, cancel)
        packages.rename(target)
    finally:
        remove_tree(draft)


def _counting_downloads(progress: Progress) -> Callable[[str], None]:
    megabytes: dict[str, float] = {}
    here = 0.0

    def hear(line: str) -> None:
        nonlocal here
        if not (found := DOWNLOAD.search(line)):
            return
        started, size, ended = found.groups()
        if started:
            megabytes[started] = float(size) * 2**20 / 1e6
        elif ended in megabytes:
            here += megabytes[ended]
            total = sum(megabytes.values())
            text = f"Downloading the libraries: {here:,.0f} of {total:,.0f} MB"
            progress(text, 0.05 + 0.45 * here / total)

    return hear


def _list_fonts(packages: Path, python: Path, variables: dict[str, str], cancel: Cancel) -> None:
    own_fonts = {"MPLCONFIGDIR": str(packages / FONT_LIST), "MPL_IGNORE_SYSTEM_FONTS": "1"}
    command: list[str | Path] = [python, "-ESB", "-c", "import matplotlib.font_manager"]
    _run(command, packages, variables | own_fonts, cancel)


def _run(
    command: list[str | Path],
    folder: Path,
    variables: dict[str, str],
    cancel: Cancel,
    hear: Callable[[str], None] = lambda line: None,
) -> None:
    log: list[str] = []
    # The shell ends its whole group when the pipe closes: at the end, on Stop, or with the app.
    tether = 'exec 3<&0; (read -r _ <&3; kill 0) >/dev/null 2>&1 & exec "$@"'
    with subprocess.Popen(
        ["/bin/sh", "-c", tether, "sh", *command],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd=folder,
        env=variables,
        # The guest may be another user.
        umask=0o022,
        start_new_session=True,
    ) as process:
        assert process.stdin
        assert process.stdout
        with cancel.waking(process.stdin.close):
            for line in process.stdout:
                log.append(line.decode(errors="replace").rstrip())
                hear(log[-1])
        process.wait()
    cancel.check()
    if process.returncode:
        raise installation_failed("Bubblewrap", log)
