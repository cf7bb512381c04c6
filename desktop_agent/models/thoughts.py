"""A model's reasoning, which providers want back with the reply that it led to."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

from desktop_agent.history.messages import THOUGHT, Message

# The lists of signed or encrypted blocks: Anthropic's, OpenRouter's and OpenAI's.
BLOCKS = ("thinking_blocks", "reasoning_details", "reasoning_items")
PLAIN = "reasoning_content"
# Gemini's signature, which is a field of the call.
OF_CALLS = "extra_content"
# The fields of a block that arrive in pieces.
STREAMED = ("thinking", "text", "summary", "signature")
WHOLE_TYPES = ("redacted_thinking", "reasoning.encrypted", "reasoning")


def add_piece(blocks: list[dict[str, Any]], piece: dict[str, Any]) -> None:
    """Carry on the last block, or begin the next."""
    last = blocks[-1] if blocks else {}
    is_same = all(last.get(key) == piece.get(key) for key in ("type", "index"))
    if not last or not is_same or piece.get("type") in WHOLE_TYPES:
        blocks.append(dict(piece))
        return
    for key, value in piece.items():
        if value is not None:
            last[key] = (last.get(key) or "") + value if key in STREAMED else value


def fingerprint(request: dict[str, Any]) -> str:
    """Of all that comes before the reply to this request."""
    prefix = _Prefix(request)
    for message in request["messages"]:
        prefix.add(message)
    return prefix.fingerprint


def with_thoughts(request: dict[str, Any], model: str) -> list[Message]:
    """The request's messages, with the thoughts that this model made and can still take."""
    prefix, messages = _Prefix(request), []
    for message in request["messages"]:
        thought = message.get(THOUGHT)
        message = _without(message, [THOUGHT])
        # Claude refuses a thought if anything before it has changed. The others insist on theirs.
        is_bound = "claude" in model or (thought and "thinking_blocks" in thought["fields"])
        is_own = thought and thought["model"] == model
        if is_own and not (is_bound and thought["after"] != prefix.fingerprint):
            message = _restored(message, thought["fields"], model)
        if "deepseek" in model.lower() and "tools" in request and message["role"] == "assistant":
            # It wants the field even beside a reply that had none, or that another model wrote.
            message = {PLAIN: " "} | message
        prefix.add(message)
        messages.append(message)
    return messages


def without_thoughts(messages: list[Message]) -> list[Message]:
    return [_without(message, (*BLOCKS, PLAIN)) for message in messages]


def _restored(message: Message, fields: dict[str, Any], model: str) -> Message:
    restored = message | _without(fields, [OF_CALLS])
    if fields.keys() & set(BLOCKS) and "deepseek" not in model.lower():
        # It would only repeat the blocks.
        restored.pop(PLAIN, None)
    if signed := fields.get(OF_CALLS):
        restored["tool_calls"] = [
            call | {OF_CALLS: signed[call["id"]]} if call["id"] in signed else call
            for call in message["tool_calls"]
        ]
    return restored


def _without(fields: dict[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if key not in keys}


class _Prefix:
    """A running hash of a request. Cache marks do not count, and a picture counts by its label."""

    def __init__(self, request: dict[str, Any]) -> None:
        self._hash = hashlib.sha256(json.dumps(request.get("tools")).encode())

    @property
    def fingerprint(self) -> str:
        return self._hash.hexdigest()[:16]

    def add(self, message: Message) -> None:
        content = message.get("content") or ""
        texts = [content] if isinstance(content, str) else [part.get("text") for part in content]
        rest = _without(message, ("content", "cache_control"))
        self._hash.update(json.dumps([texts, rest], sort_keys=True).encode())
