"""The one road off the window's thread, and back."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from functools import cache, partial
from typing import Generic, TypeVar

from PySide6.QtCore import QCoreApplication, QObject, Qt, QTimer, Signal
from shiboken6 import isValid

from desktop_agent.cancel import Cancelled
from desktop_agent.problems import Problem
from desktop_agent_ui.messages import show_problem

T = TypeVar("T")
THREAD_NAME = "window-background"
BATCH_MS = 60


class _Relay(QObject):
    posted = Signal(object)

    def __init__(self) -> None:
        super().__init__(QCoreApplication.instance())
        self.posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def _call(self, deliver: Callable[[], None]) -> None:
        deliver()


@cache
def _relay() -> _Relay:
    return _Relay()


def run_in_background(
    owner: QObject,
    work: Callable[[], T],
    done: Callable[[T], object] | None = None,
    failed: Callable[[Problem], object] | None = None,
    always: Callable[[], object] | None = None,
) -> None:
    """Run `work` in a thread; then call `always`, and `done` or `failed`, in the window's thread.

    A failure is shown unless `failed` takes it. Work that was cancelled is neither done nor failed.
    Nothing is called if `owner` has gone meanwhile.
    """
    relay = _relay()

    def deliver(report: Callable[[], object] | None) -> None:
        for call in (always, report):
            if call and isValid(owner):
                call()

    def run() -> None:
        report: Callable[[], object] | None = None
        try:
            result = work()
            report = partial(done, result) if done else None
        except Cancelled:
            pass
        except Exception as error:
            report = partial(failed or partial(show_problem, owner), _as_problem(error))
        if isValid(relay):
            relay.posted.emit(partial(deliver, report))

    threading.Thread(target=run, name=THREAD_NAME, daemon=True).start()


def wait_for_background(seconds: float) -> None:
    """Let work that is under way end. Only for quitting, when there is no window to freeze."""
    deadline = time.monotonic() + seconds
    for thread in threading.enumerate():
        if thread.name == THREAD_NAME:
            thread.join(max(0.0, deadline - time.monotonic()))


class Newest:
    """Drops the result of background work that later work has overtaken."""

    def __init__(self) -> None:
        self._turn = 0

    def next(self) -> None:
        self._turn += 1

    def only(self, receive: Callable[[T], object]) -> Callable[[T], None]:
        """`receive`, until `next` is called."""
        turn = self._turn

        def guarded(value: T) -> None:
            if turn == self._turn:
                receive(value)

        return guarded


class Feed(Generic[T]):
    """Carries what running work reports to the window in batches, so a flood cannot freeze it."""

    def __init__(self, owner: QObject, receive: Callable[[list[T]], object]) -> None:
        self._waiting: deque[T] = deque()
        self._receive = receive
        self._timer = QTimer(owner, interval=BATCH_MS)
        self._timer.timeout.connect(self._drain)
        self._timer.start()

    def put(self, item: T) -> None:
        """Any thread may call this."""
        self._waiting.append(item)

    def close(self) -> None:
        self._timer.stop()
        self._timer.deleteLater()
        self._drain()

    def _drain(self) -> None:
        if batch := [self._waiting.popleft() for _ in range(len(self._waiting))]:
            self._receive(batch)


def _as_problem(error: Exception) -> Problem:
    if isinstance(error, Problem):
        return error
    if isinstance(error, OSError) and error.filename:
        return Problem(
            f"{error.filename} cannot be used: {error.strerror}.",
            "Check that it is there, that no other program has it open and that the disk has room.",
        )
    logging.getLogger(__name__).error("Background work failed", exc_info=error)
    return Problem(
        f"Desktop Agent met a fault of its own ({type(error).__name__}: {error}).",
        "Try again. If it comes back, please report it.",
    )
