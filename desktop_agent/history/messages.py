"""The log as the model sees it."""

import json
from collections.abc import Sequence
from typing import Any

from desktop_agent.events import (
    Briefed,
    Compacted,
    Event,
    Logged,
    ModelReplied,
    NativeCall,
    Nudged,
    RunStarted,
    StepFinished,
)

# In the chat format that litellm takes.
Message = dict[str, Any]

NOT_RUN = "This call was not run."


def known_to_model(log: Sequence[Logged]) -> list[Event]:
    """The events that the model may be told of.

    Runs with full privacy hold values, so a run that sends only structure starts after the last.
    """
    events = [logged.event for logged in log]
    starts = [(at, event) for at, event in enumerate(events) if isinstance(event, RunStarted)]
    first = 0
    for at, start in reversed(starts):
        if start.privacy != "structure":
            break
        first = at
    return events[first:]


def messages(log: Sequence[Logged], native: bool) -> list[Message]:
    """A valid conversation for any prefix of a log. Without `native`, calls become plain text."""
    system = ""
    opening: list[str] = []
    turns: list[_Turn] = []
    for event in known_to_model(log):
        told = turns[-1].told if turns else opening
        match event:
            case Briefed():
                system = event.system
                told.extend(filter(None, (event.overview, event.message)))
            case ModelReplied():
                turns.append(_Turn(event))
            case StepFinished(report=text, call_id=call) | Nudged(text=text, call_id=call):
                if native and call and turns:
                    turns[-1].results[call] = text
                elif text:
                    told.append(text)
            case Compacted():
                opening = [event.summary]
                turns = turns[-event.keep :] if event.keep else []
    if not opening:
        return []
    conversation = [{"role": "system", "content": system}, *_from_user(opening)]
    for turn in turns:
        conversation += turn.messages(native)
    return conversation


class _Turn:
    """One reply, and all that the model was told before its next."""

    def __init__(self, reply: ModelReplied) -> None:
        self.reply = reply
        self.results: dict[str, str] = {}
        self.told: list[str] = []

    def messages(self, native: bool) -> list[Message]:
        text, calls = self.reply.text, self.reply.calls
        if not (native and calls):
            written = [
                f'{{"name": "{call.name}", "arguments": {call.arguments}}}' for call in calls
            ]
            # Providers refuse an empty message.
            content = "\n".join([text, *written]).strip() or "(no reply)"
            return [{"role": "assistant", "content": content}, *_from_user(self.told)]
        tool_calls = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": _valid(c)}}
            for c in calls
        ]
        return [
            {"role": "assistant", "content": text or None, "tool_calls": tool_calls},
            *(
                {"role": "tool", "tool_call_id": c.id, "content": self.results.get(c.id, NOT_RUN)}
                for c in calls
            ),
            *_from_user(self.told),
        ]


def _from_user(texts: list[str]) -> list[Message]:
    # One message, because many chat templates insist that the roles alternate.
    return [{"role": "user", "content": "\n\n".join(texts)}] if texts else []


def _valid(call: NativeCall) -> str:
    # Servers parse the arguments of earlier calls, and refuse the request if one is broken.
    try:
        return call.arguments if isinstance(json.loads(call.arguments), dict) else "{}"
    except ValueError:
        return "{}"
