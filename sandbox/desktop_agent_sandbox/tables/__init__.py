"""Reading tables as people really save them, and writing tidy ones.

`formats` finds a file's kind and gives a `Sheet` of cells as text. `layout` splits that into
tables, finds each header and leaves out what is not data. `values` converts the columns.
"""

from desktop_agent_sandbox.tables.errors import TableError
from desktop_agent_sandbox.tables.reading import read_table
from desktop_agent_sandbox.tables.writing import write_table

__all__ = ["TableError", "read_table", "write_table"]
