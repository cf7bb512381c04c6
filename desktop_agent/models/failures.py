"""What a failed request means, and what to do about it."""

import re
import time
from email.utils import parsedate_to_datetime

from desktop_agent.models.keys import CUSTOM_KEY_VARIABLE, NO_KEY
from desktop_agent.models.providers import PROVIDERS, address, at_own_provider, destination, prefix
from desktop_agent.problems import Problem
from desktop_agent.settings import ModelChoice

TOO_LONG = re.compile(r"context.{0,30}(size|length|window)|prompt is too long", re.I)
NO_TOOLS = re.compile(r"\btools?\b|tool.(call|choice|use)|function.call|--jinja", re.I)
UNREACHABLE = re.compile(r"connection error|cannot connect|connection refused|connect call", re.I)
KEY_MISSING = re.compile(
    r"missing.{0,30}(credentials|key)|api.?key.{0,30}(must be set|not valid)", re.I
)
LIBRARY_PREFIX = re.compile(r"^((litellm\.)?\w*(Error|Exception|Timeout)\w*( -|:)\s*)+")


class ContextExceeded(Problem):
    pass


class ToolsRefused(Problem):
    pass


class Passing(Problem):
    """A failure that may be gone in a moment."""

    def __init__(self, cause: str, fix: str, retry_after: float | None = None) -> None:
        super().__init__(cause, fix)
        self.retry_after = retry_after


def explain(error: Exception, model: ModelChoice, key: str | None, sent_tools: bool) -> Problem:
    error = getattr(error, "original_exception", None) or error
    status = getattr(error, "status_code", None)
    said = LIBRARY_PREFIX.sub("", str(getattr(error, "message", error))).split("\n")[0][:400]
    said = (said.replace(key, "[key]") if key and len(key) > len(NO_KEY) else said).rstrip(". ")
    server = address(model) or destination(model)

    if status in (401, 403) or KEY_MISSING.search(said):
        return Problem(f"The key for {server} is missing or was refused: {said}.", _key_fix(model))
    if status == 402 or "insufficient_quota" in str(error) or "current quota" in said:
        return Problem(f"The account has no credit: {said}.", "Top it up, or choose another model.")
    if status != 429 and TOO_LONG.search(said):
        return ContextExceeded(
            f"The request is too long for {model.name}: {said}.",
            "Shorten the task, or give the model a larger context.",
        )
    if sent_tools and status in (400, 404, 422, 500, 501) and NO_TOOLS.search(said):
        return ToolsRefused(
            f"{model.name} does not take tool calls: {said}.", "Set the protocol to text."
        )
    if status == 404:
        return Problem(
            f"{server} does not know the model {model.name}: {said}.",
            "Check the model's name, and the address, which often ends in /v1.",
        )
    if "LLM Provider NOT provided" in said:
        return Problem(
            f"It is not clear who serves the model {model.name!r}.",
            "Put the provider first, as in openai/NAME, or give the server's address.",
        )
    if UNREACHABLE.search(said):
        return Problem(
            f"The model's server at {server} cannot be reached.",
            "Check that it is running, and check the address and your connection.",
        )
    if status == 429:
        return Passing(
            f"{server} is limiting requests: {said}.", "Try again later.", _retry_after(error)
        )
    if status is None or status == 408 or status >= 500:
        return Passing(
            f"The model's server failed: {said}.",
            "Try again, or choose another model.",
            _retry_after(error),
        )
    return Problem(
        f"The model's server refused the request: {said}.", "Check the model's settings."
    )


def _key_fix(model: ModelChoice) -> str:
    provider = PROVIDERS.get(prefix(model))
    usual = provider.key_variable if provider else ""
    variable = usual if at_own_provider(model) else CUSTOM_KEY_VARIABLE
    return f"Enter a valid key in Settings, or set {variable or 'the usual variable'}."


def _retry_after(error: Exception) -> float | None:
    value = (getattr(error, "litellm_response_headers", None) or {}).get("retry-after", "")
    try:
        is_date = ":" in value
        return max(
            0.0, parsedate_to_datetime(value).timestamp() - time.time() if is_date else float(value)
        )
    except ValueError:
        return None
