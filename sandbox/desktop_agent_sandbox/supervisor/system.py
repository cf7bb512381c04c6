"""What the supervisor needs of an operating system."""

import os
import sys
from typing import Protocol

from desktop_agent_sandbox.protocol.layout import TEMPORARY, Bounds

KERNEL = (sys.executable, "-P", "-m", "desktop_agent_sandbox.kernel")
# As large as a pipe can be made, so that one read empties it.
READ_BYTES = 1 << 20
THREAD_POOLS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "ARROW_IO_THREADS",
    "LOKY_MAX_CPU_COUNT",
    "RAYON_NUM_THREADS",
)


class Pipes(Protocol):
    """The pipes to one kernel, and the one from the host."""

    def wait(self, seconds: float | None) -> bytes:
        """Wait for news from either. Gives the host's, or raises `EOFError` if it has gone."""

    def send(self, data: bytes) -> None: ...

    def receive(self) -> bytes:
        """What the kernel has said, if anything. Raises `ConnectionError` if it has gone."""

    def printed(self) -> tuple[bytes, bytes]:
        """What has come on standard output and standard error."""

    def close(self) -> None: ...


class System(Protocol):
    """The processes of one sandbox: the kernel, and the strays that its code has started."""

    def start_kernel(self) -> Pipes: ...

    def kernel_has_ended(self) -> bool: ...

    def interrupt_kernel(self) -> None: ...

    def pause(self) -> None: ...

    def resume(self) -> None: ...

    def resume_kernel(self) -> None: ...

    def kill_strays(self) -> bool:
        """Returns whether there were any."""

    def kill_all(self) -> None:
        """Returns once they have ended."""

    def memory_exceeds(self, limit: int) -> bool: ...

    def memory_kills(self) -> int:
        """How many processes the system itself has ended for the memory limit."""
        return 0

    def network_is_on(self) -> None:
        """Called before each step that has a network."""
        return

    def failed_connections(self) -> int:
        """How often something has wanted a network in vain, where the system counts that."""
        return 0


def set_variables(bounds: Bounds, cores: int) -> None:
    """Set what every process in the sandbox inherits."""
    # Several libraries each start a pool, and threads count as processes.
    threads = max(1, min(cores, bounds.processes // 16))
    os.environ.update(
        dict.fromkeys(THREAD_POOLS, str(threads)),
        DESKTOP_AGENT_MEMORY_BYTES=str(bounds.memory_bytes),
        HOME=TEMPORARY,
        TMPDIR=TEMPORARY,
        USER="analyst",
        TERM="dumb",
        COLUMNS="200",
        MPLBACKEND="agg",
        MPLCONFIGDIR=os.path.join(TEMPORARY, ".matplotlib"),
        MPL_IGNORE_SYSTEM_FONTS="1",
        ORT_DISABLE_TELEMETRY="1",
    )
