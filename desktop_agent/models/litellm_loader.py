"""litellm: loading it, and its list of models.

Its import takes seconds, so it happens late, and on a thread where it holds up neither Stop nor the
event loop.
"""

import gc
import logging
import math
import os
import re
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any, cast

from desktop_agent.cancel import Cancel
from desktop_agent.threads import on_a_thread

# Models for another kind of work, for chosen customers or for trials, and dated copies.
SPECIAL = re.compile(
    r"^ft:|audio|search|robotics|computer-use|customtools|vision|learnlm|gemma|-exp\b|chat-latest"
    r"|cyber|daybreak|rosalind|mythos|-law\b|-20\d\d-?\d\d-?\d\d$"
)
# Not a size such as 70b, nor a date.
VERSION = re.compile(r"(?<![\da-z])v?(\d\d?)(?![\da-z])")

_loading = threading.Lock()
_introduced: set[str] = set()


def preload() -> None:
    """Start the import, and return at once."""
    threading.Thread(target=litellm, name="litellm", daemon=True).start()


def load(cancel: Cancel) -> None:
    """Wait for the import. Work that uses litellm on the event loop comes after this."""
    on_a_thread(litellm, math.inf, cancel)


def litellm() -> ModuleType:
    with _loading:
        return _imported()


@cache
def _imported() -> ModuleType:
    # Otherwise it downloads prices and tokenizers, and loads any `.env` that it finds.
    os.environ.update(
        LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_OFFLINE_MODE="true", LITELLM_MODE="PRODUCTION"
    )
    with _long_lived_objects():
        try:
            library: Any = import_module("litellm")
        except ImportError:
            # When two threads' imports wait for each other, Python fails one. What it leaves
            # behind would spoil every later try.
            for name in [name for name in [*sys.modules] if name.startswith("litellm.")]:
                del sys.modules[name]
            library = import_module("litellm")

    _use_our_network(library)
    library.suppress_debug_info = True
    library.drop_params = True
    # It would load a tokenizer and count each request, only to price what the server counts anyway.
    library.disable_token_counter = True
    # Failures reach the person as a Problem. Its own log repeats them, with tracebacks and keys.
    for name in ("LiteLLM", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", module="litellm|pydantic")
    return cast(ModuleType, library)


def listing(name: str) -> dict[str, Any]:
    """The model's entry in litellm's list of prices and limits, if it came with one."""
    models: dict[str, dict[str, Any]] = litellm().model_cost
    known = (each for each in (name, name.partition("/")[2]) if each not in _introduced)
    return next(filter(None, map(models.get, known)), {})


def listed_names(provider: str) -> list[str]:
    """The provider's general models that can call tools, with the newest of each family first."""
    names = {
        name.removeprefix(f"{provider}/")
        for name, entry in litellm().model_cost.items()
        if (entry.get("litellm_provider"), entry.get("mode")) == (provider, "chat")
        and entry.get("supports_function_calling")
        and not (entry.get("deprecation_date") or SPECIAL.search(name))
    }
    by_version = sorted(
        sorted(names), key=lambda n: list(map(int, VERSION.findall(n))), reverse=True
    )
    newest = {re.sub(r"[\d.-]", "", name): name for name in reversed(by_version)}
    return sorted(by_version, key=lambda name: name not in newest.values())


def needs_responses_api(name: str, tools: object, address: str | None) -> bool:
    """Whether litellm knows that OpenAI's model of this name takes the request only there."""
    provider, _, model = name.partition("/")
    check = litellm().main.responses_api_bridge_check
    return bool(check(model, provider, tools=tools, api_base=address)[0].get("mode") == "responses")


def introduce(name: str) -> None:
    """Register a model that litellm does not list.

    Otherwise it searches for the name a dozen times in each request, and asks Ollama about it too.
    It would also wait for the whole of a reply from OpenAI's newer API.
    """
    if not listing(name) and name not in _introduced:
        _introduced.add(name)
        free = {"input_cost_per_token": 0.0, "output_cost_per_token": 0.0}
        entry: dict[str, object] = {
            "litellm_provider": name.partition("/")[0],
            "mode": "chat",
            **free,
        }
        entry["supports_native_streaming"] = True
        litellm().register_model({name: entry}, add_to_provider_model_sets=False)


def _use_our_network(library: Any) -> None:
    """Replace litellm's transports and trust, for which it has no setting that covers every route.

    Its own know neither the system's authorities nor that this computer is never proxied.
    """
    from desktop_agent.models.transport import Transport
    from desktop_agent.network import trust_for

    http = library.llms.custom_httpx.http_handler
    http.AsyncHTTPHandler.create_async_transport = staticmethod(lambda *_, **__: Transport())
    http._create_ssl_context = lambda *_, **__: trust_for("https:")
    library.sync_transport = Transport()


@contextmanager
def _long_lived_objects() -> Iterator[None]:
    """Spare the garbage collector what an import makes, both while it runs and again at exit."""
    thresholds = gc.get_threshold()
    gc.set_threshold(0)
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(*thresholds)
