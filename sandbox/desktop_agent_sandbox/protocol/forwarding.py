"""Carrying connections to a proxy on the host's loopback, which no sandbox can reach itself.

The supervisor listens on the sandbox's loopback, and passes each connection through a Unix socket
to the host, which passes it to that one proxy.
"""

import asyncio
import socket
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import closing, suppress

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class Forwarder:
    """Joins each connection to `listener` with a new one from `connect`, on a thread of its own."""

    def __init__(self, listener: socket.socket, connect: Callable[[], Awaitable[Streams]]) -> None:
        self._connect = connect
        self._closed: Future[None] = Future()
        self._thread = threading.Thread(
            target=lambda: asyncio.run(self._serve(listener)), name="forwarder", daemon=True
        )
        self._thread.start()

    def close(self) -> None:
        """End the connections that are open, too."""
        self._closed.set_result(None)
        self._thread.join()

    async def _serve(self, listener: socket.socket) -> None:
        with closing(await asyncio.start_server(self._join, sock=listener)):
            await asyncio.wrap_future(self._closed)

    async def _join(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, asyncio.CancelledError):
            far_reader, far_writer = await self._connect()
            with closing(far_writer):
                await asyncio.gather(_pump(reader, far_writer), _pump(far_reader, writer))


async def _pump(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while piece := await reader.read(1 << 16):
            writer.write(piece)
            await writer.drain()
    with suppress(OSError):
        writer.write_eof()
