"""The tools that the person has, those that a caller asks for, and opening them for a run."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from functools import cache, partial
from itertools import product
from os.path import realpath
from pathlib import Path
from typing import Any

from msgspec import Struct

from desktop_agent.agent.privacy import Gate
from desktop_agent.events import Noted
from desktop_agent.problems import Problem
from desktop_agent.runs.agent_tools import (
    Agent,
    Delegate,
    agent_source,
    agents_folder,
    saved_agent_sources,
    without_a_model,
)
from desktop_agent.runs.web_tools import web_sources
from desktop_agent.settings import Places, Settings
from desktop_agent.tools.code import LANGUAGES
from desktop_agent.tools.containers import container_source
from desktop_agent.tools.context import RunContext
from desktop_agent.tools.functions import as_tool
from desktop_agent.tools.mcp.sources import MCP_FILE, mcp_sources
from desktop_agent.tools.modules import file_source, installed_sources
from desktop_agent.tools.question import QUESTION
from desktop_agent.tools.tool import Reach, Tool, Toolbox, ToolSource

BUILT_IN = "Built in"
# A name that Settings lists, a function, an agent, or the path of a container tool's YAML file
# or of an `mcpServers` JSON file.
ToolChoice = str | os.PathLike[str] | Callable[..., Any] | Agent

FILE_SUFFIXES = (".yaml", ".yml", ".json")


def source_of(tool: Tool, kind: str) -> ToolSource:
    return ToolSource(
        tool.name, kind, tool.description, tool.reach, lambda cancel: nullcontext([tool])
    )


def tools_folder(places: Places) -> Path:
    return places.config / "tools"


def find_sources(
    places: Places,
    settings: Settings,
    folder: Path | None = None,
    delegate: Delegate = without_a_model,
) -> list[ToolSource | Problem]:
    """A broken one is a `Problem`, and hides no other. Nothing is started or imported.

    None comes from `folder`, the task's, where anybody or a model's code may have put it.
    """
    built_in = [source_of(tool, BUILT_IN) for tool in (*LANGUAGES, QUESTION)]
    web = web_sources(settings.web)
    own = [
        *_own_sources(places, settings, folder),
        *saved_agent_sources(places, settings, delegate),
    ]
    homes = (tools_folder(places), agents_folder(places))
    if own and folder and any(_overlap(folder, home) for home in homes):
        cause = f"Your own tools are not loaded, as this task's folder overlaps {places.config}."
        own = [Problem(cause, "Choose a folder that holds only your data.")]
    return list(_with_distinct_names([*built_in, *web, *own, *installed_sources(folder)]))


def _own_sources(
    places: Places, settings: Settings, folder: Path | None
) -> list[ToolSource | Problem]:
    """Those that the configuration folder holds."""
    servers = places.config / MCP_FILE
    return [
        *(_source_in(file, settings, folder) for file in _tool_files(places)),
        *(_servers_in(servers, folder) if servers.exists() else ()),
    ]


def _servers_in(file: Path, folder: Path | None) -> list[ToolSource | Problem]:
    return [_inside_folder(file)] if folder and _overlap(folder, file) else mcp_sources(file)


def _inside_folder(file: Path) -> Problem:
    cause = f"{file} is not loaded, as it leads into this task's folder."
    return Problem(cause, "Put a copy there, in place of the link.")


def _tool_files(places: Places) -> list[Path]:
    return [
        file
        for file in sorted(tools_folder(places).glob("[!._]*"))
        if file.suffix.lower() in (".py", ".yaml", ".yml") and not file.is_dir()
    ]


def _source_in(file: Path, settings: Settings, folder: Path | None) -> ToolSource | Problem:
    if folder and _overlap(folder, file):
        return _inside_folder(file)
    try:
        if file.suffix.lower() == ".py":
            return file_source(file)
        return container_source(file, settings.engine)
    except Problem as problem:
        return problem


def _overlap(first: Path, second: Path) -> bool:
    """By where they lead, and also by where they stand, as a link can be replaced."""
    spellings = [{Path(realpath(p)), Path(realpath(p.parent), p.name)} for p in (first, second)]
    return any(a.is_relative_to(b) or b.is_relative_to(a) for a, b in product(*spellings))


def _with_distinct_names(sources: Iterable[ToolSource | Problem]) -> Iterator[ToolSource | Problem]:
    """Two with one name would share a switch, and the person's consent."""
    first: dict[str, ToolSource] = {}
    for source in sources:
        if isinstance(source, Problem) or first.setdefault(source.name.lower(), source) is source:
            yield source
        else:
            cause = (
                f"Two tools are named “{source.name}”, so the second ({source.kind}) is not loaded."
            )
            yield Problem(cause, "Rename it.")


