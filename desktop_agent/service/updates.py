"""Asks whether a newer version has been released. Nothing calls it but the person's click."""

from pathlib import Path
from urllib.parse import urlsplit

import httpx
import msgspec
from msgspec import Struct
from packaging.version import Version

from desktop_agent import __version__
from desktop_agent.cancel import Cancel
from desktop_agent.coroutines import wait_for
from desktop_agent.models.transport import Transport
from desktop_agent.problems import Problem

# The build writes it, if it is given an address.
ADDRESS_FILE = Path(__file__).with_name("release-address.txt")
SECONDS = 15
_LARGEST_REPLY = 2 << 20
_LATER = "Try again later, or ask whoever gave you the app."


class Release(Struct, frozen=True, rename={"version": "tag_name", "page": "html_url"}):
    """The newest release, in the fields that GitHub has for one."""

    version: str
    page: str


def newer_release() -> Release | None:
    """None if this version is the newest."""
    if not ADDRESS_FILE.exists():
        raise Problem(
            "This copy of Desktop Agent was built without an address to ask for updates.",
            "Ask whoever gave you the app for a newer one.",
        )
    address = ADDRESS_FILE.read_text("utf-8").strip()
    host = urlsplit(address).hostname
    try:
        release = msgspec.json.decode(wait_for(_fetch(address), Cancel(), SECONDS), type=Release)
        version, page = Version(release.version), urlsplit(release.page)
        # The system would open any other kind of address with a program of its choice.
        if page.scheme not in ("http", "https") or not page.hostname:
            raise ValueError(release.page)
    except httpx.HTTPStatusError as error:
        status = error.response.status_code
        raise Problem(f"{host} names no release (status {status}).", _LATER) from error
    except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
        raise Problem(f"{host} cannot be reached.", _LATER) from error
    except ValueError as error:
        raise Problem(f"The reply from {host} does not describe a release.", _LATER) from error
    return Release(str(version), release.page) if version > Version(__version__) else None


async def _fetch(address: str) -> bytes:
    body = b""
    async with (
        httpx.AsyncClient(transport=Transport(), follow_redirects=True, timeout=None) as client,
        client.stream("GET", address) as response,
    ):
        async for chunk in response.raise_for_status().aiter_bytes():
            if len(body := body + chunk) > _LARGEST_REPLY:
                break
    return body
