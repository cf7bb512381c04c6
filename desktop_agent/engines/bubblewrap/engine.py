"""The bubblewrap engine: a sandbox made of the host's system, read-only, and its Python."""

import os
import platform
import select
import shutil
import signal
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

from desktop_agent.engines import identity
from desktop_agent.engines.bubblewrap import network as own_network
from desktop_agent.engines.contract import EngineError, Guest, Launch, Network, Weakness
from desktop_agent.engines.hosted.engine import HostedEngine
from desktop_agent.engines.interpreter import Interpreter
from desktop_agent.engines.remedies import absent, how_to_install, refused
from desktop_agent_sandbox.protocol.layout import ADDED, NODE, PACKAGES, PYTHON, SOURCE

SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
# What programs need from /etc. None of it is about the person.
SYSTEM_SETTINGS = ("/etc/alternatives", "/etc/ld.so.cache")
# Inside /usr, but put there by the person or their company, not by the system.
HIDDEN = ("/usr/local/etc", "/usr/local/src", "/usr/src")
ISOLATION = (
    *("--unshare-net", "--unshare-ipc", "--unshare-pid", "--unshare-uts", "--unshare-cgroup-try"),
    *("--hostname", "sandbox", "--new-session", "--as-pid-1", "--cap-drop", "ALL"),
    *("--proc", "/proc", "--dev", "/dev", "--chdir", "/"),
)


def find_bubblewrap(cache: Path) -> "Bubblewrap":
    program = shutil.which("bwrap")
    if not program:
        raise absent("Bubblewrap")
    # Only running it shows whether the system lets it make namespaces.
    trial = subprocess.run(
        [program, *ISOLATION, *_system(), "/usr/bin/env"], capture_output=True, env={}
    )
    if trial.returncode:
        raise refused("Bubblewrap")
    return Bubblewrap(program, cache / "bubblewrap")


class Bubblewrap(HostedEngine):
    """The engine that needs no image and no service."""

    name = "Bubblewrap"

    def __init__(self, program: str, cache: Path) -> None:
        super().__init__(cache)
        self.owner = identity.working_copy_owner()
        self._program = program

    def launch(self, launch: Launch) -> Guest:
        options = [*ISOLATION, *_system(), *_python(self.python), *_node()]
        options += ["--ro-bind", str(self.packages), PACKAGES]
        for folder in ("/tmp", "/dev/shm"):
            options += ["--perms", "1777", "--size", str(launch.temporary_bytes), "--tmpfs", folder]
        for mount in launch.mounts:
            if mount.target == SOURCE:
                self.python.compile_guest(mount.source)
            if mount.target == ADDED and launch.network != "none":
                options += _finding_names(mount.source / "resolv.conf")
            options += _parents(mount.target)
            options += [
                "--bind" if mount.writable else "--ro-bind",
                str(mount.source),
                mount.target,
            ]
        options += ["--remount-ro", "/dev", "--remount-ro", "/"]
        command = list(launch.command)
        if identity.app_is_root() and launch.user[0] != 0:
            capabilities, shedding = identity.become(launch.user, launch.reads_everything)
            options += [part for name in capabilities for part in ("--cap-add", f"CAP_{name}")]
            # Users of its own, so that the process limit counts this sandbox alone.
            own_users = [] if launch.reads_everything else ["unshare", "--map-current-user"]
            command = shedding + own_users + command
        try:
            return _Wrapped([self._program, *options, *command], launch.network)
        except OSError as error:
            raise EngineError(
                f"Bubblewrap could not start the sandbox: {error.strerror}.", "Try again."
            ) from error

    def weaknesses(self) -> list[Weakness]:
        stricter = "Docker and Podman hold it strictly."
        detail = (
            "Bubblewrap cannot cap memory. It is measured 20 times a second instead, "
            "so a step can pass the limit for a moment."
        )
        found = [Weakness("Memory limit", detail, stricter)]
        version = tuple(map(int, platform.release().partition("-")[0].split(".")[:2]))
        if version < (5, 14):
            detail = "Bubblewrap cannot cap the number of processes before Linux 5.14."
            found.append(Weakness("Process limit", detail, stricter))
        elif identity.app_is_root():
            detail = "Bubblewrap cannot cap processes when root works directly on root's folder."
            found.append(Weakness("Process limit", detail, "Run the app as an ordinary user."))
        if not shutil.which(own_network.PROGRAM):
            fix = how_to_install(own_network.PROGRAM)
            found.append(Weakness("Network", own_network.LACKING, fix))
        return found


