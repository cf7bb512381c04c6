"""Everything that can happen in a task."""

from typing import Literal

from msgspec import Struct


class FileChange(Struct, frozen=True):
    """What one step did to one file. A deleted file keeps its last size, and has no hash."""

    path: str
    kind: Literal["created", "changed", "deleted"]
    size: int
    sha256: str | None
