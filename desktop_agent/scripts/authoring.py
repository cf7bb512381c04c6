"""Having a model write a whole script, and try again until it is accepted."""

import json
from collections.abc import Callable
from typing import TypeVar

from msgspec.structs import replace

from desktop_agent.agent.budget import Budget
from desktop_agent.agent.fences import blocks
from desktop_agent.agent.prompts import prompt
from desktop_agent.agent.replies import split_reasoning
from desktop_agent.cancel import Cancel
from desktop_agent.events import Briefed, ModelAsked, Noted, Nudged
from desktop_agent.history.messages import messages
from desktop_agent.history.recorder import Recorder
from desktop_agent.models.client import Model
from desktop_agent.presets.script import Rejected
from desktop_agent.settings import RunLimits

T = TypeVar("T")

ATTEMPTS = 3


def write_script(
    recorder: Recorder,
    model: Model,
    engine: str,
    message: str,
    accept: Callable[[str], T],
    limits: RunLimits,
    cancel: Cancel,
) -> T:
    """`accept` tries a script, and raises `Rejected`. The last rejection is passed on."""
    name = model.traits(cancel).name
    recorder.record(Briefed(engine, prompt("script_system"), "", message))
    budget = Budget(limits, recorder)
    attempt = 0
    while True:
        attempt += 1
        recorder.progress("Asking the model…")
        request = model.complete({"model": name, "messages": messages(recorder.logged, False)})
        recorder.record(ModelAsked(recorder.store(json.dumps(request).encode(), ".json")))
        reply = model.ask(request, recorder.tell, cancel)
        thought, text = split_reasoning(reply.text)
        recorder.record(
            replace(reply, text=text, remark=text, reasoning=reply.reasoning or thought)
        )
        try:
            return accept(_script_in(text))
        except Rejected as rejected:
            recorder.record(Noted(rejected.cause))
            if attempt == ATTEMPTS or budget.exhausted():
                raise
            recorder.record(Nudged(prompt("script_rejected", report=rejected.for_model)))


def _script_in(reply: str) -> str:
    found = [b.body for b in blocks(reply) if b.closed and b.label in ("python", "py", "")]
    if not found:
        raise Rejected("The model's reply held no script.", "Your reply held no whole script.")
    return max(found, key=len) + "\n"
