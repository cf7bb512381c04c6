"""Supervision on Linux, as the first process of a PID namespace, whose end ends all the others."""

import ctypes
import os
import re
import signal
import sys
from contextlib import suppress

from desktop_agent_sandbox.protocol.layout import Bounds
from desktop_agent_sandbox.supervisor import network
from desktop_agent_sandbox.supervisor.posix import Kernel, limit_resources
from desktop_agent_sandbox.supervisor.system import KERNEL, Pipes, System, set_variables

PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
OOM_COUNTERS = ("/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control")
PR_SET_DUMPABLE = 4
EVERY_PROCESS = -1


class Linux(System):
    def __init__(self, bounds: Bounds) -> None:
        # It signals every process that it can see, which is safe only in a namespace of its own.
        if os.getpid() != 1:
            sys.exit("The supervisor runs only as the first process of a sandbox.")
        # A first process gets only the signals that it handles, and now cannot be traced either.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
        limit_resources(bounds, bounds.processes if _has_own_users() else None)
        set_variables(bounds, len(os.sched_getaffinity(0)))

    def start_kernel(self) -> Pipes:
        self._kernel = Kernel(KERNEL, os.environ)
        return self._kernel

    def kernel_has_ended(self) -> bool:
        return self._kernel.pid in _reap(os.WNOHANG)

    def interrupt_kernel(self) -> None:
        _send(self._kernel.pid, signal.SIGINT)

    def pause(self) -> None:
        _send(EVERY_PROCESS, signal.SIGSTOP)

    def resume(self) -> None:
        _send(EVERY_PROCESS, signal.SIGCONT)

    def resume_kernel(self) -> None:
        _send(self._kernel.pid, signal.SIGCONT)

    def kill_strays(self) -> bool:
        strays = [pid for pid in _others() if pid != self._kernel.pid and _is_running(pid)]
        for pid in strays:
            _send(pid, signal.SIGKILL)
        return bool(strays)

    def kill_all(self) -> None:
        _send(EVERY_PROCESS, signal.SIGKILL)
        _reap(0)

    def memory_exceeds(self, limit: int) -> bool:
        pids = _others()
        resident = sum(int((_read(f"/proc/{pid}/statm") or "0 0").split()[1]) for pid in pids)
        if resident * PAGE_BYTES <= limit:
            return False
        # Slower, but leaves out mapped files and counts once what forked processes share.
        rollups = "".join(_read(f"/proc/{pid}/smaps_rollup") for pid in pids)
        return sum(map(int, re.findall(r"Pss_(?:Anon|Shmem): +(\d+)", rollups))) << 10 > limit

    def memory_kills(self) -> int:
        return sum(map(int, re.findall(r"oom_kill (\d+)", "".join(map(_read, OOM_COUNTERS)))))

    def network_is_on(self) -> None:
        network.lead_to_proxies()

    def failed_connections(self) -> int:
        return network.failed_attempts()


def _has_own_users() -> bool:
    """Elsewhere the process limit would count all of the user's processes on the host too."""
    version = tuple(int(part) for part in os.uname().release.partition("-")[0].split(".")[:2])
    with open("/proc/self/uid_map") as mapping:
        return version >= (5, 14) and mapping.read().split() != ["0", "0", "4294967295"]


def _others() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit() and name != "1"]


def _send(pid: int, number: int) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, number)


def _reap(options: int) -> list[int]:
    """The processes that have ended. Orphans are the first process's children too."""
    ended = []
    with suppress(ChildProcessError):
        while pid := os.waitpid(-1, options)[0]:
            ended.append(pid)
    return ended


def _is_running(pid: int) -> bool:
    return _read(f"/proc/{pid}/stat").rpartition(") ")[2][:1] not in ("", "Z")


def _read(path: str) -> str:
    try:
        with open(path, errors="replace") as file:
            return file.read()
    except OSError:
        return ""
