"""Fetches wheels for the sandbox, on the host's side. They are unpacked, and never built or run."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib.metadata import distributions
from pathlib import Path
from platform import libc_ver, machine, python_version
from tempfile import mkdtemp
from typing import Any

from uv import find_uv_bin

from desktop_agent.cancel import Cancel
from desktop_agent.engines.interpreter import QUIETLY, carried_python
from desktop_agent.engines.packages.index import (
    BLOCKED,
    download_variables,
    local_wheels,
    trusted_certificates,
)
from desktop_agent.engines.packages.requirements import Requirement, checked_pins
from desktop_agent.engines.recipe import BUNDLED_WHEELS, remove_tree
from desktop_agent.problems import Problem
from desktop_agent.storage import put_in_place
from desktop_agent_sandbox.protocol.messages import Platform

AT_ONCE = 4
# The versions of the C library that uv has a name for.
GLIBC_MINORS = (17, 28, *range(31, 41))
LAUNCHER = """#!/usr/bin/env python3
import sys
from importlib.metadata import EntryPoint
sys.exit(EntryPoint("", {target!r}, "").load()())
"""
UNREACHABLE = (
    "The package index could not be reached.",
    "Check that this computer is online. Behind a company proxy, set HTTPS_PROXY or PIP_INDEX_URL.",
)
# By the sign in uv's message. Its own words can hold the index's address, with a password.
FAILURES = {
    r"No space left|Permission denied|Read-only file": (
        "The package could not be written to the app's cache.",
        "Check that the disk has room and that you may write there.",
    ),
    r"Hash mismatch": (
        "The package index gave another file than the one that this app was tested with.",
        "Try again later. If it goes on, tell whoever runs your package index.",
    ),
    **BLOCKED,
    r"401 Unauthorized|403 Forbidden|authentication": (
        "The package index refused this computer.",
        "Check the index's address and password in pip's settings.",
    ),
    r"python-build-standalone|No interpreter found|Python installation": (
        "Fetching packages needs a Python on this computer, and none could be downloaded.",
        "Install Python 3, then try again.",
    ),
    r"Failed to fetch|Failed to download|error sending request|Request failed": UNREACHABLE,
    r"no usable wheels|no wheels|building from source is disabled": (
        "That package, or one that it needs, has no wheel for the sandbox's system and Python.",
        "Packages are never built from source, so use another one.",
    ),
    r"not found in the (package registry|provided package locations)": (
        "The package index has no such package, or lacks one that it needs.",
        "Check the name: a package can be named otherwise than its module.",
    ),
    r"No solution found": (
        "No version of that package fits the request and the libraries that the sandbox has, "
        "which are never replaced.",
        "Ask for no version, or use another package.",
    ),
}


def resolve(
    wanted: Sequence[Requirement],
    present: Mapping[str, str],
    platform: Platform,
    cache: Path,
    cancel: Cancel,
) -> dict[str, str]:
    """The versions of all that `wanted` needs beyond `present`, which stays as it is."""
    with _uv(platform, cache, cancel) as uv:
        pins = (f"{name}=={version}" for name, version in present.items())
        (uv.folder / "present.txt").write_text("\n".join(pins), "utf-8")
        (uv.folder / "wanted.txt").write_text("\n".join(map(str, wanted)), "utf-8")
        command = ["compile", "wanted.txt", "--constraints", "present.txt", "--no-annotate"]
        try:
            listed = uv.run(*command)
        except Problem as problem:
            if (problem.cause, problem.fix) not in (UNREACHABLE, *BLOCKED.values()):
                raise
            try:
                listed = uv.run(*command, "--offline")
            except Problem:
                raise problem from None
    found = checked_pins(dict(re.findall(r"(?m)^([\w.-]+)==(\S+)", listed)))
    return {name: version for name, version in found.items() if name not in present}


def fetch(
    homes: Mapping[tuple[str, str], Path],
    hashes: Mapping[str, Sequence[str]],
    platform: Platform,
    cache: Path,
    advance: Callable[[float], None],
    cancel: Cancel,
) -> None:
    """Unpacks each name and version in its home, which appears only when it is whole.

    A package that has `hashes` must match one of them.
    """
    with _uv(platform, cache, cancel) as uv, ThreadPoolExecutor(AT_ONCE) as pool:
        started = [
            pool.submit(_unpack, uv, name, version, hashes.get(name, ()), home)
            for (name, version), home in homes.items()
        ]
        for done, unpacking in enumerate(started, 1):
            if error := unpacking.exception():
                pool.shutdown(cancel_futures=True)
                raise error
            advance(done / len(started))


def install_here(lock: Path, home: Path, cancel: Cancel) -> None:
    """Unpacks all that a lock pins, for the app's own Python. `home` appears only when whole."""
    with _uv(_this_computer(), home.parent, cancel) as uv:
        options = ["--no-deps", "--require-hashes", "--target", "draft", "--link-mode", "hardlink"]
        shutil.copy(lock, uv.folder / "wanted.txt")
        uv.run("install", "--requirements", "wanted.txt", *options)
        # Another process may have got there first.
        if not home.is_dir():
            put_in_place(uv.folder / "draft", home)


