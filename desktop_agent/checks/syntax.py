"""What the checks read from a step's code without running it."""

import ast
import re
import warnings
from functools import lru_cache

_TABLE_MADE = re.compile(
    r"""(?i)\b(?:table|view|into)\s+(?:if\s+not\s+exists\s+)?(?:\w+\.)*"?(\w+)"""
)


@lru_cache(maxsize=512)
def parsed(code: str) -> ast.Module | None:
    """The code's tree, which is shared and must not be changed. None for anything but Python."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def tables_made(sql: str) -> list[str]:
    """The tables and views that these statements make or add to."""
    return _TABLE_MADE.findall(sql)
