"""One session with one server, through the official SDK, and ending the server's processes."""

import asyncio
import logging
import os
import secrets
import signal
import sys
import threading
from collections.abc import AsyncIterator
from concurrent.futures import Future, InvalidStateError
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
import httpx2
import psutil
from mcp import Client, StdioServerParameters, types
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

from desktop_agent import __version__, network
from desktop_agent.cancel import Cancel
from desktop_agent.coroutines import result_of, start, wait_for
from desktop_agent.problems import Problem
from desktop_agent.tools.mcp.config import Configured
from desktop_agent.tools.tool import Arguments, ToolFailed
from desktop_agent.tools.web.addresses import web_address
from desktop_agent.tools.web.http import client_for

# `npx` and `uvx` download a server the first time that they start it.
START_SECONDS = 60
EXIT_SECONDS, SIGNAL_SECONDS = 2.0, 0.4
MOST_PAGES = 50
LARGEST_LOG = 1_000_000
LARGEST_EVENT = 20_000_000
FAULT_LENGTH = 1000
MARK = "DESKTOP_AGENT_MCP_SERVER"


class Lost(Exception):
    """The server has stopped, or has forgotten the session."""


class Connection:
    """A session with one MCP server, which a task on the event loop holds open."""

    def __init__(self, server: Configured, log: Path) -> None:
        self._server = server
        self._log = log
        self._process = ServerProcess()
        self._closing = Cancel()
        self._ended = threading.Event()
        self._ready: Future[tuple[Client, list[types.Tool]]] = Future()
        # The SDK keeps the status of a refusal to itself.
        self._status = 200
        self._url = ""
        # Its log would put tracebacks on the terminal, for faults that are reported anyway.
        for name in ("mcp.client", "mcp.shared", "client"):
            logging.getLogger(name).setLevel(logging.CRITICAL)

    def open(self, cancel: Cancel) -> list[types.Tool]:
        self._holding = start(self._hold())
        try:
            return result_of(self._ready, cancel, START_SECONDS)[1]
        except BaseException as error:
            self.close(in_haste=True)
            if isinstance(error, TimeoutError):
                raise self._problem(f"did not answer within {START_SECONDS:g} s") from None
            raise

    def call(
        self, tool: str, arguments: Arguments, seconds: float, cancel: Cancel
    ) -> types.CallToolResult:
        return wait_for(self._call(tool, arguments), cancel, seconds)

    def close(self, in_haste: bool) -> None:
        self._process.note_descendants()
        self._closing.set()
        if not self._ended.wait(0 if in_haste else EXIT_SECONDS):
            self._process.end(by_force=False)
            self._ended.wait(SIGNAL_SECONDS)
        self._process.end(by_force=True)
        self._ended.wait(SIGNAL_SECONDS)

    async def _hold(self) -> None:
        """Hold the SDK's session open, as one task must both enter and leave it."""
        loop = asyncio.get_running_loop()
        transport = self._stdio() if self._server.entry.command else self._http()
        us = types.Implementation(name="desktop-agent", version=__version__)
        try:
            with (
                anyio.CancelScope() as scope,
                self._closing.waking(lambda: loop.call_soon_threadsafe(scope.cancel)),
            ):
                async with Client(transport, client_info=us, cache=None) as client:
                    self._ready.set_result((client, await _listed(client)))
                    await anyio.sleep_forever()
        except Exception as error:
            with suppress(InvalidStateError):
                self._ready.set_exception(self._why_not_started(_innermost(error)))
        finally:
            self._ended.set()

    async def _call(self, tool: str, arguments: Arguments) -> types.CallToolResult:
        if self._ended.is_set():
            raise Lost
        try:
            return await self._ready.result()[0].call_tool(tool, arguments)
        except (ConnectionClosedError, SessionNotFoundError) as error:
            raise Lost from error
        except Exception as error:
            raise ToolFailed(self._words(error)) from error

    @asynccontextmanager
    async def _stdio(self) -> AsyncIterator[Any]:
        entry, filled = self._server.entry, self._server.filled
        folder = self._server.file.parent / os.path.expanduser(filled(entry.cwd))
        if not folder.is_dir():
            raise self._server.problem(f"is to start in {folder}, which is not a folder")
        parameters = StdioServerParameters(
            command=os.path.expanduser(filled(entry.command)),
            args=[filled(argument) for argument in entry.args],
            env={name: filled(text) for name, text in entry.env.items()} | self._process.variables,
            cwd=folder,
        )
        self._log.parent.mkdir(0o700, parents=True, exist_ok=True)
        is_long = self._log.exists() and self._log.stat().st_size > LARGEST_LOG
        with self._log.open("w" if is_long else "a") as log:
            async with stdio_client(parameters, log) as streams:
                self._process.find()
                yield streams

    @asynccontextmanager
    async def _http(self) -> AsyncIterator[Any]:
        entry, filled = self._server.entry, self._server.filled
        try:
            url = web_address(filled(entry.url))
        except ValueError:
            raise self._server.problem('has a "url" that is not a full web address') from None
        if not (entry.network or network.is_this_computer(url.hostname or "")):
            raise self._server.problem('says "network": false, but is not on this computer')
        self._url = url.geturl()
        client = client_for(
            self._url,
            headers={name: filled(text) for name, text in entry.headers.items()},
            timeout=httpx2.Timeout(START_SECONDS, read=None),
            event_hooks={"response": [self._note_status]},
        )
        if entry.type == "sse":
            async with sse_client(
                url.geturl(),
                httpx_client_factory=lambda *_, **__: client,
                max_sse_event_size=LARGEST_EVENT,
            ) as streams:
                yield streams
        else:
            transport = streamable_http_client(
                url.geturl(),
                http_client=client,
                max_sse_event_size=LARGEST_EVENT,
                keep_open_on_network_error=True,
            )
            async with client, transport as streams:
                yield streams

    async def _note_status(self, response: httpx2.Response) -> None:
        self._status = response.status_code

    def _why_not_started(self, error: BaseException) -> Problem:
        server = self._server
        if isinstance(error, Problem) and not isinstance(error, network.Blocked):
            return error
        if self._url and (blocked := network.blocked(error, self._url)):
            return server.problem(f"could not be used. {blocked.cause[:-1]}", blocked.fix)
        if self._status in (401, 403):
            fix = f'Check the key in its "headers" in {server.file}.'
            return server.problem(f"refused the connection (status {self._status})", fix)
        if self._status >= 300:
            return server.problem(f"answered with status {self._status}")
        if isinstance(error, OSError) and server.entry.command:
            fix = f"Install {server.entry.command}, or give its full path in {server.file}."
            return server.problem(f"could not be started: {error.strerror}", fix)
        if isinstance(error, ConnectionClosedError | httpx2.TransportError):
            return self._problem("stopped as it began" if server.entry.command else "is not there")
        return self._problem(f"could not be used: {self._words(error).rstrip('.')}")

    def _problem(self, fault: str) -> Problem:
        server = self._server
        if server.entry.command:
            return server.problem(fault, f"Its own messages are in {self._log}.")
        return server.problem(fault, f"Check that it is running, and its entry in {server.file}.")

    def _words(self, error: BaseException) -> str:
        if isinstance(error, httpx2.HTTPError | UnicodeError):
            # Their words can quote an address or a header, key and all.
            return type(error).__name__
        words = error.message if isinstance(error, MCPError) else str(error)
        return words[:FAULT_LENGTH] or type(error).__name__


