"""Tasks that are written straight into the history, with no sandbox or model."""

import secrets
from contextlib import closing

from desktop_agent.events import RunEnded, RunStarted, StepFinished, StepResult, StepStarted
from desktop_agent.history.log import Log
from desktop_agent.settings import ModelChoice

LOCAL = ModelChoice("openai/small", "http://127.0.0.1:1/v1")


def record(places, folder, request, *events, model=LOCAL, privacy="full"):
    """A pair in place of an event is a step's number, and what its sub-agent did."""
    start, name = RunStarted(request, str(folder), model, privacy), secrets.token_hex(8)
    with closing(Log(places.data)) as log:
        for each in (start, *events, RunEnded("completed")):
            within, event = each if isinstance(each, tuple) else (0, each)
            log.append(name, name, event, within)
    return name


def step(number, caption="Count", tool="python", code="pass", role="work", status="ok", **result):
    finished = StepFinished(number, StepResult(status, 0.1, **result), "")
    return StepStarted(number, caption, tool, code, role), finished


def within(number, *events):
    return [each if isinstance(each, tuple) else (number, each) for each in events]
