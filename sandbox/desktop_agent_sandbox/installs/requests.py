"""Where any process leaves a wish for packages, and the supervisor leaves the host's answer."""

import os
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from desktop_agent_sandbox.protocol.messages import Granted, Wanted

DESK = Path("/dev/shm/.packages")
POLL_SECONDS = 0.02


def ask(requirements: list[str]) -> Granted:
    ticket = os.urandom(8).hex()
    _leave(f"{ticket}.wanted", Wanted(ticket, tuple(requirements)))
    answer = DESK / f"{ticket}.granted"
    try:
        while not answer.exists():
            time.sleep(POLL_SECONDS)
    finally:
        (DESK / f"{ticket}.wanted").unlink(missing_ok=True)
    granted = msgspec.json.decode(answer.read_bytes(), type=Granted)
    answer.unlink()
    return granted


def next_wish() -> Wanted | None:
    """Code can write anything here, and that must not end the supervisor."""
    with suppress(OSError, ValueError, msgspec.DecodeError):
        for file in DESK.glob("*.wanted"):
            content = file.read_bytes()
            file.unlink()
            return msgspec.json.decode(content, type=Wanted)
    return None


def answer(granted: Granted) -> None:
    with suppress(OSError, ValueError):
        _leave(f"{granted.ticket}.granted", granted)


def _leave(name: str, message: Wanted | Granted) -> None:
    DESK.mkdir(exist_ok=True)
    draft = DESK / f"{name}.draft"
    draft.write_bytes(msgspec.json.encode(message))
    draft.rename(DESK / name)
