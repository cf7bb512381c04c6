"""What the systems share whose supervisor must find and signal each process by itself."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from contextlib import suppress

import psutil

from desktop_agent_sandbox.supervisor.system import System


class Tracked(System):
    def __init__(self) -> None:
        self.kernel_pid = 0
        # Windows counts suspensions, so each process gets just one.
        self._paused: set[psutil.Process] = set()

    @abstractmethod
    def running(self) -> list[psutil.Process]:
        """The sandbox's processes."""

    def pause(self) -> None:
        # One may start another before its turn comes.
        while running := set(self.running()) - self._paused:
            each(running, psutil.Process.suspend)
            self._paused |= running

    def resume(self) -> None:
        self._resume(self._paused)

    def resume_kernel(self) -> None:
        self._resume({process for process in self._paused if process.pid == self.kernel_pid})

    def kill_strays(self) -> bool:
        strays = [process for process in self.running() if process.pid != self.kernel_pid]
        each(strays, psutil.Process.kill)
        return bool(strays)

    def memory_exceeds(self, limit: int) -> bool:
        sizes: list[int] = []
        each(self.running(), lambda process: sizes.append(process.memory_info().rss))
        return sum(sizes) > limit

    def _resume(self, processes: set[psutil.Process]) -> None:
        each(processes, psutil.Process.resume)
        self._paused = self._paused - processes


def each(processes: Iterable[psutil.Process], act: Callable[[psutil.Process], object]) -> None:
    """Act on those that have not ended. psutil spares a newer process with the same number."""
    for process in processes:
        with suppress(psutil.Error, OSError):
            act(process)
