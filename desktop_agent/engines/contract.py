"""The contract of every engine. Failed code is a result; a failed engine is an `EngineError`."""

from pathlib import Path
from typing import Literal, Protocol

from msgspec import Struct

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.problems import Problem
from desktop_agent.settings import SandboxLimits
from desktop_agent_sandbox.protocol.layout import FOLDER, Bounds

__all__ = [
    "FOLDER",
    "Engine",
    "EngineAbsent",
    "EngineError",
    "Features",
    "Guest",
    "Launch",
    "Mount",
    "Network",
    "Weakness",
]

# A sandbox has no network, or one of its own, in which `localhost` is not the host.
Network = Literal["none", "own"]


class EngineError(Problem):
    """The sandbox cannot be prepared or started."""


class EngineAbsent(EngineError):
    """The engine is not installed, which matters only if no other is."""


class Mount(Struct, frozen=True):
    """A file or folder of the host's that a sandbox is given."""

    source: Path
    # An absolute path in the guest.
    target: str
    writable: bool


class Features(Struct, frozen=True):
    """What an engine can do with the host's files. The guest tells which languages it has."""

    # Whether it puts each mount at its target, be it a single file inside another mount.
    mounts: bool = True
    # Whether it can be given the person's own folder, and not only a copy.
    real_folders: bool = True


class Launch(Struct, frozen=True):
    """One sandbox, as an engine needs to know it."""

    name: str
    # For an engine with mounts. The others start a supervisor of their own.
    command: tuple[str, ...]
    mounts: tuple[Mount, ...]
    limits: SandboxLimits
    # The user and group whose files the guest makes.
    user: tuple[int, int]
    # Set where root looks at files that `user` could not otherwise open.
    reads_everything: bool
    network: Network = "none"

    @property
    def bounds(self) -> Bounds:
        limits = self.limits
        return Bounds(limits.memory_mb << 20, limits.processes, limits.disk_mb << 20)

    @property
    def temporary_bytes(self) -> int:
        """The size of /tmp and of /dev/shm, which are held in memory."""
        return min(self.limits.memory_mb // 4, self.limits.disk_mb) << 20


class Weakness(Struct, frozen=True):
    """A limit that an engine cannot hold on this computer."""

    limit: str
    detail: str
    fix: str = ""


class Guest(Protocol):
    """The pipes of a running sandbox."""

    def read(self) -> bytes:
        """Wait for some standard output. Empty once the sandbox has ended."""

    def write(self, data: bytes) -> None:
        """Send to its standard input. Raises `OSError` once the sandbox has ended."""

    def last_words(self) -> str:
        """The end of its standard error, once it has ended."""

    def switch_network(self, network: Network) -> bool:
        """Change its network. False if that takes a new sandbox, and this one must be ended."""

    def kill(self) -> None:
        """End every process in it, and let `read` return."""


class Engine(Protocol):
    """What provides sandboxes: Docker, Podman, bubblewrap, or a part of Windows or macOS."""

    @property
    def name(self) -> str:
        """The engine's name, as people know it."""

    @property
    def owner(self) -> tuple[int, int] | None:
        """Who must own a working copy for the guest to write it. None: the app's own user."""

    @property
    def features(self) -> Features: ...

    @property
    def cache(self) -> Path:
        """Where this engine keeps what it can make again."""

    @property
    def recipe(self) -> str:
        """A name for what `prepare` makes, which changes with its ingredients."""

    def is_prepared(self) -> bool: ...

    def prepare(self, progress: Progress, cancel: Cancel) -> None:
        """Install the sandbox's libraries, unless that is done."""

    def launch(self, launch: Launch) -> Guest: ...

    def discard(self, name: str) -> None:
        """Remove what is left of a launch whose app has died."""

    def weaknesses(self) -> list[Weakness]: ...
