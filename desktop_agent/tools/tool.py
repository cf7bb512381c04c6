"""A tool, the source that it comes from, and the toolbox of those that one agent may call."""

import re
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Struct

from desktop_agent.cancel import Cancel
from desktop_agent.events import StepResult, StepRole
from desktop_agent.tools.context import RunContext

# How far a tool goes. Anything beyond a sandbox needs the person's consent.
Reach = Literal["sandbox", "host", "network"]
Arguments = dict[str, Any]
# A function's parameter of this type gets the working copy. The model does not see it.
Folder = Annotated[Path, "the working copy"]

# What every provider takes as a tool's name.
NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,63}")
NAME_RULE = "Use up to 64 letters (a to z), digits, _ and -, and start with a letter."
CAPTION = {"type": "string", "description": "What this step does, in plain words"}


class ToolFailed(Exception):
    """Ends a step with an error that the model reads."""


def timed_out(seconds: float) -> StepResult:
    notice = f"The step ran past its time limit of {seconds:g} s and was ended."
    return StepResult("timeout", notice=notice)


class Call(Struct, frozen=True):
    """What a model or a script asks of one tool."""

    tool: str
    # For a tool that takes no code, its arguments as a JSON object.
    code: str
    caption: str
    # Empty for a call that was written as text.
    id: str = ""
    role: StepRole = "work"


class Use(Struct, frozen=True):
    """One call, as its tool gets it."""

    step: int
    # They fit the tool's `parameters`.
    arguments: Arguments
    run: RunContext


class Tool(Struct, frozen=True):
    """Something that a model can call."""

    name: str
    description: str
    # A JSON Schema for an object.
    parameters: Mapping[str, Any]
    # May raise `ToolFailed` or `Cancelled`. The step runner adds the time and the changed files.
    run: Callable[[Use], StepResult]
    reach: Reach = "sandbox"
    role: StepRole = "work"
    # For a tool that takes code, the labels of its fences. Models use them as its name too.
    fences: tuple[str, ...] = ()
    # The name under which it is switched and allowed, if that is not its own.
    kit: str = ""


class ToolSource(Struct, frozen=True):
    """What has one switch: a single tool, a file of functions, or an MCP server."""

    name: str
    # What it is, in a word or two, such as "MCP server".
    kind: str
    description: str
    # The farthest that merely opening it goes, or the reach of its only tool.
    reach: Reach
    # Nothing is started or imported before this. It may raise a `Problem`.
    open: Callable[[Cancel], AbstractContextManager[list[Tool]]]
    # Says in a sentence that it works, or raises a `Problem`. Without one, it is only opened.
    test: Callable[[Cancel], str] | None = None
    # What the person can do about it, if its reach keeps it from being offered.
    advice: str = ""


class Toolbox(Struct, frozen=True):
    """The tools that one agent may call."""

    tools: tuple[Tool, ...]
    # Why a tool that the person has is not on offer, by its name.
    withheld: Mapping[str, str] = {}

    def find(self, name: str) -> Tool | None:
        wanted = name.strip(" `\"'").lower()
        return next((t for t in self.tools if wanted in (t.name.lower(), *t.fences)), None)

    def for_fence(self, label: str) -> Tool | None:
        return next((tool for tool in self.tools if label in tool.fences), None)

    def why_not(self, name: str) -> str:
        if reason := self.withheld.get(name):
            return f"the tool {name[:70]!r} is not available, because {reason}"
        return f"there is no tool {name[:70]!r}"

    def schemas(self) -> list[dict[str, Any]]:
        return [
            {
                "type": "function",
                "function": {
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": _with_caption(tool),
                },
            }
            for tool in self.tools
        ]


def _with_caption(tool: Tool) -> dict[str, Any]:
    properties = {"caption": CAPTION, **tool.parameters.get("properties", {})}
    required = {"required": ["caption", "code"]} if tool.fences else {}
    return {**tool.parameters, "properties": properties, **required}
