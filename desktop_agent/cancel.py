"""How slow work is stopped, and how it says how far it has got."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[str, float | None], None]
"""Takes what is happening, in plain words, and the fraction done where that is known."""


def no_progress(text: str, fraction: float | None) -> None:
    """For callers with nobody to tell."""


class Cancelled(Exception):
    """The person pressed Stop."""


class Cancel:
    """A token that every wait takes. Any thread may set it."""

    def __init__(self) -> None:
        self._event = threading.Event()
        self._lock = threading.Lock()
        self._wakers: list[Callable[[], object]] = []

    def set(self) -> None:
        with self._lock:
            self._event.set()
            for wake in self._wakers:
                wake()

    def is_set(self) -> bool:
        return self._event.is_set()

    def check(self) -> None:
        if self._event.is_set():
            raise Cancelled

    def sleep(self, seconds: float) -> None:
        if self._event.wait(seconds):
            raise Cancelled

    @contextmanager
    def waking(self, wake: Callable[[], object]) -> Iterator[None]:
        """Call `wake`, which must be quick, if the token is set before the block ends."""
        with self._lock:
            self._wakers.append(wake)
            if self._event.is_set():
                wake()
        try:
            yield
        finally:
            with self._lock:
                self._wakers.remove(wake)
