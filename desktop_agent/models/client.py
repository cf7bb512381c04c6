"""One request to a model, streamed."""

import time
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.coroutines import wait_for
from desktop_agent.events import Live, ModelReplied, ReplyGrew, Working
from desktop_agent.models.failures import Passing, cut_off, explain, filtered
from desktop_agent.models.litellm_loader import litellm, load
from desktop_agent.models.llama_server import LlamaServer
from desktop_agent.models.local_servers import PATIENCE
from desktop_agent.models.providers import given_address, is_ollama, prefix
from desktop_agent.models.reading_ahead import read_ahead
from desktop_agent.models.stream import Reply, usage_of
from desktop_agent.models.traits import Traits, find_traits
from desktop_agent.problems import Problem
from desktop_agent.settings import ModelChoice

__all__ = ["BuiltInModel", "Model", "Request", "Traits"]

BACK_OFF = (1.0, 2.0, 4.0, 8.0)
LONGEST_WAIT = 120.0
# The arguments of litellm's `completion`, without the address and the key.
Request = dict[str, Any]
Message = dict[str, Any]

# The other providers cache a repeated beginning unasked.
CACHE_ON_REQUEST = ("anthropic", "openrouter", "bedrock", "vertex_ai")


class Model:
    """A chosen model with its key, ready to be asked."""

    _patience = PATIENCE

    def __init__(self, choice: ModelChoice, key: str | None) -> None:
        self.choice = choice
        self._served = choice
        self._key = key
        self._traits: Traits | None = None

    def traits(self, cancel: Cancel) -> Traits:
        if self._traits is None:
            load(cancel)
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
                return self.ask_once(request, tell, cancel)
            except Passing as failure:
                delay = next(delays, None)
                if delay is None or (failure.retry_after or 0) > LONGEST_WAIT:
                    raise
                seconds = delay if failure.retry_after is None else failure.retry_after
                tell(ReplyGrew(afresh=True))
                tell(Working(f"{failure.cause} Trying again in {seconds:.0f} s…"))
                cancel.sleep(seconds)

    def ask_once(
        self, request: Request, tell: Callable[[Live], None], cancel: Cancel
    ) -> ModelReplied:
        return wait_for(self._ask(request, self.traits(cancel), tell), cancel)

    async def _ask(
        self, request: Request, traits: Traits, tell: Callable[[Live], None]
    ) -> ModelReplied:
        started = time.monotonic()
        reply = Reply(tell)
        try:
            stream = await litellm().acompletion(
                **request,
                api_base=given_address(self._served),
                api_key=self._key,
                stream=True,
                stream_options={"include_usage": True},
                max_retries=0,
            )
            await reply.read(stream)
        except Exception as error:
            if reply.has_begun:
                raise cut_off() from error
            raise explain(error, self._served, self._key, "tools" in request) from error
        if not reply.is_whole:
            raise cut_off()
        if reply.finish_reason == "content_filter":
            raise filtered(self._served)
        return ModelReplied(
            text=reply.text,
            reasoning=reply.reasoning,
            calls=reply.calls(),
            finish_reason=reply.finish_reason,
            usage=usage_of(request, reply, traits.is_free),
            seconds=time.monotonic() - started,
        )


class BuiltInModel(Model):
    """A model that the app serves itself."""

    # Its answer is certain to come, however busy the computer is.
    _patience = 60.0

    def __init__(self, choice: ModelChoice, server: LlamaServer, address: str) -> None:
        super().__init__(choice, server.key)
        self._server = server
        name = f"openai/{server.file.stem}"
        self._served = replace(choice, name=name, api_base=address, protocol="auto")

    def read_ahead(self, request: Request, progress: Progress, cancel: Cancel) -> None:
        """Have it read a request whose instructions are new to it, which can take a minute."""
        server, first = self._server, request["messages"][0]
        if first["role"] == "system" and first != server.has_read:
            reading = read_ahead(self._served.api_base, server.key, request, progress)
            server.has_read = first if wait_for(reading, cancel) else None

    def ask_once(
        self, request: Request, tell: Callable[[Live], None], cancel: Cancel
    ) -> ModelReplied:
        self.read_ahead(request, lambda *report: tell(Working(*report)), cancel)
        try:
            return super().ask_once(request, tell, cancel)
        except Problem:
            self._server.check_alive()
            raise


def completed(request: Request, choice: ModelChoice, traits: Traits) -> Request:
    provider = prefix(choice)
    chosen = {
        "temperature": choice.temperature,
        "max_tokens": choice.reply_tokens,
        # Ollama's own default is small, and it drops what does not fit without a word.
        "num_ctx": traits.context_tokens if is_ollama(choice) else None,
        "project_id": choice.project if provider == "watsonx" else None,
        "api_version": choice.api_version if provider == "azure" else None,
    }
    whole = request | {k: v for k, v in chosen.items() if k not in request and v not in (None, "")}
    if provider == "anthropic" or (provider in CACHE_ON_REQUEST and "claude" in choice.name):
        whole["messages"] = _with_cache_marks(request["messages"])
    return whole


def _with_cache_marks(messages: list[Message]) -> list[Message]:
    """Mark the system prompt, for every task, and the last message, for the next step."""
    last = len(messages) - 1
    return [
        _marked(message) if index == last or (index, message["role"]) == (0, "system") else message
        for index, message in enumerate(messages)
    ]


def _marked(message: Message) -> Message:
    mark = {"cache_control": {"type": "ephemeral"}}
    content = message.get("content")
    if not content:
        return message
    if message["role"] == "tool":
        return message | mark
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return message | {"content": [*parts[:-1], parts[-1] | mark]}
