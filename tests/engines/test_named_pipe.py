"""On Windows the engine is behind a named pipe. This stand-in fails as the SDK's one does."""

import pytest

from desktop_agent.engines.docker.containers import _Container


class PipeError(Exception):
    """As in pywin32, it is no OSError."""


class Pipe:
    def __init__(self, content):
        self.content, self.closed = content, False

    def settimeout(self, seconds):
        pass

    def recv_into(self, buffer):
        if not self.content:
            raise PipeError("The pipe has been ended.")
        buffer[0], self.content = self.content[0], self.content[1:]
        return 1

    def close(self):
        self.closed = True

    def sendall(self, _):
        if self.closed:
            raise RuntimeError("Can not reuse socket after connection was closed.")

    shutdown = sendall


class Daemon:
    def kill(self, name):
        pass


def test_a_guest_that_has_ended_can_still_be_written_to_and_killed():
    guest = _Container(Daemon(), "sandbox", Pipe(b"\1\0\0\0\0\0\0\2hi"))
    assert [guest.read(), guest.read()] == [b"hi", b""]
    with pytest.raises(ConnectionError):
        guest.write(b"more")
    guest.kill()
