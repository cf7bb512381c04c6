"""litellm, loaded late and run on a thread of its own.

Its import takes seconds, and a stalled read can only be woken by cancelling an asyncio task. On
that thread neither holds up Stop.
"""

import asyncio
import logging
import os
import threading
import warnings
from collections.abc import Coroutine
from concurrent.futures import CancelledError
from functools import cache
from types import ModuleType
from typing import Any, TypeVar

from desktop_agent.cancel import Cancel, Cancelled

T = TypeVar("T")

_starting = threading.Lock()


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
    import litellm as library

    library.suppress_debug_info = True
    library.drop_params = True
    # Failures reach the person as a Problem. Its own log repeats them, with tracebacks and keys.
    for name in ("LiteLLM", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", module="litellm|pydantic")
    return library


def _event_loop() -> asyncio.AbstractEventLoop:
    with _starting:
        return _started_loop()


@cache
def _started_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="models", daemon=True).start()
    return loop
