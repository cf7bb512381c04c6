"""A bank's files as one table."""

from collections.abc import Sequence
from pathlib import Path

from desktop_agent_sandbox.tables.formats.bank import camt, ofx, swift
from desktop_agent_sandbox.tables.formats.bank.statements import statement_table
from desktop_agent_sandbox.tables.formats.encoding import open_text
from desktop_agent_sandbox.tables.limits import require_memory
from desktop_agent_sandbox.tables.options import Options
from desktop_agent_sandbox.tables.sheet import Table

_MEMORY_PER_BYTE = 40
# MT940 has the columns of CAMT, which replaces it, so that a year of both is one table.
_READERS = {
    "OFX": (ofx.read_ofx, ofx.COLUMNS),
    "CAMT": (camt.read_camt, camt.COLUMNS),
    "MT940": (swift.read_mt940, camt.COLUMNS),
}


def read_bank_files(kind: str, files: Sequence[tuple[Path, str]], options: Options) -> Table:
    """Each file comes with its encoding."""
    size = sum(path.stat().st_size for path, _ in files)
    require_memory(size * _MEMORY_PER_BYTE, "Download a shorter period.")
    read, columns = _READERS[kind]
    statements = []
    for path, encoding in files:
        with open_text(path, encoding) as file:
            statements += read(file.read())
    return statement_table(statements, columns, options)
