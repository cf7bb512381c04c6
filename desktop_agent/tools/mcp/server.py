"""A server's tools, for the length of one run."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, validators
from mcp import types

from desktop_agent.cancel import Cancel
from desktop_agent.events import StepResult
from desktop_agent.problems import Problem
from desktop_agent.settings import Places
from desktop_agent.tools.coroutines import timed_out
from desktop_agent.tools.mcp.config import Configured
from desktop_agent.tools.mcp.connection import Connection, Lost
from desktop_agent.tools.mcp.content import step_result
from desktop_agent.tools.mcp.names import tool_names
from desktop_agent.tools.tool import Tool, ToolFailed, Use

# The most that OpenAI and Azure have always taken.
DESCRIPTION_LENGTH = 1024
JSON_TYPES = ("string", "number", "integer", "boolean", "object")


@contextmanager
def tools_of(configured: Configured, cancel: Cancel) -> Iterator[list[Tool]]:
    server = _Server(configured)
    try:
        listed = server.connect(cancel)
        names = tool_names(configured.stem, (tool.name for tool in listed))
        yield [
            Tool(
                name,
                (tool.description or tool.title or tool.name).strip()[:DESCRIPTION_LENGTH],
                usable_schema(tool.input_schema),
                partial(server.run, tool.name),
                reach="network" if configured.entry.network else "host",
                kit=configured.name,
            )
            for name, tool in zip(names, listed, strict=True)
        ]
    finally:
        server.disconnect(in_haste=cancel.is_set())


def usable_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """One faulty schema would have a provider refuse every request, so little of it is kept."""
    try:
        validators.validator_for(schema, Draft202012Validator).check_schema(schema)
    except (SchemaError, TypeError):
        properties = schema.get("properties")
        named = properties.items() if isinstance(properties, dict) else ()
        schema = {"properties": {name: _plain(each) for name, each in named}}
    return {"properties": {}, **schema, "type": "object"}


def _plain(schema: object) -> dict[str, str]:
    given = schema if isinstance(schema, dict) else {}
    kind = {"type": given["type"]} if given.get("type") in JSON_TYPES else {}
    return {**kind, "description": str(given.get("description", ""))}


class _Server:
    """One that has died or hung is ended, and the next call starts it again."""

    def __init__(self, configured: Configured) -> None:
        self._configured = configured
        self._log = Places.find().data / "logs" / f"mcp-{configured.stem}.log"
        self._connection: Connection | None = None

    def connect(self, cancel: Cancel) -> list[types.Tool]:
        connection = Connection(self._configured, self._log)
        tools = connection.open(cancel)
        self._connection = connection
        return tools

    def disconnect(self, in_haste: bool) -> None:
        if self._connection:
            self._connection.close(in_haste)
            self._connection = None

    def run(self, tool: str, use: Use) -> StepResult:
        run, name = use.run, self._configured.name
        try:
            if self._connection is None:
                self.connect(run.cancel)
            assert self._connection
            result = self._connection.call(tool, use.arguments, run.timeout, run.cancel)
        except Problem as problem:
            raise ToolFailed(problem.cause) from problem
        except TimeoutError:
            self.disconnect(in_haste=True)
            return timed_out(run.timeout)
        except Lost:
            self.disconnect(in_haste=True)
            raise ToolFailed(
                f"The MCP server “{name}” stopped answering, so it is not known whether the call "
                "took effect. The next call begins a new session."
            ) from None
        return step_result(result, run.recorder)
