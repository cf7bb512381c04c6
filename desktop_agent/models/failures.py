"""What a failed request means, and what to do about it."""

import os
import re
import time
from email.utils import parsedate_to_datetime

from desktop_agent.models.keys import NO_KEY
from desktop_agent.models.providers import address, destination, is_ollama, key_variable
from desktop_agent.network import Blocked, causes
from desktop_agent.problems import Problem
from desktop_agent.settings import ModelChoice

TOO_LONG = re.compile(
    r"context.{0,30}(size|length|window)|prompt is too long|token count.{0,30}exceeds", re.I
)
TOOLS = re.compile(r"\btools?\b|tool.(call|choice|use)|function.call", re.I)
REFUSAL = re.compile(
    r"(not|n't|no endpoints).{0,30}(support|enabled|allowed|permitted|available)|unsupported"
    r"|unrecognized|unknown (field|param|arg)|requires --",
    re.I,
)
# The model wrote one call that its server could not read.
BAD_CALL = re.compile(r"pars\w+.{0,20}tool.call|tool_use_failed|failed to call a function", re.I)
THOUGHTS = re.compile(
    r"thinking.{0,3}block|reasoning_(content|details)|encrypted.content|block is bound", re.I
)
# Gemini gives these in the body.
RETRY_DELAY = re.compile(r"retryDelay\W+(\d+(?:\.\d+)?)s")
QUOTA = re.compile(r"Quota exceeded for [^\n\\\"]+")
DAILY_QUOTA = re.compile(r"quotaId\W+\w*PerDay")
UNREACHABLE = re.compile(r"connection error|cannot connect|connection refused|connect call", re.I)
KEY_MISSING = re.compile(
    r"missing.{0,30}(credentials|key)|api.?key.{0,30}(must be set|not valid|not be found)", re.I
)
NO_MODEL = re.compile(r"(not a valid|invalid|unknown) model", re.I)
NO_CREDIT = re.compile(r"insufficient_quota|credit balance", re.I)
MESSAGE_IN_JSON = re.compile(r'"(?:message|error|errorMessage)":\s*"((?:[^"\\]|\\.)+)"')
LIBRARY_PREFIX = re.compile(r"^((litellm\.)?\w*(Error|Exception|Timeout)\w*( -|:)\s*)+")


class ContextExceeded(Problem):
    """The request is longer than the model can take."""


class ToolsRefused(Problem):
    """The server takes no tool calls, so code must arrive as text."""


class ThoughtsRefused(Problem):
    """The server does not take the reasoning that was sent back to it."""


class Passing(Problem):
    """A failure that may be gone in a moment."""

    def __init__(self, cause: str, fix: str, retry_after: float | None = None) -> None:
        super().__init__(cause, fix)
        self.retry_after = retry_after


class RateLimited(Passing):
    """Too many requests or tokens in a short time."""


def explain(error: Exception, model: ModelChoice, key: str | None, sent_tools: bool) -> Problem:
    error = getattr(error, "original_exception", None) or error
    chain = list(causes(error))
    if blocked := next((cause for cause in chain if isinstance(cause, Blocked)), None):
        return Blocked(blocked.cause, blocked.fix)
    status = getattr(error, "status_code", None)
    said = words_of(error, model, key)
    server = address(model) or destination(model)

    if status in (401, 403) or KEY_MISSING.search(said):
        return Problem(
            f"The key for {server} is missing or was refused: {said}.",
            f"Enter a valid key in Settings, or set {key_variable(model)}.",
        )
    if status == 402 or NO_CREDIT.search(f"{error} {getattr(error, 'body', '')}"):
        return Problem(f"The account has no credit: {said}.", "Top it up, or choose another model.")
    overflows = type(error).__name__ == "ContextWindowExceededError" or TOO_LONG.search(said)
    if status != 429 and overflows:
        return ContextExceeded(
            f"The request is too long for {model.name}: {said}.",
            "Shorten the task, or give the model a larger context.",
        )
    if status in (400, 422) and THOUGHTS.search(said):
        return ThoughtsRefused(
            f"The model's server refused the request: {said}.", "Start a new task."
        )
    if BAD_CALL.search(said):
        return Passing(
            f"The model wrote a call that its server cannot read: {said}.",
            "Try again, set the protocol to text, or choose another model.",
        )
    refuses_tools = TOOLS.search(said) and REFUSAL.search(said)
    if sent_tools and status in (400, 404, 422, 500, 501) and refuses_tools:
        return ToolsRefused(
            f"{model.name} does not take tool calls: {said}.", "Set the protocol to text."
        )
    if status == 404 or (status == 400 and NO_MODEL.search(said)):
        return Problem(f"{server} does not know the model {model.name}: {said}.", _name_fix(model))
    if "LLM Provider NOT provided" in said:
        return Problem(
            f"It is not clear who serves the model {model.name!r}.",
            "Put the provider first, as in openai/NAME, or give the server's address.",
        )
    # By name, so that importing this does not import httpx.
    if UNREACHABLE.search(said) or any(type(cause).__name__ == "ConnectError" for cause in chain):
        return Problem(
            f"The model's server at {server} cannot be reached.",
            "Check that it is running, and check the address and your connection.",
        )
    if status == 429 and DAILY_QUOTA.search(str(error)):
        return Problem(
            f"Today's allowance at {server} is used up: {said}.",
            "Try again tomorrow, raise the limit with the provider, or choose another model.",
        )
    if status == 429:
        return RateLimited(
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


def cut_off(said: str = "") -> Passing:
    return Passing(
        f"The model's reply was cut off{said and f': {said}'}.",
        "Check your connection, and try again.",
    )


def filtered(model: ModelChoice) -> Problem:
    return Problem(
        f"The content filter of {destination(model)} stopped the reply.",
        "Word the task in another way, or choose another model.",
    )


def words_of(error: Exception, model: ModelChoice, key: str | None) -> str:
    """The server's own sentence, without litellm's wrapping and without the key."""
    error = getattr(error, "original_exception", None) or error
    said, key = (
        str(getattr(error, "message", error)),
        key or os.environ.get(key_variable(model), ""),
    )
    if len(key) > len(NO_KEY):
        said = said.replace(key, "[key]")
    if quota := QUOTA.search(said):
        return quota[0].rstrip(". ")
    quoted = MESSAGE_IN_JSON.search(said)
    said = quoted[1].replace('\\"', '"') if quoted else LIBRARY_PREFIX.sub("", said)
    return re.split(r"\n|\\+n", said)[0][:400].rstrip(". ")


def _name_fix(model: ModelChoice) -> str:
    if is_ollama(model):
        return f"Check the model's name, or run: ollama pull {model.name.partition('/')[2]}"
    if model.name.startswith("azure/"):
        return "Give the name of your deployment as the model's name, and check the address."
    at_address = ", and the address, which often ends in /v1" if model.api_base else ""
    return f"Check the model's name{at_address}."


def _retry_after(error: Exception) -> float | None:
    if delay := RETRY_DELAY.search(str(error)):
        # It is rounded down.
        return float(delay[1]) + 1
    value = (getattr(error, "litellm_response_headers", None) or {}).get("retry-after", "")
    try:
        is_date = ":" in value
        return max(
            0.0, parsedate_to_datetime(value).timestamp() - time.time() if is_date else float(value)
        )
    except ValueError:
        return None
