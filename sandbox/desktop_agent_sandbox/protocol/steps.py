"""What running one step gives."""

from typing import Literal

from msgspec import Struct

from desktop_agent_sandbox.protocol.tables import Read

Language = Literal["python", "bash", "sql", "javascript"]
ChartLibrary = Literal["vega", "plotly"]
Status = Literal["ok", "error", "timeout", "out_of_memory", "disk_full", "crashed", "stopped"]
FindingKind = Literal[
    "unmatched",
    "multiplied",
    "blank_groups",
    "columns_differ",
    "stacked_twice",
    "blanked",
    "total_added",
    "cut_short",
]


class Environment(Struct, frozen=True):
    system: str
    python: str
    # The libraries that the sandbox offers by name, without their own dependencies.
    packages: dict[str, str]
    # The version of Node.js. Empty where there is none, and so no JavaScript.
    node: str = ""
    # What has been installed for the task, with its dependencies. The host fills this in.
    added: dict[str, str] = {}
    bash: bool = True


class StepError(Struct, frozen=True):
    type: str
    message: str
    # In the step's own code.
    line: int | None = None
    traceback: str = ""


class ChartSpec(Struct, frozen=True):
    """An interactive chart, as its library describes it."""

    library: ChartLibrary
    json: str


class ChartData(Struct, frozen=True, tag="chart"):
    # Empty for a Plotly figure of a kind that only a browser draws.
    png: bytes
    title: str = ""
    # Where in the folder the code saved this figure, if it did.
    paths: tuple[str, ...] = ()
    spec: ChartSpec | None = None
    # No chart, but a file or a picture that code asked to look at. `title` says which.
    is_picture: bool = False
    # A `Plot`, as JSON. Empty if nothing could be read from the chart.
    plot: bytes = b""


class TableData(Struct, frozen=True, tag="table"):
    # A `Grid`, as JSON.
    grid: bytes
    rows: int
    columns: int


class Variable(Struct, frozen=True):
    name: str
    type: str
    shape: tuple[int, ...] = ()


class Finding(Struct, frozen=True):
    """What became of the rows in one join, grouping, stack or conversion.

    Code can forge any of this, and only `kind` cannot hold a value from the data.
    """

    kind: FindingKind
    # For the person, with the fault's size. Empty where the work went right, which mends an
    # earlier finding of this kind that is about the same thing.
    text: str
    # The columns or files by which the same work is known when it is done again.
    about: tuple[str, ...] = ()
    # Where the rows came from, if that is known.
    files: tuple[str, ...] = ()
    # In the step's own Python.
    line: int | None = None
    # It is in a count of the sort that is often only a first look at the data.
    minor: bool = False


class Save(Struct, frozen=True):
    """What became of a workbook that a step saved. Only the counts cannot quote the data."""

    path: str
    sha256: str
    # For the model: what was edited, with remarks on that, and what formulas now come to.
    changes: tuple[str, ...] = ()
    results: str = ""
    # For the person too: errors, losses and uncalculated cells, in whole sentences.
    faults: tuple[str, ...] = ()
    edited: int = 0
    moved: int = 0
    broken: int = 0
    losses: int = 0
    uncalculated: int = 0
    remarks: int = 0


class StepOutput(Struct, frozen=True):
    status: Status
    stdout: str = ""
    stderr: str = ""
    # The last expression, or a table's first and last rows, as text.
    value: str = ""
    error: StepError | None = None
    # The host's own account of a fault, and of the state that was lost. Never the guest's words.
    notice: str = ""
    displays: tuple[ChartData | TableData, ...] = ()
    reads: tuple[Read, ...] = ()
    warnings: tuple[str, ...] = ()
    # The names that this step bound.
    variables: tuple[Variable, ...] = ()
    # Something in the step tried to reach a network, and found none.
    missed_network: bool = False
    findings: tuple[Finding, ...] = ()
    saves: tuple[Save, ...] = ()
