"""A streamed reply: its chunks joined together, with what it used and cost."""

import json
import re
import secrets
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from desktop_agent.events import Live, NativeCall, ReplyGrew, Usage, Working
from desktop_agent.models.litellm_loader import listing, litellm
from desktop_agent.models.thoughts import BLOCKS, OF_CALLS, PLAIN, add_piece
from desktop_agent.models.traits import Traits

CHARACTERS_IN_A_TOKEN = 4
# Providers count a picture by its sides, whatever its bytes.
IMAGE_TOKENS = 1500


class Reply:
    def __init__(self, tell: Callable[[Live], None]) -> None:
        self._tell = tell
        self._calls: dict[int, NativeCall] = {}
        self._thought: dict[str, Any] = {}
        self.text = self.reasoning = self.finish_reason = ""
        self.usage: Any = None
        # What OpenRouter spent on the person's own key for the maker, on top of its fee.
        self.upstream_cost = 0.0
        self.is_whole = False

    @property
    def has_begun(self) -> bool:
        return bool(self.text or self.reasoning or self._calls)

    def calls(self) -> tuple[NativeCall, ...]:
        return tuple(self._calls.values())

    def thought(self) -> dict[str, Any]:
        """The fields of the reply that hold its reasoning."""
        return self._thought | ({PLAIN: self.reasoning} if self.reasoning else {})

    async def read(self, stream: Any) -> None:
        try:
            async for chunk in stream:
                self._add(chunk)
                # The counts come last. Reading on would only set off litellm's own bookkeeping.
                if self.finish_reason and getattr(chunk, "usage", None):
                    break
        finally:
            # Hanging up is what makes a local server stop generating.
            await stream.aclose()
        # litellm adds up the counts afresh, and keeps the rest only in its record of the chunks.
        for usage in (getattr(chunk, "usage", None) for chunk in stream.chunks):
            if getattr(usage, "is_byok", False):
                details = getattr(usage, "cost_details", None) or {}
                self.upstream_cost = details.get("upstream_inference_cost") or 0.0
        # For some providers litellm makes up a finish reason when a stream just stops.
        self.is_whole = bool(stream.received_finish_reason or stream.intermittent_finish_reason)

    def _add(self, chunk: Any) -> None:
        self.usage = getattr(chunk, "usage", None) or self.usage
        for choice in chunk.choices:
            self.finish_reason = choice.finish_reason or self.finish_reason
            text = choice.delta.content or ""
            reasoning = getattr(choice.delta, "reasoning_content", None) or ""
            if text or reasoning:
                self.text += text
                self.reasoning += reasoning
                self._tell(ReplyGrew(text, reasoning))
            for field in BLOCKS:
                for block in getattr(choice.delta, field, None) or ():
                    # OpenAI keeps nothing for us, so it could not find an item by its id alone.
                    if field != "reasoning_items" or block.get("encrypted_content"):
                        add_piece(self._thought.setdefault(field, []), block)
            for piece in choice.delta.tool_calls or ():
                self._add_to_call(piece)

    def _add_to_call(self, piece: Any) -> None:
        if not self._calls:
            self._tell(Working("Writing code…"))
        call = self._calls.get(piece.index, NativeCall("", "", ""))
        self._calls[piece.index] = NativeCall(
            call.id or piece.id or f"call_{secrets.token_hex(6)}",
            call.name or piece.function.name or "",
            call.arguments + (piece.function.arguments or ""),
        )
        if signature := getattr(piece, OF_CALLS, None):
            self._thought.setdefault(OF_CALLS, {})[self._calls[piece.index].id] = signature


def usage_of(request: dict[str, Any], reply: Reply, traits: Traits) -> Usage:
    usage = reply.usage if reply.usage and reply.usage.prompt_tokens else _estimate(request, reply)
    cost = (
        0.0 if traits.is_free else _cost(traits.deployed or traits.name, usage, reply.upstream_cost)
    )
    return Usage(usage.prompt_tokens, usage.completion_tokens, cost)


def _estimate(request: dict[str, Any], reply: Reply) -> Any:
    """A guess at the tokens that a server does not count, so that the cost limit still holds."""
    whole = json.dumps([request["messages"], request.get("tools")], ensure_ascii=False)
    asked, pictures = re.subn(r'"url": "data:image/[^"]*"', "", whole)
    said = reply.text + reply.reasoning + "".join(call.arguments for call in reply.calls())
    return litellm().Usage(
        prompt_tokens=len(asked) // CHARACTERS_IN_A_TOKEN + pictures * IMAGE_TOKENS,
        completion_tokens=len(said) // CHARACTERS_IN_A_TOKEN,
    )


def _cost(name: str, usage: Any, upstream: float) -> float | None:
    if name.startswith("openrouter/") and (billed := (getattr(usage, "cost", 0) or 0) + upstream):
        return float(billed)
    if listing(name):
        # It raises a bare Exception for a model whose entry it cannot use.
        with suppress(Exception):
            # An entry without a price gives 0, which would pass for free.
            return sum(litellm().cost_per_token(model=name, usage_object=usage)) or None
    return None
