"""The sandbox's libraries, installed into a folder. What an earlier try achieved is kept."""

import os
import re
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil
from uv import find_uv_bin

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.engines.contract import EngineError
from desktop_agent.engines.hosted import bundle
from desktop_agent.engines.interpreter import QUIETLY
from desktop_agent.engines.packages.index import download_variables, trusted_certificates
from desktop_agent.engines.recipe import (
    BUNDLED_WHEELS,
    COMPILE_FORMULON,
    LOCK_FILE,
    remove_tree,
)
from desktop_agent.engines.remedies import installation_failed
from desktop_agent.settings import find_bundle
from desktop_agent.storage import put_in_place
from desktop_agent_sandbox.protocol.layout import FONT_LIST

# uv names each download of a megabyte or more, as it starts and as it ends.
DOWNLOAD = re.compile(r"Download(?:ing (\S+) \(([\d.]+)MiB\)|ed (\S+))")
# The shell ends its whole group when the pipe closes: at the end, on Stop, or with the app.
TETHER = ("/bin/sh", "-c", 'exec 3<&0; (read -r _ <&3; kill 0) >/dev/null 2>&1 & exec "$@"', "sh")


class Installation:
    def __init__(self, engine: str, python: Path, progress: Progress, cancel: Cancel) -> None:
        self._engine = engine
        self._python = python
        self._progress = progress
        self._cancel = cancel

    def into(self, target: Path, share: Callable[[Path], None]) -> None:
        """`target` appears only when it is whole. `share` is given it while it is empty."""
        draft = target.with_name("draft")
        # Named for its recipe, since an upgrade may come between two tries.
        unpacked = draft / target.name.removeprefix("packages-")
        if not unpacked.is_dir():
            partial = draft / "partial"
            remove_tree(partial)
            partial.mkdir(parents=True)
            share(partial)
            self._fetch(partial, draft, target.parent / BUNDLED_WHEELS)
            put_in_place(partial, unpacked)
        self._finish(unpacked)
        put_in_place(unpacked, target)
        remove_tree(draft)

    def _fetch(self, packages: Path, draft: Path, wheels: Path) -> None:
        certificates = draft / "certificates.pem"
        certificates.write_bytes(trusted_certificates())
        variables = download_variables() | {"SSL_CERT_FILE": str(certificates)}
        if sys.platform != "linux":
            # uv keeps each finished download there. Linux shares the cache of the person's own uv.
            variables["UV_CACHE_DIR"] = str(draft / "uv")
        install: list[str | Path] = [find_uv_bin(), "pip", "install", "--python", self._python]
        install += ["--target", packages, "--requirements", LOCK_FILE, "--require-hashes"]
        install += ["--no-deps", "--only-binary", ":all:", "--link-mode=copy", "--color=never"]
        unfit: EngineError | None = None
        if offline := find_bundle():
            try:
                bundle.unpack(offline, wheels, self._progress, self._cancel)
                self._progress("Installing the libraries from the bundle", 0.2)
                self._from_bundle(offline, install, wheels, variables)
                _keep_unused(wheels, packages)
                return
            except EngineError as error:
                # One that an earlier version left must not stand in the way of a download.
                unfit = error
                remove_tree(wheels)
        try:
            self._progress("Downloading the libraries", 0.05)
            self._run(install, draft, variables, _counting_downloads(self._progress))
        except EngineError as error:
            raise (unfit or error) from None

    def _from_bundle(
        self, file: Path, install: list[str | Path], wheels: Path, variables: dict[str, str]
    ) -> None:
        try:
            self._run([*install, "--no-index", "--find-links", wheels], wheels, variables)
        except EngineError as error:
            if not re.search(r"(?i)no solution|hash mismatch|zip|no distribution", error.details):
                raise
            cause = f"{file} does not hold the libraries that this version of the app needs."
            raise EngineError(cause, bundle.RIGHT_BUNDLE, error.details) from None

    def _finish(self, packages: Path) -> None:
        self._progress("Making the libraries quick to start", 0.5)
        compile_all = ["-I", "-m", "compileall", "-q", "-j", "0", "-x", r"[/\\]tests[/\\]"]
        self._run([self._python, *compile_all, "--invalidation-mode=unchecked-hash", "."], packages)
        self._progress("Listing the fonts", 0.85)
        own_fonts = {"MPLCONFIGDIR": str(packages / FONT_LIST), "MPL_IGNORE_SYSTEM_FONTS": "1"}
        script: list[str | Path] = [self._python, "-ESB", "-c"]
        self._run([*script, "import matplotlib.font_manager"], packages, own_fonts)
        self._progress("Preparing the calculation of formulas", 0.9)
        self._run([*script, COMPILE_FORMULON.read_text("utf-8")], packages)

    def _run(
        self,
        command: list[str | Path],
        folder: Path,
        variables: dict[str, str] | None = None,
        hear: Callable[[str], None] = lambda line: None,
    ) -> None:
        log: list[str] = []
        with subprocess.Popen(
            command if sys.platform == "win32" else [*TETHER, *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=folder,
            env=os.environ | (variables or {}),
            start_new_session=True,
            **QUIETLY,
        ) as process:
            assert process.stdout
            with self._cancel.waking(lambda: _end(process)):
                for line in process.stdout:
                    log.append(line.decode(errors="replace").rstrip())
                    hear(log[-1])
            process.wait()
        self._cancel.check()
        if process.returncode:
            raise installation_failed(self._engine, log)


def _end(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        with suppress(psutil.Error):
            parent = psutil.Process(process.pid)
            for each in (*parent.children(recursive=True), parent):
                with suppress(psutil.Error):
                    each.kill()
    elif process.stdin:
        process.stdin.close()


def _keep_unused(wheels: Path, packages: Path) -> None:
    """Those are OCR's, which is installed when a scan is first read."""
    installed = set(map(_name, packages.glob("*.dist-info")))
    for wheel in wheels.iterdir():
        if _name(wheel) in installed:
            wheel.unlink()


def _name(file: Path) -> str:
    """The name and version of a wheel, or of the record that its installation left."""
    return "-".join(file.name.removesuffix(".dist-info").lower().split("-")[:2])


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
