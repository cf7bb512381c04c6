"""What a provider says of a model that litellm's list cannot know. Each is asked once a launch."""

import asyncio
import re

from msgspec import Struct

from desktop_agent.models.litellm_loader import listing, litellm
from desktop_agent.models.local_servers import GREETING, Description, fetch
from desktop_agent.models.providers import address, given_address
from desktop_agent.settings import ModelChoice

# In seconds.
PATIENCE = 20.0
# A version of a model may be newer than litellm's list.
DATE = re.compile(r"-\d{4}-\d\d-\d\d$")

_said: dict[tuple[str, str], Description] = {}


class _Architecture(Struct):
    input_modalities: list[str] = []


class _Routed(Struct):
    id: str
    context_length: int | None = None
    architecture: _Architecture | None = None


class _Catalogue(Struct):
    data: list[_Routed]


async def describe(choice: ModelChoice, key: str | None) -> Description:
    """Nothing of the person's is sent. Where the provider does not answer, nothing is known."""
    model = (address(choice), choice.name)
    ask = _ask_azure if choice.name.startswith("azure/") else _ask_openrouter
    if model not in _said and (said := await ask(choice, key)):
        _said[model] = said
    return _said.get(model, Description())


async def _ask_openrouter(choice: ModelChoice, key: str | None) -> Description | None:
    catalogue = await fetch(f"{address(choice).rstrip('/')}/models", _Catalogue, key, PATIENCE)
    models = {model.id: model for model in catalogue.data} if catalogue else {}
    name = choice.name.partition("/")[2]
    # What follows a colon may only say how to route, as in :nitro.
    if not (model := models.get(name) or models.get(name.partition(":")[0])):
        return None
    inputs = (model.architecture or _Architecture()).input_modalities
    return Description(model.context_length, sees_images="image" in inputs)


async def _ask_azure(choice: ModelChoice, key: str | None) -> Description | None:
    """A deployment has any name that its owner likes, but a reply names the model."""
    asking = litellm().acompletion(
        model=choice.name,
        messages=GREETING,
        api_base=given_address(choice),
        api_key=key,
        api_version=choice.api_version or None,
        max_retries=0,
    )
    try:
        reply = await asyncio.wait_for(asking, PATIENCE)
    except Exception:
        # The request that follows meets the same fault, and explains it.
        return None
    model = f"azure/{reply.model.removeprefix('azure/')}"
    return Description(deployed=model if listing(model) else DATE.sub("", model))
