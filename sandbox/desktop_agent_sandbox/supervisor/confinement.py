"""The limits and the variables that every process in the sandbox inherits."""

import ctypes
import os
import resource
import signal

from desktop_agent_sandbox.protocol.layout import Bounds
from desktop_agent_sandbox.supervisor.network import bar_local_sockets

PR_SET_DUMPABLE = 4
THREAD_POOLS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "ARROW_IO_THREADS",
    "LOKY_MAX_CPU_COUNT",
    "RAYON_NUM_THREADS",
)


def confine(bounds: Bounds) -> None:
    # A first process gets only the signals that it handles, and now cannot be traced either.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
    if bounds.shares_network:
        bar_local_sockets()
    _lower(resource.RLIMIT_CORE, 0)
    _lower(resource.RLIMIT_FSIZE, bounds.disk_bytes)
    if _has_own_users():
        _lower(resource.RLIMIT_NPROC, bounds.processes)
    # Several libraries each start a pool, and threads count as processes.
    threads = max(1, min(len(os.sched_getaffinity(0)), bounds.processes // 16))
    os.environ.update(
        dict.fromkeys(THREAD_POOLS, str(threads)),
        DESKTOP_AGENT_MEMORY_BYTES=str(bounds.memory_bytes),
        HOME="/tmp",
        USER="analyst",
        TERM="dumb",
        COLUMNS="200",
        MPLBACKEND="agg",
        MPL_IGNORE_SYSTEM_FONTS="1",
        ORT_DISABLE_TELEMETRY="1",
    )


def _has_own_users() -> bool:
    """Elsewhere the limit would count all of the user's processes on the host too."""
    version = tuple(int(part) for part in os.uname().release.partition("-")[0].split(".")[:2])
    with open("/proc/self/uid_map") as mapping:
        return version >= (5, 14) and mapping.read().split() != ["0", "0", "4294967295"]


def _lower(limit: int, value: int) -> None:
    _, hard = resource.getrlimit(limit)
    if hard != resource.RLIM_INFINITY:
        value = min(value, hard)
    resource.setrlimit(limit, (value, value))
