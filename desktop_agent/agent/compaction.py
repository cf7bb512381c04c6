"""Shortening a conversation that has outgrown the model's context, with no help from the model."""

import json
from collections.abc import Callable, Sequence

from desktop_agent.agent.privacy import allowed_variables, describe_variables
from desktop_agent.agent.prompts import prompt
from desktop_agent.agent.tokens import clip, estimate
from desktop_agent.events import (
    Answered,
    Briefed,
    Compacted,
    Event,
    Logged,
    ModelReplied,
    Nudged,
    RunStarted,
    StepFinished,
    StepStarted,
)
from desktop_agent.history.messages import THOUGHT, Message
from desktop_agent.models.stream import IMAGE_TOKENS
from desktop_agent.models.thoughts import PLAIN
from desktop_agent_sandbox.protocol.steps import Variable

# What a chat template adds to each message.
FRAMING_TOKENS = 8
MOST_REPLIES_KEPT = 4


def size_of(conversation: list[Message]) -> int:
    return sum(FRAMING_TOKENS + _size(message) for message in conversation)


def _size(message: Message) -> int:
    content = message.get("content") or ""
    parts = [{"text": content}] if isinstance(content, str) else content
    calls = json.dumps(message["tool_calls"]) if "tool_calls" in message else ""
    thought = message.get(THOUGHT, {}).get("fields", {}).get(PLAIN, "")
    return estimate(calls + thought) + sum(
        estimate(p["text"]) if "text" in p else IMAGE_TOKENS for p in parts
    )


def compact(
    log: Sequence[Logged], project: Callable[[Sequence[Logged]], list[Message]], tokens: int
) -> Compacted:
    """Keep the request, the variables, the last error, and the latest replies that fit."""
    events = [logged.event for logged in log]
    current = max(at for at, e in enumerate(events) if isinstance(e, Briefed) and e.message)
    replies = sum(isinstance(event, ModelReplied) for event in events[current:])
    summary = _summary(events, current, tokens, with_last_result=False)
    for keep in range(min(replies, MOST_REPLIES_KEPT), 0, -1):
        shorter = Compacted(summary, keep)
        # With room to spare, so that the next requests extend this one and hit the cache.
        room = tokens if keep == 1 else tokens * 3 // 4
        if size_of(project([*log, Logged(0, "", 0.0, shorter)])) <= room:
            return shorter
    return Compacted(_summary(events, current, tokens, with_last_result=True), keep=0)


def _summary(events: list[Event], current: int, tokens: int, with_last_result: bool) -> str:
    overview = code = last_error = last_result = request = ""
    story: list[str] = []
    # What the app said before the current request, such as that a part of it is done already.
    opening: list[str] = []
    variables: dict[str, Variable] = {}
    for at, event in enumerate(events):
        match event:
            case Briefed() if event.message:
                overview = event.overview or overview
                request = event.message
                if at < current:
                    story.append(f"Earlier request: {clip(event.message, tokens // 40)}")
            case RunStarted():
                opening = []
            case Nudged() if at < current:
                opening.append(event.text)
            case StepStarted():
                code = event.code
                story.append(f"Step {event.step}: {event.caption}")
            case StepFinished(result=result):
                story[-1] += f" ({result.status})"
                variables |= {v.name: v for v in allowed_variables(result.variables, code)}
                if at > current:
                    last_result = event.report if result.status == "ok" else ""
                    last_error = last_error if result.status == "ok" else event.report
            case Answered():
                story.append(f"Your answer: {clip(event.text, tokens // 40)}")
    sections = {
        prompt("compacted"): "\n".join(story),
        "Variables that steps have set:": describe_variables(list(variables.values())),
        "The last error:": last_error,
        "The last result:": last_result if with_last_result else "",
    }
    told = [f"{title}\n{clip(text, tokens // 10)}" for title, text in sections.items() if text]
    return "\n\n".join([clip(overview, tokens // 4), *told, *opening, request])
