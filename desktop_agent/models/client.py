"""One request to a model, streamed."""

import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from msgspec import Struct

from desktop_agent.cancel import Cancel
from desktop_agent.events import Live, ModelReplied, NativeCall, ReplyGrew, Usage, Working
from desktop_agent.models.failures import Passing, explain
from desktop_agent.models.library import litellm, wait_for
from desktop_agent.models.providers import THIS_COMPUTER, destination, prefix
from desktop_agent.settings import ModelChoice

BACK_OFF = (1.0, 2.0, 4.0, 8.0)
LONGEST_WAIT = 120.0
# For models that litellm does not know. Local servers often start with a small context.
LOCAL_CONTEXT, HOSTED_CONTEXT = 8192, 32_768

# The arguments of litellm's `completion`, without the address and the key.
Request = dict[str, Any]


class Traits(Struct, frozen=True):
    # With its provider in front.
    name: str
    context_tokens: int
    # None where the model's size is not known.
    billions_of_parameters: float | None = None
    sees_images: bool = False
    # Whether the server carries on from a last message of the assistant's, as llama.cpp does.
    continues_replies: bool = False


class Model:
    def __init__(self, choice: ModelChoice, key: str | None) -> None:
        self.choice = choice
        self._key = key

    def traits(self, cancel: Cancel) -> Traits:
        return wait_for(self._traits(), cancel)

    def ask(self, request: Request, tell: Callable[[Live], None], cancel: Cancel) -> ModelReplied:
        """Send the request, again after a failure that may pass, and give the whole reply."""
        delays = iter(BACK_OFF)
        while True:
            try:
                return wait_for(self._ask(request, tell), cancel)
            except Passing as failure:
                delay = next(delays, None)
                if delay is None or (failure.retry_after or 0) > LONGEST_WAIT:
                    raise
                seconds = delay if failure.retry_after is None else failure.retry_after
                tell(Working(f"{failure.cause} Trying again in {seconds:.0f} s…"))
                cancel.sleep(seconds)

    async def _traits(self) -> Traits:
        name, provider = self.choice.name, prefix(self.choice)
        if self.choice.api_base and provider not in litellm().provider_list:
            name = f"openai/{name}"
        elif provider and "/" not in name:
            name = f"{provider}/{name}"
        local = destination(self.choice) == THIS_COMPUTER
        prices = litellm().model_cost
        known = {} if local else prices.get(name) or prices.get(name.partition("/")[2], {})
        usual = known.get("max_input_tokens") or (LOCAL_CONTEXT if local else HOSTED_CONTEXT)
        return Traits(name, self.choice.context_tokens or usual)

    async def _ask(self, request: Request, tell: Callable[[Live], None]) -> ModelReplied:
        started = time.monotonic()
        reply = _Reply(tell)
        try:
            stream = await litellm().acompletion(
                **request,
                api_base=self.choice.api_base or None,
                api_key=self._key,
                stream=True,
                stream_options={"include_usage": True},
                max_retries=0,
            )
            try:
                async for chunk in stream:
                    reply.add(chunk)
            finally:
                # Hanging up is what makes a local server stop generating.
                await stream.aclose()
        except Exception as error:
            raise explain(error, self.choice, self._key, "tools" in request) from error
        return ModelReplied(
            text=reply.text,
            reasoning=reply.reasoning,
            calls=reply.calls(),
            finish_reason=reply.finish_reason,
            usage=self._usage(request["model"], reply.usage),
            seconds=time.monotonic() - started,
        )

    def _usage(self, name: str, usage: Any) -> Usage:
        cost = 0.0 if destination(self.choice) == THIS_COMPUTER else None
        if usage is None:
            return Usage(cost=cost)
        prices = litellm().model_cost
        if name in prices or name.partition("/")[2] in prices:
            # It raises a bare Exception for a model whose entry it cannot use.
            with suppress(Exception):
                cost = sum(litellm().cost_per_token(model=name, usage_object=usage))
        return Usage(usage.prompt_tokens, usage.completion_tokens, cost)


class _Reply:
    """Joins a stream's chunks."""

    def __init__(self, tell: Callable[[Live], None]) -> None:
        self._tell = tell
        self._calls: dict[int, NativeCall] = {}
        self.text = self.reasoning = self.finish_reason = ""
        self.usage: Any = None

    def add(self, chunk: Any) -> None:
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

    def calls(self) -> tuple[NativeCall, ...]:
        return tuple(self._calls.values())