async def _listed(client: Client) -> list[types.Tool]:
    tools: list[types.Tool] = []
    cursor = None
    for _ in range(MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            break
    return list({tool.name: tool for tool in tools}.values())


def _innermost(error: BaseException) -> BaseException:
    return _innermost(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


class ServerProcess:
    """The process of a server that the app has started, with those that it starts in turn."""

    def __init__(self) -> None:
        self.variables = {MARK: secrets.token_hex(8)}
        self._server: psutil.Process | None = None
        self._descendants: set[psutil.Process] = set()

    def find(self) -> None:
        """Find the process, once the SDK has started it with `variables` in its environment."""
        for child in psutil.Process().children():
            with suppress(psutil.Error):
                if child.environ().get(MARK) == self.variables[MARK]:
                    self._server = child

    def note_descendants(self) -> None:
        """Note its descendants now: those that leave its group cannot be traced once it ends."""
        if self._server:
            with suppress(psutil.Error):
                self._descendants.update(self._server.children(recursive=True))

    def end(self, by_force: bool) -> None:
        if self._server is None:
            return
        group = self._server.pid
        is_still_ours = self._server.is_running() or not psutil.pid_exists(group)
        if sys.platform != "win32" and is_still_ours:
            with suppress(OSError):
                os.killpg(group, signal.SIGKILL if by_force else signal.SIGTERM)
        for process in (self._server, *self._descendants):
            with suppress(psutil.Error):
                process.kill() if by_force else process.terminate()
