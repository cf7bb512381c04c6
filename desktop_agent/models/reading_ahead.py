"""Having llama.cpp read a prompt before its reply is wanted, and saying how far it has got."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import httpx
import msgspec
from msgspec import Struct

from desktop_agent.cancel import Progress
from desktop_agent.models.transport import Transport

READING = "The model is reading about your folder…"


class _Read(Struct):
    """In tokens. Those that were in the cache count as processed."""

    total: int
    cache: int
    processed: int


class _Chunk(Struct):
    prompt_progress: _Read | None = None


async def read_ahead(
    address: str, key: str, request: Mapping[str, Any], progress: Progress
) -> bool:
    """False if it failed, which the request proper will explain. litellm drops the progress."""
    shaping = {**request, **request.get("extra_body", {})}
    body = {n: shaping[n] for n in ("messages", "tools", "chat_template_kwargs") if n in shaping}
    body |= {"max_tokens": 1, "stream": True, "return_progress": True}
    url, headers = f"{address}/chat/completions", {"Authorization": f"Bearer {key}"}
    progress(READING, None)
    with suppress(httpx.HTTPError, msgspec.MsgspecError):
        async with (
            httpx.AsyncClient(transport=Transport(), trust_env=False, timeout=None) as client,
            client.stream("POST", url, json=body, headers=headers) as response,
        ):
            async for line in response.raise_for_status().aiter_lines():
                data = line.removeprefix("data: ") if line.startswith("data: {") else "{}"
                if read := msgspec.json.decode(data, type=_Chunk).prompt_progress:
                    done = read.processed - read.cache
                    progress(READING, done / max(read.total - read.cache, 1))
        return True
    return False
