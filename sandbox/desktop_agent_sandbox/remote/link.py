"""The way to the host's connector."""

from pathlib import Path

import msgspec

from desktop_agent_sandbox.installs import requests
from desktop_agent_sandbox.protocol.layout import ADDED
from desktop_agent_sandbox.protocol.queries import RESULTS, Delivery, Objects, Query


def deliver(request: Query | Objects) -> tuple[Delivery, Path]:
    """The answer, and the folder that its files are in."""
    granted = requests.ask([], request)
    if not granted.ok:
        return Delivery(error=granted.text), Path()
    return msgspec.json.decode(granted.text, type=Delivery), Path(ADDED, RESULTS)
