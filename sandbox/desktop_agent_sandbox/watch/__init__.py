"""Noticing which files a step reads, and where it loses rows or counts them twice.

`joins`, `indexes`, `groups`, `stacks` and `conversions` watch pandas, and `queries` watches SQL.
Both report through the same judges, such as `matching`. `origins` follows a table from one call to
the next.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from desktop_agent_sandbox.protocol.layout import MOVED
from desktop_agent_sandbox.watch import hooks
from desktop_agent_sandbox.watch.accesses import Accesses
from desktop_agent_sandbox.watch.named_files import NamedFiles
from desktop_agent_sandbox.watch.observed import Observed, current

__all__ = ["Observed", "prepare", "watching"]


@lru_cache(maxsize=1)
def _accesses(folder: Path) -> Accesses | NamedFiles:
    return NamedFiles(folder) if MOVED else Accesses(folder)


def prepare(folder: Path) -> None:
    """Does the work that the first `watching` would otherwise do, such as listing subfolders."""
    # First, so that its wrappers of DuckDB lie under the others, which look at their caller.
    accesses = _accesses(folder)
    hooks.install()
    accesses.reset()


@contextmanager
def watching(folder: Path) -> Iterator[Observed]:
    """Watches one step. What it yields is complete once the block has ended."""
    prepare(folder)
    observed = Observed(folder)
    current.append(observed)
    try:
        yield observed
    finally:
        current.remove(observed)
        observed.finish(_accesses(folder).files_read())
