"""`@tool`: a Python function that a model may call. It runs on the host, in the app's process."""

import inspect
import json
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar, overload

from desktop_agent.cancel import Cancel, Cancelled
from desktop_agent.events import StepResult
from desktop_agent.problems import Problem
from desktop_agent.threads import Overdue, on_a_thread
from desktop_agent.tools.tool import NAME, NAME_RULE, Folder, Tool, ToolFailed, Use
from desktop_agent_sandbox.protocol.output import Stream
from desktop_agent_sandbox.protocol.steps import StepError

if TYPE_CHECKING:
    from desktop_agent.tools.signatures import Signature

__all__ = ["Folder", "as_tool", "is_tool", "tool"]

F = TypeVar("F", bound=Callable[..., Any])

REACH = "__desktop_agent_reach__"
MAY_GO_ON = "The function itself may still be running."


@overload
def tool(function: F, /) -> F: ...
@overload
def tool(*, network: bool = False) -> Callable[[F], F]: ...
def tool(function: F | None = None, /, *, network: bool = False) -> F | Callable[[F], F]:
    """Mark a function as a tool. Pass `network=True` if it reaches another computer."""

    def mark(function: F) -> F:
        setattr(function, REACH, "network" if network else "host")
        return function

    return mark if function is None else mark(function)


def is_tool(value: object) -> bool:
    # Statically, since some objects claim to have every attribute.
    return inspect.getattr_static(value, REACH, None) is not None


def as_tool(function: Callable[..., Any]) -> Tool:
    """The function need not be marked. Raises a `Problem` if it cannot be described."""
    # Only here, since pydantic is slow to import.
    from desktop_agent.tools.signatures import Signature

    name = getattr(function, "__name__", "")
    if not NAME.fullmatch(name):
        raise Problem(f"A model cannot call a function by the name “{name}”.", NAME_RULE)
    try:
        signature = Signature(function)
    except Exception as error:
        reason = str(error).partition("\n")[0].partition(". Set `")[0].rstrip(".")
        raise Problem(
            f"The type hints of {name} cannot be put to a model: {reason}.",
            "Use types that JSON can carry, such as str, float, list, Literal or a pydantic model.",
        ) from error
    return Tool(
        name,
        signature.description or name.replace("_", " "),
        signature.schema,
        partial(_run, function, signature),
        getattr(function, REACH, "host"),
    )


def _run(function: Callable[..., Any], signature: "Signature", use: Use) -> StepResult:
    run, abandoned = use.run, Cancel()
    try:
        call = partial(_call, function, signature, use, abandoned)
        return on_a_thread(call, run.timeout, run.cancel)
    except Overdue:
        limit = f"It ran past its time limit of {run.timeout:g} s."
        return StepResult("timeout", notice=f"{limit} {MAY_GO_ON}")
    except Cancelled:
        return StepResult("stopped", notice=f"The step was stopped. {MAY_GO_ON}")
    finally:
        abandoned.set()


def _call(
    function: Callable[..., Any], signature: "Signature", use: Use, abandoned: Cancel
) -> StepResult:
    try:
        bound = signature.bind(use.arguments, use.run.files.path)
        value = function(*bound.args, **bound.kwargs)
        if inspect.isawaitable(value):
            value = _awaited(value, abandoned)
        return StepResult("ok", value=_capped(_as_text(value)))
    except BaseException as error:  # Even `sys.exit()` ends only this step.
        kind = "ToolError" if isinstance(error, ToolFailed) else type(error).__name__
        return StepResult("error", error=StepError(kind, _capped(str(error))))


def _awaited(value: Awaitable[object], abandoned: Cancel) -> object:
    import asyncio

    async def until_abandoned() -> object:
        task, loop = asyncio.ensure_future(value), asyncio.get_running_loop()
        with abandoned.waking(lambda: loop.call_soon_threadsafe(task.cancel)):
            return await task

    return asyncio.run(until_abandoned())


def _as_text(value: object) -> str:
    from pydantic_core import to_jsonable_python

    if value is None or isinstance(value, str):
        return value or ""
    plain = to_jsonable_python(value, fallback=str)
    return plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)


def _capped(text: str) -> str:
    stream = Stream()
    stream.add(text.encode(errors="replace"))
    return stream.text()
