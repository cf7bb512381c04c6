"""What the host, the supervisor and the kernel say to each other. One request runs at a time."""

from typing import Any

from msgspec import Struct

from desktop_agent_sandbox.protocol.steps import Environment, Language, StepOutput

# Of each of stdout and stderr.
MAX_OUTPUT_BYTES = 100_000
# Of each batch of live output.
MAX_LIVE_CHARACTERS = 4_000
# How long interrupted code has to give way before it is killed.
GRACE_SECONDS = 0.7


class Bounds(Struct, frozen=True):
    """The supervisor's one argument, as JSON."""

    memory_bytes: int
    processes: int
    disk_bytes: int


class Step(Struct, frozen=True, tag=True):
    language: Language
    code: str


class Job(Struct, frozen=True, tag=True):
    name: str
    arguments: dict[str, Any]


class Interrupt(Struct, frozen=True, tag=True):
    """End the request that runs, and every process that code has started."""


class Ready(Struct, frozen=True, tag=True):
    environment: Environment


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


Request = Step | Job
FromHost = Step | Job | Interrupt
FromKernel = Ready | Finished | Idle
ToHost = Ready | Live | Finished | KernelLost
