"""Fetching a model from Hugging Face.

Its own client, huggingface_hub, throws a stopped download away and checks only a file's size.
"""

import asyncio
import hashlib
import os
import re
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from desktop_agent.cancel import Cancel, Cancelled, Progress
from desktop_agent.models.catalogue import GB, Offer
from desktop_agent.problems import Problem
from desktop_agent.settings import Places

if TYPE_CHECKING:
    import httpx

HUB = "https://huggingface.co"
# A full disk would stop the history and the working copies too.
SPARE_BYTES = GB // 2
SILENCE_SECONDS = 30
MOST_REDIRECTS = 5
RESUME = "Check your connection and try again: the download carries on from where it stopped."


def download(offer: Offer, places: Places, progress: Progress, cancel: Cancel) -> Path:
    """Fetch the model's file, which gets its name only once it is whole and checked."""
    file = offer.path(places)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with _lock(offer, places):
            if not file.is_file():
                progress("Connecting…", None)
                part, checksum = asyncio.run(_fetch_until_stopped(offer, places, progress, cancel))
                _verify(part, checksum, progress, cancel)
                part.replace(file)
    except Timeout:
        raise _busy(offer) from None
    except OSError as error:
        raise Problem(
            f"The model cannot be saved in {file.parent}: {error.strerror}.",
            "Check that the disk has room and that you may write there.",
        ) from error
    return file


def remove(offer: Offer, places: Places) -> None:
    try:
        with _lock(offer, places):
            for file in (offer.path(places), *offer.parts(places)):
                file.unlink(missing_ok=True)
    except Timeout:
        raise _busy(offer) from None
    except OSError as error:
        raise Problem(
            f"{error.filename} cannot be removed: {error.strerror}.",
            "Close any other Desktop Agent that uses it, and try again.",
        ) from error


def _lock(offer: Offer, places: Places) -> FileLock:
    return FileLock(offer.path(places).with_suffix(".lock"), blocking=False)


def _busy(offer: Offer) -> Problem:
    return Problem(f"{offer.label} is being downloaded already.", "Wait for that, or cancel it.")


async def _fetch_until_stopped(
    offer: Offer, places: Places, progress: Progress, cancel: Cancel
) -> tuple[Path, str]:
    import httpx

    from desktop_agent.models.transport import Transport

    hub = (os.environ.get("HF_ENDPOINT") or HUB).rstrip("/")
    url = f"{hub}/{offer.repository}/resolve/main/{offer.file}"
    headers = {"Accept-Encoding": "identity"}
    work, loop = asyncio.current_task(), asyncio.get_running_loop()
    assert work
    try:
        with cancel.waking(lambda: loop.call_soon_threadsafe(work.cancel)):
            async with httpx.AsyncClient(
                transport=Transport(), timeout=SILENCE_SECONDS, headers=headers
            ) as client:
                size, checksum = await _size_and_checksum(client, url)
                part = _part_for(offer, places, size, checksum)
                while (before := part.stat().st_size) < size:
                    await _append(client, url, part, size, progress)
                    if part.stat().st_size <= before:
                        raise Problem(f"The download from {hub} broke off.", RESUME)
    except asyncio.CancelledError:
        raise Cancelled from None
    except httpx.HTTPStatusError as error:
        raise Problem(
            f"{hub} does not give out {offer.file} (status {error.response.status_code}).",
            f"Try again later. Or get it from {url} in a browser, and choose that file.",
        ) from error
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise Problem(
            f"{hub} cannot be reached: {str(error).rstrip('.') or 'it does not answer'}.",
            RESUME,
        ) from error
    return part, checksum


async def _size_and_checksum(client: "httpx.AsyncClient", url: str) -> tuple[int, str]:
    """The file's size and SHA-256. The hub states both as it redirects, and a mirror at the end."""
    response = await client.head(url)
    for _ in range(MOST_REDIRECTS):
        if response.next_request and "x-linked-etag" not in response.headers:
            response = await client.send(response.next_request)
    if response.is_error:
        response.raise_for_status()
    headers = response.headers
    checksum = re.search(r"[0-9a-f]{64}", headers.get("x-linked-etag") or headers.get("etag", ""))
    size = headers.get("x-linked-size") or headers.get("content-length", "")
    if not (checksum and size.isdecimal()):
        raise Problem(
            f"{response.url.host} gives no checksum for the model, so it was not downloaded.",
            "If this network has a sign-in page or a filter, try another network.",
        )
    return int(size), checksum.group()


def _part_for(offer: Offer, places: Places, size: int, checksum: str) -> Path:
    # Named by its checksum, so that two versions of a file are never joined.
    part = offer.path(places).with_name(f"{offer.file}.{checksum}.part")
    for other in set(offer.parts(places)) - {part}:
        other.unlink()
    missing = size - (part.stat().st_size if part.exists() else 0)
    free = shutil.disk_usage(part.parent).free
    if missing > 0 and free < missing + SPARE_BYTES:
        raise Problem(
            f"{offer.label} needs {(missing + SPARE_BYTES) / GB:.1f} GB free in {part.parent}, "
            f"and there is {free / GB:.1f} GB.",
            "Make room on that disk, or choose a smaller model.",
        )
    part.touch()
    return part


async def _append(
    client: "httpx.AsyncClient", url: str, part: Path, size: int, progress: Progress
) -> None:
    """Add what one connection gives."""
    import httpx

    rest = {"Range": f"bytes={part.stat().st_size}-"}
    async with client.stream("GET", url, headers=rest, follow_redirects=True) as response:
        response.raise_for_status()
        with part.open("ab" if response.status_code == 206 else "wb") as file:
            try:
                async for piece in response.aiter_bytes():
                    file.write(piece)
                    if (done := file.tell()) > size:
                        return
                    progress(f"Downloading: {done / GB:.2f} of {size / GB:.2f} GB", done / size)
            except httpx.TransportError:
                return


def _verify(part: Path, checksum: str, progress: Progress, cancel: Cancel) -> None:
    digest, size = hashlib.sha256(), part.stat().st_size
    with part.open("r+b") as file:
        while piece := file.read(2**22):
            cancel.check()
            digest.update(piece)
            progress("Checking the file…", file.tell() / size)
        os.fsync(file.fileno())
    if digest.hexdigest() != checksum:
        part.unlink()
        raise Problem(
            "The downloaded file does not match its checksum, so it was deleted.",
            "Download it again.",
        )
