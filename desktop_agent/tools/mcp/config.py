"""The usual `mcpServers` JSON, read as one kit for each server."""

import os
import re
import shlex
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from desktop_agent.cancel import Cancel
from desktop_agent.problems import Problem
from desktop_agent.tools.mcp.names import stems
from desktop_agent.tools.tool import Tool, ToolSource

MCP_FILE = "mcp.json"
EXAMPLE = '{"mcpServers": {"NAME": {"command": "PROGRAM", "args": []}}}'
VARIABLE = re.compile(r"\$\{(?:env:)?(?P<name>\w+)(?::-(?P<default>[^}]*))?\}")
HOST = re.compile(r"\w+://(?:[^/]*@)?([^/?#]*)")

Transport = Literal["", "stdio", "sse", "http", "streamable-http", "streamableHttp"]


class ServerEntry(Struct, frozen=True):
    """Other fields are passed over, so that a file from another program works as it is."""

    type: Transport = ""
    command: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    cwd: str = ""
    url: str = ""
    headers: dict[str, str] = {}
    disabled: bool = False
    # A server cannot be confined, so only the person can say that it stays on this computer.
    network: bool = True


class Configured(Struct, frozen=True):
    name: str
    # What its tools' names begin with.
    stem: str
    # As it was written, with no variable filled in.
    entry: ServerEntry
    file: Path

    def filled(self, text: str) -> str:
        return VARIABLE.sub(self._value, text)

    def problem(self, fault: str, fix: str = "") -> Problem:
        return _problem(self.name, self.file, fault, fix)

    def _value(self, variable: re.Match[str]) -> str:
        name, default = variable["name"], variable["default"]
        if name not in os.environ and default is None:
            raise self.problem(
                f"needs the variable {name}, which is not set", "Set it, and start the app again."
            )
        return os.environ.get(name) or default or ""


class _File(Struct, rename="camel"):
    mcp_servers: dict[str, Any]


def mcp_kits(file: Path) -> list[ToolSource | Problem]:
    try:
        servers = msgspec.json.decode(file.read_text("utf-8-sig"), type=_File).mcp_servers
    except (OSError, UnicodeError, RecursionError, msgspec.DecodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        fix = f"It should look like {EXAMPLE}."
        return [Problem(f"The MCP servers in {file} cannot be read: {cause}.", fix)]
    kits: list[ToolSource | Problem] = []
    for (name, written), stem in zip(servers.items(), stems(servers), strict=True):
        try:
            entry = msgspec.convert(written, ServerEntry)
        except msgspec.ValidationError as error:
            kits.append(_problem(name, file, f"has a faulty entry: {error}"))
            continue
        if not entry.disabled:
            kits.append(_kit(Configured(name, stem, entry, file.absolute())))
    return kits


def _kit(server: Configured) -> ToolSource | Problem:
    entry = server.entry
    if bool(entry.command) == bool(entry.url):
        return server.problem('needs either a "command" or a "url"')
    if entry.type and (entry.type == "stdio") != bool(entry.command):
        needed = "url" if entry.command else "command"
        return server.problem(f'has the type "{entry.type}", which needs a "{needed}"')
    return ToolSource(
        server.name,
        "MCP server",
        _description(entry),
        "network" if entry.network else "host",
        partial(_open, server),
        advice="An MCP server counts as reaching the network. If this one stays on this computer, "
        f'add "network": false to its entry in {server.file}.',
    )


def _description(entry: ServerEntry) -> str:
    if entry.command:
        return f"Runs {shlex.join([entry.command, *entry.args])}"
    # The rest of an address can hold a key.
    host = HOST.match(entry.url)
    return f"At {host[1]}" if host else "At the address in its entry"


def _open(server: Configured, cancel: Cancel) -> AbstractContextManager[list[Tool]]:
    # The SDK takes a second to import.
    from desktop_agent.tools.mcp.server import tools_of

    return tools_of(server, cancel)


def _problem(name: str, file: Path, fault: str, fix: str = "") -> Problem:
    return Problem(f"The MCP server “{name}” {fault}.", fix or f"Check its entry in {file}.")
