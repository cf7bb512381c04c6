"""How much the reader takes on, so that a file too large is refused and the sandbox lives on."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from desktop_agent_sandbox.tables.errors import TooLargeError

MAX_UNPACKED_BYTES = 4 * 2**30
# Of the data files in a ZIP archive, which are unpacked to disk.
MAX_ARCHIVE_BYTES = 2**30
MAX_ARCHIVE_FILES = 2_000
MAX_SHEET_CELLS = 100_000_000
MAX_COLUMNS = 100_000
MAX_NESTING = 64
MAX_PDF_PAGES = 2_000
MAX_SCANNED_PAGES = 200

_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def memory_limit() -> int:
    """The tightest of the limits that this process runs under, in bytes."""
    limits = [sys.maxsize]
    with suppress(KeyError, ValueError):
        limits.append(int(os.environ["DESKTOP_AGENT_MEMORY_BYTES"]))
    for name in _CGROUP_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(name).read_text()))
    # An exported notebook may run this on Windows.
    if sys.platform != "win32":
        import resource

        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
        limits += [resource.getrlimit(r)[0] for r in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    return min(limit for limit in limits if limit > 0)


def require_memory(needed: int, advice: str) -> None:
    if needed > (limit := memory_limit()):
        raise TooLargeError(
            f"This file is too large to load whole: it needs about {needed / 2**20:,.0f} MB of "
            f"memory and the limit is {limit / 2**20:,.0f} MB. {advice}"
        )


def duckdb_advice(function: str, path: Path, arguments: str = "") -> str:
    literal = "'" + str(path).replace("'", "''") + "'"
    query = f"SELECT count(*) FROM {function}({literal}{arguments})"
    return (
        "Let DuckDB filter or group it, and fetch only the result: "
        f"import duckdb; duckdb.sql({query!r}).df()"
    )
