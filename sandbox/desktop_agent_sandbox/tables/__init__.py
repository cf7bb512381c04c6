"""Reading tables as people really save them, and writing tidy ones.

`formats` finds a file's kind, and its reader gives a `Sheet` of cells as text. `tidy` then splits
that into tables, finds each header, leaves out what is not data, and converts the columns.
"""

from desktop_agent_sandbox.tables.errors import TableError
from desktop_agent_sandbox.tables.jobs import (
    inspect_files,
    preview_file,
    profile_files,
    table_as_csv,
)
from desktop_agent_sandbox.tables.reading import read_table
from desktop_agent_sandbox.tables.writing import write_table

__all__ = [
    "TableError",
    "inspect_files",
    "preview_file",
    "profile_files",
    "read_table",
    "table_as_csv",
    "write_table",
]
