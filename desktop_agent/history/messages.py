"""The log as the model sees it."""

import base64
import json
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from msgspec import to_builtins

from desktop_agent.events import (
    Briefed,
    Chart,
    Compacted,
    Logged,
    ModelReplied,
    NativeCall,
    Nudged,
    StepFinished,
)

# In the chat format that litellm takes.
Message = dict[str, Any]

# The key of a reply's `Thought`. `Model.complete` turns it into what the provider takes.
THOUGHT = "thought"
NOT_RUN = "This call was not run."
# With more than 20 pictures, Anthropic refuses large ones. Older ones go several at a time, since
# each change to an earlier message empties the prompt cache.
PICTURES_KEPT, DROPPED_AT_ONCE = 20, 8


def messages(log: Sequence[Logged], native: bool, pictures: int = 0) -> list[Message]:
    """A valid conversation for any prefix of a log.

    Without `native`, calls become plain text. Up to `pictures` charts follow each reply, attached
    by their names.
    """
    system = ""
    opening: list[str] = []
    turns: list[_Turn] = []
    for event in (logged.event for logged in log):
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
                if pictures and turns and isinstance(event, StepFinished):
                    turns[-1].charts += [d for d in event.result.displays if isinstance(d, Chart)]
            case Compacted():
                opening = [event.summary]
                turns = turns[-event.keep :] if event.keep else []
    if not opening:
        return []
    conversation = [{"role": "system", "content": system}, *_from_user(opening)]
    excess = sum(len(turn.charts[:pictures]) for turn in turns) - PICTURES_KEPT
    to_drop = math.ceil(excess / DROPPED_AT_ONCE) * DROPPED_AT_ONCE
    for turn in turns:
        conversation += turn.messages(native, _labelled(turn.charts, pictures, to_drop))
        to_drop -= len(turn.charts[:pictures])
    return conversation


def with_images(conversation: list[Message], blob: Callable[[str], Path]) -> list[Message]:
    """Put each chart itself where the conversation names it."""

    def filled(part: Message) -> Message:
        if "image_url" not in part:
            return part
        png = base64.b64encode(blob(part["image_url"]["url"]).read_bytes()).decode()
        return part | {"image_url": {"url": f"data:image/png;base64,{png}"}}

    return [
        m | {"content": list(map(filled, m["content"]))} if isinstance(m["content"], list) else m
        for m in conversation
    ]


class _Turn:
    """One reply, and all that the model was told before its next."""

    def __init__(self, reply: ModelReplied) -> None:
        self.reply = reply
        self.results: dict[str, str] = {}
        self.told: list[str] = []
        self.charts: list[Chart] = []

    def messages(self, native: bool, pictures: list[Message]) -> list[Message]:
        text, calls = self.reply.text, self.reply.calls
        thought = (
            {THOUGHT: to_builtins(self.reply.thought)} if native and self.reply.thought else {}
        )
        if not (native and calls):
            written = [
                f'{{"name": "{call.name}", "arguments": {call.arguments}}}' for call in calls
            ]
            # Providers refuse an empty message.
            content = "\n".join([text, *written]).strip() or "(no reply)"
            return [
                {"role": "assistant", "content": content, **thought},
                *_from_user(self.told, pictures),
            ]
        tool_calls = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": _valid(c)}}
            for c in calls
        ]
        return [
            {"role": "assistant", "content": text or None, "tool_calls": tool_calls, **thought},
            *(
                {"role": "tool", "tool_call_id": c.id, "content": self.results.get(c.id, NOT_RUN)}
                for c in calls
            ),
            *_from_user(self.told, pictures),
        ]


def _labelled(charts: list[Chart], most: int, dropped: int) -> list[Message]:
    """Each picture after its label. One that is not attached has its label, with the reason."""
    parts: list[Message] = []
    for at, chart in enumerate(charts):
        name = chart.title if chart.is_picture else f"the chart {chart.title}".strip()
        label = f"Picture {at + 1} of {len(charts)}: {name[:300]}"
        if at >= most:
            label += (
                f". Not sent, as you get only {most} after a reply. Display it again to see it."
            )
        elif at < dropped:
            label += ". No longer attached. Display it again if you need it."
        parts.append({"type": "text", "text": label})
        if dropped <= at < most:
            parts.append({"type": "image_url", "image_url": {"url": chart.blob}})
    return parts


def _from_user(texts: list[str], pictures: Sequence[Message] = ()) -> list[Message]:
    # One message, because many chat templates insist that the roles alternate.
    text = "\n\n".join(texts)
    if not pictures:
        return [{"role": "user", "content": text}] if text else []
    return [
        {"role": "user", "content": [*pictures, *[{"type": "text", "text": text}] * bool(text)]}
    ]


def _valid(call: NativeCall) -> str:
    # Servers parse the arguments of earlier calls, and refuse the request if one is broken.
    try:
        return call.arguments if isinstance(json.loads(call.arguments), dict) else "{}"
    except ValueError:
        return "{}"
