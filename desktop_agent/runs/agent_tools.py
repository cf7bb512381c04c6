"""An agent, or a preset, as another agent's tool."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from desktop_agent.events import StepResult
from desktop_agent.models.providers import THIS_COMPUTER, check_model, destination
from desktop_agent.presets.format import Parameter, Preset
from desktop_agent.presets.store import Store
from desktop_agent.problems import Problem
from desktop_agent.settings import ModelChoice, Places, Settings
from desktop_agent.tools.tool import NAME, NAME_RULE, Reach, Tool, ToolFailed, ToolSource, Use
from desktop_agent.yaml_records import Invalid, read_record

FORMAT_VERSION = 1
KIND = "Agent"
TASK = {"type": "string", "description": "The whole job: the agent sees nothing else of yours"}
PARAMETERS = {"type": "object", "properties": {"task": TASK}, "required": ["task"]}


class Agent(Struct, frozen=True, forbid_unknown_fields=True):
    """An agent that another can hand a job to."""

    name: str
    # What the calling agent is told of it.
    description: str
    instructions: str = ""
    # In a file, names only. None: the sandbox's languages.
    tools: Sequence[Any] | None = None
    # Empty: the calling agent's.
    model: str = ""
    api_base: str = ""
    # A saved preset, whose parameters become the arguments.
    preset: str = ""


class SubAgent(Struct, frozen=True):
    """An agent with all that its definition names looked up."""

    agent: Agent
    preset: Preset | None
    model: ModelChoice | None


Delegate = Callable[[SubAgent, Use], StepResult]


def without_a_model(called: SubAgent, use: Use) -> StepResult:
    raise ToolFailed("An agent can be called only by another agent, not by a script.")


def saved_agent_sources(
    places: Places, settings: Settings, delegate: Delegate
) -> Iterator[ToolSource | Problem]:
    source = partial(agent_source, places, settings, delegate)
    for file in sorted(agents_folder(places).glob("[!._]*")):
        if file.suffix.lower() in (".yaml", ".yml"):
            try:
                yield read_record(file, Agent, "an agent", FORMAT_VERSION, source)
            except Problem as problem:
                yield problem


def agents_folder(places: Places) -> Path:
    return places.config / "agents"


def agent_source(
    places: Places, settings: Settings, delegate: Delegate, agent: Agent
) -> ToolSource:
    called = _looked_up(agent, places)
    if called.preset and called.preset.settings(settings).privacy != settings.privacy:
        cause = f"The preset “{agent.preset}” shares only structure, and its caller sees values."
        raise Invalid(cause, "Use it in a task that shares only structure.", "preset")
    # Its tools ask for their own consent. Its model needs one if it is a new place for the data.
    known = (THIS_COMPUTER, destination(settings.model))
    reach: Reach = "sandbox"
    if called.model and destination(called.model) not in known:
        reach = "network"
    parameters = _schema(called.preset) if called.preset else PARAMETERS
    tool = Tool(agent.name, agent.description, parameters, partial(delegate, called), reach, "talk")
    return ToolSource(
        agent.name, KIND, agent.description, reach, lambda cancel: nullcontext([tool])
    )


def _looked_up(agent: Agent, places: Places) -> SubAgent:
    if not NAME.fullmatch(agent.name):
        raise Invalid(
            f"A model cannot call an agent by the name “{agent.name}”.", NAME_RULE, "name"
        )
    if agent.api_base and not agent.model:
        raise Invalid("An address is given, but no model.", "Name the model too.", "api_base")
    model = ModelChoice(agent.model, agent.api_base) if agent.model else None
    try:
        preset = Store(places).find(agent.preset)[1] if agent.preset else None
        if model:
            check_model(model)
    except Problem as problem:
        raise Invalid(problem.cause, problem.fix, "preset" if agent.preset else "model") from None
    if preset is None:
        return SubAgent(agent, None, model)
    return SubAgent(agent, preset, None if preset.runs_script else model or preset.model)


def _schema(preset: Preset) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": {parameter.name: _property(parameter) for parameter in preset.parameters},
        "required": [parameter.name for parameter in preset.parameters if not parameter.default],
    }


def _property(parameter: Parameter) -> dict[str, Any]:
    forms: dict[str, dict[str, Any]] = {
        "number": {"type": "number"},
        "choice": {"enum": list(parameter.choices)},
        "date": {"description": f"{parameter.title}, as YYYY-MM-DD"},
        "file": {"description": f"{parameter.title}: a file in the folder"},
    }
    return {"type": "string", "description": parameter.title} | forms.get(parameter.type, {})
