"""What the host, the supervisor and the kernel say to each other. One request runs at a time."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from desktop_agent_sandbox.protocol.jobs import AnyJob
from desktop_agent_sandbox.protocol.queries import Objects, Query
from desktop_agent_sandbox.protocol.steps import Environment, Language, StepOutput

# Of each of stdout and stderr.
MAX_OUTPUT_BYTES = 100_000
# Of each batch of live output.
MAX_LIVE_CHARACTERS = 4_000
# How long interrupted code has to give way before it is killed.
GRACE_SECONDS = 0.7


class Platform(Struct, frozen=True):
    """What a package has to fit."""

    python: Annotated[str, Meta(pattern=r"^3\.[0-9]+\.[0-9]+\Z")]
    machine: Annotated[str, Meta(pattern=r"^[a-z0-9_]+\Z")]
    # 0 outside Linux.
    glibc_minor: int
    # The version of every library that the sandbox has of its own.
    libraries: dict[str, str]
    system: Literal["linux", "windows", "macos"] = "linux"


class RunStep(Struct, frozen=True, tag=True):
    language: Language
    code: str
    # The variables for the proxy and the certificates. Empty while the network is off.
    network: dict[str, str] = {}
    # Whether its tables keep only the names that a model in structure mode is told.
    sure_names: bool = False


class Interrupt(Struct, frozen=True, tag=True):
    """End the request that runs, and every process that code has started."""


class Ready(Struct, frozen=True, tag=True):
    environment: Environment
    platform: Platform


class Wanted(Struct, frozen=True, tag=True):
    """Code waits for these packages or modules, and the whole sandbox is paused meanwhile."""

    ticket: str
    requirements: tuple[str, ...]
    # In place of packages, it waits for data from a connection.
    request: Query | Objects | None = None


class Granted(Struct, frozen=True, tag=True):
    ticket: str
    ok: bool
    text: str


class Live(Struct, frozen=True, tag=True):
    text: str


class Finished(Struct, frozen=True, tag=True):
    output: StepOutput
    # A job's result, as MessagePack.
    reply: bytes = b""


class KernelLost(Struct, frozen=True, tag=True):
    """The kernel has died with its variables. A new one is starting."""


class Idle(Struct, frozen=True, tag=True):
    """From the kernel: it has nothing left to preload."""


Request = RunStep | AnyJob
FromHost = RunStep | AnyJob | Interrupt | Granted
FromKernel = Ready | Finished | Idle
ToHost = Ready | Live | Wanted | Finished | KernelLost
