"""The base image, on which the sandbox's image is built, and its download."""

import os
import queue
import sys
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from typing import Any

from docker import APIClient
from docker.errors import APIError

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.engines.docker.errors import UNREACHABLE
from desktop_agent.engines.remedies import base_image_failed

# Behind a firewall that drops requests, an engine would go on trying for minutes.
REGISTRY_SECONDS = 20.0

Event = dict[str, Any]


def base_image() -> str:
    # The app's own Python, so that the bytecode which the app compiles serves the sandbox.
    official = "docker.io/library/python:{}.{}-slim".format(*sys.version_info)
    return os.environ.get("DESKTOP_AGENT_BASE_IMAGE") or official


def fetch_base_image(name: str, api: APIClient, progress: Progress, cancel: Cancel) -> None:
    """Download the base image, unless the engine of that name has it."""
    image = base_image()
    if _has(api, image):
        return
    progress("Fetching Python for the sandbox", 0.0)
    events = engine_events(lambda: _pull(api, image), cancel, REGISTRY_SECONDS)
    errors = [event["error"] for event in events if event.get("error")]
    if errors or not _has(api, image):
        raise base_image_failed(name, image, errors)


def engine_events(
    request: Callable[[], Generator[Event, None, None]],
    cancel: Cancel,
    first_within: float | None = None,
) -> Iterator[Event]:
    """The events of a download or a build. A failure of any kind is one with an `error`.

    The SDK's stream cannot be woken, so a thread reads it and Stop need not wait.
    """
    events: queue.SimpleQueue[Event | None] = queue.SimpleQueue()

    def read() -> None:
        try:
            with closing(request()) as stream:
                for event in stream:
                    if cancel.is_set():
                        break
                    events.put(event)
        except Exception as error:  # The SDK lets the errors of three libraries through.
            events.put({"error": str(getattr(error, "explanation", None) or error)})
        finally:
            events.put(None)

    threading.Thread(target=read, name="engine events", daemon=True).start()
    with cancel.waking(lambda: events.put(None)):
        try:
            if (first := events.get(timeout=first_within)) is not None:
                yield first
                yield from iter(events.get, None)
        except queue.Empty:
            yield {"error": f"Timed out: no answer came within {first_within:.0f} seconds."}
    cancel.check()


def _has(api: Any, image: str) -> bool:
    with suppress(APIError):
        return bool(api.inspect_image(image))
    return False


def _pull(api: Any, image: str) -> Generator[Event, None, None]:
    try:
        yield from api.pull(image, stream=True, decode=True)
    except APIError:
        raise
    except UNREACHABLE:
        # The credential helper is missing or signed out, and a public image needs none.
        yield from api.pull(image, stream=True, decode=True, auth_config={})
