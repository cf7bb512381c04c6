"""Joining a stream's chunks into a reply."""

import secrets
from collections.abc import Callable
from typing import Any

from desktop_agent.events import Live, NativeCall, ReplyGrew, Working


class Reply:
    def __init__(self, tell: Callable[[Live], None]) -> None:
        self._tell = tell
        self._calls: dict[int, NativeCall] = {}
        self.text = self.reasoning = self.finish_reason = ""
        self.usage: Any = None
        self.is_whole = False

    @property
    def has_begun(self) -> bool:
        return bool(self.text or self.reasoning or self._calls)

    def calls(self) -> tuple[NativeCall, ...]:
        return tuple(self._calls.values())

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
