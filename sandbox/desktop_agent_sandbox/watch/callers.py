"""Telling the step's own calls from those that libraries make for it."""

import os
import sys
from collections.abc import Callable, Iterator
from functools import wraps
from types import FrameType
from typing import Any, NamedTuple

from desktop_agent_sandbox.protocol.layout import ADDED, FOLDER, PACKAGES
from desktop_agent_sandbox.watch.observed import Observed, current

_WRAPPERS = (__name__, "desktop_agent_sandbox.codes")
# The sandbox's own libraries, and those that were added for the task.
_LIBRARIES = (PACKAGES + os.sep, ADDED + os.sep)


class WatchedCall(NamedTuple):
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    result: Any
    caller: FrameType

    def argument(self, position: int, *names: str, default: Any = None) -> Any:
        if position < len(self.args):
            return self.args[position]
        return next((self.kwargs[name] for name in names if name in self.kwargs), default)


def callers(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


def module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def in_read_table(frame: FrameType) -> bool:
    """Or in the SQL steps' reader, which reports its reads in the same way."""
    readers = ("desktop_agent_sandbox.tables", "desktop_agent_sandbox.sql")
    return any(module_of(each).startswith(readers) for each in callers(frame))


def pandas_entry(frame: FrameType) -> str | None:
    """The pandas function through which the step's own code led to this frame.

    Empty if the frame is the step's own, and None if another library is the caller.
    """
    entry = ""
    for each in callers(frame):
        package = module_of(each).partition(".")[0]
        if package == "pandas":
            entry = each.f_code.co_name
        elif module_of(each) not in _WRAPPERS:
            library = package == "desktop_agent_sandbox" or _is_library(each.f_code.co_filename)
            return None if library else entry
    return None


def _is_library(file: str) -> bool:
    # The system's Python may bring others. The person's own paths can have any name.
    is_installed = file.startswith(_LIBRARIES) or "site-packages" in file or "dist-packages" in file
    return is_installed and not file.startswith(FOLDER + os.sep)


def by_the_step(call: WatchedCall, *entries: str) -> bool:
    """Whether the step made this call itself, or through one of these pandas functions."""
    return pandas_entry(call.caller) in ("", *entries)


def observe(owner: Any, name: str, inspect: Callable[[Observed, WatchedCall], None]) -> None:
    """Shows `inspect` each call of a pandas function that returns during a step."""
    original = getattr(owner, name)

    def watched(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        result = original(*args, **kwargs)
        for observed in current:
            # A check that fails must not fail the step.
            try:  # noqa: SIM105, as `suppress` would slow a loop of small calls.
                inspect(observed, WatchedCall(args, kwargs, result, sys._getframe(1)))
            except Exception:
                pass
        return result

    # pandas pins its warnings on the first caller from outside its folder: the step, not this.
    inside_pandas = os.path.join(sys.modules["pandas"].__path__[0], "<watched>")
    watched.__code__ = watched.__code__.replace(co_filename=inside_pandas)
    setattr(owner, name, wraps(original)(watched))
