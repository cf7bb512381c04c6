"""Waiting on a thread for Python that cannot be killed: a person's own tool, or a slow import."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from desktop_agent.cancel import Cancel

T = TypeVar("T")


class Overdue(Exception):
    """The time limit has passed."""


def on_a_thread(work: Callable[[], T], timeout: float, cancel: Cancel) -> T:
    """Gives what `work` gives or raises. At `Cancelled` or `Overdue` it is left to itself."""
    outcome: Future[T] = Future()
    over = threading.Event()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)
        over.set()

    cancel.check()
    threading.Thread(target=run, name="waited for", daemon=True).start()
    with cancel.waking(over.set):
        over.wait(min(timeout, threading.TIMEOUT_MAX))
    if not outcome.done():
        cancel.check()
        raise Overdue
    return outcome.result()
