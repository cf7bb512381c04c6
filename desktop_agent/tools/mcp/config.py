"""One server's entry in `mcp.json`, and the names that its tools are offered under."""

import os
import re
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import Literal

from msgspec import Struct

from desktop_agent.problems import Problem

VARIABLE = re.compile(r"\$\{(?:env:)?(?P<name>\w+)(?::-(?P<default>[^}]*))?\}")

Transport = Literal["", "stdio", "sse", "http", "streamable-http", "streamableHttp"]
LONGEST = 64
LONGEST_STEM = 24


class ServerEntry(Struct, frozen=True):
    """A server's entry. Other fields are passed over, so that another program's file works."""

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
        return server_problem(self.name, self.file, fault, fix)

    def _value(self, variable: re.Match[str]) -> str:
        name, default = variable["name"], variable["default"]
        if name not in os.environ and default is None:
            raise self.problem(
                f"needs the variable {name}, which is not set", "Set it, and start the app again."
            )
        return os.environ.get(name) or default or ""


def server_problem(name: str, file: Path, fault: str, fix: str = "") -> Problem:
    return Problem(f"The MCP server “{name}” {fault}.", fix or f"Check its entry in {file}.")


def stems(servers: Iterable[str]) -> list[str]:
    """The servers' prefixes. None holds `__` or ends in `_`, so no two tools share a name."""
    plain = (re.sub(r"[^A-Za-z0-9-]+", "_", name).strip("_") for name in servers)
    return _unique((name if name[:1].isalpha() else f"mcp_{name}" for name in plain), LONGEST_STEM)


def tool_names(stem: str, tools: Iterable[str]) -> list[str]:
    plain = (re.sub(r"[^A-Za-z0-9_-]+", "_", name).strip("_") or "tool" for name in tools)
    return _unique((f"{stem}__{name}" for name in plain), LONGEST)


def _unique(names: Iterable[str], longest: int) -> list[str]:
    """Make names distinct. To a toolbox, those that differ only in letter case are the same."""
    taken: dict[str, str] = {}
    for name in names:
        for number in count(1):
            ending = f"_{number}" if number > 1 else ""
            offered = name[: longest - len(ending)].rstrip("_") + ending
            if offered.lower() not in taken:
                taken[offered.lower()] = offered
                break
    return list(taken.values())
