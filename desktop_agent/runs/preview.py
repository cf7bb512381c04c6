"""The first request of a run, got by starting the run and ending it just before it sends."""

import json
import time
from collections.abc import Callable
from typing import Any

from desktop_agent.events import Event, Logged, ModelAsked
from desktop_agent.history.recorder import Recorder
from desktop_agent.problems import Problem


class _AboutToSend(Exception):
    pass


class PreviewRecorder(Recorder):
    """A recorder that writes nothing. Every request is recorded before it is sent."""

    _stored = b""

    def record(self, event: Event) -> None:
        if isinstance(event, ModelAsked):
            raise _AboutToSend
        number = self.logged[-1].id + 1 if self.logged else 1
        self.logged.append(Logged(number, self.run, time.time(), event))

    def store(self, content: bytes, suffix: str) -> str:
        self._stored = content
        return ""

    def first_request(self, work: Callable[[], object]) -> dict[str, Any]:
        try:
            work()
        except _AboutToSend:
            request: dict[str, Any] = json.loads(self._stored)
            return request
        raise Problem("This run would end before it asks the model.", "Check its limits.")
