"""Where any process leaves a wish for packages or data, and the supervisor the host's answer."""

import os
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from desktop_agent_sandbox.protocol.layout import ADDED, DESK, MOVED
from desktop_agent_sandbox.protocol.messages import Granted, Wanted
from desktop_agent_sandbox.protocol.queries import Objects, Query

WISHES = Path(DESK)
# A supervisor that stands outside the sandbox writes only where code can have left no link.
ANSWERS = Path(ADDED, "answers") if MOVED else WISHES
POLL_SECONDS = 0.02
MAX_WISH_BYTES = 1 << 20
# Whatever code has put there, reading it neither follows a link nor waits.
_CAREFULLY = os.O_RDONLY | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


def ask(requirements: list[str], request: Query | Objects | None = None) -> Granted:
    ticket = os.urandom(8).hex()
    wish, answer = WISHES / f"{ticket}.wanted", ANSWERS / f"{ticket}.granted"
    wanted = Wanted(ticket, tuple(requirements), request)
    if len(msgspec.json.encode(wanted)) > MAX_WISH_BYTES:
        return Granted(ticket, False, "The request is too large. Ask in smaller parts.")
    _leave(wish, wanted)
    try:
        while not answer.exists():
            time.sleep(POLL_SECONDS)
    finally:
        wish.unlink(missing_ok=True)
    granted = msgspec.json.decode(answer.read_bytes(), type=Granted)
    with suppress(PermissionError):
        answer.unlink()
    return granted


def next_wish() -> Wanted | None:
    """Code can write anything here, and that must not end the supervisor."""
    with suppress(OSError, ValueError, RecursionError, msgspec.DecodeError):
        for file in WISHES.glob("*.wanted"):
            if not file.is_symlink():
                with open(os.open(file, _CAREFULLY), "rb") as opened:
                    content = opened.read(MAX_WISH_BYTES)
                file.unlink()
                return msgspec.json.decode(content or b"", type=Wanted)
    return None


def answer(granted: Granted) -> None:
    # Code chose the ticket, which must not name a file elsewhere.
    if granted.ticket.isalnum():
        with suppress(OSError, ValueError):
            _leave(ANSWERS / f"{granted.ticket}.granted", granted)


def _leave(file: Path, message: Wanted | Granted) -> None:
    file.parent.mkdir(exist_ok=True)
    draft = file.with_suffix(".draft")
    draft.write_bytes(msgspec.json.encode(message))
    draft.rename(file)
