"""Everything that can happen in a task.

The log stores these by their class and field names, and `--json` prints them so. Add fields with
defaults; a rename or a removal needs a migration.
"""

from typing import Any, Literal

from msgspec import Struct, to_builtins

from desktop_agent.settings import ApplyChoice, ModelChoice, Privacy, RunLimits, SandboxLimits
from desktop_agent_sandbox.protocol.queries import Params
from desktop_agent_sandbox.protocol.steps import (
    Environment,
    Finding,
    Save,
    Status,
    StepError,
    Variable,
)
from desktop_agent_sandbox.protocol.tables import Read, ReadColumn

# Only a schedule can miss a run, which then has no steps.
Outcome = Literal["completed", "interrupted", "stopped", "limit", "failed", "missed"]
# Only work is a source of figures and a part of a script. A check tests the work, and talk is
# with the person or with another agent. A trial is an attempt that is only compared with others.
StepRole = Literal["work", "check", "talk", "trial"]
# Why a figure is marked. A derived one was in no output, but follows from the figures beside it.
Mark = Literal["not_found", "derived", "typed", "sign", "label"]
ConsentKind = Literal["install", "network", "tool"]
# The replies to a request for consent.
ALLOW, REFUSE = "Allow", "Do not allow"


class FileChange(Struct, frozen=True):
    """What one step did to one file. A deleted file keeps its last size, and has no hash."""

    path: str
    kind: Literal["created", "changed", "deleted"]
    size: int
    sha256: str | None


class Chart(Struct, frozen=True, tag="chart"):
    # A PNG at twice the density of an ordinary screen.
    blob: str
    title: str = ""
    paths: tuple[str, ...] = ()
    # The blob of an HTML page on which the chart is interactive, if there is one.
    page: str = ""
    # No chart, but a file or a picture that code asked to look at. `title` says which.
    is_picture: bool = False
    # The blob of a `Plot`, as JSON, if anything could be read from the chart.
    plot: str = ""


class ChartPage(Struct, frozen=True, tag="chart_page"):
    """An interactive chart that has no picture."""

    page: str
    title: str = ""
    paths: tuple[str, ...] = ()
    plot: str = ""


class Table(Struct, frozen=True, tag="table"):
    # A `Grid`, as JSON.
    blob: str
    rows: int
    columns: int


class Source(Struct, frozen=True):
    """A web page that a step read, or only saw among the results of a search."""

    url: str
    title: str = ""
    opened: bool = False


class Fetched(Struct, frozen=True):
    """One query to a connection, as the app saw it run."""

    connection: str
    query: str
    params: Params = {}
    # When it began, and how long it took.
    time: float = 0.0
    seconds: float = 0.0
    rows: int = 0
    size: int = 0
    tables: tuple[str, ...] = ()
    columns: tuple[ReadColumn, ...] = ()
    # A LIMIT with no ORDER BY left rows out.
    is_sample: bool = False
    # It fetched files from S3 storage, which `query` names. Their reads have the rows.
    is_files: bool = False
    # The result, by each file's address. Empty if it was too large to keep.
    blobs: dict[str, str] = {}


Display = Chart | ChartPage | Table


class StepResult(Struct, frozen=True):
    status: Status
    seconds: float = 0.0
    stdout: str = ""
    stderr: str = ""
    value: str = ""
    error: StepError | None = None
    notice: str = ""
    displays: tuple[Display, ...] = ()
    files: tuple[FileChange, ...] = ()
    reads: tuple[Read, ...] = ()
    warnings: tuple[str, ...] = ()
    variables: tuple[Variable, ...] = ()
    # The version of each package that was installed for this step, with its dependencies.
    installed: dict[str, str] = {}
    sources: tuple[Source, ...] = ()
    # What became of the rows. `warnings` has the same faults in words, among other notes.
    findings: tuple[Finding, ...] = ()
    saves: tuple[Save, ...] = ()
    queries: tuple[Fetched, ...] = ()


class NativeCall(Struct, frozen=True):
    """A tool call as the provider sent it, to be sent back unchanged."""

    id: str
    name: str
    arguments: str


class Thought(Struct, frozen=True):
    """A reply's reasoning as the provider sent it, to be sent back to that model alone."""

    model: str
    # A fingerprint of the request that it answered.
    after: str
    fields: dict[str, Any]


class Usage(Struct, frozen=True):
    prompt_tokens: int = 0
    reply_tokens: int = 0
    # In US dollars. None where the price is unknown.
    cost: float | None = None


class Figure(Struct, frozen=True):
    """A number in an answer, and the step that worked it out, if one did."""

    text: str
    start: int
    end: int
    step: int | None
    found: str = ""
    # Why it has no step. It means nothing where it has one.
    mark: Mark = "not_found"


class Receipt(Struct, frozen=True):
    """What an answer rests on, as the app saw it."""

    reads: tuple[Read, ...] = ()
    unopened: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    sources: tuple[Source, ...] = ()
    # Addresses in the answer that no step gave.
    unfound_links: tuple[str, ...] = ()
    # Those of the warnings that are about a file that the run wrote, each after its path.
    file_warnings: tuple[tuple[str, str], ...] = ()
    # The other sheets of workbooks that were read, each as "file (sheet)".
    unread_sheets: tuple[str, ...] = ()
    # The figures that `file_warnings` name, as the file spells them, each after its path.
    doubted_figures: tuple[tuple[str, str], ...] = ()
    queries: tuple[Fetched, ...] = ()


class Input(Struct, frozen=True):
    """A file that a run read, as the run was given it."""

    path: str
    size: int
    # Empty where `why_not` gives the reason, as a phrase.
    sha256: str
    why_not: str = ""


