"""Supervision on macOS, from outside the sandbox.

macOS has nothing that groups a sandbox's processes, so each new process is looked at once. It is
the sandbox's if its parent or its session is, or if it has inherited the sandbox's mark.
"""

import os
import signal
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

import psutil

from desktop_agent_sandbox.protocol.layout import FOLDER, Bounds
from desktop_agent_sandbox.supervisor.posix import Kernel, limit_resources
from desktop_agent_sandbox.supervisor.serving import supervise
from desktop_agent_sandbox.supervisor.system import KERNEL, Pipes, set_variables
from desktop_agent_sandbox.supervisor.tracked import Tracked, each

MARK = "DESKTOP_AGENT_SANDBOX"


class MacOS(Tracked):
    """`confining` is the command that runs another in the sandbox, in its own place."""

    def __init__(self, bounds: Bounds, confining: Sequence[str]) -> None:
        super().__init__()
        self._command = [*confining, *KERNEL]
        self._mark = os.urandom(16).hex()
        self._seen = set(psutil.pids())
        self._members: dict[int, psutil.Process] = {}
        # The system's limit counts all of the person's programs.
        limit_resources(bounds, len(self._seen) + bounds.processes)
        set_variables(bounds, os.cpu_count() or 1)
        signal.signal(signal.SIGTERM, lambda number, stack: sys.exit())
        # The kernel starts where it may be, or it cannot ask where it is.
        os.chdir(FOLDER)

    def start_kernel(self) -> Pipes:
        kernel = Kernel(self._command, {**os.environ, MARK: self._mark})
        self.kernel_pid = kernel.pid
        self._members[kernel.pid] = psutil.Process(kernel.pid)
        return kernel

    def kernel_has_ended(self) -> bool:
        return not self._kernel()

    def interrupt_kernel(self) -> None:
        each(self._kernel(), lambda process: process.send_signal(signal.SIGINT))

    def resume(self) -> None:
        # The pause may have been long, and a number that was seen before it may be free again.
        self.running()
        super().resume()

    def kill_all(self) -> None:
        self.pause()
        while running := self.running():
            each(running, psutil.Process.kill)
            time.sleep(0.002)
        with suppress(ChildProcessError):
            os.wait()

    def _kernel(self) -> list[psutil.Process]:
        """The kernel, unless it has ended."""
        return [process for process in self.running() if process.pid == self.kernel_pid]

    def running(self) -> list[psutil.Process]:
        pids = set(psutil.pids())
        # Those that have ended go first, since another program can get the same number.
        self._members = {pid: p for pid, p in self._members.items() if _is_alive(p)}
        for pid in sorted(pids - self._seen - self._members.keys()):
            with suppress(psutil.Error, OSError):
                if self._belongs(process := psutil.Process(pid)) and _is_alive(process):
                    self._members[pid] = process
        self._seen = pids
        return list(self._members.values())

    def _belongs(self, process: psutil.Process) -> bool:
        return (
            process.ppid() in self._members
            or os.getsid(process.pid) in self._members
            or process.environ().get(MARK) == self._mark
        )


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


if __name__ == "__main__":
    count = len(Bounds._fields)
    bounds = Bounds(*map(int, sys.argv[1 : count + 1]))
    supervise(MacOS(bounds, sys.argv[count + 1 :]), bounds)
