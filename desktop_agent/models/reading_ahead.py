"""Having llama.cpp read a prompt before its reply is wanted, and keep that for the next start."""

import hashlib
import secrets
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx
import msgspec
from msgspec import Struct

from desktop_agent.cancel import Progress
from desktop_agent.models.llama_server import LlamaServer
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
    progress(READING, None)
    with suppress(httpx.HTTPError, msgspec.MsgspecError):
        async with (
            _client(key) as client,
            client.stream("POST", f"{address}/chat/completions", json=body) as response,
        ):
            async for line in response.raise_for_status().aiter_lines():
                data = line.removeprefix("data: ") if line.startswith("data: {") else "{}"
                if read := msgspec.json.decode(data, type=_Chunk).prompt_progress:
                    done = read.processed - read.cache
                    progress(READING, done / max(read.total - read.cache, 1))
        return True
    return False


async def recall(address: str, server: LlamaServer) -> None:
    """Load what this model read last time. Whatever the next prompt shares with it is not read."""
    with suppress(httpx.HTTPError, OSError):
        if (file := _kept_file(server)).exists():
            await _slot(address, server.key, "restore", file)


async def remember(address: str, server: LlamaServer) -> None:
    """Only the last reading is kept, since each takes about 70 MB."""
    with suppress(httpx.HTTPError, OSError):
        server.kept.mkdir(0o700, parents=True, exist_ok=True)
        for former in server.kept.iterdir():
            former.unlink()
        draft = server.kept / secrets.token_hex(8)
        await _slot(address, server.key, "save", draft)
        draft.replace(_kept_file(server))


def _kept_file(server: LlamaServer) -> Path:
    """Another model of the same shape would load it without complaint, and write nonsense."""
    status = server.file.stat()
    model = f"{server.file!r} {status.st_size} {status.st_mtime_ns}"
    return server.kept / hashlib.sha256(model.encode()).hexdigest()


async def _slot(address: str, key: str, action: str, file: Path) -> None:
    async with _client(key) as client:
        url = f"{address.removesuffix('/v1')}/slots/0?action={action}"
        (await client.post(url, json={"filename": file.name})).raise_for_status()


def _client(key: str) -> httpx.AsyncClient:
    headers = {"Authorization": f"Bearer {key}"}
    return httpx.AsyncClient(headers=headers, transport=Transport(), trust_env=False, timeout=None)
