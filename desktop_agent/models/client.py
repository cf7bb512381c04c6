"""One request to a model, streamed."""

import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from desktop_agent.cancel import Cancel
from desktop_agent.events import Live, ModelReplied, NativeCall, ReplyGrew, Usage, Working
from desktop_agent.models.failures import Passing, explain
from desktop_agent.models.library import litellm, wait_for
from desktop_agent.models.llama_server import LlamaServer
from desktop_agent.models.local_servers import PATIENCE
from desktop_agent.models.parameters import Request, completed
from desktop_agent.models.providers import THIS_COMPUTER, destination
from desktop_agent.models.traits import Traits, find_traits
from desktop_agent.problems import Problem
from desktop_agent.settings import ModelChoice

BACK_OFF = (1.0, 2.0, 4.0, 8.0)
LONGEST_WAIT = 120.0
# A built-in model's answer is certain to come, however busy the computer is.
BUILT_IN_PATIENCE = 60.0

__all__ = ["BuiltInModel", "Model", "Request", "Traits"]


class Model:
    _patience = PATIENCE

    def __init__(self, choice: ModelChoice, key: str | None) -> None:
        self.choice = choice
        self._served = choice
        self._key = key
        self._traits: Traits | None = None

    def traits(self, cancel: Cancel) -> Traits:
        if self._traits is None:
            self._traits = wait_for(find_traits(self._served, self._key, self._patience), cancel)
        return self._traits

    def complete(self, request: Request) -> Request:
        """Add the chosen parameters and the cache marks. What the request already says wins."""
        return completed(request, self._served, self.traits(Cancel()))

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

    async def _ask(self, request: Request, tell: Callable[[Live], None]) -> ModelReplied:
        started = time.monotonic()
        reply = _Reply(tell)
        try:
            stream = await litellm().acompletion(
                **request,
                api_base=self._served.api_base or None,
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


class BuiltInModel(Model):
    _patience = BUILT_IN_PATIENCE

    def __init__(self, choice: ModelChoice, server: LlamaServer, address: str) -> None:
        super().__init__(choice, server.key)
        self._server = server
        name = f"openai/{server.file.stem}"
        self._served = replace(choice, name=name, api_base=address, protocol="auto")

    async def _ask(self, request: Request, tell: Callable[[Live], None]) -> ModelReplied:
        try:
            return await super()._ask(request, tell)
        except Problem:
            self._server.check_alive()
            raise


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