def _finding_names(settings: Path) -> list[str]:
    """Options that give what it takes to find a computer by its name."""
    settings.write_text(own_network.name_settings())
    settings.chmod(0o644)
    hosts = ["--ro-bind-try", "/etc/hosts", "/etc/hosts"]
    return ["--ro-bind", str(settings), "/etc/resolv.conf", *hosts]


def _parents(target: str) -> list[str]:
    """Options that make a target's parents, which bubblewrap would close to another user."""
    return [part for parent in Path(target).parents[-2::-1] for part in ("--dir", str(parent))]


def _system() -> list[str]:
    options = ["--dir", "/etc", "--dir", "/opt"]
    for path in SYSTEM:
        if os.path.islink(path):
            options += ["--symlink", os.readlink(path), path]
        else:
            options += ["--ro-bind-try", path, path]
    for path in SYSTEM_SETTINGS:
        options += ["--ro-bind-try", path, path]
    home = os.path.realpath(Path.home())
    for path in (*HIDDEN, home):
        if path.startswith("/usr/") and os.path.isdir(path) and not os.path.islink(path):
            options += _emptied(path)
    return options


def _python(python: Interpreter) -> list[str]:
    """Options that mount the interpreter and its standard library, and nothing around them."""
    prefix, libraries = python.prefix, python.library.parent
    options = ["--dir", PYTHON, "--dir", f"{PYTHON}/bin"]
    options += ["--ro-bind", str(python.program), f"{PYTHON}/bin/python3"]
    options += ["--symlink", "python3", f"{PYTHON}/bin/python"]
    options += ["--ro-bind", str(libraries), str(PYTHON / libraries.relative_to(prefix))]
    for folder in python.site_folders:
        if folder.is_relative_to(libraries) and folder.is_dir():
            options += _emptied(str(PYTHON / folder.relative_to(prefix)))
    return options


def _node() -> list[str]:
    """Options that mount the `node` program alone, as nvm keeps it in the person's home."""
    program = Path(shutil.which("node") or "/").resolve()
    # A version manager's stand-in has another name, and is of no use without the rest.
    if program.name != "node" or str(program.parent) in ("/usr/bin", "/usr/local/bin"):
        return []
    return ["--dir", NODE, "--ro-bind", str(program), f"{NODE}/node"]


def _emptied(path: str) -> list[str]:
    return ["--tmpfs", path, "--remount-ro", path]


class _Wrapped:
    """A running bubblewrap process, as a `Guest`."""

    def __init__(self, command: list[str], network: Network) -> None:
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                command,
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=subprocess.PIPE,
                env={"PATH": "/usr/bin:/bin"},
                start_new_session=True,
            )
        self._stderr = b""
        self._slirp: subprocess.Popen[bytes] | None = None
        if network != "none":
            self._connect()

    def _connect(self) -> None:
        # Once it speaks, bubblewrap has made the namespace. No step is sent before this returns.
        waiting = select.poll()
        waiting.register(self._socket, select.POLLIN)
        waiting.poll()
        try:
            for child in self._children():
                self._slirp = own_network.connect(child)
        except BaseException:
            self.kill()
            self._socket.close()
            self._process.communicate()
            raise

    def _children(self) -> list[int]:
        pid = self._process.pid
        with suppress(OSError):
            if self._process.poll() is None:
                return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
        return []

    def read(self) -> bytes:
        with suppress(OSError):
            if piece := self._socket.recv(1 << 20):
                return piece
        self._socket.close()
        self._stderr = self._process.communicate()[1]
        if self._slirp:
            self._slirp.communicate()
        return b""

    def write(self, data: bytes) -> None:
        self._socket.sendall(data)

    def last_words(self) -> str:
        return self._stderr.decode(errors="replace")

    def switch_network(self, network: Network) -> bool:
        return False

    def kill(self) -> None:
        # The end of the sandbox's first process ends all the others, and then bubblewrap.
        # Its own --die-with-parent would also fire when the thread that started it ends.
        with suppress(OSError):
            for child in self._children():
                os.kill(child, signal.SIGKILL)
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(5)
