"""A server's tools for the length of one run, and their replies as steps' results."""

import base64
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, assert_never

from jsonschema import Draft202012Validator, SchemaError, validators
from mcp import types

from desktop_agent.cancel import Cancel
from desktop_agent.events import Chart, StepResult
from desktop_agent.history.recorder import Recorder
from desktop_agent.problems import Problem
from desktop_agent.settings import Places
from desktop_agent.tools.mcp.config import Configured, tool_names
from desktop_agent.tools.mcp.connection import Connection, Lost
from desktop_agent.tools.tool import Tool, ToolFailed, Use, timed_out

# The most that OpenAI and Azure have always taken.
DESCRIPTION_LENGTH = 1024
JSON_TYPES = ("string", "number", "integer", "boolean", "object")
LONGEST_TEXT = 100_000
MOST_PICTURES = 10
LARGEST_PICTURE = 10_000_000
PNG = b"\x89PNG\r\n\x1a\n"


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
    """A schema that providers take. Little is kept of a faulty one, which fails every request."""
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
    """A server in use. If it has died or hung it is ended, and the next call starts it again."""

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


def step_result(result: types.CallToolResult, recorder: Recorder) -> StepResult:
    texts: list[str] = []
    charts: list[Chart] = []
    unshown: list[str] = []
    for block in result.content:
        match block:
            case types.TextContent():
                texts.append(block.text)
            case types.ResourceLink():
                texts.append(f"{block.title or block.name}: {block.uri}")
            case types.EmbeddedResource(resource=resource):
                if isinstance(resource, types.TextResourceContents):
                    texts.append(resource.text)
                else:
                    unshown.append(resource.mime_type or "a file")
            case types.ImageContent() | types.AudioContent():
                if len(charts) < MOST_PICTURES and (png := _png(block.data)):
                    charts.append(Chart(recorder.store(png, ".png")))
                else:
                    unshown.append(block.mime_type)
            case _:
                assert_never(block)
    # Where there is text, it is meant to say the same.
    has_text = any(isinstance(block, types.TextContent) for block in result.content)
    if result.structured_content is not None and not has_text:
        texts.append(json.dumps(result.structured_content, ensure_ascii=False))
    text = "\n".join(texts)
    if result.is_error:
        raise ToolFailed(text[:LONGEST_TEXT] or "The tool failed, and gave no reason.")
    notices = []
    if len(text) > LONGEST_TEXT:
        notices.append(f"Only the first {LONGEST_TEXT:,} of {len(text):,} characters are kept.")
    if unshown:
        kinds = ", ".join(dict.fromkeys(unshown))[:200]
        notices.append(f"The tool also returned what cannot be shown: {kinds}.")
    return StepResult(
        "ok", value=text[:LONGEST_TEXT], notice=" ".join(notices), displays=tuple(charts)
    )


def _png(encoded: str) -> bytes:
    with suppress(ValueError):
        if len(encoded) <= LARGEST_PICTURE and (data := base64.b64decode(encoded)).startswith(PNG):
            return data
    return b""
