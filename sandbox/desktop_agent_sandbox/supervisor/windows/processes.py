"""The sandbox's processes, in a Job Object, which none can leave and whose closing ends them."""

import _winapi
import os
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from ctypes import byref, sizeof
from ctypes.wintypes import DWORD

import psutil

from desktop_agent_sandbox.protocol.layout import TEMPORARY, Bounds
from desktop_agent_sandbox.supervisor.system import KERNEL, Pipes, set_variables
from desktop_agent_sandbox.supervisor.tracked import Tracked
from desktop_agent_sandbox.supervisor.windows import api, pipes

assert sys.platform == "win32"

# Starts a command, suspended, with these handles.
Launcher = Callable[[Sequence[str], Sequence[int]], api.ProcessInformation]

PROCESS_LIST, UI_RESTRICTIONS, EXTENDED_LIMITS = 3, 4, 9
ACTIVE_PROCESSES, JOB_MEMORY, NO_CRASH_DIALOG, KILL_ON_CLOSE = 0x8, 0x200, 0x400, 0x2000
# The clipboard, other programs' windows, the desktop, system settings and signing out.
EVERY_UI_RESTRICTION = 0xFF
# Windows starts one beside the kernel, which cannot go on without it.
CONSOLE_HOST = os.path.normcase(os.path.join(os.environ["SYSTEMROOT"], "System32", "conhost.exe"))


class Windows(Tracked):
    def __init__(self, bounds: Bounds, launcher: Launcher) -> None:
        super().__init__()
        self._launcher = launcher
        self._job = _job(bounds)
        self._stop = api.CreateEvent(None, False, False, None)
        self._kernel = 0
        set_variables(bounds, os.cpu_count() or 1)
        os.environ.update(USERPROFILE=TEMPORARY, USERNAME=os.environ["USER"])

    def start_kernel(self) -> Pipes:
        own = pipes.KernelPipes()
        handles = [*own.handles, self._stop]
        kernel = self._launcher([*KERNEL, ",".join(map(str, handles[3:]))], handles)
        try:
            api.AssignProcessToJobObject(self._job, kernel.process)
            api.ResumeThread(kernel.thread)
        except OSError:
            _winapi.TerminateProcess(kernel.process, 1)
            raise
        _winapi.CloseHandle(kernel.thread)
        if self._kernel:
            _winapi.CloseHandle(self._kernel)
        self._kernel, self.kernel_pid = kernel.process, kernel.pid
        own.started()
        return own

    def kernel_has_ended(self) -> bool:
        return _winapi.WaitForSingleObject(self._kernel, 0) == _winapi.WAIT_OBJECT_0

    def interrupt_kernel(self) -> None:
        api.SetEvent(self._stop)

    def pause(self) -> None:
        super().pause()
        # A Stop that the kernel has not taken must not meet the next step.
        api.ResetEvent(self._stop)

    def kill_all(self) -> None:
        api.TerminateJobObject(self._job, 1)
        # Their files stay locked until they have gone.
        while self._pids():
            time.sleep(0.002)

    def running(self) -> list[psutil.Process]:
        found = []
        for pid in self._pids():
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if pid == self.kernel_pid or not _is_console_host(process):
                    found.append(process)
        return found

    def _pids(self) -> list[int]:
        found = api.JobProcesses()
        api.QueryInformationJobObject(self._job, PROCESS_LIST, byref(found), sizeof(found), None)
        return list(found.pids[: found.listed])


def _is_console_host(process: psutil.Process) -> bool:
    with suppress(psutil.Error, OSError):
        return os.path.normcase(process.exe()) == CONSOLE_HOST
    return False


def _job(bounds: Bounds) -> int:
    job: int = api.CreateJobObject(None, None)
    limits = api.JobLimits(
        flags=ACTIVE_PROCESSES | JOB_MEMORY | NO_CRASH_DIALOG | KILL_ON_CLOSE,
        processes=bounds.processes,
        # It counts what is only set aside too, so the limit itself is held by measuring.
        job_memory=2 * bounds.memory_bytes,
    )
    restrictions = DWORD(EVERY_UI_RESTRICTION)
    api.SetInformationJobObject(job, EXTENDED_LIMITS, byref(limits), sizeof(limits))
    api.SetInformationJobObject(job, UI_RESTRICTIONS, byref(restrictions), sizeof(restrictions))
    return job
