"""What a reply used, and what that cost."""

import json
from contextlib import suppress
from typing import Any

from desktop_agent.events import Usage
from desktop_agent.models.litellm_thread import listing, litellm
from desktop_agent.models.parameters import Request
from desktop_agent.models.stream import Reply

CHARACTERS_IN_A_TOKEN = 4


def usage_of(request: Request, reply: Reply, is_free: bool) -> Usage:
    usage = reply.usage if reply.usage and reply.usage.prompt_tokens else _estimate(request, reply)
    cost = 0.0 if is_free else _cost(request["model"], usage)
    return Usage(usage.prompt_tokens, usage.completion_tokens, cost)


def _estimate(request: Request, reply: Reply) -> Any:
    """For a server that does not count, so that the cost limit still holds."""
    asked = json.dumps([request["messages"], request.get("tools")], ensure_ascii=False)
    said = reply.text + reply.reasoning + "".join(call.arguments for call in reply.calls())
    return litellm().Usage(
        prompt_tokens=len(asked) // CHARACTERS_IN_A_TOKEN,
        completion_tokens=len(said) // CHARACTERS_IN_A_TOKEN,
    )


def _cost(name: str, usage: Any) -> float | None:
    if name.startswith("openrouter/") and (billed := getattr(usage, "cost", None)):
        return float(billed)
    if listing(name):
        # It raises a bare Exception for a model whose entry it cannot use.
        with suppress(Exception):
            # An entry without a price gives 0, which would pass for free.
            return sum(litellm().cost_per_token(model=name, usage_object=usage)) or None
    return None