def _this_computer() -> Platform:
    machines = {"amd64": "x86_64", "arm64": "aarch64"}
    kind = machine().lower()
    system: Any = {"win32": "windows", "darwin": "macos"}.get(sys.platform, "linux")
    glibc_minor = int((libc_ver()[1] or "2.0").split(".")[1])
    return Platform(python_version(), machines.get(kind, kind), glibc_minor, {}, system)


class _Uv:
    def __init__(self, platform: Platform, cache: Path, folder: Path, cancel: Cancel) -> None:
        self.folder = folder
        self._cancel = cancel
        certificates = folder / "certificates.pem"
        certificates.write_bytes(trusted_certificates())
        own = {"SSL_CERT_FILE": str(certificates), "UV_PYTHON_INSTALL_DIR": str(cache / "python")}
        self._variables = {"UV_HTTP_RETRIES": "1", **os.environ, **download_variables(), **own}
        self._options = ["--python-platform", _target(platform)]
        self._options += ["--python-version", platform.python, "--only-binary", ":all:"]
        self._options += ["--cache-dir", str(cache / "uv"), "--color", "never", *local_wheels()]
        self.bundled = cache / Path(BUNDLED_WHEELS).name
        # uv wants a Python, if only to look at. Where the installed app has none, uv finds one.
        python = carried_python() if getattr(sys, "frozen", False) else sys.executable
        self._options += ["--python", str(python)] if python else []
        ours = "{}.{}.".format(*sys.version_info)
        self.can_compile = bool(python) and platform.python.startswith(ours)

    def run(self, *arguments: str) -> str:
        self._cancel.check()
        # uv refuses a flag that is given twice.
        options = [each for each in self._options if each != "--no-index" or each not in arguments]
        with (
            subprocess.Popen(
                [find_uv_bin(), "pip", *arguments, *options],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=self.folder,
                env=self._variables,
                encoding="utf-8",
                errors="replace",
                **QUIETLY,
            ) as process,
            self._cancel.waking(process.kill),
        ):
            output, errors = process.communicate()
        self._cancel.check()
        if process.returncode:
            raise _failure(errors)
        return str(output)


def _target(platform: Platform) -> str:
    """uv's name for the platform."""
    glibc = max(minor for minor in GLIBC_MINORS if minor <= max(platform.glibc_minor, 17))
    systems = {"windows": "pc-windows-msvc", "macos": "apple-darwin"}
    return f"{platform.machine}-{systems.get(platform.system, f'manylinux_2_{glibc}')}"


@contextmanager
def _uv(platform: Platform, cache: Path, cancel: Cancel) -> Iterator[_Uv]:
    cache.mkdir(parents=True, exist_ok=True)
    folder = Path(mkdtemp(prefix="draft-", dir=cache))
    try:
        yield _Uv(platform, cache, folder, cancel)
    finally:
        remove_tree(folder)


def _unpack(uv: _Uv, name: str, version: str, hashes: Sequence[str], home: Path) -> None:
    draft = uv.folder / f"{name}-{version}"
    wanted = uv.folder / f"{name}.pin"
    wanted.write_text(" --hash=".join([f"{name}=={version}", *hashes]), "utf-8")
    options = ["--no-deps", "--target", str(draft), "--link-mode", "hardlink"]
    # The guest cannot keep bytecode. Compiling reads a file, and does not run it.
    options += ["--compile-bytecode"] if uv.can_compile else []
    if any(uv.bundled.glob(f"{name.replace('-', '_')}-{version}-*.whl")):
        options += [f"--find-links={uv.bundled}", "--no-index"]
    uv.run("install", "--requirements", wanted.name, *options, *["--require-hashes"] * bool(hashes))
    _write_launchers(draft)
    home.parent.mkdir(parents=True, exist_ok=True)
    try:
        put_in_place(draft, home)
    except OSError:
        # Another process may have got there first.
        if not home.is_dir():
            raise


def _write_launchers(package: Path) -> None:
    """Those that uv writes start the host's Python."""
    for distribution in distributions(path=[str(package)]):
        for point in distribution.entry_points.select(group="console_scripts"):
            if re.fullmatch(r"\w[\w.-]*", point.name):
                launcher = package / "bin" / point.name
                launcher.parent.mkdir(exist_ok=True)
                launcher.unlink(missing_ok=True)
                launcher.write_bytes(LAUNCHER.format(target=point.value).encode())
                launcher.chmod(0o755)


def _failure(errors: str) -> Problem:
    said = " ".join(re.sub("[│├╰─▶×]", " ", errors).split())
    for sign, (cause, fix) in FAILURES.items():
        if re.search(sign, said):
            return Problem(cause, fix)
    without_addresses = re.sub(r"\w+://\S+", "(an address)", said)
    return Problem(f"The package could not be installed: {without_addresses[-300:]}")
