"""Saving the variables of a task's Python, and bringing them back in another sandbox.

Only plain data and a step's own functions are saved. An open workbook, a connection or a figure
rests on more than its copy would hold, so it is named as lost.
"""

import inspect
import io
import marshal
import pickle
import sys
import time
from collections.abc import Iterator
from importlib import import_module
from importlib.util import MAGIC_NUMBER
from types import FunctionType, ModuleType
from typing import Any

from desktop_agent_sandbox.watch import origins

MOST_BYTES, MOST_SECONDS = 64 << 20, 3.0
# A variable of this size has a part to itself, which is stored only once while it stays the same.
OWN_PART_BYTES = 1 << 18
PLAIN = (
    *("builtins", "collections", "datetime", "decimal", "fractions", "pathlib", "re", "zoneinfo"),
    *("dateutil", "numpy", "pandas", "pyarrow", "scipy", "sklearn", "statsmodels", "patsy"),
    "desktop_agent_sandbox.watch",
    "desktop_agent_sandbox.protocol",
    "desktop_agent_sandbox.queries",
)
DECIMALS = "desktop_agent_sandbox.queries.decimals"
# Every kernel starts with these.
GIVEN = ("exit", "quit", "get_ipython", "In", "Out")
OWN_TABLES = "SELECT table_name FROM information_schema.tables WHERE table_schema = 'main'"

# The names of one value, and its pickle. That is empty if it could not be saved.
Saved = tuple[list[str], bytes]


def save_variables() -> list[bytes]:
    """The newest come first, until the room or the time runs out."""
    namespace = _namespace()
    names: dict[int, list[str]] = {}
    for name in reversed(namespace):
        if isinstance(name, str) and not name.startswith("__") and name not in GIVEN:
            names.setdefault(id(namespace[name]), []).append(name)
    room, deadline = MOST_BYTES, time.monotonic() + MOST_SECONDS
    small: list[Saved] = [([name], b"") for name in _sql_tables()]
    large: list[Saved] = []
    for same in names.values():
        late = time.monotonic() > deadline
        content = _pickled(namespace[same[0]], min(room, OWN_PART_BYTES) if late else room)
        room -= len(content)
        (large if len(content) >= OWN_PART_BYTES else small).append((same, content))
    return [pickle.dumps(part) for part in (small, *([each] for each in large))]


def restore_variables(parts: list[bytes]) -> list[str]:
    """Gives the names that could not be brought back."""
    lost: list[str] = []
    for names, content in (saved for part in parts for saved in pickle.loads(part)):
        try:
            value, origin = pickle.loads(content)
        except Exception:
            lost += names
            continue
        if origin:
            origins.set_origin(value, origin)
        _namespace().update(dict.fromkeys(names, value))
    return sorted(lost)


class _Limited(io.BytesIO):
    def __init__(self, room: int) -> None:
        super().__init__()
        self._room = room

    def write(self, data: Any) -> int:
        if self.tell() + memoryview(data).nbytes > self._room:
            raise OverflowError
        return super().write(data)


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            return import_module, (value.__name__,)
        if isinstance(value, FunctionType) and value.__globals__ is _namespace():
            if value.__closure__:
                raise pickle.PicklingError
            code = MAGIC_NUMBER + marshal.dumps(value.__code__)
            return _function, (code, value.__defaults__, value.__kwdefaults__)
        if (decimals := sys.modules.get(DECIMALS)) and decimals.is_decimal(value):
            # A new kernel has yet to be taught how to work with these.
            return decimals.array_of, (value.__arrow_array__(),)
        # A library's class or function is saved as its name alone.
        if isinstance(value, type) or inspect.isroutine(value):
            return NotImplemented
        if not f"{type(value).__module__}.".startswith(tuple(f"{name}." for name in PLAIN)):
            raise pickle.PicklingError
        # Some arrays are copied to be pickled, and there may be no memory for that.
        if hasattr(type(value), "nbytes") and value.nbytes > MOST_BYTES:
            raise OverflowError
        return NotImplemented


def _pickled(value: object, room: int) -> bytes:
    stream = _Limited(room)
    try:
        # With it, the checks still know what a join did to a table's rows.
        origin = origins.origin_of(value)
        _Pickler(stream, 5).dump((value, None if origin is origins.UNKNOWN else origin))
    except Exception:
        return b""
    return stream.getvalue()


def _function(code: bytes, defaults: Any, keyword_defaults: Any) -> FunctionType:
    if not code.startswith(MAGIC_NUMBER):
        raise ValueError("Another Python compiled it.")
    function = FunctionType(marshal.loads(code[len(MAGIC_NUMBER) :]), _namespace(), None, defaults)
    function.__kwdefaults__ = keyword_defaults
    return function


def _sql_tables() -> Iterator[str]:
    if duckdb := sys.modules.get("duckdb"):
        yield from (name for (name,) in duckdb.default_connection().sql(OWN_TABLES).fetchall())


def _namespace() -> dict[str, Any]:
    return vars(sys.modules["__main__"])
