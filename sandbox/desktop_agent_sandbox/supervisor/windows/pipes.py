"""The pipes to the kernel. Windows cannot wait on several at once, so they are polled."""

import _winapi
import msvcrt
import os
import sys
import time
from contextlib import suppress

from desktop_agent_sandbox.supervisor.system import READ_BYTES

assert sys.platform == "win32"

POLL_SECONDS = 0.002


class KernelPipes:
    def __init__(self) -> None:
        requests, self._requests = _pipe()
        self._replies, replies = _pipe()
        (self._stdout, stdout), (self._stderr, stderr) = _pipe(), _pipe()
        # Opened here, since the container may be refused it.
        nothing = os.open(os.devnull, os.O_RDONLY)
        # The writing ends stay open here too, so that no pipe ever reads as ended.
        self._theirs = (nothing, stdout, stderr, replies)
        self._their_requests = requests
        # The kernel's standard handles, and then those for its replies and its requests.
        self.handles = [msvcrt.get_osfhandle(each) for each in (*self._theirs, requests)]

    def started(self) -> None:
        """Let go of the kernel's end of its requests, so that writing to a dead one fails."""
        os.close(self._their_requests)

    def wait(self, seconds: float | None) -> bytes:
        # With no limit, the sandbox is paused, and only the host can have news.
        deadline = time.monotonic() + (seconds or 0)
        try:
            while seconds is not None and not _waiting(0):
                own = (self._replies, self._stdout, self._stderr)
                if any(map(_waiting, own)) or time.monotonic() > deadline:
                    return b""
                time.sleep(POLL_SECONDS)
        except BrokenPipeError:
            raise EOFError from None
        if piece := os.read(0, READ_BYTES):
            return piece
        raise EOFError

    def send(self, data: bytes) -> None:
        with suppress(OSError):
            while data:
                data = data[os.write(self._requests, data) :]

    def receive(self) -> bytes:
        return _available(self._replies)

    def printed(self) -> tuple[bytes, bytes]:
        stdout, stderr = _available(self._stdout), _available(self._stderr)
        return stdout.replace(b"\r\n", b"\n"), stderr.replace(b"\r\n", b"\n")

    def close(self) -> None:
        for pipe in (self._requests, self._replies, self._stdout, self._stderr, *self._theirs):
            os.close(pipe)


def _pipe() -> tuple[int, int]:
    reading, writing = _winapi.CreatePipe(None, READ_BYTES)
    return msvcrt.open_osfhandle(reading, os.O_RDONLY), msvcrt.open_osfhandle(writing, os.O_WRONLY)


def _waiting(pipe: int) -> int:
    return int(_winapi.PeekNamedPipe(msvcrt.get_osfhandle(pipe))[0])


def _available(pipe: int) -> bytes:
    count = _waiting(pipe)
    return os.read(pipe, count) if count else b""