@contextmanager
def opened(sources: Iterable[ToolSource | Problem], run: RunContext) -> Iterator[Toolbox]:
    """The person is told once in a task of each tool that is on, and yet cannot be offered."""
    sources = list(sources)
    source_names = {source.name for source in sources if isinstance(source, ToolSource)}
    advice = {source.name: source.advice for source in sources if isinstance(source, ToolSource)}
    barred = partial(_why_barred, run)
    tools: list[Tool] = []
    withheld: dict[str, str] = {}
    faults: list[str] = []
    with ExitStack() as stack:
        for source in sources:
            if isinstance(source, Problem):
                faults.append(str(source))
            elif source.name in run.settings.tools_off:
                withheld[source.name] = "it is switched off"
            elif reason := barred(source.reach):
                withheld[source.name] = reason
            else:
                try:
                    found = stack.enter_context(source.open(run.cancel))
                except Problem as problem:
                    faults.append(str(problem))
                    continue
                # Under another source's name, a tool would have the consent meant for that.
                reserved = source_names - {source.name}
                for tool in found:
                    if reason := barred(tool.reach):
                        withheld[tool.name] = reason
                    elif tool.name in reserved or Toolbox(tuple(tools)).find(tool.name):
                        faults.append(
                            f"The tool {tool.name} of “{source.name}” is not offered, "
                            "because another has that name."
                        )
                    else:
                        tools.append(tool)
        unoffered = [
            f"The tool “{name}” is not offered, because {reason}. {advice.get(name, '')}".strip()
            for name, reason in withheld.items()
            if name not in run.settings.tools_off
        ]
        told = set(run.recorder.in_task(Noted))
        for note in map(Noted, (*faults, *unoffered)):
            if note not in told:
                run.recorder.record(note)
        yield Toolbox(tuple(tools), withheld)


def _why_barred(run: RunContext, reach: Reach) -> str:
    if reach != "network":
        return ""
    if not Gate(run.settings).shows_values:
        return "it reaches the network, and this task shares only structure"
    return "" if run.asker.online else "the network is off"


class AvailableTools(Struct, frozen=True):
    """The sources of tools that a run on `folder` can choose from."""

    places: Places
    settings: Settings
    folder: Path
    delegate: Delegate

    def everything(self) -> list[ToolSource | Problem]:
        return find_sources(self.places, self.settings, self.folder, self.delegate)

    def chosen(self, choices: Sequence[ToolChoice]) -> list[ToolSource]:
        """Raises a `Problem` at the first that cannot be had."""
        known = cache(self.everything)
        return [source for choice in choices for source in self._sources(choice, known)]

    def names_in(self, choices: Sequence[ToolChoice]) -> Iterator[str]:
        """With those that these agents were given in turn."""
        yield from (source.name for source in self.chosen(choices))
        for choice in choices:
            if isinstance(choice, Agent):
                yield from self.names_in(choice.tools or ())

    def _sources(
        self, choice: ToolChoice, known: Callable[[], list[ToolSource | Problem]]
    ) -> list[ToolSource]:
        if isinstance(choice, Agent):
            return [agent_source(self.places, self.settings, self.delegate, choice)]
        if callable(choice):
            return [source_of(as_tool(choice), "Function")]
        if isinstance(choice, str) and not choice.lower().endswith(FILE_SUFFIXES):
            return [self._named(choice, known())]
        if not isinstance(choice, str | os.PathLike):
            raise Problem(f"{choice!r} is not a tool.", "Give its name, as Settings lists it.")
        return self._in_file(Path(choice).resolve())

    def _named(self, name: str, known: list[ToolSource | Problem]) -> ToolSource:
        sources = [source for source in known if isinstance(source, ToolSource)]
        if found := [source for source in sources if source.name == name]:
            return found[0]
        raise Problem(
            f"There is no tool “{name}”, or it is not set up.",
            f"There are: {', '.join(source.name for source in sources)}.",
        )

    def _in_file(self, file: Path) -> list[ToolSource]:
        if file.is_relative_to(self.folder):
            raise Problem(
                f"{file} is in the task's folder, where the model's code could change it.",
                "Keep it outside that folder.",
            )
        if file.suffix.lower() != ".json":
            return [container_source(file, self.settings.engine)]
        sources = []
        for source in mcp_sources(file):
            if isinstance(source, Problem):
                raise source
            sources.append(source)
        return sources