class MadeFile(Struct, frozen=True):
    """A file that a run wrote, with a preview in one of three forms, or in none."""

    path: str
    size: int
    rows: int | None = None
    table: Table | None = None
    png_blob: str = ""
    text: str = ""
    warnings: tuple[str, ...] = ()
    # The figures in it that those warnings name.
    doubted: tuple[str, ...] = ()


class ScriptUse(Struct, frozen=True):
    """The preset whose script a run is to run or write. It has no name until it is saved."""

    preset: str = ""
    # The parameters' values, as they were typed.
    values: dict[str, str] = {}


class Subject(Struct, frozen=True):
    """The chart, or the cells of a table, that a request is about."""

    step: int
    # Among that step's displays.
    place: int
    # For the person. It may quote the data.
    label: str
    # Positions in the table as the step gave it. None of them means all.
    rows: tuple[int, ...] = ()
    columns: tuple[int, ...] = ()


class _Tagged(Struct, frozen=True, tag=True, tag_field="event"):
    pass


class RunStarted(_Tagged, frozen=True):
    request: str
    folder: str
    model: ModelChoice
    privacy: Privacy = "full"
    direct: bool = False
    only: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    # Where this is set, `request` is only a title, and not for a model.
    script: ScriptUse | None = None
    network: bool = False
    apply: ApplyChoice | None = None
    limits: RunLimits | None = None
    sandbox: SandboxLimits | None = None
    subject: Subject | None = None
    # The run, in another task, whose place this one takes.
    replaces: str = ""
    connections: tuple[str, ...] = ()


class VariablesKept(_Tagged, frozen=True):
    """The variables as they stand before a follow-up's first step."""

    blobs: tuple[str, ...]


class Briefed(_Tagged, frozen=True):
    """The sandbox is ready, and this is what the model is told about it and the request."""

    engine: str
    system: str
    # Empty in a follow-up, if the model's picture of the folder is still true.
    overview: str
    message: str


class ScriptBegan(_Tagged, frozen=True):
    """The sandbox is ready, and a preset's script drives this run in place of a model."""

    engine: str


class Compared(_Tagged, frozen=True):
    """How a script's result differs from its last run's."""

    text: str
    table: Table | None = None


class Noted(_Tagged, frozen=True):
    """Something that the person should know. The model does not see it."""

    text: str


class ModelAsked(_Tagged, frozen=True):
    # The request, as JSON.
    blob: str


class ModelReplied(_Tagged, frozen=True):
    text: str
    # The part of the text that is meant for the person, where the reply is not the answer.
    remark: str = ""
    reasoning: str = ""
    calls: tuple[NativeCall, ...] = ()
    finish_reason: str = ""
    usage: Usage = Usage()
    seconds: float = 0.0
    thought: Thought | None = None


class Nudged(_Tagged, frozen=True):
    """The app tells the model something, such as why a call in its reply could not be used."""

    text: str
    call_id: str = ""


class Compacted(_Tagged, frozen=True):
    """From here on the model gets `summary` in place of all but its last `keep` replies."""

    summary: str
    keep: int


class StepStarted(_Tagged, frozen=True):
    # Counted from 1, through the whole task.
    step: int
    caption: str
    tool: str
    # For a tool that takes no code, its arguments as a JSON object.
    code: str
    role: StepRole = "work"
    # The name under which the tool is switched and allowed, if that is not its own.
    kit: str = ""


class StepFinished(_Tagged, frozen=True):
    step: int
    result: StepResult
    # What the model is told of the result.
    report: str
    call_id: str = ""


class Asked(_Tagged, frozen=True):
    """The run waits for the person. A question may get any words, not only one of its choices."""

    kind: Literal["question"] | ConsentKind
    text: str
    choices: tuple[str, ...] = ()
    # The package or the tool for which consent is sought.
    subject: str = ""
    warning: str = ""


class Replied(_Tagged, frozen=True):
    text: str


class Answered(_Tagged, frozen=True):
    text: str
    figures: tuple[Figure, ...] = ()
    receipt: Receipt = Receipt()


class FilesMade(_Tagged, frozen=True):
    files: tuple[MadeFile, ...]


class RunEnded(_Tagged, frozen=True):
    outcome: Outcome
    reason: str = ""
    remedies: tuple[str, ...] = ()
    # What it takes to repeat the run.
    inputs: tuple[Input, ...] = ()
    environment: Environment | None = None


Event = (
    RunStarted
    | VariablesKept
    | Briefed
    | ScriptBegan
    | Compared
    | Noted
    | ModelAsked
    | ModelReplied
    | Nudged
    | Compacted
    | StepStarted
    | StepFinished
    | Asked
    | Replied
    | Answered
    | FilesMade
    | RunEnded
)


class Logged(Struct, frozen=True):
    """An event that the log has committed."""

    id: int
    run: str
    time: float
    event: Event
    # The step in which a sub-agent did this, or 0.
    within: int = 0


def as_json(logged: Logged) -> dict[str, Any]:
    """As other programs get it."""
    where = {"run": logged.run, "time": logged.time, "within": logged.within}
    return {**to_builtins(logged.event), **where}


class Working(_Tagged, frozen=True):
    text: str
    fraction: float | None = None


class ReplyGrew(_Tagged, frozen=True):
    """The next piece of the reply that is being written."""

    text: str = ""
    reasoning: str = ""
    # The pieces so far were cut off and count for nothing, as the reply begins again.
    afresh: bool = False


class OutputGrew(_Tagged, frozen=True):
    step: int
    text: str


# Shown as they come, and never stored.
Live = Working | ReplyGrew | OutputGrew
