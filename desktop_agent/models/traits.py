"""What is known of a model: from its name, from litellm's list, and from its own server."""

import re

from msgspec import Struct
from msgspec.structs import asdict, replace

from desktop_agent.models import hosted, local_servers
from desktop_agent.models.litellm_loader import introduce, listing, litellm
from desktop_agent.models.providers import THIS_COMPUTER, destination, is_ollama, prefix
from desktop_agent.settings import ModelChoice

# Where nothing better is known. Local servers often start with a small context.
LOCAL_CONTEXT, HOSTED_CONTEXT = 8192, 32_768
# Ollama sets memory aside for the whole context, so a model's own maximum would be too much.
OLLAMA_CONTEXT = 16_384
# A letter in front makes it something else, such as the active part in 30b-a3b.
SIZE = re.compile(r"(?<![a-z\d])(?<!\d\.)(?:(\d+)x)?(\d+(?:\.\d+|_\d(?=b))?)([bm])(?![a-z\d])")


class Traits(Struct, frozen=True):
    # With its provider in front.
    name: str
    context_tokens: int
    # None where the model's size is not known.
    billions_of_parameters: float | None = None
    sees_images: bool = False
    # Whether the server carries on from a last message of the assistant's, as llama.cpp does.
    continues_replies: bool = False
    # False only where the server has said so.
    takes_tools: bool = True
    # An address on this computer is not enough: it may relay to a provider that charges.
    is_free: bool = False
    # The model behind a deployment at Azure, with the provider in front.
    deployed: str = ""


async def find_traits(choice: ModelChoice, key: str | None, patience: float) -> Traits:
    name = _full_name(choice)
    if is_ollama(choice) or name.startswith(("openai/", "azure/")):
        introduce(name)
    is_local = destination(choice) == THIS_COMPUTER
    said = local_servers.Description()
    if prefix(choice) in ("azure", "openrouter"):
        said = await hosted.describe(choice, key)
    elif is_local and choice.protocol != "text":
        said = await local_servers.describe(choice, key, patience)
    listed = listing(said.deployed or name)
    usual = LOCAL_CONTEXT if is_local and not said.deployed else listed.get("max_input_tokens")
    traits = Traits(
        name,
        usual or HOSTED_CONTEXT,
        size_in_name(name),
        sees_images=bool(listed.get("supports_vision")),
        is_free=is_local and is_ollama(choice),
    )
    traits = replace(traits, **{k: v for k, v in asdict(said).items() if v is not None})
    context = choice.context_tokens
    if said.context_tokens:
        wanted = context or (OLLAMA_CONTEXT if is_ollama(choice) else said.context_tokens)
        context = min(wanted, said.context_tokens)
    return replace(traits, context_tokens=context or traits.context_tokens)


def size_in_name(name: str) -> float | None:
    """The size that a name states, in billions of parameters. All the experts of 8x7b count."""
    sizes = []
    for experts, digits, unit in SIZE.findall(name.lower().rpartition("/")[2]):
        size = int(experts or 1) * float(digits.replace("_", "."))
        # A small number of millions is a context length, as in 7b-instruct-1m.
        if unit == "b" or size >= 50:
            sizes.append(size if unit == "b" else size / 1000)
    return max(sizes, default=None)


def _full_name(choice: ModelChoice) -> str:
    provider = prefix(choice)
    if choice.api_base and provider not in litellm().provider_list:
        return f"openai/{choice.name}"
    if provider and "/" not in choice.name:
        return f"{provider}/{choice.name}"
    return choice.name
