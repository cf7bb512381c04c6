"""The supervisor's loop."""

import math
import os
import select
import signal
import sys
import time

from msgspec.structs import replace

from desktop_agent_sandbox.installs import requests
from desktop_agent_sandbox.protocol.frames import BadFrame, Unframer, frame
from desktop_agent_sandbox.protocol.layout import Bounds
from desktop_agent_sandbox.protocol.messages import (
    GRACE_SECONDS,
    Finished,
    FromHost,
    Granted,
    Idle,
    Interrupt,
    KernelLost,
    Live,
    Ready,
    ToHost,
)
from desktop_agent_sandbox.protocol.output import Batch, Stream
from desktop_agent_sandbox.protocol.steps import Status, StepOutput
from desktop_agent_sandbox.supervisor import network, processes
from desktop_agent_sandbox.supervisor.child import READ_BYTES, Child
from desktop_agent_sandbox.supervisor.spawning import Spawned, spawn_kernel

TICK_SECONDS = 0.05


class Running:
    """The request that the host is waiting for."""

    def __init__(self) -> None:
        self.stdout = Stream()
        self.stderr = Stream()
        self.live = Batch()
        self.kill_at = math.inf
        self.earlier_attempts = network.failed_attempts()

    @property
    def interrupted(self) -> bool:
        return self.kill_at < math.inf


class Relay:
    def __init__(self, bounds: Bounds, kernel: Spawned) -> None:
        self._bounds = bounds
        self._from_host = Unframer[FromHost](FromHost)
        self._kernel = Child(kernel)
        self._running: Running | None = None
        self._ever_ready = False
        self._paused = False
        self._next_tick = 0.0
        self._memory_kills = processes.memory_kills()

    def serve(self) -> None:
        """Returns when the host has gone."""
        while True:
            kernel = self._kernel
            readable, writable, _ = select.select(
                [0, kernel.channel.fileno(), kernel.stdout, kernel.stderr],
                [kernel.channel] if kernel.unsent else [],
                [],
                None if self._paused else TICK_SECONDS,
            )
            if writable:
                kernel.flush()
            if kernel.stdout in readable or kernel.stderr in readable:
                self._collect_output()
            if kernel.channel.fileno() in readable:
                self._hear_kernel()
            if 0 in readable:
                if not (piece := os.read(0, READ_BYTES)):
                    return
                for message in self._from_host.feed(piece):
                    self._obey(message)
            if time.monotonic() >= self._next_tick:
                self._tick()

    def _obey(self, message: FromHost) -> None:
        if isinstance(message, Granted):
            requests.answer(message)
            if self._running:
                processes.send_to_all(signal.SIGCONT)
        elif not isinstance(message, Interrupt):
            self._running = Running()
            self._paused = False
            processes.send_to_all(signal.SIGCONT)
            self._kernel.send(message)
        elif self._running and not self._running.interrupted:
            self._running.kill_at = time.monotonic() + GRACE_SECONDS
            self._next_tick = 0.0
            processes.send_to_all(signal.SIGCONT)

    def _hear_kernel(self) -> None:
        try:
            messages = self._kernel.receive()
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
                    processes.send_to_all(signal.SIGSTOP)
                    self._paused = True

    def _collect_output(self) -> None:
        stdout, stderr = map(self._kernel.printed, (self._kernel.stdout, self._kernel.stderr))
        if running := self._running:
            running.live.add(running.stdout.add(stdout) + running.stderr.add(stderr))
        elif not self._ever_ready:
            os.write(2, stderr)

    def _tick(self) -> None:
        self._next_tick = time.monotonic() + TICK_SECONDS
        running = self._running
        if self._kernel.pid in processes.reap():
            self._replace_kernel("crashed")
        elif processes.memory_exceeds(self._bounds.memory_bytes):
            self._replace_kernel("out_of_memory")
        elif running and time.monotonic() >= running.kill_at:
            self._replace_kernel("stopped")
        elif running:
            if running.interrupted:
                # Again at each tick: the kernel heeds it only once the step's own code runs.
                processes.send(self._kernel.pid, signal.SIGINT)
                self._kill_strays()
            if text := running.live.take():
                _tell_host(Live(text))
            if not running.interrupted and (wanted := requests.next_wish()):
                # The host stops the step's clock, so nothing may run until it answers.
                processes.send_to_all(signal.SIGSTOP)
                _tell_host(wanted)

    def _kill_strays(self) -> bool:
        """Returns whether there were any."""
        strays = [
            pid
            for pid in processes.others()
            if pid != self._kernel.pid and processes.is_running(pid)
        ]
        for pid in strays:
            processes.send(pid, signal.SIGKILL)
        return bool(strays)

    def _replace_kernel(self, status: Status) -> None:
        processes.send_to_all(signal.SIGKILL)
        processes.reap(wait=True)
        self._collect_output()
        if not self._kernel.is_ready and status != "stopped":
            sys.exit("The kernel ended as it started.")
        _tell_host(KernelLost())
        self._finish(Finished(StepOutput(status)))
        self._kernel.close()
        self._kernel = Child(spawn_kernel())
        self._paused = False

    def _finish(self, finished: Finished) -> None:
        if not (running := self._running):
            return
        status = finished.output.status
        earlier_kills, self._memory_kills = self._memory_kills, processes.memory_kills()
        if status != "ok" and self._memory_kills > earlier_kills:
            status = "out_of_memory"
        # Paused, so that nothing which code left behind touches the folder between steps.
        processes.send_to_all(signal.SIGSTOP)
        if running.interrupted or status == "out_of_memory":
            while self._kill_strays():
                time.sleep(0.002)
        processes.send(self._kernel.pid, signal.SIGCONT)
        self._collect_output()
        self._running = None
        output = replace(
            finished.output,
            status=status,
            stdout=running.stdout.text(),
            stderr=running.stderr.text(),
            missed_network=network.failed_attempts() > running.earlier_attempts,
        )
        if text := running.live.take():
            _tell_host(Live(text))
        _tell_host(replace(finished, output=output))


def _tell_host(message: ToHost) -> None:
    sys.stdout.buffer.write(frame(message))
    sys.stdout.buffer.flush()
