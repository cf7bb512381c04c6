"""Tables, as the sandbox describes them to the host."""

from datetime import date
from typing import Literal

from msgspec import Struct

# Whole numbers and decimals are one kind, since a month may happen to have no cents.
Kind = Literal["text", "number", "date", "time", "boolean", "empty"]
# "unknown" only in a profile, for the later columns of a table too wide to convert in time.
ColumnType = Literal["text", "integer", "number", "date", "time", "boolean", "unknown"]
Cell = str | int | float | bool | None

NoteKind = Literal["format", "layout", "totals", "conversion", "ambiguous"]

# The files that count as data. PDF, HTML and .txt are read too, but more often hold prose.
DATA_SUFFIXES = frozenset(
    {".csv", ".tsv", ".tab", ".psv"}
    | {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
    | {".json", ".jsonl", ".ndjson", ".parquet", ".sqlite", ".sqlite3", ".db"}
    | {".ofx", ".qfx", ".qbo", ".camt", ".053", ".c53", ".sta", ".mt940", ".940", ".swi"}
    | {".sav", ".zsav", ".dta", ".sas7bdat", ".xpt"}
)
# The model is told of the tables in these too, but nobody misses one that a run leaves unread.
MAYBE_DATA_SUFFIXES = (".zip", ".xml", ".mht", ".mhtml")

# While this environment variable is set, `read_table` numbers each name that could be a value.
SURE_NAMES = "DESKTOP_AGENT_SURE_NAMES"


class ReadColumn(Struct, frozen=True):
    name: str
    kind: Kind
    total: float | None = None
    # Of a column of dates or months: the earliest, the middle one and the latest.
    dates: tuple[date, ...] = ()


class Note(Struct, frozen=True):
    """A guess that `read_table` made, or something that it left out.

    `text` may quote the file. `kind` and `rows_left_out` never hold a value from it.
    """

    kind: NoteKind
    text: str
    rows_left_out: int = 0
    # A total may be wrong because of it, so it is one of the run's warnings.
    warns: bool = False
    # The columns that it is about. Empty if it is about the whole table.
    columns: tuple[str, ...] = ()
    # Code that names all of these, such as the labels of doubtful rows, has seen to the matter.
    settled_by: tuple[str, ...] = ()


class Column(Struct, frozen=True):
    name: str
    type: ColumnType
    examples: tuple[str, ...] = ()
    # It holds values that look like secrets or personal identifiers. None is among its examples.
    secret: bool = False


class Contents(Struct, frozen=True):
    """What one column holds, in all its rows."""

    column: str
    distinct: int
    blanks: int
    # Of text and whole numbers, each once. Long texts are left out, and so is all past a limit.
    values: tuple[str, ...] = ()
    # Of numbers and dates.
    low: str = ""
    high: str = ""

    @property
    def is_complete(self) -> bool:
        return len(self.values) == self.distinct


class TableInfo(Struct, frozen=True):
    sheet: str | None
    # None only in a profile, for a file too large to count in time.
    rows: int | None
    columns: tuple[Column, ...]
    notes: tuple[Note, ...] = ()
    # Those of its columns' names, and its own, that look like secrets themselves.
    secret_names: tuple[str, ...] = ()
    # Only in a survey. No secret is among them.
    contents: tuple[Contents, ...] = ()


class FileInfo(Struct, frozen=True):
    path: str
    error: str | None = None
    tables: tuple[TableInfo, ...] = ()
    # In a profile: the tables as they are read with `SURE_NAMES`, if that makes a difference.
    numbered: tuple[TableInfo, ...] = ()
    # Whether a survey has read the whole of it.
    surveyed: bool = False
    # In a profile: the sheets that it had no time for. A name that may not be told is empty.
    later_sheets: tuple[str, ...] = ()

    @property
    def is_cut(self) -> bool:
        """Whether more time would have told more."""
        types = (column.type for table in self.tables for column in table.columns)
        return bool(self.later_sheets) or "unknown" in types

    def with_sure_names(self) -> "FileInfo":
        tables = self.numbered or self.tables
        return FileInfo(self.path, self.error, tables, later_sheets=self.later_sheets)


class Grid(Struct, frozen=True, omit_defaults=True):
    """A table's values, one list for each column. Dates and times are ISO text.

    `rows` is the whole table's count, so it exceeds the lists' length when the table was cut.
    """

    columns: tuple[Column, ...]
    cells: tuple[list[Cell], ...]
    rows: int
    # The places of the columns that the code has formatted as percentages.
    shares: tuple[int, ...] = ()


class Read(Struct, frozen=True):
    """One read of one of the folder's files. `rows` is None where the reader does not say."""

    path: str
    sheet: str | None = None
    rows: int | None = None
    notes: tuple[Note, ...] = ()
    columns: tuple[ReadColumn, ...] = ()
    # Whether `SURE_NAMES` gave it other names, on which the code may then rely.
    numbered: bool = False
    # It was stacked with other files in one call of `read_table`.
    in_set: bool = False


class Preview(Struct, frozen=True):
    """A look inside one file: its first table, the start of its text, or a thumbnail."""

    info: FileInfo | None = None
    grid: Grid | None = None
    text: str = ""
    png: bytes = b""
    error: str | None = None
    # It is a picture, or has pages that are, so a preview with OCR may find more.
    is_scan: bool = False


class CsvText(Struct, frozen=True):
    """One clean table as CSV, or the reason why there is none."""

    text: str = ""
    error: str | None = None
    notes: tuple[Note, ...] = ()
