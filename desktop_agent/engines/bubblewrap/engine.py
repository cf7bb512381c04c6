"""The bubblewrap engine: a sandbox made of the host's system, read-only, and its Python."""

import os
import platform
import shutil
import signal
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.engines import identity
from desktop_agent.engines.bubblewrap.libraries import (
    Interpreter,
    find_interpreter,
    install_packages,
)
from desktop_agent.engines.contract import EngineError, Guest, Launch, Network, Weakness
from desktop_agent.engines.recipe import fingerprint, remove_tree, sole_builder
from desktop_agent.engines.remedies import absent, refused
from desktop_agent.engines.session.mounts import is_idle
from desktop_agent_sandbox.protocol.layout import NODE, PACKAGES, PYTHON, SOURCE

SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
# What programs need from /etc. None of it is about the person.
SYSTEM_SETTINGS = ("/etc/alternatives", "/etc/ld.so.cache")
OFFLINE = ("--unshare-net",)
# What it takes to find a computer by its name.
NAME_SETTINGS = ("/etc/resolv.conf", "/etc/hosts")
# Inside /usr, but put there by the person or their company, not by the system.
HIDDEN = ("/usr/local/etc", "/usr/local/src", "/usr/src")
ISOLATION = (
    *("--unshare-ipc", "--unshare-pid", "--unshare-uts", "--unshare-cgroup-try"),
    *("--hostname", "sandbox", "--new-session", "--as-pid-1", "--cap-drop", "ALL"),
    *("--proc", "/proc", "--dev", "/dev", "--chdir", "/"),
)


def find_bubblewrap(cache: Path) -> "Bubblewrap":
    program = shutil.which("bwrap")
    if not program:
        raise absent("Bubblewrap")
    # Only running it shows whether the system lets it make namespaces.
    trial = subprocess.run(
        [program, *ISOLATION, *OFFLINE, *_system(), "/usr/bin/env"], capture_output=True, env={}
    )
    if trial.returncode:
        raise refused("Bubblewrap")
    return Bubblewrap(program, cache / "bubblewrap")


class Bubblewrap:
    """The engine that needs no image and no service."""

    name = "Bubblewrap"

    def __init__(self, program: str, cache: Path) -> None:
        self.owner = identity.working_copy_owner()
        self.cache = cache
        self._program = program
        self.python = find_interpreter()
        self.recipe = fingerprint(self.python.abi)
        self.packages = cache / f"packages-{self.recipe}"

    def is_prepared(self) -> bool:
        return self.packages.is_dir()

    def prepare(self, progress: Progress, cancel: Cancel) -> None:
        if self.is_prepared():
            return
        with sole_builder(self.cache, progress, cancel):
            if not self.is_prepared():
                install_packages(self.packages, self.python.program, progress, cancel)
                self.remove_superseded()

    def remove_superseded(self) -> None:
        """Remove earlier libraries, unless a sandbox is running that may have them mounted."""
        for packages in set(self.cache.glob("packages-*")) - {self.packages}:
            if is_idle(self):
                # In one move, since a folder of that name is taken to be whole.
                remove_tree(packages.rename(self.cache / f"old-{packages.name}"))

    def network(self) -> Network:
        return "host"

    def launch(self, launch: Launch) -> Guest:
        options = [*ISOLATION, *_system(), *_python(self.python), *_node()]
        options += ["--ro-bind", str(self.packages), PACKAGES]
        if launch.network == "none":
            options += OFFLINE
        else:
            options += [part for path in NAME_SETTINGS for part in ("--ro-bind-try", path, path)]
        for folder in ("/tmp", "/dev/shm"):
            options += ["--perms", "1777", "--size", str(launch.temporary_bytes), "--tmpfs", folder]
        for mount in launch.mounts:
            if mount.target == SOURCE:
                self.python.compile_guest(mount.source)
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
            return _Wrapped([self._program, *options, *command])
        except OSError as error:
            raise EngineError(
                f"Bubblewrap could not start the sandbox: {error.strerror}.", "Try again."
            ) from error

    def discard(self, name: str) -> None:
        """Do nothing: its processes end with the app, and it leaves nothing else."""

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
        return found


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

    def __init__(self, command: list[str]) -> None:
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

    def read(self) -> bytes:
        with suppress(OSError):
            if piece := self._socket.recv(1 << 20):
                return piece
        self._socket.close()
        self._stderr = self._process.communicate()[1]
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
        pid = self._process.pid
        if self._process.poll() is None:
            with suppress(OSError):
                for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
                    os.kill(int(child), signal.SIGKILL)
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(5)
