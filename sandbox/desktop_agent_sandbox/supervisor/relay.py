"""The supervisor's loop."""

import math
import os
import sys
import time

from msgspec.structs import replace

from desktop_agent_sandbox.installs import requests
from desktop_agent_sandbox.protocol.frames import BadFrame, Unframer, frame
from desktop_agent_sandbox.protocol.layout import MOVED, Bounds, with_usual_paths
from desktop_agent_sandbox.protocol.messages import (
    GRACE_SECONDS,
    Finished,
    FromHost,
    FromKernel,
    Granted,
    Idle,
    Interrupt,
    KernelLost,
    Live,
    Ready,
    RunStep,
    ToHost,
)
from desktop_agent_sandbox.protocol.output import Batch, Stream
from desktop_agent_sandbox.protocol.steps import Status, StepOutput
from desktop_agent_sandbox.supervisor.system import Pipes, System

TICK_SECONDS = 0.05


class Running:
    """The request that the host is waiting for."""

    def __init__(self, earlier_attempts: int) -> None:
        self.stdout = Stream()
        self.stderr = Stream()
        self.live = Batch()
        self.kill_at = math.inf
        self.earlier_attempts = earlier_attempts

    @property
    def interrupted(self) -> bool:
        return self.kill_at < math.inf


class Kernel:
    """One life of the kernel."""

    def __init__(self, pipes: Pipes) -> None:
        self.pipes = pipes
        self.messages = Unframer[FromKernel](FromKernel)
        self.is_ready = False
        self.has_run_code = False


class Relay:
    def __init__(self, system: System, kernel: Pipes, bounds: Bounds) -> None:
        self._system = system
        self._bounds = bounds
        self._from_host = Unframer[FromHost](FromHost)
        self._kernel = Kernel(kernel)
        self._running: Running | None = None
        self._ever_ready = False
        self._paused = False
        self._next_tick = 0.0
        self._memory_kills = system.memory_kills()

    def serve(self) -> None:
        """Raises `EOFError` when the host has gone."""
        while True:
            from_host = self._kernel.pipes.wait(None if self._paused else TICK_SECONDS)
            self._collect_output()
            self._hear_kernel()
            for message in self._from_host.feed(from_host):
                self._obey(message)
            if time.monotonic() >= self._next_tick:
                self._tick()

    def _obey(self, message: FromHost) -> None:
        if isinstance(message, Granted):
            requests.answer(message)
            if self._running:
                self._system.resume()
        elif not isinstance(message, Interrupt):
            self._running = Running(self._system.failed_connections())
            self._paused = False
            self._system.resume()
            if isinstance(message, RunStep):
                self._kernel.has_run_code = True
                if message.network:
                    self._system.network_is_on()
            self._kernel.pipes.send(frame(message))
        elif self._running and not self._running.interrupted:
            self._running.kill_at = time.monotonic() + GRACE_SECONDS
            self._next_tick = 0.0
            self._system.resume()

    def _hear_kernel(self) -> None:
        try:
            messages = list(self._kernel.messages.feed(self._kernel.pipes.receive()))
        except (ConnectionError, BadFrame):
            self._replace_kernel("crashed")
            return
        for message in messages:
            match message:
                case Ready():
                    if not self._ever_ready:
                        _tell_host(message)
                    self._kernel.is_ready = self._ever_ready = True
                case Finished():
                    self._finish(message)
                case Idle() if not self._running:
                    # The kernel too, now, for the sake of any threads that code has left in it.
                    self._system.pause()
                    self._paused = True

    def _collect_output(self) -> None:
        stdout, stderr = self._kernel.pipes.printed()
        if running := self._running:
            running.live.add(running.stdout.add(stdout) + running.stderr.add(stderr))
        elif stderr and not self._ever_ready:
            os.write(2, stderr)

    def _tick(self) -> None:
        self._next_tick = time.monotonic() + TICK_SECONDS
        running = self._running
        if self._system.kernel_has_ended():
            self._replace_kernel("crashed")
        elif self._system.memory_exceeds(self._bounds.memory_bytes):
            self._replace_kernel("out_of_memory")
        elif running and time.monotonic() >= running.kill_at:
            self._replace_kernel("stopped")
        elif running:
            if running.interrupted:
                # Again at each tick: the kernel heeds it only once the step's own code runs.
                self._system.interrupt_kernel()
                self._system.kill_strays()
            if text := running.live.take():
                _tell_host(Live(text))
            if not running.interrupted and (wanted := requests.next_wish()):
                # The host stops the step's clock, so nothing may run until it answers.
                self._system.pause()
                _tell_host(wanted)

    def _replace_kernel(self, status: Status) -> None:
        self._system.kill_all()
        self._collect_output()
        if not self._kernel.is_ready and status != "stopped":
            sys.exit("The kernel ended as it started.")
        _tell_host(KernelLost())
        self._finish(Finished(StepOutput(status)))
        self._kernel.pipes.close()
        self._kernel = Kernel(self._system.start_kernel())
        self._paused = False

    def _finish(self, finished: Finished) -> None:
        if not (running := self._running):
            return
        status = finished.output.status
        earlier_kills, self._memory_kills = self._memory_kills, self._system.memory_kills()
        if status != "ok" and self._memory_kills > earlier_kills:
            status = "out_of_memory"
        # Paused, so that nothing which code left behind touches the folder between steps.
        self._system.pause()
        if running.interrupted or status == "out_of_memory":
            while self._system.kill_strays():
                time.sleep(0.002)
        # The kernel may go on with its imports. But the host's checks of a path can be raced on
        # Windows, so where the sandbox shares the host's paths, one that has run code may not.
        self._paused = bool(MOVED) and self._kernel.has_run_code
        if not self._paused:
            self._system.resume_kernel()
        self._collect_output()
        self._running = None
        output = replace(
            finished.output,
            status=status,
            stdout=running.stdout.text(),
            stderr=running.stderr.text(),
            missed_network=finished.output.missed_network
            or self._system.failed_connections() > running.earlier_attempts,
        )
        if text := running.live.take():
            _tell_host(Live(text))
        _tell_host(replace(finished, output=_with_usual_paths(output)))


def _with_usual_paths(output: StepOutput) -> StepOutput:
    usual, error = with_usual_paths, output.error
    return replace(
        output,
        stdout=usual(output.stdout),
        stderr=usual(output.stderr),
        value=usual(output.value),
        error=error
        and replace(error, message=usual(error.message), traceback=usual(error.traceback)),
    )


def _tell_host(message: ToHost) -> None:
    sys.stdout.buffer.write(frame(message))
    sys.stdout.buffer.flush()
