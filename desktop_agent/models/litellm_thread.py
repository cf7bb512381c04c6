"""litellm, loaded late and run on a thread of its own.

Its import takes seconds, and a stalled read can only be woken by cancelling an asyncio task. On
that thread neither holds up Stop.
"""

import asyncio
import gc
import logging
import os
import threading
import warnings
from collections.abc import Coroutine, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import cache
from types import ModuleType
from typing import Any, TypeVar

from desktop_agent.cancel import Cancel, Cancelled

T = TypeVar("T")

_starting = threading.Lock()
_introduced: set[str] = set()


def preload() -> None:
    """Start the import, and return at once."""
    _event_loop().call_soon_threadsafe(litellm)


def wait_for(work: Coroutine[Any, Any, T], cancel: Cancel) -> T:
    future = asyncio.run_coroutine_threadsafe(work, _event_loop())
    with cancel.waking(future.cancel):
        try:
            return future.result()
        except CancelledError:
            raise Cancelled from None


@cache
def litellm() -> ModuleType:
    # Otherwise it downloads prices and tokenizers, and loads any `.env` that it finds.
    os.environ.update(
        LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_OFFLINE_MODE="true", LITELLM_MODE="PRODUCTION"
    )
    # Data meant for this computer must not go by way of a company's proxy.
    bypassed = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    if bypassed != "*":
        os.environ["no_proxy"] = ",".join(filter(None, (bypassed, "localhost,127.0.0.1,::1")))
    with _long_lived_objects():
        import litellm as library

    library.suppress_debug_info = True
    library.drop_params = True
    # It would load a tokenizer and count each request, only to price what the server counts anyway.
    library.disable_token_counter = True
    # Failures reach the person as a Problem. Its own log repeats them, with tracebacks and keys.
    for name in ("LiteLLM", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", module="litellm|pydantic")
    return library


def listing(name: str) -> dict[str, Any]:
    """The model's entry in litellm's list of prices and limits, if it came with one."""
    models: dict[str, dict[str, Any]] = litellm().model_cost
    known = (each for each in (name, name.partition("/")[2]) if each not in _introduced)
    return next(filter(None, map(models.get, known)), {})


def listed_names(provider: str) -> list[str]:
    """The provider's models that can call tools."""
    return sorted(
        {
            name.removeprefix(f"{provider}/")
            for name, entry in litellm().model_cost.items()
            if (entry.get("litellm_provider"), entry.get("mode")) == (provider, "chat")
            and entry.get("supports_function_calling")
            and not (entry.get("deprecation_date") or name.startswith("ft:"))
        }
    )


def introduce(name: str) -> None:
    """Register a model that litellm does not list.

    Otherwise it searches for the name a dozen times in each request, and asks Ollama about it too.
    """
    if not listing(name) and name not in _introduced:
        _introduced.add(name)
        free = {"input_cost_per_token": 0.0, "output_cost_per_token": 0.0}
        entry = {"litellm_provider": name.partition("/")[0], "mode": "chat", **free}
        litellm().register_model({name: entry}, add_to_provider_model_sets=False)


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


def _event_loop() -> asyncio.AbstractEventLoop:
    with _starting:
        return _started_loop()


@cache
def _started_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="models", daemon=True).start()
    return loop
