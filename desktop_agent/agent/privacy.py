"""The privacy gate: all that passes from the person's data to a model goes through `Gate`.

In structure mode it is an allow-list. Code can put a value in any text that the sandbox returns,
even in the name of an exception, a type or a variable, so each word is the app's or the model's.
"""

import builtins
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from desktop_agent.agent.reports import full_report, heading
from desktop_agent.checks import rows, workbooks
from desktop_agent.checks.evidence import Doubt
from desktop_agent.events import Logged, RunStarted, StepFinished, StepResult, StepStarted
from desktop_agent.folder import Listing
from desktop_agent.folder.listing import NOT_DOWNLOADED
from desktop_agent.problems import Problem
from desktop_agent.settings import Settings
from desktop_agent.tools.tool import Call
from desktop_agent_sandbox.protocol.steps import Variable
from desktop_agent_sandbox.protocol.tables import Column, FileInfo, Note, TableInfo
from desktop_agent_sandbox.protocol.text import counted

ERRORS = {name for name in vars(builtins) if name.endswith("Error")} | {
    "BadZipFile",
    "BinderException",
    "CalledProcessError",
    "CatalogException",
    "ConversionException",
    "DateParseError",
    "DecimalPlacesError",
    "EditError",
    "EmptyDataError",
    "IndexingError",
    "IntCastingNaNError",
    "InvalidIndexError",
    "LinAlgError",
    "MergeError",
    "ParserError",
    "ParserException",
    "QueryError",
    "NoSuchConnection",
    "TableError",
    "TooLargeError",
}
# Said in place of the error's own message.
ERROR_HINTS = {
    "EditError": "The workbook edit was refused, as it would break a pivot table, a table, an "
    "array formula or a reference to a deleted sheet. Leave those, or use a new sheet.",
    "DecimalPlacesError": "A value has too many places for a column of exact decimals. Round it, "
    "or first convert the column with .astype(float).",
}
TYPES = {"DataFrame", "Series", "Index", "ndarray", "list", "tuple", "dict", "set", "str", "bool"}
TYPES |= {"int", "int64", "float", "float64", "Timestamp"}
VARIABLES_SHOWN = 30
GUESSED = Note("ambiguous", "ambiguous, so read_table has to guess.")
SECRET_NAME = Note(
    "ambiguous",
    "a name in <> looks like a secret and is not shown, so take that column by its position. "
    "The first row may be data (header=None).",
)


class FolderView(Struct, frozen=True):
    """The folder, as much of it as a model may be told."""

    listing: Listing
    profiles: Mapping[str, FileInfo]
    # Paths that steps wrote, and whose names or columns may therefore be values.
    withheld: frozenset[str] = frozenset()
    # How many files `listing` lacks for that reason.
    unnamed: int = 0
    # The files that steps made, named or not, each with those that it was made from.
    made: Mapping[str, tuple[str, ...]] = {}

    def without_profiles(self) -> "FolderView":
        return replace(self, profiles={})


class Gate:
    def __init__(self, settings: Settings) -> None:
        self.shows_values = settings.privacy == "full"

    def text(self, full: str, structure: str = "") -> str:
        """`full` may quote the data. `structure` is said in its place, and quotes nothing."""
        return full if self.shows_values else structure

    def report(self, call: Call, result: StepResult, tokens: int) -> str:
        if self.shows_values:
            return full_report(result, tokens)
        if call.role == "talk":
            # The words of the person, or of an agent that saw no more than this one.
            return full_report(replace(result, files=()), tokens)
        return _structure_report(result, call.code)

    def doubts(self, doubts: Iterable[Doubt]) -> list[str]:
        return list(dict.fromkeys(self.text(f"{d.text} {d.advice}", d.advice) for d in doubts))

    def known(self, log: Sequence[Logged]) -> Sequence[Logged]:
        """Runs with full data hold values, so structure mode starts after the last of them."""
        if self.shows_values:
            return log
        first = len(log)
        for at, logged in reversed(list(enumerate(log))):
            if isinstance(logged.event, RunStarted):
                if logged.event.privacy == "full":
                    break
                first = at
        return log[first:]

    def names_in_code(self, names: Iterable[str], log: Sequence[Logged]) -> list[str]:
        """Code can make a name of a value, so structure mode keeps those that the model wrote."""
        events = (logged.event for logged in self.known(log))
        code = "\n".join(event.code for event in events if isinstance(event, StepStarted))
        written = set(re.findall(r"\w+", code))
        return [name for name in names if self.shows_values or name in written]

    def folder(
        self,
        listing: Listing,
        profiles: Mapping[str, FileInfo],
        request: str,
        earlier: Callable[[], Sequence[Logged]],
    ) -> FolderView:
        """`earlier` gives the events of every task on this folder."""
        if self.shows_values:
            return FolderView(listing, {p: _without_secrets(info) for p, info in profiles.items()})
        written = written_by(earlier())
        hidden = {path for path, created in written.items() if created and path not in request}
        files = tuple(file for file in listing.files if file.path not in hidden)
        named = replace(
            listing,
            files=files,
            # The log does not know of the links and hidden folders that a step made, and named.
            left_out=tuple(
                i for i in listing.left_out if i.reason == NOT_DOWNLOADED and i.path not in hidden
            ),
            read_only=tuple(path for path in listing.read_only if path not in hidden),
        )
        shapes = {path: _shape(info) for path, info in profiles.items() if path not in written}
        return FolderView(named, shapes, frozenset(written), len(listing.files) - len(files))

    def drift(self, fault: str, layouts: Iterable[Mapping[str, str]], code: str) -> str:
        """Why a script no longer fits. `layouts` are the columns that it was made for."""
        # A name, as the script once read it, may be a value. Those in its code are sent anyway.
        used = [{name: kind for name, kind in each.items() if name in code} for each in layouts]
        return self.text(fault, f"The input has changed. It was made for these columns: {used}")

    def require_sendable(self, saw_values: bool) -> None:
        """For code that is to be sent. `saw_values`: it was written with the data in view."""
        if saw_values and not self.shows_values:
            raise Problem(
                "This code was written with the data in view and may quote it, so it is not sent "
                "to a model that is to see only structure.",
                "Edit the script yourself, or do the task again with this privacy and save that.",
            )


