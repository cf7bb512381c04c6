"""What an edit did to a file, for the person who must approve it."""

from pathlib import Path

from desktop_agent_sandbox.protocol.review import Comparison
from desktop_agent_sandbox.review.files import compare, describe, sizes
from desktop_agent_sandbox.review.limits import LISTED, TooLarge
from desktop_agent_sandbox.review.trimming import trimmed

__all__ = ["compare_files"]


def compare_files(before: str | None, after: str | None) -> Comparison:
    """The comparison of two versions of a file.

    It never raises. With None for a new or a deleted file, it says what the file is.
    """
    paths = [Path(path) for path in (before, after) if path is not None]
    try:
        # Not a link, which could lead anywhere, nor a pipe, which would never end.
        if not paths or any(path.is_symlink() or not path.is_file() for path in paths):
            return Comparison("other", "Not an ordinary file")
        size = sizes(*paths)
    except OSError:
        return Comparison("other", "Could not be opened")
    try:
        if len(paths) == 1:
            return trimmed(describe(paths[0], is_new=before is None))
        return trimmed(compare(paths[0], paths[1], LISTED))
    except (TooLarge, MemoryError):
        summary = size if len(paths) == 1 else f"Too large to compare ({size})"
        return Comparison("other", summary, cut=True)
    except (KeyboardInterrupt, SystemExit):
        raise
    # Each parser fails in its own way on a damaged file, and those in Rust with no `Exception`.
    except BaseException:
        return Comparison("other", f"Could not be read, and may be damaged ({size})")
