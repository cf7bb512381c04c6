"""Container tools: a YAML file names an image, and the command that each call runs in it."""

import re
from collections.abc import Mapping
from contextlib import nullcontext
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from desktop_agent.cancel import Cancel
from desktop_agent.engines.contract import FOLDER
from desktop_agent.engines.session.notices import what_happened
from desktop_agent.events import OutputGrew, StepResult
from desktop_agent.problems import Problem
from desktop_agent.settings import EngineChoice
from desktop_agent.tools.arguments import BadArguments
from desktop_agent.tools.command import (
    SAFE_FORM,
    Part,
    filled,
    placeholders_in,
    shell_script_with_placeholder,
)
from desktop_agent.tools.tool import NAME, NAME_RULE, Tool, ToolSource, Use
from desktop_agent.yaml_records import Invalid, read_record
from desktop_agent_sandbox.protocol.layout import SPILL
from desktop_agent_sandbox.protocol.steps import StepError

if TYPE_CHECKING:
    from desktop_agent.engines.docker.containers import ContainerEngine
    from desktop_agent.engines.programs import Ended

FORMAT_VERSION = 1
IMAGE = re.compile(r"(?!.*\.\.)[A-Za-z0-9][A-Za-z0-9_.:/@-]*")
TAKEN_PATHS = ("/dev", "/proc", "/sys", "/tmp", SPILL)
# From here up, a status says that the program could not run, or was killed.
FIRST_FAULT_STATUS = 126
SHELL_FAULT = "A shell would read an argument as code."


class Container(Struct, frozen=True, forbid_unknown_fields=True):
    image: str
    # As in `docker run IMAGE ...`, it follows the image's entry point.
    command: tuple[Part, ...] = ()
    volume: str = FOLDER


class Definition(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    description: str
    container: Container
    parameters: dict[str, Any] = {}


def container_source(file: Path, engine: EngineChoice) -> ToolSource:
    """Raises a `Problem` that names the line, if the file is faulty."""
    definition = read_record(file, Definition, "a tool", FORMAT_VERSION, _checked, ("parameters",))
    run = partial(_run, definition)
    tool = Tool(definition.name, definition.description.strip(), definition.parameters, run)
    test = partial(_test, definition.container, engine)
    return ToolSource(
        tool.name, "Container", tool.description, "sandbox", lambda _: nullcontext([tool]), test
    )


def _checked(definition: Definition) -> Definition:
    if not NAME.fullmatch(definition.name):
        raise Invalid("A model cannot call a tool by this name.", NAME_RULE, "name")
    parameters = {"type": "object", "properties": {}, **definition.parameters}
    _check_schema(parameters)
    container = definition.container
    if not IMAGE.fullmatch(container.image):
        fix = "Write it as for “docker run”."
        raise Invalid("This is not the name of an image.", fix, "container", "image")
    volume = PurePosixPath(container.volume)
    misplaced = volume.root != "/" or not volume.name or ".." in volume.parts
    if misplaced or any(map(volume.is_relative_to, TAKEN_PATHS)):
        fix = "Give a full path that the system does not use, such as /work."
        raise Invalid("The folder cannot be put there.", fix, "container", "volume")
    _check_command(container.command, parameters["properties"])
    container = replace(container, volume=str(volume))
    return replace(definition, parameters=parameters, container=container)


def _check_schema(parameters: dict[str, Any]) -> None:
    from jsonschema import Draft202012Validator, SchemaError, validators

    if parameters["type"] != "object":
        fix = "Write `type: object`, with each argument under `properties`."
        raise Invalid("The parameters are not an object.", fix, "parameters", "type")
    try:
        validators.validator_for(parameters, Draft202012Validator).check_schema(parameters)
    except SchemaError as error:
        cause = f"This is not valid JSON Schema: {error.message}."
        raise Invalid(cause, "Correct that line.", "parameters", *error.path) from None


def _check_command(command: tuple[Part, ...], properties: Mapping[str, Any]) -> None:
    for position, part in enumerate(command):
        where = "container", "command", position
        for match in placeholders_in(part):
            if match["name"] not in properties:
                fix = "Add it under `parameters` and `properties`."
                raise Invalid(f"There is no parameter `{match['name']}`.", fix, *where)
            if match["filter"] not in (None, "safe"):
                fix = "Leave it out. A list fills one argument for each item."
                raise Invalid(f"There is no filter `{match['filter']}`.", fix, *where)
    if (script := shell_script_with_placeholder(command)) is not None:
        raise Invalid(SHELL_FAULT, SAFE_FORM, "container", "command", script)


def _check_image(engine: "ContainerEngine", container: Container) -> None:
    entry_point = engine.entry_point_of(container.image)
    if shell_script_with_placeholder((*entry_point, *container.command)) is not None:
        raise Problem(f"{SHELL_FAULT} It is the entry point of {container.image}.", SAFE_FORM)


def _test(container: Container, choice: EngineChoice, cancel: Cancel) -> str:
    from desktop_agent.engines.programs import find_container_engine

    engine = find_container_engine(choice)
    _check_image(engine, container)
    return f"{engine.name} has its image, {container.image}."


def _run(definition: Definition, use: Use) -> StepResult:
    # Only here, since the docker SDK is slow to import and a task on bubblewrap has not done so.
    from desktop_agent.engines.docker.containers import ContainerEngine
    from desktop_agent.engines.programs import Program, ProgramRun, find_container_engine

    container, run, sandbox = definition.container, use.run, use.run.sandbox
    command = filled(container.command, _defaults(definition.parameters) | use.arguments)
    if any("\0" in word for word in command):
        raise BadArguments("A command cannot hold a null character.")
    try:
        engine = sandbox.engine
        if not isinstance(engine, ContainerEngine):
            engine = find_container_engine("auto")
        _check_image(engine, container)
        program = Program(container.image, command, container.volume)
        ended = ProgramRun(engine, program, sandbox.mounts, sandbox.limits).to_its_end(
            run.timeout,
            run.cancel,
            lambda text: run.recorder.tell(OutputGrew(use.step, text)),
        )
    except Problem as problem:
        # The task's own sandbox is well, so the model may find another way.
        return StepResult("error", notice=f"Not run. {problem}")
    return _result(ended, what_happened(ended.status, sandbox.limits, run.timeout))


def _defaults(parameters: Mapping[str, Any]) -> dict[str, Any]:
    properties = parameters["properties"].items()
    return {name: each.get("default") for name, each in properties if isinstance(each, dict)}


def _result(ended: "Ended", notice: str) -> StepResult:
    result = StepResult(ended.status, stdout=ended.stdout, stderr=ended.stderr, notice=notice)
    if ended.status != "ok" or not ended.exit_status:
        return result
    # A linter that finds something has worked, whatever its status.
    words = f"It ended with exit status {ended.exit_status}."
    only_complained = ended.stderr.strip() and not ended.stdout.strip()
    if only_complained or ended.exit_status >= FIRST_FAULT_STATUS:
        return replace(result, status="error", error=StepError("ToolError", words))
    return replace(result, value=words)
