"""The kernel's process, and the pipes to it."""

import os
import socket
import sys
from contextlib import suppress

from desktop_agent_sandbox.protocol.frames import Unframer, frame
from desktop_agent_sandbox.protocol.messages import FromKernel, Request

# As large as a pipe can be made, so that one read empties it.
READ_BYTES = 1 << 20


class Child:
    def __init__(self) -> None:
        self.channel, theirs = socket.socketpair()
        self.channel.setblocking(False)
        self.stdout, their_stdout = os.pipe()
        self.stderr, their_stderr = os.pipe()
        self.unsent = b""
        self.is_ready = False
        self._unframer = Unframer[FromKernel](FromKernel)
        # The writing ends stay open here too, so that no pipe ever reads as ended.
        self._pipes = (self.stdout, self.stderr, their_stdout, their_stderr)
        os.set_blocking(self.stdout, False)
        os.set_blocking(self.stderr, False)
        with theirs:
            theirs.set_inheritable(True)
            self.pid = os.posix_spawn(
                sys.executable,
                [sys.executable, "-P", "-m", "desktop_agent_sandbox.kernel", str(theirs.fileno())],
                os.environ,
                file_actions=[
                    (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
                    (os.POSIX_SPAWN_DUP2, their_stdout, 1),
                    (os.POSIX_SPAWN_DUP2, their_stderr, 2),
                ],
                setsid=True,
            )

    def send(self, request: Request) -> None:
        self.unsent += frame(request)
        self.flush()

    def flush(self) -> None:
        with suppress(BlockingIOError, ConnectionError):
            self.unsent = self.unsent[self.channel.send(self.unsent) :]

    def receive(self) -> list[FromKernel]:
        """Raises `ConnectionError` when the kernel has gone."""
        if piece := self.channel.recv(READ_BYTES):
            return list(self._unframer.feed(piece))
        raise ConnectionError

    def printed(self, pipe: int) -> bytes:
        try:
            return os.read(pipe, READ_BYTES)
        except BlockingIOError:
            return b""

    def close(self) -> None:
        self.channel.close()
        for pipe in self._pipes:
            os.close(pipe)
