"""The usual `mcpServers` JSON, read as one source of tools for each server."""

import re
import shlex
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from desktop_agent.cancel import Cancel
from desktop_agent.problems import Problem
from desktop_agent.tools.mcp.config import Configured, ServerEntry, server_problem, stems
from desktop_agent.tools.tool import Tool, ToolSource

MCP_FILE = "mcp.json"
EXAMPLE = '{"mcpServers": {"NAME": {"command": "PROGRAM", "args": []}}}'
HOST = re.compile(r"\w+://(?:[^/]*@)?([^/?#]*)")


class _File(Struct, rename="camel"):
    mcp_servers: dict[str, Any]


def mcp_sources(file: Path) -> list[ToolSource | Problem]:
    try:
        servers = msgspec.json.decode(file.read_text("utf-8-sig"), type=_File).mcp_servers
    except (OSError, UnicodeError, RecursionError, msgspec.DecodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        fix = f"It should look like {EXAMPLE}."
        return [Problem(f"The MCP servers in {file} cannot be read: {cause}.", fix)]
    sources: list[ToolSource | Problem] = []
    for (name, written), stem in zip(servers.items(), stems(servers), strict=True):
        try:
            entry = msgspec.convert(written, ServerEntry)
        except msgspec.ValidationError as error:
            sources.append(server_problem(name, file, f"has a faulty entry: {error}"))
            continue
        if not entry.disabled:
            sources.append(_source(Configured(name, stem, entry, file.absolute())))
    return sources


def _source(server: Configured) -> ToolSource | Problem:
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