def written_by(log: Sequence[Logged]) -> dict[str, bool]:
    """Each path that a step has written, and whether a step created it."""
    steps = [logged.event for logged in log if isinstance(logged.event, StepFinished)]
    files = [file for step in steps for file in step.result.files]
    changed = {file.path: False for file in files if file.kind == "changed"}
    return changed | {file.path: True for file in files if file.kind == "created"}


def _shape(info: FileInfo) -> FileInfo:
    """Names, types and counts. A sheet's name can be a value."""
    tables = (
        TableInfo(
            None,
            table.rows,
            tuple(Column(column.name, column.type) for column in table.columns),
            (GUESSED,) if any(note.kind == "ambiguous" for note in table.notes) else (),
        )
        for table in info.with_sure_names().tables
    )
    unnamed = ("",) * len(info.later_sheets)
    return FileInfo(info.path, info.error and "not a table", tuple(tables), later_sheets=unnamed)


def _without_secrets(info: FileInfo) -> FileInfo:
    """A profile has no secret among its examples, but its names, notes and error may quote one."""
    error = info.error and re.split(r"""\s*[(:"“]|\s'""", info.error)[0]
    return replace(info, error=error, tables=tuple(map(_table_without_secrets, info.tables)))


def _table_without_secrets(table: TableInfo) -> TableInfo:
    secret = [c.name for c in table.columns if c.secret or c.name in table.secret_names]
    if not (secret or table.secret_names):
        return table
    ordinary = [column.name for column in table.columns if column.name not in secret]

    def is_harmless(note: Note) -> bool:
        """It is about one ordinary column."""
        return note.text.startswith(tuple(f'"{name}": ' for name in ordinary))

    notes = [n if is_harmless(n) else GUESSED for n in table.notes if n.kind == "ambiguous"]
    columns = tuple(
        replace(column, name=f"<column {number}>") if column.name in table.secret_names else column
        for number, column in enumerate(table.columns, 1)
    )
    if columns != table.columns:
        notes.insert(0, SECRET_NAME)
    sheet = None if table.sheet in table.secret_names else table.sheet
    contents = tuple(each for each in table.contents if each.column not in table.secret_names)
    return TableInfo(sheet, table.rows, columns, tuple(notes), contents=contents)


def _structure_report(result: StepResult, code: str) -> str:
    lines = list(heading(result))
    if error := result.error:
        kind = error.type if error.type in ERRORS else "an error"
        in_code = error.line is not None and 1 <= error.line <= code.count("\n") + 1
        lines.append(f"error: {kind}" + (f" at line {error.line}" if in_code else ""))
        if error.type in ERROR_HINTS:
            lines.append(ERROR_HINTS[error.type])
    if shapes := describe_variables(allowed_variables(result.variables, code)):
        lines.append(f"variables: {shapes}")
    kinds = Counter(change.kind for change in result.files)
    lines += [f"{counted(number, 'file')} {kind}" for kind, number in kinds.items()]
    if any(note.kind == "ambiguous" for read in result.reads for note in read.notes):
        lines.append("read_table had to guess, in an ambiguous file. The analyst is told.")
    lines += rows.advice(result.findings)
    lines += workbooks.in_counts(result.saves)
    return "\n".join(lines)


def allowed_variables(variables: Iterable[Variable], code: str) -> list[Variable]:
    written = set(re.findall(r"\w+", code))
    return [
        Variable(v.name, v.type, v.shape[:3] if v.type != "str" else ())
        if v.type in TYPES
        else Variable(v.name, "object")
        for v in variables
        if v.name in written
    ]


def describe_variables(variables: list[Variable]) -> str:
    return ", ".join(
        f"{v.name} ({' '.join(filter(None, (v.type, ' x '.join(map(str, v.shape)))))})"
        for v in variables[-VARIABLES_SHOWN:]
    )
