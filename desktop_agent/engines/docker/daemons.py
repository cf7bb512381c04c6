"""The connection to Docker or Podman, or the reason why there is none."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import docker
from docker import APIClient
from docker.errors import APIError

from desktop_agent.engines.contract import EngineError
from desktop_agent.engines.docker.containers import ContainerEngine
from desktop_agent.engines.docker.errors import UNREACHABLE
from desktop_agent.engines.remedies import absent, refused, stopped

FIRST_ANSWER_SECONDS = 10
ANSWER_SECONDS = 300
WINDOWS_ACCESS_DENIED = 5
LOCAL_HOSTS = ("localhost", "localnpipe", "127.0.0.1", "::1")
# An app opened from the desktop may not have these programs on its PATH.
DOCKER_DESKTOP = ("/Applications/Docker.app", "C:/Program Files/Docker")
# The shell waits on a pipe from the app, which closes however the app ends.
PODMAN_SERVICE = """
"$1" system service --time=0 "unix://$2/socket" 2>"$2/log" &
read -r _
kill $!
wait
command -p rm -r "$2"
"""


def connect_docker(cache: Path) -> ContainerEngine:
    address = os.environ.get("DOCKER_HOST", "")
    _require_local("Docker", address)
    socket_file = address.removeprefix("unix://") or "/var/run/docker.sock"
    installed = shutil.which("docker") or any(map(os.path.exists, (socket_file, *DOCKER_DESKTOP)))
    return _connect(
        "Docker", lambda: docker.from_env(timeout=FIRST_ANSWER_SECONDS).api, bool(installed), cache
    )


def connect_podman(cache: Path) -> ContainerEngine:
    def at(address: str) -> ContainerEngine:
        return _connect(
            "Podman", lambda: APIClient(address, timeout=FIRST_ANSWER_SECONDS), True, cache
        )

    if address := os.environ.get("CONTAINER_HOST"):
        _require_local("Podman", address)
        return at(address)
    program = shutil.which("podman") or shutil.which("podman", path="/opt/podman/bin")
    if not program:
        raise absent("Podman")
    if sys.platform != "linux":
        return at(_machine_address(program))
    runtime = "/run" if os.getuid() == 0 else os.environ.get("XDG_RUNTIME_DIR")
    if runtime and os.path.exists(enabled := f"{runtime}/podman/podman.sock"):
        with suppress(EngineError):
            return at(f"unix://{enabled}")
    return at(_own_service.address(program))


def _connect(
    name: str, client: Callable[[], APIClient], installed: bool, cache: Path
) -> ContainerEngine:
    try:
        api = client()
        _require_local(name, api.base_url)
        # Podman can stand behind Docker's socket.
        parts = api.version().get("Components") or ()
        if any("Podman" in part["Name"] for part in parts):
            name = "Podman"
        engine = ContainerEngine(name, api, cache / name.lower())
    except UNREACHABLE as error:
        if any(map(_is_refusal, _causes(error))):
            raise refused(name) from error
        raise (stopped(name) if installed else absent(name)) from error
    api.timeout = ANSWER_SECONDS
    return engine


def _require_local(name: str, address: str) -> None:
    parts = urlsplit(address)
    if (
        address
        and not parts.scheme.endswith(("unix", "npipe"))
        and parts.hostname not in LOCAL_HOSTS
    ):
        raise EngineError(
            f"{name} is set to use another computer, which cannot see your folder.",
            f"Point {name} at this computer, or choose another engine in Settings.",
        )


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _is_refusal(error: BaseException) -> bool:
    return (
        isinstance(error, PermissionError)
        or (isinstance(error, APIError) and error.status_code in (401, 403))
        or getattr(error, "winerror", None) == WINDOWS_ACCESS_DENIED
    )


def _machine_address(program: str) -> str:
    """The address of the virtual machine in which Podman runs on macOS and Windows."""
    scheme, kind = ("npipe", "Pipe") if sys.platform == "win32" else ("unix", "Socket")
    command = [
        program,
        "machine",
        "inspect",
        "--format",
        f"{{{{.ConnectionInfo.Podman{kind}.Path}}}}",
    ]
    try:
        path = subprocess.check_output(
            command,
            encoding="utf-8",
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=FIRST_ANSWER_SECONDS,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except (OSError, subprocess.SubprocessError) as error:
        raise stopped("Podman") from error
    return f"{scheme}://" + path.strip().replace("\\", "/")


class _PodmanService:
    """Podman's API on a private socket, for as long as the app runs."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._shell: subprocess.Popen[bytes] | None = None
        self._folder = Path()

    def address(self, program: str) -> str:
        with self._lock:
            if not self._is_listening():
                self._start(program)
            return f"unix://{self._folder}/socket"

    def _is_listening(self) -> bool:
        if self._shell is None:
            return False
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self._folder / "socket")) == 0

    def _start(self, program: str) -> None:
        if self._shell:
            self._shell.communicate()
        self._folder = Path(tempfile.mkdtemp(prefix="desktop-agent-podman-"))
        self._shell = subprocess.Popen(
            ["/bin/sh", "-c", PODMAN_SERVICE, "sh", program, self._folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            # When a sandbox runs out of memory, Podman leaves a file named `oom` where it runs.
            cwd=self._folder,
            start_new_session=True,
        )
        deadline, log = time.monotonic() + 2 * FIRST_ANSWER_SECONDS, self._folder / "log"
        while not self._is_listening():
            said = log.read_text(errors="replace") if log.exists() else ""
            if "Error:" in said or time.monotonic() > deadline:
                raise EngineError(
                    f"Podman is installed but does not start. {said.strip()[-500:]}".strip(),
                    "Run “podman info” in a terminal to see why, or choose another engine.",
                )
            time.sleep(0.02)


_own_service = _PodmanService()
