"""How code is interrupted, and how its errors are told."""

import errno
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from desktop_agent_sandbox.code_error import CodeError
from desktop_agent_sandbox.protocol.layout import PACKAGES
from desktop_agent_sandbox.protocol.steps import Status, StepError, StepOutput

STEP_PREFIX = "<step "
MAX_MESSAGE_CHARACTERS = 2_000
MAX_FRAMES = 6
NO_ROOM = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)


@contextmanager
def interruptible() -> Iterator[None]:
    """The only place where Stop raises, and just once, so that `finally` blocks can finish."""

    def interrupt(number: int, stack: object) -> None:
        signal.signal(signal.SIGINT, outside)
        raise KeyboardInterrupt

    outside = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, outside)


@contextmanager
def passing_stop_on(interrupt: Callable[[], object]) -> Iterator[None]:
    """For native code that hears of no signal, and must be told from another thread."""
    signals, theirs = os.pipe()
    if sys.platform != "win32":
        os.set_blocking(theirs, False)

    def listen() -> None:
        while os.read(signals, 1):
            interrupt()

    listener = threading.Thread(target=listen)
    listener.start()
    earlier = signal.set_wakeup_fd(theirs)
    try:
        yield
    finally:
        signal.set_wakeup_fd(earlier)
        os.close(theirs)
        listener.join()
        os.close(signals)


def failure(error: BaseException, step: str = "") -> StepOutput:
    """`step` is the file name under which the failing step was compiled."""
    status: Status = "error"
    if isinstance(error, KeyboardInterrupt):
        status = "stopped"
    elif isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryException":
        status = "out_of_memory"
    elif isinstance(error, OSError) and error.errno in NO_ROOM:
        status = "disk_full"
    return StepOutput(status, error=_describe(error, step))


def failure_in(code: str, error: BaseException) -> StepOutput:
    """For code that is not Python."""
    if not isinstance(error, CodeError):
        return failure(error)
    lines, message = code.split("\n"), _short(error.message, MAX_MESSAGE_CHARACTERS)
    line = error.line and min(error.line, len(lines))
    place = f"Line {line}: {_short(lines[line - 1].strip())}\n" if line else ""
    told = StepError(error.kind, message, line, f"{place}{error.kind}: {message}")
    return StepOutput(failure(error.__cause__ or error).status, error=told)


def _describe(error: BaseException, step: str) -> StepError:
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename.startswith(STEP_PREFIX)]
    line = next((frame.lineno for frame in reversed(own) if frame.filename == step), None)
    if len(own) > MAX_FRAMES:
        own[1 : 1 - MAX_FRAMES] = []
    lines = [
        f"{'Line' if frame.filename == step else 'An earlier step, line'} {frame.lineno}"
        f"{'' if frame.name == '<module>' else f', in {frame.name}'}: {_short(frame.line or '')}"
        for frame in own
    ]
    if isinstance(error, SyntaxError) and not own:
        line, message = error.lineno, error.msg
        lines = [f"Line {line}: {_short((error.text or '').strip())}"]
    else:
        message = ""
        # The code's own exception classes can fail even at this.
        with suppress(Exception):
            message = "\n".join([str(error), *getattr(error, "__notes__", ())])
        if own and frames[-1].filename.startswith(PACKAGES):
            library = frames[-1].filename.removeprefix(PACKAGES + os.sep).replace(os.sep, "/")
            lines.append(f"Raised in {library}, in {frames[-1].name}")
    name, message = type(error).__name__, _short(message, MAX_MESSAGE_CHARACTERS)
    return StepError(
        name, message, line, "\n".join([*lines, f"{name}: {message}".removesuffix(": ")])
    )


def _short(text: str, characters: int = 300) -> str:
    half = characters // 2
    return text if len(text) <= characters else f"{text[:half]} … {text[-half:]}"
