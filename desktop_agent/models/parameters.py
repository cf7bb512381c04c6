"""What a request carries besides the conversation."""

from typing import Any

from desktop_agent.models.providers import is_ollama, prefix
from desktop_agent.models.traits import Traits
from desktop_agent.settings import ModelChoice

# The arguments of litellm's `completion`, without the address and the key.
Request = dict[str, Any]
Message = dict[str, Any]

# The other providers cache a repeated beginning unasked.
CACHE_ON_REQUEST = ("anthropic", "openrouter", "bedrock", "vertex_ai")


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
    """The system prompt serves every task, and all up to the last message serves the next step."""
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
