"""One request to a model, streamed."""

import time
from collections.abc import Callable

from msgspec.structs import replace

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.coroutines import wait_for
from desktop_agent.events import Live, ModelReplied, ReplyGrew, Thought, Working
from desktop_agent.models.failures import (
    Passing,
    RateLimited,
    ThoughtsRefused,
    cut_off,
    explain,
    filtered,
    words_of,
)
from desktop_agent.models.litellm_loader import litellm, load
from desktop_agent.models.llama_server import LlamaServer
from desktop_agent.models.local_servers import PATIENCE
from desktop_agent.models.parameters import NO_THINKING, Request, completed
from desktop_agent.models.providers import given_address
from desktop_agent.models.reading_ahead import read_ahead, recall, remember
from desktop_agent.models.stream import Reply, usage_of
from desktop_agent.models.thoughts import fingerprint, without_thoughts
from desktop_agent.models.traits import Traits, find_traits
from desktop_agent.problems import Problem
from desktop_agent.settings import ModelChoice

__all__ = ["NO_THINKING", "BuiltInModel", "Model", "Request", "Traits"]

BACK_OFF = (1.0, 2.0, 4.0, 8.0)
# Rate limits are counted by the minute, which the waits together must outlast.
RATE_LIMIT_FACTOR = 5
LONGEST_WAIT = 120.0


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
            except ThoughtsRefused:
                # They are another account's, or this server takes none.
                bare = request | {"messages": without_thoughts(request["messages"])}
                if bare == request:
                    raise
                request = bare
            except Passing as failure:
                delay = next(delays, None)
                if delay is None or (failure.retry_after or 0) > LONGEST_WAIT:
                    raise
                delay *= RATE_LIMIT_FACTOR if isinstance(failure, RateLimited) else 1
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
                raise cut_off(words_of(error, self._served, self._key)) from error
            raise explain(error, self._served, self._key, "tools" in request) from error
        if not reply.is_whole:
            raise cut_off()
        if reply.finish_reason == "content_filter":
            raise filtered(self._served)
        fields = reply.thought()
        return ModelReplied(
            text=reply.text,
            reasoning=reply.reasoning,
            calls=reply.calls(),
            finish_reason=reply.finish_reason,
            usage=usage_of(request, reply, traits),
            seconds=time.monotonic() - started,
            thought=Thought(traits.name, fingerprint(request), fields) if fields else None,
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
        server, address, first = self._server, self._served.api_base, request["messages"][0]
        if first["role"] != "system" or first == server.has_read:
            return
        if server.has_read is None:
            wait_for(recall(address, server), cancel)
        server.has_read = None
        if wait_for(read_ahead(address, server.key, request, progress), cancel):
            server.has_read = first
            wait_for(remember(address, server), cancel)

    def ask_once(
        self, request: Request, tell: Callable[[Live], None], cancel: Cancel
    ) -> ModelReplied:
        self.read_ahead(request, lambda *report: tell(Working(*report)), cancel)
        try:
            return super().ask_once(request, tell, cancel)
        except Problem:
            self._server.check_alive()
            raise
