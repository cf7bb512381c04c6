"""The other processes in the sandbox."""

import os
import re
from contextlib import suppress

PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
OOM_COUNTERS = ("/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control")


def others() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit() and name != "1"]


def send(pid: int, number: int) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, number)


def send_to_all(number: int) -> None:
    send(-1, number)


def reap(wait: bool = False) -> list[int]:
    """The processes that have ended. Orphans are the first process's children too."""
    ended = []
    with suppress(ChildProcessError):
        while pid := os.waitpid(-1, 0 if wait else os.WNOHANG)[0]:
            ended.append(pid)
    return ended


def is_running(pid: int) -> bool:
    return _read(f"/proc/{pid}/stat").rpartition(") ")[2][:1] not in ("", "Z")


def memory_exceeds(limit: int) -> bool:
    pids = others()
    resident = sum(int((_read(f"/proc/{pid}/statm") or "0 0").split()[1]) for pid in pids)
    if resident * PAGE_BYTES <= limit:
        return False
    # Slower, but leaves out mapped files and counts once what forked processes share.
    rollups = "".join(_read(f"/proc/{pid}/smaps_rollup") for pid in pids)
    return sum(map(int, re.findall(r"Pss_(?:Anon|Shmem): +(\d+)", rollups))) << 10 > limit


def memory_kills() -> int:
    """How many processes the system has ended for the container's memory limit."""
    return sum(map(int, re.findall(r"oom_kill (\d+)", "".join(map(_read, OOM_COUNTERS)))))


def _read(path: str) -> str:
    try:
        with open(path, errors="replace") as file:
            return file.read()
    except OSError:
        return ""
