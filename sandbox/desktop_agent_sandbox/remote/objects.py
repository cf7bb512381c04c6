"""The files in S3 storage that a call of `read_table` means."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from desktop_agent_sandbox.protocol.queries import Filter, Objects
from desktop_agent_sandbox.remote.asking import ask, bound


def fetch_objects(
    paths: Any, connection: str, columns: Sequence[str | int] | None, filters: Any, rows: int | None
) -> dict[Path, str]:
    """The address of each file, by where its copy is. Of a Parquet file, only that part comes."""
    try:
        conditions = tuple(Filter(name, sign, bound(value)) for name, sign, value in filters or ())
    except ValueError:
        raise TypeError('filters= takes a list such as [("year", "==", 2025)].') from None
    wanted = [columns] if isinstance(columns, str) else list(columns or ())
    request = Objects(
        connection,
        tuple(map(str, [paths] if isinstance(paths, str) else paths)),
        tuple(map(str, wanted)) if all(isinstance(name, str) for name in wanted) else (),
        conditions,
        # One more, by which the reader sees that it has only the first rows.
        None if rows is None else rows + 1,
    )
    return {file: address for address, file in ask(request)[1].items()}
