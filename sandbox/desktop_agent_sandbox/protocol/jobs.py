"""Jobs: the app's own work on the person's files. The sandbox does it, so the host parses none."""

from typing import Generic, TypeVar, get_args

from msgspec import Struct, msgpack

from desktop_agent_sandbox.protocol.documents import Document, PdfFile
from desktop_agent_sandbox.protocol.frames import pack
from desktop_agent_sandbox.protocol.lineage import Lineage, Showing, Sighting, StoredCell
from desktop_agent_sandbox.protocol.review import Comparison, Copy
from desktop_agent_sandbox.protocol.sheets import SheetView
from desktop_agent_sandbox.protocol.steps import ChartLibrary
from desktop_agent_sandbox.protocol.tables import CsvText, FileInfo, Preview
from desktop_agent_sandbox.protocol.variation import Content, Variation

R = TypeVar("R")


class Job(Struct, Generic[R], frozen=True, tag=True):
    """A request whose result has the type `R`."""

    def encode_result(self, result: R) -> bytes:
        return pack(result)

    def decode_result(self, data: bytes) -> R:
        (kind,) = get_args(vars(type(self))["__orig_bases__"][0])
        result: R = msgpack.decode(data, type=kind)
        return result


class InspectFiles(Job[list[FileInfo]], frozen=True):
    paths: list[str]


class ProfileFiles(Job[list[FileInfo]], frozen=True):
    paths: list[str]
    seconds: float


class SurveyFiles(Job[list[FileInfo]], frozen=True):
    """Profiles of whole tables, with their contents. No file is begun after `seconds`."""

    paths: list[str]
    seconds: float


class SurveyResult(Job[FileInfo], frozen=True):
    """The same of a query's result, which is an Arrow stream."""

    stream: bytes
    # Its table's name, which can tell that it holds secrets.
    name: str


class PreviewFile(Job[Preview], frozen=True):
    path: str
    max_rows: int
    ocr: bool = False


class ViewSheet(Job[SheetView], frozen=True):
    path: str
    sheet: str | None
    first_row: int


class TableAsCsv(Job[CsvText], frozen=True):
    path: str
    sheet: str | None


class CompareFiles(Job[Comparison], frozen=True):
    before: str | None
    after: str | None


class TraceCopies(Job[list[Copy]], frozen=True):
    """Which new workbooks came from one of the folder's, and what each lost on the way."""

    new: list[str]
    # The folder's workbooks: those that the task is known to have opened, and the others.
    opened: list[str]
    others: list[str]
    # What those that the task changed or deleted held before.
    earlier: dict[str, bytes]


class RewindFiles(Job[None], frozen=True):
    remove: list[str]
    # For a path in the folder, where its earlier content is.
    restore: dict[str, str]


class SaveVariables(Job[list[bytes]], frozen=True):
    """The steps' variables, in parts that only a sandbox may open."""


class RestoreVariables(Job[list[str]], frozen=True):
    """Gives the names that could not be brought back."""

    parts: list[bytes]


class VaryInputs(Job[Variation], frozen=True):
    """Give the files that a script reads other amounts, and perhaps the next period."""

    read: list[str]
    present: list[str]
    edited: list[str]
    next_period: bool


class ReadContents(Job[dict[str, Content]], frozen=True):
    paths: list[str]


class SameContent(Job[bool], frozen=True):
    one: str
    other: str


class ReadReport(Job[str], frozen=True):
    """The text of a document, less what its earlier version had."""

    path: str
    before: bytes


class TraceStep(Job[None], frozen=True):
    """The next step is an earlier one, which is run again to follow its rows."""

    step: int
    # Those that it writes into.
    folders: list[str]


class FindNumber(Job[list[Sighting]], frozen=True):
    """Where the traced steps showed a number whose size is in one of the ranges."""

    ranges: list[tuple[float, float]]
    showings: list[Showing]


class FindCell(Job[Sighting | None], frozen=True):
    cell: StoredCell


class ShowRows(Job[Lineage], frozen=True):
    """The rows of a sighting, or those that one of its parts left out."""

    number: int
    most_rows: int
    left_out_of: int | None


class ReadLines(Job[list[str]], frozen=True):
    path: str
    first: int
    count: int


class ShowDocument(Job[Document], frozen=True):
    path: str
    # The index of the first slide or page.
    start: int


class PrintDocument(Job[PdfFile], frozen=True):
    path: str


class ChartScript(Job[bytes], frozen=True):
    library: ChartLibrary


AnyJob = (
    InspectFiles
    | ProfileFiles
    | SurveyFiles
    | SurveyResult
    | PreviewFile
    | ViewSheet
    | TableAsCsv
    | CompareFiles
    | TraceCopies
    | RewindFiles
    | SaveVariables
    | RestoreVariables
    | VaryInputs
    | ReadContents
    | SameContent
    | ReadReport
    | TraceStep
    | FindNumber
    | FindCell
    | ShowRows
    | ReadLines
    | ShowDocument
    | PrintDocument
    | ChartScript
)
