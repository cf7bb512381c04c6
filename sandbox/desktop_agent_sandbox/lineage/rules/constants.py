"""Telling a constant, such as a rate, from a number that may stand for rows."""

import numbers
from types import FunctionType
from typing import Any

import numpy as np

from desktop_agent_sandbox.lineage.cells import (
    Cell,
)
from desktop_agent_sandbox.lineage.found import Untraceable
from desktop_agent_sandbox.lineage.known import (
    TABLES,
    cell_of,
    literals,
)

_MOST_LOOKED_AT = 1000


def is_constant(value: Any, depth: int = 0) -> bool:
    """Whether it cannot stand for rows, as a rate in the code or a price from a list cannot."""
    if cell := cell_of(value):
        return _is_of_one_row(cell)
    if isinstance(value, numbers.Real):
        return value in literals or value != value or value in (np.inf, -np.inf)
    if isinstance(value, TABLES) or depth > 4:
        return False
    if isinstance(value, FunctionType) and value.__globals__.get("__name__") == "__main__":
        names = names_in(value.__code__) & value.__globals__.keys()
        closed = [each.cell_contents for each in value.__closure__ or ()]
        value = [*map(value.__globals__.get, names), *closed, *(value.__defaults__ or ())]
    elif hasattr(value, "__self__") and isinstance(value.__self__, (dict, *TABLES)):
        value = [value.__self__]
    if isinstance(value, dict | list | tuple):
        inside = list(value.values() if isinstance(value, dict) else value)
        return all(is_constant(each, depth + 1) for each in inside[:_MOST_LOOKED_AT])
    return True


def _is_of_one_row(cell: Cell) -> bool:
    try:
        found = cell.cells.follow(np.array([cell.at]))
    except Untraceable:
        return False
    return not found.parts


def names_in(code: Any) -> set[Any]:
    """Its names and its texts, with those of the functions inside it."""
    inner = [names_in(each) for each in code.co_consts if hasattr(each, "co_names")]
    texts = [each for each in code.co_consts if isinstance(each, str)]
    return {*code.co_names, *texts}.union(*inner)
