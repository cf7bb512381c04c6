"""The app's one event loop, on a thread of its own, and waiting for work on it.

A stalled read can only be woken by cancelling an asyncio task, so models and tools do their reading
here, where Stop and a time limit end the wait at once. Nothing slow may block this loop.
"""

import asyncio
import math
import threading
from collections.abc import Coroutine
from concurrent.futures import CancelledError, Future
from functools import cache
from typing import Any, TypeVar

from desktop_agent.cancel import Cancel, Cancelled

T = TypeVar("T")

_starting = threading.Lock()


def start(work: Coroutine[Any, Any, T]) -> Future[T]:
    with _starting:
        return asyncio.run_coroutine_threadsafe(work, _event_loop())


def wait_for(work: Coroutine[Any, Any, T], cancel: Cancel, seconds: float = math.inf) -> T:
    """Raises `TimeoutError` or `Cancelled` at once, however long the work takes to give up."""
    return result_of(start(work), cancel, seconds)


def result_of(future: Future[T], cancel: Cancel, seconds: float) -> T:
    try:
        with cancel.waking(future.cancel):
            return future.result(min(seconds, threading.TIMEOUT_MAX))
    except CancelledError:
        raise Cancelled from None
    finally:
        future.cancel()


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="event loop", daemon=True).start()
    return loop
