"""Who serves a model, and so who receives the data. Light enough for the window's start."""

import ipaddress
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.structs import replace

from desktop_agent.problems import Problem
from desktop_agent.settings import ModelChoice, Settings, with_given


class Provider(Struct, frozen=True):
    label: str
    # Empty where each customer has an address of their own.
    address: str
    key_variable: str = ""


# By litellm's prefix. Providers that are not listed work too, under their prefix.
PROVIDERS = {
    "openai": Provider("OpenAI", "https://api.openai.com/v1", "OPENAI_API_KEY"),
    "anthropic": Provider("Anthropic", "https://api.anthropic.com", "ANTHROPIC_API_KEY"),
    "gemini": Provider("Gemini", "https://generativelanguage.googleapis.com", "GEMINI_API_KEY"),
    "openrouter": Provider("OpenRouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "azure": Provider("Azure", "", "AZURE_API_KEY"),
    "watsonx": Provider("watsonx", "", "WATSONX_APIKEY"),
    "ollama_chat": Provider("Ollama", "http://localhost:11434"),
    "ollama": Provider("Ollama", "http://localhost:11434"),
}
FAMILIES = {"gpt-": "openai", "claude-": "anthropic", "gemini-": "gemini"}
THIS_COMPUTER = "this computer"
BUILT_IN = "built-in"
CUSTOM_KEY_VARIABLE = "DESKTOP_AGENT_API_KEY"


def is_built_in(model: ModelChoice) -> bool:
    """Whether the app itself runs the model: one from the catalogue, or a file."""
    first = model.name.split("/", 1)[0]
    is_file = model.name.lower().endswith(".gguf") and first not in PROVIDERS
    return not model.api_base and (first == BUILT_IN or is_file)


def is_model_file(model: ModelChoice) -> bool:
    return is_built_in(model) and model.name.lower().endswith(".gguf")


def chosen_model(saved: ModelChoice, name: str | None, given: Mapping[str, object]) -> ModelChoice:
    """The model that a call asks for. A saved address belongs to the saved model, and no other."""
    named = saved if name is None or name == saved.name else ModelChoice(name)
    model = with_given(named, given)
    if is_model_file(model):
        # So that a saved choice means the same file from any folder.
        model = replace(model, name=os.path.abspath(Path(model.name).expanduser()))
    check_model(model)
    return model


def chosen_settings(saved: Settings, given: Mapping[str, Any]) -> Settings:
    """The settings for one call. Its options are named after the fields that they set."""
    return replace(
        with_given(saved, given),
        model=chosen_model(saved.model, given["model"], given),
        limits=with_given(saved.limits, given),
        sandbox=with_given(saved.sandbox, given),
    )


def is_ollama(model: ModelChoice) -> bool:
    return prefix(model) in ("ollama", "ollama_chat")


def prefix(model: ModelChoice) -> str:
    """The provider's name in litellm, or nothing if the model's name does not tell."""
    if "/" in model.name:
        return model.name.split("/", 1)[0]
    if model.api_base:
        return "openai"
    return next((name for start, name in FAMILIES.items() if model.name.startswith(start)), "")


def address(model: ModelChoice) -> str:
    """Where requests go, as far as that is known without litellm."""
    return model.api_base or _usual_address(prefix(model))


def given_address(model: ModelChoice) -> str | None:
    """The address that replaces the provider's own, if any.

    litellm must be told it. For some providers it reads only one of the two variables, and would
    send the data elsewhere than `destination` says.
    """
    return model.api_base or _address_in_variables(prefix(model)) or None


def at_own_provider(model: ModelChoice) -> bool:
    """Whether the provider's own key may be sent along."""
    provider = PROVIDERS.get(prefix(model))
    if not model.api_base or (provider and not provider.address):
        return True
    return origin(model.api_base) == origin(_usual_address(prefix(model)))


def key_variable(model: ModelChoice) -> str:
    """The environment variable that can hold this model's key."""
    if not at_own_provider(model):
        return CUSTOM_KEY_VARIABLE
    provider = PROVIDERS.get(prefix(model))
    return (provider and provider.key_variable) or f"{prefix(model).upper()}_API_KEY"


def destination(model: ModelChoice) -> str:
    if is_built_in(model):
        return THIS_COMPUTER
    host = _host(address(model))
    if _is_loopback(host):
        # Ollama relays these to its own data centre.
        relayed = is_ollama(model) and model.name.endswith("cloud")
        return "Ollama's cloud" if relayed else THIS_COMPUTER
    provider = PROVIDERS.get(prefix(model))
    if provider and host in ("", _host(provider.address)):
        return provider.label
    return host or prefix(model) or "the model's provider"


def origin(url: str) -> str:
    return "/".join(url.lower().split("/", 3)[:3])


def check_model(model: ModelChoice) -> None:
    if not model.name:
        raise Problem("No model is chosen.", "Choose one in Settings, or pass --model.")
    if model.api_base and not (
        model.api_base.startswith(("http://", "https://")) and _host(model.api_base)
    ):
        raise Problem(
            f"{model.api_base!r} is not the address of a server.",
            "Write it in full, such as http://127.0.0.1:8080/v1.",
        )
    if "@" in origin(model.api_base):
        raise Problem(
            "The address holds a password, which would be saved with the settings and the history.",
            "Take it out of the address, and give it as the key.",
        )


def _usual_address(name: str) -> str:
    return _address_in_variables(name) or (PROVIDERS[name].address if name in PROVIDERS else "")


def _address_in_variables(name: str) -> str:
    stem = name.removesuffix("_chat").upper()
    return os.environ.get(f"{stem}_BASE_URL") or os.environ.get(f"{stem}_API_BASE", "")


def _host(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
