"""What each provider needs in a request, beyond the messages and the tools."""

from typing import Any

from desktop_agent.history.messages import Message
from desktop_agent.models.litellm_loader import listing, needs_responses_api
from desktop_agent.models.providers import (
    PROVIDERS,
    THIS_COMPUTER,
    destination,
    given_address,
    is_ollama,
    prefix,
)
from desktop_agent.models.thoughts import with_thoughts
from desktop_agent.models.traits import Traits
from desktop_agent.settings import ModelChoice

# The arguments of litellm's `completion`, without the address and the key.
Request = dict[str, Any]

# For a request whose reply is to be short. `completed` words it for the server in question.
NO_THINKING = {"reasoning_effort": "none"}
THINKING_ROOM = 4000
# Its own default is 1,024, which cuts code short.
WATSONX_REPLY = 8000
# The other providers cache a repeated beginning unasked.
CACHE_ON_REQUEST = ("anthropic", "openrouter", "bedrock", "vertex_ai")


def completed(request: Request, choice: ModelChoice, traits: Traits) -> Request:
    provider = prefix(choice)
    usual_reply = min(WATSONX_REPLY, traits.context_tokens // 4) if provider == "watsonx" else None
    chosen: Request = {
        "temperature": choice.temperature,
        "max_tokens": choice.reply_tokens or usual_reply,
        # Ollama's own default is small, and it drops what does not fit without a word.
        "num_ctx": traits.context_tokens if is_ollama(choice) else None,
        "project_id": choice.project if provider == "watsonx" else None,
        "api_version": choice.api_version if provider == "azure" else None,
        "base_model": traits.deployed,
    }
    whole = request | {k: v for k, v in chosen.items() if k not in request and v not in (None, "")}
    whole["messages"] = with_thoughts(request, traits.name)
    if provider == "anthropic" or (provider in CACHE_ON_REQUEST and "claude" in choice.name):
        whole["messages"] = _with_cache_marks(whole["messages"])
    if provider in ("openai", "azure"):
        whole |= _for_openai(whole, choice, traits)
    if NO_THINKING.items() <= whole.items() and not is_ollama(choice):
        del whole["reasoning_effort"]
        whole |= _for_no_thinking(whole, choice)
    return whole


def _for_openai(request: Request, choice: ModelChoice, traits: Traits) -> Request:
    """Which of its two APIs is used, and that the conversation is not to be kept."""
    provider, _, name = traits.name.partition("/")
    model = traits.deployed or traits.name
    listed = listing(model.replace("/responses/", "/"))
    at_openai = destination(choice) == PROVIDERS["openai"].label
    thinks = listed.get("supports_reasoning") or not listed
    has_new_api = not listed or "/v1/responses" in listed.get("supported_endpoints", ())
    # The newest models take no tools on the old API, and litellm does not know their aliases.
    if (at_openai and thinks and has_new_api) or needs_responses_api(
        model, request.get("tools"), given_address(choice)
    ):
        return {
            "model": f"{provider}/responses/{name.removeprefix('responses/')}",
            "store": False,
            **({"include": ["reasoning.encrypted_content"]} if thinks else {}),
        }
    # Other servers that work like OpenAI's may refuse the field.
    is_openais = provider == "openai" and listed.get("litellm_provider") == "openai"
    return {"store": False} if at_openai or is_openais else {}


def _for_no_thinking(request: Request, choice: ModelChoice) -> Request:
    if destination(choice) == THIS_COMPUTER:
        # LM Studio heeds the first, and llama.cpp and vLLM the second.
        off = NO_THINKING | {"chat_template_kwargs": {"enable_thinking": False}}
        return {"extra_body": off | request.get("extra_body", {})}
    # Some hosted models refuse to stop thinking, so they get room for it.
    return {"max_tokens": request["max_tokens"] + THINKING_ROOM} if "max_tokens" in request else {}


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
