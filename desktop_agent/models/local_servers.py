"""Model servers on this computer: which are running, and what each says of its models."""

import asyncio
import os
from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from desktop_agent.models.providers import address, is_ollama
from desktop_agent.problems import Problem
from desktop_agent.settings import ModelChoice

T = TypeVar("T")

USUAL_ADDRESSES = "http://127.0.0.1:11434,http://127.0.0.1:1234,http://127.0.0.1:8080"
ADDRESSES_VARIABLE = "DESKTOP_AGENT_LOCAL_SERVERS"
# In seconds. A server on this computer answers such questions at once, or is no model server.
PATIENCE = 1.0
LOADING_PATIENCE = 180.0
GREETING = [{"role": "user", "content": "Reply with the word OK."}]


class LocalServer(Struct, frozen=True):
    label: str
    address: str
    models: tuple[ModelChoice, ...]


class Description(Struct, frozen=True):
    """What a server says of a model: fields of `Traits`, each None where it does not say."""

    context_tokens: int | None = None
    billions_of_parameters: float | None = None
    sees_images: bool | None = None
    continues_replies: bool | None = None
    takes_tools: bool | None = None
    is_free: bool | None = None
    deployed: str | None = None


class _OllamaTag(Struct):
    name: str


class _OllamaTags(Struct):
    models: list[_OllamaTag]


class _OllamaModel(Struct):
    model_info: dict[str, Any] = {}
    capabilities: list[str] | None = None


class _Meta(Struct):
    n_params: int = 0


class _Listed(Struct):
    id: str
    owned_by: str = ""
    # llama.cpp's
    meta: _Meta | None = None
    # vLLM's
    max_model_len: int | None = None
    # LM Studio's
    type: str = ""
    state: str = ""
    loaded_context_length: int | None = None


class _Listing(Struct):
    data: list[_Listed]


class _Slot(Struct):
    n_ctx: int = 0


class _LlamaProperties(Struct):
    default_generation_settings: _Slot
    modalities: dict[str, Any] = {}
    chat_template_caps: dict[str, Any] = {}


def addresses() -> list[str]:
    """The usual ports, or the addresses in the variable, which may be empty."""
    listed = os.environ.get(ADDRESSES_VARIABLE, USUAL_ADDRESSES)
    return [_root(each) for each in listed.replace(",", " ").split()]


def discover() -> list[LocalServer]:
    async def look() -> list[LocalServer | None]:
        return await asyncio.gather(*map(_identify, addresses()))

    return list(filter(None, asyncio.run(look())))


async def describe(choice: ModelChoice, key: str | None, patience: float) -> Description:
    root, name = _root(address(choice)), choice.name.partition("/")[2] or choice.name
    if is_ollama(choice):
        shown = await fetch(f"{root}/api/show", _OllamaModel, key, patience, {"model": name})
        return _from_ollama(shown) if shown else Description()
    llama, listing, studio = await asyncio.gather(
        fetch(f"{root}/props", _LlamaProperties, key, patience),
        fetch(f"{root}/v1/models", _Listing, key, patience),
        fetch(f"{root}/api/v0/models", _Listing, key, patience),
    )
    models = (studio or listing or _Listing([])).data
    # llama.cpp answers to any name.
    only = models[0] if llama and len(models) == 1 else _Listed("")
    model = next((each for each in models if each.id in (name, choice.name)), only)
    if model.state == "not-loaded":
        model = await _loaded(model, root, key, patience)
    if not llama:
        context = model.loaded_context_length or model.max_model_len
        return Description(
            context, sees_images=model.type == "vlm" or None, is_free=bool(studio or context)
        )
    return Description(
        llama.default_generation_settings.n_ctx or None,
        (model.meta or _Meta()).n_params / 1e9 or None,
        sees_images=llama.modalities.get("vision") is True,
        continues_replies=True,
        takes_tools=llama.chat_template_caps.get("supports_tools") is not False,
        is_free=True,
    )


async def _loaded(model: _Listed, root: str, key: str | None, patience: float) -> _Listed:
    """LM Studio loads a model at its first request, and only then states its context."""
    greeting = {"model": model.id, "messages": GREETING, "max_tokens": 1}
    await fetch(f"{root}/v1/chat/completions", dict, key, LOADING_PATIENCE, greeting)
    listing = await fetch(f"{root}/api/v0/models", _Listing, key, patience) or _Listing([])
    return next((each for each in listing.data if each.id == model.id), model)


def _from_ollama(model: _OllamaModel) -> Description:
    def number(key: str) -> int:
        return value if isinstance(value := model.model_info.get(key), int) else 0

    return Description(
        number(f"{model.model_info.get('general.architecture')}.context_length") or None,
        number("general.parameter_count") / 1e9 or None,
        sees_images="vision" in (model.capabilities or ()),
        takes_tools=model.capabilities is None or "tools" in model.capabilities,
    )


async def _identify(root: str) -> LocalServer | None:
    tags, listing, studio = await asyncio.gather(
        fetch(f"{root}/api/tags", _OllamaTags),
        fetch(f"{root}/v1/models", _Listing),
        fetch(f"{root}/api/v0/models", _Listing),
    )
    # Some versions of llama.cpp answer in Ollama's way too.
    is_llama = listing and any(model.owned_by == "llamacpp" for model in listing.data)
    if tags and not is_llama:
        label, provider, base = "Ollama", "ollama_chat", root
        names = [tag.name for tag in tags.models]
    elif found := studio or listing:
        label = "llama.cpp" if is_llama else "LM Studio" if studio else "A server"
        provider, base = "openai", f"{root}/v1"
        names = [model.id for model in found.data if model.type != "embeddings"]
    else:
        return None
    chatting = [name for name in names if "embed" not in name.lower()]
    return LocalServer(label, root, tuple(ModelChoice(f"{provider}/{n}", base) for n in chatting))


async def fetch(
    url: str,
    shape: type[T],
    key: str | None = None,
    patience: float = PATIENCE,
    body: Mapping[str, object] | None = None,
) -> T | None:
    """The server's answer, or None unless it comes in time and in that shape."""
    import httpx

    from desktop_agent.models.transport import Transport

    headers = {"Authorization": f"Bearer {key}"} if key else {}
    try:
        async with httpx.AsyncClient(
            transport=Transport(), trust_env=False, timeout=None
        ) as client:
            asking = client.request("POST" if body else "GET", url, json=body, headers=headers)
            response = await asyncio.wait_for(asking, patience)
        return msgspec.json.decode(response.raise_for_status().content, type=shape)
    except (httpx.HTTPError, httpx.InvalidURL, TimeoutError, ValueError, Problem):
        return None


def _root(url: str) -> str:
    return url.rstrip("/").removesuffix("/v1")
