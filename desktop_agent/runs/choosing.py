"""The tools that a program, or an agent's definition, asks for."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from desktop_agent.problems import Problem
from desktop_agent.runs.agent_tools import Agent, Delegate, agent_kit
from desktop_agent.runs.available_tools import find_kits, kit_of
from desktop_agent.settings import Places, Settings
from desktop_agent.tools.containers import container_kit
from desktop_agent.tools.functions import as_tool
from desktop_agent.tools.mcp.config import mcp_kits
from desktop_agent.tools.tool import ToolSource

# A name that Settings lists, a function, an agent, or the path of a container tool's YAML file
# or of an `mcpServers` JSON file.
ToolChoice = str | os.PathLike[str] | Callable[..., Any] | Agent

FILE_SUFFIXES = (".yaml", ".yml", ".json")


class Stock(Struct, frozen=True):
    places: Places
    settings: Settings
    folder: Path
    delegate: Delegate

    def everything(self) -> list[ToolSource | Problem]:
        return find_kits(self.places, self.settings, self.folder, self.delegate)

    def chosen(self, choices: Sequence[ToolChoice]) -> list[ToolSource]:
        """Raises a `Problem` at the first that cannot be had."""
        known = cache(self.everything)
        return [kit for choice in choices for kit in self._kits(choice, known)]

    def names_in(self, choices: Sequence[ToolChoice]) -> Iterator[str]:
        """With those that these agents were given in turn."""
        yield from (kit.name for kit in self.chosen(choices))
        for choice in choices:
            if isinstance(choice, Agent):
                yield from self.names_in(choice.tools or ())

    def _kits(
        self, choice: ToolChoice, known: Callable[[], list[ToolSource | Problem]]
    ) -> list[ToolSource]:
        if isinstance(choice, Agent):
            return [agent_kit(self.places, self.settings, self.delegate, choice)]
        if callable(choice):
            return [kit_of(as_tool(choice), "Function")]
        if isinstance(choice, str) and not choice.lower().endswith(FILE_SUFFIXES):
            return [self._named(choice, known())]
        if not isinstance(choice, str | os.PathLike):
            raise Problem(f"{choice!r} is not a tool.", "Give its name, as Settings lists it.")
        return self._in_file(Path(choice).resolve())

    def _named(self, name: str, known: list[ToolSource | Problem]) -> ToolSource:
        kits = [kit for kit in known if isinstance(kit, ToolSource)]
        if found := [kit for kit in kits if kit.name == name]:
            return found[0]
        raise Problem(
            f"There is no tool “{name}”, or it is not set up.",
            f"There are: {', '.join(kit.name for kit in kits)}.",
        )

    def _in_file(self, file: Path) -> list[ToolSource]:
        if file.is_relative_to(self.folder):
            raise Problem(
                f"{file} is in the task's folder, where the model's code could change it.",
                "Keep it outside that folder.",
            )
        if file.suffix.lower() != ".json":
            return [container_kit(file, self.settings.engine)]
        kits = []
        for kit in mcp_kits(file):
            if isinstance(kit, Problem):
                raise kit
            kits.append(kit)
        return kits
