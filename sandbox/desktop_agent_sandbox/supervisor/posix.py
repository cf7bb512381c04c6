"""What Linux and macOS share: the kernel's process with its pipes, and resource limits."""

import os
import resource
import select
import socket
from collections.abc import Mapping, Sequence
from contextlib import suppress

from desktop_agent_sandbox.protocol.layout import Bounds
from desktop_agent_sandbox.supervisor.system import READ_BYTES


class Kernel:
    """A kernel in a session of its own, as `Pipes`."""

    def __init__(self, command: Sequence[str], variables: Mapping[str, str]) -> None:
        (self._channel, theirs), stdout, stderr = socket.socketpair(), os.pipe(), os.pipe()
        with theirs:
            theirs.set_inheritable(True)
            self.pid = os.posix_spawn(
                command[0],
                [*command, str(theirs.fileno())],
                variables,
                file_actions=[
                    (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
                    (os.POSIX_SPAWN_DUP2, stdout[1], 1),
                    (os.POSIX_SPAWN_DUP2, stderr[1], 2),
                ],
                setsid=True,
            )
        self._outputs = stdout[0], stderr[0]
        # The writing ends stay open here too, so that no pipe ever reads as ended.
        self._pipes = (*stdout, *stderr)
        self._unsent = b""
        self._channel.setblocking(False)
        for pipe in self._outputs:
            os.set_blocking(pipe, False)

    def wait(self, seconds: float | None) -> bytes:
        channel = self._channel.fileno()
        readable, writable, _ = select.select(
            [0, channel, *self._outputs], [channel] if self._unsent else [], [], seconds
        )
        if writable:
            self.send(b"")
        if 0 not in readable:
            return b""
        if piece := os.read(0, READ_BYTES):
            return piece
        raise EOFError

    def send(self, data: bytes) -> None:
        self._unsent += data
        with suppress(BlockingIOError, ConnectionError):
            self._unsent = self._unsent[self._channel.send(self._unsent) :]

    def receive(self) -> bytes:
        try:
            if piece := self._channel.recv(READ_BYTES):
                return piece
        except BlockingIOError:
            return b""
        raise ConnectionError

    def printed(self) -> tuple[bytes, bytes]:
        return _available(self._outputs[0]), _available(self._outputs[1])

    def close(self) -> None:
        self._channel.close()
        for pipe in self._pipes:
            os.close(pipe)


def _available(pipe: int) -> bytes:
    try:
        return os.read(pipe, READ_BYTES)
    except BlockingIOError:
        return b""


def limit_resources(bounds: Bounds, processes: int | None) -> None:
    _lower(resource.RLIMIT_CORE, 0)
    _lower(resource.RLIMIT_FSIZE, bounds.disk_bytes)
    if processes:
        _lower(resource.RLIMIT_NPROC, processes)


def _lower(limit: int, value: int) -> None:
    _, hard = resource.getrlimit(limit)
    if hard != resource.RLIM_INFINITY:
        value = min(value, hard)
    resource.setrlimit(limit, (value, value))
